"""Nodal coordinate systems. MAPDL takes supports, forces and equations in a node's own axes."""

from collections.abc import Iterable

import numpy as np
from scipy import sparse

from strainwise.arrays import Bools, Floats, Ints, Sparse, groups, joined
from strainwise.model import Supports

Frames = dict[int, Floats]
_ALIGNED = 1e-7


def _triples(supports: Supports, frames: Frames) -> Iterable[tuple[int, Ints]]:
    """Each node's translations or rotations whose supports need not follow the global axes."""
    skew = np.any(supports.directions != np.eye(3)[supports.dofs % 3], axis=1)
    triples = supports.dofs // 3
    rows = np.flatnonzero(np.isin(triples, triples[skew]) | np.isin(triples // 2, list(frames)))
    return ((int(triples[rows[alike[0]]]), rows[alike]) for alike in groups(triples[rows]))


def _held_axes(directions: Floats, axes: Floats) -> Ints | None:
    """Which of `axes` span the same space as `directions`; None if none do."""
    held = np.flatnonzero(np.abs(directions @ axes.T).max(axis=0) > _ALIGNED)
    return held if len(held) == np.linalg.matrix_rank(directions, _ALIGNED) else None


def fitted_frames(all_supports: Iterable[Supports], given: Frames) -> Frames | None:
    """The `given` nodal axes with those added or changed that the supports need.

    None if the supports of one node need different axes.
    """
    frames, distinct = dict(given), list({s.key: s for s in all_supports}.values())
    for final in (False, False, True):  # a changed node may trouble supports that were fitted
        for supports in distinct:
            for triple, rows in _triples(supports, frames):
                directions = supports.directions[rows]
                if _held_axes(directions, frames.get(triple // 2, np.eye(3))) is None:
                    if final:
                        return None
                    frames[triple // 2] = _completed(supports, triple // 2, directions)
    return frames


def _completed(supports: Supports, node: int, directions: Floats) -> Floats:
    """Right-handed axes that start with `directions`, then with the node's other supports."""
    others = supports.directions[supports.dofs // 6 == node]
    axes: list[Floats] = []
    for vector in (*directions, *others, *np.eye(3)):
        rest = vector - sum((vector @ axis) * axis for axis in axes)
        if len(axes) < 2 and (size := np.linalg.norm(rest)) > 1e-4:
            axes.append(rest / size)
    return np.array([*axes, np.cross(axes[0], axes[1])])


def held_dofs(supports: Supports, frames: Frames, active: Bools) -> tuple[Ints, Sparse]:
    """The nodal degrees of freedom to prescribe, and the matrix from `supports.values` to theirs.

    Its transpose takes their reactions to those of the supports.
    """
    plain = np.ones(len(supports), dtype=bool)
    dofs, columns, weights = [], [], []
    for triple, rows in _triples(supports, frames):
        plain[rows], axes = False, frames.get(triple // 2, np.eye(3))
        held = _held_axes(supports.directions[rows], axes)
        assert held is not None
        dofs.append(np.repeat(3 * triple + held, len(rows)))
        columns.append(np.tile(rows, len(held)))
        weights.append(np.linalg.pinv(supports.directions[rows] @ axes[held].T))
    rows = np.flatnonzero(plain)[np.unique(supports.dofs[plain], return_index=True)[1]]
    every = joined([*dofs, supports.dofs[rows]])
    places = every, joined([*columns, rows])
    values = joined([*weights, np.ones(len(rows))], float)
    matrix = sparse.csr_array((values, places), shape=(len(active), len(supports)))
    held = np.unique(every[active[every]])
    return held, matrix[held]


def to_nodal(frames: Frames, node_count: int) -> Sparse:
    """The orthogonal matrix that takes global components (6 nodes) to nodal ones."""
    if not frames:
        return sparse.eye_array(6 * node_count, format="csr")
    tiles = np.tile(np.eye(3), (node_count, 2, 1, 1))
    tiles[list(frames)] = np.array(list(frames.values()))[:, None]
    steps = np.arange(2 * node_count + 1)
    matrix = sparse.bsr_array((tiles.reshape(-1, 3, 3), steps[:-1], steps)).tocsr()
    matrix.data[np.abs(matrix.data) < 1e-14] = 0
    matrix.eliminate_zeros()
    return matrix
