"""Refine a model locally, keeping its constraints, supports and loads."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np
from scipy import sparse

from ..arrays import Bools, Floats, Ints, Sparse, joined, mask_of, unit
from ..model import (
    FIRST_EDGE,
    Block,
    Constraint,
    Coupling,
    Equations,
    Faces,
    LoadCase,
    Model,
    Pressure,
    Supports,
    Surface,
    Tie,
)
from ..model.elements import sizes
from ..model.ties import DEFAULT_TOLERANCE
from .curvature import curved_cells
from .nodes import hanging, point_keys
from .subdivision import Leaves, SizeField, subdivide


@dataclass(frozen=True, eq=False)
class Refinement:
    """A refined model without steps. The coarse nodes keep their indices.

    Attributes
    ----------
    parents
        The coarse element that each element came from.
    prolongation
        (nodes, coarse nodes): interpolates a coarse nodal field.
    faces, coarse_faces
        Each face that lies on a face of its parent, and that one.
    hangers
        (nodes, nodes): the identity, except that a hanging node follows its larger neighbour.
    """

    model: Model
    parents: Ints
    prolongation: Sparse
    faces: Faces
    coarse_faces: Faces
    hangers: Sparse

    @property
    def hanging(self) -> Bools:
        return self.hangers.diagonal() == 0

    def nodes(self, coarse: Ints) -> Ints:
        """The given nodes, and the new ones that lie between them only."""
        outside = ~mask_of(coarse, self.prolongation.shape[1])
        return np.flatnonzero(abs(self.prolongation) @ outside == 0)

    def elements(self, coarse: Ints) -> Ints:
        return np.flatnonzero(np.isin(self.parents, coarse))

    def surface(self, surface: Surface) -> Surface:
        faces = self.faces[np.isin(self.coarse_faces.keys, surface.faces.keys)]
        return Surface(faces, self.nodes(surface.nodes))

    def supports(self, supports: Supports) -> Supports:
        parts = []
        for component in range(6):
            part = supports[supports.dofs % 6 == component]
            nodes = self.nodes(part.dofs // 6)
            nodes = nodes[~self.hanging[nodes]]
            weights = self.prolongation[nodes][:, part.dofs // 6]
            parts.append(
                Supports(
                    6 * nodes + component, weights @ part.values, unit(weights @ part.directions)
                )
            )
        return sum(parts[1:], parts[0])

    def case(self, case: LoadCase) -> LoadCase:
        keys, inverse = np.unique(case.pressure.faces.keys, return_inverse=True)
        loaded = np.isin(self.coarse_faces.keys, keys)
        values = np.bincount(inverse, case.pressure.values)[
            np.searchsorted(keys, self.coarse_faces.keys[loaded])
        ]
        return replace(
            case,
            supports=self.supports(case.supports),
            pressure=Pressure(self.faces[loaded], values),
            body_forces=tuple(
                replace(b, elements=self.elements(b.elements)) for b in case.body_forces
            ),
            temperature=None if case.temperature is None else self.prolongation @ case.temperature,
        )

    def snapped(self, coordinates: Floats) -> Floats:
        """The coordinates with each hanging node put back on its neighbour."""
        for _ in range(16):
            coordinates = self.hangers @ coordinates
        return coordinates


def refine(model: Model, size: SizeField, straight: Ints | None = None) -> Refinement:
    """Halve elements until they are as small as `size` asks.

    New nodes follow the curved surface that the mesh stands for, except between the `straight`
    nodes. Where a small element meets a larger one, equations tie its extra nodes.
    """
    cells = curved_cells(
        model, mask_of(joined([] if straight is None else [straight]), model.node_count)
    )
    leaves = [subdivide(b.shape, part, size) for b, part in zip(model.blocks, cells, strict=True)]
    keys, numbers, connectivity = _number_nodes(model, leaves)
    fine, prolongation = _fine_mesh(model, cells, leaves, connectivity)
    equations, hangers = _hanging_equations(model, fine, leaves, keys, numbers)
    parents = joined(start + part.roots for start, part in zip(model.starts, leaves, strict=False))
    result = Refinement(fine, parents, prolongation, *_faces(model, fine, leaves), hangers)
    fine = replace(
        fine,
        coordinates=result.snapped(fine.coordinates),
        node_sets={name: result.nodes(members) for name, members in model.node_sets.items()},
        element_sets={
            name: result.elements(members) for name, members in model.element_sets.items()
        },
        surfaces={name: result.surface(surface) for name, surface in model.surfaces.items()},
        constraints=(*equations, *(_constraint(model, result, c) for c in model.constraints)),
        supports=result.supports(model.supports),
    )
    return replace(result, model=fine)


def _number_nodes(model: Model, leaves: list[Leaves]) -> tuple[Ints, Ints, list[Ints]]:
    """The sorted keys of all nodes, the node of each key, and each block's connectivity."""
    old, new = [], []
    for block, part in zip(model.blocks, leaves, strict=True):
        whole = Leaves(
            block.shape, np.arange(len(block)), np.tile(block.shape.corners, (len(block), 1, 1))
        )
        old.append(point_keys(block, whole, block.shape.nodes))
        new.append(point_keys(block, part, block.shape.nodes))
    keys = np.unique(np.concatenate([part.ravel() for part in new]))
    numbers = np.full(len(keys), -1)
    for block, part in zip(model.blocks, old, strict=True):
        numbers[np.searchsorted(keys, part)] = block.nodes
    numbers[numbers < 0] = model.node_count + np.arange(np.sum(numbers < 0))
    return keys, numbers, [numbers[np.searchsorted(keys, part)] for part in new]


