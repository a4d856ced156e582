"""Recognise rows that were judged before, in a repeated, renamed, grown or overlapping file.

Rows are told by their content, never by a file's name. The fingerprints of the judged rows lie in
a file, in *runs* of rows that followed one another. Where a new file repeats some of them, either
it begins inside a run, or a run begins inside it. So only the runs' first rows are kept in memory.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, field
from enum import IntEnum, auto
from typing import IO

import numpy as np

from ..arrays import Floats, Ints

PRINT_BYTES = 8
_BLANK = 0  # the fingerprint of a row of zeros and gaps, which any two files may share
_TELLING = 8  # different rows, which even a coarse logger does not repeat in order by chance
_NEARBY = 256  # rows that show whether a logger is so coarse that single rows recur
_PLACES = 16  # that are tried in each block where a file's first rows occur many times
_BLOCK = 1 << 18  # fingerprints that are read at once: 2 MB


def fingerprints(values: Floats) -> Ints:
    """A 64-bit hash of each row of `values` (rows, columns)."""
    bits = np.where(np.isnan(values), np.inf, values + 0.0).view(np.uint64)
    weights = np.random.PCG64(0).random_raw(values.shape[1]) | np.uint64(1)
    mixed = (bits ^ (bits >> np.uint64(32))) * weights
    hashes = (mixed ^ (mixed >> np.uint64(29))) @ weights
    return np.where(np.nan_to_num(values).any(axis=1), hashes, np.uint64(_BLANK))


@dataclass(frozen=True, eq=False)
class Stretch:
    """New rows from `start` up to `end`.

    It `continues` where the judged rows ended, or else begins a run. If it `amends`, its first row
    takes the place of their last, which the logger had not finished writing.
    """

    start: int
    end: int
    continues: bool
    amends: bool = False


@dataclass(frozen=True, eq=False)
class JudgedRows:
    """Describes the first `count` fingerprints of a file, whatever is added to that later.

    `starts` (runs,) are the places at which runs begin, and `firsts` their fingerprints. The `last`
    fingerprint is kept here, since the file's may be amended.
    """

    count: int = 0
    starts: Ints = field(default_factory=lambda: np.empty(0, dtype=np.int64))
    firsts: Ints = field(default_factory=lambda: np.empty(0, dtype=np.uint64))
    last: int = _BLANK

    def add(self, file: IO[bytes], prints: Ints, stretch: Stretch) -> JudgedRows:
        """With the `prints` of the `stretch`, which are written to the `file`."""
        kept = np.array([self.last] * (self.count > 0 and not stretch.amends), dtype="<u8")
        file.seek(PRINT_BYTES * max(self.count - 1, 0))
        file.write(kept.tobytes() + prints.astype("<u8").tobytes())
        file.flush()
        starts, firsts = self.starts, self.firsts
        if not stretch.continues:
            starts, firsts = np.append(starts, self.count), np.append(firsts, prints[:1])
        count = self.count + len(prints) - stretch.amends
        return JudgedRows(count, starts, firsts, int(prints[-1]))

    def read(self, file: IO[bytes], start: int, end: int) -> Ints:
        file.seek(PRINT_BYTES * start)
        prints = np.frombuffer(file.read(PRINT_BYTES * (end - start)), dtype="<u8").copy()
        if start < end == self.count:
            prints[-1] = self.last
        return prints

    def run_at(self, place: int) -> range:
        """The places of the run that holds this one."""
        run = int(self.starts.searchsorted(place, side="right"))
        end = self.starts[run] if run < len(self.starts) else self.count
        return range(self.starts[run - 1], end)

    def find(self, file: IO[bytes], head: Ints) -> Iterator[int]:
        """Places from which a run goes on as the fingerprints `head` do, as far as it lasts."""
        for run in map(self.run_at, self.starts[::-1]):
            for start in run[::_BLOCK]:
                prints = self.read(file, start, min(start + _BLOCK + len(head), run.stop))
                places = np.flatnonzero(prints[:_BLOCK] == head[0])
                for step, wanted in enumerate(head):
                    beyond = places + step >= len(prints)
                    places = places[beyond | (prints.take(places + step, mode="clip") == wanted)]
                yield from (start + places[-_PLACES:]).tolist()


class _Match(IntEnum):
    """What some equal rows mean. Of several matches at one row, the highest decides."""

    CHANCE = auto()
    SHORT = auto()  # few rows, but they last until the run or the file ends
    OPEN = auto()  # more rows must come to tell
    TELLING = auto()


class RepeatFilter:
    """Sorts the rows of one file, as they come, against those `judged` with their `file`."""

    def __init__(self, judged: JudgedRows, file: IO[bytes]) -> None:
        self._judged, self._file = judged, file
        self._starts, self._firsts = judged.starts, judged.firsts
        self._repeating = range(0)  # what is left of the run that the rows are repeating
        self._at_edge = True  # at the file's start, or just after a repeat
        self._passed = self._added = False  # whether any row was a repeat, or new
        self._continues = self._amends = False

    def sort(self, prints: Ints, last: bool) -> tuple[list[Stretch], int]:
        """The new stretches among these rows, and how many of the rows are settled.

        The others may begin a repeat. Give them again with the next, unless they are `last`.
        """
        stretches, row = [], 0
        while row < len(prints):
            if self._repeating:
                row += self._pass_over(prints[row:])
                continue
            new, place, match = self._next_repeat(prints[row:], last)
            if new:
                stretches.append(Stretch(row, row + new, self._continues, self._amends))
                self._at_edge = self._amends = False
                self._added = self._continues = True
                row += new
            if match in (_Match.CHANCE, _Match.OPEN):
                break
            self._repeating = range(place, self._judged.run_at(place).stop)
        return stretches, row

    def _pass_over(self, prints: Ints) -> int:
        """Follow the run that is being repeated, and return the number of rows that do."""
        same = self._same(prints, self._repeating)
        left = self._repeating = self._repeating[same:]
        if left and same == len(prints):
            return same
        self._repeating = range(0)
        self._at_edge = self._passed = True
        self._continues = left.stop == self._judged.count and len(left) <= 1 and not self._added
        self._amends = self._continues and bool(left)
        if len(left) > 1:  # if only one row was edited, the repeat goes on after it
            after = self._judged.read(self._file, left[1], left[1] + 1)
            self._starts = np.append(self._starts, left[1])
            self._firsts = np.append(self._firsts, after)
        return same

    def _same(self, prints: Ints, places: range) -> int:
        """How many of the first `prints` are those at the `places`."""
        count = min(len(prints), len(places))
        judged = self._judged.read(self._file, places.start, places.start + count)
        return int(np.append(judged != prints[:count], True).argmax())

    def _next_repeat(self, prints: Ints, last: bool) -> tuple[int, int, _Match]:
        """The row at which one begins or may begin, and its place among the judged rows."""
        for row, places in self._candidates(prints):
            match, _, place = max((*self._match(prints[row:], at, row, last), at) for at in places)
            if match is not _Match.CHANCE:
                return row, place, match
        return len(prints), 0, _Match.CHANCE

    def _candidates(self, prints: Ints) -> Iterator[tuple[int, list[int]]]:
        """Each row that may begin a repeat, with the places that it may repeat."""
        places = self._starts[self._firsts == prints[0]].tolist()
        if self._at_edge and not any(self._is_long(prints, place) for place in places):
            places += self._judged.find(self._file, prints[:_TELLING])
        if places:
            yield 0, places
        changed = prints[1:] != prints[:-1]  # a stuck logger gives one candidate, not all its rows
        for row in (1 + np.flatnonzero(np.isin(prints[1:], self._firsts) & changed)).tolist():
            yield row, self._starts[self._firsts == prints[row]].tolist()

    def _is_long(self, prints: Ints, place: int) -> bool:
        """Whether a match is so plain that no other need be searched for."""
        return self._match(prints, place, 0, last=True)[0] is _Match.TELLING

    def _match(self, prints: Ints, place: int, row: int, last: bool) -> tuple[_Match, int]:
        """What it means that the rows from this `row` on begin like those from a `place`, and how
        many do."""
        run = self._judged.run_at(place)
        same = self._same(prints, range(place, run.stop))
        different = np.count_nonzero(np.unique(prints[:same]) != _BLANK)
        from_start, left = place == run.start, run.stop - place - same
        if different >= _TELLING:
            return _Match.TELLING, same
        if left and same == len(prints) and not last:
            return _Match.OPEN, same
        if from_start and not (left or row or self._passed or self._added):  # a file that has grown
            return _Match.SHORT, same
        nearby = range(max(run.start, place - _NEARBY), min(run.stop, place + _NEARBY))
        judged = self._judged.read(self._file, nearby.start, nearby.stop)
        ends = not left or same == len(prints) or (from_start and left == 1)
        fine = different == same and not _recur(judged) and not _recur(prints[:_NEARBY])
        return _Match.SHORT if ends and fine else _Match.CHANCE, same


def _recur(prints: Ints) -> bool:
    filled = prints[prints != _BLANK]
    return len(np.unique(filled)) < len(filled)
