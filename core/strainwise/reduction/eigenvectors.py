"""Rank a condensed matrix's eigenvectors, and fit them to the objective (Eq. 8 to 14)."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from ..arrays import Bools, Floats

_RIGID = 1e-11  # eigenvalues below this share of the largest belong to rigid motion
_REPEATED = 1e-8  # and those closer together than this share count as one


@dataclass(frozen=True, eq=False)
class Eigenfit:
    """The eigenvectors that strain the submodel, best fit first.

    Attributes
    ----------
    vectors
        (masters, count), each with the sign that makes its coefficient positive.
    coefficients
        Those that add up to the objective, less its rigid motion (Eq. 11 and 13).
    rigid
        The objective's rigid motion at the masters.
    """

    eigenvalues: Floats
    vectors: Floats
    coefficients: Floats
    rigid: Floats

    @property
    def r_squared(self) -> Floats:
        """The share of the objective's deformation that each eigenvector explains alone."""
        return self.coefficients**2 / np.sum(self.coefficients**2)

    def fitted(self, count: int) -> Floats:
        """The least-squares fit by the best `count` eigenvectors (Eq. 12), with rigid motion."""
        return self.rigid + self.vectors[:, :count] @ self.coefficients[:count]

    def errors(self, responses: Floats) -> Floats:
        """What is missing (count + 1, quantities) from `responses` (count, quantities) of the
        eigenvectors when only the best 0, 1, 2, ... of them are added up."""
        shares = responses * self.coefficients[:, None]
        return np.vstack([np.cumsum(shares[::-1], axis=0)[::-1], np.zeros(shares.shape[1])])

    def count_for(self, readings: Floats, tolerance: float) -> int:
        """The fewest eigenvectors from which on no gauge misses by more than `tolerance` times the
        largest reading. `readings` (count, gauges) are those of the eigenvectors."""
        worst = np.abs(self.errors(readings)).max(axis=1)
        return int(np.flatnonzero(worst > tolerance * worst[0]).max(initial=0)) + 1


@dataclass(frozen=True, eq=False)
class Spectrum:
    """The eigenpairs of a condensed stiffness whose masters are multiplied by `scale`."""

    values: Floats
    vectors: Floats
    scale: Floats


def spectrum(stiffness: Floats, rotations: Bools) -> Spectrum:
    """Decompose a condensed `stiffness` (Eq. 8).

    The masters marked in `rotations` are scaled by the length that makes them as stiff as the
    translations, so that the result does not depend on the units.
    """
    diagonal, scale = np.diag(stiffness), np.ones(len(stiffness))
    if rotations.any() and not rotations.all():
        scale[rotations] = np.sqrt(diagonal[rotations].mean() / diagonal[~rotations].mean())
    return Spectrum(*np.linalg.eigh(stiffness / scale / scale[:, None]), scale)


def fit_eigenvectors(pairs: Spectrum, objective: Floats) -> Eigenfit:
    """Rank the eigenvectors by their fit to the `objective` motion.

    Within a repeated eigenvalue the basis is arbitrary; it is turned so that one vector carries all
    of the objective.
    """
    values, rows, scale = pairs.values, pairs.vectors.T, pairs.scale
    shares = rows @ (scale * objective)
    first = int(np.searchsorted(values, _RIGID * values[-1]))
    starts = first + np.flatnonzero(
        np.diff(values[first:], prepend=-np.inf) > _REPEATED * values[-1]
    )
    coefficients = np.sqrt(np.add.reduceat(shares**2, starts))
    order = np.argsort(-coefficients, kind="stable")[: np.count_nonzero(coefficients)]
    merging = sparse.csr_array(
        (shares[first:], np.arange(first, len(values)), np.append(starts, len(values)) - first),
        shape=(len(starts), len(values)),
    )
    vectors = (merging[order] / coefficients[order, None]) @ rows / scale
    return Eigenfit(
        values[starts][order],
        vectors.T,
        coefficients[order],
        shares[:first] @ rows[:first] / scale,
    )
