"""Learn the healthy part from a baseline's windows (Eq. 10 and 11)."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np
from scipy.linalg import cho_factor, cho_solve
from scipy.special import chdtri

from ..arrays import Bools, Floats, unit
from ..channels import States, Windows
from ..tuning import TUNING
from .baseline import AsBuilt, Baseline, independent, outer
from .basis import PrincipalBasis
from .evidence import Evidence, gather
from .spikes import Mender
from .statistic import WindowStatistics, equivalent_readings, regressors
from .terms import Terms

_ITERATIONS = 3  # the load components depend on the fit; by then they have settled
_TERM_SCALES = np.append(0, 2.0 ** np.arange(-7, 1))
_WEAK_DOUBT = 10.0  # times its variance, by which a weak load may seem to be something else
_PARTS = 8  # of a baseline, whose differences show how well the rig repeats
_GAIN_STEPS = 2.0 ** np.arange(7)  # times the least daily change of gain
_NEW_GAUGE = 0.3  # share by which a relearnt gauge may differ from the old in any way


@dataclass(frozen=True, eq=False)
class _Fit:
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
        moved = _coefficients(current) - _coefficients(self.prior)
        shown = readings.residuals.ravel() + design @ moved.ravel()
        return basis, design, shown, readings.errors.reshape(len(shown), -1)

    def term_scales(self, current: Baseline) -> Floats:
        """(terms,): for each kind, the largest share of its prior size that the baseline allows.

        A part that is straight where the baseline shows it is taken to be nearly so elsewhere.
        """
        basis, design, shown, errors = self._linearised(current)
        # The loads' own weak parts follow the strong ones along curves, which are not the part's.
        weak = np.resize(basis.weak_loads, len(errors))
        errors = errors + _WEAK_DOUBT * np.diag(weak)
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
        shape, start = current.covariance.shape, _coefficients(self.prior)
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
            moved = start + change - _coefficients(current)
            change -= basis.load_readings @ basis.to_loads @ moved
            before, after = _coefficients(current)[:, :loads], (start + change)[:, :loads]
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


def _coefficients(baseline: Baseline) -> Floats:
    """(channels, regressors)."""
    return np.hstack([baseline.modes @ baseline.loads, baseline.coefficients])


def learn(as_built: AsBuilt, windows: Windows, model_error: float) -> Baseline:
    """The baseline of a part whose model is off by the share `model_error`."""
    model = _aligned(as_built.baseline(model_error), windows)
    basis = PrincipalBasis.of(model)
    states = mended_states(basis, windows)
    loads = states.readings @ basis.to_loads.T @ basis.to_regressors
    terms = Terms.of(loads, model.modes[as_built.is_gauge] @ model.loads, states.temperatures)
    strains = np.sqrt(as_built.strains**2 @ (loads @ model.loads.T).T ** 2).max(axis=1)
    deviations = terms.deviations(strains)
    fit = _Fit(as_built, windows, with_terms(model, terms, deviations))
    baseline = fit.converged(fit.prior)
    baseline = replace(baseline, noise=_noise(*fit.evidence(baseline), as_built.is_gauge))
    baseline = replace(baseline, zero=_zero(*fit.evidence(baseline), as_built.is_gauge))
    scales = fit.term_scales(baseline)
    kept = scales > 0
    fit = replace(fit, prior=with_terms(model, terms.keeping(kept), (deviations * scales)[:, kept]))
    start = {name: getattr(baseline, name) for name in ("modes", "noise", "zero")}
    baseline = fit.converged(
        replace(fit.prior, coefficients=baseline.coefficients[:, kept], **start)
    )
    shifted = _zeroed_under_load(baseline, states) + _unfollowed(baseline, model)
    usual = shifted + _daily(as_built, baseline, TUNING.daily_gain)
    known = replace(baseline, covariance=usual, states=len(states))
    daily = shifted + _daily(as_built, baseline, _daily_gain(*fit.evidence(known)))
    noisier = _slope_noise(*fit.evidence(replace(known, covariance=daily)))
    as_stated = np.array_equal(baseline.zero, model.zero) and set(baseline.terms.kinds) <= {
        "extrapolation"
    }
    if (noisier := noisier * (1 if as_stated else TUNING.real_rig_margin)) > 1:
        baseline = fit.improved(replace(baseline, noise=noisier * baseline.noise))
    return replace(baseline, covariance=baseline.covariance + daily, states=len(states))


def relearn(
    as_built: AsBuilt, baseline: Baseline, windows: Windows, channels: Bools, working: Bools
) -> Baseline:
    """The `baseline` with its `channels` learnt anew, against the other `working` ones."""
    baseline = baseline.in_modes_of(as_built.response.modes)
    as_built = replace(as_built, given_loads=baseline.loads)
    coefficients, loads = _coefficients(baseline), baseline.loads.shape[1]
    blocks = np.einsum("ca,cb->cab", coefficients, coefficients)
    blocks[:, :loads, :loads] += as_built.per_share
    np.einsum("caa->ca", blocks)[:, loads:] += baseline.coefficients**2
    doubt = independent(_NEW_GAUGE**2 * blocks * channels[:, None, None])
    fit = _Fit(
        as_built, windows, replace(baseline, covariance=baseline.covariance + doubt), working
    )
    fitted = fit.converged(fit.prior, channels)
    # The new gauges were fitted on one day, with that day's departures in them.
    daily = _daily(as_built, fitted, TUNING.daily_gain)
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


def _noise(basis: PrincipalBasis, evidence: Evidence, alike: Bools) -> Floats:
    """The stated noise, raised to the baseline's scatter: overall, in what the `alike` channels
    share, and in any pattern beyond the spread of chance eigenvalues (Marchenko and Pastur)."""
    readings = equivalent_readings(basis, evidence.total(), with_terms=True)
    freedom, variances, stated = readings.freedom[0], readings.variances[0], basis.baseline.noise
    if freedom < len(variances):
        return stated
    scales = variances**-0.5
    scatter = scales[:, None] * readings.scatter[0] * scales / freedom
    usual = max(np.median(np.linalg.eigvalsh(scatter)), 1)
    seen = scales * (basis.to_residuals @ alike)
    clear = unit(seen / (1 + _WEAK_DOUBT * basis.weak_loads))
    common = clear @ scatter @ clear - usual
    common *= _beyond_chance(1 + common / usual, freedom) / max(
        (seen @ clear) ** 2, 1 / stated.max()
    )
    sizes, patterns = np.linalg.eigh(scatter - common * np.outer(seen, seen))
    apart = sizes > usual * (1 + np.sqrt(len(sizes) / freedom)) ** 2
    level = (
        sizes[~apart].mean() if _beyond_chance(sizes[~apart].mean(), freedom * len(sizes)) else 1
    )
    extra = basis.to_channels @ (patterns / scales[:, None])[:, apart]
    return (
        level * stated + common * np.outer(alike, alike) + extra * (sizes[apart] - level) @ extra.T
    )


def _beyond_chance(variance: float, freedom: float) -> bool:
    """Whether a variance, measured as a multiple of the expected one, is really larger."""
    return bool(variance * freedom > chdtri(max(freedom, 1), TUNING.noisier_rate))


def _slope_noise(basis: PrincipalBasis, evidence: Evidence) -> float:
    """The factor by which the windows' slopes vary more than their scatter implies, as they do
    where the noise wanders about as fast as the load."""
    statistics = WindowStatistics.of(basis, equivalent_readings(basis, evidence))
    main = statistics.residual[statistics.present[:, 0], : basis.shape[1]]
    variance = float(np.mean(main**2)) if main.size else 1.0
    return variance if _beyond_chance(variance, main.size) else 1.0


def _zero(basis: PrincipalBasis, evidence: Evidence, alike: Bools) -> Floats:
    """The stated drift, or else the spread of the windows' offsets. A new file may have its zeros
    off in new patterns, so each pattern gets their mean size as well. What the `alike` channels
    share also moves the load components, where it cannot be seen."""
    loads, count = basis.shape
    offsets = evidence.mean @ basis.components[loads : loads + count].T
    moments = offsets.T @ offsets / len(offsets)
    shares = evidence.level * (evidence.coherence + 1 / evidence.states)
    weak = _WEAK_DOUBT * shares.mean() * basis.weak_loads
    scales = (np.diag(basis.zero) + evidence.mean_noise.mean() + weak) ** -0.5
    excess = np.mean(scales**2 * np.diag(moments))
    if excess < TUNING.larger_zero**2:
        return basis.baseline.zero
    seen = basis.to_residuals @ alike
    common = offsets @ seen / (seen @ seen + 1 / np.mean(np.diag(basis.baseline.noise)))
    rest = (offsets - np.outer(common, seen)) @ basis.to_channels.T
    patterns = rest.T @ rest / len(rest)
    own = patterns + np.trace(patterns) / count * np.eye(len(patterns))
    shown = own + np.mean(common**2) * np.outer(alike, alike)
    return basis.baseline.zero + TUNING.larger_zero**2 * shown


def _gains(baseline: Baseline) -> Floats:
    """The covariance of the loads' coefficients when each gain changes by its whole size."""
    modes = baseline.modes @ baseline.loads
    return independent(modes[:, :, None] * modes[:, None])


