"""Find the nearest point of a mesh to given points."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import chain
from typing import Protocol

import numpy as np
from scipy.spatial import KDTree

from ..arrays import Floats, Ints, groups, joined, length
from .shapes import Shape

_NEWTON_STEPS = 12


class Cells(Protocol):
    """Cells of one shape: a block of elements, or facets."""

    @property
    def shape(self) -> Shape: ...

    @property
    def nodes(self) -> Ints: ...


@dataclass(frozen=True, eq=False)
class Located:
    """For each point: its group of cells, its row there, natural coordinates (padded to three)
    and the nearest position. `group` is -1 for a point that is out of reach."""

    group: Ints
    row: Ints
    natural: Floats
    position: Floats
    distance: Floats

    def by_group(self, cells: Sequence[Cells]) -> Iterator[tuple[int, Ints, Ints, Floats]]:
        """Yield each group's index with its points, their rows and their natural coordinates."""
        for points in groups(self.group):
            if (index := int(self.group[points[0]])) >= 0:
                natural = self.natural[points, : cells[index].shape.dimension]
                yield index, points, self.row[points], natural


def locate(
    coordinates: Floats, cells: Sequence[Cells], points: Floats, reach: float = np.inf
) -> Located:
    """Project `points` (n, 3) onto lines, surfaces or volumes, as far as `reach`."""
    count = len(points)
    natural, position = np.zeros((2, count, 3))
    best = Located(
        np.full(count, -1), np.zeros(count, dtype=int), natural, position, np.full(count, np.inf)
    )
    used = np.unique(joined(group.nodes for group in cells))
    if not len(used) or not count:
        return best
    bound = np.minimum(KDTree(coordinates[used]).query(points)[0], reach)
    for index, group in enumerate(cells):
        corners = coordinates[group.nodes]
        which, rows = _candidates(corners, points, bound, group.shape.order)
        natural, position = _project(group.shape, corners[rows], points[which])
        distance = length(position - points[which])
        order = np.lexsort((distance, which))
        nearest = order[np.unique(which[order], return_index=True)[1]]
        better = nearest[distance[nearest] < np.minimum(best.distance[which[nearest]], reach)]
        won = which[better]
        best.group[won], best.row[won], best.distance[won] = index, rows[better], distance[better]
        best.natural[won, : group.shape.dimension] = natural[better]
        best.position[won] = position[better]
    return best


def _candidates(cells: Floats, points: Floats, bound: Floats, order: int) -> tuple[Ints, Ints]:
    """Pairs of point and cell whose bounding box lies within the point's bound."""
    low, high = cells.min(axis=1), cells.max(axis=1)
    radius = length(high - low) / 2
    bulge = radius * (0.2 if order == 2 else 1e-9)
    found = [np.empty((2, 0), dtype=int)]
    for alike in groups(np.floor(np.log2(np.maximum(radius, 1e-300)))):
        tree = KDTree((low + high)[alike] / 2)
        near = tree.query_ball_point(points, bound + (radius + bulge)[alike].max())
        which = np.repeat(np.arange(len(points)), list(map(len, near)))
        rows = alike[np.fromiter(chain.from_iterable(near), dtype=int, count=len(which))]
        outside = np.maximum(np.maximum(low[rows] - points[which], points[which] - high[rows]), 0)
        close = length(outside) <= bound[which] + bulge[rows]
        found.append(np.array([which[close], rows[close]]))
    which, rows = np.concatenate(found, axis=1)
    return which, rows


def _project(shape: Shape, cells: Floats, points: Floats) -> tuple[Floats, Floats]:
    """Gauss-Newton steps that stay inside each cell."""
    natural = np.tile(shape.centre, (len(points), 1))
    active = np.arange(len(points))
    for _ in range(_NEWTON_STEPS):
        here, corners = natural[active], cells[active]
        base = shape.gradients(here) @ corners
        miss = points[active] - (shape.functions(here)[:, None] @ corners)[:, 0]
        metric = base @ base.swapaxes(1, 2)
        damping = 1e-14 * np.trace(metric, axis1=1, axis2=2) + 1e-300
        metric += damping[:, None, None] * np.eye(shape.dimension)
        natural[active] = shape.clamp(
            here + np.linalg.solve(metric, base @ miss[..., None])[..., 0]
        )
        active = active[length(natural[active] - here) > 1e-11]
        if not len(active):
            break
    return natural, (shape.functions(natural)[:, None] @ cells)[:, 0]
