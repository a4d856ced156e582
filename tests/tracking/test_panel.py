"""The load paper's panel against the paper's figures."""

import numpy as np
import pytest

import strainwise
from c_builds import build, object_size
from strainwise.examples import panel
from strainwise.model import Forces, LoadCase
from strainwise.strength import with_footprints
from strainwise.tracking.stations import stations
from strainwise.workflow.margin import step_margins
from strainwise.workflow.tracking import load_tracker

SIZES = np.arange(1.0, 41)


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    return strainwise.write_example("panel", tmp_path_factory.mktemp("panel"))


@pytest.fixture(scope="module")
def margin(study):
    return strainwise.run(study, study.parent)["margin"]


@pytest.mark.parametrize("deck", ["panel.inp", "panel.cdb"])
def test_size_and_stiffnesses(study, deck):
    model = strainwise.read_model(study.with_name(deck))
    assert np.ptp(model.coordinates, axis=0) + np.array([0, 1.15, 0]) == pytest.approx(
        [597, 29, 204], abs=0.2
    )
    motions = strainwise.get_solver("builtin").solve(model, model.steps).displacements
    deflections = [-motions[i, model.node_set(f"LC{i + 1}")[0], 1] for i in range(3)]
    assert 20 / np.array(deflections) == pytest.approx([6.48, 4.27, 5.87], rel=0.1)


def test_the_papers_network(margin):
    network = margin["network"]
    assert (network["cases"], network["unit_loads"], network["hidden_units"]) == (1240, 31, 9)
    assert network["rmse"] <= 0.0028


def test_the_default_estimator_at_unseen_positions(study, margin):
    setup, tracker = strainwise.prepare(study), load_tracker(study.parent)
    model, nodes = setup.model, setup.model.node_set("Between")
    assert not np.isin(nodes, stations(model, model.node_set("BC3"))).any()
    cases = [
        LoadCase(f"node {n}", setup.supports, Forces(np.array([6 * n + 1]), -np.ones(1)))
        for n in nodes
    ]
    fields = setup.part.solve([with_footprints(model, case, 5.0) for case in cases])[1]
    readings = np.kron(SIZES[:, None], setup.part.read(fields))
    truth = np.kron(SIZES, step_margins(setup, cases))
    assert np.sqrt(np.mean((tracker.estimate(readings).isf - truth) ** 2)) <= 0.0006
    readings += np.random.default_rng(0).normal(0, 2, readings.shape)
    errors = [
        load_tracker(study.parent, kind).estimate(readings).isf - truth
        for kind in ("physics", "network")
    ]
    assert np.linalg.norm(errors[0]) <= np.linalg.norm(errors[1]) / 2


def test_its_c_fits_in_32_kib(study, margin, tmp_path):
    strainwise.export(study.parent, tmp_path)
    assert build(tmp_path).count("passed") == 3
    assert object_size(tmp_path / "strainwise_load.o") <= 32 * 1024


@pytest.mark.parametrize(
    ("solver", "deck"), [("mock-abaqus", "panel.inp"), ("mock-ansys", "panel.cdb")]
)
def test_the_isf_through_the_mocks(tmp_path, solver, deck):
    """The mocks solve with the built-in solver, so this proves only the plumbing."""
    for name, text in panel.files(size=17.5).items():
        (tmp_path / name).write_text(text, encoding="utf-8")
    study = tmp_path / "study.toml"
    own = strainwise.strains(study).isf
    study.write_text(study.read_text().replace('"panel.inp"', f'"{deck}"'))
    setup = strainwise.prepare(study, solver)
    assert step_margins(setup, setup.model.steps) == pytest.approx(own, rel=0.01)
