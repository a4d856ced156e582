"""Reduce evidence to a few equivalent readings, and compare those with the baseline."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.special import chdtri

from ..arrays import Bools, Floats, Ints, dot
from ..tuning import TUNING, details
from .basis import PrincipalBasis
from .evidence import Evidence
from .inverse_cholesky import inverse_cholesky


@dataclass(frozen=True, eq=False)
class EquivalentReadings:
    """Readings that tell all that some evidence does about the slopes (Eq. 6).

    There is one for each direction in which the load has varied, the largest first, and the mean
    comes last. One that the evidence lacks is all zero.

    Attributes
    ----------
    residuals, loads, terms
        (n, readings, ...): what each shows, and its load components and terms.
    errors
        (n, readings, residuals, readings, residuals): the covariance of what they show on a part
        that is exactly the baseline's.
    present
        (n, readings).
    scatter, freedom
        (n, residuals, residuals): the products of what the slopes leave; and (n,), for how many
        changes.
    variances
        (n, residuals): those that are expected of each change.
    offsets, offset_covariance
        The part of the mean that the changes do not explain.
    """

    residuals: Floats
    loads: Floats
    terms: Floats
    errors: Floats
    present: Bools
    scatter: Floats
    freedom: Floats
    variances: Floats
    offsets: Floats
    offset_covariance: Floats

    def __getitem__(self, which: Ints | slice) -> EquivalentReadings:
        return EquivalentReadings(*(array[which] for array in vars(self).values()))

    @property
    def excess_scatter(self) -> Floats:
        """(n,): the squared scatter beyond what noise within its margin could give."""
        count = self.freedom * self.variances.shape[1]
        limit = TUNING.noise_margin**2 * chdtri(np.maximum(count, 1), details.SCATTER_RATE)
        return _scatter(self.scatter, self.variances) * (count > 0) - limit


def equivalent_readings(
    basis: PrincipalBasis, evidence: Evidence, with_terms: bool = False
) -> EquivalentReadings:
    """`with_terms` adds readings for what varied in the terms alone, to learn a baseline from."""
    loads, residuals = basis.shape
    own, others = slice(loads, loads + residuals), slice(loads + residuals, None)
    scales = np.ones(len(basis.components))
    scales[:loads] = basis.sizes
    components = scales[:, None] * basis.components  # all in units of their noise
    products = components @ evidence.products @ components.T
    least = TUNING.loud_load**2 * np.outer(evidence.changes, np.arange(loads) > 0)
    rows, sizes = _principal_rows(products, slice(loads), least)
    scatter = products - rows.swapaxes(1, 2) @ rows
    # Noise moves the load components too, and tells nothing about their slopes.
    rows[..., :loads] *= np.maximum(1 - evidence.changes[:, None] / sizes, 0)[..., None]
    if with_terms and len(basis.baseline.terms):
        quiet = _principal_rows(scatter, slice(loads))[0]
        least = TUNING.varied_term**2 * evidence.changes[:, None]
        more = _principal_rows(scatter - quiet.swapaxes(1, 2) @ quiet, others, least)[0]
        rows, scatter = np.hstack([rows, more]), scatter - more.swapaxes(1, 2) @ more
    mean = evidence.mean / evidence.windows[:, None] @ components.T
    rows = np.hstack([rows, mean[:, None]]) / scales
    present = rows.any(axis=2)
    freedom = np.maximum(evidence.changes - present[:, :-1].sum(axis=1), 0)
    # Drift or hysteresis would pass for the slope on a load that has hardly varied.
    lesser = rows[:, 1:loads, :loads]
    present[:, 1:loads] &= dot(lesser, lesser) > TUNING.varied_load**2 * evidence.changes[:, None]
    rows *= present[..., None]
    variances = 1 + (evidence.level / evidence.windows)[:, None] * basis.weak_loads
    worth = TUNING.stated_noise_worth
    measured = _scatter(scatter[:, own, own], variances) * (freedom > 0)
    inflation = np.maximum((measured + worth) / (freedom * residuals + worth), 1)
    noise = np.outer(inflation, np.ones(rows.shape[1]))
    noise[:, -1] *= evidence.mean_noise / evidence.windows
    offsets, covariance = _offsets(basis, rows, noise, variances)
    contradiction = dot(offsets, np.linalg.solve(covariance, offsets[..., None])[..., 0])
    present[:, -1] = contradiction <= chdtri(residuals, TUNING.offset_rate)
    rows *= present[..., None]
    return EquivalentReadings(
        residuals=rows[..., own],
        loads=rows[..., :loads],
        terms=rows[..., others],
        errors=_errors(basis, rows[..., :loads], noise, evidence),
        present=present,
        scatter=scatter[:, own, own],
        freedom=freedom,
        variances=variances,
        offsets=offsets,
        offset_covariance=covariance,
    )


def _principal_rows(
    products: Floats, columns: slice, least: Floats | float = 0.0
) -> tuple[Floats, Floats]:
    """Rows whose products equal `products` in these `columns`, and their squared sizes there.

    One whose squared size is below `least` is left out.
    """
    sizes, axes = np.linalg.eigh(products[:, columns, columns])
    sizes, axes = sizes[:, ::-1], axes[..., ::-1]
    varied = sizes > least + details.UNVARIED + 1e-12 * sizes[:, :1]
    sizes = np.where(varied, sizes, np.inf)
    return axes.swapaxes(1, 2) @ products[:, columns] / np.sqrt(sizes)[..., None], sizes


def _scatter(scatter: Floats, variances: Floats) -> Floats:
    return np.sum(np.diagonal(scatter, axis1=1, axis2=2) / variances, axis=1)


def _offsets(
    basis: PrincipalBasis, rows: Floats, noise: Floats, variances: Floats
) -> tuple[Floats, Floats]:
    """The mean less what the changes predict of it, whatever the damage; and its covariance."""
    loads, residuals = basis.shape
    slopes = basis.sizes / np.sqrt(loads + residuals)
    slopes[1:] *= TUNING.change_of_other_loads
    scaled, shown = rows[..., :loads] * slopes, rows[..., loads : loads + residuals]
    changes, mean = scaled[:, :-1], scaled[:, -1]
    gram = changes @ changes.swapaxes(1, 2) + np.eye(changes.shape[1])
    weights = np.linalg.solve(gram, changes @ mean[..., None]).swapaxes(1, 2)
    unseen = mean - (weights @ changes)[:, 0]
    share = np.sum(weights**2, axis=(1, 2)) * noise[:, 0] + noise[:, -1]
    diagonal = share[:, None] * variances + dot(unseen, unseen)[:, None]
    offsets = shown[:, -1] - (weights @ shown[:, :-1])[:, 0]
    return offsets, basis.zero + diagonal[..., None] * np.eye(residuals)


def _errors(basis: PrincipalBasis, loads: Floats, noise: Floats, evidence: Evidence) -> Floats:
    """Noise, zeros, and the loads' weak parts, which average out only as far as they differ."""
    (count, readings, _), residuals = loads.shape, basis.shape[1]
    coherence = evidence.coherence / evidence.windows
    levels = np.outer(evidence.level / evidence.windows, np.ones(readings))
    levels[:, -1] = evidence.level / evidence.states
    alike = loads * basis.weak_growth @ loads.swapaxes(1, 2)
    weak = coherence[:, None, None] * alike
    np.einsum("njj->nj", weak)[:] += (1 - coherence[:, None]) * levels
    weak *= (1 + TUNING.weak_tails / evidence.states)[:, None, None]
    errors = np.zeros((count, readings, residuals, readings, residuals))
    np.einsum("njiki->njki", errors)[:] = weak[..., None] * basis.weak_loads
    np.einsum("njiji->nji", errors)[:] += noise[..., None]
    errors[:, -1, :, -1] += basis.zero
    return errors


