"""How well a rig repeats: its noise, its zeros, and what differs from day to day (Eq. 11)."""

from __future__ import annotations

import numpy as np
from scipy.special import chdtri

from ..arrays import Bools, Floats, unit
from ..channels import States
from ..tuning import TUNING
from .baseline import AsBuilt, Baseline, independent, outer
from .basis import PrincipalBasis
from .evidence import Evidence
from .statistic import WindowStatistics, equivalent_readings

_PARTS = 8  # of a baseline, whose differences show how well the rig repeats
_GAIN_STEPS = 2.0 ** np.arange(7)  # times the least daily change of gain


def learnt_noise(basis: PrincipalBasis, evidence: Evidence, alike: Bools) -> Floats:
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
    clear = unit(seen / (1 + TUNING.weak_doubt * basis.weak_loads))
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


def slope_noise(basis: PrincipalBasis, evidence: Evidence) -> float:
    """The factor by which the windows' slopes vary more than their scatter implies, as they do
    where the noise wanders about as fast as the load."""
    statistics = WindowStatistics.of(basis, equivalent_readings(basis, evidence))
    main = statistics.residual[statistics.present[:, 0], : basis.shape[1]]
    variance = float(np.mean(main**2)) if main.size else 1.0
    return variance if _beyond_chance(variance, main.size) else 1.0


def learnt_zero(basis: PrincipalBasis, evidence: Evidence, alike: Bools) -> Floats:
    """The stated drift, or else the spread of the windows' offsets. A new file may have its zeros
    off in new patterns, so each pattern gets their mean size as well. What the `alike` channels
    share also moves the load components, where it cannot be seen."""
    loads, count = basis.shape
    offsets = evidence.mean @ basis.components[loads : loads + count].T
    moments = offsets.T @ offsets / len(offsets)
    shares = evidence.level * (evidence.coherence + 1 / evidence.states)
    weak = TUNING.weak_doubt * shares.mean() * basis.weak_loads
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


def daily_gain(basis: PrincipalBasis, evidence: Evidence) -> float:
    """The share by which the gauges' gains differ between the parts of the baseline."""
    parts = evidence.sums(np.unique(np.arange(_PARTS) * len(evidence) // _PARTS))
    statistics = WindowStatistics.of(basis, equivalent_readings(basis, parts))
    slopes, gains = basis.slope_covariance(_gains(basis.baseline)), TUNING.daily_gain * _GAIN_STEPS
    fits = np.array([statistics.widened(gain**2 * slopes).log_likelihood.sum() for gain in gains])
    return float(gains[fits.argmax() * (fits.max() - fits[0] > np.log(TUNING.decisive_odds))])


def day_to_day(as_built: AsBuilt, baseline: Baseline, gain: float) -> Floats:
    """The covariance of what differs from day to day, which no baseline narrows (Eq. 11)."""
    stiffness = (
        TUNING.daily_stiffness * as_built.is_gauge[:, None] * baseline.modes @ baseline.loads
    )
    daily = gain**2 * _gains(baseline) + outer(stiffness[None])
    return np.pad(daily, [(0, 0), (0, len(baseline.terms))] * 2)


def unfollowed(baseline: Baseline, model: Baseline) -> Floats:
    """The covariance from curvature and hysteresis that the terms do not follow.

    It shows as noise beyond the `model`'s, but comes again with each like load.
    """
    basis = PrincipalBasis.of(baseline)
    loads = basis.to_regressors.T * basis.weak_growth @ basis.to_regressors
    excess = TUNING.repeated_share * baseline.terms.curved * (baseline.noise - model.noise)
    return np.einsum("cd,ab->cadb", excess, np.pad(loads, (0, len(baseline.terms))))


def zeroed_under_load(baseline: Baseline, states: States) -> Floats:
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
