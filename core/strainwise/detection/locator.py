"""Locate and size a damage, allowing for the error of its own signature (Eq. 17)."""

from __future__ import annotations

import math
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy.spatial import KDTree
from scipy.special import ndtri

from ..arrays import Floats, Ints, dot, length
from ..damage import Library
from ..sampling import Response, Tolerances
from ..tuning import TUNING
from .basis import PrincipalBasis
from .statistic import WindowStatistics

CONFIDENCE = 0.9
_NORMAL = ndtri((np.arange(21) + 0.5) / 21)
_EVENLY = (np.arange(400) + 0.5) / 400
_SAMPLE = 1500  # hypotheses among which the best is taken for the signature's error
_LEAST_SCOUTS = 30  # around which all hypotheses are fitted
_SCOUT_MARGIN = 12.0  # in log probability: so are those within this of the best
_BEYOND = (0.4, 4.0)  # areas below the smallest and above the largest that are still fitted


@dataclass(frozen=True, eq=False)
class Located:
    """Where a damage of the study's kind is, and how large.

    Attributes
    ----------
    radius
        The ball around `location` that holds the centre with 90% probability.
    interval
        The diameters between which it lies with 90% probability.
    probabilities
        Of each of the library's sites.
    misfit
        The squared residual that the best damage leaves.
    log_odds
        The log Bayes factor against a healthy part, over all places and sizes.
    """

    location: Floats
    radius: float
    diameter: float
    interval: tuple[float, float]
    probabilities: Floats
    misfit: float
    log_odds: float


@dataclass(frozen=True, eq=False)
class _Fit:
    """Each hypothesis scaled in area to fit: its log probability, that factor and its deviation."""

    log_weights: Floats
    factors: Floats
    deviations: Floats
    improvements: Floats


@dataclass(frozen=True, eq=False)
class _Hypotheses:
    """`slopes` (hypotheses, slopes), the least and greatest factor on each area, and log priors."""

    slopes: Floats
    low: Floats
    high: Floats
    prior: Floats

    def __getitem__(self, which: Ints) -> _Hypotheses:
        return _Hypotheses(*(array.take(which, axis=0) for array in vars(self).values()))

    def fit(self, statistics: WindowStatistics) -> _Fit:
        moved = statistics.sensitivity[0].astype(np.float32) @ self.slopes.T
        energy = np.einsum("ph,ph->h", moved, moved) + np.float32(1e-20)
        pull = statistics.residual[0].astype(np.float32) @ moved
        factors = np.minimum(np.maximum(pull / energy, self.low), self.high)
        improvements = factors * (pull - factors * energy / 2)
        width = np.log(self.high / self.low) / math.sqrt(2 * math.pi)
        deviations = np.minimum(1 / (np.sqrt(energy) * factors), width)
        weights = improvements + self.prior + np.log(deviations / width)
        return _Fit(weights, factors, deviations, improvements)


