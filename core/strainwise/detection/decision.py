"""Decide what an alarm means, by weighing each explanation against the others (Eq. 18)."""

from __future__ import annotations

from dataclasses import dataclass
from enum import Enum

import numpy as np

from ..arrays import Floats, dot, length
from ..tuning import TUNING
from .alternatives import scaled_odds
from .detector import Detector, Figures
from .gauge_faults import GaugeFault
from .locator import Located
from .search import log_mean_exp
from .verdict import (
    OUTSIDE_ENVELOPE,
    UNCALIBRATED,
    UNEXPLAINED,
    UNKNOWN,
    Finding,
    Verdict,
)

_LISTED_RESIDUALS = 3
_MOST_RESIDUALS = 8
_MOVED = 0.2  # of the largest departure, from which a gauge counts as having moved


class Cause(Enum):
    DAMAGE = "damage of the study's kind"
    UNLISTED = "another change of the part"
    FORCE = "a force that the study lacks"
    COMMON_DRIFT = "a drift of all gauges together"
    MOVED_ZEROS = "new zeros"
    MODEL = "a model that is off, before calibration"
    SCATTER = "a disturbance that does not follow the load"


_REASONS = {
    Cause.FORCE: OUTSIDE_ENVELOPE,
    Cause.MOVED_ZEROS: UNEXPLAINED,
    Cause.MODEL: UNCALIBRATED,
    Cause.SCATTER: UNEXPLAINED,
}


@dataclass(frozen=True, eq=False)
class Explanation:
    """The likeliest `cause` of an alarm apart from a gauge, with its log odds against health.

    `odds` holds those of each cause that was weighed.
    """

    cause: Cause
    log_odds: float
    located: Located
    odds: dict[Cause, float]

    @property
    def is_damage(self) -> bool:
        return self.cause in (Cause.DAMAGE, Cause.UNLISTED)

    @property
    def may_be_zeros(self) -> bool:
        """Whether it fails to beat new zeros decisively, were those as likely as damage."""
        zeros = self.odds.get(Cause.MOVED_ZEROS, -np.inf) - np.log(TUNING.moved_zeros_odds)
        return bool(self.log_odds < zeros + np.log(TUNING.decisive_odds))

    def gauge_lead(self, fault: GaugeFault | None) -> float:
        """By how much the `fault` is likelier, where 1 is decisively so and -1 decisively not."""
        lead = fault.log_odds + np.log(TUNING.gauge_odds) - self.log_odds if fault else -np.inf
        return float(lead / np.log(TUNING.decisive_odds))

    def yields_to(self, fault: GaugeFault) -> bool:
        """Whether to blame the gauge. Against damage it must win decisively, and twice so if it
        would have to have been replaced, which an engineer would know."""
        replaced = fault.lasting and not fault.gain_change
        return self.gauge_lead(fault) > self.is_damage * (1 + replaced)


