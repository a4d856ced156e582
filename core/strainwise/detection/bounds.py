"""Tell how far a load lies outside the envelope."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ..arrays import Floats, length
from ..tuning import TUNING
from .basis import PrincipalBasis


@dataclass(frozen=True, eq=False)
class Bounds:
    """Limits (2, loads) on the load components, and on their `ratios` to the first.

    A load on its way up from zero counts as inside. `noise` (loads,) is what noise and drift add
    to each component.
    """

    basis: PrincipalBasis
    sizes: Floats
    ratios: Floats
    noise: Floats

    @classmethod
    def of(cls, basis: PrincipalBasis, amplitudes: Floats) -> Bounds:
        """From samples (samples, modes) of the envelope."""
        baseline, to_loads = basis.baseline, basis.to_loads
        loads = amplitudes @ (to_loads @ baseline.modes).T
        doubt = np.einsum("cada->cda", baseline.covariance)[..., : baseline.loads.shape[1]].sum(
            axis=2
        )
        errors, noise = (
            np.sqrt(np.diag(to_loads @ covariance @ to_loads.T))
            for covariance in (doubt, baseline.noise + baseline.zero)
        )
        ratios = loads / np.maximum(np.abs(loads[:, :1]), 1e-12)
        sizes = _widened(np.vstack([loads, 0 * loads[0]]), errors)
        return cls(basis, sizes, _widened(ratios, errors), noise)

    def excess(self, readings: Floats, unsure: Floats) -> Floats:
        """How far each of the `readings` (..., channels) lies beyond the limits, in units of noise.

        `unsure` (...), in the same units, is by how much more each channel may be off.
        """
        loads = readings @ self.basis.to_loads.T
        slack = TUNING.envelope_deviations * (self.noise + unsure[..., None] / self.basis.sizes)
        first = np.maximum(np.abs(loads[..., :1]) + np.multiply.outer([-1, 1], slack[..., :1]), 0)
        low = np.maximum(self.sizes[0], np.min(first * self.ratios[0], axis=0))
        high = np.minimum(self.sizes[1], np.max(first * self.ratios[1], axis=0))
        low[..., 0], high[..., 0] = self.sizes[:, 0]
        beyond = np.maximum(np.maximum(low - loads, loads - high) - slack, 0)
        return length(beyond * self.basis.sizes)


def _widened(values: Floats, errors: Floats) -> Floats:
    limits = np.array([values.min(axis=0), values.max(axis=0)])
    deviations = np.outer([-1, 1], TUNING.envelope_deviations * errors)
    return limits + TUNING.envelope_margin * np.abs(limits) * [[-1], [1]] + deviations
