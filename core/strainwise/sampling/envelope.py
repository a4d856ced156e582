"""The loads that a part meets in service."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy import sparse

from ..arrays import Floats, Ints, Sparse, joined
from ..model import Forces, LoadCase, Supports, node_dofs


@dataclass(frozen=True, eq=False)
class RovingForce:
    """One force along a unit `direction`, on any one of the `nodes`, of any size in `limits`."""

    nodes: Ints
    direction: Floats
    limits: tuple[float, float]


@dataclass(frozen=True, eq=False)
class ScaledCase:
    """A load case, times any factor in `limits`."""

    case: LoadCase
    limits: tuple[float, float]


@dataclass(frozen=True, eq=False)
class Envelope:
    """Loads that act together, each of a uniformly distributed size.

    A load state is a vector of factors on the unit loads: first each node of each roving force,
    then each case.
    """

    supports: Supports
    forces: Sequence[RovingForce]
    scaled: Sequence[ScaledCase]

    @property
    def cases(self) -> list[LoadCase]:
        return [entry.case for entry in self.scaled]

    def unit_forces(self, node_count: int) -> Sparse:
        """The roving unit loads as rows (unit loads, 6 nodes)."""
        dofs = joined(node_dofs(force.nodes, 3) for force in self.forces)
        values = joined(
            (np.tile(force.direction, len(force.nodes)) for force in self.forces), float
        )
        starts = np.arange(0, len(dofs) + 1, 3)
        return sparse.csr_array((values, dofs, starts), shape=(len(starts) - 1, 6 * node_count))

    def force_cases(self, states: Floats, node_count: int) -> list[LoadCase]:
        """The roving part of each load state as a case."""
        rows = self.unit_forces(node_count)
        return [
            LoadCase(
                f"forces {number}", self.supports, Forces.from_vector(state[: rows.shape[0]] @ rows)
            )
            for number, state in enumerate(states, 1)
        ]

    def states(self, count: int, rng: np.random.Generator, stratified: bool = False) -> Sparse:
        """Random load states (count, unit loads); from a Latin hypercube if `stratified`."""
        entries: list[RovingForce | ScaledCase] = [*self.forces, *self.scaled]
        widths = np.array([len(force.nodes) for force in self.forces] + [1] * len(self.scaled))
        draws = rng.random((count, 2 * len(entries)))
        if stratified:  # each dimension has one draw in each of `count` equal strata
            draws = (draws + rng.permuted(np.indices(draws.shape)[0], axis=0)) / count
        low, high = np.transpose([entry.limits for entry in entries])
        columns = np.cumsum(widths) - widths + (draws[:, ::2] * widths).astype(int)
        sizes = low + (high - low) * draws[:, 1::2]
        starts = len(entries) * np.arange(count + 1)
        return sparse.csr_array(
            (sizes.ravel(), columns.ravel(), starts), shape=(count, widths.sum())
        )
