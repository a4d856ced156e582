"""The whole chain on a cantilever strip, against beam theory."""

import json
import re
import shutil
import subprocess
import sys

import numpy as np
import polars as pl
import pytest

import strainwise
import strip
from c_builds import build
from strainwise.tracking import Status, fit_estimator, simulate, solve_units, train_network
from strainwise.workflow.exporting import export
from strainwise.workflow.strengths import StrengthSetup
from strainwise.workflow.tracking import load_tracker, track

FORCES, POSITIONS = np.array([2.0, 7.0, 5.0, 8.0]), np.array([112.0, 147.3, 171.0, 198.0])


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    folder = tmp_path_factory.mktemp("strip")
    (folder / "virtual.csv").write_text("name,x,y,z,dx,dy,dz\nunder,32.5,0,-1,1,0,0\n")
    strainwise.run(
        strip.write_study(folder, strip.STUDY + 'virtual_gauges = "virtual.csv"'), folder / "run"
    )
    return folder / "run"


@pytest.fixture
def run(built, tmp_path):
    return shutil.copytree(built, tmp_path / "run")


def record(path, values, first=0):
    columns = {
        "Time [s]": (first + np.arange(len(values))) / 10,
        **{f"G{n}": v for n, v in enumerate(values.T)},
    }
    pl.DataFrame(columns, nan_to_null=True).write_csv(path)
    return path


def test_the_summary_names_the_critical_place(built):
    worst = json.loads((built / "summary.json").read_text())["margin"]["worst"]
    assert worst["isf"] == pytest.approx(strip.stress(8, 200) / strip.YIELD, rel=1e-3)
    assert (worst["element"] % 40, worst["criterion"]) == (1, "von Mises")
    assert worst["load_positions"] == [[200, 0, 0]]
    assert "Strength margin" in (built / "report.html").read_text(encoding="utf-8")


def test_strains_has_the_isf_of_each_step(tmp_path):
    found = strainwise.strains(strip.write_study(tmp_path))
    assert found.isf == pytest.approx([strip.stress(2, 200) / strip.YIELD], rel=1e-3)


def test_strengths_come_from_the_deck_too(tmp_path):
    study = strip.write_study(tmp_path, strip.STUDY[: strip.STUDY.index("[[fatigue]]")])
    assert strainwise.strains(study).isf is None
    deck = strip.DECK.replace(
        "*Boundary", "*Fail Stress\n500., -250., 500., -250., 200.\n*Boundary"
    )
    (tmp_path / "strip.inp").write_text(deck)
    assert strainwise.strains(study).isf == pytest.approx([strip.stress(2, 200) / 250], rel=1e-3)


def test_every_column_follows_beam_theory(run, tmp_path):
    result = track(
        run,
        record(tmp_path / "r.csv", strip.readings(FORCES, POSITIONS)),
        tmp_path / "t.csv",
        page=tmp_path / "t.html",
    )
    table = pl.read_csv(tmp_path / "t.csv")
    expected = {
        "isf": strip.stress(FORCES, POSITIONS) / strip.YIELD,
        "load": FORCES,
        "x": POSITIONS,
        "tip": FORCES * POSITIONS**2 * (600 - POSITIONS) / (6 * strip.MODULUS * 10 * 2**3 / 12),
        "under": -1e6 * strip.stress(FORCES, POSITIONS, 32.5) / strip.MODULUS,
    }
    for name, values in expected.items():
        assert table[name].to_numpy() == pytest.approx(values, rel=3e-3), name
    assert set(table["status"]) == {"ok"}
    assert result.peak["row"] == 3 and "von Mises" in result.peak["critical"]
    assert (tmp_path / "t.html").read_text(encoding="utf-8").count("<img") == 3


def test_proportional_zero_at_zero_and_never_negative(built):
    tracker, values = load_tracker(built), np.random.default_rng(0).normal(0, 200, (500, 4))
    isf = tracker.estimate(values).isf
    assert isf.min() >= 0
    assert tracker.estimate(1e-3 * values).isf == pytest.approx(1e-3 * isf, rel=1e-6)
    assert tracker.estimate(np.zeros((1, 4))).isf == [0]


def test_readings_beyond_the_envelope_are_flagged(built):
    values = np.vstack([strip.readings([16, -5], [150, 150]), [[400, -300, 500, 0]]])
    found = load_tracker(built).estimate(values)
    assert found.status.tolist() == [Status.OUT_OF_RANGE, Status.OUT_OF_RANGE, Status.UNEXPLAINED]
    assert found.isf[:2] == pytest.approx(
        strip.stress(np.array([16, 5]), 150) / strip.YIELD, rel=3e-3
    )


def test_dead_gauges(built):
    values = strip.readings([5] * 3, [170] * 3)
    values[0, 0] = values[1, 1:] = values[2] = np.nan
    found, truth = load_tracker(built).estimate(values), strip.stress(5, 170) / strip.YIELD
    assert found.isf[0] == pytest.approx(truth, rel=3e-3)
    assert found.low[1] < truth < found.high[1]
    assert found.status.tolist() == [Status.OK, Status.AMBIGUOUS, Status.TOO_FEW_GAUGES]
    assert np.isnan(found.isf[2])


def miner(cycles, amplitude, mean):
    return cycles / (1e3 * (400 / (amplitude / (1 - abs(mean) / strip.YIELD))) ** 3)


