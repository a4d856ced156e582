"""Assemble the stiffness matrix."""

import numpy as np
from scipy import sparse

from ...arrays import Floats, Ints, Sparse
from ...mechanics import Integrand, over_batches
from ...model import Block, Model, kinematics, node_dofs
from ...threads import mapped

_Tiles = tuple[Ints, Floats]  # pairs of nodes as one number each, and the stiffness between them


def assemble(model: Model) -> Sparse:
    """The stiffness on the independent degrees of freedom of `kinematics(model)`."""
    count, basis = model.node_count, kinematics(model).basis

    def tiles(batch: Block, energy: Integrand) -> tuple[int, _Tiles]:
        width, nodes = batch.dofs_per_node, batch.nodes.shape[1]
        pairs = batch.nodes[:, :, None].astype(np.int64) * count + batch.nodes[:, None, :]
        values = energy.stiffness().reshape(-1, nodes, width, nodes, width).swapaxes(2, 3)
        return width, _summed(pairs.ravel(), values.reshape(-1, width**2))

    def matrix(width: int) -> Sparse:
        pairs, values = _summed(*map(np.concatenate, zip(*parts.pop(width), strict=True)))
        starts = np.searchsorted(pairs, np.arange(count + 1) * count).astype(np.int32)
        nodal = sparse.bsr_array(
            (values.reshape(-1, width, width), (pairs % count).astype(np.int32), starts),
            shape=(width * count,) * 2,
        ).tocsr()
        return project(nodal, basis[node_dofs(np.arange(count), width).ravel()])

    parts: dict[int, list[_Tiles]] = {}
    for width, part in over_batches(model, tiles):
        parts.setdefault(width, []).append(part)
    matrices = mapped(matrix, parts) or [sparse.csr_array((basis.shape[1],) * 2)]
    return sum(matrices[1:], matrices[0])


def project(matrix: Sparse, basis: Sparse) -> Sparse:
    """``basis.T @ matrix @ basis``, by plain selection where the basis only selects."""
    basis = sparse.csc_array(basis)
    # Wider indices in the basis would widen those of the much larger matrix.
    basis.indices, basis.indptr = sparse.safely_cast_index_arrays(basis)
    if np.any(np.diff(basis.indptr) != 1) or np.any(basis.data != 1):
        return basis.T @ (matrix @ basis.tocsr())
    if np.array_equal(basis.indices, np.arange(basis.shape[0])):
        return matrix
    return matrix[basis.indices][:, basis.indices]


def _summed(keys: Ints, rows: Floats) -> tuple[Ints, Floats]:
    """The sorted distinct keys, and the sum of the rows that have each."""
    order = np.argsort(keys, kind="stable")
    ordered = keys[order]
    starts = np.flatnonzero(np.diff(ordered, prepend=-1))
    adder = sparse.csr_array((np.ones(len(keys)), order, np.append(starts, len(keys))))
    return ordered[starts], adder @ rows
