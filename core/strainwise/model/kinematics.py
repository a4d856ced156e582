"""Which degrees of freedom a model has, and how its constraints reduce them."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from weakref import WeakKeyDictionary

import numpy as np
from scipy import sparse

from ..arrays import Bools, Floats, Ints, Sparse, joined
from ..linalg import eliminate
from .constraints import Constraint, Coupling, Equations, Tie
from .loads import Supports, node_dofs
from .model import Model
from .motion import fitted_rotation, rigid_motion
from .ties import tie_equations


@dataclass(frozen=True, eq=False)
class Kinematics:
    """All displacements that the constraints allow: ``u = basis @ u[dofs]``.

    `active` marks the degrees of freedom that an element or a constraint uses.
    """

    basis: Sparse
    dofs: Ints
    active: Bools

    def held(self, supports: Supports) -> Kinematics:
        """The motions that remain when `supports` are at rest."""
        free = eliminate(supports.rows(len(self.active) // 6) @ self.basis)
        return Kinematics(self.basis @ free.basis, self.dofs[free.independent], self.active)


_KNOWN: WeakKeyDictionary[Model, Kinematics] = WeakKeyDictionary()


def kinematics(model: Model) -> Kinematics:
    """Eliminate the model's constraints. The result is remembered for as long as the model."""
    if model not in _KNOWN:
        parts = [part for constraint in model.constraints for part in equations(model, constraint)]
        active = np.zeros(6 * model.node_count, dtype=bool)
        for block in model.blocks:
            active.reshape(-1, 6)[block.nodes.ravel(), : block.dofs_per_node] = True
        active[joined(part.dofs for part in parts)] = True
        matrices = [part.matrix(model.node_count) for part in parts]
        rows = sparse.vstack([sparse.csr_array((0, len(active))), *matrices])
        free = eliminate(rows, joined(part.dependent for part in parts))
        used = np.flatnonzero(active[free.independent])
        _KNOWN[model] = Kinematics(free.basis[:, used], free.independent[used], active)
    return _KNOWN[model]


def equations(model: Model, constraint: Constraint) -> Iterator[Equations]:
    """Any constraint as linear equations."""
    if isinstance(constraint, Tie):
        yield from tie_equations(model, constraint)
    elif isinstance(constraint, Equations):
        yield constraint
    elif constraint.weights is None:
        yield _rigid(model, constraint)
    else:
        yield _distributing(model, constraint, constraint.weights / constraint.weights.sum())


def _rigid(model: Model, coupling: Coupling) -> Equations:
    nodes = coupling.nodes[coupling.nodes != coupling.reference]
    turns = model.on_shell.copy()
    turns[[c.reference for c in model.constraints if isinstance(c, Coupling)]] = True
    wanted = np.isin(np.arange(6), coupling.components) & ((np.arange(6) < 3) | turns[nodes, None])
    carry = rigid_motion(model.coordinates[nodes] - model.coordinates[coupling.reference])[wanted]
    sources = np.broadcast_to(node_dofs(np.array(coupling.reference)), carry.shape)
    return Equations.following(coupling.name, node_dofs(nodes)[wanted], sources, carry)


def _distributing(model: Model, coupling: Coupling, weights: Floats) -> Equations:
    points = model.coordinates[coupling.nodes]
    centre = weights @ points
    mean = [weights[:, None, None] * np.eye(3), fitted_rotation(points - centre, weights)]
    carried = rigid_motion(model.coordinates[coupling.reference] - centre) @ np.hstack(mean)
    components = np.array(coupling.components)
    terms = carried.swapaxes(0, 1).reshape(6, -1)[components]
    sources = np.broadcast_to(node_dofs(coupling.nodes, 3).ravel(), terms.shape)
    return Equations.following(coupling.name, 6 * coupling.reference + components, sources, terms)
