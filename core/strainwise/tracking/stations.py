"""The places at which a roving force is solved, and which of them are neighbours."""

import numpy as np
from scipy.spatial import KDTree

from ..arrays import Floats, Ints, joined, length
from ..model import Model

MOST_STATIONS = 200
_LONGEST_LINK = 0.1  # of the model's extent: places further apart are separate load points
_OFF_THE_LINK = 0.2  # of its length
_CANDIDATES = 8


def stations(model: Model, nodes: Ints) -> Ints:
    """The `nodes`, then element corners at the thirds between neighbours, if not too many.

    The ISF has kinks where the critical point changes, which interpolation alone would cut off.
    """
    nodes = nodes[_thinned(model.coordinates[nodes])]
    positions = model.coordinates[nodes]
    near = neighbours(positions, model.extent)
    start, end = np.repeat(positions, list(map(len, near)), axis=0), positions[joined(near)]
    corners = np.unique(joined(b.nodes[:, np.unique(b.shape.edges)] for b in model.blocks))
    miss, found = KDTree(model.coordinates[corners]).query((2 * start + end) / 3)
    between = np.setdiff1d(corners[found[miss < _OFF_THE_LINK * length(end - start)]], nodes)
    return np.concatenate([nodes, between]) if len(nodes) + len(between) <= MOST_STATIONS else nodes


def _thinned(positions: Floats, count: int = MOST_STATIONS) -> Ints:
    """Up to `count` of the `positions` (n, 3), in order, evenly spread and outermost first."""
    if len(positions) <= count:
        return np.arange(len(positions))
    chosen = [int(length(positions - positions.mean(axis=0)).argmax())]
    distance = np.full(len(positions), np.inf)
    while len(chosen) < count:
        distance = np.minimum(distance, length(positions - positions[chosen[-1]]))
        chosen.append(int(distance.argmax()))
    return np.unique(chosen)


def neighbours(positions: Floats, extent: float) -> list[Ints]:
    """For each position, those nearby with no third one between (the Gabriel graph), or itself."""
    tree, count = KDTree(positions), min(_CANDIDATES, len(positions) - 1)
    if not count:
        return [np.zeros(1, dtype=int)]
    distance, near = tree.query(positions, k=list(range(2, count + 2)))
    clearance = tree.query((positions[:, None] + positions[near]) / 2)[0]
    linked = (clearance > 0.49 * distance) & (distance < _LONGEST_LINK * extent)
    return [
        row[keep] if keep.any() else np.array([own])
        for own, (row, keep) in enumerate(zip(near, linked, strict=True))
    ]
