"""Rainflow counting after ASTM E1049 on a stream.

Closed cycles are taken out by the four-point rule. What remains, the *residue*, waits for the next
part of the record, and counts as half cycles only in a total. The counts therefore do not depend on
where the record is split.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ..arrays import Floats

_WORTH_A_PASS = 0.02  # share of the reversals that a pass over all of them must close


@dataclass(frozen=True, eq=False)
class Cycles:
    """Cycles between the values `first` and `second`, each of which counts `weight` times."""

    first: Floats
    second: Floats
    weight: float = 1.0

    @property
    def amplitudes(self) -> Floats:
        return np.abs(self.first - self.second) / 2

    @property
    def means(self) -> Floats:
        return (self.first + self.second) / 2


def count_cycles(residue: Floats, values: Floats) -> tuple[Cycles, Floats]:
    """The cycles that `values` close after an earlier `residue`, and the new residue.

    Missing values are skipped.
    """
    points, closed = _reversals(np.concatenate([residue, values[np.isfinite(values)]])), []
    while True:
        ranges = np.abs(np.diff(points))
        inner = (ranges[1:-1] <= ranges[:-2]) & (ranges[1:-1] <= ranges[2:])
        inner[1:] &= ~inner[:-1]
        starts = np.flatnonzero(inner) + 1
        if len(starts) <= _WORTH_A_PASS * len(points):
            break
        closed.append(np.array([points[starts], points[starts + 1]]))
        keep = np.ones(len(points), dtype=bool)
        keep[starts] = keep[starts + 1] = False
        points = points[keep]
    if len(starts):
        pairs, points = _one_by_one(points)
        closed.append(pairs)
    return Cycles(*np.hstack([np.empty((2, 0)), *closed])), points


def half_cycles(residue: Floats) -> Cycles:
    """The residue as the standard counts it at the end of a record."""
    return Cycles(residue[:-1], residue[1:], 0.5)


def _reversals(values: Floats) -> Floats:
    """The peaks and valleys, with the first and last value."""
    values = values[np.diff(values, prepend=np.nan) != 0]
    rising, turns = np.diff(values) > 0, np.ones(len(values), dtype=bool)
    turns[1:-1] = rising[1:] != rising[:-1]
    return values[turns]


def _one_by_one(points: Floats) -> tuple[Floats, Floats]:
    stack: list[float] = []
    pairs = []
    for point in points.tolist():
        while len(stack) > 2 and abs(stack[-1] - stack[-2]) <= min(
            abs(stack[-2] - stack[-3]), abs(point - stack[-1])
        ):
            pairs.append((stack.pop(-2), stack.pop()))
        stack.append(point)
    return np.reshape(pairs, (-1, 2)).T, np.array(stack)
