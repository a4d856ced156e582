"""Build the default estimator from simulated samples."""

from dataclasses import replace

import numpy as np
from scipy.linalg import eigh

from ..arrays import Floats, Ints, dot, groups, length, unit
from ..errors import InputError
from .estimator import TINY, Estimator
from .samples import Samples

_MOST_COMPONENTS = 12
_TABLE_BYTES = 26 * 1024  # leaves room for the code in 32 KiB
_LEAST_CONES, _MOST_CONES = 16, 64
_LEAST_MEMBERS = 60
_SAME_DIRECTION = 1e-12
_FAINT = 1e-4  # of the noise, as a variance
_LEAST_NOISE = 1e-5  # of the typical reading
_MISFIT_QUANTILE, _MISFIT_SLACK = 0.999, 1.3


def fit_estimator(samples: Samples, noise: float, rng: np.random.Generator) -> Estimator:
    """Fit the cones, then measure their errors. `noise` is a standard deviation in microstrain."""
    typical = float(np.sqrt(np.mean(samples.readings**2)))
    if not typical > 1e-9:
        raise InputError("No load of the envelope strains the gauges. Check the loads and gauges.")
    noise = max(noise, _LEAST_NOISE * typical)
    basis = _single(_components(samples.readings))
    errors = samples.errors @ basis.T
    covariance = errors.T @ errors / len(errors) + noise**2 * np.eye(len(basis))
    whitener = _single(np.linalg.inv(np.linalg.cholesky(covariance)))
    white, errors = samples.readings @ basis.T @ whitener.T, errors @ whitener.T
    results = _results(samples)
    centres = _single(
        _centres(white, samples.isf() - samples.isf(0.0), _cone_count(samples, len(basis)))
    )
    tables = [
        _cone(white[rows], errors[rows], noise**2 * whitener @ whitener.T, results[rows])
        for rows in _members(white, centres)
    ]
    axes, signal, gains = (_single(np.array(table)) for table in zip(*tables, strict=True))
    estimator = Estimator(
        basis,
        whitener,
        _outside_weight(samples, basis, noise),
        centres,
        axes,
        signal,
        gains,
        np.zeros((len(centres), 3, 2)),
        _single(samples.levels),
        float(samples.isf(0.0)[0]),
        _single(samples.limits),
        _single(samples.boxes),
    )
    return replace(estimator, spreads=_single(_spreads(estimator, samples, noise, rng)))


def _single(values: Floats) -> Floats:
    """Tables hold single-precision values, so that a device can store the very same ones."""
    return values.astype(np.float32).astype(float)


def _components(readings: Floats) -> Floats:
    if readings.shape[1] <= _MOST_COMPONENTS:
        return np.eye(readings.shape[1])
    return np.linalg.svd(readings[:600], full_matrices=False)[2][:_MOST_COMPONENTS]


def _outside_weight(samples: Samples, basis: Floats, noise: float) -> float:
    """What the components leave of a reading counts in the misfit as much as they do together."""
    count, gauges = basis.shape
    if count == gauges:
        return 0.0
    readings = samples.readings + samples.errors
    left = np.mean(length(readings) ** 2 - length(readings @ basis.T) ** 2)
    return float(count / (left + (gauges - count) * noise**2))


def _results(samples: Samples) -> Floats:
    loaded = samples.levels != 0
    slopes = (samples.curves[:, loaded] - samples.curves[:, ~loaded]) / samples.levels[loaded]
    return np.column_stack([samples.level, slopes * samples.level[:, None], samples.linear])


