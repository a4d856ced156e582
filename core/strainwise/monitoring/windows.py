"""Group a stream of readings into load states, and those into windows.

The result does not depend on how the stream is split into chunks.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, fields, replace

import numpy as np

from ..arrays import Bools, Floats, Ints, dot

_JUMP = 4.0  # times the noise, for a root-mean-square over the gauges; far beyond chance
_STRIDE = 0.25  # of the typical reading: how far a ramp moves within one state
_SOON = 12  # rows within which the ends of all possible states are found at once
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
        if np.array_equal(which, np.arange(len(self))):
            return self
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
        steps = np.diff(np.concatenate([self._before, values]), axis=0)
        jumps = np.append(self._jumps(steps), len(values))
        following = self._following(values, _size(steps[1:]), jumps).tolist()
        elapsed = self._elapsed(clock).tolist()
        starts, bounds, row = [], [0], 0
        while row < len(values):
            own: list[int] = []
            end, limit = row, len(values)
            while len(own) < self._size and end < limit:
                own.append(end)
                if not (end := following[end]):
                    limit = self._limit(clock, row)
                    jump = jumps[jumps.searchsorted(own[-1], side="right")]
                    end = self._moved_on(values, own[-1], min(jump, limit))
            if elapsed[end] - elapsed[row] > 0.99 or end >= limit:
                end = min(end, self._limit(clock, row))
                own = [start for start in own if start < end]
            if end >= len(values) and not last:
                break
            starts += own
            bounds.append(len(starts))
            row = end
        return np.array([*starts, row]), np.array(bounds)

    def _jumps(self, steps: Floats) -> Ints:
        """The rows that continue neither the level nor the slope of the rows before them."""
        step, bend = _size(steps[1:]), _size(np.diff(steps, axis=0))
        on_course = bend <= np.sqrt(3) * self._jump + 0.2 * step
        on_course[on_course] = ~np.isnan(steps[:-1][on_course]).all(axis=1)
        return np.flatnonzero((step > self._jump) & ~on_course)

    def _following(self, values: Floats, steps: Floats, jumps: Ints) -> Ints:
        """Where a state that starts at each row ends, if that is soon; or else zero."""
        rows, travel = np.arange(len(values)), np.cumsum(steps)
        jump = jumps[jumps.searchsorted(rows, side="right")]
        ahead = travel[np.minimum(rows + _SOON, len(rows) - 1)] - travel
        rows = rows[(jump <= rows + _SOON) | (ahead > self._stride)]
        following = np.zeros(len(values), dtype=int)
        for lag in range(1, _SOON + 1):
            ended = jump[rows] == rows + lag
            rest = rows[~ended]
            ended[~ended] = _size(values[rest + lag] - values[rest]) > self._stride
            following[rows[ended]], rows = rows[ended] + lag, rows[~ended]
        return following

    def _elapsed(self, clock: Floats) -> Floats:
        """Up to each row and the end: it grows by one at least before a window is overdue."""
        steps, untimed = np.abs(np.diff(clock)) / self._duration, np.isnan(clock)
        steps = np.where(untimed[1:] & untimed[:-1], 1 / _LONGEST, np.fmin(steps, 1))
        return np.cumsum(np.concatenate([[0], steps, [0]]))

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
    squares = dot(vectors, vectors)
    if (gaps := np.isnan(squares)).any():
        squares[gaps] = np.nansum(vectors[gaps] ** 2, axis=1)
    return np.sqrt(squares / vectors.shape[1])