def _daily_gain(basis: PrincipalBasis, evidence: Evidence) -> float:
    """The share by which the gauges' gains differ between the parts of the baseline."""
    parts = evidence.sums(np.unique(np.arange(_PARTS) * len(evidence) // _PARTS))
    statistics = WindowStatistics.of(basis, equivalent_readings(basis, parts))
    slopes, gains = basis.slope_covariance(_gains(basis.baseline)), TUNING.daily_gain * _GAIN_STEPS
    fits = np.array([statistics.widened(gain**2 * slopes).log_likelihood.sum() for gain in gains])
    return float(gains[fits.argmax() * (fits.max() - fits[0] > np.log(TUNING.decisive_odds))])


def _daily(as_built: AsBuilt, baseline: Baseline, gain: float) -> Floats:
    """The covariance of what differs from day to day, which no baseline narrows (Eq. 11)."""
    stiffness = (
        TUNING.daily_stiffness * as_built.is_gauge[:, None] * baseline.modes @ baseline.loads
    )
    daily = gain**2 * _gains(baseline) + outer(stiffness[None])
    return np.pad(daily, [(0, 0), (0, len(baseline.terms))] * 2)


def _unfollowed(baseline: Baseline, model: Baseline) -> Floats:
    """The covariance from curvature and hysteresis that the terms do not follow.

    It shows as noise beyond the `model`'s, but comes again with each like load.
    """
    basis, bent = PrincipalBasis.of(baseline), {"curvature", "hysteresis"} & {*baseline.terms.kinds}
    loads = basis.to_regressors.T * basis.weak_growth @ basis.to_regressors
    excess = TUNING.repeated_share * bool(bent) * (baseline.noise - model.noise)
    return np.einsum("cd,ab->cadb", excess, np.pad(loads, (0, len(baseline.terms))))


def _zeroed_under_load(baseline: Baseline, states: States) -> Floats:
    """The covariance that a zero taken under load causes, by moving along the curved response."""
    basis, terms = PrincipalBasis.of(baseline), baseline.terms
    to_loads = basis.to_loads.T @ basis.to_regressors
    loads, travel = states.readings @ to_loads, states.travel @ to_loads
    curved = np.array([kind == "curvature" for kind in terms.kinds], dtype=bool)
    values = terms.values(loads, travel, states.temperatures) * curved
    design = np.column_stack([loads, values, np.ones(len(loads))])
    patterns = []
    _, sizes, axes = np.linalg.svd(loads / np.sqrt(len(loads)), full_matrices=False)
    for shift in TUNING.zeroed_under_load * sizes[:, None] * axes:
        above, below = (
            terms.values(loads + s, travel, states.temperatures) for s in (shift, -shift)
        )
        change = (above - below) / 2 * curved @ baseline.coefficients.T
        patterns.append(np.linalg.lstsq(design, change, rcond=1e-3)[0][:-1].T)
    return outer(np.array(patterns))