def _cone_count(samples: Samples, components: int) -> int:
    """As many as fit, with room for two probes."""
    results = len(samples.levels) + len(samples.limits) + 3 * len(samples.boxes) + 2
    each = 4 * (components * (components + 2 + results) + 6)
    return int(np.clip(_TABLE_BYTES // each, _LEAST_CONES, _MOST_CONES))


def _centres(white: Floats, isf: Floats, count: int) -> Floats:
    """Halve cones one by one: first the widest, then those in which the ISF is least linear."""
    directions = unit(white)
    centres = unit(directions.sum(axis=0))[None]
    while len(centres) < count:
        by_width = len(centres) < count // 2
        cones = groups((directions @ centres.T).argmax(axis=1))
        widths = np.array([np.var(directions[rows], axis=0).sum() * len(rows) for rows in cones])
        faults = widths if by_width else [_curvature(white[rows], isf[rows]) for rows in cones]
        faults = faults * (widths > _SAME_DIRECTION) * [len(r) >= _LEAST_MEMBERS for r in cones]
        kept = [centres[(directions[rows[0]] @ centres.T).argmax()] for rows in cones]
        if not faults.any():
            break
        kept[faults.argmax()], other = _halves(directions[cones[faults.argmax()]])
        if len(kept) < len(centres):  # a cone has lost its samples: make sure that this ends
            count -= 1
        centres = np.array([*kept, other])
    return centres


def _halves(directions: Floats) -> tuple[Floats, Floats]:
    offsets = directions - directions.mean(axis=0)
    side = offsets @ np.linalg.eigh(offsets.T @ offsets)[1][:, -1] > 0
    return unit(directions[side].sum(axis=0)), unit(directions[~side].sum(axis=0))


def _curvature(white: Floats, isf: Floats) -> float:
    """The squared error of a linear fit that, like the estimator, ignores faint components."""
    normal = white.T @ white + _FAINT * len(white) * np.eye(white.shape[1])
    return float(np.sum((isf - white @ np.linalg.solve(normal, white.T @ isf)) ** 2))


def _members(white: Floats, centres: Floats) -> list[Ints]:
    """The samples of each cone, filled up with the nearest others where they are few."""
    cosines = unit(white) @ centres.T
    nearest = cosines.argmax(axis=1)
    return [
        np.union1d(np.flatnonzero(nearest == cone), np.argsort(-own)[:_LEAST_MEMBERS])
        for cone, own in enumerate(cosines.T)
    ]


def _cone(white: Floats, errors: Floats, noise: Floats, results: Floats) -> tuple[Floats, ...]:
    count = len(white)
    signal, axes = eigh(white.T @ white / count, errors.T @ errors / count + noise)
    signal, axes = np.maximum(signal[::-1], 1e-20), axes.T[::-1]
    return axes, signal, results.T @ white @ axes.T / count


def _spreads(
    estimator: Estimator, samples: Samples, noise: float, rng: np.random.Generator
) -> Floats:
    """Measure the errors on the samples' specimens, at their loads and at much smaller ones."""
    count = len(samples.level)
    scales = [np.ones(count), rng.uniform(0, 0.3, count)]
    trials = [_trial(estimator, samples, scale, noise, rng) for scale in scales]
    cone, squared, errors = (np.concatenate(part) for part in zip(*trials, strict=True))
    cones = len(estimator.centres)
    spreads = np.stack([_variances(cone, squared, own, cones) for own in errors.T], axis=1)
    expected = spreads[cone, :, 0] * squared[:, None] + spreads[cone, :, 1]
    ratios = errors / (expected + TINY)
    spreads[:, 0] *= np.quantile(ratios[:count, 0], 0.95)
    spreads[:, 1] *= _MISFIT_SLACK * np.quantile(ratios[:, 1], _MISFIT_QUANTILE)
    return spreads


def _trial(
    estimator: Estimator, samples: Samples, scale: Floats, noise: float, rng: np.random.Generator
) -> tuple[Ints, Floats, Floats]:
    """The cone, the squared length, and the three squared errors (n, 3) of `Estimator.spreads`."""
    readings = scale[:, None] * (samples.readings + samples.errors)
    fitted = estimator.fit(readings + noise * rng.standard_normal(readings.shape))
    miss = estimator.isf(fitted) - samples.isf(scale) * (1 + samples.isf_errors)
    sizes, positions, _ = estimator.loads(fitted.results)
    true_sizes, true_positions, _ = estimator.loads(scale[:, None] * _results(samples))
    full = np.abs(samples.limits).max(axis=1) * (scale * samples.level)[:, None] + TINY
    extent = length(np.ptp(samples.boxes, axis=1)) + TINY
    moved = (
        length(positions - true_positions) / extent * np.abs(true_sizes / full)[:, : len(extent)]
    )
    doubt = np.minimum(np.hstack([np.abs(sizes - true_sizes) / full, moved]).max(axis=1), 1)
    squared = fitted.length**2
    return fitted.cone, squared, np.column_stack([miss**2, fitted.misfit, doubt**2 * squared])


def _variances(cone: Ints, squared: Floats, errors: Floats, cones: int) -> Floats:
    """The likeliest a and b (cones, 2) for squared `errors` of mean ``a * squared + b``."""
    terms = np.column_stack([squared, np.ones(len(squared))])
    errors = np.maximum(errors, TINY)
    weights = np.tile(errors.mean() / terms.mean(axis=0) / 2, (cones, 1))
    for _ in range(30):
        variance = dot(weights[cone], terms)
        for column, term in enumerate(terms.T):
            up, down = (
                np.bincount(cone, term / variance * e, cones) for e in (errors / variance, 1)
            )
            weights[:, column] *= np.divide(up, down, out=np.ones(cones), where=down > 0)
    return weights
