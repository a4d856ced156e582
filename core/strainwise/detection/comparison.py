"""Compare a baseline with the model: how far off it is, and whether it is wired wrongly."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import combinations

import numpy as np

from ..arrays import Bools, Floats, dot, length
from ..channels import Windows
from ..tuning import TUNING
from .alternatives import Alternatives, scaled_fits
from .baseline import AsBuilt, Baseline
from .basis import PrincipalBasis
from .evidence import Evidence, gather
from .learning import mended_states, with_terms
from .spikes import Mender
from .statistic import WindowStatistics, equivalent_readings
from .terms import Terms

_SUSPECTS = 10
_ALONG = 1.5  # the strain at a place over what a gauge along it reads, at most
_SHORTLIST = 6
_UNITS = {1e3: "mm/m", 1e4: "percent", 1e6: "m/m", 1e-3: "nm/m"}
_FACTORS = (
    0.1,
    0.25,
    0.4,
    0.5,
    0.6,
    0.7,
    0.8,
    0.85,
    0.9,
    1.1,
    1.17,
    1.25,
    1.45,
    1.7,
    2,
    2.5,
    4,
    10,
)


@dataclass(frozen=True, eq=False)
class Mistake:
    """What may be wrong with a baseline, and the `mixing` (channels, channels) that undoes it.

    One of `wiring` is sure to be a mistake. Another is a channel's gain, which the part itself may
    cause; it is `tolerable` if small.
    """

    text: str
    mixing: Floats
    wiring: bool = True
    tolerable: bool = False


@dataclass(frozen=True)
class GaugeComparison:
    """What a gauge reads at the baseline's highest load, in microstrain: `measured`, and by the
    `model` under the load that fits all gauges best."""

    name: str
    model: float
    measured: float


@dataclass(frozen=True, eq=False)
class Comparison:
    """The `working` channels of a baseline's `windows` against the model."""

    as_built: AsBuilt
    windows: Windows
    working: Bools

    @cached_property
    def _basis(self) -> PrincipalBasis:
        return PrincipalBasis.of(self.as_built.baseline(), self.working)

    @cached_property
    def evidence(self) -> Evidence:
        """The sum over the whole baseline, less what curves with the main load or lags behind it.

        That would pass for a lesser load, to which the part answers unlike the model.
        """
        basis, channels = self._basis, len(self.working)
        loads = mended_states(basis, self.windows).readings @ basis.to_loads.T @ basis.to_regressors
        terms = Terms.of(loads, self.as_built.stiffness, np.empty((len(loads), 0)), directions=1)
        bent = with_terms(basis.baseline, terms, np.zeros((channels, len(terms))))
        mender = Mender(replace(basis, baseline=bent))
        evidence = gather(mender, self.windows, self.as_built.settings.noise).total()
        (products,), main = evidence.products, np.pad(basis.to_loads[0], (0, len(terms)))
        along = products @ main
        beside = products - np.outer(along, along) / max(main @ along, 1e-300)
        bends = beside[:channels, channels:]
        removed = (
            bends @ np.linalg.pinv(beside[channels:, channels:], 1e-6, hermitian=True) @ bends.T
        )
        straight = products[:channels, :channels] - removed * (evidence.changes > 3 * len(terms))
        return replace(evidence, products=straight[None], mean=evidence.mean[:, :channels])

    def _statistics(self, mixings: Floats) -> WindowStatistics:
        """Of the baseline after each of the `mixings`."""
        evidence = self.evidence[np.zeros(len(mixings), dtype=int)]
        products = mixings.swapaxes(1, 2) @ evidence.products @ mixings
        mean = (evidence.mean[:, None] @ mixings)[:, 0]
        size = np.trace(products, axis1=1, axis2=2) + dot(mean, mean)
        level = (
            evidence.level
            * size
            / max(np.trace(evidence.products[0]) + np.sum(evidence.mean[0] ** 2), 1e-300)
        )
        mixed = replace(evidence, products=products, mean=mean, level=level)
        return WindowStatistics.of(self._basis, equivalent_readings(self._basis, mixed))

    @cached_property
    def _as_given(self) -> WindowStatistics:
        return self._statistics(np.eye(len(self.working))[None])

    @cached_property
    def _alternatives(self) -> Alternatives:
        return Alternatives(self._basis, self.as_built)

    def _best(self, statistics: WindowStatistics) -> tuple[float, float]:
        """The likeliest error of the model, and a log likelihood that compares between mixings."""
        shares = np.array(TUNING.model_errors)
        moved = self._alternatives.any_change(statistics)
        explained, volumes = scaled_fits(moved, statistics, shares)
        # The loads differ between mixings, and with them the scale of the likelihood.
        fits = (explained - statistics.misfit[0] - volumes + volumes[-1]) / 2
        best = int(np.argmax(fits > fits.max() - 1))  # the least error that fits about as well
        return float(shares[best]), float(fits.max())

    @cached_property
    def _off(self) -> Floats:
        """The covariance of the slopes that the model's error gives, up to the worst one."""
        share = min(self.model_error, TUNING.worst_model)
        return share**2 * self._basis.slope_covariance(self.as_built.model)

    @cached_property
    def model_error(self) -> float:
        """The share of the strain by which the model is off, beyond the tolerances."""
        return self._best(self._as_given)[0]

    @property
    def misfit(self) -> float:
        """The root-mean-square distance from the model, in tolerances."""
        return float(np.sqrt(self._as_given.misfit[0] / max(self._as_given.freedom[0], 1)))

    @property
    def level(self) -> float:
        """The size of the gauges' readings over that of the envelope's."""
        gauges = len(self.as_built.response.positions)
        readings = np.nan_to_num(self.windows.states.readings[:, :gauges])
        usual = np.linalg.norm(self.as_built.response.modes[:gauges])
        return float(np.sqrt(np.mean(dot(readings, readings))) / usual)

    @cached_property
    def suspects(self) -> list[int]:
        """The working channels, by how badly the others predict them."""
        statistics = self._as_given.widened(self._off)
        moved = (statistics.loads[0].T @ statistics.by_reading[0]) @ self._basis.to_residuals
        pulls = np.tensordot(statistics.residual[0], moved, axes=1)
        shown = np.sum(pulls**2 / (np.sum(moved**2, axis=0) + 1e-300), axis=0)
        return [channel for channel in np.argsort(-shown).tolist() if self.working[channel]]

    @cached_property
    def mistake(self) -> Mistake | None:
        """The one whose undoing fits the model best, if it does so far better than none."""
        if not self.model_error:
            return None
        mistakes = list(self._mistakes())
        misfits = [
            self._statistics(np.array([each.mixing for each in mistakes[at : at + 16]]))
            .widened(self._off / 10)  # with the mistake undone, the model is far nearer
            .misfit
            for at in range(0, len(mistakes), 16)
        ]
        shortlist = [mistakes[index] for index in np.argsort(np.concatenate(misfits))[:_SHORTLIST]]
        fits = [self._best(self._statistics(each.mixing[None])) for each in shortlist]
        # An arbitrary gain fits by chance more easily than a mistake of wiring does.
        odds = [fit + 3 * each.wiring for (_, fit), each in zip(fits, shortlist, strict=True)]
        best = int(np.argmax(odds))
        error, fit = fits[best]
        better = fit - self._best(self._as_given)[1] > np.log(TUNING.mistake_odds)
        found = better and error <= TUNING.worst_model and not shortlist[best].tolerable
        return shortlist[best] if found else None

    def _mistakes(self) -> Iterator[Mistake]:
        names, gauges = self.as_built.response.names, len(self.as_built.response.positions)
        identity, suspects = np.eye(len(names)), sorted(self.suspects[:_SUSPECTS])

        # A gauge that reads little of the strain at its place may be off by much of its reading.
        loads = self._basis.amplitudes @ self._as_given.loads[0].T
        strains = length(self.as_built.strains * length(loads)) + 1e-300
        shares = np.minimum(_ALONG * length(self.as_built.response.modes @ loads) / strains, 1)
        shares[gauges:] = 1

        def scaled(factor: float, *channels: int) -> Floats:
            return np.diag(np.where(np.isin(np.arange(len(names)), channels), factor, 1.0))

        for channel in sorted({*suspects, *range(gauges, len(names))}):
            name = names[channel]
            yield Mistake(f"{name} is inverted", scaled(-1, channel))
            for factor, unit in _UNITS.items():
                wrong = f"in {unit}, a wrong unit" if channel < gauges else f"scaled by {factor:g}"
                yield Mistake(f"{name} is {wrong}", scaled(factor, channel))
            for factor in _FACTORS:
                text = f"{name}, which reads {1 / factor:.2g} times what the others imply"
                small = abs(1 / factor - 1) * shares[channel] < TUNING.worst_gauge - 1e-9
                yield Mistake(text, scaled(factor, channel), wiring=False, tolerable=small)
        for first, second in combinations(suspects, 2):
            swap, both = identity.copy(), f"{names[first]} and {names[second]}"
            swap[[first, second]] = swap[[second, first]]
            yield Mistake(f"{both} are swapped", swap)
            yield Mistake(f"{both} are inverted", scaled(-1, first, second))

    def by_gauge(self, baseline: Baseline) -> tuple[GaugeComparison, ...]:
        """Each gauge of the learnt `baseline` beside the model."""
        response, basis = self.as_built.response, PrincipalBasis.of(baseline, self.working)
        states = mended_states(basis, self.windows)
        peak = states[np.argmax(dot(states.readings, states.readings), keepdims=True)]
        measured = Mender(basis).predicted(peak.readings, peak)[0]
        gauges, model = len(response.positions), response.modes @ baseline.loads
        # Measured loads say which load it is. Without them the gauges must.
        weights = np.where(np.arange(len(model)) < gauges, 1.0, 1e3)
        loads = np.linalg.lstsq(weights[:, None] * model, weights * measured)[0]
        pooled = np.sqrt([len(np.unique(own, axis=0)) for own in response.positions])
        values = (np.array([model @ loads, measured])[:, :gauges] / pooled).tolist()
        return tuple(map(GaugeComparison, response.names, *values))
