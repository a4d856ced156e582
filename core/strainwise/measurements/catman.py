"""Binary files of HBM catman: a header for each channel, then each channel's values in turn."""

import struct
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np

from ..arrays import Floats
from ..errors import InputError
from .dates import if_set
from .record import BLOCK_ROWS, Column, padded

_VERSIONS = range(5010, 5100)
_RESERVED_TEXTS = 32
_INTERVAL_AT, _PRECISION_AT = 8, 140  # bytes into a channel's extended header
_DAY_ZERO = datetime(1899, 12, 30)  # the extended header opens with the start, in days from this
_TYPES = {0: "<f8", 1: "<f4", 2: "<u2"}
_STEPS = 32767  # of two-byte values, from the channel's least to its greatest


@dataclass(frozen=True)
class _Stored:
    """Where a channel's values are. Without a `start` it is a clock that counts `scale` seconds."""

    count: int
    start: int | None = None
    dtype: str = "<f8"
    scale: float = 1.0
    least: float = 0.0


class CatmanFile:
    """A ``.bin`` file of catman 5 or later."""

    def __init__(self, path: Path) -> None:
        self.name, self._path = str(path), path
        self.columns: list[Column] = []
        self._stored: list[_Stored] = []
        try:
            with path.open("rb") as file:
                intervals = self._read_headers(file)
        except (struct.error, LookupError, ValueError, OSError) as error:
            raise InputError(
                f"{path}: this is no complete binary file of catman 5 or later. "
                "Export it from catman again, in its standard format or as text."
            ) from error
        self._assign_clocks(intervals)

    def _read_headers(self, file: BinaryIO) -> list[float]:
        """Fill the columns, and give each one's sampling interval in seconds."""
        version, start = _take(file, "hi")
        if version not in _VERSIONS:
            raise ValueError(version)
        for _ in range(1 + _RESERVED_TEXTS):
            _text(file)
        channels, _ = _take(file, "hi")
        intervals = []
        for offset in _take(file, f"{channels}i"):
            file.seek(offset)  # just past the channel's number
            (count,) = _take(file, "i")
            name, unit, _ = _text(file), _text(file), _text(file)
            *_, size = _take(file, "hhdi")
            extended = file.read(size)
            stored = _Stored(
                count, start, _TYPES[extended[_PRECISION_AT] if size > _PRECISION_AT else 0]
            )
            if stored.dtype == "<u2":
                file.seek(start)
                least, greatest = _take(file, "dd")
                start += 16
                stored = replace(
                    stored, start=start, scale=(greatest - least) / _STEPS, least=least
                )
            start += count * np.dtype(stored.dtype).itemsize
            self.columns.append(
                replace(Column.labelled(name.strip(), unit), start=_began(extended))
            )
            self._stored.append(stored)
            intervals.append(struct.unpack_from("<d", extended, _INTERVAL_AT)[0] / 1000)
        if start > self._path.stat().st_size:
            raise ValueError(start)
        return intervals

    def _assign_clocks(self, intervals: list[float]) -> None:
        """A channel goes with the latest time channel of its length, or else counts its own."""
        clocks = {
            s.count: i for i, s in reversed(list(enumerate(self._stored))) if self._is_time(i)
        }
        for index, interval in enumerate(intervals):
            count = self._stored[index].count
            if self._is_time(index):
                clocks[count] = index
            elif count not in clocks and interval > 0:
                clocks[count] = len(self.columns)
                self.columns.append(Column("", "", "s", start=self.columns[index].start))
                self._stored.append(_Stored(count, scale=interval))
            self.columns[index] = replace(self.columns[index], clock=clocks.get(count))

    def _is_time(self, index: int) -> bool:
        return self.columns[index].is_time

    def blocks(self, indices: Sequence[int]) -> Iterator[Floats]:
        chosen = [self._stored[index] for index in indices]
        with self._path.open("rb") as file:
            for first in range(0, max(stored.count for stored in chosen), BLOCK_ROWS):
                yield padded([_values(file, stored, first) for stored in chosen])


def _began(extended: bytes) -> datetime | None:
    (days,) = struct.unpack_from("<d", extended)
    try:  # a count of days resolves about a microsecond, so the last digits are noise
        return if_set(_DAY_ZERO + timedelta(milliseconds=round(days * 86_400_000)))
    except (ValueError, OverflowError):
        return None


def _values(file: BinaryIO, stored: _Stored, first: int) -> Floats:
    count = min(max(stored.count - first, 0), BLOCK_ROWS)
    if stored.start is None:
        return stored.scale * np.arange(first, first + count)
    file.seek(stored.start + first * np.dtype(stored.dtype).itemsize)
    return stored.least + stored.scale * np.fromfile(file, stored.dtype, count).astype(float)


def _take(file: BinaryIO, layout: str) -> tuple[Any, ...]:
    return struct.unpack("<" + layout, file.read(struct.calcsize("<" + layout)))


def _text(file: BinaryIO) -> str:
    return file.read(_take(file, "H")[0]).decode("cp1252", "replace")
