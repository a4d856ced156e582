"""Weigh damage of every place and size against a healthy part."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from scipy.special import ndtri

from ..arrays import Floats, Ints
from ..damage import Library
from .belief import Belief, Whitened

_SITES = 400
_DRAWS = 1500
_WINDOWS_AT_ONCE = 16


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
    """

    factor: Floats
    score: Floats
    energy: Floats


@dataclass(frozen=True, eq=False)
class Search:
    """A sample of the library's hypotheses: enough to detect damage, if not to locate it.

    `slopes` is (pairs, hypotheses). Sizes are equally likely on a logarithmic scale, and places by
    area. `probes` are the hypotheses of the middle size, whose diameter is `probe_diameter`.
    `sizes` and `sites` index each hypothesis in the library.
    """

    slopes: Floats
    probes: Ints
    probe_diameter: float
    sizes: Ints
    sites: Ints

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
        return cls(
            slopes, np.flatnonzero(sizes == middle), float(library.diameters[middle]), sizes, sites
        )

    def weigh(self, whitened: Whitened, rate: float) -> Weighed:
        """Weigh each entry of the evidence, for a test at the false-alarm `rate`."""
        gain = whitened.gain.astype(np.float32)
        pull = (whitened.residual[:, None] @ whitened.gain).astype(np.float32)
        result = Weighed(*np.empty((3, len(gain))))
        for start in range(0, len(gain), _WINDOWS_AT_ONCE):
            part = slice(start, start + _WINDOWS_AT_ONCE)
            moved = gain[part] @ self.slopes
            energy = np.einsum("wph,wph->wh", moved, moved)
            result.factor[part] = _log_mean_exp((pull[part] @ self.slopes)[:, 0] - energy / 2)
            result.score[part] = result.factor[part] - _borderline(energy, rate)
            probes = energy[:, self.probes]
            result.energy[part] = np.partition(probes, len(self.probes) // 2, axis=1)[
                :, len(self.probes) // 2
            ]
        return result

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
        residuals = rng.standard_normal((_DRAWS, len(moved)), dtype=np.float32)
        teaching = slice(None, None, 11)
        towards = (
            moved[:, teaching].T
            / np.sqrt(energy[teaching, None] + 1e-30)
            * np.float32(_deviations(rate))
        )
        residuals[::2] += towards[rng.integers(len(towards), size=len(residuals[::2]))]
        scores = _scores(moved, residuals, rate)
        proposal = _log_mean_exp(residuals @ towards.T - np.sum(towards**2, axis=1) / 2)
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
    return _log_mean_exp(residuals @ moved - energy / 2) - _borderline(energy[None], rate)


def _borderline(energy: Floats, rate: float) -> Floats:
    """Roughly the log Bayes factor at an alarm, which falls as fewer hypotheses are borderline."""
    sample = energy[:, ::3]
    return _log_mean_exp(np.float32(0.9 * _deviations(rate)) * np.sqrt(sample) - sample / 2)


def _log_mean_exp(values: Floats) -> Floats:
    top = values.max(axis=1, keepdims=True)
    return top[:, 0] + np.log(np.exp(np.maximum(values - top, -60)).mean(axis=1))
