"""Tables of text: CSV and TSV, and the exports of catman, ODiSI and Campbell loggers."""

import logging
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import chain

import numpy as np
import polars as pl

from ..arrays import Floats
from ..errors import InputError
from .channels import Channels
from .dates import order_shown
from .layout import HEAD_LINES, SPACES, Layout, find_layout, split_cells, tabbed
from .numbers import Numbers, digits_of, is_number
from .odisi import is_odisi, odisi_layout
from .positions import layout_by_position
from .record import Column, column_number
from .stamps import Stamps, is_date, moment
from .units import key

_log = logging.getLogger(__name__)
_REMARK = r"^\s*(```|#( |$)|//)"


class TextTable:
    """A table in `texts`, which are blocks of whole lines. `names` find its header.

    `skipped` counts the lines of the file above `texts`.
    """

    def __init__(
        self,
        name: str,
        texts: Iterator[str],
        names: Sequence[str],
        channels: Channels,
        skipped: int = 0,
    ) -> None:
        self.name, self._order, self._skipped = name, channels.dates, skipped
        self._layout, self._above, rest = self._read_head(texts, names)
        self._texts = chain([rest], texts)
        self.columns = self._dated(rest)
        self.numbers = Numbers(name, self._layout.separator, channels.decimal)

    def _dated(self, data: str) -> list[Column]:
        """The columns, of which those of time have the date and time of the first row."""
        layout, columns = self._layout, list(self._layout.columns)
        row = split_cells(data.partition("\n")[0], layout.separator)
        stamps = {i: cell for i, cell in enumerate(row[: len(columns)]) if columns[i].stamped}
        if not stamps and not layout.began:
            return columns
        days = [cell for cell in row if is_date(cell) and not is_number(cell)]
        order = self._order or order_shown(data)
        starts = {
            index: moment(stamp + layout.zone, order)
            or (moment(f"{days[0]} {stamp}", order) if len(days) == 1 else None)
            for index, stamp in stamps.items()
        }
        common = next(filter(None, starts.values()), None) or moment(layout.began, self._order)
        return [
            replace(column, start=starts.get(index) or common) if column.is_time else column
            for index, column in enumerate(columns)
        ]

    def _read_head(
        self, texts: Iterator[str], names: Sequence[str]
    ) -> tuple[Layout, list[str], str]:
        """The layout, the lines above the data and the text below them."""
        head, layout = "", None
        for text in texts:
            head += text
            lines = head.removesuffix("\n").split("\n", HEAD_LINES)[:HEAD_LINES]
            layout = odisi_layout(lines, self.name) if is_odisi(lines) else _layout(lines, names)
            if len(lines) == HEAD_LINES or layout.complete:
                break
        if layout is None or not head.strip():
            raise InputError(f"{self.name}: the file is empty. Export it again.")
        *above, rest = (head + "\n" * (head.count("\n") < layout.start)).split("\n", layout.start)
        return layout, above, rest

    def blocks(self, indices: Sequence[int]) -> Iterator[Floats]:
        """The numbers (rows, indices) of these columns; time stamps become seconds."""
        stamps = {
            i: Stamps(self.name, self.columns[i].label, self._order)
            for i in indices
            if self.columns[i].stamped
        }
        for cells, lines in self.cells(indices):
            self.numbers.learn(cells.drop(map(str, stamps)))
            yield np.column_stack(
                [
                    stamps[i].read(cells[str(i)], lines)
                    if i in stamps
                    else self.numbers.read(
                        cells[str(i)], lines, self.columns[i].label, self.columns[i].unit
                    )
                    for i in indices
                ]
            )

    def cells(
        self, indices: Sequence[int], growing: bool = True
    ) -> Iterator[tuple[pl.DataFrame, pl.Series]]:
        """The text of these columns, named by their index, and the line of each row.

        With `growing`, the writer may have stopped within the last line.
        """
        line, before = self._skipped + self._layout.start + 1, ""
        for text in filter(None, self._texts):
            if growing and not text.endswith("\n"):
                whole, end, last = text.rpartition("\n")
                if self._is_cut_off(last, before + whole, indices):
                    _log.warning("%s: the last line is cut off, and left out.", self.name)
                    text = whole + end
            if text.strip() and len(frame := self._split(text, indices, line)):
                yield frame.drop("line"), frame["line"]
            line += text.count("\n")
            before = text if len(text) > 20_000 else before[-20_000:] + text

    def _is_cut_off(self, last: str, before: str, indices: Sequence[int]) -> bool:
        """A line without an end is cut off if it lacks cells, or digits that all others have."""
        separator = self._layout.separator
        cells = split_cells(last, separator)
        if last.count('"') % 2 or len(cells) <= max(indices):
            return bool(last.strip(separator + " `"))
        if len(cells) > max(indices) + 1:
            return False
        rows = [split_cells(line, separator) for line in before.rsplit("\n", 31)[1:]]
        others = [row[len(cells) - 1] for row in rows if len(row) >= len(cells)]
        shapes = [digits_of(cell) for cell in others if is_number(cell)]
        if not is_number(cells[-1]):
            return bool(re.fullmatch(r"[+-]?([\d.,]+[eE][+-]?)?", cells[-1]))
        return len(shapes) >= 10 and len(set(shapes)) == 1 and digits_of(cells[-1]) < shapes[0]

    def _split(self, text: str, indices: Sequence[int], line: int) -> pl.DataFrame:
        separator, width = self._layout.separator, len(self.columns)
        if separator == SPACES:
            text, separator = tabbed(text), "\t"
        wanted = [str(index) for index in dict.fromkeys(indices)]
        try:
            # The first line sets the number of columns, with one to catch rows that are too long.
            frame = pl.read_csv(
                (separator.join(map(str, range(width + 1))) + "\n" + text).encode(),
                separator=separator,
                columns=sorted({0, *indices, width}),
                infer_schema=False,
                truncate_ragged_lines=True,
            )
        except pl.exceptions.PolarsError as error:
            odd = (n for n, row in enumerate(text.split("\n"), line) if row.count('"') % 2)
            raise InputError(
                f"{self.name}, line {next(odd, line)} or below: a quotation mark is not closed, "
                "or stands inside a cell. Remove it."
            ) from error
        frame = frame.with_row_index("line", line).filter(self._is_data(wanted))
        beyond = frame[str(width)].drop_nulls().str.strip_chars()
        if beyond.str.contains(r"^[+-]?[\d.,]+([eE][+-]?\d+)?$").any():
            first = frame.filter(pl.col(str(width)).str.contains(r"\d"))["line"][0]
            raise InputError(
                f"{self.name}, line {first}: there are more numbers than the {width} columns of "
                f"the header on line {self._skipped + self._layout.header + 1}. Name every column, "
                f"and check that no number holds a {separator!r}."
            )
        return frame.select("line", *wanted)

    def _is_data(self, wanted: list[str]) -> pl.Expr:
        """False for empty rows, remarks, and a header that a restarted logger wrote again."""
        first = pl.col("0")
        filled = pl.any_horizontal(pl.col(name).str.contains(r"\S") for name in wanted)
        rows = (split_cells(line, self._layout.separator) for line in self._above)
        titles = [row[0] for row in rows if row and row[0] and not re.match(r"[\d+-]", row[0])]
        aside = first.str.contains(_REMARK) | first.is_in(titles)
        return filled.fill_null(False) & ~aside.fill_null(False)


def _layout(lines: Sequence[str], names: Sequence[str]) -> Layout:
    """By the row that holds the `names`; or if none does, by the numbers."""
    named, wanted = find_layout(lines, names), set(map(key, names))
    if any(wanted & column.keys for column in named.columns):
        return named
    if (counted := layout_by_position(lines)) is None:
        return named
    if all(map(column_number, names)):
        return counted
    # The names may yet come. If they never do, a message can say that the file has none.
    return replace(counted, complete=False) if counted.header == counted.start else named
