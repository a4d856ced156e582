"""From a stream of readings to verdicts."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import Protocol

import numpy as np
from threadpoolctl import ThreadpoolController

from ..arrays import Floats
from ..errors import InputError
from .detector import Settings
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
            len(gauges), settings.window, settings.noise.noise, typical, settings.duration
        )

    def feed(self, readings: Floats, times: Floats | None = None) -> list[Verdict]:
        """The verdicts on the windows that these rows complete. `times` are in seconds."""
        readings = np.asarray(readings, dtype=float)
        if readings.ndim != 2 or readings.shape[1] != len(self.gauges):
            raise InputError(
                f"Give readings of shape (rows, {len(self.gauges)}), not {readings.shape}."
            )
        readings = np.where(np.abs(readings) < 1e9, readings, np.nan)
        parts = (
            slice(start, start + _ROWS_AT_ONCE) for start in range(0, len(readings), _ROWS_AT_ONCE)
        )
        cut = (
            self._windower.feed(readings[part], None if times is None else times[part])
            for part in parts
        )
        return [verdict for windows in cut for verdict in self._verdicts(windows)]

    def finish(self) -> list[Verdict]:
        """The verdict on the last, unfinished window."""
        return self._verdicts(self._windower.feed(np.empty((0, len(self.gauges))), last=True))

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
            replace(
                verdict, row=row, rows=rows, load_states=count, time=None if time != time else time
            )
            for verdict, row, rows, count, time in zip(
                verdicts, *(p.tolist() for p in places), strict=True
            )
        ]
