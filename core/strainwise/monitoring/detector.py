"""The likelihood detector for one set of working gauges."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy.special import chdtri, logsumexp, ndtri

from ..arrays import Bools, Floats, Ints, groups
from ..damage import Library
from ..sampling import Response, Tolerances
from .belief import Belief
from .bounds import Bounds
from .evidence import Evidence, gather
from .frame import Frame, Noise
from .locator import Finding, Locator
from .search import Search
from .verdict import LOAD_TOO_LOW, OUTSIDE_ENVELOPE, UNEXPLAINED, Verdict
from .windows import States, Windows

RECORD_SHARE = 0.8  # of the false alarms of a record; the rest is for damage that comes late
_LEAST_LOAD = 0.08  # of the envelope's root-mean-square
_OTHER_LOAD_SIZES = np.array([0.01, 0.03, 0.1, 0.3, 1.0])
_OTHER_LOAD_ODDS = {False: 0.1, True: 100.0}  # against damage; by whether the load looks outside
_MISFIT_RATE = 1e-4
_LEFT_OVER = 0.05  # share of a damage's own squared signal that its fit may leave


@dataclass(frozen=True)
class Settings:
    """`window` load states make a verdict, or those that `duration` seconds bring."""

    noise: Noise
    tolerances: Tolerances
    window: int = 20
    duration: float = 60.0
    false_alarm_rate: float = 0.01


@dataclass(frozen=True)
class Alarm:
    """The score that healthy evidence exceeds at a rate."""

    rate: float
    threshold: float


@dataclass(frozen=True, eq=False)
class Detector:
    """Judges windows against the healthy `response`, narrowed by the windows of a `baseline`."""

    response: Response
    library: Library
    settings: Settings
    baseline: Windows | None = None

    def take(self, gauges: Ints) -> Detector:
        """The detector for some of the gauges."""
        baseline = self.baseline and Windows(
            self.baseline.states.take(gauges), self.baseline.bounds
        )
        return Detector(
            self.response.take(gauges), self.library.take(gauges), self.settings, baseline
        )

    @cached_property
    def frame(self) -> Frame:
        return Frame.of(self.response.modes, self.settings.noise)

    @cached_property
    def prior(self) -> Belief:
        return Belief.from_tolerances(self.frame, self.response)

    @cached_property
    def belief(self) -> Belief:
        return (
            self.prior.updated(self.response, self.gather(self.baseline).total())
            if self.baseline
            else self.prior
        )

    @cached_property
    def search(self) -> Search:
        return Search.of(self.belief, self.library)

    @cached_property
    def locator(self) -> Locator:
        return Locator(self.belief, self.response, self.library, self.settings.tolerances)

    @cached_property
    def bounds(self) -> Bounds:
        return Bounds.of(self.frame, self.response)

    def gather(self, windows: Windows) -> Evidence:
        """The evidence of each window."""
        lengths = np.diff(windows.bounds)
        alike = groups(lengths)
        members = [windows.bounds[which, None] + np.arange(lengths[which[0]]) for which in alike]
        parts = [gather(self.frame, windows.states, rows) for rows in members]
        return (
            parts[0] if len(parts) == 1 else Evidence.join(parts)[np.argsort(np.concatenate(alike))]
        )

    def simulated(self, amplitudes: Floats) -> Evidence:
        """The evidence of windows (windows, length, modes) of loads, free of noise and errors."""
        count, length, _ = amplitudes.shape
        states = States.of((amplitudes @ self.response.modes.T).reshape(count * length, -1))
        return self.gather(Windows(states, length * np.arange(count + 1)))

    @cached_property
    def _trials(self) -> Evidence:
        """Windows of varied loads, ramps and holds, of several sizes."""
        size = self.settings.window
        loads = self.response.amplitudes[
            np.arange(3 * size) % len(self.response.amplitudes)
        ].reshape(3, size, -1)
        ramps = loads[:, :1] * np.linspace(1, 0, size)[:, None]
        levels = np.array([0.4, 1, 1])[:, None, None]
        return Evidence.join(
            [self.simulated(levels * part) for part in (loads, ramps, loads[:, :1])]
        )

    def _alarm_level(self, evidence: Evidence, rate: float) -> Alarm:
        rng = np.random.default_rng(0)
        return Alarm(
            rate,
            max(
                self.search.threshold(gain, rate, rng) for gain in self.belief.whiten(evidence).gain
            ),
        )

    @cached_property
    def window_alarm(self) -> Alarm:
        return self._alarm_level(self._trials, self.settings.false_alarm_rate)

    @cached_property
    def record_alarm(self) -> Alarm:
        """The level for all windows so far, which is looked at again and again.

        However long a record grows, its information stops at what is known of the healthy part. Over
        that span the score crosses a level at a rate that follows from Pickands's formula.
        """
        first = self._trials[1:2]
        sums = Evidence.join([first.repeated(count) for count in (1, 10, 100, 1e6)])
        energy = self.search.weigh(self.belief.whiten(sums), self.settings.false_alarm_rate).energy
        rate = RECORD_SHARE * self.settings.false_alarm_rate
        looks = 1 + ndtri(rate / 100) ** 2 / 2 * max(np.log(energy[-1] / energy[0]), 1)
        return self._alarm_level(
            Evidence.join([sums, self._trials[4:5].repeated(100)]), rate / looks
        )

    def outside(self, windows: Windows) -> Bools:
        """Which windows hold a load beyond the envelope."""
        beyond = self.bounds.outside(self.frame.loads(windows.states.readings))
        return np.logical_or.reduceat(beyond, windows.bounds[:-1])

    def judge(self, evidence: Evidence, outside: Bools, alarm: Alarm) -> list[Verdict]:
        """A verdict on each sum of evidence, without its place in the record."""
        whitened = self.belief.whiten(evidence)
        weighed, threshold = self.search.weigh(whitened, alarm.rate), alarm.threshold
        smallest = self.search.detectable(weighed.energy, alarm.rate)
        load = np.sqrt(
            np.sum(np.diagonal(evidence.moments, axis1=1, axis2=2) * self._shares, axis=1)
            / evidence.states
        )
        too_low = (load < _LEAST_LOAD) | (smallest > self.library.diameters[-1])
        scattered = evidence.scatter > _scatter_limit(evidence.freedom)
        unexplained = scattered | (whitened.misfit > self._misfit_limit)
        verdicts = []
        for index, factor in enumerate(weighed.score.tolist()):
            verdict = Verdict(
                0,
                "healthy",
                smallest_detectable=float(smallest[index]),
                evidence=factor,
                threshold=threshold,
            )
            reason = None
            if factor > threshold:
                verdict = self._explained(
                    verdict, evidence[index : index + 1], whitened.misfit[index], outside[index]
                )
                reason = LOAD_TOO_LOW if load[index] < _LEAST_LOAD else None
            elif outside[index] or unexplained[index] or too_low[index]:
                reason = (
                    LOAD_TOO_LOW
                    if too_low[index]
                    else OUTSIDE_ENVELOPE
                    if outside[index]
                    else UNEXPLAINED
                )
            if reason:
                verdict = Verdict(
                    0,
                    "undecided",
                    reason,
                    smallest_detectable=verdict.smallest_detectable,
                    evidence=factor,
                    threshold=threshold,
                )
            verdicts.append(verdict)
        return verdicts

    @cached_property
    def _shares(self) -> Floats:
        squares = self.frame.sizes[: self.frame.strong] ** 2
        return squares / squares.sum()

    @cached_property
    def _misfit_limit(self) -> float:
        return float(chdtri(len(self.prior.mean), _MISFIT_RATE))

    def _explained(
        self, verdict: Verdict, evidence: Evidence, misfit: float, outside: bool
    ) -> Verdict:
        """Damage, unless a healthy part under other loads fits better, or nothing fits."""
        finding = self.locator.find(evidence)
        if (
            self._other_loads(evidence) + np.log(_OTHER_LOAD_ODDS[bool(outside)])
            > finding.log_likelihood
        ):
            return replace(verdict, state="undecided", reason=OUTSIDE_ENVELOPE)
        signal = misfit * evidence.inflation[0]
        if finding.misfit > self._misfit_limit + _LEFT_OVER * misfit or (
            evidence.scatter[0] > _scatter_limit(evidence.freedom[0]) + 0.3 * signal
        ):
            return replace(
                verdict, state="undecided", reason=OUTSIDE_ENVELOPE if outside else UNEXPLAINED
            )
        return damaged(verdict, finding)

    @cached_property
    def _other_load_covariances(self) -> Floats:
        frame = self.frame
        weights = [np.eye(frame.strong)[0], np.full(frame.strong, 1 / frame.strong)]
        shapes = [frame.covariance(self.response.other_loads, weight) for weight in weights]
        return np.array(
            [size**2 * shape for size in frame.sizes[0] * _OTHER_LOAD_SIZES for shape in shapes]
        )

    def _other_loads(self, evidence: Evidence) -> float:
        """The log likelihood of a healthy part on which forces act that the envelope lacks."""
        extra = self._other_load_covariances
        whitened = self.belief.whiten(evidence[np.zeros(len(extra), dtype=int)], extra)
        return float(logsumexp(whitened.log_likelihood, b=1 / len(extra)))


def _scatter_limit(freedom: Floats) -> Floats:
    """Noise of up to one and a half times the stated one is still taken for noise."""
    return 1.5**2 * chdtri(np.maximum(freedom, 1), 1e-2)


def damaged(verdict: Verdict, finding: Finding) -> Verdict:
    return replace(
        verdict,
        state="damaged",
        location=tuple(finding.location.tolist()),
        location_radius=finding.radius,
        diameter=finding.diameter,
        diameter_interval=finding.interval,
        probabilities=finding.probabilities,
    )