def explain(detector: Detector, figures: Figures, outside: float = 0.0) -> Explanation:
    """Explain one entry. Its load lies so far `outside` the envelope, in units of the noise."""
    statistics, alternatives, evidence = figures.statistics, detector.alternatives, figures.evidence
    located = detector.locator.find(statistics, float(evidence.coherence[0] / evidence.windows[0]))
    change = length(peak_residuals(detector, figures))[0]
    far_outside = bool(outside > TUNING.outside_dominance * change)
    load_odds = TUNING.load_odds[int(outside > 0) + far_outside]
    shares = np.array(TUNING.unlisted_sizes)
    of_model = (shares <= TUNING.worst_model) & (detector.baseline.states == 0)
    changes = scaled_odds(alternatives.any_change(statistics), statistics, shares)
    odds = {
        Cause.DAMAGE: located.log_odds,
        Cause.UNLISTED: _mean(changes[~of_model]) + np.log(TUNING.unlisted_odds),
        Cause.MODEL: _mean(changes[of_model]) + np.log(TUNING.model_odds),
        Cause.FORCE: alternatives.other_force(statistics, figures.readings, outside > 0)
        + np.log(load_odds),
        Cause.COMMON_DRIFT: alternatives.common_drift(statistics)
        + np.log(TUNING.common_drift_odds),
        Cause.MOVED_ZEROS: alternatives.moved_zeros(statistics) + np.log(TUNING.moved_zeros_odds),
    }
    if not _follows_load(figures):
        odds[Cause.SCATTER] = alternatives.disturbance(statistics, figures.readings)
    if not statistics.present[0, -1]:  # the zeros have no part in this evidence
        del odds[Cause.COMMON_DRIFT], odds[Cause.MOVED_ZEROS]
    cause = max(odds, key=odds.__getitem__)
    best = odds[cause]
    if cause in (Cause.DAMAGE, Cause.UNLISTED) and _only_scatter(detector, figures):
        cause = Cause.SCATTER
    # Nothing tells how a curved response goes on far outside the envelope.
    if (cause is Cause.SCATTER and outside) or (far_outside and detector.baseline.terms.curved):
        cause = Cause.FORCE
    limit = figures.misfit_limit[0] + TUNING.left_over * statistics.misfit[0]
    fits = located.misfit < limit and odds[Cause.DAMAGE] > best - np.log(TUNING.mistake_odds)
    if cause in (Cause.DAMAGE, Cause.UNLISTED):
        cause = Cause.DAMAGE if fits else max(Cause.UNLISTED, Cause.MODEL, key=odds.__getitem__)
    return Explanation(cause, float(best), located, odds)


def _mean(log_odds: Floats) -> float:
    return float(log_mean_exp(log_odds)) if len(log_odds) else -np.inf


def _only_scatter(detector: Detector, figures: Figures) -> bool:
    """Whether the readings scatter so much that their slopes may be chance."""
    readings, pooled = figures.readings, detector.response.positions.shape[1] > 1
    share = TUNING.pooled_left_over if pooled else TUNING.left_over
    main = readings.residuals[0, 0]
    excess = readings.excess_scatter[0] > share * dot(main, main / readings.variances[0])
    return bool(excess) and not _follows_load(figures)


def _follows_load(figures: Figures) -> bool:
    """Whether the slope on the main load stands far above the scatter of the same pattern."""
    readings = figures.readings
    main = readings.residuals[0, 0]
    scatter = main @ readings.scatter[0] @ main
    return bool(dot(main, main) ** 2 * readings.freedom[0] > TUNING.slope_over_scatter * scatter)


def explained(
    verdict: Verdict, detector: Detector, figures: Figures, explanation: Explanation
) -> Verdict:
    """The `verdict` of a healthy part, changed as the `explanation` of its alarm demands."""
    if explanation.cause is Cause.COMMON_DRIFT:
        return verdict
    departures = _departures(detector, figures)
    order = np.argsort(-np.abs(departures))[:_MOST_RESIDUALS]
    moved = order[np.abs(departures[order]) >= _MOVED * np.abs(departures).max()]
    listed = order[: max(len(moved), _LISTED_RESIDUALS)].tolist()
    names = detector.response.names
    verdict = verdict.but(residuals={names[c]: round(float(departures[c]), 1) for c in listed})
    if explanation.cause is Cause.DAMAGE:
        probabilities = explanation.located.probabilities.astype(np.float32)
        return verdict.damaged(_listed(detector, explanation.located), probabilities)
    if explanation.cause is Cause.UNLISTED:
        return verdict.damaged(_unknown(detector, explanation.located, departures, moved))
    return verdict.undecided(_REASONS[explanation.cause])


def _listed(detector: Detector, located: Located) -> Finding:
    """Beyond the study's sizes, the interval reaches back to them and as far the other way."""
    kind, largest = detector.library.kind, float(detector.library.diameters[-1])
    (low, high), beyond = located.interval, located.diameter > largest
    if beyond:
        low, high = min(low, largest), max(high, located.diameter**2 / largest)
    location = tuple(located.location.tolist())
    return Finding(
        kind, {kind: 1.0}, location, located.radius, located.diameter, (low, high), beyond
    )


