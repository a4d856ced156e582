"""From a stream of readings to verdicts."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from functools import cache, partial
from itertools import chain

import numpy as np
from threadpoolctl import ThreadpoolController

from ..arrays import Bools, Floats
from ..channels import FrontEnd, Pending, Rows, Windower, Windows
from ..learning import Network
from .detector import Detector
from .sequential import SequentialState, SequentialTest
from .verdict import TOO_FEW_GAUGES, Place, Verdict
from .window_judge import judge_windows

_ROWS_AT_ONCE = 20_000
_VALUES_AT_ONCE = 4_000_000  # in the covariances of the windows that are judged together
_threads = cache(ThreadpoolController)


@dataclass(frozen=True)
class Source:
    """A file of a record. `origin` is the date of its time zero in ISO form, where it has dates."""

    name: str | None = None
    origin: str | None = None

    def place(self, row: int, time: float) -> Place:
        if time != time:
            return Place(self.name, row)
        date = self.origin and datetime.fromisoformat(self.origin) + timedelta(seconds=time)
        return Place(self.name, row, time, date.isoformat() if date else None)


@dataclass(frozen=True, eq=False)
class MonitorState:
    """All that a monitor remembers. It is a value: a step gives a new one.

    Attributes
    ----------
    sources
        The files so far. The `pending` rows are of the last.
    faulty, named
        (channels,): those left out of the last window, and those left out of any two in a row.
    """

    sources: tuple[Source, ...]
    pending: Pending
    test: SequentialState
    faulty: Bools
    named: Bools

    def recalibrated(self, channels: Bools) -> MonitorState:
        """For a new baseline, in which these `channels` were learnt anew."""
        test, named = self.test.recalibrated(channels), self.named & ~channels
        return replace(self, test=test, faulty=self.faulty & ~channels, named=named)


@dataclass(frozen=True, eq=False)
class Pipeline:
    """Front end, windows and verdicts, from the likelihood `judge` or the paper's classifier."""

    front_end: FrontEnd
    windower: Windower
    judge: Detector | Network

    def start(self) -> MonitorState:
        none = np.zeros(len(self.front_end.members), dtype=bool)
        pending = Pending.start(self.front_end.no_rows)
        return MonitorState((Source(),), pending, SequentialState.start(len(none)), none, none)

    def begin(self, state: MonitorState, source: Source, row: int = 0) -> MonitorState:
        """Go on at this `row` of another file. The last must have been finished."""
        sources = state.sources if state.sources[-1] == source else (*state.sources, source)
        return replace(state, sources=sources, pending=Pending.start(self.front_end.no_rows, row))

    def step(
        self, state: MonitorState, rows: Rows, last: bool = False
    ) -> tuple[MonitorState, list[Verdict]]:
        """The state after these `rows`, and the verdicts on the windows that they complete.

        With `last`, the unfinished window is judged as well.
        """
        pending, windows, used = self.windower.step(state.pending, rows, last)
        first = state.pending.first_row
        state, verdicts = self.judge_all(replace(state, pending=pending), windows, last)
        if self.front_end.points:
            verdicts = [self._with_points(v, used[v.row - first :][: v.rows]) for v in verdicts]
        return state, verdicts

    def judge_all(
        self, state: MonitorState, windows: Windows, last: bool = True
    ) -> tuple[MonitorState, list[Verdict]]:
        """As `step`, for rows that have been cut into `windows`."""
        verdicts = list[Verdict]()
        with _threads().limit(limits=1):  # the matrices are too small to share out
            while len(verdicts) < len(windows):
                some = np.arange(len(verdicts), len(windows))[: self._windows_at_once]
                final = last and some[-1] == len(windows) - 1
                state, more = self._judged(state, windows.select(some), final)
                verdicts += more
        return state, verdicts

    @property
    def _windows_at_once(self) -> int:
        values = len(self.front_end.members)
        if isinstance(self.judge, Detector):
            values *= self.judge.basis.shape[0] + 1
        return max(_VALUES_AT_ONCE // max(values, self.windower.size) ** 2 // 4, 1)

    def _judged(
        self, state: MonitorState, windows: Windows, last: bool
    ) -> tuple[MonitorState, list[Verdict]]:
        """The verdicts on the first windows, or on all."""
        states, starts = windows.states, windows.bounds[:-1]
        places = [
            state.sources[-1].place(*pair)
            for pair in zip(
                states.rows[starts].tolist(), states.times[starts].tolist(), strict=True
            )
        ]
        if isinstance(self.judge, Network):
            verdicts, faulty = _votes(self.judge, windows)
            records: list[Verdict | None] = [None] * len(windows)
        else:
            judged = judge_windows(self.judge, windows, state.test.suspects > 0)
            files = np.full(len(starts), len(state.sources) - 1)
            where = np.column_stack([files, states.rows[starts], states.times[starts]])
            sequential = SequentialTest(self.judge, partial(_place, state.sources))
            test, found = sequential.step(state.test, judged, where, last)
            verdicts, faulty = judged.verdicts[: len(found)], judged.faulty[: len(found)]
            state, records = self._records(state, test, found, faulty, places)
        rows, counts = (
            np.add.reduceat(states.counts, starts).tolist(),
            np.diff(windows.bounds).tolist(),
        )
        return state, [
            verdict.but(
                **vars(place), rows=own, load_states=count, faulty_gauges=names, record=record
            )
            for verdict, place, own, count, names, record in zip(
                verdicts, places, rows, counts, self._all_names(faulty), records, strict=False
            )
        ]

    def _records(
        self,
        state: MonitorState,
        test: SequentialState,
        records: list[Verdict],
        faulty: Bools,
        places: list[Place],
    ) -> tuple[MonitorState, list[Verdict | None]]:
        """The record's verdicts, with the gauges that have failed so far and the date."""
        twice = faulty & np.vstack([state.faulty, faulty[:-1]])
        named = state.named | np.logical_or.accumulate(twice)
        listed = named | faulty
        listed[-1] |= test.suspects > 0
        cleared = test.suspects < state.test.suspects  # the part had changed, not these gauges
        named[-1] &= ~cleared
        listed[-1] &= ~cleared

        @cache
        def dated(record: Verdict, names: tuple[str, ...], file: str, date: str) -> Verdict:
            return record.but(faulty_gauges=names, file=file, timestamp=date)

        return replace(state, test=test, faulty=faulty[-1], named=named[-1]), [
            dated(record, names, place.file, place.timestamp)
            for record, names, place in zip(records, self._all_names(listed), places, strict=False)
        ]

    def _names(self, channels: Bools) -> tuple[str, ...]:
        return tuple(chain(*(self.front_end.members[index] for index in np.flatnonzero(channels))))

    def _all_names(self, channels: Bools) -> list[tuple[str, ...]]:
        return list(map(self._names, channels)) if channels.any() else [()] * len(channels)

    def _with_points(self, verdict: Verdict, rows: Rows) -> Verdict:
        """It and its record also name the pooled gauges replaced in most of its `rows`."""
        faulty = self.front_end.mostly_replaced(rows).union(verdict.faulty_gauges)
        names = self.front_end.gauges + self.front_end.loads
        record = verdict.record
        assert record
        ever = faulty.union(record.faulty_gauges)
        return verdict.but(
            faulty_gauges=tuple(name for name in names if name in faulty),
            record=record.but(faulty_gauges=tuple(name for name in names if name in ever)),
        )


def _place(sources: tuple[Source, ...], start: Floats) -> Place:
    return sources[int(start[0])].place(int(start[1]), float(start[2]))


def _votes(network: Network, windows: Windows) -> tuple[list[Verdict], Bools]:
    """The paper's way: each complete load state of a window votes, and the majority decides."""
    readings, starts = windows.states.readings, windows.bounds[:-1]
    complete = ~np.isnan(readings).any(axis=1)
    voters = np.add.reduceat(complete, starts, dtype=int)
    damaged = complete & (network.probability(np.nan_to_num(readings)) > 0.5)
    shares = np.add.reduceat(damaged, starts, dtype=int) / np.maximum(voters, 1)
    few = 2 * voters <= np.diff(windows.bounds)
    verdicts = [
        Verdict(0, "undecided", TOO_FEW_GAUGES)
        if lacking
        else Verdict(0, "damaged" if share > 0.5 else "healthy", evidence=share, threshold=0.5)
        for share, lacking in zip(shares.tolist(), few.tolist(), strict=True)
    ]
    return verdicts, few[:, None] & np.logical_or.reduceat(np.isnan(readings), starts)


class Monitor:
    """Judges one record. Feed it readings in chunks of any size; the verdicts are the same.

    Examples
    --------
    ``list(monitor.watch([(readings, times)]))`` judges an array (rows, gauges) in microstrain.
    """

    def __init__(self, pipeline: Pipeline) -> None:
        self.pipeline, self.state = pipeline, pipeline.start()

    @property
    def gauges(self) -> tuple[str, ...]:
        return self.pipeline.front_end.gauges

    def feed(
        self,
        readings: Floats,
        times: Floats | None = None,
        loads: Floats | None = None,
        temperatures: Floats | None = None,
    ) -> list[Verdict]:
        """The verdicts on the windows that these rows complete.

        Parameters
        ----------
        readings, times
            (rows, gauges) in microstrain, and (rows,) in seconds.
        loads, temperatures
            A column for each load's `channel`, in the logger's units, and for each of the study's
            temperatures, in °C. Without them the gauges alone are judged.
        """
        rows, verdicts = self.pipeline.front_end.rows(readings, times, loads, temperatures), []
        for start in range(0, len(rows), _ROWS_AT_ONCE):
            self.state, more = self.pipeline.step(self.state, rows[start : start + _ROWS_AT_ONCE])
            verdicts += more
        return verdicts

    def finish(self) -> list[Verdict]:
        """The verdict on the last, unfinished window. Further rows may have a new zero."""
        self.state, verdicts = self.pipeline.step(self.state, self.pipeline.front_end.no_rows, True)
        self.state = self.pipeline.begin(self.state, Source(), self.state.pending.first_row)
        return verdicts

    def watch(self, chunks: Iterable[tuple[Floats | None, ...]]) -> Iterator[Verdict]:
        """Feed each chunk, which holds the arguments of `feed`, then finish."""
        for readings, *others in chunks:
            yield from self.feed(np.asarray(readings), *others)
        yield from self.finish()
