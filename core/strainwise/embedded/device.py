"""The detector as a device runs it, for the self-test's vectors.

The windows and their evidence come from the monitor's own code. What follows an alarm is simpler,
since the whole library does not fit: the best of the search's hypotheses stands for all.
"""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy.special import logsumexp

from ..arrays import Floats, Ints, dot, length
from ..channels import Windows
from ..detection import Detector, Verdict
from ..detection.detector import Figures
from ..detection.statistic import WindowStatistics
from ..detection.verdict import (
    LOAD_TOO_LOW,
    OUTSIDE_ENVELOPE,
    TOO_FEW_GAUGES,
    UNCALIBRATED,
    UNEXPLAINED,
)
from ..tuning import TUNING
from .causes import Causes, Kind

AREAS = (0.2, 5.0)  # factors by which a hypothesis may be scaled
COARSE_ERROR = 0.1  # of what the best hypothesis explains, that it is expected to leave
COARSE_LEFT_OVER = 0.25  # of the misfit, that it may leave and still be named
PLAIN_MISFIT = 4.0  # times its limit, from which a change is plain
TIE = 1e-9  # of hypotheses that fit this nearly alike, as mirror images do, the first is named


@dataclass(frozen=True, eq=False)
class Device:
    """What the exported C computes for a `detector`."""

    detector: Detector

    @cached_property
    def causes(self) -> Causes:
        return Causes(self.detector)

    @cached_property
    def slopes(self) -> tuple[Ints, Floats]:
        """The search's slopes (slopes, hypotheses) in 16-bit whole steps, and each one's step."""
        slopes = self.detector.search.slopes
        steps = np.maximum(np.abs(slopes).max(axis=0) / np.iinfo(np.int16).max, np.float32(1e-30))
        return np.round(slopes / steps).astype(int), steps

    @cached_property
    def site_grid(self) -> tuple[Floats, float, Ints]:
        """An origin, a step, and each hypothesis's place in 16-bit whole steps."""
        sites = self.detector.library.sites[self.detector.search.sites]
        step = float(np.ptp(sites, axis=0).max()) / np.iinfo(np.uint16).max or 1.0
        return sites.min(axis=0), step, np.round((sites - sites.min(axis=0)) / step)

    def judge(self, window: Windows) -> Verdict:
        """The verdict on one window."""
        detector = self.detector
        verdict = Verdict(int(window.states.rows[0]), "healthy", load_states=len(window.states))
        if (silent := detector.silent(window)[0]).any():
            missing = np.isnan(window.states.readings[:, silent]).any()
            return self._blamed(
                verdict, silent.argmax(), TOO_FEW_GAUGES if missing else UNEXPLAINED
            )
        figures, moved = self._searched(detector.figures(detector.gather(window)))
        score, threshold = float(figures.score[0]), float(detector.thresholds(figures)[0])
        smallest = float(figures.smallest[0])
        verdict = verdict.but(evidence=score, threshold=threshold, smallest_detectable=smallest)
        outside, scatters = self._outside(window, figures), figures.readings.excess_scatter[0] > 0
        blamed = detector.gauge_faults.moved_zero(figures.readings)[0]
        if (
            spiky := figures.evidence.spiky[0]
        ).max() > TUNING.spiky_share * detector.settings.window:
            blamed = spiky.argmax()
        if scatters and blamed < 0:
            blamed = detector.gauge_faults.scattering(figures.readings)
        if figures.load[0] < TUNING.least_load:
            return verdict.undecided(LOAD_TOO_LOW)
        if blamed >= 0 and len(self.causes.suspects):
            return self._blamed(verdict, blamed)
        if score > threshold or figures.statistics.misfit[0] > figures.misfit_limit[0]:
            return self._explained(verdict, figures, moved, outside)
        if outside or scatters or blamed >= 0:
            return verdict.undecided(OUTSIDE_ENVELOPE if outside else UNEXPLAINED)
        blind = smallest > detector.library.diameters[-1]
        return verdict.undecided(LOAD_TOO_LOW) if blind else verdict

    def _blamed(self, verdict: Verdict, gauge: int, reason: str = UNEXPLAINED) -> Verdict:
        return verdict.undecided(reason).but(faulty_gauges=(self.detector.response.names[gauge],))

    def _searched(self, figures: Figures) -> tuple[Figures, Floats]:
        """The `figures` with the rounded slopes, and how each hypothesis moves the residual."""
        statistics, rate = figures.statistics, self.detector.settings.false_alarm_rate
        search = replace(self.detector.search, slopes=np.multiply(*self.slopes))
        moved = statistics.sensitivity[0] @ search.slopes
        energy = dot(moved.T, moved.T)
        score = search.scores(statistics.sensitivity[0], statistics.residual, rate)
        factor = logsumexp(statistics.residual @ moved - energy / 2, axis=1) - np.log(len(energy))
        smallest = search.detectable(np.sort(energy[search.probes])[len(search.probes) // 2], rate)
        plain = factor - score < TUNING.plain_level + 1e-6
        smallest = np.maximum(smallest, plain * self.detector.library.diameters[0])
        return replace(figures, score=score, factor=factor, smallest=smallest), moved

    def _outside(self, window: Windows, figures: Figures) -> float:
        readings, states = figures.readings, window.states
        lag = length(states.rates * self.lag_scales) * window.sampled
        unsure = lag + length(readings.offsets) * ~readings.present[:, -1] / 2
        excess = np.sort(np.nan_to_num(self.detector.bounds.excess(states.readings, unsure)))
        return float(excess[max(len(excess) - 1 - int(figures.evidence.spikes[0]), 0)])

    @property
    def lag_scales(self) -> Floats:
        """From each gauge's change per row to the error of a scanning logger, over the noise."""
        noise = np.diag(self.detector.baseline.noise)
        return TUNING.scan_lag / np.sqrt(noise * len(noise))

    def _explained(
        self, verdict: Verdict, figures: Figures, moved: Floats, outside: float
    ) -> Verdict:
        statistics, limit = figures.statistics, figures.misfit_limit[0]
        misfit, (index, area, explained) = statistics.misfit[0], _best(statistics, moved)
        odds = self._odds(figures, explained)
        cause, left = Kind(int(odds.argmax())), misfit - explained - limit
        if cause is Kind.DAMAGE and left > COARSE_LEFT_OVER * misfit:
            cause = max(Kind.UNLISTED, Kind.MODEL, key=odds.__getitem__)
        beyond_noise = misfit - explained - statistics.freedom[0]
        if cause is Kind.UNLISTED and beyond_noise < COARSE_ERROR * misfit:
            cause = Kind.DAMAGE
        changed, scatters = cause in (Kind.DAMAGE, Kind.UNLISTED), _only_scatter(figures)
        fits = _is_plain(figures) and cause is Kind.DAMAGE and left < TUNING.left_over * misfit
        if (gauge := self._faulty(figures, odds.max(), changed and not scatters)) >= 0:
            return self._blamed(verdict, gauge)
        if not fits and outside > TUNING.outside_dominance * self._peak_departure(figures):
            return verdict.undecided(OUTSIDE_ENVELOPE)
        if not changed:
            return verdict.undecided(UNCALIBRATED if cause is Kind.MODEL else UNEXPLAINED)
        if scatters:
            return verdict.undecided(OUTSIDE_ENVELOPE if outside else UNEXPLAINED)
        if cause is Kind.UNLISTED:
            return verdict.but(state="damaged")
        origin, step, places = self.site_grid
        diameter = self.detector.library.diameters[self.detector.search.sizes[index]] * area**0.5
        location = tuple((origin + step * places[index]).tolist())
        return verdict.but(state="damaged", location=location, diameter=float(diameter))

    def _odds(self, figures: Figures, explained: float) -> Floats:
        """The log odds of each kind of cause against a healthy part."""
        statistics, odds = figures.statistics, np.full(len(Kind), -np.inf)
        values, gained = max(statistics.freedom[0], 1), max(explained, 0)
        left = statistics.misfit[0] - gained
        variance = max(min(left, values + COARSE_ERROR * gained) / values, 1)
        best = (explained + left - left / variance - values * np.log(variance)) / 2
        odds[Kind.DAMAGE] = max(figures.factor[0], best - np.log(len(self.slopes[1])))
        for cause in self.causes.listed:
            if cause.kind is not Kind.MOVED_ZEROS or statistics.present[0, -1]:
                extra = self.causes.of_cause(cause, statistics.loads[0], statistics.present[0])
                own = _tried(statistics, extra)[0]
                odds[cause.kind] = np.logaddexp(odds[cause.kind], own + cause.log_odds)
        return odds

    def _faulty(self, figures: Figures, rival: float, is_damage: bool) -> int:
        """The gauge to blame rather than a cause with the `rival` log odds, or -1."""
        statistics, causes = figures.statistics, self.causes
        if not len(causes.suspects):
            return -1
        shown = statistics.loads[0], statistics.present[0]
        free = (causes.of_fault(causes.any_fault, own, *shown) for own in causes.suspects)
        misfits = np.array([_tried(statistics, extra)[1] for extra in free])
        chosen = np.argmin(misfits + 2 * len(shown[0]) * causes.suspects.sum(axis=1))
        gauges = causes.suspects[chosen]
        odds = [
            _tried(statistics, causes.of_fault(fault, gauges, *shown))[0] + fault.log_odds
            for fault in causes.faults
        ]
        allowed = figures.misfit_limit[0] + (1 - TUNING.explained_share) * statistics.misfit[0]
        fault = causes.faults[np.argmax(odds)]
        margin = fault.plain_margin if _is_plain(figures) else fault.margin
        needed = max(rival + is_damage * margin, 0)
        blamed = misfits[chosen] < allowed and logsumexp(odds) > needed
        return int(np.where(gauges, misfits[: len(gauges)], np.inf).argmin()) if blamed else -1

    def _peak_departure(self, figures: Figures) -> float:
        """The length of the residuals at the window's highest load."""
        basis, readings = self.detector.basis, figures.readings
        peak = length(basis.to_loads @ figures.evidence.peak[0] * basis.sizes)
        loads = max(np.linalg.norm(readings.loads * basis.sizes), 1e-150)
        return float(peak * np.linalg.norm(readings.residuals) / loads)


def _best(statistics: WindowStatistics, moved: Floats) -> tuple[int, float, float]:
    """The column of `moved` that fits best, its factor, and the misfit that it explains."""
    energy, pull = dot(moved.T, moved.T), statistics.residual[0] @ moved
    areas = np.clip(pull / (energy + 1e-300), *AREAS)
    explained = areas * (2 * pull - areas * energy)
    best = int(np.argmax(explained >= explained.max() - TIE * abs(explained.max())))
    return best, float(areas[best]), float(explained[best])


def _tried(statistics: WindowStatistics, extra: Floats) -> tuple[float, float]:
    """The log Bayes factor of an `extra` covariance of the readings, and the misfit with it."""
    whitening, residual = statistics.whitening[0], statistics.residual[0]
    covariance = np.eye(len(residual)) + whitening @ extra @ whitening.T
    misfit = residual @ np.linalg.solve(covariance, residual)
    return (statistics.misfit[0] - misfit - np.linalg.slogdet(covariance)[1]) / 2, misfit


def _is_plain(figures: Figures) -> bool:
    return bool(figures.statistics.misfit[0] > PLAIN_MISFIT * figures.misfit_limit[0])


def _only_scatter(figures: Figures) -> bool:
    readings = figures.readings
    main, scatter = readings.residuals[0, 0], readings.scatter[0]
    much = readings.excess_scatter[0] > 0
    shown = dot(main, main) ** 2 * readings.freedom[0]
    return bool(much and shown < TUNING.slope_over_scatter * main @ scatter @ main)
