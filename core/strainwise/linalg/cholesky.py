"""Factorise stiffness matrices: with PARDISO where MKL has a wheel, else with SciPy's SuperLU."""

from typing import Protocol

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import splu

from ..arrays import Floats, Ints, Sparse, mask_of
from . import pardiso
from .pardiso import NotPositiveDefiniteError

_COLUMNS_AT_ONCE = 256


class Factor(Protocol):
    """A factorised matrix."""

    def solve(self, loads: Floats, /) -> Floats:
        """Solve for `loads` of shape (rows, cases)."""


def factorise(matrix: Sparse, nodes: Ints | None = None) -> Factor:
    """Factorise a symmetric positive definite matrix, given with both triangles.

    The node of each row, if known, makes that faster.
    """
    if np.any(matrix.diagonal() <= 0):
        raise NotPositiveDefiniteError
    if pardiso.library() and matrix.shape[0]:
        return pardiso.Pardiso(matrix, nodes=nodes)
    try:
        factor = splu(
            sparse.csc_array(matrix),
            permc_spec="MMD_AT_PLUS_A",
            diag_pivot_thresh=0.0,
            options={"SymmetricMode": True},
        )
    except RuntimeError as error:
        raise NotPositiveDefiniteError from error
    if np.any(factor.U.diagonal() <= 0):
        raise NotPositiveDefiniteError
    return factor


def schur_complement(matrix: Sparse, kept: Ints) -> Floats:
    """The dense ``A_kk - A_ko inv(A_oo) A_ok`` for the rows `kept`, in their order."""
    matrix = sparse.csr_array(matrix, dtype=float)
    others = np.flatnonzero(~mask_of(kept, matrix.shape[0]))
    if not len(others) or not len(kept):
        return matrix[kept][:, kept].toarray()
    rows = matrix[kept]
    # PARDISO reads stray memory if the rows that it eliminates are not coupled among themselves.
    if pardiso.library() and matrix.nnz - 2 * rows.nnz + rows[:, kept].nnz > len(others):
        return _by_partial_factorisation(matrix, kept, others)
    result = rows[:, kept].toarray()
    coupling = matrix[others][:, kept].tocsc()
    factor = factorise(matrix[others][:, others])
    for start in range(0, len(kept), _COLUMNS_AT_ONCE):
        columns = slice(start, start + _COLUMNS_AT_ONCE)
        result[:, columns] -= coupling.T @ factor.solve(coupling[:, columns].toarray())
    return (result + result.T) / 2


def _by_partial_factorisation(matrix: Sparse, kept: Ints, others: Ints) -> Floats:
    diagonal = matrix.diagonal()
    if np.any(diagonal[others] <= 0):
        raise NotPositiveDefiniteError
    if np.any(diagonal[kept] == 0):  # PARDISO needs the whole diagonal stored
        filler = np.where(diagonal == 0, np.finfo(float).tiny, 0.0)
        matrix = matrix + sparse.diags_array(filler)
    schur = pardiso.Pardiso(matrix, kept).schur
    if np.all(np.diff(kept) > 0):
        return schur
    rank = np.argsort(np.argsort(kept))
    return schur[rank][:, rank]
