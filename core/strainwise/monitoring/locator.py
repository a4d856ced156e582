"""Locate and size a damage, allowing for the error of its own signature."""

from __future__ import annotations

import math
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
_EVENLY = (np.arange(400) + 0.5) / 400
_SAMPLE = 5  # the first fit takes every fifth hypothesis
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
            np.log(areas / areas.sum()).astype(np.float32),
        )

    def find(self, evidence: Evidence) -> Finding:
        """The damage that best explains one sum of evidence."""
        whitened = self.belief.whiten(evidence)
        fit, stride = self._fit(whitened, _SAMPLE), _SAMPLE
        for _ in range(2):  # the error depends on the damage, and the damage on the error
            best = int(fit.log_weights.argmax())
            whitened = self.belief.whiten(
                evidence, self._signature_error(stride * best, fit.factors[best], evidence)
            )
            fit, stride = self._fit(whitened), 1
        sizes, sites = self._hypotheses
        top = fit.log_weights.max()
        likely = np.flatnonzero(fit.log_weights > top - 14)
        weights = np.exp(fit.log_weights[likely] - top, dtype=float)
        probabilities = np.bincount(sites[likely], weights, len(self.library.sites)) / weights.sum()
        # Hypotheses drawn evenly by their probability stand for all.
        drawn = likely[np.searchsorted(np.cumsum(weights), _EVENLY * weights.sum())]
        location, radius = self._region(sites[drawn])
        diameters = self.library.diameters[sizes[drawn]] * np.sqrt(fit.factors[drawn])
        # The moduli change the whole signature at once, which the fit cannot tell from its size.
        common = 2 * self.tolerances.modulus**2 + _SIGNATURE_ERROR**2
        spread = np.exp(np.outer(np.sqrt(fit.deviations[drawn] ** 2 + common) / 2, _NORMAL))
        low, middle, high = np.quantile(diameters[:, None] * spread, [0.05, 0.5, 0.95]).tolist()
        misfit = whitened.misfit[0] - 2 * fit.gains.max()
        evidence_for = whitened.log_likelihood[0] + top + np.log(weights.sum())
        return Finding(
            location, radius, middle, (low, high), probabilities, float(misfit), float(evidence_for)
        )

    def _fit(self, whitened: Whitened, stride: int = 1) -> _Fit:
        slopes = np.ascontiguousarray(self._slopes[:, ::stride])
        moved = whitened.gain[0].astype(np.float32) @ slopes
        energy = np.einsum("ph,ph->h", moved, moved) + np.float32(1e-20)
        pull = (whitened.residual[0] @ whitened.gain[0]).astype(np.float32) @ slopes
        low, high, prior = (values[::stride] for values in self._ranges)
        factors = np.clip(pull / energy, low, high)
        gains = factors * (pull - factors * energy / 2)
        width = np.log(high / low)
        deviations = np.minimum(1 / (np.sqrt(energy) * factors), width / math.sqrt(2 * math.pi))
        return _Fit(
            gains + prior + np.log(math.sqrt(2 * math.pi) * deviations / width),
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
        nearest = length(self.response.positions - self.library.sites[site]).min(axis=1)
        distance = np.maximum(nearest, self.library.diameters[size])
        position = given.position**2 + self.library.areas[site] / 12  # the sites have a pitch
        share = (
            _SIGNATURE_ERROR**2
            + given.gauge_factor**2
            + np.radians(2 * given.angle) ** 2
            + 9 * position / distance**2
            + (nearest < self.library.diameters[size] / 2)  # a channel loses gauges to the damage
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

    def _region(self, drawn: Ints) -> tuple[Floats, float]:
        """The middle of equally likely sites, and the radius that holds `CONFIDENCE` of them."""
        sites, pitch = self.library.sites[drawn], np.sqrt(self.library.areas[drawn].mean())
        centre = sites.mean(axis=0)
        for _ in range(20):  # the spatial median, which a far second cluster does not pull away
            pulls = 1 / np.hypot(length(sites - centre), pitch)
            centre = pulls @ sites / pulls.sum()
        nearest = drawn[length(sites - centre).argmin()]
        normal = self.library.normals[nearest]
        centre = centre - normal * (normal @ (centre - self.library.sites[nearest]))
        radius = np.quantile(length(sites - centre), CONFIDENCE, method="higher")
        return centre, float(np.hypot(radius, 0.6 * pitch))
