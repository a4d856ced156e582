"""Dates and times of day, as seconds since the first of them."""

import re
from datetime import UTC, datetime, time, timedelta

import numpy as np
import polars as pl
from dateutil import parser

from ..arrays import Floats
from ..errors import InputError
from .dates import DateOrder, calendar_date, contradicts, day_first_options, if_set
from .numbers import missing

_STAMP = (
    r"^(?:(?P<date>.*?\d.*?)[T\s_,]+)?(?P<hour>\d+):(?P<minute>\d\d)(?::(?P<second>\d\d))?"
    r"(?:[.,:](?P<fraction>\d+))?\s*(?P<half>[AaPp][Mm])?\s*"
    r"(?:(?P<utc>Z|UTC)|(?P<zone>[+-]\d\d):?(?P<zone_minute>\d\d)?)?$"
)
_DATE_ALONE = r"^\w+[-./ ]+\w+[-./, ]+\d+$"  # as midnight is often written
_DAY = 86_400.0
_REWRITE = (
    "Write times like 2024-04-19 13:05:00, or give the rate of the readings under [readings]."
)
_SAY_THE_ORDER = 'Under [readings], dates = "day-first" or "month-first" says which comes first.'


def is_stamp(cell: str) -> bool:
    return len(cell) < 60 and bool(re.match(_STAMP, cell))


def is_date(cell: str) -> bool:
    """Whether `cell` looks like a date without a time of day."""
    return bool(re.match(_DATE_ALONE, cell))


def moment(stamp: str, order: DateOrder | None) -> datetime | None:
    """The date and time that `stamp` gives, in UTC if it has a zone; None if it leaves doubt."""
    parts = _parts(pl.Series([stamp]))
    text, utc, zone = parts.select("date", "utc", "zone").row(0)
    if not text or not (day := calendar_date(text, order)):
        return None
    midnight = datetime.combine(day, time(), UTC if utc or zone else None)
    try:
        return if_set(midnight + timedelta(seconds=_time_of_day(parts)[0][0]))
    except OverflowError:
        return None


class Stamps:
    """Reads one column of time stamps, block after block."""

    def __init__(self, name: str, label: str, order: DateOrder | None = None) -> None:
        self._name, self._label, self._order = name, label, order
        self._days: dict[str, float] = {}
        self._origin: float | None = None
        self._latest = np.nan

    def read(self, cells: pl.Series, lines: pl.Series) -> Floats:
        """Seconds since the column's first stamp; NaN where one is missing."""
        parts = _parts(cells)
        if len(bad := (parts["hour"].is_null() & ~missing(cells)).arg_true()):
            raise self._error(lines[bad[0]], f"'{cells[bad[0]][:60]}' is not a time")
        seconds, period = _time_of_day(parts)
        for date in parts["date"].drop_nulls().unique(maintain_order=True):
            if date not in self._days:
                self._days[date] = self._day(date, lines.filter(parts["date"] == date)[0])
        known = ~np.isnan(seconds)
        if self._days:
            days = parts["date"].replace_strict(self._days, default=None, return_dtype=pl.Float64)
            seconds = seconds + _DAY * days.to_numpy()
        elif known.any():  # a clock without a date starts again
            before = seconds[known][0] if np.isnan(self._latest) else self._latest
            turns = np.cumsum(np.round(-np.diff(seconds[known], prepend=before) / period))
            seconds[known] += period * turns
            self._latest = seconds[known][-1]
        if self._origin is None and known.any():
            self._origin = float(seconds[known][0])
        return np.round(seconds - (self._origin or 0.0), 9)

    def _day(self, date: str, line: int) -> float:
        """Days since the first date. 01/02 and 02/01 need telling apart only when the day ends."""
        before = next(reversed(self._days), date)
        if contradicts(date, self._order):
            raise self._error(line, f"'{date}' is not {self._order}", _SAY_THE_ORDER)
        try:
            steps = {
                (parser.parse(date, dayfirst=first) - parser.parse(before, dayfirst=first)).days
                for first in day_first_options(date, self._order)
            }
        except (ValueError, OverflowError) as error:
            raise self._error(line, f"'{date}' is not a date") from error
        if len(steps) > 1 and 1 not in steps:
            cause = f"'{before}' and '{date}' may have the day or the month first"
            raise self._error(line, cause, _SAY_THE_ORDER)
        return self._days.get(before, 0.0) + (1 if 1 in steps else steps.pop())

    def _error(self, line: int, cause: str, remedy: str = _REWRITE) -> InputError:
        return InputError(f"{self._name}, line {line}, column '{self._label}': {cause}. {remedy}")


def _parts(cells: pl.Series) -> pl.DataFrame:
    stamps = cells.str.strip_chars().str.replace(_DATE_ALONE, "${0} 00:00:00")
    return stamps.str.extract_groups(_STAMP).struct.unnest()


def _time_of_day(parts: pl.DataFrame) -> tuple[Floats, float]:
    """Seconds, and the period after which the clock starts again."""

    def number(name: str) -> pl.Expr:
        return pl.col(name).cast(pl.Float64).fill_null(0)

    hour, half = pl.col("hour").cast(pl.Float64), pl.col("half").str.to_lowercase()
    hour = pl.when(half.is_null()).then(hour).otherwise(hour % 12 + 12 * (half == "pm"))
    west = pl.col("zone").str.starts_with("-").fill_null(False)
    zone = 60 * number("zone") + (1 - 2 * west.cast(pl.Int8)) * number("zone_minute")
    minutes = 60 * hour + number("minute") - zone
    fraction = ("0." + pl.col("fraction")).cast(pl.Float64).fill_null(0)
    # Excel shortens a time with a fraction to minutes and seconds.
    short = (parts["second"].is_null() & parts["fraction"].is_not_null()).any()
    seconds = (minutes if short else 60 * minutes + number("second")) + fraction
    return parts.select(seconds).to_series().to_numpy(writable=True), 3600.0 if short else _DAY
