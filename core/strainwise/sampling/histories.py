"""The order in which a test rig applies its loads."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from scipy import sparse

from ..arrays import Floats, Ints, Sparse
from ..errors import InputError, suggest
from ..model import Supports
from .envelope import Envelope, RovingForce

STRESS_RATIO = 0.1  # valley over peak: the usual R of a fatigue test
PEAK_SHARES = (0.8, 1.0)  # of each load's range: a fatigue test runs near the top of the envelope
SINE_FREQUENCY = 1.1  # Hz; no divisor of the rate, so that the samples move through the cycle
SINE_RATE = 50.0  # rows per second
HOLD_RATE = 1.0  # rows per second, as in a static test
RAMP_ROWS = 10
HOLD_ROWS = 30  # longer than a ramp, so that most rows have a steady load


@dataclass(frozen=True, eq=False)
class LoadRanges:
    """A load envelope as plain numbers.

    Attributes
    ----------
    limits
        (loads, 2): the least and the greatest size of each load.
    places
        For each load, on how many unit loads it can act, one at a time; by default one each. The
        unit loads are numbered load by load.
    thermal
        The numbers of those loads that are a rise of temperature in kelvin.
    """

    limits: Floats
    places: Sequence[int] = ()
    thermal: Sequence[int] = ()

    def __post_init__(self) -> None:
        limits = np.array(self.limits, dtype=float)
        if limits.shape[1:] != (2,) or not len(limits) or not np.isfinite(limits).all():
            raise InputError("Give the limits as one pair [least, greatest] for each load.")
        places = tuple(self.places) or (1,) * len(limits)
        if len(places) != len(limits) or min(places) < 1:
            raise InputError(f"Give each of the {len(limits)} loads at least one place.")
        if not set(self.thermal) <= set(range(len(limits))):
            raise InputError(f"Number the thermal loads from 0 to {len(limits) - 1}.")
        object.__setattr__(self, "limits", limits)
        object.__setattr__(self, "places", places)

    @classmethod
    def of(cls, envelope: Envelope, thermal: Sequence[int] = ()) -> LoadRanges:
        """Those of an envelope: first its roving forces, then its cases."""
        limits = [f.limits for f in envelope.forces] + [case.limits for case in envelope.scaled]
        places = [len(force.nodes) for force in envelope.forces] + [1] * len(envelope.scaled)
        return cls(np.array(limits), places, thermal)

    @property
    def owners(self) -> Ints:
        """(unit loads,): the load to which each belongs."""
        return np.repeat(np.arange(len(self.limits)), self.places)

    @property
    def starts(self) -> Ints:
        """(loads,): the first unit load of each."""
        return np.cumsum(self.places) - self.places

    @property
    def extremes(self) -> Floats:
        """(loads,): the limit that is further from zero, with its sign."""
        low, high = self.limits.T
        return np.where(np.abs(low) > np.abs(high), low, high)

    def sizes(self, states: Floats | Sparse) -> Floats:
        """The size (rows, loads) of each load in `states` (rows, unit loads)."""
        return states @ np.eye(len(self.limits))[self.owners]

    def states(self, count: int, rng: np.random.Generator) -> Sparse:
        """Latin-hypercube states (count, unit loads), the same as the envelope's own."""
        loads = [
            RovingForce(np.arange(places), np.zeros(3), (low, high))
            for places, (low, high) in zip(self.places, self.limits, strict=True)
        ]
        return Envelope(Supports.on(np.arange(0)), loads, []).states(count, rng, stratified=True)

    def peak(self, rng: np.random.Generator) -> Floats:
        """A state (unit loads,) in which each load is near its extreme, at one of its places."""
        mildest = np.clip(0, self.limits.min(axis=1), self.limits.max(axis=1))
        shares = rng.uniform(*PEAK_SHARES, len(mildest))
        state, places = np.zeros(sum(self.places)), self.starts + rng.integers(self.places)
        state[places] = mildest + shares * (self.extremes - mildest)
        return state

    def largest(self, unit_readings: Floats) -> Floats:
        """The largest magnitude (gauges,) that `unit_readings` (unit loads, gauges) can sum to."""
        ends = self.limits[self.owners].T[:, :, None] * unit_readings
        highest = np.maximum.reduceat(ends.max(axis=0), self.starts).sum(axis=0)
        lowest = np.minimum.reduceat(ends.min(axis=0), self.starts).sum(axis=0)
        return np.maximum(highest, -lowest)


