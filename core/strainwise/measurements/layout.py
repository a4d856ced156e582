"""Find the table in a text: its separator, its header, its units and its first row of data."""

import csv
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

from .numbers import is_missing, is_number
from .record import Column, column_number
from .stamps import is_stamp
from .units import is_unit, key, split_label

HEAD_LINES = 200
SPACES = " "
SEPARATORS = ("\t", ";", ",", "|", SPACES)
_GAP = re.compile(r"(?<=\S) +(?=[^\s\[(])(?!\d\d?:\d\d)")
_CATMAN_NUMBER = re.compile(r"\s+CH=\d+$")
_CATMAN_START = re.compile(r"T0 ?= ?(.+)")


@dataclass(frozen=True)
class Layout:
    """`start` counts the lines above the data, and `header` is the line of the names, from 0.

    `complete` says that every name asked for is there, and a row of data below. `began` is
    the date and time of the first row where the head of the file gives them, and `zone` is that of
    the time stamps, as in "+02:00".
    """

    separator: str
    columns: list[Column]
    header: int
    start: int
    complete: bool
    began: str = ""
    zone: str = ""


def tabbed(text: str) -> str:
    """Columns that are lined up with spaces, separated by tabs instead."""
    return _GAP.sub("\t", text)


def split_cells(line: str, separator: str) -> list[str]:
    if separator == SPACES:
        line, separator = tabbed(line), "\t"
    try:
        cells = next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])
    except csv.Error:
        return [line]
    return [cell.strip() for cell in cells]


def find_layout(lines: Sequence[str], names: Sequence[str]) -> Layout:
    """The layout whose header holds the most of `names`, which are columns of numbers."""
    wanted = {key(name) for name in names}
    options, lines = [], _unbroken(lines)
    for separator in SEPARATORS:
        rows = [split_cells(line, separator) for line in lines]
        hits = [len(wanted & {k for cell in row for k in _keys(cell)}) for row in rows]
        header = hits.index(max(hits)) if max(hits) else _likely_header(rows)
        numbers = sum(is_number(cell) for row in rows[header + 1 : header + 50] for cell in row)
        width = len(rows[header]) if separator != SPACES and numbers else 1
        options.append(((max(hits), width), separator, rows, hits, header))
    _, separator, rows, hits, header = max(options, key=lambda option: option[0])
    header, start = _first_data(rows, hits, header, wanted)
    columns = columns_of(rows, header, start)
    numbered = sum(column_number(name) is not None for name in wanted)
    complete = max(hits) >= max(len(wanted) - numbered, 1) and start < len(rows)
    starts = (_CATMAN_START.match(cell) for row in rows[header:start] for cell in row)
    began = next((found[1] for found in starts if found), "")
    return Layout(separator, columns, header, start, complete, began)


def _unbroken(lines: Sequence[str]) -> list[str]:
    """A cell with line breaks moves to its first line; the numbers of the lines stay."""
    joined = list(lines)
    unpaired = [index for index, line in enumerate(lines) if line.count('"') % 2]
    for first, last in zip(unpaired[::2], unpaired[1::2], strict=False):
        if last - first < 4 and re.search(r'(^|[,;\t|])"[^"]*$', lines[first]):
            joined[first : last + 1] = [" ".join(lines[first : last + 1])] + [" "] * (last - first)
    return joined


def _label(cell: str) -> str:
    """Without the mark of a remark, and the channel's number that catman appends."""
    return _CATMAN_NUMBER.sub("", cell if re.match(r"#\d", cell) else cell.lstrip("#").strip())


def _keys(cell: str) -> tuple[str, ...]:
    if not cell or is_number(cell):
        return (cell,)
    label, name = key(_label(cell)), key(split_label(_label(cell))[0])
    return label, name, label.lstrip("#"), name.lstrip("#")


def _likely_header(rows: list[list[str]]) -> int:
    """Where no name is known, the first of the widest rows, so that a message can list it."""
    widths = [sum(map(bool, row)) for row in rows]
    return widths.index(max(widths))


def _first_data(
    rows: list[list[str]], hits: list[int], header: int, wanted: set[str]
) -> tuple[int, int]:
    """The header nearest to the data, and the first row of the data."""
    if rows[0] and rows[0][0].startswith("HBM_CATMAN") and [] in rows[header:]:
        return header, rows.index(
            [], header
        ) + 1  # its settings, some numbers, end in an empty line
    for line in range(header + 1, len(rows)):
        if hits[line] == hits[header] > 0 and not any(map(is_number, rows[line])):
            header = line
            continue
        named = [wanted.intersection(_keys(label)) or not hits[header] for label in rows[header]]
        own = [cell for cell, chosen in zip(rows[line], named, strict=False) if chosen]
        others = any(is_number(c) or is_stamp(c) or c.lower() == "nan" for c in rows[line])
        if any(is_number(cell.split(" ")[0]) for cell in own):
            return header, line
        if own and others and all(map(is_missing, own)):
            return header, line
    return header, len(rows)


def columns_of(rows: list[list[str]], header: int, start: int) -> list[Column]:
    """The columns named in the row `header`, with the units of a row beside it."""
    labels = rows[header]
    if labels and rows[0][:1] == ["TOA5"] and start > header + 1:
        units = rows[header + 1]
    else:
        beside = [*rows[header + 1 : start], *rows[max(header - 1, 0) : header]]
        units = next((row for row in beside if _gives_units(row, len(labels))), [])
    columns = []
    for index, label in enumerate(labels):
        column = Column.labelled(_label(label))
        if not column.unit and index < len(units):
            column = Column.labelled(_label(label), units[index])
        cells = (row[index] for row in rows[start:] if index < len(row))
        first = next((cell for cell in cells if not is_missing(cell)), "")
        columns.append(replace(column, stamped=is_stamp(first)))
    return columns


def _gives_units(row: list[str], width: int) -> bool:
    return len(row) >= width - 1 and any(map(is_unit, row))
