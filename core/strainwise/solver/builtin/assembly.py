"""Assemble the stiffness matrix."""

import numpy as np
from scipy import sparse

from ...arrays import Floats, Ints, Sparse
from ...mechanics import batches
from ...model import Model, kinematics, node_dofs


def assemble(model: Model) -> Sparse:
    """The stiffness on the independent degrees of freedom of `kinematics(model)`."""
    count = model.node_count
    parts: dict[int, list[tuple[Ints, Floats]]] = {}
    for batch, energy in batches(model):
        width, nodes = batch.dofs_per_node, batch.nodes.shape[1]
        pairs = batch.nodes[:, :, None].astype(np.int64) * count + batch.nodes[:, None, :]
        tiles = energy.stiffness().reshape(-1, nodes, width, nodes, width).swapaxes(2, 3)
        parts.setdefault(width, []).append(_summed(pairs.ravel(), tiles.reshape(-1, width**2)))
    basis = kinematics(model).basis
    total = sparse.csr_array((basis.shape[1],) * 2)
    for width in list(parts):
        pairs, tiles = _summed(*map(np.concatenate, zip(*parts.pop(width), strict=True)))
        starts = np.searchsorted(pairs, np.arange(count + 1) * count).astype(np.int32)
        matrix = sparse.bsr_array(
            (tiles.reshape(-1, width, width), (pairs % count).astype(np.int32), starts),
            shape=(width * count,) * 2,
        ).tocsr()
        motion = basis[node_dofs(np.arange(count), width).ravel()]
        total = total + project(matrix, motion)
    return total


def project(matrix: Sparse, basis: Sparse) -> Sparse:
    """``basis.T @ matrix @ basis``, by plain selection where the basis only selects."""
    basis = sparse.csc_array(basis)
    if np.all(np.diff(basis.indptr) == 1) and np.all(basis.data == 1):
        return matrix[basis.indices][:, basis.indices]
    return basis.T @ (matrix @ basis.tocsr())


def _summed(keys: Ints, rows: Floats) -> tuple[Ints, Floats]:
    """The sorted distinct keys, and the sum of the rows that have each."""
    order = np.argsort(keys)
    ordered = keys[order]
    starts = np.flatnonzero(np.diff(ordered, prepend=-1))
    adder = sparse.csr_array((np.ones(len(keys)), order, np.append(starts, len(keys))))
    return ordered[starts], adder @ rows
