"""What every solver must do. The mocks prove the drivers' plumbing, not the real programs."""

import numpy as np
import pytest

from conftest import unavailable
from decks import STEEL, box, step
from strainwise.damage import DamageType, damage_library
from strainwise.errors import InputError
from strainwise.gauges import Gauge, mount
from strainwise.model import read_model
from strainwise.reduction import Chain, cut
from strainwise.sampling import Instrumented
from strainwise.solver import get_solver
from strainwise.solver.known_answers import common_checks

SOLVERS = ["builtin", "mock-abaqus", "mock-ansys"]
CHECKS = [check.name for check in common_checks(get_solver())]


@pytest.fixture(scope="module", params=SOLVERS)
def solver(request):
    try:
        return get_solver(request.param)
    except InputError as missing_extra:
        return unavailable(str(missing_extra))


@pytest.fixture(scope="module")
def checks(solver):
    return {check.name: check for check in common_checks(solver)}


@pytest.mark.parametrize("name", CHECKS)
def test_known_answer(checks, name):
    finding = checks[name].run()
    assert finding.passed, finding


@pytest.fixture(scope="module")
def signatures(tmp_path_factory):
    """A function from a solver to the signatures of a hole in a bent plate, and the built-in's."""
    plate, path = box("S4R", (6, 3), (90, 45)), tmp_path_factory.mktemp("plate") / "plate.inp"
    loads = step("*Boundary\nRoot, 1, 6\n*Cload\nTip, 3, 10.\n")
    mesh = plate.text(Root=plate.at(u=0), Tip=plate.at(u=1))
    path.write_text(mesh + plate.section(2.0) + STEEL + loads)
    model, region = read_model(path), np.arange(3, 15)
    gauges = [Gauge("G", np.array([40, 20, 1.0]), np.array([1.0, 0, 0]))]

    def library(solver):
        chain = Chain(solver, model, cut(model, region), model.steps[0].supports)
        part = Instrumented(chain, mount(chain.submodel.model, gauges))
        fields = part.solve(model.steps)[1]
        return damage_library(part, gauges, fields, region, DamageType("hole"), (9, 10)).signatures

    return library, library(get_solver())


def test_damage_signatures(solver, signatures):
    library, right = signatures
    assert np.abs(right).max() > 1
    assert np.abs(library(solver) - right).max() < 0.005 * np.abs(right).max()
