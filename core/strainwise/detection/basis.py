"""Split the working channels into the load and the rest, where a change shows (Eq. 2 and 12)."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..arrays import Bools, Floats
from .baseline import Baseline, load_count
from .inverse_cholesky import inverse_cholesky


@dataclass(frozen=True, eq=False)
class PrincipalBasis:
    """The principal axes of the healthy readings of the `working` channels.

    Matrices that act on readings have a column for every channel, which is zero for the others.

    Attributes
    ----------
    to_loads
        (loads, channels): gives the load components, with a mean square of one in the envelope.
    to_residuals
        (residuals, channels): gives the other components, in units of their noise.
    sizes
        (loads,): the root-mean-square of each load component, in units of its noise.
    weak_loads
        (residuals,): the variance that the envelope's loads still cause in each residual.
    amplitudes
        (modes, loads): those of the load modes in each load component.
    """

    baseline: Baseline
    working: Bools
    to_loads: Floats
    to_residuals: Floats
    sizes: Floats
    weak_loads: Floats
    amplitudes: Floats

    @classmethod
    def of(cls, baseline: Baseline, working: Bools | None = None) -> PrincipalBasis:
        working = np.ones(len(baseline.modes), dtype=bool) if working is None else working
        whitening = inverse_cholesky(baseline.noise[np.ix_(working, working)])
        whitening = whitening @ np.eye(len(working))[working]
        axes, sizes, amplitudes = np.linalg.svd(whitening @ baseline.modes)
        sizes = np.pad(np.maximum(sizes, 1e-9), (0, len(axes) - len(sizes)))
        count = min(load_count(sizes, len(axes)), baseline.loads.shape[1])
        components = axes.T @ whitening
        return cls(
            baseline=baseline,
            working=working,
            to_loads=components[:count] / sizes[:count, None],
            to_residuals=components[count:],
            sizes=sizes[:count],
            weak_loads=sizes[count:] ** 2,
            amplitudes=amplitudes[:count].T,
        )

    @property
    def shape(self) -> tuple[int, int]:
        """The numbers of load components and of residuals. Slopes are flattened from it."""
        return len(self.to_loads), len(self.to_residuals)

    @cached_property
    def weak_growth(self) -> Floats:
        """(loads,): a load's weak part has the variance `weak_loads` times this times its squared
        components. Half of it goes with the size of the load, and half with all components."""
        count = len(self.sizes)
        return (np.eye(count)[0] + 1 / count) / 2

    @cached_property
    def to_regressors(self) -> Floats:
        """(loads, the baseline's loads): from load components to what the baseline depends on."""
        return self.amplitudes.T @ self.baseline.loads

    @cached_property
    def load_readings(self) -> Floats:
        """(channels, loads): the readings per unit of each load component."""
        return self.baseline.modes @ self.amplitudes

    @cached_property
    def to_channels(self) -> Floats:
        """(channels, residuals): the smallest readings that give each unit residual."""
        return np.linalg.pinv(self.to_residuals)

    @cached_property
    def covariance(self) -> Floats:
        """(regressors, residuals, residuals, regressors): the baseline's, of the residuals."""
        half = np.tensordot(self.to_residuals, self.baseline.covariance, axes=(1, 0))
        whole = np.tensordot(half, self.to_residuals, axes=(2, 1))
        return np.ascontiguousarray(whole.transpose(1, 0, 3, 2))

    @cached_property
    def zero(self) -> Floats:
        """(residuals, residuals): the covariance that the zeros give the residuals."""
        return self.to_residuals @ self.baseline.zero @ self.to_residuals.T

    @cached_property
    def components(self) -> Floats:
        """From the channels then the terms, to load components, residuals and terms."""
        both, terms = np.vstack([self.to_loads, self.to_residuals]), len(self.baseline.terms)
        below = np.eye(terms, both.shape[1] + terms, both.shape[1])
        return np.vstack([np.hstack([both, -both @ self.baseline.coefficients]), below])

    def terms(self, readings: Floats, travel: Floats, temperatures: Floats) -> Floats:
        """The baseline's terms (..., terms) for `readings` and `travel` (..., channels)."""
        to_loads = self.to_loads.T @ self.to_regressors
        return self.baseline.terms.values(readings @ to_loads, travel @ to_loads, temperatures)

    def slopes(self, changes: Floats) -> Floats:
        """The slopes (..., loads × residuals) of a part whose modes differ by `changes` (Eq. 12).

        `changes` is (..., channels, modes), and may leave out the measured loads.
        """
        own, modes = slice(changes.shape[-2]), self.baseline.modes
        loads = self.to_loads @ modes + self.to_loads[:, own] @ changes
        residuals = self.to_residuals @ modes + self.to_residuals[:, own] @ changes
        root = inverse_cholesky(loads @ loads.swapaxes(-1, -2) + np.diag(self.sizes**-2.0))
        slopes = root.swapaxes(-1, -2) @ root @ loads @ residuals.swapaxes(-1, -2)
        return slopes.reshape(*changes.shape[:-2], np.prod(self.shape))

    def slope_covariance(self, covariance: Floats) -> Floats:
        """That of the slopes, from one (channels, loads, channels, loads) of the coefficients."""
        mapping = np.einsum("ka,ic->kica", self.to_regressors, self.to_residuals)
        mapping = mapping.reshape(np.prod(self.shape), -1)
        return mapping @ covariance.reshape(mapping.shape[1], -1) @ mapping.T
