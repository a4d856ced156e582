"""Mesh a real round damage into a model: the independent check of the signatures."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from ..arrays import Bools, Floats, Ints, across, dot, joined, length, mask_of, unit
from ..gauges import MountedGauges
from ..mechanics import Sheet
from ..meshing import Refinement, refine
from ..model import LoadCase, Model
from .kinds import DamageType, Edited
from .signatures import near_gauges
from .sites import walls_of
from .stack import Stack, find_stacks

_ELEMENTS_ACROSS = 14
_GRADING = 0.25


@dataclass(frozen=True, eq=False)
class Remeshed:
    """One fine mesh, without and with the damage, so that its own error cancels between them."""

    intact: Model
    refinement: Refinement
    edited: Edited

    def cases(self, cases: list[LoadCase]) -> tuple[list[LoadCase], list[LoadCase]]:
        """The coarse model's cases on the intact and on the damaged mesh."""
        fine = [self.refinement.case(case) for case in cases]
        return fine, [self.edited.case(case) for case in fine]


@dataclass(frozen=True, eq=False)
class _Cylinder:
    """The damage's outline, drawn through the stack from the wall's nodes at `centre`."""

    centre: Floats
    normal: Floats
    radius: float
    stack: Stack

    def radial(self, points: Floats) -> Floats:
        return across(points - self.centre, self.normal)

    def beyond(self, points: Floats, deep: bool) -> Floats:
        """How far points lie above or below the wall, or with `deep` the whole stack."""
        heights = [0, *self.stack.wall.heights, self.stack.depth * deep]
        level = dot(points - self.centre, self.normal)
        return np.maximum(np.maximum(min(heights) - level, level - max(heights)), 0)


def remesh(
    model: Model, search: Ints, gauges: MountedGauges, damage: DamageType, centre: Floats, diameter: float
) -> Remeshed:
    """Refine around `centre` and the gauges near it, fit the mesh to the outline, and damage it."""
    walls = walls_of(model, search, gauges)
    sheet = Sheet(model, walls.faces[np.isin(walls.faces.elements, search)])
    found = sheet.locate(centre[None])
    stack = find_stacks(model, sheet, found, walls.elements)[0][0]
    outline = _Cylinder(found.position[0], sheet.axes(found)[0, 2], diameter / 2, stack)
    deep = damage.kind in ("through-hole", "disbond")
    finest = diameter / _ELEMENTS_ACROSS
    around_gauges = near_gauges(gauges, diameter / 2)

    def size(points: Floats, directions: Floats) -> Floats:
        aside = np.maximum(length(outline.radial(points)) - 1.2 * outline.radius, 0)
        own = finest + _GRADING * aside + 2 * _GRADING * outline.beyond(points, deep)
        through = np.abs(dot(directions, outline.normal)) > 0.7
        return np.minimum(np.where(through, 2 * own + outline.beyond(points, False), own), around_gauges(points, directions))

    refinement = refine(model, size)
    fine = refinement.model
    is_wall = walls.elements[refinement.parents] & (outline.beyond(fine.centres, False) < 0.25 * (abs(stack.depth) or diameter))
    layers = is_wall | (deep & (outline.beyond(fine.centres, True) < 0.25 * diameter))
    inside = layers & (length(outline.radial(fine.centres)) < outline.radius)
    intact = _fitted(refinement, outline, np.flatnonzero(inside), np.flatnonzero(layers & ~inside))
    edited = damage.applied(intact, np.flatnonzero(inside & is_wall), np.flatnonzero(inside & ~is_wall))
    return Remeshed(intact, refinement, edited)


def _fitted(refinement: Refinement, outline: _Cylinder, inside: Ints, outside: Ints) -> Model:
    """Move the nodes between the elements `inside` and `outside` onto the outline."""
    model = refinement.model
    border = np.intersect1d(model.nodes_of(inside), model.nodes_of(outside))
    radial = outline.radial(model.coordinates[border])
    moves = np.zeros_like(model.coordinates)
    moves[border] = outline.radius * unit(radial) - radial
    for _ in range(8):
        moved = refinement.snapped(model.coordinates + _with_middles(model, moves))
        if not (crushed := _crushed(model, moved, border)).any():
            break
        moves[crushed] /= 2
    return replace(model, coordinates=moved)


def _with_middles(model: Model, moves: Floats) -> Floats:
    """Mid-side nodes follow the ends of their edge."""
    moves = moves.copy()
    for block in model.blocks:
        if block.shape.order == 2:
            ends = block.nodes[:, np.array(block.shape.edges)]
            moves[block.nodes[:, len(block.shape.corners) :]] = moves[ends].mean(axis=2)
    return moves


def _crushed(model: Model, moved: Floats, border: Ints) -> Bools:
    """The nodes of elements that the move leaves with hardly any area at an integration point."""
    touched, nodes = mask_of(border, model.node_count), []
    for block in model.blocks:
        cells = block.nodes[touched[block.nodes].any(axis=1)]
        gradients = block.shape.gradients(block.shape.rule(block.shape.order + 1).points)
        before, after = (gradients @ points[cells][:, None] for points in (model.coordinates, moved))
        ratio = np.linalg.det(after @ before.swapaxes(2, 3)) / np.linalg.det(before @ before.swapaxes(2, 3))
        nodes.append(cells[ratio.min(axis=1, initial=1) < 0.05])
    return mask_of(joined(nodes), model.node_count)
