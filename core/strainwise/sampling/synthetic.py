"""Labelled training data: healthy readings, and the paper's synthetic damage (Eq. 17 to 19)."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np

from ..arrays import Floats, Ints
from .sources import HealthySource

SPLITS = ("training", "validation", "test")
_CYCLE = np.repeat([0, 1, 2], [28, 6, 6])  # 70, 15 and 15 percent, each half healthy
_STATISTICS_SAMPLES = 20_000
_STATES_AT_ONCE = 500


@dataclass(frozen=True)
class SyntheticDamage:
    """Adds or subtracts between `shift` and `shift + range` standard deviations of a gauge.

    The paper leaves open whether that happens at "all" gauges of a sample or at "one".
    """

    shift: float = 0.2
    range: float = 1.0
    shifted: Literal["all", "one"] = "all"

    def offsets(self, count: int, deviations: Floats, rng: np.random.Generator) -> Floats:
        """Strain concentrations (count, gauges) for healthy readings with these `deviations`."""
        draws = rng.random((count, len(deviations) + 1))
        signed = 2 * draws[:, 1:] - 1
        offsets = (np.copysign(self.shift, signed) + self.range * signed) * deviations
        if self.shifted == "one":
            offsets *= (draws[:, :1] * len(deviations)).astype(int) == np.arange(len(deviations))
        return offsets


@dataclass(frozen=True, eq=False)
class Samples:
    """Readings (n, gauges) in microstrain, whether each is `damaged` (0 or 1), and its `split`."""

    readings: Floats
    damaged: Ints
    split: Ints

    def part(self, name: str) -> tuple[Floats, Ints]:
        """The readings and labels of the "training", "validation" or "test" split."""
        chosen = self.split == SPLITS.index(name)
        return self.readings[chosen], self.damaged[chosen]


@dataclass(frozen=True, eq=False)
class Sampler:
    """Draws samples, every second one damaged. They depend on the `seed`, not on the chunk size."""

    source: HealthySource
    damage: SyntheticDamage
    seed: int = 0

    def healthy(self, count: int, rng: np.random.Generator) -> Floats:
        """Healthy readings (count, gauges)."""
        unit, readings = self.source.unit_readings, []
        for start in range(0, count, _STATES_AT_ONCE):
            states = self.source.states(min(_STATES_AT_ONCE, count - start), rng)
            unit = np.ascontiguousarray(unit, dtype=states.dtype)
            readings.append(states @ unit)
        return np.vstack(readings, dtype=float)

    @cached_property
    def deviations(self) -> Floats:
        """The standard deviation of each gauge's healthy readings (Eq. 17)."""
        return self.healthy(_STATISTICS_SAMPLES, np.random.default_rng([self.seed, 0])).std(axis=0)

    def chunks(self, count: int, size: int = 100_000) -> Iterator[Samples]:
        loads, faults = (np.random.default_rng([self.seed, stream]) for stream in (1, 2))
        for start in range(0, count, size):
            index = np.arange(start, min(start + size, count))
            offsets = self.damage.offsets(len(index), self.deviations, faults)
            readings = self.healthy(len(index), loads) + offsets * (index % 2)[:, None]
            yield Samples(readings, index % 2, _CYCLE[index % len(_CYCLE)])

    def samples(self, count: int) -> Samples:
        return next(self.chunks(count, count))
