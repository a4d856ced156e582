"""Describe readings by how their weak principal components follow the strong ones.

In the principal axes of the healthy readings, the first few components measure the load and the
rest are small. Regressing each component on the stronger ones gives *slopes* that are zero for the
model as drawn, and that as-built errors and damage shift whatever the load is.
"""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..arrays import Bools, Floats, Ints
from .roots import inverse_roots

_STRONG = 5.0  # times the noise: a component above this measures the load
_MOST_STRONG = 8


@dataclass(frozen=True)
class Noise:
    """Standard deviations in microstrain, and the seconds over which the drift changes.

    Without that time, or without a clock, the drift is taken to change within 200 rows.
    """

    noise: float
    drift: float
    drift_time: float | None = None


@dataclass(frozen=True, eq=False)
class Frame:
    """The principal `axes` (gauges, gauges) as columns, and the root-mean-square `sizes` on
    them."""

    modes: Floats
    noise: Noise
    axes: Floats
    sizes: Floats

    @classmethod
    def of(cls, modes: Floats, noise: Noise) -> Frame:
        axes, sizes, _ = np.linalg.svd(modes)
        return cls(modes, noise, axes, np.pad(sizes, (0, len(axes) - len(sizes))))

    @cached_property
    def strong(self) -> int:
        return int(np.clip(np.sum(self.sizes > _STRONG * self.noise.noise), 1, _MOST_STRONG))

    @cached_property
    def used(self) -> Bools:
        """(gauges, strong): which component is regressed on which."""
        return np.tri(len(self.axes), self.strong, -1, dtype=bool)

    @cached_property
    def pairs(self) -> tuple[Ints, Ints]:
        """The component and the regressor of each slope."""
        component, regressor = np.nonzero(self.used)
        return component, regressor

    @cached_property
    def related(self) -> tuple[Ints, Ints]:
        """Each two slopes that belong to the same component."""
        first, second = np.nonzero(self.pairs[0][:, None] == self.pairs[0])
        return first, second

    def table(self, slopes: Floats) -> Floats:
        """Slopes (pairs,) as (gauges, strong)."""
        table = np.zeros(self.used.shape)
        table[self.used] = slopes
        return table

    def loads(self, readings: Floats) -> Floats:
        """The strong components (..., strong), scaled to a mean square of one in the envelope."""
        return readings @ self.axes[:, : self.strong] / self.sizes[: self.strong]

    def slopes(self, changes: Floats) -> Floats:
        """The slopes (..., pairs), in microstrain, of a part whose modes differ by `changes`."""
        count = self.strong
        modes = self.axes.T @ (self.modes + changes)
        moments = modes @ modes[..., :count, :].swapaxes(-1, -2)
        strong = moments[..., :count, :] + (self.noise.noise**2 + self.noise.drift**2) * np.eye(
            count
        )
        inverse = inverse_roots(strong)
        slopes = moments @ inverse.swapaxes(-1, -2) @ inverse
        slopes[..., :count, :] = -inverse / np.diagonal(inverse, axis1=-2, axis2=-1)[..., None]
        return (slopes * self.sizes[:count])[..., self.used]

    def covariance(self, gauges: Floats, regressors: Floats) -> Floats:
        """That of the slopes (pairs, pairs) when the readings gain a random pattern with the
        covariance `gauges`, independently for each regressor with the weight in `regressors`."""
        component, regressor = self.pairs
        weights = (regressor[:, None] == regressor) * regressors[regressor]
        return (self.axes.T @ gauges @ self.axes)[component][:, component] * weights
