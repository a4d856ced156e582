"""Static condensation (Eq. 3 to 7 of the damage paper)."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse

from ..arrays import Floats, Ints, Sparse, mask_of
from ..errors import InputError
from ..linalg import Factor, NotPositiveDefiniteError, factorise, schur_complement

MAX_MASTERS = 30_000
_LOOSE = "The masters do not hold the other degrees of freedom. Add masters or supports."


@dataclass(frozen=True, eq=False)
class Condensed:
    """A stiffness matrix reduced to its `masters`. Each result is computed when first asked for."""

    matrix: Sparse
    masters: Ints

    @cached_property
    def stiffness(self) -> Floats:
        """The dense ``K_mm - K_ms inv(K_ss) K_sm``, in the order of the masters."""
        if len(self.masters) > MAX_MASTERS:
            raise InputError(
                f"{len(self.masters):,} masters are more than the {MAX_MASTERS:,} for which the "
                "dense condensed matrix is built. Choose a smaller or coarser region."
            )
        try:
            return schur_complement(self.matrix, self.masters)
        except NotPositiveDefiniteError:
            raise InputError(_LOOSE) from None

    @cached_property
    def _slaves(self) -> tuple[Ints, Factor]:
        slaves = np.flatnonzero(~mask_of(self.masters, self.matrix.shape[0]))
        try:
            return slaves, factorise(self.matrix[slaves][:, slaves])
        except NotPositiveDefiniteError:
            raise InputError(_LOOSE) from None

    def expand(self, master_motion: Floats) -> Floats:
        """The motion (all, cases) of the unloaded structure, from that of the masters (Eq. 7)."""
        slaves, factor = self._slaves
        motion = np.zeros((self.matrix.shape[0], master_motion.shape[1]))
        motion[self.masters] = master_motion
        motion[slaves] = -factor.solve(self.matrix[slaves] @ motion)
        return motion


def condense(stiffness: Sparse, masters: ArrayLike) -> Condensed:
    """Condense a symmetric stiffness matrix onto the degrees of freedom `masters`.

    Parameters
    ----------
    stiffness
        A SciPy sparse matrix with both triangles.
    masters
        Row indices, in the order that the result shall have.

    Examples
    --------
    Two springs in series:

    >>> from scipy.sparse import csr_array
    >>> springs = csr_array([[2.0, -2, 0], [-2, 4, -2], [0, -2, 2]])
    >>> condense(springs, [0, 2]).stiffness.round(12).tolist()
    [[1.0, -1.0], [-1.0, 1.0]]
    """
    matrix, indices = sparse.csr_array(stiffness, dtype=float), np.asarray(masters)
    size = matrix.shape[0]
    if matrix.shape != (size, size) or not np.isfinite(matrix.data).all():
        raise InputError(f"The stiffness must be square and finite; its shape is {matrix.shape}.")
    if indices.ndim != 1 or (len(indices) and indices.dtype.kind not in "iu"):
        raise InputError("The masters must be a one-dimensional array of whole numbers.")
    if len(np.unique(indices)) < len(indices) or np.any((indices < 0) | (indices >= size)):
        raise InputError(f"The masters must be distinct rows from 0 to {size - 1}.")
    left, right = np.random.default_rng(0).standard_normal((2, size))
    pushed, pulled = matrix @ right, matrix @ left
    if abs(left @ pushed - right @ pulled) > 1e-8 * np.linalg.norm(pushed):
        raise InputError("The stiffness is not symmetric. Give both of its triangles.")
    return Condensed(matrix, indices.astype(np.int64))
