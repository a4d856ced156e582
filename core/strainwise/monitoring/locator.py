"""Locate and size a damage, allowing for the error of its own signature."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.special import ndtri

from ..arrays import Floats, Ints, length
from ..damage import Library
from ..sampling import Response, Tolerances
from .belief import Belief, Whitened
from .evidence import Evidence

CONFIDENCE = 0.9
_SIGNATURE_ERROR = 0.03  # of the reanalysis, against remeshed damage
_NORMAL = ndtri((np.arange(21) + 0.5) / 21)
_BEYOND = (0.4, 4.0)  # areas below the smallest and above the largest that are still fitted


@dataclass(frozen=True, eq=False)
class Finding:
    """Where a damage is and how large.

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
    log_likelihood
        Averaged over all places and sizes, comparable with `Whitened.log_likelihood`.
    """

    location: Floats
    radius: float
    diameter: float
    interval: tuple[float, float]
    probabilities: Floats
    misfit: float
    log_likelihood: float


@dataclass(frozen=True, eq=False)
class _Fit:
    """Each hypothesis scaled in area to fit: its log probability, that factor and its deviation."""

    log_weights: Floats
    factors: Floats
    deviations: Floats
    gains: Floats


@dataclass(frozen=True, eq=False)
class Locator:
    """Fits every site and size of the library."""

    belief: Belief
    response: Response
    library: Library
    tolerances: Tolerances

    @cached_property
    def _hypotheses(self) -> tuple[Ints, Ints]:
        sizes, sites = np.nonzero(self.library.possible)
        return sizes, sites

    @cached_property
    def _slopes(self) -> Floats:
        parts = zip(self.library.signatures, self.library.possible, strict=True)
        return np.hstack(
            [self.belief.shifts(part[possible]).T.astype(np.float32) for part, possible in parts]
        )

    @cached_property
    def _ranges(self) -> tuple[Floats, Floats, Floats]:
        """The least and greatest factor on each hypothesis's area, and its log prior."""
        diameters, (sizes, sites) = self.library.diameters, self._hypotheses
        step = diameters[1] / diameters[0] if len(diameters) > 1 else 1.3
        low, high = np.full(len(diameters), 1 / step), np.full(len(diameters), step)
        low[0], high[-1] = _BEYOND
        areas = self.library.areas[sites]
        return (
            low[sizes].astype(np.float32),
            high[sizes].astype(np.float32),
            np.log(areas / areas.sum()),
        )

    def find(self, evidence: Evidence) -> Finding:
        """The damage that best explains one sum of evidence."""
        whitened = self.belief.whiten(evidence)
        fit = self._fit(whitened)
        for _ in range(2):  # the error depends on the damage, and the damage on the error
            best = int(fit.log_weights.argmax())
            whitened = self.belief.whiten(
                evidence, self._signature_error(best, fit.factors[best], evidence)
            )
            fit = self._fit(whitened)
        sizes, sites = self._hypotheses
        top = fit.log_weights.max()
        likely = np.flatnonzero(fit.log_weights > top - 14)
        weights = np.exp(fit.log_weights[likely] - top)
        probabilities = np.bincount(sites[likely], weights, len(self.library.sites)) / weights.sum()
        location, radius = self._region(probabilities)
        diameters = self.library.diameters[sizes[likely]] * np.sqrt(fit.factors[likely])
        # The moduli change the whole signature at once, which the fit cannot tell from its size.
        deviations = np.sqrt(
            fit.deviations[likely] ** 2 + 2 * self.tolerances.modulus**2 + _SIGNATURE_ERROR**2
        )
        spread = np.exp(np.outer(deviations / 2, _NORMAL))
        low, middle, high = _quantiles(
            (diameters[:, None] * spread).ravel(), weights.repeat(len(_NORMAL)), [0.05, 0.5, 0.95]
        )
        misfit = whitened.misfit[0] - 2 * fit.gains.max()
        evidence_for = whitened.log_likelihood[0] + top + np.log(weights.sum())
        return Finding(
            location, radius, middle, (low, high), probabilities, float(misfit), float(evidence_for)
        )

    def _fit(self, whitened: Whitened) -> _Fit:
        moved = whitened.gain[0].astype(np.float32) @ self._slopes
        energy = np.einsum("ph,ph->h", moved, moved) + np.float32(1e-20)
        pull = (whitened.residual[0] @ whitened.gain[0]).astype(np.float32) @ self._slopes
        low, high, prior = self._ranges
        factors = np.clip(pull / energy, low, high)
        gains = factors * (pull - factors * energy / 2)
        width = np.log(high / low)
        deviations = np.minimum(1 / (np.sqrt(energy) * factors), width / np.sqrt(2 * np.pi))
        return _Fit(
            gains + prior + np.log(np.sqrt(2 * np.pi) * deviations / width),
            factors,
            deviations,
            gains,
        )

    def _signature_error(self, hypothesis: int, factor: float, evidence: Evidence) -> Floats:
        """The covariance that the slopes gain from not knowing this signature exactly.

        A gauge's factor, angle and position change what it sees of a damage, the more the nearer
        it is. So do the strains at the damage that the gauges cannot tell from the load.
        """
        size, site = (indices[hypothesis] for indices in self._hypotheses)
        signature, frame, given = (
            factor * self.library.signatures[size, site],
            self.belief.frame,
            self.tolerances,
        )
        distance = np.maximum(
            length(self.response.positions - self.library.sites[site]), self.library.diameters[size]
        )
        position = given.position**2 + self.library.areas[site] / 12  # the sites have a pitch
        share = (
            _SIGNATURE_ERROR**2
            + given.gauge_factor**2
            + np.radians(2 * given.angle) ** 2
            + 9 * position / distance**2
        )
        along = (
            signature
            @ np.linalg.pinv(frame.modes)
            @ frame.axes[:, : frame.strong]
            * frame.sizes[: frame.strong]
        )
        hidden = signature @ signature.T - along @ along.T
        # Where a gauge sits on a node of the damage's field, its error does not vanish with it.
        strengths = (along * distance[:, None] ** 2) ** 2
        levels = (
            np.sqrt(np.maximum(strengths.sum(axis=1), strengths.sum(axis=1).mean())) / distance**2
        )
        weights = strengths.sum(axis=0) / max(strengths.sum(), 1e-300)
        coherent = np.where(np.arange(frame.strong), 1 / frame.strong, 1) * evidence.coherence[0]
        own = frame.covariance(np.diag(share * levels**2), weights) + frame.covariance(
            hidden, coherent
        )
        return own + self.belief.carried(factor * self._slopes[:, hypothesis])

    def _region(self, probabilities: Floats) -> tuple[Floats, float]:
        """The centre of the likeliest cluster of sites, and the radius that holds `CONFIDENCE`."""
        present = np.flatnonzero(probabilities)
        sites, weights = self.library.sites[present], probabilities[present]
        pitch = np.sqrt(weights @ self.library.areas[present])
        centre = weights @ sites
        for _ in range(30):  # the spatial median, which a far second cluster does not pull away
            pulls = weights / np.hypot(length(sites - centre), pitch)
            centre = pulls @ sites / pulls.sum()
        nearest = present[length(sites - centre).argmin()]
        normal = self.library.normals[nearest]
        centre = centre - normal * (normal @ (centre - self.library.sites[nearest]))
        (radius,) = _quantiles(length(sites - centre), weights, [CONFIDENCE])
        return centre, float(np.hypot(radius, 0.6 * pitch))


def _quantiles(values: Floats, weights: Floats, levels: list[float]) -> list[float]:
    return np.quantile(values, levels, weights=weights, method="inverted_cdf").tolist()
