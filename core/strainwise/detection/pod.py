"""Model-assisted probability of detection, in the manner of MIL-HDBK-1823A."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from scipy.optimize import minimize, minimize_scalar
from scipy.special import chdtri, log_expit, logit

from ..arrays import Floats
from ..channels import Windows
from .detector import Detector
from .learning import learn

BASELINE_STATES = 400
_TRIALS = 3000
_WINDOWS = 12
_SIZES = 14


@dataclass(frozen=True, eq=False)
class Qualification:
    """What windows of the envelope's loads detect.

    Attributes
    ----------
    diameters, rates
        The simulated share of detections in bins of size.
    fit
        Intercept and slope of the log odds of detection on the log diameter.
    a90, a90_95
        The diameter found nine times in ten by that fit, and its upper 95% confidence bound. NaN
        where that lies beyond the study's diameters.
    smallest
        At each site of the library, the diameter found nine times in ten.
    """

    diameters: Floats
    rates: Floats
    fit: Floats
    a90: float
    a90_95: float
    smallest: Floats


def with_ideal_baseline(detector: Detector) -> Detector:
    """The detector as it will be after calibration on `BASELINE_STATES` loads of the envelope."""
    response = detector.response
    windows = Windows.of(response.amplitudes[-BASELINE_STATES:] @ response.modes.T, 20)
    return detector.calibrated(learn(detector.as_built, windows, model_error=0.0))


def qualify(detector: Detector, rng: np.random.Generator) -> Qualification:
    """Simulate damage of random place and size, under random loads, noise and as-built errors."""
    library, rate = detector.library, detector.settings.false_alarm_rate
    size = detector.settings.window
    threshold = detector.threshold(min(detector.basis.shape[0], size - 1))
    loads = detector.response.amplitudes[
        rng.integers(len(detector.response.amplitudes), size=(_WINDOWS, size))
    ]
    statistics = detector.simulated(loads)
    plain = detector.search.weigh(statistics, rate).plain.all()
    low, high = library.diameters[0] / 2, library.diameters[-1]
    diameters = np.exp(rng.uniform(np.log(low), np.log(high), _TRIALS))
    sites = rng.choice(len(library.sites), _TRIALS, p=library.areas / library.areas.sum())
    shifts = detector.basis.slopes(library.at(library.sites[sites], diameters))
    noise = rng.standard_normal((_TRIALS, statistics.residual.shape[1]))
    hits = library.clearance[sites] <= diameters / 2  # damage that reaches a gauge cannot be missed
    for number, sensitivity in enumerate(statistics.sensitivity):
        own = slice(number, None, _WINDOWS)
        scores = detector.search.scores(sensitivity, shifts[own] @ sensitivity.T + noise[own], rate)
        hits[own] |= scores > threshold
    edges = np.geomspace(low, high, _SIZES + 1)
    rates = (
        np.histogram(diameters, edges, weights=hits * 1.0)[0] / np.histogram(diameters, edges)[0]
    )
    fit, a90, bound = hit_miss_fit(diameters, hits)
    a90, bound = (value if value <= high else np.nan for value in (a90, bound))
    smallest = np.maximum(_smallest(detector, statistics.sensitivity), plain * library.diameters[0])
    return Qualification(np.sqrt(edges[1:] * edges[:-1]), rates, fit, a90, bound, smallest)


def _smallest(detector: Detector, sensitivities: Floats) -> Floats:
    """Each site's diameter, scaled from that of the library's which is nearest to it."""
    library, information = (
        detector.library,
        np.mean(sensitivities.swapaxes(1, 2) @ sensitivities, axis=0),
    )
    estimates = []
    for diameter, signatures in list(zip(library.diameters, library.signatures, strict=True))[::2]:
        shifts = detector.basis.slopes(signatures)
        energy = np.sum(shifts @ information * shifts, axis=1)
        scaled = (
            detector.search.detectable(energy, detector.settings.false_alarm_rate)
            / detector.search.probe_diameter
        )
        estimates.append((np.abs(np.log(scaled)), diameter * scaled))
    misses, sizes = np.swapaxes(estimates, 0, 1)
    misses[~library.possible[::2]] = np.inf
    found = np.take_along_axis(sizes, misses.argmin(axis=0)[None], axis=0)[0]
    return np.minimum(found, np.maximum(2 * library.clearance, library.diameters[0] / 4))


def hit_miss_fit(diameters: Floats, hits: Floats) -> tuple[Floats, float, float]:
    """The logistic fit on log size, a90, and a90/95 by the likelihood ratio."""
    if np.all(hits) or not np.any(hits):
        limit = float(diameters.min() if np.all(hits) else np.inf)
        return np.array([20.0 if np.all(hits) else -20.0, 0.0]), limit, limit
    centre = np.log(diameters).mean()
    sizes, signs = np.log(diameters) - centre, 2.0 * hits - 1

    def cost(intercept: float, slope: float) -> float:
        return -float(log_expit(signs * (intercept + slope * sizes)).sum())

    best = minimize(lambda values: cost(*values), [0.0, 3.0], bounds=[(-500, 500), (1e-3, 200)])
    intercept, slope = best.x
    at_90 = bound = (logit(0.9) - intercept) / slope
    for bound in at_90 + np.append(np.arange(0, 0.3, 0.004), np.arange(0.3, 3, 0.05)):
        profile = minimize_scalar(
            lambda b, at=bound: cost(logit(0.9) - b * at, b), bounds=(1e-3, 200)
        )
        if 2 * (profile.fun - best.fun) >= chdtri(1, 0.1):  # one-sided 95%
            break
    sizes_at = np.exp(np.minimum(centre + np.array([at_90, bound]), 700))
    return np.array([intercept - slope * centre, slope]), float(sizes_at[0]), float(sizes_at[1])
