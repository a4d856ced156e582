"""A local model that the global one drives at its boundary."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
from scipy import sparse

from ..arrays import Floats, Ints, Sparse, mask_of
from ..errors import InputError
from ..meshing import SizeField, extract, refine
from ..model import Kinematics, LoadCase, Model, Supports, kinematics, node_dofs


@dataclass(frozen=True, eq=False)
class Submodel:
    """A local model, and how it hangs in its global one.

    Attributes
    ----------
    parents
        The global element that each local element lies in.
    boundary
        The local nodes on the cut.
    interpolation
        (6 local nodes, 6 global nodes): gives at least the boundary's motion from the global one.
    spread
        (6 local nodes, 6 global nodes): takes global nodal forces inside the region to local ones.
    localise
        Gives the supports and loads of a global case that act inside the region.
    coarse
        What a refined submodel was made from.
    snapped
        Puts the hanging nodes of moved coordinates back on their neighbours.
    """

    model: Model
    parents: Ints
    boundary: Ints
    interpolation: Sparse
    spread: Sparse
    localise: Callable[[LoadCase], LoadCase]
    coarse: tuple[Submodel, SizeField] | None = None
    snapped: Callable[[Floats], Floats] = np.asarray

    def motions(self, supports: Supports) -> tuple[Kinematics, Ints]:
        """The motions that global `supports` leave, and which of them the boundary drives."""
        free = kinematics(self.model).held(self.localise(LoadCase("", supports)).supports)
        touched = free.basis[node_dofs(self.boundary).ravel()]
        touched.data[np.abs(touched.data) < 1e-12] = 0
        return free, np.unique(touched.nonzero()[1])

    def masters(self, supports: Supports) -> Ints:
        """The driven degrees of freedom: neither supported nor eliminated by a constraint."""
        free, driven = self.motions(supports)
        return free.dofs[driven]

    def within(self, elements: Ints) -> Submodel:
        """Some of the elements, as a submodel that this one drives."""
        inner = cut(self.model, elements)
        driven = inner.interpolation[::6, ::6] @ mask_of(self.boundary, self.model.node_count)
        return replace(
            inner,
            parents=self.parents[inner.parents],
            boundary=np.union1d(inner.boundary, np.flatnonzero(driven)),
            localise=lambda case: inner.localise(self.localise(case)),
        )

    def refined(self, size: SizeField) -> Submodel:
        """The same submodel on a finer mesh of quadratic elements."""
        if self.coarse:  # a mesh with hanging nodes cannot be refined, so start again
            coarse, earlier = self.coarse
            return coarse.refined(lambda *edge: np.minimum(earlier(*edge), size(*edge)))
        refinement = refine(self.model, size, straight=self.boundary)
        keep = sparse.eye_array(6 * refinement.model.node_count, 6 * self.model.node_count)
        return Submodel(
            refinement.model,
            self.parents[refinement.parents],
            refinement.nodes(self.boundary),
            refinement.motion() @ self.interpolation,
            keep @ self.spread,
            lambda case: refinement.case(self.localise(case)),
            (self, size),
            refinement.mesh.snapped,
        )


def elements_in_box(model: Model, low: Floats, high: Floats) -> Ints:
    """The elements whose centres lie in the box with the given opposite corners."""
    low, high = np.minimum(low, high), np.maximum(low, high)
    slack = 1e-9 * model.extent
    inside = np.all((model.centres >= low - slack) & (model.centres <= high + slack), axis=1)
    if not inside.any():
        span = model.coordinates.min(axis=0).tolist(), model.coordinates.max(axis=0).tolist()
        raise InputError(
            f"No element lies in the region's box. The model spans {span[0]} to {span[1]}."
        )
    return np.flatnonzero(inside)


def cut(model: Model, elements: Ints) -> Submodel:
    """Cut `elements` out of the global mesh.

    The boundary is where they shared nodes or constraints with the rest, so free edges stay free.
    """
    if not len(elements):
        raise InputError("The region holds no shell or solid element. Choose another set.")
    part = extract(model, elements)
    dofs = node_dofs(part.nodes).ravel()
    shape = (len(dofs), 6 * model.node_count)
    select = sparse.csr_array((np.ones(len(dofs)), dofs, np.arange(len(dofs) + 1)), shape)
    boundary = np.flatnonzero(part.severed)
    return Submodel(part.model, np.unique(elements), boundary, select, select, part.case)
