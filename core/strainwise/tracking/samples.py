"""Simulated loads with their readings, their ISF, and the errors of one random specimen each."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from ..arrays import Floats, Ints, dot
from ..strength import Margins, Sums
from .stations import neighbours
from .units import UnitLoads

_STATES = 3000
_REPEATS = 4  # places between two stations, and specimens, for each state
_PRELOAD_LEVELS = np.array([-1, -0.4, 0, 0.15, 0.35, 0.6, 1, 1.5])
_STEP = 1e-6


@dataclass(frozen=True, eq=False)
class Samples:
    """Load states of the envelope, in rows.

    Attributes
    ----------
    readings, errors
        (n, gauges) in microstrain: of the model, and what the specimen reads on top of that.
    level
        (n,): the largest of the loads, each as a share of the largest size in its range.
    levels, curves
        (levels,) and (n, levels): the ISF of the state when it is scaled to each level.
    isf_errors
        (n,): by what share the specimen's ISF exceeds the model's.
    linear
        (n, results): the size of each load; for each force, its size times its offset (3) from
        the middle of its box; then the probes and the stresses at the hot spots.
    limits, boxes
        (loads, 2) and (forces, 2, 3): the range of each size, and of each position.
    critical, places
        (n,): which of the `places` fails first, in words that name the mode as well.
    """

    readings: Floats
    errors: Floats
    level: Floats
    levels: Floats
    curves: Floats
    isf_errors: Floats
    linear: Floats
    limits: Floats
    boxes: Floats
    critical: Ints
    places: tuple[str, ...]

    def take(self, gauges: Ints) -> Samples:
        """The samples as some of the gauges read them."""
        return replace(self, readings=self.readings[:, gauges], errors=self.errors[:, gauges])

    def isf(self, scale: Floats | float = 1.0) -> Floats:
        """The model's ISF of each state, times `scale`."""
        below, share = bracket(self.levels, scale * self.level)
        rows = np.arange(len(below))
        return (1 - share) * self.curves[rows, below] + share * self.curves[rows, below + 1]


def bracket(levels: Floats, values: Floats) -> tuple[Ints, Floats]:
    """For linear interpolation: the level below each value, and the share of the one above."""
    below = np.searchsorted(levels[1:-1], values)
    return below, (values - levels[below]) / np.diff(levels)[below]


def draw_states(units: UnitLoads, count: int, rng: np.random.Generator) -> tuple[Sums, Sums]:
    """Random states, and the same with each force moved to a neighbouring station."""
    starts, limits = units.starts, units.limits
    here = rng.integers(np.diff(starts), size=(count, len(limits)))
    there = here.copy()
    for column, positions in enumerate(units.stations):
        near = neighbours(positions, units.problem.model.extent)
        there[:, column] = [near[own][rng.integers(len(near[own]))] for own in here[:, column]]
    sizes = rng.uniform(limits[:, 0], limits[:, 1], size=here.shape)
    return Sums(here + starts[:-1], sizes), Sums(there + starts[:-1], sizes)


def simulate(units: UnitLoads, stresses: Floats, rng: np.random.Generator) -> Samples:
    """Sample the envelope, with its forces on and between the stations.

    `stresses` (units, hot spots) are further linear results.
    """
    here, there = draw_states(units, _STATES, rng)
    level = np.abs(here.factors / np.abs(units.limits).max(axis=1)).max(axis=1)
    levels = np.array([-1.0, 0, 1]) if units.problem.preload is None else _PRELOAD_LEVELS
    scaled = [
        Sums(states.cases, states.factors * (to / level)[:, None])
        for to in levels
        for states in (here, there)
    ]
    margins = units.survey.margins(units.preloaded(Sums.join(scaled)))
    curves = margins.isf.reshape(len(levels), 2, -1).T
    rows = np.tile(np.arange(_STATES), _REPEATS)
    share = np.maximum(rng.uniform(-0.15, 0.5, (len(rows), 1)), 0)
    states = Sums(
        np.hstack([here.cases, there.cases])[rows],
        np.hstack([(1 - share) * here.factors[rows], share * there.factors[rows]]),
    )
    full = 2 * _STATES * int(np.flatnonzero(levels == 1)[0])
    errors, isf_errors = _as_built(units, states, margins, full + rows, rng)
    critical, places = _critical(units, margins, full + np.arange(_STATES))
    boxes = np.array([[p.min(axis=0), p.max(axis=0)] for p in units.stations]).reshape(-1, 2, 3)
    return Samples(
        states.of(units.readings),
        errors,
        level[rows],
        levels,
        (1 - share) * curves[rows, 0] + share * curves[rows, 1],
        isf_errors,
        states.of(np.hstack([_load_results(units, boxes), units.probes, stresses])),
        units.limits,
        boxes,
        critical[rows],
        places,
    )