@dataclass(frozen=True, eq=False)
class Locator:
    """Scouts the library's sites, and fits every site and size where damage may be."""

    basis: PrincipalBasis
    response: Response
    library: Library
    tolerances: Tolerances

    @cached_property
    def _hypotheses(self) -> tuple[Ints, Ints]:
        sizes, sites = np.nonzero(self.library.possible)
        return sizes, sites

    @cached_property
    def _all(self) -> _Hypotheses:
        parts = zip(self.library.signatures, self.library.possible, strict=True)
        slopes = [self.basis.slopes(part[possible]).astype(np.float32) for part, possible in parts]
        diameters, (sizes, sites) = self.library.diameters, self._hypotheses
        step = diameters[1] / diameters[0] if len(diameters) > 1 else 1.3
        low, high = np.full(len(diameters), 1 / step), np.full(len(diameters), step)
        low[0], high[-1] = _BEYOND
        areas = self.library.areas[sites]
        ranges = np.array([low[sizes], high[sizes], np.log(areas / areas.sum())], dtype=np.float32)
        return _Hypotheses(np.ascontiguousarray(np.vstack(slopes)), *ranges)

    @cached_property
    def _scouts(self) -> tuple[Ints, _Hypotheses]:
        """Every second site at one of its sizes, and those as hypotheses for any size."""
        diameters, (sizes, sites) = self.library.diameters, self._hypotheses
        order = np.random.default_rng(0).permutation(len(sites))
        chosen = np.random.default_rng(0).permutation(order[np.unique(sites[order], True)[1]])[::2]
        own = diameters[sizes[chosen], None]
        low, high = (_BEYOND * (diameters[[0, -1]] / own) ** 2).T.astype(np.float32)
        return chosen, replace(self._all[chosen], low=low, high=high)

    @cached_property
    def _scouted(self) -> Ints:
        """(some, sites): the scouts that are nearest to each site."""
        places = self.library.sites[self._hypotheses[1][self._scouts[0]]]
        return KDTree(places).query(self.library.sites, [*range(1, min(len(places), 3) + 1)])[1].T

    def _shortlist(
        self, statistics: WindowStatistics, unseen: Floats
    ) -> tuple[Ints, WindowStatistics]:
        """The hypotheses near the best scouts, and the evidence widened for the very best."""
        chosen, scouts = self._scouts
        widened = self._widened(statistics, unseen, chosen, scouts.fit(statistics))
        weights = scouts.fit(widened).log_weights
        best = np.partition(weights, -min(_LEAST_SCOUTS, len(weights)))[-_LEAST_SCOUTS:][0]
        near = (weights >= min(best, weights.max() - _SCOUT_MARGIN))[self._scouted].any(axis=0)
        return np.flatnonzero(near[self._hypotheses[1]]), widened

    def _widened(
        self, statistics: WindowStatistics, unseen: Floats, among: Ints, fit: _Fit
    ) -> WindowStatistics:
        best = int(fit.log_weights.argmax())
        return statistics.widened(self._signature_error(among[best], fit.factors[best], unseen))

    def find(self, evidence: WindowStatistics, coherence: float) -> Located:
        """The damage that best explains one sum of evidence, whose loads have this `coherence`."""
        # Of loads that the gauges do not see, a share stays in the slopes, and a share by chance.
        loads = evidence.loads[0]
        chance = np.linalg.inv(loads.T @ loads + np.eye(loads.shape[1]))
        unseen = coherence * np.diag(self.basis.weak_growth) + (1 - coherence) * chance
        listed, statistics = self._shortlist(evidence, unseen)
        sample = listed[:: 1 + len(listed) // _SAMPLE]
        # The error depends on the damage, and the damage on the error.
        statistics = self._widened(evidence, unseen, sample, self._all[sample].fit(statistics))
        fit = self._all[listed].fit(statistics)
        sizes, sites = (indices[listed] for indices in self._hypotheses)
        top = fit.log_weights.max()
        likely = np.flatnonzero(fit.log_weights > top - 14)
        weights = np.exp(fit.log_weights[likely] - top, dtype=float)
        probabilities = np.bincount(sites[likely], weights, len(self.library.sites)) / weights.sum()
        # Hypotheses drawn evenly by their probability stand for all.
        drawn = likely[np.searchsorted(np.cumsum(weights), _EVENLY * weights.sum())]
        location, radius = self._region(sites[drawn])
        diameters = self.library.diameters[sizes[drawn]] * np.sqrt(fit.factors[drawn])
        # The moduli change the whole signature at once, which the fit cannot tell from its size.
        common = 2 * self.tolerances.modulus**2 + self._model_variance
        spread = np.exp(np.outer(np.sqrt(fit.deviations[drawn] ** 2 + common) / 2, _NORMAL))
        ordered = np.sort(diameters[:, None] * spread, axis=None)
        low, middle, high = ordered[
            (len(ordered) * np.array([0.05, 0.5, 0.95])).astype(int)
        ].tolist()
        misfit = statistics.misfit[0] - 2 * fit.improvements.max()
        widening = statistics.log_likelihood[0] - evidence.log_likelihood[0]
        odds = float(widening + top + np.log(weights.sum()))
        return Located(location, radius, middle, (low, high), probabilities, float(misfit), odds)

    @property
    def _model_variance(self) -> float:
        return TUNING.signature_error**2 + self.basis.baseline.model_error**2

    def _signature_error(self, hypothesis: int, factor: float, unseen: Floats) -> Floats:
        """The covariance that the slopes gain from not knowing this signature exactly.

        A gauge's factor, angle and position change what it sees of a damage, the more the nearer
        it is. So do the strains at the damage that the gauges cannot tell from the load, whose
        share in the slopes has the covariance `unseen` (loads, loads).
        """
        size, site = (indices[hypothesis] for indices in self._hypotheses)
        signature = factor * self.library.signatures[size, site]
        diameter, given = self.library.diameters[size] * max(factor, 1) ** 0.5, self.tolerances
        beyond = max(diameter / self.library.diameters[-1] - 1, 0)
        nearest = length(self.response.positions - self.library.sites[site]).min(axis=1)
        distance = np.maximum(nearest, diameter)
        position = given.position**2 + self.library.areas[site] / 12  # the sites have a pitch
        # What a channel reads is hardly known where the damage lies under its gauges.
        reached = (nearest < diameter / 2) | ~signature.any(axis=1)
        # The field falls with the square of the distance, and turns twice around the damage.
        share = (
            self._model_variance
            + (TUNING.beyond_sizes_error * beyond) ** 2
            + given.gauge_factor**2
            + np.radians(2 * given.angle) ** 2
            + (2**2 + 2**2 + 1) * position / distance**2
            + reached
        )
        along = signature @ self.basis.amplitudes
        hidden = signature @ signature.T - along @ along.T
        # Where a gauge sits on a node of the damage's field, its error does not vanish with it.
        strengths = (along * distance[:, None] ** 2) ** 2
        variances = np.maximum(strengths.sum(axis=1), strengths.sum(axis=1).mean()) / distance**4
        weights = strengths.sum(axis=0) / max(strengths.sum(), 1e-300)
        seen = self.basis.to_residuals[:, : len(signature)]
        own = np.kron(np.diag(weights), seen * (share * variances) @ seen.T)
        return own + np.kron(unseen, seen @ hidden @ seen.T)

    def _region(self, drawn: Ints) -> tuple[Floats, float]:
        """The middle of equally likely sites, and the radius that holds `CONFIDENCE` of them."""
        sites, pitch = self.library.sites[drawn], np.sqrt(self.library.areas[drawn].mean())
        offsets = sites - sites[0]
        shift, squares = offsets.mean(axis=0), dot(offsets, offsets) + pitch**2
        for _ in range(20):  # the spatial median, which a far second cluster does not pull away
            pulls = (squares - offsets @ (2 * shift) + shift @ shift) ** -0.5
            shift, before = pulls @ offsets / pulls.sum(), shift
            if math.dist(shift, before) < 1e-4 * pitch:
                break
        centre = sites[0] + shift
        nearest = drawn[length(sites - centre).argmin()]
        normal = self.library.normals[nearest]
        centre = centre - normal * (normal @ (centre - self.library.sites[nearest]))
        radius = np.sort(length(sites - centre))[int(CONFIDENCE * len(sites))]
        return centre, float(np.hypot(TUNING.region_margin * radius, 0.6 * pitch))
