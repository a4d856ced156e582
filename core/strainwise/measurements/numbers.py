"""Numbers as they are written in any country, and the words that stand for none."""

import re

import numpy as np
import polars as pl

from ..arrays import Floats
from ..errors import InputError

_MISSING = (
    r"(?i)^(|-+|[+-]?(nan|inf|infinity|∞)|n/?a|n\.a\.|null|none|#.*|[+-]?1\.#.*"
    r"|[+-]?(over|ovfl|overflow|overload|overrange|under|open|burnout|error|err))$"
)
_NUMBER = re.compile(r"[+\-−]?[.,]?\d[\d.,'\u2019\s]*([eE][+-]?\d+)?")
_GROUPED = r"^[+-]?[1-9]\d{{0,2}}(\{0}\d{{3}})+"
_DECIMALS = re.compile(r"[.,](\d*)")
_OTHER = {".": ",", ",": "."}


def is_number(cell: str) -> bool:
    return bool(_NUMBER.fullmatch(cell)) and not re.match(r"\d\d?\.\d\d?\.\d\d", cell)


def is_missing(cell: str) -> bool:
    return bool(re.match(_MISSING, cell))


def digits_of(number: str) -> tuple[int, int]:
    """How many characters a number has after its decimal mark, and in its exponent."""
    mantissa, _, exponent = number.lower().partition("e")
    found = _DECIMALS.search(mantissa)
    return len(found[1]) if found else -1, len(exponent)


def missing(cells: pl.Series) -> pl.Series:
    """Which cells are empty, or say that there is no value."""
    return cells.str.strip_chars().str.contains(_MISSING).fill_null(True)


class Numbers:
    """Reads the numbers of one file, which keeps to one decimal mark.

    The first number that can be read in only one way decides the mark, unless it is given.
    """

    def __init__(self, name: str, separator: str, decimal: str | None) -> None:
        self._name, self._separator, self._decimal = name, separator, decimal

    def learn(self, cells: pl.DataFrame) -> None:
        """Take the decimal mark from these cells, if it is still open."""
        if self._decimal or not cells.width:
            return
        texts = _tidy(pl.concat(cells.head(2000).get_columns()).drop_nulls(), "")
        texts = texts.filter(texts.str.contains(r"^[+-]?[\d.,]+([eE][+-]?\d+)?$"))
        votes, doubtful = {}, {}
        for mark in ".,":
            last = texts.filter(texts.str.contains(rf"\{mark}[^.,]*$"))
            grouped = last.str.contains(_GROUPED.format(mark) + "$")
            votes[mark], doubtful[mark] = int((~grouped).sum()), last.filter(grouped)
        if any(votes.values()):
            self._decimal = max(votes, key=lambda mark: votes[mark])
        elif len(doubtful[","]) or (len(doubtful["."]) and self._separator == ";"):
            example = pl.concat(list(doubtful.values()))[0]
            raise InputError(
                f"{self._name}: '{example}' may have a decimal mark or a thousands separator, and "
                "no other number decides it. Save the file without thousands separators and with "
                'another number of decimals, or give decimal = "." or "," under [readings].'
            )

    def read(self, cells: pl.Series, lines: pl.Series, label: str, unit: str = "") -> Floats:
        """The numbers in `cells`; NaN where one is missing. `lines` are for the message."""
        mark = self._decimal or "."
        plain = cells
        if mark == ",":
            plain = cells.set(cells.str.contains(".", literal=True), None)
            plain = plain.str.replace(",", ".", literal=True)
        values = plain.cast(pl.Float64, strict=False)
        numbers = values.to_numpy(writable=True)
        if values.null_count() > cells.null_count():
            odd = (values.is_null() & cells.is_not_null()).arg_true()
            numbers[odd.to_numpy()] = self._read_odd(cells[odd], lines[odd], label, unit, mark)
        numbers[np.isinf(numbers)] = np.nan
        return numbers

    def _read_odd(
        self, cells: pl.Series, lines: pl.Series, label: str, unit: str, mark: str
    ) -> Floats:
        texts, other = _tidy(cells, unit), _OTHER[mark]
        grouped = texts.str.contains(_GROUPED.format(other) + rf"(\{mark}\d*)?$")
        sound = ~texts.str.contains(other, literal=True) | (grouped & bool(self._decimal))
        texts = texts.str.replace_all(other, "", literal=True).str.replace(",", ".", literal=True)
        values = texts.cast(pl.Float64, strict=False)
        if len(bad := ((values.is_null() | ~sound) & ~missing(cells)).arg_true()):
            raise InputError(
                f"{self._name}, line {lines[bad[0]]}, column '{label}': '{cells[bad[0]][:60]}' is "
                f"not a number with the decimal mark '{mark}'. Correct it, or leave the cell empty."
            )
        return values.to_numpy()


def _tidy(cells: pl.Series, unit: str) -> pl.Series:
    """Without the column's unit, typographic signs, and spaces between thousands."""
    texts = cells.str.strip_chars().str.strip_chars("\"'").str.strip_suffix(unit)
    texts = texts.str.normalize("NFKC").str.replace("−", "-", literal=True).str.strip_chars()
    return texts.str.replace_all(r"[ '\u2019](\d{3})\b", "${1}")
