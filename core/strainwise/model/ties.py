"""Ties between meshes that need not match, node to surface."""

from collections.abc import Iterator
from dataclasses import dataclass, fields, replace

import numpy as np
from scipy.spatial import KDTree

from ..arrays import Bools, Floats, Ints, cross_matrix, joined, length, unit
from .constraints import Equations, Tie
from .elements import Faces, sizes
from .loads import node_dofs
from .locate import locate
from .model import Model
from .motion import carried

DEFAULT_TOLERANCE = 0.1  # of the main face's size
_FINER = 1.2  # ratio of sizes from which one surface counts as the finer
_ROUNDING = 1e-7  # share of a face below which a weight or a gap is the deck's rounding


@dataclass(frozen=True, eq=False)
class Bond:
    """Secondary `nodes` (n,) that follow `sources` (n, k) with `weights`.

    `gap` (n, 3) leads from the main surface to the node, and `clearance` (n, 3) is the gap that
    the thickness of shells accounts for. `size` (n,) is that of the face that each node meets.
    """

    nodes: Ints
    sources: Ints
    weights: Floats
    gap: Floats
    clearance: Floats
    size: Floats

    def __getitem__(self, which: Bools) -> "Bond":
        return Bond(*(getattr(self, field.name)[which] for field in fields(self)))


def bonds(model: Model, tie: Tie) -> list[Bond]:
    """The nodes that the tie moves, grouped by the kind of face they meet."""
    forward = list(_one_way(model, tie))
    if not (tie.two_way and len(tie.secondary.faces) and len(tie.main.faces)):
        return forward
    own, other = (_node_sizes(model, surface.faces) for surface in (tie.secondary, tie.main))
    if own[np.isfinite(own)].max() <= _FINER * other.min():
        return forward
    forward = [bond[own[bond.nodes] <= _FINER * bond.size] for bond in forward]
    leading = joined(bond.sources[bond.weights != 0] for bond in forward)
    swapped = replace(
        tie, secondary=tie.main, main=tie.secondary, released=joined([tie.released, leading])
    )
    return forward + [
        bond[bond.size > _FINER * other[bond.nodes]] for bond in _one_way(model, swapped)
    ]


def _node_sizes(model: Model, faces: Faces) -> Floats:
    """The size of the smallest of `faces` at each node; infinite where there is none."""
    smallest = np.full(model.node_count, np.inf)
    for facets in model.facets(faces):
        np.minimum.at(
            smallest, facets.nodes, sizes(facets.shape, model.coordinates[facets.nodes])[:, None]
        )
    return smallest


def _one_way(model: Model, tie: Tie) -> Iterator[Bond]:
    """The secondary nodes that lie within the tie's tolerance."""
    nodes = np.setdiff1d(model.nodes_of(tie.secondary), tie.released)
    nodes = np.setdiff1d(nodes, model.nodes_of(tie.main))
    if not len(tie.main.faces):
        yield from _node_bonds(model, tie, nodes)
        return
    standoff = np.zeros(model.node_count)
    for facets in model.facets(tie.secondary.faces):
        standoff[facets.nodes] = facets.height * facets.outward * tie.thickness
    main = list(model.facets(tie.main.faces))
    size = [sizes(facets.shape, model.coordinates[facets.nodes]) for facets in main]
    reach = max(tie.tolerance or 0, *(part.max() for part in size))
    reach += np.abs(standoff).max() + max(abs(facets.height) for facets in main)
    found = locate(model.coordinates, main, model.coordinates[nodes], reach)
    for index, points, rows, natural in found.by_group(main):
        facets, scale = main[index], size[index][rows]
        gap = model.coordinates[nodes[points]] - found.position[points]
        normal = unit(gap)
        if facets.shape.dimension == 2:
            base = facets.shape.gradients(natural) @ model.coordinates[facets.nodes[rows]]
            normal = facets.outward * unit(np.cross(base[:, 0], base[:, 1]))
        room = standoff[nodes[points]] + facets.height * facets.outward * tie.thickness
        clearance = room[:, None] * normal
        tolerance = DEFAULT_TOLERANCE * scale if tie.tolerance is None else tie.tolerance
        tied = np.minimum(length(gap - clearance), length(gap)) <= tolerance + _ROUNDING * scale
        weights = facets.shape.functions(natural)
        weights[np.abs(weights) < _ROUNDING] = 0
        weights /= weights.sum(axis=1, keepdims=True)
        sources = facets.nodes[rows]
        gap = (
            model.coordinates[nodes[points]] - (weights[:, None] @ model.coordinates[sources])[:, 0]
        )
        gap[length(gap) < _ROUNDING * scale] = 0
        yield Bond(nodes[points], sources, weights, gap, clearance, scale)[tied]


def _node_bonds(model: Model, tie: Tie, nodes: Ints) -> Iterator[Bond]:
    """A main surface of bare nodes: each secondary node follows the nearest of them."""
    main = tie.main.nodes
    if not len(main):
        return
    tree = KDTree(model.coordinates[main])
    spacing = np.minimum(tree.query(tree.data, k=2)[0][:, 1].mean(), model.extent)
    distance, nearest = tree.query(model.coordinates[nodes])
    tied = distance <= (spacing if tie.tolerance is None else tie.tolerance)
    sources = main[nearest[tied]]
    gap = model.coordinates[nodes[tied]] - model.coordinates[sources]
    ones = np.ones(len(gap))
    yield Bond(nodes[tied], sources[:, None], ones[:, None], gap, 0 * gap, spacing * ones)


def adjusted(model: Model, tie: Tie) -> Model:
    """The model with the tie's secondary nodes moved onto the main surface."""
    coordinates = model.coordinates.copy()
    for bond in _one_way(model, tie):
        coordinates[bond.nodes] += bond.clearance - bond.gap
    return replace(model, coordinates=coordinates)


def tie_equations(model: Model, tie: Tie) -> Iterator[Equations]:
    """The tie's equations. A gap acts as a rigid arm, so that rigid motion stays free of stress."""
    for bond in bonds(model, tie):
        count, width = bond.sources.shape
        if not count:
            continue
        main_turns = model.on_shell[bond.sources].all(axis=1) & tie.rotations
        node_turns = model.on_shell[bond.nodes] & tie.rotations
        own_arm = node_turns & ~main_turns  # only the secondary node has a rotation to turn it
        terms = np.zeros((count, width + 1, 3, 6))  # on the sources, then on the node itself
        terms[:, :-1, :, :3] = bond.weights[:, :, None, None] * np.eye(3)
        terms[own_arm, -1, :, 3:] = -cross_matrix(bond.gap[own_arm])
        if (arm := bond.gap.any(axis=1) & ~own_arm).any():
            terms[arm, :-1] = carried(model, bond.sources[arm], bond.weights[arm], bond.gap[arm])[
                :, :, :3
            ]
        sources = node_dofs(np.column_stack([bond.sources, bond.nodes])).reshape(count, -1)
        yield Equations.following(
            tie.name,
            node_dofs(bond.nodes, 3).ravel(),
            np.repeat(sources, 3, axis=0),
            terms.swapaxes(1, 2).reshape(3 * count, -1),
        )
        if (both := main_turns & node_turns).any():
            yield Equations.interpolating(
                tie.name, bond.nodes[both], bond.sources[both], bond.weights[both], np.arange(3, 6)
            )