def test_fatigue_carries_over_and_no_file_counts_twice(run, tmp_path):
    values = strip.readings(np.resize([0, 6], 201), 200)
    first, second = (
        record(tmp_path / "a.csv", values[:80]),
        record(tmp_path / "b.csv", values[80:], 80),
    )
    track(run, first)
    track(run, record(tmp_path / "trial.csv", values[:9] / 2), count=False)
    (total,) = track(run, second).fatigue
    half = strip.stress(3, 200)
    assert (total["cycles"], total["damage"]) == pytest.approx(
        (100, miner(100, half, half)), rel=0.01
    )
    again = track(run, shutil.copy(first, tmp_path / "renamed.csv"))
    assert (again.repeated, again.fatigue) == (80, [total])
    assert track(run, first, restart_fatigue=True).fatigue[0]["cycles"] == 39.5
    assert json.loads((run / "fatigue-earlier-1.json").read_text())["totals"] == [total]


def test_a_preload_enters_the_isf_and_the_mean(run, tmp_path):
    """The preload lifts the tip, so the load first relieves the root and then bends it down."""
    values = record(tmp_path / "r.csv", strip.readings(np.resize([0, 8], 21), 200))
    track(run, values)
    strainwise.run(strip.write_study(tmp_path, strip.STUDY + 'preload = "Weight"'), run)
    found = load_tracker(run).estimate(strip.readings([0, 1, 8, 7], [200, 200, 200, 180]))
    expected = np.abs(
        strip.stress(np.array([0, 1, 8, 7]), np.array([200, 200, 200, 180])) - strip.stress(2, 200)
    )
    assert found.isf == pytest.approx(expected / strip.YIELD, rel=0.01)
    with pytest.raises(strainwise.InputError, match="other hot spots"):
        track(run, values)
    (total,) = track(run, values, restart_fatigue=True).fatigue
    assert total["damage"] == pytest.approx(
        miner(10, strip.stress(4, 200), strip.stress(2, 200)), rel=0.01
    )


def test_the_command(run, tmp_path):
    values = record(tmp_path / "r.csv", strip.readings(FORCES, POSITIONS))
    command = [sys.executable, "-m", "strainwise", "track", run, values, "--estimator", "network"]
    done = subprocess.run([*command, "--json"], capture_output=True, text=True, check=True)
    assert json.loads(done.stdout)["peak"]["isf"] == pytest.approx(
        strip.stress(8, 198) / strip.YIELD, rel=0.02
    )
    refused = subprocess.run([*command, "-o", values], capture_output=True, text=True)
    assert refused.returncode == 2 and "would be lost" in refused.stderr


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('name = "Steel"', 'name = "Steal"', "Did you mean 'Steel'"),
        ("yield_stress = 300.0", "coupling = 0.0", "no limit"),
        ("yield_stress = 300.0", "strain_tension = [0.003]", "in microstrain"),
        ("[1e6, 40]", "[1e6, 500]", "amplitude falls"),
        ("[strength]", '[strength]\nexclude = "All"', "no material of the judged elements"),
    ],
)
def test_faults_of_the_study(tmp_path, old, new, message):
    with pytest.raises(strainwise.InputError, match=message):
        strainwise.strains(strip.write_study(tmp_path, strip.STUDY.replace(old, new)))


def test_one_gauge_and_only_an_objective_step(tmp_path):
    loads = strip.STUDY[strip.STUDY.index("[[loads]]") : strip.STUDY.index("[[fatigue]]")]
    study = strip.STUDY.replace(loads, '[objective]\nstep = "Weight"\n')
    study = re.sub(r"}, \{name = \"G1.*", "}]", study)
    strainwise.run(strip.write_study(tmp_path, study), tmp_path / "run")
    found = load_tracker(tmp_path / "run").estimate(strip.readings([-1], [200])[:, :1])
    assert found.sizes[0] == pytest.approx([0.5], rel=1e-3)
    assert found.isf == pytest.approx([strip.stress(1, 200) / strip.YIELD], rel=1e-3)
    export(tmp_path / "run", tmp_path / "c")
    assert build(tmp_path / "c").count("passed") == 2


def test_more_gauges_than_components(tmp_path):
    places = np.linspace(12.5, 187.5, 36)
    rows = "".join(f"F{n},{x},0,1,1,0,0\n" for n, x in enumerate(places))
    (tmp_path / "fibre.csv").write_text("name,x,y,z,dx,dy,dz\n" + rows)
    study = re.sub("single = .*", 'file = "fibre.csv"', strip.STUDY)
    units = solve_units(
        StrengthSetup(strainwise.prepare(strip.write_study(tmp_path, study))).problem
    )
    rng = np.random.default_rng(0)
    estimator = fit_estimator(simulate(units, units.readings[:, :0], rng), 2.0, rng)
    values = 1e6 * strip.stress(FORCES[:, None], POSITIONS[:, None], places) / strip.MODULUS
    values[0, 20] += 300
    found = estimator.estimate(values)
    assert found.status.tolist() == [Status.UNEXPLAINED, Status.OK, Status.OK, Status.OK]
    assert found.isf[1:] == pytest.approx(
        strip.stress(FORCES, POSITIONS)[1:] / strip.YIELD, rel=0.01
    )


def test_the_search_over_hidden_units_finds_what_a_function_needs():
    inputs = np.random.default_rng(0).uniform(-1, 1, (300, 2))
    few, enough = train_network(
        inputs, np.sin(6 * inputs[:, 0]) + inputs[:, 1] ** 2, [3, 9], starts=1
    )
    assert enough.rmse < 0.01 < few.rmse
    assert enough.validation_error < few.validation_error
