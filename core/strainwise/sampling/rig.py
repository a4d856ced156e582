"""A simulated test rig: one part, its gauges and its logger, with chosen imperfections."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from copy import deepcopy
from dataclasses import dataclass, replace

import numpy as np

from ..arrays import Floats
from ..errors import InputError, suggest
from .histories import History, LoadRanges, load_history
from .logger_errors import WANDER_SHARE, Scan, Wander, with_gaps, with_new_zeros, with_spikes
from .noise import DRIFT_ROWS, Noise, disturbed
from .part_errors import (
    DAY,
    ROOM_TEMPERATURE,
    Curvature,
    Hysteresis,
    ModelError,
    Warming,
    daily_rises,
)

IMPERFECTIONS = (
    "model",
    "curvature",
    "hysteresis",
    "lag",
    "temperature",
    "wander",
    "spikes",
    "zeros",
    "gaps",
)
LOAD_CELL_NOISE = 5e-4  # of a load's extreme, as for a good load cell that is sized to the test
THERMOMETER_NOISE = 0.05  # K
UNTIMED_SPAN = DAY / 3  # seconds: a record without a clock is one shift's work


@dataclass(frozen=True, eq=False)
class RigRecord:
    """One simulated file.

    Attributes
    ----------
    strains
        (rows, gauges) in microstrain; NaN where a cell is empty.
    times
        (rows,) in seconds from the first row, or None without a clock.
    loads
        (rows, loads): the size of each load as its load cell reads it, in the units of its range.
    temperature
        (rows,): that of the air in °C, as a thermometer reads it.
    """

    strains: Floats
    times: Floats | None
    loads: Floats
    temperature: Floats


def imperfection_set(names: str | Iterable[str]) -> frozenset[str]:
    """The `IMPERFECTIONS` that one name or several stand for; "all" stands for every one."""
    given, known = [names] if isinstance(names, str) else list(names), (*IMPERFECTIONS, "all")
    for name in given:
        if name not in known:
            raise InputError(f"There is no imperfection '{name}'. {suggest(str(name), known)}")
    return frozenset(IMPERFECTIONS if "all" in given else given)


@dataclass(frozen=True, eq=False)
class Rig:
    """What all records of one specimen share. Make it with `Rig.draw`.

    Every property is drawn, but only the `imperfections` act. So the same seeds give the same
    loads, noise and other imperfections when one is added or left out. `peak` (unit loads,) is the
    load state of the cyclic histories.

    Examples
    --------
    >>> healthy = np.array([[10.0, -4.0, 6.0], [1.0, 8.0, -3.0]])  # two loads, three gauges
    >>> rig = Rig.draw("all", healthy, LoadRanges(np.array([[0, 100], [-50, 50]])), Noise(2, 3), 0)
    >>> rig.record(healthy, 400, np.random.default_rng(1), "sine").strains.shape
    (400, 3)
    """

    imperfections: frozenset[str]
    ranges: LoadRanges
    noise: Noise
    peak: Floats
    model: ModelError
    curvature: Curvature
    hysteresis: Hysteresis
    warming: Warming
    scan: Scan
    wander: Wander

    @classmethod
    def draw(
        cls,
        imperfections: str | Iterable[str],
        healthy: Floats,
        ranges: LoadRanges,
        noise: Noise,
        seed: int | Sequence[int] | np.random.Generator,
    ) -> Rig:
        """The rig of a part whose model reads `healthy` (unit loads, gauges), in µε per unit."""
        names, healthy = imperfection_set(imperfections), np.asarray(healthy, dtype=float)
        if healthy.ndim != 2 or len(healthy) != sum(ranges.places) or not healthy.size:
            raise InputError(
                f"The healthy readings have the shape {healthy.shape}. Give one row for each of "
                f"the {sum(ranges.places)} unit loads, and one column for each gauge."
            )
        if not np.isfinite(healthy).all():
            raise InputError("The healthy readings must all be finite numbers.")
        rng, gauges = np.random.default_rng(seed), healthy.shape[1]
        return cls(
            names,
            ranges,
            noise,
            ranges.peak(rng),
            ModelError.draw(healthy, ranges, rng),
            Curvature.draw(len(ranges.limits), gauges, rng),
            Hysteresis.draw(ranges.largest(healthy), rng),
            Warming.draw(gauges, rng),
            Scan.draw(gauges, rng),
            Wander.draw(gauges, rng),
        )

    def record(
        self,
        unit_readings: Floats,
        count: int,
        rng: np.random.Generator,
        history: str = "varied",
    ) -> RigRecord:
        """A file of `count` rows under one of the `HISTORIES`.

        `unit_readings` (unit loads, gauges) are the model's, in µε per unit, with any damage.
        """
        loading = load_history(history, self.ranges, self.peak, count, rng)
        return self.follow(unit_readings, loading, rng)

    def follow(
        self, unit_readings: Floats, history: History, rng: np.random.Generator
    ) -> RigRecord:
        """As `record`, but under any given history."""
        unit_readings = np.asarray(unit_readings, dtype=float)
        self._check(unit_readings, history)
        # Seeded from a copy, so that `rng` gives the same noise as it does to `disturbed` alone.
        air, meters, logger = np.random.default_rng(deepcopy(rng).integers(2**63)).spawn(3)
        sizes = self.ranges.sizes(history.states)
        swing = self._swing(history, air)
        rises = swing + sizes[:, list(self.ranges.thermal)].sum(axis=1)
        strains = self._strains(unit_readings, history, swing, rises)
        cells = LOAD_CELL_NOISE * self.ranges.extremes * meters.standard_normal(sizes.shape)
        return RigRecord(
            self._logged(strains, history.rate, rng, logger),
            history.times,
            sizes + cells,
            ROOM_TEMPERATURE + rises + THERMOMETER_NOISE * meters.standard_normal(len(rises)),
        )

    def _check(self, unit_readings: Floats, history: History) -> None:
        shape = (len(self.peak), len(self.scan.delays))
        if unit_readings.shape != shape or history.states.shape[1] != shape[0]:
            raise InputError(
                f"This rig has {shape[0]} unit loads and {shape[1]} gauges, but the readings have "
                f"the shape {unit_readings.shape} and the states {history.states.shape}."
            )

    def _swing(self, history: History, rng: np.random.Generator) -> Floats:
        """What the time of day and the weather add to the temperature (rows,)."""
        rows, times = history.states.shape[0], history.times
        if "temperature" not in self.imperfections:
            return np.zeros(rows)
        return daily_rises(np.linspace(0, UNTIMED_SPAN, rows) if times is None else times, rng)

    def _strains(
        self, unit_readings: Floats, history: History, swing: Floats, rises: Floats
    ) -> Floats:
        """What the gauges sense."""
        chosen, ranges = self.imperfections, self.ranges
        if "model" in chosen:
            unit_readings = self.model.applied(unit_readings, ranges)
        strains = history.states @ unit_readings
        if "temperature" in chosen and len(ranges.thermal):  # the day heats the part as a load does
            strains = strains + np.outer(swing, unit_readings[ranges.starts[ranges.thermal[0]]])
        if "curvature" in chosen:
            extremes = np.where(ranges.extremes == 0, 1, ranges.extremes)
            strains = self.curvature.applied(strains, ranges.sizes(history.states) / extremes)
        if "hysteresis" in chosen:
            strains = self.hysteresis.applied(strains)
        if "temperature" in chosen:
            strains = self.warming.applied(strains, rises)
        return strains

    def _logged(
        self,
        strains: Floats,
        rate: float | None,
        noise_rng: np.random.Generator,
        faults_rng: np.random.Generator,
    ) -> Floats:
        """What the logger writes."""
        chosen, noise = self.imperfections, self.noise
        wander, spikes, zeros, gaps = faults_rng.spawn(4)
        if "lag" in chosen and rate:
            strains = self.scan.applied(strains)
        if "wander" in chosen:
            size = noise.noise * np.sqrt(WANDER_SHARE)
            strains = strains + size * self.wander.series(len(strains), wander)
            noise = replace(noise, noise=noise.noise * np.sqrt(1 - WANDER_SHARE))
        drift_rows = noise.drift_time * rate if noise.drift_time and rate else DRIFT_ROWS
        strains = disturbed(strains, noise, noise_rng, drift_rows)
        if "spikes" in chosen:
            strains = with_spikes(strains, spikes)
        if "zeros" in chosen:
            strains = with_new_zeros(strains, zeros)
        return with_gaps(strains, gaps) if "gaps" in chosen else strains
