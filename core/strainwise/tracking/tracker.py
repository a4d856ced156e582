"""Estimate from readings in which gauges may be missing."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field, fields, replace
from functools import cached_property

import numpy as np

from ..arrays import Bools, Floats, groups, unit
from ..channels.points import ABSURD, Points
from ..errors import InputError
from .estimator import Estimates, Estimator, Status
from .fatigue import HotSpot
from .fitting import fit_estimator
from .network import Network
from .samples import Samples

_MOST_GAUGE_SETS = 16


@dataclass(frozen=True, eq=False)
class Tracker:
    """The load estimator of a run, with the names of what it reads and gives.

    `Estimates.others` holds the `probes`, then the stress at the `spots`. With a `network`, the ISF
    of complete readings is the paper's network's, and has no interval. With `points`, the
    estimators read the channels of those.
    """

    gauges: tuple[str, ...]
    loads: tuple[str, ...]
    probes: tuple[str, ...]
    spots: tuple[HotSpot, ...]
    noise: float
    estimator: Estimator
    read_samples: Callable[[], Samples]
    network: Network | None = None
    points: Points | None = None
    _spares: dict[bytes, Estimator | None] = field(default_factory=dict)

    @cached_property
    def samples(self) -> Samples:
        return self.read_samples()

    def estimate(self, readings: Floats) -> Estimates:
        """Estimate from `readings` (n, gauges) in microstrain, with NaN for a missing one.

        An estimator is fitted for each set of working gauges, up to 16 sets.
        """
        readings = np.asarray(readings, dtype=float)
        if readings.ndim != 2 or readings.shape[1] != len(self.gauges):
            raise InputError(
                f"Give readings of shape (rows, {len(self.gauges)}), not {readings.shape}."
            )
        readings = self._channels(readings)
        present = np.abs(readings) < ABSURD
        estimates = self.estimator.estimate(np.where(present, readings, 0))
        if self.network:
            none = np.full((2, len(readings)), np.nan)
            isf = np.maximum(self.network.predict(np.where(present, readings, 0)), 0)
            estimates = replace(estimates, isf=isf, low=none[0], high=none[1])
        broken = np.flatnonzero(~present.all(axis=1))
        for which in groups(np.unique(present[broken], axis=0, return_inverse=True)[1].ravel()):
            rows, working = broken[which], present[broken[which[0]]]
            spare = self._spare(working)
            own = spare.estimate(readings[rows][:, working]) if spare else None
            for entry in fields(estimates):
                blank = Status.TOO_FEW_GAUGES if entry.name == "status" else np.nan
                getattr(estimates, entry.name)[rows] = getattr(own, entry.name, blank)
        return estimates

    def _channels(self, readings: Floats) -> Floats:
        return self.points.pooled(readings)[0] if self.points else readings

    def _spare(self, working: Bools) -> Estimator | None:
        key = working.tobytes()
        if key not in self._spares and len(self._spares) < _MOST_GAUGE_SETS:
            samples = self.samples.take(np.flatnonzero(working))
            felt = np.abs(samples.readings).max(initial=0) > self.noise
            rng = np.random.default_rng(0)
            self._spares[key] = fit_estimator(samples, self.noise, rng) if felt else None
        return self._spares.get(key)

    def critical_place(self, reading: Floats) -> str:
        """The element, ply and mode that fail first under the sample most like a reading."""
        (reading,) = self._channels(reading[None])
        present = np.abs(reading) < ABSURD
        likeness = unit(self.samples.readings[:, present]) @ reading[present]
        return self.samples.places[self.samples.critical[likeness.argmax()]]

    @property
    def columns(self) -> list[str]:
        """The names of the values in `table`."""
        return column_names(len(self.loads), len(self.estimator.boxes), self.probes)

    def table(self, estimates: Estimates) -> Floats:
        """The estimates side by side, (n, columns)."""
        probes = estimates.others[:, : len(self.probes)]
        positions = estimates.positions.reshape(len(probes), 3 * len(self.estimator.boxes))
        return np.column_stack(
            [estimates.isf, estimates.low, estimates.high, estimates.sizes, positions, probes]
        )


def column_names(loads: int, forces: int, probes: tuple[str, ...] = ()) -> list[str]:
    """Several loads are numbered from 1, the roving forces first."""
    suffixes = [f"_{number}" * (loads > 1) for number in range(1, loads + 1)]
    positions = [axis + suffix for suffix in suffixes[:forces] for axis in "xyz"]
    return ["isf", "isf_low", "isf_high", *("load" + s for s in suffixes), *positions, *probes]
