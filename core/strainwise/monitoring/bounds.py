"""Tell whether a load belongs to the envelope."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ..arrays import Bools, Floats
from ..sampling import Response
from .frame import Frame

_MARGIN = 0.25  # of the envelope's own extent
_DEVIATIONS = 4.0


@dataclass(frozen=True, eq=False)
class Bounds:
    """Limits on the size of a load, and on its other strong components relative to the first.

    A load on its way up from zero counts as inside.
    """

    sizes: Floats
    ratios: Floats
    slack: Floats

    @classmethod
    def of(cls, frame: Frame, response: Response) -> Bounds:
        loads = frame.loads(response.amplitudes @ response.modes.T)
        errors = np.sqrt(np.sum(frame.loads(response.errors().swapaxes(1, 2)) ** 2, axis=(0, 1)))
        ratios = loads / np.maximum(np.abs(loads[:, :1]), 1e-12)
        slack = (
            _DEVIATIONS
            * np.hypot(frame.noise.noise, frame.noise.drift)
            / frame.sizes[: frame.strong]
        )
        return cls(
            _widened(np.vstack([loads, 0 * loads[0]]), errors), _widened(ratios, errors), slack
        )

    def outside(self, loads: Floats) -> Bools:
        """Which of the `loads` (..., strong) lie beyond the limits."""
        first = np.abs(loads[..., :1])
        low = np.maximum(self.sizes[0], first * self.ratios[0]) - self.slack
        high = np.minimum(self.sizes[1], first * self.ratios[1]) + self.slack
        low[..., 0], high[..., 0] = self.sizes[:, 0] + [-self.slack[0], self.slack[0]]
        return np.any((loads < low) | (loads > high), axis=-1)


def _widened(values: Floats, errors: Floats) -> Floats:
    limits = np.array([values.min(axis=0), values.max(axis=0)])
    return limits * (1 + _MARGIN) + np.outer([-1, 1], _DEVIATIONS * errors)
