"""Weigh damage of every place and size against a healthy part (Eq. 13 to 16)."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.special import ndtri

from ..arrays import Bools, Floats, Ints
from ..damage import Library
from ..threads import mapped
from ..tuning import TUNING, details
from .basis import PrincipalBasis
from .inverse_cholesky import inverse_cholesky
from .statistic import WindowStatistics

_DRAWS = 3000  # that estimate a threshold's rate to within about a twentieth
_WINDOWS_AT_ONCE = 128
_MOST_PRODUCT_SLOPES = 64
_VARIANCE_FACTORS = 1 + np.geomspace(0.3, 3e4, 11)  # of an unlisted change, in any direction


@dataclass(frozen=True, eq=False)
class Weighed:
    """For each entry of some evidence.

    Attributes
    ----------
    factor
        The logarithm of the Bayes factor for damage (Eq. 13).
    faint
        The same with a prior that favours damage too faint for a single window (Eq. 19).
    score
        The factor, shifted so that nearly the same threshold suits any loads (Eq. 14).
    energy
        The squared length by which the median probe would move the residual.
    plain
        Whether even the faintest hypothesis would be plain to see. Smaller damage is not sought.
    """

    factor: Floats
    faint: Floats
    score: Floats
    energy: Floats
    plain: Bools


@dataclass(frozen=True, eq=False)
class Search:
    """A sample of the library's hypotheses: enough to detect damage, if not to locate it.

    `slopes` is (slopes, hypotheses). Sizes are equally likely on a logarithmic scale, and places by
    area. `probes` are the hypotheses of the middle size, whose diameter is `probe_diameter`.
    `sizes` and `sites` index each hypothesis in the library. `typical` (values, slopes) is the
    sensitivity of a typical window, in whose units single precision is enough.
    """

    slopes: Floats
    probes: Ints
    probe_diameter: float
    sizes: Ints
    sites: Ints
    typical: Floats

    @classmethod
    def of(cls, basis: PrincipalBasis, library: Library, typical: Floats) -> Search:
        order = np.random.default_rng(0).permutation(len(library.sites))
        share = np.cumsum(library.areas[order]) / library.areas.sum()
        count = len(library.diameters) * TUNING.search_sites
        # Each size is tried at other places.
        picks = np.searchsorted(share, (np.arange(count) + 0.5) / count)
        sites = order[np.minimum(picks, len(order) - 1)]
        sizes = np.arange(count) % len(library.diameters)
        possible = library.possible[sizes, sites]
        sizes, sites = sizes[possible], sites[possible]
        middle = np.unique(sizes)[len(np.unique(sizes)) // 2]
        slopes = basis.slopes(library.signatures[sizes, sites]).T.astype(np.float32, order="C")
        probes = np.flatnonzero(sizes == middle)
        return cls(slopes, probes, float(library.diameters[middle]), sizes, sites, typical)

    def weigh(self, statistics: WindowStatistics, rate: float) -> Weighed:
        """Weigh each entry of the evidence, for a test at the false-alarm `rate`."""
        size = _WINDOWS_AT_ONCE if len(self.slopes) <= _MOST_PRODUCT_SLOPES else 16
        sensitivity, residual = statistics.sensitivity, statistics.residual
        parts = [slice(at, at + size) for at in range(0, len(residual), size)]
        weighed = mapped(lambda part: self._weighed(sensitivity[part], residual[part], rate), parts)
        factor, faint, borderline, energy = np.hstack([np.empty((4, 0)), *weighed])
        return Weighed(factor, faint, factor - borderline, energy, borderline <= TUNING.plain_level)

    def _weighed(self, sensitivity: Floats, residual: Floats, rate: float) -> Floats:
        pull = (residual[:, None] @ sensitivity)[:, 0].astype(np.float32)
        energy, middle = self._energies(sensitivity), len(self.probes) // 2
        median = np.partition(energy[:, self.probes], middle, axis=1)[:, middle]
        ratios, top = _relative(pull @ self.slopes - energy / 2)
        factor, faint = top + np.log(ratios @ self._priors).T
        return np.array([factor, faint, _borderline(energy, rate), median])

    @cached_property
    def _priors(self) -> Floats:
        """(hypotheses, 2): all alike; and by how little a typical window shows of each."""
        energy = np.sum((self.typical @ self.slopes) ** 2, axis=0)
        priors = np.column_stack([np.ones(len(energy)), (1 + energy / TUNING.faint_energy) ** -2])
        return (priors / priors.sum(axis=0)).astype(np.float32)

    def _energies(self, sensitivity: Floats) -> Floats:
        """(n, hypotheses): the squared length by which each hypothesis moves each residual."""
        if len(self.slopes) > _MOST_PRODUCT_SLOPES:
            moved = (each @ self.slopes for each in sensitivity.astype(np.float32))
            return np.array([np.einsum("vh,vh->h", each, each) for each in moved])
        scale, upper, products = self._products
        scaled = sensitivity @ scale
        information = (scaled.swapaxes(1, 2) @ scaled).reshape(len(scaled), -1)
        return np.abs(information.take(upper, axis=1).astype(np.float32) @ products)

    @cached_property
    def _products(self) -> tuple[Floats, Ints, Floats]:
        """A triangle of pairs of slopes, and their products: all energies are one product then."""
        information = self.typical.T @ self.typical
        ridge = 1e-4 * np.trace(information) / len(information) * np.eye(len(information))
        scale = inverse_cholesky(information + ridge).T
        slopes = np.linalg.solve(scale, self.slopes)
        first, second = np.triu_indices(len(slopes))
        products = slopes[first] * slopes[second] * np.where(first == second, 1, 2)[:, None]
        return scale, first * len(slopes) + second, products.astype(np.float32)

    def scores(self, sensitivity: Floats, residuals: Floats, rate: float) -> Floats:
        """The scores of many `residuals` (n, values) of evidence with one `sensitivity`."""
        return _scores(sensitivity @ self.slopes, residuals, rate)

    def threshold(self, sensitivity: Floats, rate: float, rng: np.random.Generator) -> float:
        """The score that healthy evidence with this `sensitivity` exceeds at the `rate` (Eq. 15).

        Half of the simulated residuals are damaged, and weighted back, so that rare rates are
        estimated as well as common ones.
        """
        moved = (sensitivity @ self.slopes).astype(np.float32)
        energy = np.sum(moved**2, axis=0)
        if _borderline(energy[None], rate) <= TUNING.plain_level:
            return 0.0  # healthy evidence stays far below it, and any damage far above
        residuals = rng.standard_normal((_DRAWS, len(moved)), dtype=np.float32)
        teaching = slice(None, None, 11)
        directions = moved[:, teaching].T / np.sqrt(energy[teaching, None] + 1e-30)
        towards = np.float32(deviations(rate)) * directions
        residuals[::2] += towards[rng.integers(len(towards), size=len(residuals[::2]))]
        scores = _scores(moved, residuals, rate)
        proposal = log_mean_exp(residuals @ towards.T - np.sum(towards**2, axis=1) / 2)
        order = np.argsort(-scores)
        tail = np.cumsum(np.exp(np.log(2) - np.logaddexp(0, proposal[order]))) / _DRAWS
        return float(scores[order][np.searchsorted(tail[:-1], rate)])

    def detectable(self, energy: Floats, rate: float) -> Floats:
        """The diameter that is found nine times in ten where a probe has this `energy`."""
        needed = (deviations(rate) + ndtri(0.9)) ** 2
        return self.probe_diameter * (needed / np.maximum(energy, 1e-30)) ** 0.25


def any_change(statistics: WindowStatistics) -> Floats:
    """The log Bayes factor of a change in any direction, from the misfit alone (Eq. 16)."""
    gained = np.outer(statistics.misfit, 1 - 1 / _VARIANCE_FACTORS)
    return log_mean_exp((gained - np.outer(statistics.freedom, np.log(_VARIANCE_FACTORS))) / 2)


def deviations(rate: float) -> float:
    """Roughly how far out a residual must lie to raise an alarm, given a search in many
    directions."""
    return float(-ndtri(rate / TUNING.search_directions))


def _scores(moved: Floats, residuals: Floats, rate: float) -> Floats:
    energy = np.sum(moved**2, axis=0)
    return log_mean_exp(residuals @ moved - energy / 2) - _borderline(energy[None], rate)


def _borderline(energy: Floats, rate: float) -> Floats:
    """Roughly the log Bayes factor at an alarm, which falls as fewer hypotheses are borderline.

    Where none is, it would fall without bound, and raise alarms at long odds against damage.
    """
    sample = energy[:, :: details.BORDERLINE_STEP]
    level = log_mean_exp(
        np.float32(details.BORDERLINE_SHARE * deviations(rate)) * np.sqrt(sample) - sample / 2
    )
    return np.maximum(level, TUNING.plain_level)


def log_mean_exp(values: Floats) -> Floats:
    """Along the last axis, in a third of the time of SciPy's `logsumexp`."""
    ratios, top = _relative(values)
    return top + np.log(ratios.mean(axis=-1))


def _relative(logarithms: Floats) -> tuple[Floats, Floats]:
    """Their exponentials relative to the largest along the last axis, and its logarithm."""
    top = logarithms.max(axis=-1)
    below = logarithms - top[..., None]
    return np.exp(below.clip(-60, out=below), out=below), top
