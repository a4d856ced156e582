"""A damage's polarisation: what it adds to a reading, given the healthy strains at its place.

By reciprocity the change of a reading is ``area * g @ P @ f``. Here f are the `disc_moments` of the
load's `features`, g those of the gauge's reciprocal field, and both are scaled by `Stack.energy`.
P is measured on a coupon, once with and once without the damage.
"""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property
from itertools import product

import numpy as np

from ..arrays import Floats
from ..model import Forces, LoadCase
from ..solver.builtin import BuiltinSolver
from .coupon import Coupon, coupon
from .features import WALL, Points, disc_moments, features
from .kinds import DamageType
from .stack import Stack

_WEAKEST = 1e-3  # share of the strongest pattern's energy in the disc, below which one is dropped
_NEARNESS = np.array([0, 0.3, 0.55, 0.8])  # radius over the distance to a free edge
_EDGE_DIRECTIONS = 24


@dataclass(frozen=True, eq=False)
class Polarisation:
    """P for one stack and type of damage, between the diameters `limits`, with `count` features."""

    damage: DamageType
    stack: Stack
    limits: tuple[float, float]
    count: int

    @cached_property
    def _by_size(self) -> tuple[Floats, Floats]:
        low, high = self.limits
        diameters = np.geomspace(low, high, int(np.ceil(np.log(high / low) / np.log(2.6))) + 1)
        layers = 1 if self.damage.kind in ("hole", "impact") else 3
        pieces = (coupon(self.stack, diameter / 2, layers) for diameter in diameters)
        return diameters, np.array(
            [_fitted(*_measured(self.damage, piece, self.count)) for piece in pieces]
        )

    def at(self, diameter: float) -> Floats:
        """P (3 count, 3 count) far from edges."""
        diameters, table = self._by_size
        weights = [
            np.interp(np.log(diameter), np.log(diameters), row) for row in np.eye(len(table))
        ]
        return np.tensordot(weights, table, axes=1)

    @cached_property
    def _by_edge(self) -> dict[tuple[int, int], Floats]:
        return {}

    def near_edge(self, nearness: Floats, angle: Floats) -> list[tuple[Floats, Floats]]:
        """What free edges add to the wall's part of P, as weights per place and a matrix each.

        `nearness` is the damage's radius over its distance to the edge, and `angle` the direction
        of the edge's nearest point.
        """
        sector = np.rint(angle / (2 * np.pi) * _EDGE_DIRECTIONS).astype(int) % _EDGE_DIRECTIONS
        terms = []
        for direction, level in product(np.unique(sector), range(1, len(_NEARNESS))):
            weights = np.interp(nearness**2, _NEARNESS**2, np.eye(len(_NEARNESS))[level]) * (
                sector == direction
            )
            if weights.max() > 0.1 and self.damage.kind != "disbond":
                terms.append((weights, self._edge_term(int(direction), level)))
        return terms

    def _edge_term(self, direction: int, level: int) -> Floats:
        """Measured on the wall alone, at one size: the effect depends on little but the
        nearness."""
        if (direction, level) not in self._by_edge:
            radius, angle = (
                np.sqrt(np.prod(self.limits)) / 2,
                2 * np.pi * direction / _EDGE_DIRECTIONS,
            )
            edge = radius / _NEARNESS[level] * np.array([np.cos(angle), np.sin(angle)])
            patterns, changes = _measured(
                self.damage, coupon(self._bare.stack, radius, 0, edge), WALL
            )
            far = self._bare.at(2 * radius)
            self._by_edge[direction, level] = _fitted(
                patterns, changes - patterns.T @ far @ patterns
            )
        return self._by_edge[direction, level]

    @cached_property
    def _bare(self) -> Polarisation:
        middle = float(np.sqrt(np.prod(self.limits)))
        return Polarisation(
            self.damage, Stack(replace(self.stack.wall, offset=0.0)), (middle, middle), WALL
        )


def _measured(damage: DamageType, piece: Coupon, count: int) -> tuple[Floats, Floats]:
    """The scaled moments (3 count, loads) of loads of unit energy, and the change per area in the
    compliance between them (loads, loads)."""
    model, solver = piece.model, BuiltinSolver()
    forces = _source_loads(piece)
    cases = [LoadCase("source", piece.supports, Forces.from_vector(load)) for load in forces]
    healthy = solver.solve(model, cases).displacements
    edited = damage.applied(model, piece.wall, piece.behind)
    damaged = solver.solve(edited.model, [edited.case(case) for case in cases]).displacements
    compliance = np.tensordot(forces, healthy, axes=((1, 2), (1, 2)))
    change = np.tensordot(forces[:, edited.origins], damaged, axes=((1, 2), (1, 2))) - compliance
    scale = 1 / np.sqrt(np.diag(compliance))
    energies, mixes = np.linalg.eigh(compliance * np.outer(scale, scale))
    mixes = (scale[:, None] * mixes / np.sqrt(np.abs(energies)))[:, energies > 1e-9]
    points, area = piece.points, piece.points.areas.sum()
    centre = Points(
        np.zeros((1, 3)), np.eye(3)[None], np.ones(1), points.stacks, np.zeros(1, dtype=int)
    )
    values = features(model, piece.walls, points, count, healthy)
    moments = disc_moments(points, values, centre, np.sqrt(area / np.pi), 0.0)[0]
    patterns = points.stacks[0].energy[:count, :count] @ moments
    return patterns.reshape(3 * count, -1) @ mixes, mixes.T @ change @ mixes / area


def _fitted(patterns: Floats, changes: Floats) -> Floats:
    inverse = np.linalg.pinv(patterns, rcond=np.sqrt(_WEAKEST))
    return inverse.T @ changes @ inverse


def _source_loads(piece: Coupon) -> Floats:
    """Loads (count, nodes, 6) that vary around the circle like the first few harmonics."""
    loads = []
    for nodes, components in zip(piece.sources, [range(5), range(2)], strict=False):
        x, y, _ = piece.model.coordinates[nodes].T
        for component in components:
            for order in range(4 if component == 2 else 3):
                wave = np.exp(1j * order * np.arctan2(y, x))
                for values in [wave.real, wave.imag][: 1 + bool(order)]:
                    loads.append(np.zeros((piece.model.node_count, 6)))
                    loads[-1][nodes, component] = values
    return np.array(loads)
