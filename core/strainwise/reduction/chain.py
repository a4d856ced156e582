"""Solve a global model and its submodel one after the other, forward or by reciprocity."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy import sparse

from ..arrays import Floats, Ints, Sparse
from ..model import Forces, LoadCase, Model, Supports
from ..solver import Outputs, Results, Solver
from .condensation import Condensed, condense
from .submodel import Submodel


@dataclass(frozen=True, eq=False)
class Reciprocal:
    """The response to each gauge's row, applied as a load with the submodel's boundary held.

    `influence` (gauges, masters) is the reading per motion of each master, and `displacements`
    (gauges, nodes, 6) the reading per force inside the submodel.
    """

    influence: Floats
    displacements: Floats


@dataclass(frozen=True, eq=False)
class Chain:
    """A global `model` on its `supports`, driving a `submodel`."""

    solver: Solver
    model: Model
    submodel: Submodel
    supports: Supports

    @cached_property
    def masters(self) -> Ints:
        return self.submodel.masters(self.supports)

    @cached_property
    def drive(self) -> Sparse:
        """(masters, 6 global nodes): the masters' motion from the global one."""
        return self.submodel.interpolation[self.masters]

    def solve_global(self, cases: Sequence[LoadCase]) -> Floats:
        """Global displacements (cases, nodes, 6). A submodel with no boundary needs none."""
        if not len(self.masters):
            return np.zeros((len(cases), self.model.node_count, 6))
        return self.solver.solve(self.model, cases).displacements

    def at_masters(self, displacements: Floats) -> Floats:
        """The masters' motion (cases, masters) for global displacements."""
        return (self.drive @ displacements.reshape(len(displacements), -1).T).T

    def driven_cases(
        self, motions: Floats, cases: Sequence[LoadCase] | None = None
    ) -> list[LoadCase]:
        """Local cases for the masters' `motions`, with the inner loads of global `cases`."""
        if cases is None:
            inner = [self.submodel.localise(LoadCase("boundary", self.supports))] * len(motions)
        else:
            inner = [self.submodel.localise(case) for case in cases]
        return [
            replace(case, supports=Supports.on(self.masters, motion) + case.supports)
            for case, motion in zip(inner, motions, strict=True)
        ]

    def respond(self, motions: Floats, cases: Sequence[LoadCase] | None = None) -> Results:
        """Solve `driven_cases`. Each case's reactions start with those at the masters."""
        driven = self.driven_cases(motions, cases)
        return self.solver.solve(self.submodel.model, driven, Outputs(reactions=True))

    def solve_local(self, motions: Floats, cases: Sequence[LoadCase] | None = None) -> Floats:
        """The displacements of `respond`."""
        return self.respond(motions, cases).displacements

    def solve(self, cases: Sequence[LoadCase]) -> tuple[Floats, Floats]:
        """The global and the local displacements."""
        displacements = self.solve_global(cases)
        return displacements, self.solve_local(self.at_masters(displacements), cases)

    def reciprocal(self, rows: Sparse, motions: Floats | None = None) -> Reciprocal:
        """One local solve for each of the `rows` (gauges, 6 local nodes).

        The boundary is held, or given the `motions` (gauges, masters).
        """
        own = self.submodel.localise(LoadCase("", self.supports)).supports
        cases = as_cases(rows, Supports.on(self.masters) + own)
        if motions is not None:
            held = [Supports.on(self.masters, motion) + own for motion in motions]
            cases = [replace(case, supports=each) for case, each in zip(cases, held, strict=True)]
        results = self.solver.solve(self.submodel.model, cases, Outputs(reactions=True))
        influence = -np.array([reactions[: len(self.masters)] for reactions in results.reactions])
        return Reciprocal(influence, results.displacements)

    def reciprocal_global(self, reciprocal: Reciprocal) -> Floats:
        """(gauges, global nodes, 6): the reading per global force, by way of the boundary."""
        return self.solve_global(
            as_cases(sparse.csr_array(reciprocal.influence) @ self.drive, self.supports)
        )

    def condensed(self) -> Condensed:
        """The submodel's stiffness on the masters, with its own supports applied."""
        stiffness = self.solver.stiffness(self.submodel.model)
        free, driven = self.submodel.motions(self.supports)
        basis = free.basis[stiffness.dofs]
        return condense(basis.T @ (stiffness.matrix @ basis), driven)


def as_cases(rows: Sparse, supports: Supports) -> list[LoadCase]:
    rows = sparse.csr_array(rows)
    rows.eliminate_zeros()
    spans = zip(rows.indptr[:-1], rows.indptr[1:], strict=True)
    return [
        LoadCase(f"gauge {number}", supports, Forces(rows.indices[a:b], rows.data[a:b]))
        for number, (a, b) in enumerate(spans, 1)
    ]
