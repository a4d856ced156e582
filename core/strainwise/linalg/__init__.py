"""Sparse linear algebra: factorisation, Schur complements and elimination of constraints."""

from .cholesky import Factor, NotPositiveDefiniteError, factorise, schur_complement
from .elimination import Elimination, eliminate

__all__ = [
    "Elimination",
    "Factor",
    "NotPositiveDefiniteError",
    "eliminate",
    "factorise",
    "schur_complement",
]
