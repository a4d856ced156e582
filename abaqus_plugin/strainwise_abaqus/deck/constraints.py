"""Ties, equations and supports in a flat deck.

Abaqus refuses a support on a degree of freedom that a constraint eliminates, and has no support in
a skew direction without turning the node's axes. So supports are moved to the independent degrees
of freedom. One that then still holds a combination of them acts on a *handle*: an extra node that
an equation makes equal to that combination.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from scipy import sparse

from strainwise.arrays import Ints, Sparse, groups, joined, length, mask_of
from strainwise.linalg import eliminate
from strainwise.model import FIRST_EDGE, Faces, Model, Supports, Tie, kinematics
from strainwise.model.kinematics import equations
from strainwise.model.ties import bonds, tie_equations

from .text import Names, real, wrapped

_NEGLIGIBLE = 1e-13


@dataclass(frozen=True, eq=False)
class Held:
    """Supports as a deck states them: ``u[dofs] = values @ supports.values``.

    Handles count on from the model's nodes. `motion` (6 nodes, 6 nodes and handles) then gives
    each degree of freedom from the independent ones; it is None where there is no handle.
    """

    dofs: Ints
    values: Sparse
    motion: Sparse | None = None


def hold(model: Model, supports: Supports) -> Held:
    """The supports on independent degrees of freedom and handles, without redundant ones."""
    motions = kinematics(model)
    free = eliminate(supports.rows(model.node_count) @ motions.basis)
    fixed = np.flatnonzero(~mask_of(free.independent, len(motions.dofs)))
    combined = abs(free.basis[fixed]).sum(axis=1) > _NEGLIGIBLE
    dofs, values = motions.dofs[fixed], free.particular[fixed]
    if not combined.any():
        return Held(dofs, values)
    dofs[combined] = 6 * (model.node_count + np.arange(combined.sum()))
    size = 6 * (model.node_count + combined.sum())
    own = _placing(fixed, dofs, (len(motions.dofs), size))
    rest = _placing(
        np.arange(len(free.independent)),
        motions.dofs[free.independent],
        (len(free.independent), size),
    )
    return Held(dofs, values, motions.basis @ (own + free.basis @ rest))


def _placing(rows: Ints, columns: Ints, shape: tuple[int, int]) -> Sparse:
    return sparse.csr_array((np.ones(len(rows)), (rows, columns)), shape=shape)


def constraint_lines(
    model: Model, motion: Sparse | None, nodes: Ints, elements: Ints, names: Names
) -> Iterator[str]:
    """*TIE for each tie that Abaqus would eliminate as we do, and *EQUATION for all else."""
    motions, size = kinematics(model), 6 * model.node_count
    pending = motions.active.copy()
    if motion is None:
        motion = motions.basis @ _placing(
            np.arange(len(motions.dofs)), motions.dofs, (len(motions.dofs), size)
        )
        for tie, dependent in _plain_ties(model):
            pending[dependent] = False
            yield from _tie_lines(model, tie, nodes, elements, names)
    dependent = np.flatnonzero(pending & (motion.diagonal() == 0))
    yield from _equation_lines(dependent, sparse.csr_array(motion)[dependent], nodes)


def _plain_ties(model: Model) -> Iterator[tuple[Tie, Ints]]:
    """Ties that go one way and form no chain, with the degrees of freedom that they eliminate."""
    size = 6 * model.node_count
    independent = mask_of(kinematics(model).dofs, size)
    claims = np.bincount(
        joined(part.dependent for each in model.constraints for part in equations(model, each)),
        minlength=size,
    )
    for tie in model.constraints:
        if not isinstance(tie, Tie) or not len(tie.main.faces):
            continue
        parts = list(tie_equations(model, tie))
        dependent = joined(part.dependent for part in parts)
        sources = np.setdiff1d(joined(part.dofs for part in parts), dependent)
        if (
            len(dependent)
            and np.isin(dependent // 6, model.nodes_of(tie.secondary)).all()
            and np.all((claims[dependent] == 1) & ~independent[dependent])
            and independent[sources].all()
        ):
            yield tie, dependent


def _tie_lines(model: Model, tie: Tie, nodes: Ints, elements: Ints, names: Names) -> Iterator[str]:
    """Only the nodes that are bonded are listed, so the tolerance just has to reach them all."""
    bonded = [bond for bond in bonds(model, tie) if len(bond.nodes)]
    reach = max(float(np.max(length(bond.gap) + 0.01 * bond.size)) for bond in bonded)
    name = names.new(tie.name, "TIE")
    secondary, main = (names.new(f"{name}-{role}", "NSET") for role in ("SECONDARY", "MAIN"))
    yield f"*NSET, NSET={secondary}"
    yield from wrapped(nodes[joined(bond.nodes for bond in bonded)].tolist())
    yield from (f"*SURFACE, TYPE=NODE, NAME={secondary}", f"{secondary},")
    surface = []
    labels = face_labels(model, tie.main.faces)
    for alike in groups(np.unique(labels, return_inverse=True)[1]):
        elset = names.new(f"{name}-{labels[alike[0]]}")
        yield f"*ELSET, ELSET={elset}"
        yield from wrapped(elements[tie.main.faces.elements[alike]].tolist())
        surface.append(f"{elset}, {labels[alike[0]]}")
    yield from (f"*SURFACE, TYPE=ELEMENT, NAME={main}", *surface)
    yield (
        f"*TIE, NAME={name}, TYPE=NODE TO SURFACE, ADJUST=NO, NO THICKNESS, "
        f"POSITION TOLERANCE={real(reach)}{'' if tie.rotations else ', NO ROTATION'}"
    )
    yield f"{secondary}, {main}"


def face_labels(model: Model, faces: Faces) -> list[str]:
    """S1 to S6 on solids; SPOS, SNEG and E1 to E4 on shells."""
    of_shells = ["SPOS", "SNEG", *(f"E{number}" for number in range(1, 7 - FIRST_EDGE))]
    return [
        of_shells[number] if shell else f"S{number + 1}"
        for number, shell in zip(faces.numbers, model.is_shell[faces.elements], strict=True)
    ]


def _equation_lines(dependent: Ints, rows: Sparse, nodes: Ints) -> Iterator[str]:
    if len(dependent):
        yield "*EQUATION"
    for dof, start, end in zip(dependent, rows.indptr, rows.indptr[1:], strict=False):
        terms = [(dof, -1.0), *zip(rows.indices[start:end], rows.data[start:end], strict=True)]
        written = [
            f"{nodes[at // 6]}, {at % 6 + 1}, {real(-weight)}"
            for at, weight in terms
            if abs(weight) > _NEGLIGIBLE
        ]
        yield str(len(written))
        yield from wrapped(written, 4)
