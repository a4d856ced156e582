"""How far a record has come, as a value that each step replaces."""

from __future__ import annotations

from dataclasses import dataclass, field, replace

import numpy as np

from ..arrays import Floats
from ..channels.repeats import JudgedRows
from ..detection import Detector, MonitorState, Pipeline, Verdict
from .new_rows import NewRows

NO_NEW_ROWS = "no new rows"


@dataclass(frozen=True, eq=False)
class Progress:
    """The last window of the `state` stays open, in case its file grows.

    Attributes
    ----------
    run, modes
        The basis of the run, and the modes of the calibration, that the state's sums are for.
    record
        The verdict on the whole record.
    open_verdicts
        Those on the open window, when it was last judged.
    reported_rows
        The rows that the open window had when its verdict was last given.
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
    reported_rows: int = 0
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
            relearnt = ~np.isclose(self.modes, fresh.modes).all(axis=1)
            state = replace(self.state.recalibrated(relearnt), pending=state.pending)
        if damage := self._after(list(self.open_verdicts))[0].damage:
            state = replace(state, test=replace(state.test, basis=damage))
        record = damage or Verdict(0, "undecided", NO_NEW_ROWS)
        return replace(fresh, state=state, judged=self.judged, record=record)

    def add(self, pipeline: Pipeline, new: NewRows) -> tuple[Progress, list[Verdict]]:
        """With the `new` rows; and the verdicts on the windows that they close."""
        state, closed = _continued(self.state, new), list[Verdict]()
        reported = 0 if new.stretch.amends else self.reported_rows
        if state is None:
            state, closed = pipeline.step(self.state, pipeline.front_end.no_rows, last=True)
            state = pipeline.begin(state, new.source, new.stretch.start)
        state, verdicts = pipeline.step(state, new.rows(pipeline.front_end))
        added = replace(
            self,
            state=state,
            open_verdicts=(),
            reported_rows=0 if closed or verdicts else reported,
            unfinished=None,
        )
        return added._after(closed + verdicts)

    def with_open_window(self, pipeline: Pipeline) -> Progress:
        """With the verdicts on the open window, which do not count for the record yet."""
        if self.open_verdicts:
            return self
        verdicts = pipeline.step(self.state, pipeline.front_end.no_rows, last=True)[1]
        return replace(self, open_verdicts=tuple(self._after(verdicts)[1]))

    def report(self, pipeline: Pipeline) -> tuple[Progress, list[Verdict]]:
        """With the open window counted for the record; and its verdicts."""
        judged = self.with_open_window(pipeline)
        progress, verdicts = judged._after(list(judged.open_verdicts))
        return replace(progress, reported_rows=len(self.state.pending.rows)), verdicts

    def unreported(self, verdicts: list[Verdict]) -> list[Verdict]:
        """The next `verdicts`, less one that was given while its window was open."""
        return verdicts[1:] if verdicts and verdicts[0].rows == self.reported_rows else verdicts

    def _after(self, verdicts: list[Verdict]) -> tuple[Progress, list[Verdict]]:
        """Damage that was reported from an open window stays, whatever the full window says."""
        if damage := self.damage:
            verdicts = [
                each if each.record and each.record.state == "damaged" else each.but(record=damage)
                for each in verdicts
            ]
        return replace(self, record=verdicts[-1].record if verdicts else self.record), verdicts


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
