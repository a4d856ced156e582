"""Updating, on readings that another deck gave."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from typer.testing import CliRunner

import strainwise
from rig_plate import LAMINA, write_study
from strainwise.cli import app
from strainwise.errors import InputError
from strainwise.updating import Predictor, choose_parameters, split_load
from strainwise.workflow.updating import update

TRUE = (46000.0, 10000.0, 0.28, 5200.0, *LAMINA[4:])
REGION = '\n[region]\nelements = "Root"\n'


@pytest.fixture(scope="module")
def truth(tmp_path_factory):
    """The gauges' names, and their readings on another laminate under 24 and 16 N."""
    study = write_study(tmp_path_factory.mktemp("real"), lamina=TRUE, forces=(24, 16))
    result = strainwise.strains(study)
    return result.gauges, result.readings[0]


@pytest.fixture
def hold(tmp_path, truth):
    """Write readings at some levels of the load, which a force channel also shows."""

    def write(levels=(1,) * 50, offset=0.0):
        strains = np.outer(levels, truth[1]) + offset
        strains += np.random.default_rng(0).normal(0, 2, strains.shape)
        header = ",".join(["F [N]", *(f"{name} [ue]" for name in truth[0])])
        table = np.c_[40 * np.array(levels), strains]
        np.savetxt(tmp_path / "hold.csv", table, "%.3f", ",", header=header, comments="")
        return tmp_path / "hold.csv"

    return write


def values(updated):
    return {e.name: e.value for e in updated.fit.estimates if e.interval}


def assert_recovered(updated, tolerance=0.02):
    expected = {"Glass.E1": TRUE[0], "Glass.E2": TRUE[1], "Glass.G12": TRUE[3], "load ratio": 1.5}
    assert_allclose([values(updated)[name] for name in expected], [*expected.values()], tolerance)


@pytest.mark.parametrize("tables", ["", REGION])
def test_derivatives_are_those_of_the_readings(tmp_path, tables):
    setup = strainwise.prepare(write_study(tmp_path, tables))
    groups = [setup.model.node_set(name) for name in ("Left", "Right")]
    loads = {"load level": 1, "load ratio": 1}
    parameters = choose_parameters(setup.model.materials, loads, [], 0.3, {})
    load = split_load(setup.objective, setup.model.node_count, groups)
    predictor, count = Predictor(setup.part, load, parameters), len(parameters)
    at = np.random.default_rng(0).uniform(0.8, 1.2, count)
    derivatives, here = predictor.derivatives(at), predictor.readings(at)
    moved = [(predictor.readings(at * np.exp(1e-4 * step)) - here) / 1e-4 for step in np.eye(count)]
    assert_allclose(derivatives, np.transpose(moved), atol=2e-3 * np.abs(here).max())


def test_the_command_writes_a_deck_that_reads_as_measured(tmp_path, hold, truth):
    study = write_study(tmp_path, '[updating]\nbounds = { "load ratio" = 0.6 }')
    old = (tmp_path / "plate.inp").read_text()
    arguments = ["update", str(study), str(hold()), "-o", str(tmp_path / "new"), "--load-known"]
    output = CliRunner().invoke(app, arguments, catch_exceptions=False).stdout
    assert "Left alone, as the readings do not determine them: Glass.E3" in output
    assert "R3_90" in (tmp_path / "new" / "plate-updated.html").read_text(encoding="utf-8")
    new = (tmp_path / "new" / "plate-updated.inp").read_text()
    assert (tmp_path / "plate.inp").read_text() == old
    (changed,) = set(new.splitlines()) - set(old.splitlines())
    again = write_study(tmp_path / "again", lamina=changed.split(","), forces=(24, 16))
    assert_allclose(strainwise.strains(again).readings[0], truth[1], atol=2)


@pytest.mark.parametrize("solver", ["builtin", "mock-abaqus", "mock-ansys"])
def test_constants_and_ratio_are_recovered(tmp_path, hold, solver):
    options = {"parameters": ["glass.e11", "Glass.E22", "Glass.G12", "load ratio"], "bound": 0.6}
    updated = update(write_study(tmp_path), hold(), solver=solver, **options)
    assert_recovered(updated)
    assert updated.fit.converged and updated.fit.evaluations <= 6


def test_nelder_mead_agrees_at_ten_times_the_cost(tmp_path, hold):
    options = {"parameters": ["Glass.E1", "Glass.E2", "Glass.G12", "load ratio"], "bound": 0.6}
    study, readings = write_study(tmp_path), hold()
    slow = update(study, readings, method="nelder-mead", **options)
    assert_recovered(slow)
    assert slow.fit.evaluations >= 10 * update(study, readings, **options).fit.evaluations


def test_a_ramp_with_a_load_channel_needs_no_tare(tmp_path, hold):
    study, ramp = write_study(tmp_path), hold(np.linspace(0, 1.5, 200), offset=300)
    options = {"parameters": ["Glass.E1", "Glass.E2", "Glass.G12", "load ratio"], "bound": 0.6}
    assert_recovered(update(study, ramp, load_channel="F", load=40, **options))
    with pytest.raises(InputError, match="not steady"):
        update(study, ramp)


def test_a_load_of_9999_is_no_dead_code(tmp_path, hold):
    options = {"parameters": ["Glass.E1", "Glass.E2", "Glass.G12", "load ratio"], "bound": 0.6}
    (path := hold()).write_text(path.read_text().replace("\n40.000,", "\n9999,"))
    assert_recovered(update(write_study(tmp_path), path, load_channel="F", load=9999, **options))


def test_an_unknown_level_and_all_moduli_cannot_both_be_fitted(tmp_path, hold):
    updated = update(write_study(tmp_path), hold(), bound=0.6)
    assert not {"load level", "Glass.E1", "Glass.E2", "Glass.G12"} <= values(updated).keys()
    true = {"load level": 1, "Glass.E1": TRUE[0], "Glass.E2": TRUE[1], "Glass.G12": TRUE[3]}
    for estimate in updated.fit.estimates:
        if estimate.interval and estimate.name in true:
            assert estimate.interval[0] < true[estimate.name] < estimate.interval[1]


def test_bounds_hold_and_are_reported(tmp_path, hold):
    fit = update(write_study(tmp_path), hold([2] * 5), parameters=["load level"]).fit
    assert (fit.estimates[0].value, fit.estimates[0].at_bound) == (pytest.approx(1.3), True)
    assert fit.misfit > 5 and fit.evaluations == 1


def test_refusals(tmp_path, hold):
    study, readings = write_study(tmp_path), hold()
    with pytest.raises(InputError, match="is an input of the study"):
        update(study, readings, tmp_path / "plate.inp")
    with pytest.raises(InputError, match=r"Did you mean 'Glass\.G12'"):
        update(study, readings, parameters=["Glas.G12"])
    with pytest.raises(InputError, match="forces of its own"):
        update(study, readings, ratio=("Left", "Clamp"))
    with pytest.raises(InputError, match="no reading under load"):
        update(study, readings, rows=(500, 600))
