"""The layout of a table whose columns are chosen by position, with or without a row of names."""

import re
import unicodedata
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from .layout import SEPARATORS, Layout, columns_of, split_cells
from .numbers import is_missing, is_number
from .stamps import is_date, is_stamp
from .units import is_unit

_ENOUGH_ROWS = 5  # of a growing file, to tell its data from a title that holds numbers


def layout_by_position(lines: Sequence[str]) -> Layout | None:
    """The table that the numbers form, if any. Without names, its columns are #1, #2 and so on."""
    plain = [unicodedata.normalize("NFKC", line) for line in lines]
    tables = {sep: [split_cells(line, sep) for line in plain] for sep in SEPARATORS}
    separator = max(tables, key=lambda sep: _fitness(tables[sep]))
    rows = tables[separator]
    if not (width := _width(rows)):
        return None
    full = [n for n, row in enumerate(rows) if len(row) == width and any(map(is_number, row))]
    last = rows[full[-1]]
    start = next(n for n in full if _is_like(rows[n], last))
    while start and any(map(is_number, rows[start - 1])) and _is_like(rows[start - 1], last):
        start -= 1  # a row of another length is still a row of readings
    complete = len(full) >= _ENOUGH_ROWS
    if names := [n for n in range(start) if _may_name(rows[n], last)]:
        return Layout(separator, columns_of(rows, names[-1], start), names[-1], start, complete)
    labels = [f"#{number}" for number in range(1, width + 1)]
    columns = columns_of([*rows[:start], labels, *rows[start:]], start, start + 1)
    return Layout(separator, [replace(c, numbered=True) for c in columns], start, start, complete)


def _is_like(row: list[str], readings: list[str]) -> bool:
    """Whether `row` has words only where `readings` has, or is mostly decimals, as no names are."""
    decimals = sum(is_number(cell) and bool(re.search("[.,]", cell)) for cell in row)
    return _words(row) <= _words(readings) or 2 * decimals > len(readings)


def _may_name(row: list[str], readings: list[str]) -> bool:
    wide = len(row) >= sum(map(bool, readings)) and 2 * sum(map(bool, row)) > len(readings)
    return wide and row[0] != "#" and not any(map(is_unit, row[1:]))


def _is_value(cell: str) -> bool:
    if is_number(cell):
        return len(cell.split()) == 1  # or else "5 101" would hide a separator
    return is_stamp(cell) or is_date(cell) or (is_missing(cell) and not cell.startswith("# "))


def _words(row: list[str]) -> set[int]:
    return {index for index, cell in enumerate(row) if not _is_value(cell)}


def _width(rows: list[list[str]]) -> int:
    """The commonest length of the rows that hold a number; 0 if none does."""
    lengths = Counter(len(row) for row in rows if any(map(is_number, row)))
    return max(lengths, key=lambda length: (lengths[length], length), default=0)


def _fitness(rows: list[list[str]]) -> tuple[bool, float]:
    """The right separator gives several columns, and leaves the greatest share of values."""
    width = _width(rows)
    cells = [cell for row in rows if len(row) == width and any(map(is_number, row)) for cell in row]
    return width > 1, sum(map(_is_value, cells)) / max(len(cells), 1)
