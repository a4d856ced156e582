"""Weigh damage of every place and size against a healthy part."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.special import ndtri

from ..arrays import Bools, Floats, Ints
from ..damage import Library
from ..threads import mapped
from .belief import Belief, Whitened

_SITES = 400
_DRAWS = 1500
_WINDOWS_AT_ONCE = 128
_MOST_PRODUCT_PAIRS = 64
_LEAST_BORDERLINE = -6.0


@dataclass(frozen=True, eq=False)
class Weighed:
    """For each entry of some evidence.

    Attributes
    ----------
    factor
        The logarithm of the Bayes factor for damage.
    score
        The factor, shifted so that nearly the same threshold suits any loads.
    energy
        The squared length by which the median probe would move the residual.
    plain
        Whether even the faintest hypothesis would be plain to see. Smaller damage is not sought.
    """

    factor: Floats
    score: Floats
    energy: Floats
    plain: Bools


@dataclass(frozen=True, eq=False)
class Search:
    """A sample of the library's hypotheses: enough to detect damage, if not to locate it.

    `slopes` is (pairs, hypotheses). Sizes are equally likely on a logarithmic scale, and places by
    area. `probes` are the hypotheses of the middle size, whose diameter is `probe_diameter`.
    `sizes` and `sites` index each hypothesis in the library. `scale` (pairs, pairs) is the root of
    a typical covariance of the slopes, in whose units single precision is enough.
    """

    slopes: Floats
    probes: Ints
    probe_diameter: float
    sizes: Ints
    sites: Ints
    scale: Floats

    @classmethod
    def of(cls, belief: Belief, library: Library) -> Search:
        order = np.random.default_rng(0).permutation(len(library.sites))
        share = np.cumsum(library.areas[order]) / library.areas.sum()
        count = len(library.diameters)
        # Each size is tried at other places.
        picks = (np.arange(count * _SITES) + 0.5) / (count * _SITES)
        sites = order[np.minimum(np.searchsorted(share, picks), len(order) - 1)]
        sizes = np.arange(len(sites)) % count
        possible = library.possible[sizes, sites]
        sizes, sites = sizes[possible], sites[possible]
        middle = np.unique(sizes)[len(np.unique(sizes)) // 2]
        slopes = np.multiply(*in_steps(belief.shifts(library.signatures[sizes, sites]).T))
        slopes = slopes.astype(np.float32, order="C")
        noise = belief.frame.noise.noise**2 * np.eye(len(slopes))
        probes, scale = (
            np.flatnonzero(sizes == middle),
            np.linalg.cholesky(belief.covariance + noise),
        )
        return cls(slopes, probes, float(library.diameters[middle]), sizes, sites, scale)

    def weigh(self, whitened: Whitened, rate: float) -> Weighed:
        """Weigh each entry of the evidence, for a test at the false-alarm `rate`."""
        size = _WINDOWS_AT_ONCE if len(self.slopes) <= _MOST_PRODUCT_PAIRS else 4
        parts = [whitened[at : at + size] for at in range(0, len(whitened.gain), size)]
        weighed = mapped(lambda part: self._weighed(part, rate), parts)
        factor, borderline, energy = np.hstack([np.empty((3, 0)), *weighed])
        return Weighed(factor, factor - borderline, energy, borderline <= _LEAST_BORDERLINE)

    def _weighed(self, whitened: Whitened, rate: float) -> Floats:
        pull = (whitened.residual[:, None] @ whitened.gain)[:, 0].astype(np.float32)
        energy, middle = self._energies(whitened.gain), len(self.probes) // 2
        median = np.partition(energy[:, self.probes], middle, axis=1)[:, middle]
        borderline = _borderline(energy, rate)
        energy *= -0.5
        energy += pull @ self.slopes
        return np.array([log_mean_exp(energy), borderline, median])

    def _energies(self, gains: Floats) -> Floats:
        """(n, hypotheses): the squared length by which each hypothesis moves each residual."""
        if len(self.slopes) > _MOST_PRODUCT_PAIRS:
            moved = (gain @ self.slopes for gain in gains.astype(np.float32))
            return np.array([np.einsum("ph,ph->h", each, each) for each in moved])
        scaled = gains @ self.scale
        information = (scaled.swapaxes(1, 2) @ scaled).reshape(len(gains), -1)
        upper, products = self._products
        energy = information.take(upper, axis=1).astype(np.float32) @ products
        return np.abs(energy, out=energy)

    @cached_property
    def _products(self) -> tuple[Ints, Floats]:
        """A triangle of pairs of slopes, and their products: all energies are one product then."""
        slopes = np.linalg.solve(self.scale, self.slopes)
        first, second = np.triu_indices(len(slopes))
        products = slopes[first] * slopes[second] * np.where(first == second, 1, 2)[:, None]
        return first * len(slopes) + second, products.astype(np.float32)

    def scores(self, gain: Floats, residuals: Floats, rate: float) -> Floats:
        """The scores of many `residuals` (n, pairs) of evidence with one `gain`."""
        return _scores(gain @ self.slopes, residuals, rate)

    def threshold(self, gain: Floats, rate: float, rng: np.random.Generator) -> float:
        """The score that healthy evidence with this `gain` exceeds at the `rate`.

        Half of the simulated residuals are damaged, and weighted back, so that rare rates are
        estimated as well as common ones.
        """
        moved = (gain @ self.slopes).astype(np.float32)
        energy = np.sum(moved**2, axis=0)
        if _borderline(energy[None], rate) <= _LEAST_BORDERLINE:
            return 0.0  # healthy evidence stays far below it, and any damage far above
        residuals = rng.standard_normal((_DRAWS, len(moved)), dtype=np.float32)
        teaching = slice(None, None, 11)
        towards = (
            moved[:, teaching].T
            / np.sqrt(energy[teaching, None] + 1e-30)
            * np.float32(_deviations(rate))
        )
        residuals[::2] += towards[rng.integers(len(towards), size=len(residuals[::2]))]
        scores = _scores(moved, residuals, rate)
        proposal = log_mean_exp(residuals @ towards.T - np.sum(towards**2, axis=1) / 2)
        order = np.argsort(-scores)
        tail = np.cumsum(np.exp(np.log(2) - np.logaddexp(0, proposal[order]))) / _DRAWS
        return float(scores[order][np.searchsorted(tail[:-1], rate)])

    def detectable(self, energy: Floats, rate: float) -> Floats:
        """The diameter that is found nine times in ten where a probe has this `energy`."""
        needed = (_deviations(rate) + ndtri(0.9)) ** 2
        return self.probe_diameter * (needed / np.maximum(energy, 1e-30)) ** 0.25


def in_steps(slopes: Floats) -> tuple[Floats, Floats]:
    """Each column as 16-bit whole numbers times a power of two, which is how a device stores it."""
    steps = np.exp2(np.ceil(np.log2(np.abs(slopes).max(axis=0) / 32767 + 1e-30)))
    return np.round(slopes / steps), steps


def _deviations(rate: float) -> float:
    """Roughly how far out a residual must lie to raise an alarm, given a search in many
    directions."""
    return float(-ndtri(rate / 8))


def _scores(moved: Floats, residuals: Floats, rate: float) -> Floats:
    energy = np.sum(moved**2, axis=0)
    return log_mean_exp(residuals @ moved - energy / 2) - _borderline(energy[None], rate)


def _borderline(energy: Floats, rate: float) -> Floats:
    """Roughly the log Bayes factor at an alarm, which falls as fewer hypotheses are borderline.

    Where none is, it would fall without bound, and raise alarms at long odds against damage.
    """
    sample = energy[:, ::3]
    level = log_mean_exp(np.float32(0.9 * _deviations(rate)) * np.sqrt(sample) - sample / 2)
    return np.maximum(level, _LEAST_BORDERLINE)


def log_mean_exp(values: Floats) -> Floats:
    """Along the last axis. It overwrites the `values`."""
    top = values.max(axis=-1, keepdims=True)
    values -= top
    return top[..., 0] + np.log(np.exp(values.clip(-60, out=values), out=values).mean(axis=-1))
