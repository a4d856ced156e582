"""What every file format comes down to: named columns, read block by block."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property
from typing import Protocol

import numpy as np

from ..arrays import Floats
from ..errors import InputError, suggest
from .units import bare, key, seconds_per, split_label

BLOCK_ROWS = 65_536
_TIME_NAME = re.compile(r"t$|.*(time|zeit|temps\b|tiempo|tempo\b|elapsed)|(sec|second)s?$")
_ON_FIBRE = re.compile(r".*@\s*(\d+\.?\d*)\s*m?")


@dataclass(frozen=True)
class Column:
    """One column of a file.

    Attributes
    ----------
    label
        As the file has it, perhaps with the unit.
    stamped
        It holds dates or times of day, which are read as seconds.
    clock
        The index of its time column, where the format says which that is.
    position
        In metres along a fibre.
    start
        Of a time column: the date and time of its first row, where the file gives them.
    numbered
        The file gives it no name, so it is called by its position, as in ``#2``.
    """

    label: str
    name: str
    unit: str = ""
    stamped: bool = False
    clock: int | None = None
    position: float | None = None
    start: datetime | None = None
    numbered: bool = False

    @classmethod
    def labelled(cls, label: str, unit: str = "") -> Column:
        """The column of this label; `unit` is what the file gives apart from the label."""
        name, own = split_label(label)
        return cls(label, name, own if own and not bare(unit) else bare(unit))

    @property
    def is_time(self) -> bool:
        named = bool(_TIME_NAME.match(self.name.casefold()))
        return self.stamped or seconds_per(self.unit) is not None or (named and not self.unit)

    @cached_property
    def keys(self) -> set[str]:
        """Those of the names that it answers to."""
        with_unit = (f"{self.name}[{self.unit}]", f"{self.name}({self.unit})")
        keys = set(map(key, (self.name, self.label, *with_unit)))
        return keys | {name.lstrip("#") for name in keys if not self.numbered}


class Record(Protocol):
    """An opened file."""

    name: str
    columns: list[Column]

    def blocks(self, indices: Sequence[int]) -> Iterator[Floats]:
        """The numbers (rows, indices) of these columns; NaN where one is missing or has ended."""


def fibre_position(name: str) -> float | None:
    """The metres along a fibre that a name such as ``F@1.25`` gives."""
    return float(found[1]) if (found := _ON_FIBRE.fullmatch(name)) else None


def column_number(name: str) -> int | None:
    """The position, from 1, that a name such as ``#3`` gives."""
    return int(found[1]) if (found := re.fullmatch(r"#([1-9]\d{0,5})", key(name))) else None


def find_column(record: Record, name: str, remedy: str) -> int:
    """The index of the one column that `name` means."""
    if (position := fibre_position(name)) is not None and record.columns[-1].position is not None:
        return _nearest_on_fibre(record, name, position)
    wanted = key(name)
    found = [index for index, column in enumerate(record.columns) if wanted in column.keys]
    exact = [index for index in found if record.columns[index].label == name]
    if len(found) > 1 and len(exact) != 1:
        labels = " and ".join(f"'{record.columns[i].label}' (column {i + 1})" for i in found[:4])
        raise InputError(
            f"{record.name}: '{name}' could be {labels}. Rename one, or give its whole label."
        )
    return (exact or found)[0] if found else _by_position(record, name, remedy)


def _by_position(record: Record, name: str, remedy: str) -> int:
    """In a file that has names like ``#3`` of its own, they are never positions."""
    columns, number = record.columns, column_number(name)
    if number and number <= len(columns) and not any(column_number(c.name) for c in columns):
        return number - 1
    if columns and columns[0].numbered:
        offer = (
            f"The file has no row of names, so choose its {len(columns)} columns by position, "
            f'from "#1" to "#{len(columns)}".'
        )
    else:
        offer = suggest(name, [column.name for column in columns[:2000] if column.name])
    raise InputError(f"{record.name}: there is no column '{name}'. {offer} {remedy}")


def _nearest_on_fibre(record: Record, name: str, position: float) -> int:
    positions = np.array([column.position for column in record.columns], dtype=float)
    gaps = np.abs(positions - position)
    pitch = np.nanmin(np.abs(np.diff(positions)), initial=0.01)
    if np.nanmin(gaps) > max(pitch, 1e-3):
        raise InputError(
            f"{record.name}: the fibre has no point at {position:g} m for '{name}'; the nearest is "
            f"at {positions[np.nanargmin(gaps)]:g} m. Correct the position, or export all points."
        )
    return int(np.nanargmin(gaps))


def padded(parts: Sequence[Floats]) -> Floats:
    """Columns of any lengths side by side, with NaN below the shorter ones."""
    block = np.full((max(map(len, parts)), len(parts)), np.nan)
    for index, part in enumerate(parts):
        block[: len(part), index] = part
    return block
