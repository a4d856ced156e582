"""Learn the healthy part from a baseline's windows (Eq. 8 to 11)."""

from __future__ import annotations

from dataclasses import replace

import numpy as np
from scipy.special import chdtri

from ..arrays import Bools, Floats
from ..channels import States, Windows
from ..tuning import TUNING
from .baseline import AsBuilt, Baseline, independent
from .basis import PrincipalBasis
from .fitting import Fit, all_coefficients
from .repeatability import (
    daily_gain,
    day_to_day,
    learnt_noise,
    learnt_zero,
    slope_noise,
    unfollowed,
    zeroed_under_load,
)
from .spikes import Mender
from .terms import Terms

_NEW_GAUGE = 0.3  # share by which a relearnt gauge may differ from the old in any way


def learn(as_built: AsBuilt, windows: Windows, model_error: float) -> Baseline:
    """The baseline of a part whose model is off by the share `model_error`."""
    model = _aligned(as_built.baseline(model_error), windows)
    states = mended_states(PrincipalBasis.of(model), windows)
    fit, baseline = _with_needed_terms(as_built, windows, model, states)
    repeating = zeroed_under_load(baseline, states) + unfollowed(baseline, model)

    def varying(gain: float) -> Baseline:
        """The baseline as if it were exact, but for what differs from day to day."""
        return replace(baseline, covariance=repeating + day_to_day(as_built, baseline, gain))

    daily = varying(daily_gain(*fit.evidence(varying(TUNING.daily_gain))))
    noisier = slope_noise(*fit.evidence(daily))
    if effects(baseline) or (baseline.zero != model.zero).any():
        noisier *= TUNING.real_rig_margin
    if noisier > 1:
        baseline = fit.improved(replace(baseline, noise=noisier * baseline.noise))
    return replace(baseline, covariance=baseline.covariance + daily.covariance, states=len(states))


def _with_needed_terms(
    as_built: AsBuilt, windows: Windows, model: Baseline, states: States
) -> tuple[Fit, Baseline]:
    """Fit with all terms, measure the noise and the zeros, and fit again with the needed terms."""
    basis = PrincipalBasis.of(model)
    loads = states.readings @ basis.to_loads.T @ basis.to_regressors
    terms = Terms.of(loads, model.modes[as_built.is_gauge] @ model.loads, states.temperatures)
    strains = np.sqrt(as_built.strains**2 @ (loads @ model.loads.T).T ** 2).max(axis=1)
    deviations = terms.deviations(strains)
    fit = Fit(as_built, windows, with_terms(model, terms, deviations))
    first = fit.converged(fit.prior)
    first = replace(first, noise=learnt_noise(*fit.evidence(first), as_built.is_gauge))
    first = replace(first, zero=learnt_zero(*fit.evidence(first), as_built.is_gauge))
    scales = fit.term_scales(first)
    kept = scales > 0
    prior = with_terms(model, terms.keeping(kept), (deviations * scales)[:, kept])
    start = replace(
        first,
        terms=prior.terms,
        coefficients=first.coefficients[:, kept],
        covariance=prior.covariance,
    )
    fit = replace(fit, prior=prior)
    return fit, fit.converged(start)


def relearn(
    as_built: AsBuilt, baseline: Baseline, windows: Windows, channels: Bools, working: Bools
) -> Baseline:
    """The `baseline` with its `channels` learnt anew, against the other `working` ones."""
    baseline = baseline.in_modes_of(as_built.response.modes)
    as_built = replace(as_built, given_loads=baseline.loads)
    coefficients, loads = all_coefficients(baseline), baseline.loads.shape[1]
    blocks = np.einsum("ca,cb->cab", coefficients, coefficients)
    blocks[:, :loads, :loads] += as_built.per_share
    np.einsum("caa->ca", blocks)[:, loads:] += baseline.coefficients**2
    doubt = independent(_NEW_GAUGE**2 * blocks * channels[:, None, None])
    fit = Fit(as_built, windows, replace(baseline, covariance=baseline.covariance + doubt), working)
    fitted = fit.converged(fit.prior, channels)
    # The new gauges were fitted on one day, with that day's departures in them.
    daily = day_to_day(as_built, fitted, TUNING.daily_gain)
    own = channels[:, None, None, None] & channels[:, None]
    return replace(fitted, covariance=fitted.covariance + daily * own)


def mended_states(basis: PrincipalBasis, windows: Windows) -> States:
    """The usable states of the windows, without spikes or gaps."""
    table, filled = windows.table()
    mended = Mender(basis).mend(table, filled)
    return replace(table, readings=mended.readings)[mended.used]


def effects(baseline: Baseline) -> tuple[str, ...]:
    """The kinds of term that the part clearly has, such as "hysteresis"."""
    basis, kinds = PrincipalBasis.of(baseline), np.array(baseline.terms.kinds)
    means, loads = (basis.to_residuals @ baseline.coefficients).T, baseline.loads.shape[1]
    found = []
    for kind in dict.fromkeys(baseline.terms.kinds):
        own = np.flatnonzero(kinds == kind)
        mean, covariance = means[own].ravel(), basis.covariance[loads + own][..., loads + own]
        covariance = covariance.swapaxes(2, 3).reshape(len(mean), -1) + 1e-12 * np.eye(len(mean))
        found += [kind] * int(mean @ np.linalg.solve(covariance, mean) > chdtri(len(mean), 1e-4))
    return tuple(found)


def _aligned(model: Baseline, windows: Windows) -> Baseline:
    """With the part of the main load's error that looks like lesser loads.

    No residual shows it. But a lesser load that follows the main one far beyond its own envelope
    is the model's error, as far as the tolerances allow.
    """
    basis = PrincipalBasis.of(model)
    loads = mended_states(basis, windows).readings @ basis.to_loads.T
    ratios = loads[:, 0] @ loads / max(loads[:, 0] @ loads[:, 0], 1e-300)
    main = basis.to_regressors[0]
    errors = np.einsum(
        "kc,cadb,a,b,kd->k",
        basis.to_loads,
        model.covariance,
        main,
        main,
        basis.to_loads,
        optimize=True,
    )
    change = basis.load_readings[:, 1:] @ (ratios * errors / (errors + 1))[1:]
    return replace(model, modes=model.modes + np.outer(change, basis.amplitudes[:, 0]))


def with_terms(model: Baseline, terms: Terms, deviations: Floats) -> Baseline:
    """The `model` with `terms` whose coefficients have these `deviations` about zero."""
    covariance = np.pad(model.covariance, [(0, 0), (0, len(terms))] * 2)
    np.einsum("caca->ca", covariance)[:, model.loads.shape[1] :] = deviations**2
    return replace(model, terms=terms, coefficients=0 * deviations, covariance=covariance)
