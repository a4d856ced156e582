"""TDMS files of National Instruments."""

import re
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

# Those that npTDMS applies. For any other it gives the raw values, with the scaled ones' unit.
_SCALES = frozenset(
    [
        "Linear",
        "Polynomial",
        "Table",
        "Strain",
        "RTD",
        "Thermistor",
        "Thermocouple",
        "Add",
        "Subtract",
        "AdvancedAPI",
    ]
)
_SCALE_TYPE = re.compile(r"NI_Scale\[\d+\]_Scale_Type")


class TdmsRecord:
    """The channels of every group. Each is labelled ``group/channel``, and answers to both."""

    def __init__(self, path: Path) -> None:
        self.name, self._path = str(path), path
        self.columns: list[Column] = []
        # Group, channel, and for a waveform's clock its start and interval in seconds.
        self._sources: list[tuple[str, str, tuple[float, float] | None]] = []
        self._unscaled: dict[str, str] = {}  # by path, why a channel cannot be scaled
        with self._opened() as file:
            for group in file.groups():
                filled = [channel for channel in group.channels() if len(channel)]
                for channel in filled:
                    if flaw := _flaw(channel, group.properties, file.properties):
                        self._unscaled[channel.path] = flaw
                self._add([channel for channel in filled if self._kind(channel) in "fiuM"])

    def _kind(self, channel: Any) -> str:
        return "f" if channel.path in self._unscaled else channel.dtype.kind

    @contextmanager
    def _opened(self) -> Iterator[Any]:
        try:
            with self._path.open("rb") as stream, TdmsFile.open(stream) as file:
                yield file
        except InputError:
            raise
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
            stamped = self._kind(channel) == "M"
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
            for channel in (channel for channel, timing in chosen if not timing):
                self._check_scale(channel)
            for first in range(0, max(len(channel) for channel, _ in chosen), BLOCK_ROWS):
                yield padded([_values(channel, timing, first) for channel, timing in chosen])

    def _check_scale(self, channel: Any) -> None:
        flaw = self._unscaled.get(channel.path)
        if not flaw:
            try:
                channel.read_data(0, 1)
            except Exception as error:  # npTDMS raises nothing narrower for an unknown bridge
                flaw = str(error)
        if flaw:
            raise InputError(
                f"{self.name}: the channel '{channel.group_name}/{channel.name}' holds raw values, "
                f"and its scale cannot be applied ({flaw}). Log scaled values, or export the file "
                "as CSV from LabVIEW or DIAdem."
            )


def _flaw(channel: Any, *inherited: dict[str, Any]) -> str:
    """Why the scale of a channel, or else of its group or file, cannot be applied; or nothing."""
    for properties in (channel.properties, *inherited):
        if properties.get("NI_Scaling_Status") == "scaled":
            continue
        kinds = [kind for name, kind in properties.items() if _SCALE_TYPE.fullmatch(name)]
        if unknown := [kind for kind in kinds if kind not in _SCALES]:
            return f"it is of the type '{unknown[0]}'"
        if kinds:
            break
    try:
        _ = channel.dtype  # which makes npTDMS build the scale
    except (LookupError, ValueError, TypeError, RecursionError) as error:
        return f"it is incomplete: {error}"
    return ""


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
