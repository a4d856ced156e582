"""A finely meshed piece of a stack around a circle, held far away."""

from __future__ import annotations

from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np

from ..arrays import Floats, Ints, joined, length, unit
from ..mechanics.shells import SurfacePoints
from ..model import Block, Faces, Model, SolidSection, Supports, node_dofs, with_directors
from ..model.elements import TOP
from ..model.shapes import HEX20, QUAD8
from .features import Points
from .stack import Stack

_SIDE = 4  # elements along each side of the squares inside and outside the circle
_GROWTH = 2.2


@dataclass(frozen=True, eq=False)
class Coupon:
    """The mesh, with the elements of the wall inside the circle and those behind them.

    `points` are the integration points of that part of the wall. `sources` are the nodes, of the
    wall and of the core's far face, on which loads make the strains that arrive at the circle.
    """

    model: Model
    supports: Supports
    walls: Faces
    wall: Ints
    behind: Ints
    points: Points
    sources: list[Ints]


def coupon(stack: Stack, radius: float, layers: int, edge: Floats | None = None) -> Coupon:
    """Mesh a coupon with `layers` through the core, and a free edge nearest at `edge` (x, y)."""
    ring = max(3 * radius, 1.5 * abs(stack.depth))
    curvature = np.zeros((2, 2)) if stack.core or stack.curvature is None else stack.curvature
    reach = np.clip(0.8 / (np.linalg.norm(curvature, 2) + 1e-300), 2.5 * ring, 7 * ring)
    half = 2 * radius if edge is None else float(length(edge))
    flat, quads, inside = _plane(radius, half, max(reach, 2 * half), edge is not None)
    held = np.flatnonzero(np.abs(flat).max(axis=1) >= -flat.min() * (1 - 1e-9))
    along = np.array([1.0, 0.0]) if edge is None else unit(edge)
    flat = flat @ np.array([along, [-along[1], along[0]]])
    surface = np.column_stack([flat, -np.einsum("na,ab,nb->n", flat, curvature, flat) / 2])
    # The core's layers thin towards the wall. Each has a level of mid-side nodes.
    bounds = (3.0 ** np.arange(layers + 1) - 1) / (3**layers - 1) if stack.core else np.zeros(1)
    levels = (
        np.interp(np.arange(2 * len(bounds) - 1) / 2, np.arange(len(bounds)), bounds) * stack.depth
    )
    coordinates = np.concatenate([surface + level * np.eye(3)[2] for level in levels])
    count, last = len(flat), len(levels) - 1
    labels = np.arange(len(quads)) + 1
    blocks = [Block("S8R", QUAD8, quads, labels, stack.wall)]
    for level in range(0, last, 2):
        assert stack.core is not None
        low, high = (
            quads + count * (level + step) for step in ((0, 2) if stack.depth > 0 else (2, 0))
        )
        nodes = np.hstack(
            [low[:, :4], high[:, :4], low[:, 4:], high[:, 4:], quads[:, :4] + count * (level + 1)]
        )
        blocks.append(Block("C3D20", HEX20, nodes, labels, SolidSection(stack.core)))
    if stack.core and stack.back:
        blocks.append(Block("S8R", QUAD8, quads + count * last, labels, stack.back))
    model = with_directors(Model.from_mesh(coordinates, blocks))
    band = np.flatnonzero((length(flat) >= 0.999 * ring) & (length(flat) < 2 * ring))
    band = np.setdiff1d(band, held)
    return Coupon(
        model,
        Supports.on(node_dofs(joined(held + count * level for level in range(last + 1))).ravel()),
        Faces.of(np.arange(len(quads)), TOP),
        inside,
        joined(inside + start for start in model.starts[1:-1]),
        _integration_points(replace(blocks[0], nodes=quads[inside]), coordinates, stack),
        [band + count * level for level in sorted({0, last})],
    )


def _integration_points(block: Block, coordinates: Floats, stack: Stack) -> Points:
    cells, rule = coordinates[block.nodes], QUAD8.rule(2)
    at = SurfacePoints.on(QUAD8, cells, rule.points, block.orientation)
    areas = (at.area * rule.weights).ravel()
    return Points(
        (at.functions @ cells).reshape(-1, 3),
        at.axes.reshape(-1, 3, 3),
        areas,
        [stack],
        np.zeros(len(areas), dtype=int),
    )


def _plane(radius: float, half: float, reach: float, cut: bool) -> tuple[Floats, Ints, Ints]:
    """Nodes, 8-node quadrilaterals, and those inside the circle.

    A square core is joined by rings to the circle, and on to a square of half-width `half`. A
    graded grid surrounds that, except on the side x = `half` if it is `cut`.
    """
    steps = np.linspace(-1, 1, _SIDE + 1)
    loop = np.linspace(-1, 1, 2 * _SIDE + 1)
    square = np.column_stack([np.ones_like(loop), loop])
    circle = radius * np.column_stack([np.cos(loop * np.pi / 4), np.sin(loop * np.pi / 4)])
    count = int(np.ceil(np.log(1.2 * half / radius) / np.log(1.4)))
    shares = (np.geomspace(radius, 1.2 * half, count + 1) - radius) / (1.2 * half - radius)
    core = 0.45 * radius * square
    rings = [
        core,
        0.35 * core + 0.65 * circle,
        *(circle + share * (half * square - circle) for share in shares),
    ]
    sector = np.concatenate([_strip(inner, outer) for inner, outer in pairwise(rings)])
    quarter_turn = np.array([[0, 1], [-1, 0]])
    sectors = np.concatenate(
        [sector @ np.linalg.matrix_power(quarter_turn, turns) for turns in range(4)]
    )
    beyond = np.geomspace(half, reach, int(np.ceil(np.log(reach / half) / np.log(_GROWTH))) + 1)[1:]
    lines = np.concatenate([-beyond[::-1], half * steps, beyond])
    outside = _grid(lines[: len(lines) - len(beyond) * cut], lines)
    outside = outside[np.abs(outside.mean(axis=1)).max(axis=1) > half]
    cells = np.concatenate([_grid(0.45 * radius * steps, 0.45 * radius * steps), sectors, outside])
    _, first, nodes = np.unique(
        np.rint(cells.reshape(-1, 2) / radius * 1e5).astype(int),
        return_index=True,
        return_inverse=True,
        axis=0,
    )
    inside = np.flatnonzero(length(cells).max(axis=1) < 1.001 * radius)
    return cells.reshape(-1, 2)[first], nodes.reshape(-1, 8), inside


def _strip(inner: Floats, outer: Floats) -> Floats:
    """Cells (n, 8, 2) between two curves of 2 n + 1 points."""
    lines = np.array([inner, (inner + outer) / 2, outer])
    across, along = (QUAD8.nodes.T + 1).astype(int)
    return lines[across, along + 2 * np.arange(len(inner) // 2)[:, None]]


def _grid(xs: Floats, ys: Floats) -> Floats:
    fine = np.interp(np.arange(2 * len(ys) - 1) / 2, np.arange(len(ys)), ys)
    columns = [np.column_stack([np.full_like(fine, x), fine]) for x in xs]
    return np.concatenate([_strip(left, right) for left, right in pairwise(columns)])
