"""The segments of a LabVIEW measurement file: their headers, and the time of their rows."""

import math
import re
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime, timedelta

from .dates import if_set

_STAMP = re.compile(r"(\d{4})/(\d\d?)/(\d\d?) (\d\d?):(\d\d):(\d\d(?:[.,]\d+)?)")
_ESCAPE = re.compile(r"\\(09|0A|0D|2C|5C)")  # tab, line ends, comma and backslash, in hexadecimal


@dataclass(frozen=True, eq=False)
class Segment:
    """A header's rows by their first cell. A channel's entries stand in that channel's column.

    With `relative`, times count from the header's date and time.
    """

    tags: dict[str, list[str]]
    labels: list[str]
    relative: bool

    def text(self, tag: str, column: int = 1) -> str:
        row = self.tags.get(tag, [])
        return unescaped(row[column]) if column < len(row) else ""

    def number(self, tag: str, column: int) -> float:
        """NaN where the header gives none."""
        return to_number(self.text(tag, column))

    def first_time(self, column: int, written: int | None, cells: list[str]) -> float:
        """From the column `written` of the first row, or without one from the header."""
        return to_number((self.text("X0", column) or "0") if written is None else cells[written])

    def began(self, column: int, first: float) -> datetime | None:
        """The date and time of a channel's first reading, whose time is `first` seconds."""
        date, time = (self.text(tag, column) or self.text(tag) for tag in ("Date", "Time"))
        if found := _STAMP.fullmatch(f"{date} {time}"):
            year, month, day, hour, minute = map(int, found.groups()[:5])
            with suppress(ValueError, OverflowError):
                seconds = timedelta(seconds=to_number(found[6]) + (first if self.relative else 0))
                return if_set(datetime(year, month, day, hour, minute) + seconds)
        return None


def unescaped(cell: str) -> str:
    return _ESCAPE.sub(lambda found: chr(int(found[1], 16)), cell).strip()


def to_number(cell: str) -> float:
    """NaN unless `cell` is a finite number, with either decimal mark."""
    try:
        number = float(cell.replace(",", "."))
    except ValueError:
        return math.nan
    return number if math.isfinite(number) else math.nan


class Clock:
    """The time of the channel in column `channel`, row after row and across segments.

    It reads the column `written`, or else counts by the header's ``X0`` and ``Delta_X``. A segment
    whose times start again is placed by its date and time, or without a header of its own
    follows the one before. `unit` is in seconds.
    """

    def __init__(self, channel: int, written: int | None, unit: float) -> None:
        self._channel, self._written, self._unit = channel, written, unit
        self._segment: Segment | None = None
        self._zero: datetime | None = None
        self._rows, self._shift = 0, 0.0
        self._first = self._step = self._latest = math.nan

    def tick(self, segment: Segment, cells: list[str]) -> float:
        if segment is not self._segment:
            first = segment.first_time(self._channel, self._written, cells)
            if not math.isnan(first):
                self._enter(segment, first)
        if self._written is None:
            time = self._shift + self._first + self._rows * self._step
        else:
            time = self._shift + to_number(cells[self._written])
            if time < self._latest and self._step > 0 and self._rows:  # a segment without a header
                self._shift += self._latest + self._step - time
                time = self._latest + self._step
        self._rows += 1
        if not math.isnan(time):
            self._latest = time
        return time

    def _enter(self, segment: Segment, first: float) -> None:
        began = segment.began(self._channel, first * self._unit)
        if self._segment is None:
            with suppress(ValueError, OverflowError):
                self._zero = began and began - timedelta(seconds=first * self._unit)
        else:
            start = self._shift + first
            if first <= self._first and began and self._zero:
                start = (began - self._zero).total_seconds() / self._unit
            # Delta_X is rounded and a computer's clock is coarse, so segments can seem to overlap.
            # Beside single readings, Delta_X is a mere default.
            gap = self._step if self._step > 0 and (self._rows > 1 or not began) else 0.0
            self._shift = (self._latest + gap if start < self._latest + gap / 2 else start) - first
        self._segment, self._first, self._rows = segment, first, 0
        self._step = segment.number("Delta_X", self._channel)


class OwnRate:
    """The time of a channel that has another rate than the one that the file's `clock` is for.

    Its readings fill the first rows of each batch that LabVIEW writes, and leave the rest empty.
    """

    def __init__(self, channel: int, clock: Clock) -> None:
        self._channel, self._clock = channel, clock
        self._segment: Segment | None = None
        self._start, self._step, self._rows = math.nan, math.nan, 0

    def tick(self, segment: Segment, cells: list[str]) -> float:
        time = self._clock.tick(segment, cells)
        if not cells[self._channel].strip():
            self._segment = None
            return math.nan
        if segment is not self._segment:
            self._segment, self._start, self._rows = segment, time, 0
            self._step = segment.number("Delta_X", self._channel)
        self._rows += 1
        return self._start + (self._rows - 1) * self._step
