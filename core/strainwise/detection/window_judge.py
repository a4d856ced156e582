"""Judge each window by itself, with the gauges that work in it."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from ..arrays import Bools, Floats, Ints, length, mask_of
from ..channels import Windows
from ..channels.health import alike
from ..tuning import TUNING
from .decision import confined_fault, explain, explained, quiet_verdicts
from .detector import Detector, Figures
from .evidence import Evidence
from .verdict import LOAD_TOO_LOW, OUTSIDE_ENVELOPE, TOO_FEW_GAUGES, UNEXPLAINED, Verdict


@dataclass(frozen=True, eq=False)
class JudgedWindows:
    """The `verdicts` of some windows, and what the record needs of them.

    Attributes
    ----------
    evidence
        Of each window, with every channel that may still be sound.
    change
        The log Bayes factor of a change in that evidence.
    faulty
        (windows, channels): those that the verdict does without.
    """

    verdicts: list[Verdict]
    evidence: Evidence
    change: Floats
    faulty: Bools

    def __setitem__(self, which: Ints, other: JudgedWindows) -> None:
        for index, verdict in zip(which.tolist(), other.verdicts, strict=True):
            self.verdicts[index] = verdict
        self.evidence[which] = other.evidence
        self.change[which] = other.change
        self.faulty[which] = other.faulty

    def __getitem__(self, which: Ints) -> JudgedWindows:
        verdicts = [self.verdicts[index] for index in which.tolist()]
        return JudgedWindows(verdicts, self.evidence[which], self.change[which], self.faulty[which])

    @property
    def usable(self) -> Ints:
        """The windows whose evidence may enter a record's sums."""
        return np.flatnonzero([verdict.reason in (None, LOAD_TOO_LOW) for verdict in self.verdicts])


def judge_windows(whole: Detector, windows: Windows, suspects: Bools) -> JudgedWindows:
    """Judge without the `suspects` (channels,), and without the channels that are silent."""
    silent = whole.silent(windows)
    judged = None
    for which in alike(silent):
        lost = silent[which[0]]
        detector = whole.without(np.flatnonzero(lost | suspects))
        if detector.has_enough_gauges:
            part = _judge(detector, windows.select(which), suspects & ~lost)
        else:
            part = _too_few(whole, len(which), ~detector.working)
        judged = judged or part[np.minimum(np.arange(len(windows)), len(which) - 1)]
        judged[which] = part
    assert judged
    return judged


def _too_few(whole: Detector, count: int, faulty: Bools) -> JudgedWindows:
    nothing = whole.gather(Windows.of(np.zeros((count, len(faulty))), 1))
    verdicts = [Verdict(0, "undecided", TOO_FEW_GAUGES)] * count
    return JudgedWindows(verdicts, nothing, np.zeros(count), np.tile(faulty, (count, 1)))


def _alarms(figures: Figures, thresholds: Floats) -> Bools:
    return (figures.score > thresholds) | (figures.statistics.misfit > figures.misfit_limit)


def _judge(detector: Detector, windows: Windows, kept: Bools) -> JudgedWindows:
    figures = detector.figures(detector.gather(windows, kept))
    thresholds = detector.thresholds(figures)
    judged = JudgedWindows(
        quiet_verdicts(detector, figures, thresholds),
        figures.evidence,
        figures.change,
        np.tile(~detector.working, (len(windows), 1)),
    )
    unloaded, alarms = figures.load < TUNING.least_load, _alarms(figures, thresholds)
    scatters = figures.readings.excess_scatter > 0
    outside, blamed = _outside(detector, windows, figures), _erratic(detector, figures, scatters)
    blind = figures.smallest > detector.library.diameters[-1]
    blamed[unloaded] = -1
    for channel in np.unique(blamed[blamed >= 0]).tolist():
        which = np.flatnonzero(blamed == channel)
        if (rest := detector.without(np.array([channel]))).has_enough_gauges:
            judged[which] = _judge(rest, windows.select(which), kept)
        else:
            blamed[which], scatters[which] = -1, True
    troubled = (blamed < 0) & (unloaded | alarms | scatters | blind | (outside > 0))
    for index in np.flatnonzero(troubled).tolist():
        one, verdict = np.array([index]), judged.verdicts[index]
        if alarms[index] and not unloaded[index]:
            window = windows.select(one)
            judged[one] = _alarmed(
                detector, window, kept, figures[index], judged[one], outside[index]
            )
        elif outside[index] and not unloaded[index]:
            judged.verdicts[index] = verdict.undecided(OUTSIDE_ENVELOPE)
        else:
            reason = UNEXPLAINED if scatters[index] and not unloaded[index] else LOAD_TOO_LOW
            judged.verdicts[index] = verdict.undecided(reason)
    return judged


def _erratic(detector: Detector, figures: Figures, scatters: Bools) -> Ints:
    """For each window, the one channel whose zero has jumped, or that spikes or scatters, or -1."""
    blamed = detector.gauge_faults.moved_zero(figures.readings)
    spiky, states = figures.evidence.spiky, figures.evidence.states
    many = spiky.max(axis=1) > TUNING.spiky_share * np.maximum(states, detector.settings.window)
    blamed[many] = spiky[many].argmax(axis=1)
    for index in np.flatnonzero(scatters & (blamed < 0)).tolist():
        blamed[index] = detector.gauge_faults.scattering(figures.readings[index : index + 1])
    return blamed


def _outside(detector: Detector, windows: Windows, figures: Figures) -> Floats:
    """How far each window's loads lie outside the envelope, beyond what lag or new zeros do."""
    states, readings, starts = windows.states, figures.readings, windows.bounds[:-1]
    counts, scale = np.diff(windows.bounds), 1 / np.sqrt(np.diag(detector.baseline.noise))
    lag = (
        TUNING.scan_lag
        * length(states.rates * scale * detector.working)
        * windows.sampled.repeat(counts)
    )
    zeros = length(readings.offsets) * ~readings.present[:, -1]
    unsure = lag / np.sqrt(detector.working.sum()) + zeros.repeat(counts) / 2
    values = np.where(detector.working, states.readings, 0)
    excess = np.nan_to_num(detector.bounds.excess(values, unsure))
    # As many of the states as had spikes may seem outside for that reason.
    order = np.lexsort((-excess, np.repeat(np.arange(len(windows)), counts)))
    return excess[order][starts + np.minimum(figures.evidence.spikes.astype(int), counts - 1)]


def _alarmed(
    detector: Detector,
    window: Windows,
    kept: Bools,
    figures: Figures,
    quiet: JudgedWindows,
    outside: float,
) -> JudgedWindows:
    """Explain the alarm of one window. A gauge is blamed only where the others are quiet."""
    fault = confined_fault(detector, figures)
    if fault:
        rest = detector.without(fault.channels)
        # The baseline's terms, too, must come from the other gauges.
        evidence = rest.gather(detector.mended(window), kept | mask_of(fault.channels, len(kept)))
        others = rest.figures(evidence)
        if _alarms(others, rest.thresholds(others))[0]:
            quiet = replace(quiet, evidence=evidence)
            fault = None
        else:
            figures = detector.figures(evidence)
            fault = detector.gauge_faults.weigh(figures.statistics, fault.channels)
            quiet = replace(quiet, evidence=evidence, change=figures.change)
    explanation = explain(detector, figures, outside)
    if fault and explanation.yields_to(fault):
        judged = _judge(rest, window, kept)
        return replace(judged, evidence=evidence, change=quiet.change) if fault.lasting else judged
    return replace(quiet, verdicts=[explained(quiet.verdicts[0], detector, figures, explanation)])
