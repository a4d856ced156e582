"""Miner's sum at hot spots, from an S-N curve and a correction for the mean stress."""

from __future__ import annotations

from dataclasses import dataclass, field

import numpy as np

from ..arrays import Floats
from .rainflow import Cycles, count_cycles, half_cycles
from .samples import bracket

BINS = 40


@dataclass(frozen=True)
class HotSpot:
    """One signed stress at one place.

    Attributes
    ----------
    rest
        The stress that acted while the gauges were zeroed.
    curve
        Pairs of cycles to failure and fully reversed stress amplitude, by rising cycles. It is
        straight between them on logarithmic scales, and goes on beyond both ends.
    endurance
        Whether amplitudes below the last pair do no harm instead.
    mean_stress, ultimate
        The correction, and the strengths for a positive and for a negative mean; 0 for none.
    largest
        The amplitude at which the histogram ends; its last bin holds all beyond.
    """

    name: str
    rest: float
    curve: tuple[tuple[float, float], ...]
    endurance: bool
    mean_stress: str
    ultimate: tuple[float, float]
    largest: float

    def reversed_amplitudes(self, cycles: Cycles) -> Floats:
        """The fully reversed amplitudes that do the same harm."""
        amplitudes, means = cycles.amplitudes, cycles.means
        if self.mean_stress == "none":
            return amplitudes
        if self.mean_stress == "swt":
            return np.sqrt(np.maximum(means + amplitudes, 0) * amplitudes)
        above, below = (1 / strength if strength else 0.0 for strength in self.ultimate)
        used = np.maximum(means * above, -means * below) ** (1 + (self.mean_stress == "gerber"))
        return amplitudes / np.maximum(1 - used, 1e-12)

    def damage(self, cycles: Cycles) -> float:
        """Miner's sum. No cycle uses more than the whole life."""
        lives, stresses = np.log(self.curve[::-1]).T
        amplitudes = np.log(np.maximum(self.reversed_amplitudes(cycles), 1e-300))
        if self.endurance:
            amplitudes = amplitudes[amplitudes >= stresses[0]]
        below, share = bracket(stresses, amplitudes)
        life = lives[below] + share * np.diff(lives)[below]
        return cycles.weight * float(np.exp(-np.clip(life, 0, 700)).sum())

    def histogram(self, cycles: Cycles) -> Floats:
        bins = np.minimum(cycles.amplitudes * (BINS / self.largest), BINS - 1).astype(int)
        return cycles.weight * np.bincount(bins, minlength=BINS)


@dataclass(frozen=True, eq=False)
class Tally:
    """The `damage` and `histogram` of the closed cycles at a hot spot, and the open `residue`."""

    damage: float = 0.0
    histogram: Floats = field(default_factory=lambda: np.zeros(BINS))
    residue: Floats = field(default_factory=lambda: np.empty(0))

    def after(self, spot: HotSpot, stresses: Floats) -> Tally:
        """The tally after further `stresses`, as measured from the gauges' zero."""
        return self._with(spot, *count_cycles(self.residue, spot.rest + stresses))

    def total(self, spot: HotSpot) -> Tally:
        """The tally if the record ended here."""
        return self._with(spot, half_cycles(self.residue), np.empty(0))

    def _with(self, spot: HotSpot, cycles: Cycles, residue: Floats) -> Tally:
        return Tally(
            self.damage + spot.damage(cycles), self.histogram + spot.histogram(cycles), residue
        )
