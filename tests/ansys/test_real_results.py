"""The reader and the built-in solver against numbers that ANSYS computed."""

import numpy as np
import pytest
from scipy import sparse

from strainwise.model import Material, read_model
from strainwise.solver import Outputs, get_solver
from strainwise_ansys.cdb.layout import Layout
from strainwise_ansys.results.dpf import ResultFile
from strainwise_ansys.results.plies import ElementResults
from strainwise_mock.ansys import dpf
from strainwise_mock.ansys.results import write_results

pytestmark = pytest.mark.filterwarnings("ignore")


@pytest.fixture(scope="module")
def binary(clients, real):
    from ansys.mapdl.reader import read_binary

    return lambda name: read_binary(real / name)


def miss(found, right):
    return np.abs(found - right).max() / np.abs(right).max()


def test_stiffness_of_the_beam(real, binary, solver):
    """The archive has the mesh of file.full, but another material."""
    model = read_model(real / "beam-full/HexBeam.cdb")
    model = model.with_materials(lambda _: Material.from_modulus("beam", 1.69e7, 0.31))
    rows, upper, _ = binary("beam-full/file.full").load_km(sort=True)
    right = (upper + sparse.triu(upper, 1).T).toarray()
    free = np.flatnonzero(right.diagonal() * (model.coordinates[rows[:, 0] - 1, 2] > 0))
    dofs = 6 * (rows[free, 0] - 1) + rows[free, 1]
    assert len(free) == 900
    for stiffness in (get_solver().stiffness(model), solver.stiffness(model)):
        at = np.searchsorted(stiffness.dofs, dofs)
        print("MISS", miss(stiffness.matrix[at][:, at].toarray(), right[np.ix_(free, free)]))
        assert miss(stiffness.matrix[at][:, at].toarray(), right[np.ix_(free, free)]) < 1e-9


def test_displacements_of_the_workbench_solid(real, binary):
    model = read_model(real / "solid-dsdat-rst/ds.dat")
    labels, right = binary("solid-dsdat-rst/file.rst").nodal_solution(0)
    found = get_solver().solve(model, model.steps).displacements[0]
    print("MISS", miss(found[np.searchsorted(model.node_labels, labels), :3], right))
    assert miss(found[np.searchsorted(model.node_labels, labels), :3], right) < 0.005


def test_plies_of_the_laminate_through_the_adapter(real, binary, tmp_path):
    """ANSYS's own records go through our reading of their layout."""
    model, result = read_model(real / "shell281-static/ds.dat"), binary("shell281-static/file.rst")
    strain, stress = (
        np.reshape(result.element_solution_data(0, k)[1][0], (1, 36, -1))[..., :6]
        for k in ("EEL", "ENS")
    )
    records = {
        "elastic_strain": strain,
        "stress": stress,
        "elements": [1],
        "starts": [0, 36],
        "sets": 1,
    }
    write_results(tmp_path / "file.rst", records)
    file, first = ResultFile(tmp_path / "file.rst", dpf, None), np.array([0])
    (right,) = ElementResults.read(file, [1], Layout(model, {}), first).plies(first)
    (found,) = get_solver().solve(model, model.steps, Outputs(plies=first)).plies
    print("MISS", miss(found.strain, right.strain), miss(found.stress, right.stress))
    assert miss(found.strain, right.strain) < 0.03
    assert miss(found.stress, right.stress) < 0.03


def test_a_real_listing_and_its_warnings_pass(real):
    from strainwise_ansys.sessions.listing import check_listing, read_listing

    for name in ("solve.out", "file0.err"):
        assert "*** WARNING ***" in read_listing(real / "composite-assembly" / name)
        check_listing(real / "composite-assembly" / name)
