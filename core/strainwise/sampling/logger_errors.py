"""What a real logger does to the strains (rows, gauges), which are in microstrain."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ..arrays import Floats
from .noise import wandering

SCAN_SHARES = (0.1, 0.5)  # of the time between two rows, for a logger with one converter

WANDER_SHARE = 0.8  # of the noise's variance: most of the measured noise was wander
WANDER_ROWS = 20  # over which it loses its memory: between white noise and drift
WANDER_CORRELATIONS = (0.5, 0.97)  # between two gauges; the greater one was measured

SPIKE_ROWS = 0.05  # the share of rows with a spike, as measured early in a fatigue test
SPIKE_SIZES = (30.0, 620.0)  # µε: from well above the noise to the largest that was measured

ZERO_SHIFT = 10.0  # µε: the standard deviation, as measured at a logger's restarts

GAP_CELLS = 0.005  # the share of empty cells: enough for a few in every file
LONGEST_GAP = 5  # rows


@dataclass(frozen=True, eq=False)
class Scan:
    """Each gauge is read later than its row says, by `delays` (gauges,) of a row's duration."""

    delays: Floats

    @classmethod
    def draw(cls, gauges: int, rng: np.random.Generator) -> Scan:
        """A logger that reads the loads first, and then the gauges in their order."""
        return cls(rng.uniform(*SCAN_SHARES) * np.arange(1, gauges + 1) / gauges)

    def applied(self, strains: Floats) -> Floats:
        """The delayed strains, from a cubic through the four nearest rows."""
        padded = np.pad(strains, ((1, 2), (0, 0)), mode="reflect", reflect_type="odd")
        t = self.delays
        weights = (
            -t * (t - 1) * (t - 2) / 6,
            (t + 1) * (t - 1) * (t - 2) / 2,
            -(t + 1) * t * (t - 2) / 2,
            (t + 1) * t * (t - 1) / 6,
        )
        delayed = np.zeros(strains.shape)
        for row, weight in enumerate(weights):
            delayed += weight * padded[row : row + len(strains)]
        return delayed


@dataclass(frozen=True, eq=False)
class Wander:
    """Slow noise, of whose variance the shares `common` (gauges,) come from one source."""

    common: Floats

    @classmethod
    def draw(cls, gauges: int, rng: np.random.Generator) -> Wander:
        """Gauges that depend on one supply to different degrees."""
        return cls(rng.uniform(*WANDER_CORRELATIONS, gauges))

    def series(self, rows: int, rng: np.random.Generator) -> Floats:
        """The wander (rows, gauges), with a variance of one."""
        sources = wandering((rows, 1 + len(self.common)), WANDER_ROWS, rng)
        return np.sqrt(self.common) * sources[:, :1] + np.sqrt(1 - self.common) * sources[:, 1:]


def with_spikes(strains: Floats, rng: np.random.Generator) -> Floats:
    """In a few rows one gauge jumps, either way. Small spikes are the more frequent."""
    rows = np.flatnonzero(rng.random(len(strains)) < SPIKE_ROWS)
    low, high = np.log(SPIKE_SIZES)
    sizes = np.exp(rng.uniform(low, high, len(rows))) * rng.choice([-1, 1], len(rows))
    spiked = strains.copy()
    spiked[rows, rng.integers(strains.shape[1], size=len(rows))] += sizes
    return spiked


def with_new_zeros(strains: Floats, rng: np.random.Generator) -> Floats:
    """Each gauge has one offset throughout."""
    return strains + ZERO_SHIFT * rng.standard_normal(strains.shape[1])


def with_gaps(strains: Floats, rng: np.random.Generator) -> Floats:
    """Now and then a gauge drops out for a few rows, and reads NaN."""
    count = rng.binomial(strains.size, GAP_CELLS / ((1 + LONGEST_GAP) / 2))
    starts, gauges = rng.integers(strains.shape, size=(count, 2)).T
    lengths = rng.integers(1, LONGEST_GAP + 1, count)
    gapped = strains.copy()
    for step in range(LONGEST_GAP):
        out = (step < lengths) & (starts + step < len(strains))
        gapped[starts[out] + step, gauges[out]] = np.nan
    return gapped
