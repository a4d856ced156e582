"""Reference elements: nodes, shape functions, faces and quadrature. Numbering follows Abaqus."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cache, cached_property
from itertools import product

import numpy as np
from numpy.polynomial.legendre import leggauss

from ..arrays import Floats, Ints


@dataclass(frozen=True, eq=False)
class Rule:
    """Quadrature points (q, dimension) and their weights (q,)."""

    points: Floats
    weights: Floats

    def __mul__(self, other: Rule) -> Rule:
        points = [np.concatenate(pair) for pair in product(self.points, other.points)]
        return Rule(np.array(points), np.outer(self.weights, other.weights).ravel())


@dataclass(frozen=True, eq=False)
class Shape:
    """An isoparametric cell.

    The first `simplex` natural coordinates span a unit triangle or tetrahedron; the others run
    from -1 to 1. Quadratic cells have a node on each of the `edges`, after the corners.
    """

    name: str
    corners: Floats
    edges: tuple[tuple[int, int], ...]
    sides: tuple[tuple[int, ...], ...]
    simplex: int = 0
    linear: Shape | None = None

    @property
    def dimension(self) -> int:
        return self.corners.shape[1]

    @property
    def order(self) -> int:
        return 2 if self.linear else 1

    @property
    def centre(self) -> Floats:
        return self.corners.mean(axis=0)

    @cached_property
    def nodes(self) -> Floats:
        """Natural coordinates of all nodes."""
        middles = self.corners[np.array(self.edges)].mean(axis=1) if self.linear else []
        return np.array([*self.corners, *middles])

    @cached_property
    def _powers(self) -> Ints:
        """Exponents of the serendipity monomials: at most one factor of the cell is quadratic."""
        powers = []
        for power in product(range(self.order + 1), repeat=self.dimension):
            degrees = [sum(power[: self.simplex]), *power[self.simplex :]]
            if max(degrees) <= self.order and degrees.count(2) <= 1:
                powers.append(power)
        return np.array(powers)

    @cached_property
    def _coefficients(self) -> Floats:
        return np.linalg.inv(_monomials(self.nodes, self._powers))

    def functions(self, points: Floats) -> Floats:
        """Shape functions (..., nodes) at natural `points` (..., dimension)."""
        return _monomials(points, self._powers) @ self._coefficients

    def gradients(self, points: Floats) -> Floats:
        """Derivatives (..., dimension, nodes) of the shape functions by natural coordinate."""
        lowered = np.maximum(self._powers - np.eye(self.dimension, dtype=int)[:, None], 0)
        slopes = [_monomials(points, powers) for powers in lowered]
        return (np.stack(slopes, axis=-2) * self._powers.T) @ self._coefficients

    def clamp(self, points: Floats) -> Floats:
        """Natural `points` moved into the cell."""
        points = np.clip(points, -1, 1)
        part = np.maximum(points[..., : self.simplex], 0)
        points[..., : self.simplex] = part / np.maximum(part.sum(axis=-1, keepdims=True), 1)
        return points

    @cache  # noqa: B019, the shapes live for ever
    def rule(self, count: int) -> Rule:
        """Gauss rule with `count` points a direction; on a simplex, one of like accuracy."""
        abscissae, weights = leggauss(count)
        line = Rule(abscissae[:, None], weights)
        rule = _simplex_rule(self.simplex, count) if self.simplex else line
        for _ in range(self.dimension - max(self.simplex, 1)):
            rule = rule * line
        return rule

    def side(self, index: int) -> tuple[Shape, Ints]:
        """The shape and nodes of a solid's face (normal outward) or of a shell's edge."""
        corners = list(self.sides[index])
        shape = _SIDE_SHAPES[len(corners), self.order]
        if self.linear:
            on_edge = {frozenset(edge): len(self.corners) + i for i, edge in enumerate(self.edges)}
            corners += [on_edge[frozenset((corners[a], corners[b]))] for a, b in shape.edges]
        return shape, np.array(corners)


def _monomials(points: Floats, powers: Ints) -> Floats:
    table = np.stack([np.ones_like(points), points, points * points], axis=-1)
    values = table[..., 0, powers[:, 0]]
    for axis in range(1, powers.shape[1]):
        values = values * table[..., axis, powers[:, axis]]
    return values


def _simplex_rule(dimension: int, count: int) -> Rule:
    volume = 1 / 2 if dimension == 2 else 1 / 6
    if count == 1:
        return Rule(np.full((1, dimension), 1 / (dimension + 1)), np.array([volume]))
    if count == 2:
        low = (1 - 1 / np.sqrt(dimension + 2)) / (dimension + 1)
        points = low + (1 - (dimension + 1) * low) * np.eye(dimension + 1)[:, 1:]
        return Rule(points, np.full(dimension + 1, volume / (dimension + 1)))
    cube = (QUAD4 if dimension == 2 else HEX8).rule(count)  # collapsed onto the simplex
    points, weights = (cube.points + 1) / 2, cube.weights / 2**dimension
    for axis in range(1, dimension):
        room = 1 - points[:, :axis].sum(axis=1)
        points[:, axis] *= room
        weights = weights * room
    return Rule(points, weights)


def _pair(
    names: str, corners: list[list[int]], edges: str, sides: str, simplex: int = 0
) -> tuple[Shape, Shape]:
    """A linear cell and its quadratic form. Edges and sides are words of corner numbers."""
    links = tuple((int(word[0]) - 1, int(word[1]) - 1) for word in edges.split())
    loops = tuple(tuple(int(digit) - 1 for digit in word) for word in sides.split())
    first, second = names.split()
    linear = Shape(first, np.array(corners, dtype=float), links, loops, simplex)
    return linear, Shape(second, linear.corners, links, loops, simplex, linear)


_TRIANGLE = [[0, 0], [1, 0], [0, 1]]
_SQUARE = [[-1, -1], [1, -1], [1, 1], [-1, 1]]

LINE2, LINE3 = _pair("line line3", [[-1], [1]], "12", "")
TRI3, TRI6 = _pair("triangle triangle6", _TRIANGLE, "12 23 31", "12 23 31", simplex=2)
QUAD4, QUAD8 = _pair("quad quad8", _SQUARE, "12 23 34 41", "12 23 34 41")
TET4, TET10 = _pair(
    "tetra tetra10",
    [[0, 0, 0], [1, 0, 0], [0, 1, 0], [0, 0, 1]],
    "12 23 31 14 24 34",
    "132 124 234 314",
    simplex=3,
)
WEDGE6, WEDGE15 = _pair(
    "wedge wedge15",
    [[*corner, level] for level in (-1, 1) for corner in _TRIANGLE],
    "12 23 31 45 56 64 14 25 36",
    "132 456 1254 2365 3146",
    simplex=2,
)
HEX8, HEX20 = _pair(
    "hexahedron hexahedron20",
    [[*corner, level] for level in (-1, 1) for corner in _SQUARE],
    "12 23 34 41 56 67 78 85 15 26 37 48",
    "1432 5678 1265 2376 3487 4158",
)

_SIDE_SHAPES = {
    (len(shape.corners), shape.order): shape for shape in (LINE2, LINE3, TRI3, TRI6, QUAD4, QUAD8)
}

QUADRATIC = {
    shape: quadratic
    for quadratic in (TRI6, QUAD8, TET10, WEDGE15, HEX20)
    for shape in (quadratic, quadratic.linear)
}
