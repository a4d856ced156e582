"""The likelihood detector for one set of working gauges."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy.special import chdtri, ndtri

from ..arrays import Bools, Floats, Ints, groups
from ..damage import Library
from ..sampling import Response, Tolerances
from .belief import Belief, Whitened
from .bounds import Bounds
from .evidence import Evidence, gather
from .frame import Frame, Noise
from .locator import Locator
from .rivals import Rivals
from .search import Search
from .verdict import LOAD_TOO_LOW, OUTSIDE_ENVELOPE, UNEXPLAINED, Verdict
from .windows import Windows

RECORD_SHARE = 0.8  # of the false alarms of a record; the rest is for damage that comes late
_LEAST_LOAD = 0.08  # of the envelope's root-mean-square
_FAULT_ODDS = 0.1  # of a failing gauge against damage
_SUBSET_BYTES = 600_000_000  # for the signatures of detectors that lack some gauges
_JUMP = 8.0  # standard deviations
_OTHER_LOAD_ODDS = {False: 0.1, True: 100.0}  # against damage; by whether the load looks outside
_MISFIT_RATE = 1e-4
_LEFT_OVER = 0.05  # share of a damage's own squared signal that its fit may leave
_POOLED_SCATTER = 0.3  # the same as scatter, since points that drop out beside it are filled badly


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

    @cached_property
    def _subsets(self) -> dict[bytes, Detector]:
        return {}

    def subset(self, working: Bools) -> Detector:
        """The detector for the `working` gauges. The last few are remembered."""
        if working.all():
            return self
        if (key := working.tobytes()) not in self._subsets:
            if len(self._subsets) >= np.clip(
                _SUBSET_BYTES // self.library.signatures.nbytes, 2, 32
            ):
                del self._subsets[next(iter(self._subsets))]
            gauges = np.flatnonzero(working)
            parts = self.response.take(gauges), self.library.take(gauges), self.settings
            self._subsets[key] = Detector(*parts, self.baseline and self.baseline.take(gauges))
        return self._subsets[key]

    @cached_property
    def frame(self) -> Frame:
        """The gauges of a channel may drift together, so that only their noise averages out."""
        noise, pooled = self.settings.noise, self.response.positions.shape[1]
        return Frame.of(self.response.modes, replace(noise, drift=noise.drift * pooled**0.5))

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
    def rivals(self) -> Rivals:
        return Rivals(self.belief, self.response)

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
        readings = np.concatenate(amplitudes @ self.response.modes.T)
        return self.gather(Windows.of(readings, amplitudes.shape[1]))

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

        However long a record grows, its information stops at what is known of the healthy part.
        Over that span the score crosses a level at a rate that follows from Pickands's formula.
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
        """A verdict on each sum of evidence, without its place in the record.

        Where one gauge is to blame, the verdict is "undecided" and names it.
        """
        whitened = self.belief.whiten(evidence)
        weighed = self.search.weigh(whitened, alarm.rate)
        smallest = self.search.detectable(weighed.energy, alarm.rate)
        smallest = np.maximum(smallest, weighed.plain * self.library.diameters[0])
        squares = self.frame.sizes[: self.frame.strong] ** 2
        load = np.sqrt(
            np.diagonal(evidence.moments, axis1=1, axis2=2)
            @ squares
            / squares.sum()
            / evidence.states
        )
        unexplained = (evidence.scatter > _scatter_limit(evidence.freedom)) | (
            whitened.misfit > self._misfit_limit
        )
        jumped, alarmed = self._jumped(evidence), (weighed.score > alarm.threshold) | unexplained
        healthy = Verdict(0, "healthy", threshold=alarm.threshold)
        figures = zip(
            weighed.score.tolist(), smallest.tolist(), weighed.factor.tolist(), strict=True
        )
        verdicts = [
            healthy.but(smallest_detectable=size, evidence=score, log_bayes_factor=factor)
            for score, size, factor in figures
        ]
        doubtful = outside | (smallest > self.library.diameters[-1])
        for i in np.flatnonzero((load < _LEAST_LOAD) | (jumped >= 0) | alarmed | doubtful):
            if load[i] < _LEAST_LOAD:
                verdicts[i] = _undecided(verdicts[i], LOAD_TOO_LOW)
            elif jumped[i] >= 0:
                verdicts[i] = self._blamed(verdicts[i], jumped[i])
            elif alarmed[i]:
                verdicts[i] = self._explained(
                    verdicts[i], evidence[i : i + 1], whitened[i : i + 1], bool(outside[i])
                )
            else:
                reason = OUTSIDE_ENVELOPE if outside[i] else LOAD_TOO_LOW
                verdicts[i] = _undecided(verdicts[i], reason)
        return verdicts

    @cached_property
    def _misfit_limit(self) -> float:
        return float(chdtri(len(self.prior.mean), _MISFIT_RATE))

    def _blamed(self, verdict: Verdict, gauge: int) -> Verdict:
        return _undecided(verdict, UNEXPLAINED).but(faulty_gauges=(self.response.names[gauge],))

    def _jumped(self, evidence: Evidence) -> Ints:
        """The gauge whose zero alone has moved by far more than it may drift, or -1."""
        offsets, variances = evidence.offsets(self.frame)
        if offsets.shape[1] < 2:
            return np.full(len(evidence), -1)
        patterns = self.frame.axes[:, self.frame.strong :]
        explained = ((offsets / variances) @ patterns.T) ** 2 / (
            (1 / variances) @ (patterns**2).T + 1e-30
        )
        best, total = explained.max(axis=1), np.sum(offsets**2 / variances, axis=1)
        return np.where((best > _JUMP**2) & (best > 0.9 * total), explained.argmax(axis=1), -1)

    def scattering(self, window: Windows) -> tuple[str, ...]:
        """The one gauge without which a window's excess scatter is gone, if there is one."""
        readings, modes = window.states.readings, self.response.modes + self.belief.built
        count, strong = len(modes), self.frame.strong
        if count - strong < 2 or len(readings) <= strong + 1:
            return ()
        changes, scatters = readings - readings.mean(axis=0), np.empty(count)
        for gauge, others in enumerate(~np.eye(count, dtype=bool)):
            rest = Frame.of(modes[others], self.settings.noise)
            scale = np.hypot(self.settings.noise.noise, rest.sizes[strong:])
            scatters[gauge] = np.sum((changes[:, others] @ rest.axes[:, strong:] / scale) ** 2)
        best, second = np.sort(scatters)[:2]
        limit = _scatter_limit(np.array((len(readings) - 1) * (count - 1 - strong)))
        return (self.response.names[scatters.argmin()],) if best < limit < second else ()

    def _explained(
        self, verdict: Verdict, evidence: Evidence, whitened: Whitened, outside: bool
    ) -> Verdict:
        """Damage, unless a healthy part or a failing gauge fits better, or nothing fits."""
        finding, misfit = self.locator.find(whitened, evidence.coherence[0]), whitened.misfit[0]
        loads = self.rivals.other_loads(whitened) + np.log(_OTHER_LOAD_ODDS[outside])
        gauge, fault = self.rivals.gain_fault(whitened)
        scatter = evidence.scatter[0] - _scatter_limit(evidence.freedom[0])
        if (
            fault + np.log(_FAULT_ODDS)
            > max(finding.log_likelihood, loads, whitened.log_likelihood[0])
            and scatter < misfit
        ):
            return self._blamed(verdict, gauge)
        share = _POOLED_SCATTER if self.response.positions.shape[1] > 1 else _LEFT_OVER
        if scatter > share * misfit * evidence.inflation[0]:
            return _undecided(verdict, OUTSIDE_ENVELOPE if outside else UNEXPLAINED)
        if loads > finding.log_likelihood:
            return _undecided(verdict, OUTSIDE_ENVELOPE)
        assert verdict.evidence is not None and verdict.threshold is not None
        if (
            finding.misfit > self._misfit_limit + _LEFT_OVER * misfit
            or verdict.evidence <= verdict.threshold
        ):
            return _undecided(verdict, OUTSIDE_ENVELOPE if outside else UNEXPLAINED)
        return verdict.but(
            state="damaged",
            location=tuple(finding.location.tolist()),
            location_radius=finding.radius,
            diameter=finding.diameter,
            diameter_interval=finding.interval,
            probabilities=finding.probabilities.astype(np.float32),
        )


def _undecided(verdict: Verdict, reason: str) -> Verdict:
    return verdict.but(state="undecided", reason=reason)


def _scatter_limit(freedom: Floats) -> Floats:
    """Noise of up to one and a half times the stated one is still taken for noise."""
    return 1.5**2 * chdtri(np.maximum(freedom, 1), 1e-2)
