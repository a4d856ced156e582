"""How far a record has come, as a value that each step replaces."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np

from ..arrays import Floats
from ..channels.repeats import JudgedRows
from ..detection import Detector, MonitorState, Pipeline, Verdict
from .new_rows import NewRows

NO_NEW_ROWS = "no new rows"


class Step(NamedTuple):
    """The `progress` after a step, the `verdicts` of that step, and those still `to_give`."""

    progress: Progress
    verdicts: list[Verdict]
    to_give: list[Verdict]


@dataclass(frozen=True, eq=False)
class Progress:
    """The `state`'s pending rows make up a window or two that stay open, in case the file grows.

    Attributes
    ----------
    run, modes
        The basis of the run, and the modes of the calibration, that the state's sums are for.
    record
        The verdict on the whole record.
    open_verdicts
        Those on the open windows, where these have been judged as they stand.
    reported
        The numbers of rows in those whose verdicts have been given.
    log_bytes
        Of the log's verdicts on closed windows.
    unfinished
        The file in which an error stopped the record, until the record goes on.
    """

    state: MonitorState
    run: str
    modes: Floats
    judged: JudgedRows = field(default_factory=JudgedRows)
    record: Verdict | None = None
    open_verdicts: tuple[Verdict, ...] = ()
    reported: tuple[int, ...] = ()
    log_bytes: int = 0
    unfinished: str | None = None

    @classmethod
    def start(cls, pipeline: Pipeline, run: str) -> Progress:
        judge = pipeline.judge
        modes = judge.baseline.modes if isinstance(judge, Detector) else np.empty((0, 0))
        return cls(pipeline.start(), run, modes)

    @property
    def damage(self) -> Verdict | None:
        """The record's verdict, if that is "damaged"."""
        return self.record if self.record and self.record.state == "damaged" else None

    def fits(self, other: Progress) -> bool:
        """Whether both are for the same run and calibration."""
        return self.run == other.run and np.array_equal(self.modes, other.modes)

    def under(self, fresh: Progress) -> Progress:
        """Under the run and calibration of `fresh`. The sums are lost, but no damage and no row."""
        state = replace(fresh.state, sources=self.state.sources)
        if self.modes.shape == fresh.modes.shape:
            relearnt = np.any(~np.isclose(self.modes, fresh.modes), axis=1)
            state = replace(self.state.recalibrated(relearnt), pending=state.pending)
        if damage := self._after(list(self.open_verdicts))[0].damage:
            state = replace(state, test=replace(state.test, basis=damage))
        record = damage or Verdict(0, "undecided", NO_NEW_ROWS)
        return replace(fresh, state=state, judged=self.judged, record=record)

    def add(self, pipeline: Pipeline, new: NewRows) -> Step:
        """With the `new` rows. The verdicts are on the windows that they close."""
        state, closed = _continued(self.state, new), list[Verdict]()
        if state is None:
            state, closed = pipeline.step(self.state, pipeline.front_end.no_rows, last=True)
            state = pipeline.begin(state, new.source, new.stretch.start)
        state, verdicts = pipeline.step(state, new.rows(pipeline.front_end))
        progress, verdicts = self._after(closed + verdicts)
        reported = self.reported[:-1] if new.stretch.amends else self.reported
        given = _given(verdicts, reported)
        left = reported[given:] if given == len(verdicts) else ()
        progress = replace(progress, state=state, open_verdicts=(), reported=left, unfinished=None)
        return Step(progress, verdicts, verdicts[given:])

    def with_open_windows(self, pipeline: Pipeline) -> Progress:
        """With the verdicts on the open windows, which do not count for the record yet."""
        if self.open_verdicts:
            return self
        verdicts = pipeline.step(self.state, pipeline.front_end.no_rows, last=True)[1]
        return replace(self, open_verdicts=tuple(self._after(verdicts)[1]))

    def report(self, pipeline: Pipeline) -> Step:
        """With the open windows counted for the record. The verdicts are on those."""
        judged = self.with_open_windows(pipeline)
        progress, verdicts = judged._after(list(judged.open_verdicts))
        progress = replace(progress, reported=tuple(verdict.rows for verdict in verdicts))
        return Step(progress, verdicts, verdicts[_given(verdicts, self.reported) :])

    def _after(self, verdicts: list[Verdict]) -> tuple[Progress, list[Verdict]]:
        """Damage that was reported from an open window stays, whatever the full window says."""
        if damage := self.damage:
            verdicts = [
                each if each.record and each.record.state == "damaged" else each.but(record=damage)
                for each in verdicts
            ]
        return replace(self, record=verdicts[-1].record if verdicts else self.record), verdicts


def _given(verdicts: list[Verdict], reported: tuple[int, ...]) -> int:
    """How many of the first `verdicts` are on windows that have not grown since they were given."""
    same = [verdict.rows == rows for verdict, rows in zip(verdicts, reported, strict=False)]
    return [*same, False].index(False)


def _continued(state: MonitorState, new: NewRows) -> MonitorState | None:
    """The state whose open window the `new` rows go on with, if their file holds that window."""
    pending, stretch, source = state.pending, new.stretch, state.sources[-1]
    rows = pending.rows[:-1] if stretch.amends else pending.rows
    if not stretch.continues or not len(pending.rows):
        return None
    if stretch.start < len(rows) or source.origin != new.source.origin:
        return None
    return replace(
        state,
        sources=state.sources if source == new.source else (*state.sources, new.source),
        pending=replace(pending, rows=rows, first_row=stretch.start - len(rows)),
    )
