"""Group a stream of readings into load states, and those into windows.

The result does not depend on how the stream is split into chunks.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, fields, replace

import numpy as np

from ..arrays import Bools, Floats, Ints

_JUMP = 4.0  # times the noise, for a root-mean-square over the gauges; far beyond chance
_STRIDE = 0.25  # of the typical reading: how far a ramp moves within one state
_LONGEST = 60_000  # rows of one window, where the time is not known


@dataclass(frozen=True, eq=False)
class States:
    """Load states in order.

    Attributes
    ----------
    readings
        (states, gauges): the mean over the state's rows; NaN for a gauge that missed one of them.
    rows, counts
        The first row of each state and its number of rows.
    times
        The time in seconds of that first row, or NaN.
    spread
        (states, gauges): the largest less the smallest reading.
    """

    readings: Floats
    rows: Ints
    counts: Ints
    times: Floats
    spread: Floats

    def __len__(self) -> int:
        return len(self.rows)

    def __getitem__(self, which: Ints | Bools | slice) -> States:
        return States(*(getattr(self, field.name)[which] for field in fields(self)))

    @classmethod
    def of(cls, readings: Floats) -> States:
        """Each row as a state of its own."""
        count = len(readings)
        return cls(
            readings,
            np.arange(count),
            np.ones(count, dtype=int),
            np.full(count, np.nan),
            0 * readings,
        )

    def take(self, gauges: Ints) -> States:
        return replace(self, readings=self.readings[:, gauges], spread=self.spread[:, gauges])

    @classmethod
    def join(cls, parts: list[States]) -> States:
        return cls(
            *(np.concatenate([getattr(part, f.name) for part in parts]) for f in fields(cls))
        )


@dataclass(frozen=True, eq=False)
class Windows:
    """Consecutive windows: window i holds the states from ``bounds[i]`` up to ``bounds[i + 1]``."""

    states: States
    bounds: Ints

    def __len__(self) -> int:
        return len(self.bounds) - 1

    @classmethod
    def of(cls, readings: Floats, size: int) -> Windows:
        """Windows of `size` rows, each row a state of its own. Rows left over are dropped."""
        count = len(readings) // size
        return cls(States.of(readings[: count * size]), size * np.arange(count + 1))

    def select(self, which: Ints) -> Windows:
        """Some of the windows."""
        lengths = np.diff(self.bounds)[which]
        bounds = np.cumsum([0, *lengths])
        return Windows(
            self.states[
                np.arange(bounds[-1]) + np.repeat(self.bounds[which] - bounds[:-1], lengths)
            ],
            bounds,
        )

    def take(self, gauges: Ints) -> Windows:
        """The same windows for some of the gauges."""
        return Windows(self.states.take(gauges), self.bounds)

    @classmethod
    def join(cls, parts: list[Windows]) -> Windows:
        lengths = np.concatenate([np.diff(part.bounds) for part in parts])
        return cls(States.join([part.states for part in parts]), np.append(0, np.cumsum(lengths)))


class Windower:
    """Cuts readings into windows of `size` distinct load states.

    A new state starts where the readings jump, or where a ramp has moved on by a quarter of
    `typical`, the root-mean-square reading. A window that has lasted `duration` seconds is closed
    with the states that it has, once it holds at least `size` rows.
    """

    def __init__(
        self, gauges: int, size: int, noise: float, typical: float, duration: float
    ) -> None:
        self._size, self._duration = size, duration
        self._jump = max(_JUMP * noise * (1 + 1.5 / np.sqrt(gauges)), 1e-3 * typical)
        self._stride = max(_STRIDE * typical, 3 * self._jump)
        self._readings, self._times = np.empty((0, gauges)), np.empty(0)
        self._before = np.full((2, gauges), np.nan)  # the two rows ahead of those held
        self._first_row = 0

    def feed(self, readings: Floats, times: Floats | None = None, last: bool = False) -> Windows:
        """The windows that these rows complete; with `last`, the unfinished one as well."""
        values = np.concatenate([self._readings, readings])
        clock = np.concatenate(
            [self._times, np.full(len(readings), np.nan) if times is None else times]
        )
        starts, bounds = self._cut(values, clock, last)
        end = starts[-1]
        starts = starts[:-1]
        counts = np.diff(starts, append=end)
        used = values[:end]
        states = States(
            np.add.reduceat(used, starts) / counts[:, None],
            self._first_row + starts,
            counts,
            clock[starts],
            np.maximum.reduceat(used, starts) - np.minimum.reduceat(used, starts),
        )
        self._before = np.concatenate([self._before, used[-2:]])[-2:]
        self._readings, self._times, self._first_row = (
            values[end:],
            clock[end:],
            self._first_row + end,
        )
        return Windows(states, bounds)

    def cut(self, chunks: Iterable[tuple[Floats, Floats | None]]) -> Iterator[Windows]:
        """Feed all chunks of a record, of readings and their times."""
        for readings, times in chunks:
            yield self.feed(readings, times)
        yield self.feed(self._readings[:0], last=True)

    def _cut(self, values: Floats, clock: Floats, last: bool) -> tuple[Ints, Ints]:
        """The first row of each state of the complete windows then their end, and their bounds."""
        jumps = np.append(self._jumps(values), len(values))
        starts, bounds, row = [], [0], 0
        runs = jumps - np.arange(len(jumps))  # constant while each row is a jump
        while row < len(values):
            first = int(jumps.searchsorted(row, side="right"))
            stop = jumps[runs.searchsorted(runs[first], side="right") - 1]
            count = (min(stop, len(values) - 1) - row) // self._size * (jumps[first] == row + 1)
            if count:  # whole windows with a new load in every row
                starts.append(np.arange(row, row + count * self._size))
                bounds += range(
                    bounds[-1] + self._size, bounds[-1] + len(starts[-1]) + 1, self._size
                )
                row += len(starts[-1])
                continue
            limit = self._limit(clock, row)
            own = self._state_starts(values, jumps, row, limit)
            end = own[self._size] if len(own) > self._size else limit
            if end >= len(values) and not last:
                break
            starts.append(own[: self._size])
            bounds.append(bounds[-1] + len(starts[-1]))
            row = end
        return np.concatenate([*starts, [row]]).astype(int), np.array(bounds)

    def _jumps(self, values: Floats) -> Ints:
        """The rows that continue neither the level nor the slope of the rows before them."""
        steps = np.diff(np.concatenate([self._before, values]), axis=0)
        step, bend = _size(steps[1:]), _size(np.diff(steps, axis=0))
        on_course = (bend <= np.sqrt(3) * self._jump + 0.2 * step) & ~np.isnan(steps[:-1]).all(
            axis=1
        )
        return np.flatnonzero((step > self._jump) & ~on_course)

    def _limit(self, clock: Floats, row: int) -> int:
        """The row at which a window that starts at `row` is closed anyway."""
        start = row + self._size
        if np.isnan(clock[row]):
            return min(max(row + _LONGEST, start), len(clock))
        span = 1024
        while start < len(clock):
            late = np.flatnonzero(
                np.abs(clock[start : start + span] - clock[row]) >= self._duration
            )
            if len(late):
                return start + int(late[0])
            start, span = start + span, 2 * span
        return len(clock)

    def _state_starts(self, values: Floats, jumps: Ints, row: int, limit: int) -> Ints:
        """The first rows of up to `size` + 1 states from `row` on, all before `limit`."""
        starts = [row]
        while len(starts) <= self._size:
            end = min(jumps[np.searchsorted(jumps, starts[-1], side="right")], limit)
            if (start := self._moved_on(values, starts[-1], end)) >= limit:
                break
            starts.append(start)
        return np.array(starts)

    def _moved_on(self, values: Floats, anchor: int, end: int) -> int:
        """The first row before `end` that is a stride away from the row `anchor`, or `end`."""
        start, span = anchor + 1, 256
        while start < end:
            far = np.flatnonzero(
                _size(values[start : min(start + span, end)] - values[anchor]) > self._stride
            )
            if len(far):
                return start + int(far[0])
            start, span = start + span, 2 * span
        return end


def _size(vectors: Floats) -> Floats:
    """The root-mean-square of each row; a missing value counts as zero."""
    present = np.where(np.isnan(vectors), 0, vectors)
    return np.sqrt(np.einsum("ij,ij->i", present, present) / vectors.shape[1])
