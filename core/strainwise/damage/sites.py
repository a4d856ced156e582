"""The places where damage is looked for."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from scipy.sparse.csgraph import connected_components
from scipy.spatial import KDTree

from ..arrays import Bools, Floats, Ints, dot, joined, length, mask_of
from ..errors import InputError
from ..gauges import MountedGauges
from ..mechanics import Sheet
from ..model import Faces, Model, ShellSection
from ..model.directors import SMOOTH
from ..model.elements import measures, nodal_shares
from ..model.geometry import face_geometry, surface_model
from ..model.locate import locate
from ..reduction.separate import incidence
from .features import Points
from .stack import find_stacks


@dataclass(frozen=True, eq=False)
class Sites:
    """A `cloud` of points, `pitch` apart, that covers the search area and a margin around it.

    Attributes
    ----------
    searched
        The points of the cloud that are in the search area.
    edges
        (searched, 2): the nearest point of a free edge, in each point's axes.
    """

    cloud: Points
    searched: Ints
    edges: Floats
    pitch: float


@dataclass(frozen=True, eq=False)
class Walls:
    """The faces of a model that damage lies on, and its elements that count as walls."""

    faces: Faces
    elements: Bools


def walls_of(model: Model, search: Ints, gauges: MountedGauges) -> Walls:
    """All shells if `search` has any. Else the solids of its sections, on the gauges' side."""
    if not len(search):
        raise InputError(
            "No element of the damage search set lies in the region. Enlarge the region."
        )
    if model.is_shell[search].any():
        return Walls(model.skin(np.flatnonzero(model.is_shell)), model.is_shell)
    sections = {model.blocks[index].section for index in np.unique(model.block_of(search))}
    elements = np.repeat(
        [block.section in sections for block in model.blocks], np.diff(model.starts)
    )
    faces = model.rim(np.flatnonzero(elements))
    centres, outward, _ = face_geometry(model, faces)
    nearest = KDTree(gauges.positions).query(centres)[1]
    return Walls(faces[dot(outward, gauges.axes[nearest, 2]) > 0.5], elements)


def gauged_faces(model: Model, gauges: MountedGauges) -> Faces:
    """The smooth faces that carry gauges, across changes of section."""
    faces = model.skin(np.arange(model.element_count))
    on_shells = locate(model.coordinates, [b for b in model.blocks if b.is_shell], gauges.positions)
    thickest = max(
        (b.section.thickness for b in model.blocks if isinstance(b.section, ShellSection)),
        default=0,
    )
    faces = faces[model.is_shell[faces.elements] == (on_shells.distance <= 2 * thickest).any()]
    outward, touching = face_geometry(model, faces)[1], incidence(model, faces)
    pairs = (touching @ touching.T).tocoo()
    pairs.data = np.abs(dot(outward[pairs.row], outward[pairs.col])) > SMOOTH
    pairs.eliminate_zeros()
    patch = connected_components(pairs)[1]
    groups = list(model.facets(faces))
    found = locate(model.coordinates, groups, gauges.positions)
    hosts = [groups[group].places[row] for group, row in zip(found.group, found.row, strict=True)]
    return faces[np.isin(patch, patch[hosts])]


def find_sites(
    model: Model, walls: Walls, search: Ints, held: Ints, diameters: tuple[float, float], most: int
) -> Sites:
    """Spread about `most` sites or fewer over the walls of the `search` elements.

    Edges between `held` nodes are cut or supported, not free.
    """
    wanted = mask_of(search, model.element_count)
    centres, _, size = face_geometry(model, walls.faces)
    is_searched = wanted[walls.faces.elements]
    if not is_searched.any():
        raise InputError(
            "The damage search set has no face on the gauges' side. Choose another set."
        )
    area = sum(
        nodal_shares(f.shape, model.coordinates[f.nodes]).sum()
        for f in model.facets(walls.faces[is_searched])
    )
    pitch = max(diameters[0] / 2, np.sqrt(area / most))
    near = KDTree(centres[is_searched]).query(centres)[0] <= diameters[1] / 2 + size
    sheet = Sheet(model, walls.faces[near])
    positions, areas, hosts = spread(sheet, pitch)
    found = sheet.locate(positions)
    middles = [
        (g.shape.functions(g.shape.centre) @ model.coordinates[g.nodes]) for g in sheet.groups
    ]
    stacks, stack_of = find_stacks(
        model, sheet, sheet.locate(np.concatenate(middles)), walls.elements
    )
    cloud = Points(positions, sheet.axes(found), areas, stacks, stack_of[hosts])
    searched = np.flatnonzero(wanted[joined(group.elements for group in sheet.groups)[hosts]])
    return Sites(cloud, searched, _free_edges(model, walls, held, cloud[searched]), pitch)


def spread(sheet: Sheet, pitch: float) -> tuple[Floats, Floats, Ints]:
    """Evenly spaced points on each facet, with their areas and their facet."""
    positions, areas, hosts = [], [], []
    for group, start in zip(sheet.groups, sheet.starts, strict=False):
        cells, corners = sheet.model.coordinates[group.nodes], len(group.shape.corners)
        sides = length(cells[:, [1, corners - 1]] - cells[:, :1])
        counts = np.maximum(np.rint(sides / pitch), 1).astype(int)
        counts = counts if corners == 4 else counts.max(axis=1, keepdims=True).repeat(2, axis=1)
        for count in np.unique(counts, axis=0):
            rows = np.flatnonzero((counts == count).all(axis=1))
            steps = np.indices(count).reshape(2, -1).T
            natural = (2 * steps + 1) / count - 1
            if corners == 3:
                natural = np.vstack([steps + 1 / 3, steps + 2 / 3]) / count
                natural = natural[natural.sum(axis=1) < 1]
            share = group.shape.rule(1).weights[0] / len(natural)
            positions.append((group.shape.functions(natural) @ cells[rows]).reshape(-1, 3))
            areas.append(measures(group.shape, cells[rows], natural) * share)
            hosts.append(np.repeat(start + rows, len(natural)))
    return np.concatenate(positions), joined(areas, float), joined(hosts)


def _free_edges(model: Model, walls: Walls, held: Ints, points: Points) -> Floats:
    surface = surface_model(model, walls.faces)
    rim = surface.rim(np.arange(surface.element_count))
    fixed = mask_of(held, model.node_count)
    free = joined(edge.places[~fixed[edge.nodes].all(axis=1)] for edge in surface.facets(rim))
    found = locate(model.coordinates, list(surface.facets(rim[free])), points.positions)
    offset = np.einsum("pai,pi->pa", points.axes, found.position - points.positions)
    in_plane = (found.group >= 0) & (np.abs(offset[:, 2]) < length(offset[:, :2]))
    return np.where(in_plane[:, None], offset[:, :2], np.inf)
