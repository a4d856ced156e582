"""Mend the readings of many gauges, such as the points of a fibre, and pool them into channels."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from math import hypot

import numpy as np

from ..arrays import Bools, Floats, Ints, dot
from ..gauges import Pools
from ..sampling import Noise, Tolerances

ABSURD = 1e9
_MOST_MODES = 16
_DEVIATIONS = 6.0  # beyond which a gauge is wrong
_ALONE = 8.0  # times its neighbours' own departure: damage moves them too
_MOST_LOST = 0.5  # of a channel's gauges in one row
_VALUES_AT_ONCE = 500_000


@dataclass(frozen=True, eq=False)
class Points:
    """What each gauge reads on a healthy part, so that one that is missing or wrong is replaced.

    Attributes
    ----------
    modes
        (gauges, modes), in microstrain per unit amplitude.
    tolerances, doubt
        A gauge's as-built error is its tolerance times the root of ``a @ doubt @ a``, for the
        amplitudes a of the modes.
    noise
        With the drift.
    dead
        The gauges that the baseline lacked. They stay left out, since their errors are not known.
    """

    names: tuple[str, ...]
    channel: Ints
    neighbours: Ints
    modes: Floats
    tolerances: Floats
    doubt: Floats
    noise: float
    dead: Bools

    @classmethod
    def of(
        cls, names: tuple[str, ...], pools: Pools, healthy: Floats, errors: Tolerances, given: Noise
    ) -> Points:
        """From `healthy` readings (samples, gauges) of the model."""
        from sklearn.utils.extmath import randomized_svd

        _, sizes, axes = randomized_svd(healthy / len(healthy) ** 0.5, _MOST_MODES, random_state=0)
        squares = np.mean(healthy**2, axis=0)
        share = errors.gauge_factor**2 + errors.model**2 + np.radians(errors.angle) ** 2
        tolerances = np.sqrt(share * (squares + squares.mean()))
        doubt = np.diag(sizes**2 / sum(sizes**2))
        noise = hypot(given.noise, given.drift)
        none = np.zeros(len(names), dtype=bool)
        return cls(
            names, pools.channel, pools.neighbours, axes.T * sizes, tolerances, doubt, noise, none
        )

    @cached_property
    def pools(self) -> Pools:
        return Pools(self.channel, self.neighbours)

    def pooled(self, readings: Floats) -> tuple[Floats, Bools]:
        """The channels (rows, channels), and which of the `readings` (rows, gauges) were replaced.

        A channel that has lost most of its gauges is NaN.
        """
        channels = np.empty((len(readings), len(self.pools.members)))
        lost = np.empty(readings.shape, dtype=bool)
        for rows in self._parts(len(readings)):
            amplitudes, residuals, lost[rows] = self._screened(readings[rows])
            self._fill(residuals, lost[rows])
            values = self.pools.pooled((amplitudes @ self.modes.T + residuals).T)
            share = self.pools.pooled(lost[rows].T) / self.pools.matrix.sum(axis=1)[:, None]
            channels[rows] = np.where(share > _MOST_LOST + 1e-9, np.nan, values).T
        return channels, lost

    def _parts(self, rows: int) -> Iterator[slice]:
        size = max(_VALUES_AT_ONCE // len(self.names), 1)
        return (slice(start, start + size) for start in range(0, rows, size))

    def _screened(self, readings: Floats) -> tuple[Floats, Floats, Bools]:
        """The amplitudes of the modes, what they leave of the readings, and the unusable ones."""
        lost = ~(np.abs(readings) < ABSURD) | self.dead
        amplitudes, residuals = self._fit(readings, lost)
        rows = np.arange(len(readings))
        for _ in range(3):  # a gross error hides smaller ones
            wrong = self._wrong(amplitudes[rows], residuals[rows], lost[rows])
            lost[rows] |= wrong
            rows = rows[wrong.any(axis=1)]
            amplitudes[rows], residuals[rows] = self._fit(readings[rows], lost[rows])
        return amplitudes, residuals, lost

    @cached_property
    def _products(self) -> Floats:
        return (self.modes[:, :, None] * self.modes[:, None]).reshape(len(self.modes), -1)

    def _fit(self, readings: Floats, lost: Bools) -> tuple[Floats, Floats]:
        count, values = len(self.doubt), np.where(lost, 0, readings)
        gram = (~lost @ self._products).reshape(-1, count, count) + self.noise**2 * np.eye(count)
        amplitudes = np.linalg.solve(gram, (values @ self.modes)[..., None])[..., 0]
        return amplitudes, np.where(lost, 0, values - amplitudes @ self.modes.T)

    def _wrong(self, amplitudes: Floats, residuals: Floats, lost: Bools) -> Bools:
        """The readings that depart from the load's, while their neighbours hardly do."""
        levels = dot(amplitudes @ self.doubt, amplitudes)
        limits = _DEVIATIONS**2 * (self.noise**2 + np.outer(levels, self.tolerances**2))
        wrong = residuals**2 > limits
        rows, gauges = np.nonzero(wrong)
        around = rows[:, None], self.neighbours[gauges]
        usual = _median(np.abs(residuals[around]), lost[around])
        wrong[rows, gauges] = np.abs(residuals[rows, gauges]) > _ALONE * usual
        return wrong

    def _fill(self, residuals: Floats, lost: Bools) -> None:
        """A lost reading departs from the load's as its two nearest sound neighbours do."""
        rows, gauges = np.nonzero(lost)
        around = rows[:, None], self.neighbours[gauges]
        used = ~lost[around] & (np.cumsum(~lost[around], axis=1) <= 2)
        residuals[rows, gauges] = dot(residuals[around], used) / np.maximum(used.sum(axis=1), 1)

    def calibrated(self, readings: Floats) -> Points:
        """With each gauge's own as-built error, as far as these healthy readings show it."""
        amplitudes, residuals, lost = self._screened(readings)
        dead, count = lost.mean(axis=0) > 0.5, len(self.doubt)
        prior = np.mean(self.tolerances**2) / self.noise**2 * self.doubt
        products = (amplitudes[:, :, None] * amplitudes[:, None]).reshape(len(amplitudes), -1)
        narrowing = np.eye(count) + prior @ (~lost.T @ products).reshape(-1, count, count)
        errors = np.linalg.solve(narrowing, (residuals.T @ amplitudes @ prior)[..., None])[..., 0]
        doubt = np.linalg.solve(np.eye(count) + prior @ amplitudes.T @ amplitudes, self.doubt)
        left = np.where(lost, 0, residuals - amplitudes @ errors.T)
        noise = max(self.noise, float(np.sqrt(np.sum(left**2) / max(np.sum(~lost), 1))))
        return replace(self, modes=self.modes + errors, doubt=doubt, noise=noise, dead=dead)

    def relearnt(self, fresh: Points, gauges: Bools) -> Points:
        """With the `gauges` as the calibration `fresh` has them."""
        return replace(
            self,
            modes=np.where(gauges[:, None], fresh.modes, self.modes),
            dead=np.where(gauges, fresh.dead, self.dead),
        )


def _median(values: Floats, lost: Bools) -> Floats:
    """That of each row's values that are not `lost`, or zero."""
    ordered, counts = np.sort(np.where(lost, np.inf, values), axis=1), np.sum(~lost, axis=1)
    rows = np.arange(len(values))
    return np.where(counts, ordered[rows, (counts - 1) // 2] + ordered[rows, counts // 2], 0) / 2
