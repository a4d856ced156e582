"""Regular sets of load states: the paper's training cases, and the corners of the envelope."""

import numpy as np

from ..arrays import Ints
from ..strength import Sums
from .samples import draw_states
from .units import UnitLoads

LEVELS = 40
PAPER_CASES = 1240
_MOST_CORNERS = 20_000


def one_load(units: UnitLoads, load: int, stations: Ints) -> Sums:
    """One load alone, at each of its `stations` in turn, in 40 sizes over its range."""
    cases, sizes = np.zeros((2, len(stations) * LEVELS, len(units.limits)))
    cases[:, load] = np.repeat(units.starts[load] + stations, LEVELS)
    low, high = units.limits[load]
    sizes[:, load] = np.tile(np.linspace(low, high, LEVELS), len(stations))
    return Sums(cases.astype(int), sizes)


def training_cases(units: UnitLoads, rng: np.random.Generator) -> Sums:
    """The paper's grid of nodes and sizes for a single force; else as many random states."""
    given = units.problem.envelope
    if len(given.forces) != 1 or given.scaled:
        return draw_states(units, PAPER_CASES, rng)[0]
    own = np.isin(units.envelope.forces[0].nodes, given.forces[0].nodes)
    return one_load(units, 0, np.flatnonzero(own))


def corner_cases(units: UnitLoads, rng: np.random.Generator) -> Sums:
    """Every station with every load at an end of its range, or 20,000 such states at random."""
    counts = 2 * np.diff(units.starts)
    if np.prod(counts, dtype=float) <= _MOST_CORNERS:
        picks = np.indices(counts.tolist()).reshape(len(counts), -1).T
    else:
        picks = rng.integers(counts, size=(_MOST_CORNERS, len(counts)))
    return Sums(units.starts[:-1] + picks // 2, units.limits[np.arange(len(counts)), picks % 2])