def _critical(units: UnitLoads, margins: Margins, which: Ints) -> tuple[Ints, tuple[str, ...]]:
    points = margins.critical[which]
    place = {p: margins.points.place(units.problem.model, p) for p in np.unique(points)}
    words = [f"{place[p]}, by {margins.mode(s)}" for p, s in zip(points, which, strict=True)]
    places, critical = np.unique(words, return_inverse=True)
    return critical, tuple(places.tolist())


def _load_results(units: UnitLoads, boxes: Floats) -> Floats:
    """(units, loads + 3 forces): what each unit adds to the sizes and to the moments."""
    sizes = np.repeat(np.eye(len(units.limits)), np.diff(units.starts), axis=0)
    moments = np.zeros((len(sizes), len(boxes), 3))
    for force, (start, positions) in enumerate(zip(units.starts, units.stations, strict=False)):
        moments[start : start + len(positions), force] = positions - boxes[force].mean(axis=0)
    return np.hstack([sizes, moments.reshape(len(sizes), -1)])


def _as_built(
    units: UnitLoads, states: Sums, margins: Margins, which: Ints, rng: np.random.Generator
) -> tuple[Floats, Floats]:
    """The errors of the readings and of the ISF, for another specimen in each state.

    The moduli are taken to change the strain at the critical point as they change the readings.
    """
    readings = states.of(units.readings)
    moduli = rng.standard_normal((len(states), units.modulus_errors.shape[2]))
    errors = np.zeros_like(readings)
    for draw, effect in zip(moduli.T, np.moveaxis(units.modulus_errors, 2, 0), strict=True):
        errors += draw[:, None] * states.of(effect)
    stretch = dot(errors, readings) / np.maximum(dot(readings, readings), 1e-300)
    for effect in np.moveaxis(units.gauge_errors, 2, 0):
        errors += rng.standard_normal(errors.shape) * states.of(effect)
    stiffening = _stiffening(units, margins, which, units.problem.tolerances.modulus * moduli)
    return errors, stretch + stiffening


def _stiffening(units: UnitLoads, margins: Margins, which: Ints, changes: Floats) -> Floats:
    """The relative change of the ISF at unchanged strain, for relative `changes` of the moduli."""
    materials = units.problem.materials
    counts = [material.modulus_count for material in materials]
    starts = dict(zip((m.name for m in materials), np.cumsum([0, *counts]), strict=False))
    result = np.zeros(len(which))
    for criteria, places in margins.points.by_criteria(margins.critical[which]):
        stress, material = margins.stress[which[places]], criteria.material
        own = changes[places, starts[material.name] :][:, : material.modulus_count]
        before, after = criteria.by_mode(stress), criteria.by_mode(stress * (1 + _STEP * own))
        mode, row = before.argmax(axis=0), np.arange(len(places))
        on_stress = np.array([not entry.on_strain for entry in criteria.modes])[mode]
        change = (after - before)[mode, row] / np.maximum(before[mode, row], 1e-300)
        result[places] = on_stress * change / _STEP
    return result
