"""A verdict on all windows so far, whose false-alarm rate holds however long the record grows."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace

import numpy as np
from scipy.special import bdtrc

from ..arrays import Bools, Floats, Ints, length
from ..channels.health import alike
from ..tuning import TUNING
from .blocks import WHOLE, Blocks, Looks, Spans
from .decision import Cause, confined_fault, explain, explained, quiet_verdicts
from .detector import Detector, Figures
from .evidence import Evidence
from .gauge_faults import GaugeFault
from .verdict import (
    GAUGE_OR_DAMAGE,
    LOAD_TOO_LOW,
    PEAK_SPIKES,
    RECENT_ALARMS,
    ZEROS_OR_DAMAGE,
    Place,
    Verdict,
)
from .window_judge import JudgedWindows

_NEIGHBOURS = "neighbours"  # the doubt that two adjacent gauges have both drifted
_NO_VERDICT = Verdict(0, "undecided", LOAD_TOO_LOW)


@dataclass(frozen=True, eq=False)
class SequentialState:
    """All that a record remembers of its windows.

    Attributes
    ----------
    suspects
        (channels,): for one whose response has changed, the number of the window that showed it;
        else zero. These are left out until they are calibrated anew.
    subtle
        (channels,): the suspects whose change is small enough that damage might have caused it.
    basis
        The verdict on the whole sum, or that of the damage once there is one.
    basis_level, basis_count
        The block from which that damage was last located, and the window after which.
    doubts
        By level: why its latest block is neither healthy nor damaged.
    latest_reason, recent
        Why the last loaded window was undecided; and whether each of the last few was not healthy.
    """

    suspects: Ints
    subtle: Bools
    blocks: Blocks = field(default_factory=Blocks)
    basis: Verdict = _NO_VERDICT
    basis_level: int = 0
    basis_count: int = 0
    doubts: dict[str, str] = field(default_factory=dict)
    latest_reason: str | None = LOAD_TOO_LOW
    recent: tuple[bool, ...] = ()

    @classmethod
    def start(cls, channels: int) -> SequentialState:
        return cls(np.zeros(channels, dtype=int), np.zeros(channels, dtype=bool))

    @property
    def damaged(self) -> bool:
        return self.basis.state == "damaged"

    @property
    def verdict(self) -> Verdict:
        """The record's. It is healthy only while nothing recent speaks against that."""
        if self.damaged:
            return self.basis
        alarms = RECENT_ALARMS if 2 * sum(self.recent) > len(self.recent) else None
        reason = next(iter(self.doubts.values()), None) or self.latest_reason or alarms
        return self.basis.undecided(reason) if reason else self.basis

    def after(self, window: Verdict) -> SequentialState:
        """With the verdict of one more window among the latest."""
        if window.reason == LOAD_TOO_LOW:
            return self
        recent = (*self.recent, window.state != "healthy")[-TUNING.recent_windows :]
        if (window.reason, recent) == (self.latest_reason, self.recent) and not self.doubts:
            return self
        return replace(_doubting(self, 0, None), latest_reason=window.reason, recent=recent)

    def recalibrated(self, channels: Bools) -> SequentialState:
        """For a new baseline, in which these `channels` were learnt anew. Damage stays."""
        return SequentialState(
            suspects=np.minimum(self.suspects, 1) * ~channels,
            subtle=self.subtle & ~channels,
            basis=self.basis if self.damaged else _NO_VERDICT,
        )


@dataclass(frozen=True, eq=False)
class _Look:
    """One test of a sum. `figures` gives the detector and figures, which only an alarm needs."""

    level: int
    needed: float
    alarm: bool
    peak_spikes: bool
    figures: Callable[[], tuple[Detector, Figures]]


