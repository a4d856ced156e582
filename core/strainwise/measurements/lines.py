"""Numbered lines, for the formats of text whose rows must be read one by one."""

import logging
from collections.abc import Iterator

from .numbers import digits_of, is_number

_log = logging.getLogger(__name__)
Line = tuple[int, list[str]]


def numbered_lines(
    name: str, texts: Iterator[str], separator: str, skipped: int = 0
) -> Iterator[list[Line]]:
    """For each block of text, the number and the cells of every line that is not empty."""
    number, before = skipped + 1, [""]
    for text in texts:
        rows = text.split("\n")
        lines = [
            (n, row.split(separator))
            for n, row in enumerate(rows, number)
            if row.strip(separator + " ")
        ]
        number += len(rows) - 1
        unended = bool(lines) and lines[-1][0] == number
        if unended and _is_cut_off(lines[-1][1], lines[-2][1] if len(lines) > 1 else before):
            _log.warning("%s: the last line is cut off, and left out.", name)
            lines.pop()
        if lines:
            before = lines[-1][1]
            yield lines


def _is_cut_off(last: list[str], before: list[str]) -> bool:
    """Whether a line without an end lacks cells, or digits, that the line before it has."""
    if not any(map(is_number, before)):
        return False
    if len(last) != len(before):
        return len(last) < len(before)
    return is_number(before[-1]) and digits_of(last[-1]) < digits_of(before[-1])
