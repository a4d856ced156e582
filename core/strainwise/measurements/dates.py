"""The calendar date of a reading, where the file leaves no doubt about it."""

import re
from datetime import UTC, date, datetime
from typing import Literal

from dateutil import parser

DateOrder = Literal["day-first", "month-first"]
_DAY_AND_MONTH = re.compile(r"(?<![\d/.-])(\d\d?)([-/. ])(\d\d?)\2(?:\d{4}|\d\d)(?![\d/.-])")
_MONTHS = 12
_UNSET_CLOCK = 1971  # loggers without a calendar count from 1899, 1904 or 1970
# They differ in every part, so a date that lacks one comes out differently under each.
_FILLERS = (datetime(2000, 1, 1), datetime(2004, 3, 2))


def day_first_options(text: str, order: DateOrder | None) -> list[bool]:
    """Whether the day may come ahead of the month in this date: one answer, or both."""
    if re.match(r"\d{4}", text):
        return [False]
    if order:
        return [order == "day-first"]
    return [True] if "." in text else [True, False]


def order_shown(text: str) -> DateOrder | None:
    """The order that the dates in `text` prove, by a day beyond the twelfth."""
    dates = [(int(a), int(b)) for a, mark, b in set(_DAY_AND_MONTH.findall(text)) if mark in "/-"]
    day_first, month_first = (any(pair[k] > _MONTHS for pair in dates) for k in (0, 1))
    if day_first == month_first:
        return None
    return "day-first" if day_first else "month-first"


def contradicts(text: str, order: DateOrder | None) -> bool:
    """Whether this date has a number beyond twelve where `order` puts the month."""
    found = _DAY_AND_MONTH.match(text)
    return bool(order and found and int(found[3 if order == "day-first" else 1]) > _MONTHS)


def calendar_date(text: str, order: DateOrder | None) -> date | None:
    """None unless `text` gives a year, a month and a day, and can be read in only one way."""
    try:
        readings = {
            parser.parse(text, default=filler, dayfirst=first, ignoretz=True).date()
            for first in day_first_options(text, order)
            for filler in _FILLERS
        }
    except (ValueError, OverflowError):
        return None
    return readings.pop() if len(readings) == 1 and not contradicts(text, order) else None


def if_set(moment: datetime) -> datetime | None:
    """`moment`, in UTC if it has a zone; None if it comes from a clock that was never set."""
    if moment.year < _UNSET_CLOCK:
        return None
    return moment.astimezone(UTC) if moment.tzinfo else moment
