"""Group a stream of rows into load states, and those into windows.

The result does not depend on how the stream is split into chunks.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ..arrays import Floats, Ints, dot
from ..tuning import TUNING, details
from .front_end import Rows
from .states import States, Windows, state_means, travel

_SOON = 12  # rows within which the ends of all possible states are found at once


@dataclass(frozen=True, eq=False)
class Pending:
    """The `rows` of an unfinished window, which begin at `first_row` of their file.

    `raw` and `before` hold the channels of the two rows ahead of them, with and without spikes, and
    `path` what `travel` remembers.
    """

    rows: Rows
    first_row: int
    raw: Floats
    before: Floats
    path: Floats

    @classmethod
    def start(cls, like: Rows, first_row: int = 0) -> Pending:
        """Nothing yet, for rows with the columns of `like`."""
        channels = like.channels.shape[1]
        none = np.full((2, channels), np.nan)
        return cls(like[:0], first_row, none, none, np.zeros((3, channels)))


@dataclass(frozen=True)
class Windower:
    """Cuts rows into windows of `size` distinct load states.

    The first `gauges` channels decide. A new state starts where they jump, or where a ramp has
    moved on by a quarter of `typical`, the root-mean-square reading. A window that has lasted
    `duration` seconds is closed with the states that it has, once it holds at least `size` rows.
    A long pause closes it in any case.
    """

    gauges: int
    size: int
    noise: float
    typical: float
    duration: float

    @property
    def jump(self) -> float:
        """The root-mean-square step, in microstrain, that starts a new state."""
        return max(TUNING.jump * self.noise * (1 + 1.5 / self.gauges**0.5), 1e-3 * self.typical)

    @property
    def stride(self) -> float:
        """How far a ramp moves within one state."""
        return max(TUNING.stride * self.typical, 3 * self.jump)

    @property
    def most_bends(self) -> int:
        """How many gauges may have a spike in one row."""
        return max(self.gauges // details.GAUGES_PER_BEND, 1)

    def step(
        self, pending: Pending, new: Rows, last: bool = False
    ) -> tuple[Pending, Windows, Rows]:
        """What is left, the windows that the `new` rows complete, and the rows of those.

        With `last`, the unfinished window is closed as well.
        """
        rows = Rows.join([pending.rows, new])
        pauses = np.flatnonzero(np.abs(np.diff(rows.times)) > TUNING.pause * self.duration) + 1
        # A spike shows two rows later, but none is sought beside a pause.
        ready = len(rows) if last else max(len(rows) - 2, pauses.max(initial=-1) + 1)
        raw = np.concatenate([pending.raw, rows.channels])
        channels = self._without_spikes(raw, pauses + 2)[2 : 2 + ready]
        values = np.concatenate([pending.before, channels])
        steps, own = np.diff(values, axis=0), slice(self.gauges)
        starts, bounds = self._cut(
            channels[:, own], steps[:, own], rows.times[:ready], pauses, last
        )
        starts, end = starts[:-1], int(starts[-1])
        used, counts = rows[:end], np.diff(starts, append=end)
        readings = state_means(channels[:end], starts)
        travelled, path = travel(readings, pending.path, self.jump)
        steps = np.nan_to_num(np.concatenate([steps[1 : end + 2], steps[-1:]])[: end + 1])
        rates, bends = (steps[1:] + steps[:-1]) / 2, np.diff(steps, axis=0)
        single = len(starts) == end
        states = States(
            readings=readings,
            temperatures=state_means(used.temperatures, starts),
            rows=pending.first_row + starts,
            counts=counts,
            times=used.times[starts],
            spread=np.zeros_like(readings) if single else _spread(channels[:end], starts),
            travel=travelled,
            rates=state_means(rates, starts),
            smoothness=np.add.reduceat(dot(steps[:-1], steps[:-1]) - dot(bends, bends), starts),
        )
        paused = np.arange(end - 2, end) < pauses[pauses <= end].max(initial=-2)
        ahead = np.where(paused[:, None], np.nan, raw[end : end + 2])
        left = Pending(
            rows[end:], pending.first_row + end, ahead, values[end : end + 2].copy(), path
        )
        return left, Windows(states, bounds), used

    def _without_spikes(self, values: Floats, pauses: Ints) -> Floats:
        """NaN for a cell that leaves its course for one row, while the other channels keep theirs.

        It would cut a hold or a ramp into states of its own. The rows `pauses` follow a pause.
        """
        limit = TUNING.spike * self.noise * details.BEND_NOISE
        bends = np.abs(values[1:-1] - (values[2:] + values[:-2]) / 2)
        beside = np.concatenate([pauses - 2, pauses - 1])
        bends[beside[beside < len(bends)]] = np.nan
        far = bends > limit
        rows = np.flatnonzero(far[1:-1].sum(axis=1) <= self.most_bends) + 1
        rows = rows[far[rows].any(axis=1)]
        lone = far[rows] & (
            bends[rows] > details.LONE_BEND * np.fmax(bends[rows - 1], bends[rows + 1])
        )
        cleaned = values.copy()
        cleaned[rows + 1] = np.where(lone, np.nan, values[rows + 1])
        return cleaned

    def _cut(
        self, values: Floats, steps: Floats, clock: Floats, pauses: Ints, last: bool
    ) -> tuple[Ints, Ints]:
        """The first row of each state of the complete windows then their end, and their bounds."""
        pauses = np.append(pauses, len(values))
        jumps = np.append(self._jumps(steps), len(values))
        following = self._following(values, _size(steps[1:]), jumps).tolist()
        elapsed = self._elapsed(clock).tolist()
        starts, bounds, row = [], [0], 0
        while row < len(values):
            own: list[int] = []
            end, limit = row, len(values)
            while len(own) < self.size and end < limit:
                own.append(end)
                if not (end := following[end]):
                    limit = self._limit(clock, row, pauses)
                    jump = jumps[jumps.searchsorted(own[-1], side="right")]
                    end = self._moved_on(values, own[-1], min(jump, limit))
            if elapsed[end] - elapsed[row] > 0.99 or end >= limit:
                end = min(end, self._limit(clock, row, pauses))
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
        on_course = bend <= details.BEND_JUMPS * self.jump + details.BEND_SHARE * step
        on_course[on_course] = ~np.isnan(steps[:-1][on_course]).all(axis=1)
        return np.flatnonzero((step > self.jump) & ~on_course)

    def _following(self, values: Floats, steps: Floats, jumps: Ints) -> Ints:
        """Where a state that starts at each row ends, if that is soon; or else zero."""
        rows, travel = np.arange(len(values)), np.cumsum(steps)
        jump = jumps[jumps.searchsorted(rows, side="right")]
        ahead = travel[np.minimum(rows + _SOON, len(rows) - 1)] - travel
        rows = rows[(jump <= rows + _SOON) | (ahead > self.stride)]
        following = np.zeros(len(values), dtype=int)
        for lag in range(1, _SOON + 1):
            ended = jump[rows] == rows + lag
            rest = rows[~ended]
            ended[~ended] = _size(values[rest + lag] - values[rest]) > self.stride
            following[rows[ended]], rows = rows[ended] + lag, rows[~ended]
        return following

    def _elapsed(self, clock: Floats) -> Floats:
        """Up to each row and the end: it grows by one at least before a window is overdue."""
        steps, untimed = np.abs(np.diff(clock)) / self.duration, np.isnan(clock)
        steps = np.where(untimed[1:] & untimed[:-1], 1 / TUNING.longest_window, np.fmin(steps, 1))
        return np.cumsum(np.concatenate([[0], steps, [0]]))

    def _limit(self, clock: Floats, row: int, pauses: Ints) -> int:
        """The row at which a window that starts at `row` is closed anyway."""
        start, end = row + self.size, int(pauses[pauses.searchsorted(row, side="right")])
        if np.isnan(clock[row]):
            return min(max(row + TUNING.longest_window, start), end)
        span = 1024
        while start < end:
            late = np.flatnonzero(np.abs(clock[start : start + span] - clock[row]) >= self.duration)
            if len(late):
                return min(start + int(late[0]), end)
            start, span = start + span, 2 * span
        return end

    def _moved_on(self, values: Floats, anchor: int, end: int) -> int:
        """The first row before `end` that is a stride away from the row `anchor`, or `end`."""
        start, span = anchor + 1, 256
        while start < end:
            far = np.flatnonzero(
                _size(values[start : min(start + span, end)] - values[anchor]) > self.stride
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


def _spread(values: Floats, starts: Ints) -> Floats:
    return np.fmax.reduceat(values, starts) - np.fmin.reduceat(values, starts)