@dataclass(frozen=True, eq=False)
class SequentialTest:
    """Tests the whole sum as it grows, and blocks for damage that comes late (Eq. 19 and 20).

    `place` turns the start of a span into a file and a row.
    """

    whole: Detector
    place: Callable[[Floats], Place]

    def step(
        self, state: SequentialState, judged: JudgedWindows, starts: Floats, last: bool
    ) -> tuple[SequentialState, list[Verdict]]:
        """The state and the record's verdict after each window.

        `starts` (windows, 3) holds their files, rows and times. It stops after a window that
        changes the suspects, since the later ones must be judged again.
        """
        usable, rate = judged.usable, self.whole.settings.false_alarm_rate
        numbers = state.blocks.count + 1 + np.arange(len(usable))
        new = Spans(judged.evidence[usable], np.column_stack([numbers, starts[usable]]))
        before, (blocks, due) = state, state.blocks.add(new, rate, last)
        looks: dict[int, list[_Look]] = {}
        for each in sorted(due, key=lambda each: (each.level == WHOLE, each.level)):
            for end, look in self._looks(state, each, judged.change[usable]):
                looks.setdefault(end, []).append(look)
        ordinals = dict(zip(usable.tolist(), range(len(usable)), strict=True))
        records, shown, record = [], None, _NO_VERDICT
        for index, window in enumerate(judged.verdicts):
            state, ordinal = state.after(window), ordinals.get(index, -1)

            def so_far(end: int = ordinal + 1) -> Blocks:
                return before.blocks.add(new[:end], rate)[0]

            for look in looks.get(ordinal, ()):
                if state.suspects is before.suspects:
                    state = self._after_look(state, look, window, int(numbers[ordinal]), so_far)
            if state is not shown:
                shown, record = state, state.verdict
            records.append(record)
            if state.suspects is not before.suspects:
                return replace(state, blocks=so_far()), records
        return replace(state, blocks=blocks), records

    def _detector(self, suspects: Ints, evidence: Evidence) -> Detector:
        """The one for a single sum: without the suspects, and the channels that it often lacks."""
        return self.whole.without(np.flatnonzero(_lacking(suspects, evidence)[0]))

    def _figures(
        self, suspects: Ints, evidence: Evidence
    ) -> Iterator[tuple[int, Detector, Figures, int]]:
        """For each sum that has enough gauges: its index, and its place in a detector's figures."""
        for which in alike(_lacking(suspects, evidence)):
            detector = self._detector(suspects, evidence[which[:1]])
            if detector.has_enough_gauges:
                figures = detector.figures(evidence[which])
                for place, index in enumerate(which.tolist()):
                    yield index, detector, figures, place

    def _looks(
        self, state: SequentialState, due: Looks, changes: Floats
    ) -> Iterator[tuple[int, _Look]]:
        """By the window that ends each. Single windows were tested before, and gave `changes`."""
        ends, needed, evidence = due.ends.tolist(), due.needed.tolist(), due.evidence
        if due.level == 0:
            for index in np.flatnonzero(changes > due.needed).tolist():

                def single(one: Evidence = evidence[index : index + 1]) -> tuple[Detector, Figures]:
                    detector = self._detector(state.suspects, one)
                    return detector, detector.figures(one)

                yield index, _Look(0, needed[index], True, False, single)
            return
        share = np.minimum(evidence.spikes / evidence.states, 1)
        chance = bdtrc(evidence.peak_spikes - 1, evidence.windows.astype(int), share)
        peaks = chance < TUNING.misfit_rate * np.exp(-due.needed)
        for index, detector, figures, place in self._figures(state.suspects, evidence):

            def own(
                d: Detector = detector, f: Figures = figures, at: int = place
            ) -> tuple[Detector, Figures]:
                return d, f[at]

            alarm = figures.change[place] > needed[index]
            yield ends[index], _Look(due.level, needed[index], alarm, peaks[index], own)

    def _after_look(
        self,
        state: SequentialState,
        look: _Look,
        window: Verdict,
        count: int,
        so_far: Callable[[], Blocks],
    ) -> SequentialState:
        if state.damaged:
            return self._followed(state, look, window, count) if look.alarm else state
        if not look.alarm:
            if look.level == WHOLE:
                state = replace(state, basis=_quiet(*look.figures(), look.needed))
            return _doubting(state, look.level, PEAK_SPIKES if look.peak_spikes else None)
        detector, figures = look.figures()
        fault, explanation = confined_fault(detector, figures), explain(detector, figures)
        if (
            fault
            and detector.without(fault.channels).figures(figures.evidence).change > look.needed
        ):
            fault = None
        verdict = explained(_quiet(detector, figures, look.needed), detector, figures, explanation)
        if fault and explanation.yields_to(fault):
            if not fault.lasting:
                return _doubting(state, look.level, None)
            return self._blaming(state, fault, look, count, so_far())
        if not explanation.is_damage:
            harmless = explanation.cause in (Cause.COMMON_DRIFT, Cause.MOVED_ZEROS)
            return _doubting(state, look.level, None if harmless else verdict.reason)
        if explanation.may_be_zeros:
            return _doubting(state, look.level, ZEROS_OR_DAMAGE)
        if explanation.gauge_lead(fault) > -1:
            return _doubting(state, look.level, GAUGE_OR_DAMAGE)
        return self._latched(state, verdict, self._onset(state, so_far()), look.level, count)

    def _latched(
        self, state: SequentialState, verdict: Verdict, onset: Spans, level: int, count: int
    ) -> SequentialState:
        basis = verdict.but(since=self.place(onset.starts[0, 1:]))
        return replace(state, basis=basis, basis_level=level, basis_count=count, doubts={})

    def _onset(self, state: SequentialState, blocks: Blocks) -> Spans:
        """The sum since the window at which the change most likely began."""
        latest = blocks.latest()
        changes = np.full(len(latest), -np.inf)
        for index, _, figures, place in self._figures(state.suspects, latest.evidence):
            changes[index] = figures.change[place]
        return latest[np.array([changes.argmax()])]

    def _blaming(
        self, state: SequentialState, fault: GaugeFault, look: _Look, count: int, blocks: Blocks
    ) -> SequentialState:
        """Remember a gauge, unless another changed at the same time: then the part did."""
        subtle = fault.gain_change > -TUNING.subtle_loss
        doubts = {key: value for key, value in state.doubts.items() if key == _NEIGHBOURS}
        if subtle and state.subtle.any():
            onset = self._onset(state, blocks)
            if (together := state.subtle & (state.suspects >= onset.starts[0, 0])).any():
                suspects = state.suspects * ~together
                detector = self._detector(suspects, onset.evidence)
                figures = detector.figures(onset.evidence)
                if (explanation := explain(detector, figures)).is_damage:
                    verdict = _quiet(detector, figures, look.needed)
                    verdict = explained(verdict, detector, figures, explanation)
                    state = replace(state, suspects=suspects, subtle=state.subtle & ~together)
                    return self._latched(state, verdict, onset, look.level, count)
            if self._adjacent(fault.channels, np.flatnonzero(state.subtle)):
                doubts[_NEIGHBOURS] = GAUGE_OR_DAMAGE
        suspects, subtles = state.suspects.copy(), state.subtle.copy()
        suspects[fault.channels], subtles[fault.channels] = count, subtle
        detector = self._detector(suspects, blocks.whole[0].evidence)
        basis = state.basis
        if detector.has_enough_gauges:
            basis = _quiet(detector, detector.figures(blocks.whole[0].evidence), look.needed)
        return replace(
            state, suspects=suspects, subtle=subtles, doubts=doubts, recent=(), basis=basis
        )

    def _adjacent(self, channels: Ints, earlier: Ints) -> bool:
        """Whether one of the `earlier` channels is about as near to these as any is."""
        positions = self.whole.response.positions.mean(axis=1)
        distances = length(positions - positions[channels[0]])
        nearest = distances[distances > distances[channels].max()].min(initial=np.inf)
        return bool(distances[earlier].min() <= 1.2 * nearest)

    def _followed(
        self, state: SequentialState, look: _Look, window: Verdict, count: int
    ) -> SequentialState:
        """Damage does not heal. The shortest block that shows it says how it is now."""
        span = count if look.level == WHOLE else TUNING.block**look.level
        known = count if state.basis_level == WHOLE else TUNING.block**state.basis_level
        if span > max(known, count - state.basis_count):
            return state
        if look.level == 0:
            verdict = window.but(evidence=window.log_bayes_factor, threshold=look.needed)
        else:
            detector, figures = look.figures()
            verdict = _quiet(detector, figures, look.needed)
            verdict = explained(verdict, detector, figures, explain(detector, figures))
        if verdict.state != "damaged":
            return state
        basis = verdict.but(since=state.basis.since)
        return replace(state, basis=basis, basis_level=look.level, basis_count=count)


def _lacking(suspects: Ints, evidence: Evidence) -> Bools:
    return (suspects > 0) | (
        evidence.left_out > (1 - TUNING.usable_share) * evidence.windows[:, None]
    )


def _quiet(detector: Detector, figures: Figures, needed: float) -> Verdict:
    (verdict,) = quiet_verdicts(detector, figures, np.array([needed]))
    return verdict.but(
        evidence=float(figures.change[0]), load_states=int(figures.evidence.states[0])
    )


def _doubting(state: SequentialState, level: int, reason: str | None) -> SequentialState:
    if state.doubts.get(str(level)) == reason:
        return state
    doubts = {key: value for key, value in state.doubts.items() if key != str(level)}
    return replace(state, doubts=doubts | ({str(level): reason} if reason else {}))
