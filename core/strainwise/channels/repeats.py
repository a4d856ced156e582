"""Recognise rows that were judged before, in a repeated, grown or overlapping file.

Rows are told by their content, never by a file's name or dates alone, so that no new row is
passed over. A few numbers stand for each *piece* of consecutive rows.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from ..arrays import Floats, Ints

_PIECE = 64  # rows: a shorter copy of a judged file may count fewer than these again
_TELLING = 8  # rows: a shorter piece counts only at a file's start, or after another piece


def fingerprints(values: Floats) -> Ints:
    """A 64-bit hash of each row of `values` (rows, columns)."""
    bits = np.where(np.isnan(values), np.inf, values + 0.0).view(np.uint64)
    weights = np.random.PCG64(0).random_raw(values.shape[1]) | np.uint64(1)
    hashes = (bits ^ (bits >> np.uint64(31))) @ weights
    return (hashes ^ (hashes >> np.uint64(29))) * weights[0]


def pieces(prints: Ints) -> Ints:
    """(pieces, 3): the first fingerprint, the number of rows, and the sum of their fingerprints.

    The last row is a piece of its own, since a logger may have been writing it.
    """
    starts = np.unique([*range(0, len(prints), _PIECE), len(prints) - 1])
    counts = np.diff(starts, append=len(prints)).astype(np.uint64)
    return np.column_stack([prints[starts], counts, np.add.reduceat(prints, starts)])


@dataclass(frozen=True)
class Stretch:
    """New rows from `start` up to `end`. They may go on where the judged ones ended."""

    start: int
    end: int
    continues: bool


class RepeatFilter:
    """Sorts the rows of one file, as they come, against the `judged` pieces (pieces, 3)."""

    def __init__(self, judged: Ints) -> None:
        self._sorted = judged[np.argsort(judged[:, 0], kind="stable")]
        self._firsts = self._sorted[:, 0].copy()
        self._latest = judged[-1].tolist() if len(judged) else None
        self._after_piece = True
        self._continues = False

    def sort(self, prints: Ints, last: bool) -> tuple[list[Stretch], int]:
        """The new stretches among these rows, and how many of the rows are settled.

        The others may begin a judged piece. Give them again with the next, unless they are `last`.
        """
        stretches, done, settled = [], 0, len(prints)
        sums = np.concatenate([np.zeros(1, dtype=np.uint64), np.cumsum(prints)]).tolist()
        for row, piece in self._candidates(prints):
            _, count, total = piece
            if row < done or (count < _TELLING and not (row == done and self._after_piece)):
                continue
            if row + count > len(prints) and not last:
                settled = row
                break
            if row + count <= len(prints) and (sums[row + count] - sums[row]) % 2**64 == total:
                stretches += self._new(done, row)
                done, self._after_piece, self._continues = row + count, True, piece == self._latest
        return stretches + self._new(done, settled), settled

    def _candidates(self, prints: Ints) -> Iterator[tuple[int, list[int]]]:
        """Each row that begins a judged piece, with the longest such pieces first."""
        low, high = (self._firsts.searchsorted(prints, side) for side in ("left", "right"))  # type: ignore[call-overload]
        for row in np.flatnonzero(high > low).tolist():
            options = self._sorted[low[row] : high[row]][-_PIECE:].tolist()
            for piece in sorted(options, key=lambda piece: -piece[1]):
                yield row, piece

    def _new(self, start: int, end: int) -> list[Stretch]:
        if start == end:
            return []
        stretch = Stretch(start, end, self._continues)
        self._after_piece, self._continues = False, True
        return [stretch]
