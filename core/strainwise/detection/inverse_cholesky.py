"""Inverse Cholesky factors of many small matrices, which NumPy would find by slower ways."""

import numpy as np
from scipy.linalg.lapack import dpotrf, dtrtri

from ..arrays import Floats


def inverse_cholesky(matrices: Floats) -> Floats:
    """For each positive definite A (..., n, n), the lower triangle W with ``W @ A @ W.T == I``."""
    size = matrices.shape[-1]
    if matrices.size > 2 * size**3 and size <= 8:
        return _all_at_once(np.linalg.cholesky(matrices))
    roots = np.array(matrices, dtype=float, order="C")
    for matrix in roots.reshape(-1, size, size):  # in place; LAPACK sees the transpose
        if dpotrf(matrix.T, overwrite_a=True)[1] or dtrtri(matrix.T, overwrite_c=True)[1]:
            raise np.linalg.LinAlgError("Matrix is not positive definite")
    return roots


def _all_at_once(factors: Floats) -> Floats:
    roots, scales = np.zeros_like(factors), 1 / np.diagonal(factors, axis1=-2, axis2=-1)
    for row in range(factors.shape[-1]):
        earlier = factors[..., row, None, :row] @ roots[..., :row, :row]
        roots[..., row, :row] = -earlier[..., 0, :] * scales[..., row, None]
        roots[..., row, row] = scales[..., row]
    return roots
