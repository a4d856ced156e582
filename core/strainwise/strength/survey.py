"""The largest ISF of a model under many sums of a few unit cases.

The ISF of a sum is at most the sum of the ISFs. A point whose sum lies below an ISF that is already
known cannot be critical, so most points are discarded unseen and the result stays exact.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy import sparse

from ..arrays import Floats, Ints, Sparse, joined
from ..model import LoadCase, Model
from ..solver import Outputs, Solver
from .points import Points, Rules, layers_of, materials_of

_JOB_BYTES = 600e6
_PAIRS_AT_ONCE = 1_000_000
_TIE = 1 + 1e-12


@dataclass(frozen=True, eq=False)
class Sums:
    """Load states: each row adds the unit `cases` (n, terms), times `factors` (n, terms)."""

    cases: Ints
    factors: Floats

    @classmethod
    def each(cls, count: int) -> Sums:
        """Each of `count` cases by itself."""
        return cls(np.arange(count)[:, None], np.ones((count, 1)))

    @classmethod
    def join(cls, parts: Sequence[Sums]) -> Sums:
        return cls(np.vstack([p.cases for p in parts]), np.vstack([p.factors for p in parts]))

    def __len__(self) -> int:
        return len(self.cases)

    def __getitem__(self, which: Ints | slice) -> Sums:
        return Sums(self.cases[which], self.factors[which])

    def matrix(self, count: int) -> Sparse:
        """The factors as a matrix (n, `count` cases)."""
        starts = self.cases.shape[1] * np.arange(len(self) + 1)
        return sparse.csr_array(
            (self.factors.ravel(), self.cases.ravel(), starts), (len(self), count)
        )

    def of(self, values: Floats) -> Floats:
        """The sums (n, ...) of `values` (cases, ...)."""
        sums = self.matrix(len(values)) @ values.reshape(len(values), -1)
        return sums.reshape(len(self), *values.shape[1:])

    def bounded(self, bounds: Floats) -> Iterator[tuple[Ints, Floats]]:
        """Rows in turn, with their bounds (rows, places) from `bounds` (2, cases, places)."""
        signed = Sums(self.cases + bounds.shape[1] * (self.factors < 0), np.abs(self.factors))
        flat = np.ascontiguousarray(bounds).reshape(-1, bounds.shape[2])
        step = max(_PAIRS_AT_ONCE // bounds.shape[2], 1)
        for start in range(0, len(self), step):
            rows = np.arange(start, min(start + step, len(self)))
            yield rows, signed[rows].of(flat)

    def stress(self, points: Points, which: Ints) -> Floats:
        """The stress (n, 6) of each state at its own one of the `points`."""
        return np.einsum("nk,nks->ns", self.factors, points.stress[self.cases, which[:, None]])


@dataclass(frozen=True, eq=False)
class Margins:
    """For each state: its `isf`, which of the `points` is `critical`, and the `stress` there."""

    isf: Floats
    critical: Ints
    stress: Floats
    points: Points

    def mode(self, state: int) -> str:
        """The name of the mode that fails first."""
        criteria = self.points.criteria[self.points.kinds[self.critical[state]]]
        return criteria.modes[criteria.by_mode(self.stress[state]).argmax()].name


class Survey:
    """Solves unit `cases`, and keeps a bound on each one's ISF in each of the `elements`.

    `watch` is given the cases and displacements of each job. Where the stresses of all elements
    do not fit in memory, those of the few that matter are solved for again.
    """

    def __init__(
        self,
        solver: Solver,
        model: Model,
        cases: Sequence[LoadCase],
        rules: Rules,
        elements: Ints,
        watch: Callable[[Sequence[LoadCase], Floats], None] | None = None,
    ) -> None:
        self.solver, self.model, self.cases, self.rules = solver, model, cases, rules
        judged = [len(layers_of(block, rules)) for block in model.blocks]
        counts = np.array(judged)[model.block_of(np.unique(elements))]
        self.elements, self.point_count = np.unique(elements)[counts > 0], int(counts.sum())
        bounds = []
        for job, displacements, points in self._jobs(self.elements):
            if watch:
                watch(job, displacements)
            starts = np.searchsorted(points.elements, self.elements)
            bounds.append(np.maximum.reduceat(points.bounds(), starts, axis=2))
        self.bounds = np.concatenate(bounds, axis=1)
        self._all = points if len(bounds) == 1 else None

    def _jobs(self, elements: Ints) -> Iterator[tuple[Sequence[LoadCase], Floats, Points]]:
        plies = [len(materials_of(block)) for block in self.model.blocks]
        values = 48 * np.array(plies)[self.model.block_of(elements)].sum()
        size = max(int(_JOB_BYTES / (8 * (values + 6 * self.model.node_count))), 1)
        for start in range(0, len(self.cases), size):
            job = self.cases[start : start + size]
            results = self.solver.solve(self.model, job, Outputs(plies=elements))
            yield job, results.displacements, Points.of(self.model, self.rules, results.plies)

    def points(self, elements: Ints) -> Points:
        """The points of some elements, under all cases."""
        if self._all is not None:
            return self._all[np.flatnonzero(np.isin(self._all.elements, elements))]
        parts = [points for _, _, points in self._jobs(np.unique(elements))]
        return replace(parts[0], stress=np.concatenate([part.stress for part in parts]))

    def margins(self, states: Sums) -> Margins:
        """The largest ISF of each state."""
        likeliest = np.unique(joined(b.argmax(axis=1) for _, b in states.bounded(self.bounds)))
        first = _search(states, self.points(self.elements[likeliest]))
        rivals = np.zeros(len(self.elements), dtype=bool)
        for rows, bounds in states.bounded(self.bounds):
            rivals |= np.any(bounds > _TIE * first.isf[rows, None], axis=0)
        if not np.delete(rivals, likeliest).any():
            return first
        rivals[likeliest] = True
        return _search(states, self.points(self.elements[rivals]))


def _search(states: Sums, points: Points) -> Margins:
    isf, critical = np.zeros(len(states)), np.zeros(len(states), dtype=int)
    for rows, bounds in states.bounded(points.bounds()):
        critical[rows] = bounds.argmax(axis=1)
        isf[rows] = _isf(states[rows], points, critical[rows])
        row, point = np.nonzero(bounds > _TIE * isf[rows, None])
        values = _isf(states[rows[row]], points, point)
        np.maximum.at(isf, rows[row], values)
        won = values == isf[rows[row]]
        critical[rows[row[won]]] = point[won]
    return Margins(isf, critical, states.stress(points, critical), points)


def _isf(states: Sums, points: Points, which: Ints) -> Floats:
    stress, values = states.stress(points, which), np.empty(len(which))
    for criteria, places in points.by_criteria(which):
        values[places] = criteria.isf(stress[places])
    return values
