"""Fit a baseline's coefficients to its windows (Eq. 10)."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np
from scipy.linalg import cho_factor, cho_solve

from ..arrays import Bools, Floats
from ..channels import Windows
from ..tuning import TUNING
from .baseline import AsBuilt, Baseline
from .basis import PrincipalBasis
from .evidence import Evidence, gather
from .spikes import Mender
from .statistic import equivalent_readings, regressors

_ITERATIONS = 3  # the load components depend on the fit; by then they have settled
_TERM_SCALES = np.append(0, 2.0 ** np.arange(-7, 1))


@dataclass(frozen=True, eq=False)
class Fit:
    """A baseline on its way from the `prior` to fitting the `windows`."""

    as_built: AsBuilt
    windows: Windows
    prior: Baseline
    working: Bools | None = None

    def evidence(self, baseline: Baseline) -> tuple[PrincipalBasis, Evidence]:
        basis = PrincipalBasis.of(baseline, self.working)
        return basis, gather(Mender(basis), self.windows, self.as_built.settings.noise)

    def _linearised(self, current: Baseline) -> tuple[PrincipalBasis, Floats, Floats, Floats]:
        """The basis; and the equivalent readings as ``shown = design @ change + errors``, for a
        change of the prior's flattened coefficients. The errors are given by their covariance."""
        basis, evidence = self.evidence(current)
        readings = equivalent_readings(basis, evidence.total(), with_terms=True)
        design = np.einsum("ja,ic->jica", regressors(basis, readings)[0], basis.to_residuals)
        design = design.reshape(readings.residuals.size, -1)
        moved = all_coefficients(current) - all_coefficients(self.prior)
        shown = readings.residuals.ravel() + design @ moved.ravel()
        return basis, design, shown, readings.errors.reshape(len(shown), -1)

    def term_scales(self, current: Baseline) -> Floats:
        """(terms,): for each kind, the largest share of its prior size that the baseline allows.

        A part that is straight where the baseline shows it is taken to be nearly so elsewhere.
        """
        basis, design, shown, errors = self._linearised(current)
        # The loads' own weak parts follow the strong ones along curves, which are not the part's.
        weak = np.resize(basis.weak_loads, len(errors))
        errors = errors + TUNING.weak_doubt * np.diag(weak)
        prior, kinds = self.prior.covariance, np.array(current.terms.kinds)
        total = errors + design @ prior.reshape(design.shape[1], -1) @ design.T
        total[np.diag_indices_from(total)] *= 1 + 1e-12
        deviations, scales = np.sqrt(np.einsum("caca->ca", prior)), np.ones(len(kinds))
        for kind in dict.fromkeys(current.terms.kinds):
            own = np.append(np.zeros(current.loads.shape[1], dtype=bool), kinds == kind)
            moved = (design * deviations.ravel())[:, np.tile(own, len(prior))]
            # The likelihood of each scale follows from what the full one leaves of the prior.
            solved = cho_solve(cho_factor(total), np.column_stack([moved, shown]))
            learnt, axes = np.linalg.eigh(moved.T @ solved[:, :-1])
            pulls, less = solved[:, -1] @ moved @ axes, 1 - _TERM_SCALES[:, None] ** 2
            left = np.maximum(1 - less * learnt, 1e-12)
            fits = -np.sum(less * pulls**2 / left + np.log(left), axis=1) / 2
            allowed = _TERM_SCALES[fits > fits.max() - np.log(TUNING.decisive_odds)]
            absent = allowed[0] == 0 and allowed[-1] <= TUNING.negligible_term
            scale = 0.0 if absent else allowed[-1]
            scales[kinds == kind] = scale
            total -= (1 - scale**2) * moved @ moved.T
        return scales

    def improved(self, current: Baseline, learning: Bools | None = None) -> Baseline:
        """One Gauss-Newton step. Only the `learning` channels change, if those are given."""
        basis, design, shown, errors = self._linearised(current)
        shape, start = current.covariance.shape, all_coefficients(self.prior)
        prior = self.prior.covariance.reshape(start.size, start.size)
        link = design @ prior
        total = link @ design.T + errors
        total[np.diag_indices_from(total)] *= 1 + 1e-12
        weights = cho_solve(cho_factor(total), link)
        if learning is not None:
            weights *= learning.repeat(shape[1])
        # Joseph's form, which holds for any weights.
        narrowing = weights.T @ (link - total @ weights / 2)
        covariance = prior - narrowing - narrowing.T
        change = (shown @ weights).reshape(start.shape)
        loads = current.loads.shape[1]
        if learning is None:
            # The readings cannot tell a larger response from a larger load, so its size stays.
            moved = start + change - all_coefficients(current)
            change -= basis.load_readings @ basis.to_loads @ moved
            before, after = all_coefficients(current)[:, :loads], (start + change)[:, :loads]
            sizes = np.sum(before * before, axis=0) / np.sum(before * after, axis=0)
            faint = slice(basis.shape[0], loads)  # these have sunk into a larger noise
            change[:, faint] += (after * (sizes - 1))[:, faint]
        return replace(
            current,
            modes=self.prior.modes + change[:, :loads] @ current.loads.T,
            coefficients=self.prior.coefficients + change[:, loads:],
            covariance=covariance.reshape(shape),
        )

    def converged(self, current: Baseline, learning: Bools | None = None) -> Baseline:
        for _ in range(_ITERATIONS):
            current = self.improved(current, learning)
        return current


def all_coefficients(baseline: Baseline) -> Floats:
    """(channels, regressors)."""
    return np.hstack([baseline.modes @ baseline.loads, baseline.coefficients])
