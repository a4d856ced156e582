"""LabVIEW measurement files (.lvm): segments of text, each perhaps with a header of its own."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import chain

import numpy as np
import polars as pl

from ..arrays import Floats
from ..errors import InputError
from .channels import Channels
from .lines import Line, numbered_lines
from .lvm_segments import Clock, OwnRate, Segment, unescaped
from .numbers import Numbers, is_missing, is_number
from .record import Column
from .units import is_lone_letter, is_unit, seconds_per

_OPENING = re.compile(r"\s*LabVIEW Measurement(?![ \w])")
_SEPARATOR = re.compile(r"^Separator(.)", re.MULTILINE)
_X, _END = "X_Value", "***End_of_Header***"
_Row = tuple[int, list[str], Segment]


def is_lvm(text: str) -> bool:
    return bool(_OPENING.match(text))


class LvmFile:
    """An .lvm file in `texts`, which are blocks of whole lines."""

    def __init__(self, name: str, texts: Iterator[str], channels: Channels) -> None:
        self.name = name
        head = ""
        for text in texts:
            head += text
            if _END in head:
                break
        separator = found[1] if (found := _SEPARATOR.search(head.partition(_END)[0])) else "\t"
        rows = self._rows(numbered_lines(name, chain([head], texts), separator))
        if (first := next(rows, None)) is None:
            raise InputError(
                f"{name}: this LabVIEW file has no readings below a row of names that starts with "
                f"{_X}. Export it again."
            )
        self._blocks, self._head = chain([first], rows), first[0][2]
        mark = self._head.text("Decimal_Separator")
        decimal = channels.decimal or (mark if mark in (".", ",") else None)
        self._numbers = Numbers(name, separator, decimal)
        self.columns = [_column(self._head, index) for index in range(len(self._head.labels))]
        self._clocks: dict[int, Callable[[], Clock | OwnRate]] = {}
        self._assign_clocks(first[0][1])

    def _rows(self, blocks: Iterator[list[Line]]) -> Iterator[list[_Row]]:
        """The rows of readings, each with the header above it."""
        tags: dict[str, list[str]] = {}
        segment, special, opened = None, False, 0
        for lines in blocks:
            rows = []
            for line, cells in lines:
                tag = cells[0].strip()
                if special or tag == "***Start_Special***":
                    special = tag != "***End_Special***"
                elif tag == _X:
                    segment, tags = self._next_segment(segment, tags, cells, line), {}
                elif not segment or not (is_number(tag) or is_missing(tag)):
                    opened, tags[tag] = opened if tags else line, cells
                elif tags:
                    raise InputError(
                        f"{self.name}, line {opened}: '{next(iter(tags))[:60]}' is neither a "
                        f"number nor part of a header that ends in a row of names. Delete the line."
                    )
                else:
                    rows.append((line, self._fitted(cells, len(segment.labels), line), segment))
            if rows:
                yield rows

    def _next_segment(
        self, before: Segment | None, tags: dict[str, list[str]], names: list[str], line: int
    ) -> Segment:
        relative = before.relative if before else "Absolute" not in tags.get("Time_Pref", [])
        segment = Segment(tags, list(map(unescaped, names)), relative)

        def channels(of: Segment) -> list[tuple[str, str]]:
            return [
                (label, of.text("Y_Unit_Label", i)) for i, label in enumerate(of.labels) if label
            ]

        if before and channels(before) != channels(segment):
            raise InputError(
                f"{self.name}, line {line}: this segment has other channels or units than the one "
                "before. Split the file there, or write all channels in every segment."
            )
        return segment

    def _fitted(self, cells: list[str], width: int, line: int) -> list[str]:
        if any(map(is_number, cells[width:])):
            raise InputError(
                f"{self.name}, line {line}: there are more numbers than the {width} columns of "
                "the header. Check that no number holds the separator."
            )
        return cells + [""] * (width - len(cells))

    def _assign_clocks(self, first_row: list[str]) -> None:
        head, labels = self._head, self._head.labels
        own = [i for i, label in enumerate(labels) if label not in (_X, "Comment", "")]
        if not own:
            return
        style = head.text("X_Columns")
        lead = max(own, key=lambda i: np.nan_to_num(head.number("Samples", i)))
        step, single = head.number("Delta_X", lead), head.number("Samples", lead) == 1
        # Beside single readings Delta_X is a mere default, and only a header each gives their time.
        counted = step > 0 and not (single and step == 1 and head.text("Multi_Headings") != "Yes")
        if head.text("X_Dimension", lead) not in ("Time", "") or (style == "No" and not counted):
            return
        unit = head.text("X_Unit_Label", lead) or "s"
        seconds = seconds_per(unit) or 1.0
        for index in own:
            clock = index - 1 if style == "Multi" and labels[index - 1] == _X else 0
            timed, written = index if style == "Multi" else lead, None if style == "No" else clock
            maker = partial(Clock, timed, written, seconds)
            if timed != index and abs(head.number("Delta_X", index) - step) > 0 and not single:
                clock = len(self.columns)
                self.columns.append(Column("", ""))
                self._clocks[clock] = partial(_own_rate, index, maker)
            else:
                self._clocks[clock] = maker
            start = head.began(timed, seconds * head.first_time(timed, written, first_row))
            self.columns[clock] = replace(self.columns[clock], unit=unit, start=start)
            self.columns[index] = replace(self.columns[index], clock=clock)

    def blocks(self, indices: Sequence[int]) -> Iterator[Floats]:
        clocks = {index: self._clocks[index]() for index in indices if index in self._clocks}
        read = [index for index in dict.fromkeys(indices) if index not in clocks]
        for rows in self._blocks:
            lines = pl.Series([line for line, _, _ in rows])
            texts = pl.DataFrame({str(i): [cells[i] for _, cells, _ in rows] for i in read})
            self._numbers.learn(texts)
            values = {
                i: self._numbers.read(texts[str(i)], lines, self.columns[i].label) for i in read
            }
            for index, clock in clocks.items():
                values[index] = np.array([clock.tick(segment, cells) for _, cells, segment in rows])
            block = np.column_stack([values[index] for index in indices])
            if (filled := ~np.isnan(block).all(axis=1) | (not clocks)).any():
                yield block[filled]


def _own_rate(channel: int, shared: Callable[[], Clock]) -> OwnRate:
    return OwnRate(channel, shared())


def _column(head: Segment, index: int) -> Column:
    """A unit in the name stands: LabVIEW keeps the sensor's unit when a program rescales it."""
    label = head.labels[index]
    column = Column.labelled(label)
    if is_unit(column.unit) and not is_lone_letter(column.unit):
        return column
    return Column.labelled(label, head.text("Y_Unit_Label", index))
