"""Turn subdivided elements into a mesh of quadratic elements."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np
from scipy import sparse

from ..arrays import Bools, Floats, Ints, Sparse, joined, mask_of, unit
from ..model import FIRST_EDGE, Block, Faces, Formulation, LayeredSection, Model
from ..model.shapes import QUADRATIC
from .curvature import curved_cells
from .nodes import hanging, point_keys
from .subdivision import Leaves, SizeField, subdivide


@dataclass(frozen=True, eq=False)
class FineMesh:
    """A bare refined mesh.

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

    def snapped(self, coordinates: Floats) -> Floats:
        """The coordinates with each hanging node put back on its neighbour."""
        for _ in range(16):
            coordinates = self.hangers @ coordinates
        return coordinates


def fine_mesh(model: Model, size: SizeField, straight: Bools) -> FineMesh:
    """Subdivide each block, and join the pieces."""
    cells = curved_cells(model, straight)
    leaves = [
        subdivide(QUADRATIC[b.shape], part, size, _stack_axis(b))
        for b, part in zip(model.blocks, cells, strict=True)
    ]
    keys, numbers, connectivity = _number_nodes(model, leaves)
    fine, prolongation = _elements(model, cells, leaves, connectivity)
    parents = joined(start + part.roots for start, part in zip(model.starts, leaves, strict=False))
    hangers = _hangers(model, fine, leaves, keys, numbers)
    mesh = FineMesh(fine, parents, prolongation, *_faces(model, fine, leaves), hangers)
    return replace(mesh, model=replace(fine, coordinates=mesh.snapped(fine.coordinates)))


def _stack_axis(block: Block) -> int:
    """Each layered element holds its whole stack, so it is never cut between the plies."""
    return abs(block.section.stack) - 1 if isinstance(block.section, LayeredSection) else -1


def _number_nodes(model: Model, leaves: list[Leaves]) -> tuple[Ints, Ints, list[Ints]]:
    """The sorted keys of all nodes, the node of each key, and each block's connectivity."""
    new = [
        point_keys(b, part, part.shape.nodes) for b, part in zip(model.blocks, leaves, strict=True)
    ]
    keys = np.unique(np.concatenate([part.ravel() for part in new]))
    numbers = np.full(len(keys), -1)
    for block in model.blocks:
        old = point_keys(block, Leaves.whole(block.shape, len(block)), block.shape.nodes)
        numbers[np.searchsorted(keys, old)] = block.nodes
    numbers[numbers < 0] = model.node_count + np.arange(np.sum(numbers < 0))
    return keys, numbers, [numbers[np.searchsorted(keys, part)] for part in new]


def _elements(
    model: Model, cells: list[Floats], leaves: list[Leaves], connectivity: list[Ints]
) -> tuple[Model, Sparse]:
    count = max(model.node_count, *(nodes.max() + 1 for nodes in connectivity))
    coordinates = np.resize(model.coordinates, (count, 3))
    instances = np.resize(model.node_instances, count)
    known = np.arange(count) < model.node_count
    prolongation = sparse.eye_array(count, model.node_count, format="csr")
    blocks, label = [], max(int(block.labels.max()) for block in model.blocks) + 1
    for block, cell, part, nodes in zip(model.blocks, cells, leaves, connectivity, strict=True):
        weights = block.shape.functions(part.natural(part.shape.nodes))
        fresh, first = np.unique(nodes, return_index=True)
        fresh, (leaf, place) = fresh[~known[fresh]], np.divmod(first[~known[fresh]], nodes.shape[1])
        sources = block.nodes[part.roots[leaf]]
        coordinates[fresh] = part.positions(cell, part.shape.nodes)[leaf, place]
        instances[fresh], known[fresh] = instances[sources[:, 0]], True
        prolongation += _rows(fresh, sources, weights[leaf, place], prolongation.shape)
        child = block.take(part.roots)
        directors = None if child.directors is None else unit(weights @ child.directors)
        labels = np.where(
            np.diff(part.roots, prepend=-1), child.labels, label + np.arange(len(child))
        )
        if part.shape is not block.shape:
            child = replace(
                child, type=part.shape.name, shape=part.shape, formulation=Formulation.FULL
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
    row, column = np.nonzero(np.abs(weights) > 1e-12)
    return sparse.csr_array((weights[row, column], (nodes[row], sources[row, column])), shape)


def _hangers(model: Model, fine: Model, leaves: list[Leaves], keys: Ints, numbers: Ints) -> Sparse:
    """A node that hangs on both a shell and a solid follows the shell."""
    pieces = list(zip(model.blocks, fine.blocks, leaves, strict=True))
    split = joined(block.nodes[np.bincount(part.roots) > 1] for block, _, part in pieces)
    near, taken = mask_of(split, model.node_count), np.zeros(fine.node_count, dtype=bool)
    hangers = sparse.csr_array((fine.node_count,) * 2)
    for block, child, part in sorted(pieces, key=lambda piece: not piece[0].is_shell):
        for places, rows, weights in hanging(
            block, part, near[block.nodes[part.roots]].max(axis=1), keys
        ):
            nodes, first = np.unique(numbers[places], return_index=True)
            free = ~taken[nodes] & (nodes[:, None] != child.nodes[rows[first]]).all(axis=1)
            nodes, first = nodes[free], first[free]
            taken[nodes] = True
            hangers += _rows(nodes, child.nodes[rows[first]], weights[first], hangers.shape)
    return (hangers + sparse.diags_array(1.0 - taken)).tocsr()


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
