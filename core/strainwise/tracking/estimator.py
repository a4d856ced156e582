"""The default estimator: linear within each cone of readings, so proportional to the load.

A reading's direction picks a cone. There, its components along the loads of that cone are weighed
against the noise, which the remaining components measure. A clean reading is therefore followed
closely, and a noisy one is drawn towards the cone's typical load.
"""

from __future__ import annotations

from dataclasses import dataclass
from enum import IntEnum

import numpy as np

from ..arrays import Floats, Ints, dot, groups
from .samples import bracket

REVERSED = 0.1  # by how much the cosine of a cone's opposite must win for it to be used
FIRST_NOISE = 0.01  # of the stated one, as a variance
NOISE_STEPS = 2
NOISE_PRIOR = 1e-6  # in components: the stated noise holds where no component is free of signal
AMBIGUOUS = 0.2  # relative standard deviation of a load's size or position
RANGE_SLACK = 0.05
TINY = 1e-30


class Status(IntEnum):
    """How far to trust an estimate. A later member hides the earlier ones."""

    OK = 0
    AMBIGUOUS = 1
    OUT_OF_RANGE = 2
    UNEXPLAINED = 3
    TOO_FEW_GAUGES = 4

    @property
    def label(self) -> str:
        return self.name.lower().replace("_", " ")


@dataclass(frozen=True, eq=False)
class Estimates:
    """One row per reading.

    Attributes
    ----------
    isf, low, high
        (n,): the inverse safety factor and its 95% interval.
    sizes, positions
        (n, loads) and (n, forces, 3).
    others
        (n, results): the probes, then the stresses at the hot spots without the preload's.
    status
        (n,): values of `Status`.
    """

    isf: Floats
    low: Floats
    high: Floats
    sizes: Floats
    positions: Floats
    others: Floats
    status: Ints


@dataclass(frozen=True, eq=False)
class Fitted:
    """`results` (n, results), and each whitened reading's `cone`, `length` and `misfit`."""

    results: Floats
    cone: Ints
    length: Floats
    misfit: Floats


@dataclass(frozen=True, eq=False)
class Estimator:
    """Tables for C cones and R components of the readings.

    Attributes
    ----------
    basis, whitener, outside
        Orthonormal components (R, gauges); the matrix (R, R) that makes their errors white; and
        the weight in the misfit of what they leave of a reading, squared.
    centres, axes, signal
        Of each cone: its direction (C, R), the axes (C, R, R) in which its noise is white and its
        signal uncorrelated, and the signal's variances (C, R), largest first.
    gains
        (C, results, R): the covariance of each result with each axis. The results are the load
        level; for each of `levels` but zero, the rise of the ISF up to there, per level, times
        the load level; then `Samples.linear`.
    spreads
        (C, 3, 2): ``a * length**2 + b`` gives the squared half-width of the interval, the limit of
        the misfit, and the variance of the load's relative error times ``length**2``.
    rest
        The ISF without load.
    """

    basis: Floats
    whitener: Floats
    outside: float
    centres: Floats
    axes: Floats
    signal: Floats
    gains: Floats
    spreads: Floats
    levels: Floats
    rest: float
    limits: Floats
    boxes: Floats

    def estimate(self, readings: Floats) -> Estimates:
        """Estimate from `readings` (n, gauges) in microstrain."""
        fitted = self.fit(readings)
        isf, (sizes, positions, others) = self.isf(fitted), self.loads(fitted.results)
        squared, spreads = fitted.length[:, None] ** 2, self.spreads[fitted.cone]
        width, limit, doubt = (spreads[..., 0] * squared + spreads[..., 1]).T
        width, doubt = np.sqrt(width), np.sqrt(doubt / (squared[:, 0] + TINY))
        slack = RANGE_SLACK + 3 * np.minimum(doubt, 1) * np.abs(fitted.results[:, 0])
        slack = slack[:, None] * np.abs(self.limits).max(axis=1)
        beyond = (sizes < np.minimum(self.limits[:, 0], 0) - slack) | (
            sizes > np.maximum(self.limits[:, 1], 0) + slack
        )
        status = np.select(
            [fitted.misfit > limit, beyond.any(axis=1), doubt > AMBIGUOUS],
            [Status.UNEXPLAINED, Status.OUT_OF_RANGE, Status.AMBIGUOUS],
        )
        return Estimates(
            isf, np.maximum(isf - width, 0), isf + width, sizes, positions, others, status
        )

    def fit(self, readings: Floats) -> Fitted:
        """Choose each reading's cone, and regress the results on it there."""
        components = readings @ self.basis.T
        white = components @ self.whitener.T
        length = np.sqrt(dot(white, white))
        cone = self._cones(white, length)
        results = np.empty((len(white), self.gains.shape[1]))
        misfit = self.outside * (dot(readings, readings) - dot(components, components))
        for rows in groups(cone):
            index = cone[rows[0]]
            signal, along = self.signal[index], self.axes[index] @ white[rows].T
            squares = along**2
            noise = _noise(squares[1:] * (signal[0] / (squares[0] + TINY)), signal[1:, None])
            along[0] /= signal[0]
            along[1:] /= signal[1:, None] + noise
            results[rows] = (self.gains[index] @ along).T
            misfit[rows] += 1 / (1 + signal[1:]) @ squares[1:]
        return Fitted(results, cone, length, misfit)

    def _cones(self, white: Floats, length: Floats) -> Ints:
        """The nearest cone, or that of the opposite reading for a load against its range."""
        cosines = white @ self.centres.T
        cone = cosines.argmax(axis=1)
        best = np.take_along_axis(cosines, cone[:, None], axis=1)[:, 0]
        far = np.flatnonzero(best < (1 - REVERSED) * length)
        far = far[-cosines[far].min(axis=1) > best[far] + REVERSED * length[far]]
        cone[far] = cosines[far].argmin(axis=1)
        return cone

    def isf(self, fitted: Fitted) -> Floats:
        """Interpolate between the levels. The ISF is convex in the level, so this errs high."""
        level, zero = fitted.results[:, 0], int(np.searchsorted(self.levels, 0))
        below, share = bracket(self.levels, level)
        rise = np.zeros(len(level))
        for index, weight in ((below, 1 - share), (below + 1, share)):
            slope = fitted.results[np.arange(len(level)), index + (index <= zero)]
            rise += weight * self.levels[index] * slope
        return np.maximum(self.rest + rise / np.where(level == 0, 1, level), 0)

    def loads(self, results: Floats) -> tuple[Floats, Floats, Floats]:
        """The sizes, positions and other results."""
        forces = len(self.boxes)
        ends = len(self.levels) + np.cumsum([0, len(self.limits), 3 * forces])
        _, sizes, moments, others = np.split(results, ends, axis=1)
        divisor = np.where(sizes == 0, 1, sizes)[:, :forces, None]
        positions = self.boxes.mean(axis=1) + moments.reshape(len(sizes), forces, 3) / divisor
        return sizes, np.clip(positions, self.boxes[:, 0], self.boxes[:, 1]), others


def _noise(squares: Floats, signal: Floats) -> Floats:
    """Each reading's noise, from `squares` (axes, n) on the axes whose `signal` is below it."""
    noise = np.full(squares.shape[1], FIRST_NOISE)
    for _ in range(NOISE_STEPS):
        weights = (noise / (noise + signal)) ** 2
        noise = ((weights * squares).sum(axis=0) + NOISE_PRIOR) / (
            weights.sum(axis=0) + NOISE_PRIOR
        )
    return noise
