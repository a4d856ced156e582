import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import sparse

from strainwise.linalg import eliminate


@st.composite
def systems(draw):
    """Small sparse rows that chain, repeat, cycle and differ widely in scale."""
    rng = np.random.default_rng(draw(st.integers(0, 2**32)))
    count, size = rng.integers(0, 14), rng.integers(1, 12)
    rows = rng.integers(-3, 4, (count, size)) * (rng.random((count, size)) < rng.uniform(0.1, 0.5))
    pivots = rng.integers(0, size, count) if draw(st.booleans()) else None
    return (
        rows.astype(float),
        10.0 ** rng.integers(-8, 9, (count, 1)),
        pivots,
        rng.normal(size=size),
    )


@given(systems())
@settings(max_examples=200)
def test_the_basis_spans_exactly_the_solutions(system):
    rows, scales, pivots, point = system
    free = eliminate(sparse.csr_array(scales * rows), pivots)
    basis = free.basis.toarray()
    assert basis.shape[1] == rows.shape[1] - np.linalg.matrix_rank(rows)
    assert np.array_equal(basis[free.independent], np.eye(basis.shape[1]))
    assert rows @ basis == pytest.approx(0 * rows @ basis, abs=1e-9)
    rebuilt = basis @ point[free.independent] + free.particular @ (scales * rows @ point)
    assert rebuilt == pytest.approx(point, abs=1e-8)


def test_a_long_chain_keeps_the_named_pivots():
    rows = sparse.eye_array(300, 301) - sparse.eye_array(300, 301, k=1)
    free = eliminate(rows, np.arange(300))
    assert free.independent.tolist() == [300]
    assert np.array_equal(free.basis.toarray(), np.ones((301, 1)))