def regressors(basis: PrincipalBasis, readings: EquivalentReadings) -> Floats:
    """(n, readings, regressors): what the baseline's coefficients multiply in each reading."""
    return np.concatenate([readings.loads @ basis.to_regressors, readings.terms], axis=2)


def spread(covariance: Floats, regressors: Floats) -> Floats:
    """What a basis's `covariance` adds to the errors of readings with these `regressors`."""
    (count, readings, width), residuals = regressors.shape, covariance.shape[1]
    half = regressors.reshape(-1, width) @ covariance.reshape(width, -1)
    whole = half.reshape(count, -1, width) @ regressors.swapaxes(1, 2)
    return whole.reshape(count, readings, residuals, residuals, readings).swapaxes(3, 4)


@dataclass(frozen=True, eq=False)
class WindowStatistics:
    """Equivalent readings as a `residual` (n, values) that is standard normal if healthy (Eq. 7).

    Attributes
    ----------
    whitening
        (n, values, values): gives the residual from the readings' flattened residuals.
    loads, present
        Of the equivalent readings.
    """

    residual: Floats
    whitening: Floats
    loads: Floats
    present: Bools

    @classmethod
    def of(cls, basis: PrincipalBasis, readings: EquivalentReadings) -> WindowStatistics:
        shown = readings.residuals.reshape(len(readings.residuals), -1, 1)
        covariance = readings.errors + spread(basis.covariance, regressors(basis, readings))
        whitening = _whitening(covariance.reshape(len(shown), shown.shape[1], -1))
        return cls((whitening @ shown)[..., 0], whitening, readings.loads, readings.present)

    def __len__(self) -> int:
        return len(self.residual)

    def __getitem__(self, which: Ints | slice) -> WindowStatistics:
        return WindowStatistics(
            self.residual[which], self.whitening[which], self.loads[which], self.present[which]
        )

    @property
    def by_reading(self) -> Floats:
        """The `whitening` as (n, values, readings, residuals)."""
        return self.whitening.reshape(*self.residual.shape, self.loads.shape[1], -1)

    @cached_property
    def sensitivity(self) -> Floats:
        """(n, values, slopes): a change s of the slopes moves the residual by this times s."""
        return (self.loads.swapaxes(1, 2)[:, None] @ self.by_reading).reshape(
            *self.residual.shape, -1
        )

    @property
    def freedom(self) -> Ints:
        """(n,): how many of the values are not zero for lack of evidence."""
        return self.present.sum(axis=1) * (self.residual.shape[1] // self.present.shape[1])

    @property
    def misfit(self) -> Floats:
        return dot(self.residual, self.residual)

    @property
    def log_likelihood(self) -> Floats:
        """Up to a constant that is the same for all that `widened` gives."""
        return np.log(np.diagonal(self.whitening, axis1=1, axis2=2)).sum(axis=1) - self.misfit / 2

    def widened(self, slopes: Floats) -> WindowStatistics:
        """With a further covariance of the `slopes`. One entry may be given several."""
        extra = self.sensitivity @ slopes @ self.sensitivity.swapaxes(1, 2)
        root = _whitening(extra + np.eye(extra.shape[1]))
        residual = (root @ self.residual[..., None])[..., 0]
        return WindowStatistics(residual, root @ self.whitening, self.loads, self.present)


def _whitening(covariance: Floats) -> Floats:
    """The inverse Cholesky factors, of matrices that rounding may have left indefinite."""
    variances = np.einsum("nvv->nv", covariance)
    variances += 1e-12 * variances.max(axis=1, keepdims=True)
    return inverse_cholesky(covariance)
