"""The nodes of subdivided elements: shared between neighbours, and hanging where sizes differ."""

from collections.abc import Iterator
from functools import cache
from itertools import product

import numpy as np

from ..arrays import Bools, Floats, Ints
from ..model import Block
from ..model.shapes import Shape
from .subdivision import Leaves

_DEEPEST_JUMP = 5  # halvings between neighbours


def point_keys(block: Block, leaves: Leaves, points: Floats) -> Ints:
    """A hash (leaves, q) of the root's corner nodes and their weights at the leaves' `points`.

    Neighbours get the same key for a point that they share, whatever their node order.
    """
    shape = block.shape.linear or block.shape
    corners = block.nodes[leaves.roots, : len(shape.corners)]
    weights = np.rint(shape.functions(leaves.natural(points)) * 2.0**40).astype(np.uint64)
    if np.any(np.diff(np.sort(corners, axis=1), axis=1) == 0):  # collapsed: add up a node's weights
        same = corners[:, :, None] == corners[:, None, :]
        first = same & ~np.tril(same, -1).any(axis=2)[:, None, :]
        weights = weights @ first.astype(np.uint64)
    mixed = _scramble(_scramble(corners.astype(np.uint64) + np.uint64(1))[:, None] + weights)
    return np.where(weights > 0, mixed, np.uint64(0)).sum(axis=2, dtype=np.uint64)


def _scramble(values: Ints) -> Ints:
    values = (values ^ values >> np.uint64(30)) * np.uint64(0xBF58476D1CE4E5B9)
    values = (values ^ values >> np.uint64(27)) * np.uint64(0x94D049BB133111EB)
    return values ^ values >> np.uint64(31)


def hanging(
    block: Block, leaves: Leaves, suspects: Bools, keys: Ints
) -> Iterator[tuple[Ints, Ints, Floats]]:
    """Find the nodes that lie on the `suspects` among the leaves without belonging to them.

    Yields places in the sorted `keys`, the leaf that each lies on, and its shape functions there.
    """
    rows = np.flatnonzero(suspects)
    for depth in range(1, _DEEPEST_JUMP + 1):
        points = _lattice(leaves.shape, depth)
        wanted = point_keys(block, leaves[rows], points)
        places = np.minimum(np.searchsorted(keys, wanted), len(keys) - 1)
        leaf, point = np.nonzero(keys[places] == wanted)
        if not len(leaf):
            return
        yield places[leaf, point], rows[leaf], leaves.shape.functions(points[point])
        rows = rows[np.unique(leaf)]


@cache
def _lattice(shape: Shape, depth: int) -> Floats:
    """The points that halving a cell `depth` times adds to its surface."""
    count = shape.order * 2**depth
    steps = np.array(list(product(range(count + 1), repeat=shape.dimension)))
    total = steps[:, : shape.simplex].sum(axis=1)
    outer = (
        (steps == 0).any(axis=1)
        | (steps[:, shape.simplex :] == count).any(axis=1)
        | (total == count)
    )
    points = steps / count
    points[:, shape.simplex :] = 2 * points[:, shape.simplex :] - 1
    own = (points[:, None] == shape.nodes).all(axis=2).any(axis=1)
    new = (steps % 2).any(axis=1) | (depth == 1)
    return points[(total <= count) & (outer | (shape.dimension == 2)) & new & ~own]
