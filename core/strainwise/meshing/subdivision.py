"""Halve the elements of a block, direction by direction, until they are small enough."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from itertools import combinations, product

import numpy as np

from ..arrays import Floats, Ints, groups, length, unit
from ..errors import InputError
from ..model.shapes import Shape

MAX_ELEMENTS = 3_000_000
_MAX_LEVELS = 12

SizeField = Callable[[Floats, Floats], Floats]
"""The longest allowed edge (...), given the position (..., 3) of an end and its direction."""


@dataclass(frozen=True, eq=False)
class Leaves:
    """Sub-cells, each with its `root` element and its `corners` in the root's natural
    coordinates."""

    shape: Shape
    roots: Ints
    corners: Floats

    @classmethod
    def whole(cls, shape: Shape, count: int) -> Leaves:
        """Elements that are not subdivided."""
        return cls(shape, np.arange(count), np.tile(shape.corners, (count, 1, 1)))

    def __getitem__(self, which: Ints) -> Leaves:
        return Leaves(self.shape, self.roots[which], self.corners[which])

    def natural(self, points: Floats) -> Floats:
        """The root's natural coordinates (leaves, q, dimension) of the leaves' own `points`."""
        return (self.shape.linear or self.shape).functions(points) @ self.corners

    def positions(self, cells: Floats, points: Floats) -> Floats:
        """Where those points lie, given the roots' node positions."""
        return self.shape.functions(self.natural(points)) @ cells[self.roots]


def subdivide(shape: Shape, cells: Floats, size: SizeField, uncut: int = -1) -> Leaves:
    """Split the `cells` of one shape until no edge is longer than `size` allows at its ends.

    They stay whole in the natural direction `uncut`.
    """
    edges = np.array(shape.edges)
    direction = _directions(shape)
    active = Leaves.whole(shape, len(cells))
    done: list[Leaves] = []
    for _ in range(_MAX_LEVELS):
        ends = active.positions(cells, shape.corners)[:, edges]
        along = ends[:, :, 1] - ends[:, :, 0]
        allowed = size(ends, np.broadcast_to(unit(along)[:, :, None], ends.shape)).min(axis=2)
        too_long = (length(along) > 1.0001 * allowed) & (direction != uncut)
        code = np.bitwise_or.reduce(too_long << direction, axis=1)
        done.append(active[np.flatnonzero(code == 0)])
        if not code.any():
            break
        if shape.simplex == 3:
            active = _shortest_diagonal_first(active, cells)
        active = _join(
            [_split(active[rows], code[rows[0]]) for rows in groups(code) if code[rows[0]]]
        )
        if len(active.roots) > MAX_ELEMENTS:
            raise InputError(
                f"Refining would make over {MAX_ELEMENTS:,} elements. Ask for larger ones."
            )
    else:
        done.append(active)
    leaves = _join(done)
    return leaves[np.argsort(leaves.roots, kind="stable")]


def _shortest_diagonal_first(leaves: Leaves, cells: Floats) -> Leaves:
    """Renumber tetrahedra so that they split along their shortest diagonal, and make no slivers."""
    orders = np.array([[0, 1, 2, 3], [0, 2, 3, 1], [0, 3, 1, 2]])
    corners = leaves.positions(cells, leaves.shape.corners)[:, orders]
    diagonals = length(np.array([1, -1, 1, -1]) @ corners)
    best = (diagonals < 1.0001 * diagonals.min(axis=1, keepdims=True)).argmax(axis=1)
    turned = np.take_along_axis(leaves.corners, orders[best][:, :, None], axis=1)
    return Leaves(leaves.shape, leaves.roots, turned)


def _join(parts: list[Leaves]) -> Leaves:
    roots, corners = (
        np.concatenate([getattr(p, name) for p in parts]) for name in ("roots", "corners")
    )
    return Leaves(parts[0].shape, roots, corners)


def _split(leaves: Leaves, code: int) -> Leaves:
    children = _children(leaves.shape, int(code))
    corners = leaves.natural(children.reshape(-1, leaves.shape.dimension))
    return Leaves(
        leaves.shape,
        np.repeat(leaves.roots, len(children)),
        corners.reshape(-1, *children.shape[1:]),
    )


def _directions(shape: Shape) -> Ints:
    """The direction of each edge. A triangle or tetrahedron is one direction, numbered 0."""
    start, end = shape.corners[np.array(shape.edges).T]
    axis = np.abs(end - start).argmax(axis=1)
    return np.where(axis < shape.simplex, 0, axis)


@cache
def _children(shape: Shape, code: int) -> Floats:
    """Natural corners (children, corners, dimension) after halving the directions in `code`."""
    children = shape.corners[None].copy()
    if shape.simplex and code & 1:
        own = shape.corners[:, : shape.simplex]
        weights = np.column_stack([1 - own.sum(axis=1), own])
        parts = _simplex_children(shape.simplex)
        children = np.repeat(children, len(parts), axis=0)
        children[:, :, : shape.simplex] = weights @ parts
    for axis in range(shape.simplex, shape.dimension):
        if code >> axis & 1:
            halves = np.stack([children, children])
            halves[..., axis] = (halves[..., axis] + np.array([-1, 1])[:, None, None]) / 2
            children = halves.reshape(-1, *shape.corners.shape)
    return children


def _simplex_children(dimension: int) -> Floats:
    """The corner simplices, and those that fill the middle, all of the parent's handedness."""
    corners = np.eye(dimension + 1)[:, 1:]
    middle = {
        pair: corners[list(pair)].mean(axis=0) for pair in combinations(range(dimension + 1), 2)
    }
    inner = [list(middle.values())]
    if dimension == 3:  # four around the diagonal from edge 0-2 to edge 1-3
        belt = product([(0, 1), (2, 3)], [(0, 3), (1, 2)])
        inner = [[middle[0, 2], middle[1, 3], middle[a], middle[b]] for a, b in belt]
    children = np.array([*((corners + corner) / 2 for corner in corners), *inner])
    mirrored = np.linalg.det(children[:, 1:] - children[:, :1]) < 0
    children[mirrored, :2] = children[mirrored, 1::-1]
    return children