def _unknown(detector: Detector, located: Located, departures: Floats, moved: Floats) -> Finding:
    """It lies among the gauges that `moved`, or nearer to them than to the next ones."""
    positions = detector.response.positions.mean(axis=1)
    weights = departures[moved] ** 2 / np.sum(departures[moved] ** 2)
    sites = detector.library.sites
    centre = sites[length(sites - weights @ positions[moved]).argmin()]
    distances = length(positions - centre)
    spread = 2 * np.sqrt(weights @ distances[moved] ** 2)
    radius = max(spread, np.delete(distances, moved).min(initial=distances.max()))
    gauges = tuple(detector.response.names[channel] for channel in moved)
    beyond = bool(located.diameter > detector.library.diameters[-1])
    place = tuple(centre.tolist())
    return Finding(
        UNKNOWN, {UNKNOWN: 1.0}, place, float(radius), beyond_sizes=beyond, gauges=gauges
    )


def peak_residuals(detector: Detector, figures: Figures) -> Floats:
    """(n, residuals): what the slopes that the evidence shows give at its highest load."""
    evidence, readings, basis = figures.evidence, figures.readings, detector.basis
    peak = evidence.peak * (np.where(evidence.sense < 0, -1, 1) / evidence.windows)[:, None]
    deviations = np.sqrt(np.einsum("njiji->nj", readings.errors) / basis.shape[1])[..., None]
    loads = readings.loads * basis.sizes / deviations
    gram = loads @ loads.swapaxes(1, 2)
    # A direction of load that varied by less than a tenth of the largest is not extrapolated.
    ridge = (1 + 1e-2 * np.trace(gram, axis1=1, axis2=2))[:, None, None] * np.eye(loads.shape[1])
    wanted = loads @ (peak @ basis.to_loads.T * basis.sizes)[..., None]
    weights = 1.01 * np.linalg.solve(gram + ridge, wanted)
    return np.sum(weights * readings.residuals / deviations, axis=1)


def largest_residuals(detector: Detector, figures: Figures) -> list[dict[str, float]]:
    """For each entry, the gauges that depart most from the baseline at its highest load."""
    departures = peak_residuals(detector, figures) @ detector.basis.to_channels[: detector.gauges].T
    order = np.argsort(-np.abs(departures), axis=1)[:, :_LISTED_RESIDUALS]
    values = np.take_along_axis(departures, order, axis=1).round(1).tolist()
    names = np.array(detector.response.names)[order].tolist()
    return [dict(zip(*pair, strict=True)) for pair in zip(names, values, strict=True)]


def _departures(detector: Detector, figures: Figures) -> Floats:
    """(gauges,) for one entry, with the load that leaves most of the gauges unchanged."""
    basis = detector.basis
    departures = basis.to_channels @ peak_residuals(detector, figures)[0]
    loads, noise = basis.load_readings * basis.working[:, None], detector.settings.noise.noise
    for _ in range(20):  # least absolute departures, by reweighting
        weights = np.maximum(np.abs(departures), noise)[:, None] ** -0.5
        departures -= loads @ np.linalg.lstsq(weights * loads, weights[:, 0] * departures)[0]
    return departures[: detector.gauges]


def quiet_verdicts(detector: Detector, figures: Figures, thresholds: Floats) -> list[Verdict]:
    """What each entry's verdict is if it raises no alarm."""
    columns = (figures.score, thresholds, figures.factor, figures.smallest)
    return [
        Verdict(
            0,
            "healthy",
            evidence=score,
            threshold=threshold,
            log_bayes_factor=factor,
            smallest_detectable=smallest,
            residuals=residuals,
        )
        for score, threshold, factor, smallest, residuals in zip(
            *(column.tolist() for column in columns),
            largest_residuals(detector, figures),
            strict=True,
        )
    ]


def confined_fault(detector: Detector, figures: Figures) -> GaugeFault | None:
    """The gauge or rosette that might account for one entry's alarm, leaving enough others."""
    fault = detector.gauge_faults.likeliest(figures.statistics)
    left = figures.misfit_limit[0] + (1 - TUNING.explained_share) * figures.statistics.misfit[0]
    possible = fault.misfit < left and fault.log_odds > 0
    return fault if possible and detector.without(fault.channels).has_enough_gauges else None
