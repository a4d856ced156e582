"""Both back ends: PARDISO, and SciPy where MKL has no wheel."""

import numpy as np
import pytest
from scipy import sparse

from decks import STEEL, box, solve, step
from strainwise.errors import InputError
from strainwise.linalg import NotPositiveDefiniteError, factorise, pardiso, schur_complement


@pytest.fixture(params=["installed", "scipy"], autouse=True)
def backend(request, monkeypatch):
    if request.param == "scipy":
        monkeypatch.setattr(pardiso, "library", lambda: None)


def definite(size, seed):
    root = sparse.random_array((size, size), density=0.05, rng=seed)
    return (root @ root.T + sparse.eye_array(size)).tocsr()


@pytest.mark.parametrize("seed", range(3))
def test_solutions_and_schur_complements_equal_dense_ones(seed):
    rng, matrix = np.random.default_rng(seed), definite(80, seed)
    dense, loads, kept = matrix.toarray(), rng.normal(size=(80, 3)), rng.permutation(80)[:17]
    assert factorise(matrix).solve(loads) == pytest.approx(np.linalg.solve(dense, loads))
    nodes = np.sort(rng.integers(30, size=80))
    assert factorise(matrix, nodes).solve(loads) == pytest.approx(np.linalg.solve(dense, loads))
    expected = np.linalg.inv(np.linalg.inv(dense)[np.ix_(kept, kept)])
    assert schur_complement(matrix, kept) == pytest.approx(expected, abs=1e-12)
    assert np.array_equal(matrix.toarray(), dense)


@pytest.mark.parametrize("rows", [[[1, 2], [2, 1]], [[1, 1], [1, 1]], [[1, 0], [0, 0]]])
def test_a_matrix_that_is_not_definite_is_refused(rows):
    with pytest.raises(NotPositiveDefiniteError):
        factorise(sparse.csr_array(np.array(rows, dtype=float)))


def test_a_model_is_solved_and_a_loose_one_named(read):
    bar = box("C3D8", (5, 1, 1), (50, 2, 2))
    text = bar.text(Root=bar.at(u=0), Tip=bar.at(u=1)) + bar.section() + STEEL.replace("0.3", "0.")
    pull = "*Cload\nTip, 1, 210.\n"
    motion = solve(read(text + step("*Boundary\nRoot, 1, 3\n" + pull)))
    assert motion[:, 0] == pytest.approx(1e-3 * bar.points[:, 0])
    with pytest.raises(InputError, match="free to translate along z"):
        solve(read(text + step("*Boundary\nRoot, 1, 2\n" + pull)))