def _fine_mesh(
    model: Model, cells: list[Floats], leaves: list[Leaves], connectivity: list[Ints]
) -> tuple[Model, Sparse]:
    count = max(model.node_count, *(nodes.max() + 1 for nodes in connectivity))
    coordinates = np.resize(model.coordinates, (count, 3))
    instances = np.resize(model.node_instances, count)
    known = np.arange(count) < model.node_count
    prolongation = sparse.eye_array(count, model.node_count, format="csr")
    blocks, label = [], max(int(block.labels.max()) for block in model.blocks) + 1
    for block, cell, part, nodes in zip(model.blocks, cells, leaves, connectivity, strict=True):
        weights = block.shape.functions(part.natural(block.shape.nodes))
        weights[np.abs(weights) < 1e-12] = 0
        fresh, first = np.unique(nodes, return_index=True)
        fresh, (leaf, place) = fresh[~known[fresh]], np.divmod(first[~known[fresh]], nodes.shape[1])
        sources = block.nodes[part.roots[leaf]]
        coordinates[fresh] = part.positions(cell, block.shape.nodes)[leaf, place]
        instances[fresh], known[fresh] = instances[sources[:, 0]], True
        prolongation += _rows(fresh, sources, weights[leaf, place], prolongation.shape)
        child = block.take(part.roots)
        directors = None if child.directors is None else unit(weights @ child.directors)
        labels = np.where(
            np.diff(part.roots, prepend=-1), child.labels, label + np.arange(len(child))
        )
        blocks.append(replace(child, nodes=nodes, labels=labels, directors=directors))
        label += len(child)
    labels = np.append(
        model.node_labels, model.node_labels.max() + 1 + np.arange(count - model.node_count)
    )
    fine = Model(coordinates, tuple(blocks), labels, instances, model.instances)
    return replace(
        fine, unsupported=model.unsupported, files=model.files, source=model.source
    ), prolongation


def _rows(nodes: Ints, sources: Ints, weights: Floats, shape: tuple[int, int]) -> Sparse:
    row, column = np.nonzero(weights)
    return sparse.csr_array((weights[row, column], (nodes[row], sources[row, column])), shape)


def _hanging_equations(
    model: Model, fine: Model, leaves: list[Leaves], keys: Ints, numbers: Ints
) -> tuple[list[Equations], Sparse]:
    pieces = list(zip(model.blocks, fine.blocks, leaves, strict=True))
    split = joined(block.nodes[np.bincount(part.roots) > 1] for block, _, part in pieces)
    near, taken = mask_of(split, model.node_count), np.zeros(fine.node_count, dtype=bool)
    equations, hangers = [], sparse.csr_array((fine.node_count,) * 2)
    for block, child, part in sorted(pieces, key=lambda piece: not piece[0].is_shell):
        for places, rows, weights in hanging(
            block, part, near[block.nodes[part.roots]].any(axis=1), keys
        ):
            nodes, first = np.unique(numbers[places], return_index=True)
            first = first[~taken[nodes] & (nodes[:, None] != child.nodes[rows[first]]).all(axis=1)]
            nodes, sources, weights = (
                numbers[places[first]],
                child.nodes[rows[first]],
                weights[first],
            )
            weights[np.abs(weights) < 1e-12] = 0
            taken[nodes] = True
            hangers += _rows(nodes, sources, weights, hangers.shape)
            turns = fine.on_shell[nodes] & block.is_shell
            for which, components in ((slice(None), np.arange(3)), (turns, np.arange(3, 6))):
                if len(nodes[which]):
                    terms = nodes[which], sources[which], weights[which], components
                    equations.append(Equations.interpolating("hanging nodes", *terms))
    return equations, (hangers + sparse.diags_array(1.0 - taken)).tocsr()


def _faces(model: Model, fine: Model, leaves: list[Leaves]) -> tuple[Faces, Faces]:
    keys, coarse_keys = [], []
    for index, (block, part) in enumerate(zip(model.blocks, leaves, strict=True)):
        for number, coarse_number, rows in _faces_on_faces(block, part):
            keys.append(Faces.of(fine.starts[index] + rows, number).keys)
            coarse_keys.append(Faces.of(model.starts[index] + part.roots[rows], coarse_number).keys)
    return Faces.from_keys(joined(keys)), Faces.from_keys(joined(coarse_keys))


def _faces_on_faces(block: Block, leaves: Leaves) -> list[tuple[int, int, Ints]]:
    """A face number of the leaves, one of the roots, and the leaves for which they coincide."""
    shape, first = block.shape.linear or block.shape, FIRST_EDGE * block.is_shell
    found = [(number, number, np.arange(len(leaves.roots))) for number in range(first)]
    weights = shape.functions(leaves.corners)
    for coarse_number, coarse_side in enumerate(shape.sides, first):
        on_side = weights[:, :, coarse_side].sum(axis=2) > 1 - 1e-12
        for number, side in enumerate(shape.sides, first):
            found.append((number, coarse_number, np.flatnonzero(on_side[:, side].all(axis=1))))
    return found


def _constraint(model: Model, refinement: Refinement, constraint: Constraint) -> Constraint:
    if isinstance(constraint, Tie):
        main = model.facets(constraint.main.faces)
        size = joined((sizes(f.shape, model.coordinates[f.nodes]) for f in main), float)
        default = DEFAULT_TOLERANCE * float(np.median(size)) if len(size) else 0
        return replace(
            constraint,
            secondary=refinement.surface(constraint.secondary),
            main=refinement.surface(constraint.main),
            tolerance=constraint.tolerance or default or None,
            released=np.union1d(
                refinement.nodes(constraint.released), np.flatnonzero(refinement.hanging)
            ),
        )
    if isinstance(constraint, Coupling) and constraint.weights is None:
        nodes = refinement.nodes(constraint.nodes)
        return replace(constraint, nodes=nodes[~refinement.hanging[nodes]])
    return constraint
