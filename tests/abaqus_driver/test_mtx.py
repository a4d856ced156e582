"""Matrices that real Abaqus wrote, against closed forms and the built-in solver."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse

from strainwise.errors import InputError, SolverError
from strainwise.model import read_model
from strainwise.solver import get_solver
from strainwise.solver.specimens import bar
from strainwise_abaqus.deck.body import Labelling
from strainwise_abaqus.matrix import stiffness_from
from strainwise_abaqus.mtx import Exported, read_mtx


@pytest.fixture
def real(shared):
    return shared / "real-files/abaqus"


@pytest.mark.parametrize(
    "case", ["block-c3d4", "block-c3d8", "block-c3d10", "block-c3d20r", "rotor-c3d8"]
)
def test_coordinate_form_equals_our_stiffness_and_passes_the_checks(real, case):
    model = read_model(next((real / f"mtx-{case}").glob("*.inp")))
    matrix = read_mtx(next((real / f"mtx-{case}").glob("*.mtx"))).matrix
    labelled = Exported(
        matrix, np.repeat(model.node_labels, 3), np.tile([1, 2, 3], model.node_count)
    )
    theirs = stiffness_from(labelled, model, Labelling.flat(model.node_labels)).matrix
    assert abs(theirs - get_solver().stiffness(model).matrix).max() < 1e-9 * abs(matrix).max()


def test_internal_nodes_are_condensed_into_the_beam_of_the_textbook(real):
    exported = read_mtx(real / "mtx-beam-internal-nodes/model_STIF1.mtx")
    assert exported.nodes.tolist() == [-1] * 2 + [1] * 6 + [2] * 6
    beam = exported.reduced()
    modulus, length, area, inertia = 100e6, 3.0, 0.25, 1.5e-4
    axial, bending = modulus * area / length, modulus * inertia / length**3
    matrix = beam.matrix.toarray()
    assert matrix[0, [0, 6]] == pytest.approx([axial, -axial])
    assert matrix[1, [1, 5, 7, 11]] == pytest.approx(bending * np.array([12, 18, -12, 18]))
    assert matrix == pytest.approx(matrix.T)


def test_the_beam_has_its_mass(real):
    mass = read_mtx(real / "mtx-beam-internal-nodes/model_MASS1.mtx")
    sideways = (mass.nodes > 0) & (mass.components == 2)
    assert sideways @ (mass.matrix @ sideways) == pytest.approx(100 * 0.25 * 3)


def test_the_symmetric_and_the_square_substructure_agree(real):
    folder = real / "mtx-substructure"
    for kind in ("STIFFNESS", "MASS"):
        half, square = (
            read_mtx(folder / name / "inner.mtx", kind) for name in ("symmetric", "unsymmetric")
        )
        assert abs(half.matrix - square.matrix).max() < 1e-12 * abs(half.matrix).max()
    assert half.nodes.tolist() == np.repeat(range(2, 8), 6).tolist()
    assert read_mtx(folder / "symmetric/inner.mtx").matrix[4, 2] == 158260.68254926


def test_a_substructure_with_mixed_nodes_moves_freely(real):
    exported = read_mtx(real / "mtx-substructure/recovery/interface-beam-sub.mtx")
    assert np.bincount(exported.nodes)[44:].tolist() == [3, 3, 6, 6, 3]
    for axis in (1, 2, 3):
        forces = exported.matrix @ (exported.components == axis)
        assert np.abs(forces).max() < 1e-9 * abs(exported.matrix).max()


def test_every_real_matrix_is_covered(real):
    assert len(list(real.rglob("*.mtx"))) == 10


@given(
    labels=st.lists(st.integers(-9, 10**9).filter(bool), min_size=1, max_size=5, unique=True),
    seed=st.integers(0, 99),
    square=st.booleans(),
    end=st.sampled_from(["\n", "\r\n"]),
)
def test_any_matrix_comes_back(tmp_path_factory, labels, seed, square, end):
    rng = np.random.default_rng(seed)
    rows = [(label, dof) for label in labels for dof in (1, 3, 6)]
    matrix = rng.standard_normal((len(rows),) * 2) * 10.0 ** rng.integers(-30, 30)
    matrix = matrix if square else matrix + matrix.T
    path = tmp_path_factory.mktemp("mtx") / "a [1].mtx"
    lines = [
        f"{rows[i][0]},{rows[i][1]}, {rows[j][0]},{rows[j][1]}, {matrix[i, j]: .15e}{end}"
        for j in range(len(rows))
        for i in range(0 if square else j, len(rows))
    ]
    path.write_bytes("".join(lines).encode())
    exported = read_mtx(path)
    order = [rows.index(row) for row in zip(exported.nodes, exported.components, strict=True)]
    assert exported.matrix.toarray() == pytest.approx(matrix[np.ix_(order, order)], 1e-14, 0)


def test_supported_rows_are_marked_and_left_out(tmp_path):
    (tmp_path / "k.mtx").write_text("1,1, 1,1,  1.0e+36\n2,1, 1,1, -5.0e+00\n2,1, 2,1,  5.0e+00\n")
    exported = read_mtx(tmp_path / "k.mtx")
    assert exported.supported.tolist() == [True, False]
    assert exported.reduced().matrix.toarray().tolist() == [[5.0]]


@pytest.mark.parametrize(
    "text",
    ["", "1,1, 1,1,  1.0e+0", "1,1, 1,1,\n", "1,1, 1,1, NaN\n", "hello\n", "**\n", "0 0 1\n"],
)
def test_a_broken_matrix_is_named(tmp_path, text):
    (tmp_path / "k.mtx").write_text(text)
    with pytest.raises(InputError, match=r"k\.mtx: this is no complete Abaqus matrix"):
        read_mtx(tmp_path / "k.mtx")


@pytest.mark.parametrize(
    ("fault", "message"),
    [("renumbered", "rigid motion"), ("lopsided", "not symmetric"), ("extra", "freedom 4 of node")],
)
def test_a_matrix_that_is_not_the_models_is_refused(fault, message):
    model = bar()
    stiffness = get_solver().stiffness(model)
    matrix, nodes, dofs = stiffness.matrix, stiffness.dofs // 6 + 1, stiffness.dofs % 6 + 1
    if fault == "renumbered":
        nodes = np.roll(nodes, 3)
    elif fault == "lopsided":
        matrix = sparse.tril(matrix, format="csr")
    else:
        dofs[0] = 4
    with pytest.raises(SolverError, match=message):
        stiffness_from(Exported(matrix, nodes, dofs), model, Labelling.flat(model.node_labels))
