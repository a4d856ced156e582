"""What every solver must do. The mocks prove the drivers' plumbing, not the real programs."""

from importlib.util import find_spec

import pytest

from strainwise.solver import get_solver
from strainwise.solver.known_answers import common_checks

SOLVERS = ["builtin"] + [
    f"mock-{name}" for name in ("abaqus", "ansys") if find_spec(f"strainwise_mock.{name}")
]
CHECKS = [check.name for check in common_checks(get_solver())]


@pytest.fixture(scope="module", params=SOLVERS)
def solver(request):
    return get_solver(request.param)


@pytest.fixture(scope="module")
def checks(solver):
    return {check.name: check for check in common_checks(solver)}


@pytest.mark.parametrize("name", CHECKS)
def test_known_answer(checks, name):
    finding = checks[name].run()
    assert finding.passed, finding
