"""From a stream of readings to verdicts."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import Protocol

import numpy as np
from scipy import sparse
from threadpoolctl import ThreadpoolController

from ..arrays import Floats
from ..errors import InputError
from .detector import Settings
from .points import ABSURD, Points
from .verdict import Verdict
from .windows import Windower, Windows

_ROWS_AT_ONCE = 20_000


class Judge(Protocol):
    """Gives a verdict on each window of a record, in order."""

    def __call__(self, windows: Windows, /) -> list[Verdict]: ...


class Monitor:
    """Judges one record. Feed it readings in chunks of any size; the verdicts are the same.

    Examples
    --------
    ``list(monitor.watch([(readings, times)]))`` judges an array (rows, gauges) in microstrain.
    """

    def __init__(
        self, gauges: tuple[str, ...], typical: float, settings: Settings, judge: Judge
    ) -> None:
        self.gauges, self._judge, self._threads = gauges, judge, ThreadpoolController()
        self._windower = Windower(
            self._width, settings.window, settings.noise.noise, typical, settings.duration
        )

    @property
    def _width(self) -> int:
        return len(self.gauges)

    def _channels(self, readings: Floats) -> Floats:
        return np.where(np.abs(readings) < ABSURD, readings, np.nan)

    def feed(self, readings: Floats, times: Floats | None = None) -> list[Verdict]:
        """The verdicts on the windows that these rows complete. `times` are in seconds."""
        readings = np.asarray(readings, dtype=float)
        if readings.ndim != 2 or readings.shape[1] != len(self.gauges):
            raise InputError(
                f"Give readings of shape (rows, {len(self.gauges)}), not {readings.shape}."
            )
        parts = (
            slice(start, start + _ROWS_AT_ONCE) for start in range(0, len(readings), _ROWS_AT_ONCE)
        )
        cut = (
            self._windower.feed(
                self._channels(readings[part]), None if times is None else times[part]
            )
            for part in parts
        )
        return [verdict for windows in cut for verdict in self._verdicts(windows)]

    def finish(self) -> list[Verdict]:
        """The verdict on the last, unfinished window."""
        return self._verdicts(self._windower.feed(np.empty((0, self._width)), last=True))

    def watch(self, chunks: Iterable[tuple[Floats, Floats | None]]) -> Iterator[Verdict]:
        """Feed each chunk of readings and times, then finish."""
        for readings, times in chunks:
            yield from self.feed(readings, times)
        yield from self.finish()

    def _verdicts(self, windows: Windows) -> list[Verdict]:
        if not len(windows):
            return []
        with self._threads.limit(limits=1):  # the matrices are too small to share out
            verdicts = self._judge(windows)
        states, starts = windows.states, windows.bounds[:-1]
        places = (
            states.rows[starts],
            np.add.reduceat(states.counts, starts),
            np.diff(windows.bounds),
            states.times[starts],
        )
        return [
            verdict.but(row=row, rows=rows, load_states=count, time=None if time != time else time)
            for verdict, row, rows, count, time in zip(
                verdicts, *(p.tolist() for p in places), strict=True
            )
        ]


class PooledMonitor(Monitor):
    """Takes the readings of many gauges, and has their channels judged.

    Its verdicts name the gauges of a failed channel, and those replaced in most rows of the window.
    """

    def __init__(self, points: Points, typical: float, settings: Settings, judge: Judge) -> None:
        self._points, self._names = points, np.array(points.names)
        self._members = dict(
            zip(points.pools.named(points.names), points.pools.members, strict=True)
        )
        self._lost = sparse.csr_array((0, len(points.names)), dtype=bool)  # in the rows not judged
        super().__init__(points.names, typical, settings, judge)

    @property
    def _width(self) -> int:
        return len(self._members)

    def _channels(self, readings: Floats) -> Floats:
        channels, lost = self._points.pooled(readings)
        self._lost = sparse.vstack([self._lost, sparse.csr_array(lost)])
        return channels

    def _verdicts(self, windows: Windows) -> list[Verdict]:
        verdicts, start = [], 0
        for verdict in super()._verdicts(windows):
            faulty = self._lost[start : start + verdict.rows].sum(axis=0) > verdict.rows / 2
            for channel in verdict.faulty_gauges:
                faulty[self._members[channel]] = True
            verdicts.append(verdict.but(faulty_gauges=tuple(self._names[faulty].tolist())))
            start += verdict.rows
        self._lost = self._lost[start:]
        return verdicts
