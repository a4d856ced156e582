"""TDMS files of National Instruments."""

import struct
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Any

import numpy as np
from nptdms import TdmsFile

from ..arrays import Floats
from ..errors import InputError
from .dates import if_set
from .record import BLOCK_ROWS, Column, padded


class TdmsRecord:
    """The channels of every group. Each is labelled ``group/channel``, and answers to both."""

    def __init__(self, path: Path) -> None:
        self.name, self._path = str(path), path
        self.columns: list[Column] = []
        # Group, channel, and for a waveform's clock its start and interval in seconds.
        self._sources: list[tuple[str, str, tuple[float, float] | None]] = []
        with self._opened() as file:
            for group in file.groups():
                self._add([c for c in group.channels() if len(c) and c.dtype.kind in "fiuM"])

    @contextmanager
    def _opened(self) -> Iterator[Any]:
        try:
            with self._path.open("rb") as stream, TdmsFile.open(stream) as file:
                yield file
        except (
            struct.error,
            ValueError,
            LookupError,
            EOFError,
            OverflowError,
            NotImplementedError,
        ) as error:
            raise InputError(
                f"{self.name}: not a readable TDMS file ({error}). Export it again."
            ) from error

    def _add(self, channels: list[Any]) -> None:
        first = len(self.columns)
        for channel in channels:
            unit = channel.properties.get("unit_string") or channel.properties.get(
                "NI_UnitDescription", ""
            )
            column = Column.labelled(channel.name, str(unit))
            label = f"{channel.group_name}/{channel.name}"
            stamped = channel.dtype.kind == "M"
            start = _in_utc(channel[0]) if stamped else _began(channel.properties)
            self.columns.append(replace(column, label=label, stamped=stamped, start=start))
            self._sources.append((channel.group_name, channel.name, None))
        own = (i for i in range(first, len(self.columns)) if self.columns[i].is_time)
        clock, waveforms = next(own, None), dict[tuple[float, float, int], int]()
        for index, channel in enumerate(channels, first):
            if clock is None and (timing := _timing(channel.properties)):
                if (*timing, len(channel)) not in waveforms:
                    waveforms[*timing, len(channel)] = len(self.columns)
                    self.columns.append(Column("", "", "s", start=self.columns[index].start))
                    self._sources.append((channel.group_name, channel.name, timing))
                self.columns[index] = replace(
                    self.columns[index], clock=waveforms[*timing, len(channel)]
                )
            else:
                self.columns[index] = replace(self.columns[index], clock=clock)

    def blocks(self, indices: Sequence[int]) -> Iterator[Floats]:
        sources = [self._sources[index] for index in indices]
        with self._opened() as file:
            chosen = [(file[group][name], timing) for group, name, timing in sources]
            for first in range(0, max(len(channel) for channel, _ in chosen), BLOCK_ROWS):
                yield padded([_values(channel, timing, first) for channel, timing in chosen])


def _timing(properties: dict[str, Any]) -> tuple[float, float] | None:
    """A waveform's start and interval. LabVIEW fills in 1904 and one second where it has none."""
    interval = float(properties.get("wf_increment", 0))
    dated = properties.get("wf_start_time", np.datetime64("1904")) > np.datetime64("1905")
    if interval <= 0 or (interval == 1 and not dated):
        return None
    return float(properties.get("wf_start_offset", 0)), interval


def _began(properties: dict[str, Any]) -> datetime | None:
    """The date and time of a waveform's first value."""
    start = _in_utc(properties.get("wf_start_time"))
    return start and start + timedelta(seconds=float(properties.get("wf_start_offset", 0)))


def _in_utc(stamp: object) -> datetime | None:
    """TDMS keeps every time stamp in UTC."""
    moment = stamp.astype("datetime64[us]").item() if isinstance(stamp, np.datetime64) else None
    return if_set(moment.replace(tzinfo=UTC)) if isinstance(moment, datetime) else None


def _values(channel: Any, timing: tuple[float, float] | None, first: int) -> Floats:
    count = min(max(len(channel) - first, 0), BLOCK_ROWS)
    if timing or not count:
        start, interval = timing or (0.0, 0.0)
        return start + interval * np.arange(first, first + count)
    values = channel.read_data(first, count)
    if values.dtype.kind == "M":
        return (values - channel[0]) / np.timedelta64(1, "s")
    return values.astype(float)