@dataclass(frozen=True, eq=False)
class History:
    """Load `states` (rows, unit loads), dense or sparse, that were sampled at a `rate` per second.

    Without a rate, each row is a reading at rest and there is no clock.
    """

    states: Floats | Sparse
    rate: float | None = None

    def __post_init__(self) -> None:
        if len(self.states.shape) != 2 or not self.states.shape[0]:
            raise InputError("A history needs states (rows, unit loads), with at least one row.")
        if self.rate is not None and not 0 < self.rate < np.inf:
            raise InputError("The rate of a history is a positive number of rows per second.")

    @property
    def times(self) -> Floats | None:
        """(rows,) in seconds from the first row, or None without a clock."""
        return None if self.rate is None else np.arange(self.states.shape[0]) / self.rate


def _varied(ranges: LoadRanges, peak: Floats, count: int, rng: np.random.Generator) -> History:
    return History(ranges.states(count, rng))


def _constant(ranges: LoadRanges, peak: Floats, count: int, rng: np.random.Generator) -> History:
    return History(_cycled(ranges, peak, np.arange(count) % 2))


def _sine(ranges: LoadRanges, peak: Floats, count: int, rng: np.random.Generator) -> History:
    phases = 2 * np.pi * SINE_FREQUENCY * np.arange(count) / SINE_RATE
    return History(_cycled(ranges, peak, (1 - np.cos(phases)) / 2), SINE_RATE)


def _holds(ranges: LoadRanges, peak: Floats, count: int, rng: np.random.Generator) -> History:
    """A roving force fades at one place while it grows at the next."""
    hold, within = np.divmod(np.arange(count), HOLD_ROWS + RAMP_ROWS)
    progress = np.maximum(within + 1 - HOLD_ROWS, 0) / (RAMP_ROWS + 1)
    levels = ranges.states(hold[-1] + 2, rng)
    before, after = levels[hold], levels[hold + 1]
    return History(sparse.csr_array(before + (after - before) * progress[:, None]), HOLD_RATE)


def _cycled(ranges: LoadRanges, peak: Floats, heights: Floats) -> Sparse:
    """States from the valley, at a height of 0, to the peak at 1. A temperature does not cycle."""
    steady = np.isin(ranges.owners, ranges.thermal)
    factors = STRESS_RATIO + (1 - STRESS_RATIO) * heights
    weights = sparse.csr_array(np.column_stack([factors, np.ones(len(factors))]))
    return weights @ sparse.csr_array(np.array([peak * ~steady, peak * steady]))


_MAKERS: dict[str, Callable[[LoadRanges, Floats, int, np.random.Generator], History]] = {
    "varied": _varied,
    "constant": _constant,
    "sine": _sine,
    "holds": _holds,
}
HISTORIES = tuple(_MAKERS)


def check_history(name: str) -> None:
    """Refuse a name that is not among `HISTORIES`."""
    if name not in HISTORIES:
        raise InputError(f"There is no load history '{name}'. {suggest(str(name), HISTORIES)}")


def load_history(
    name: str, ranges: LoadRanges, peak: Floats, count: int, rng: np.random.Generator
) -> History:
    """`count` rows of one of the `HISTORIES`. The cyclic ones go up to `peak` (unit loads,)."""
    check_history(name)
    if count < 1:
        raise InputError("A record needs at least one row.")
    return _MAKERS[name](ranges, peak, count, rng)
