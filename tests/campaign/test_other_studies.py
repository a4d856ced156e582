"""Calibration and validation with measured loads, pooled gauges and awkward names."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest

import strainwise
import strip
from logged_plate import PULL, build
from strainwise import InputError


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    return build(tmp_path_factory.mktemp("measured"), measured=True)


@pytest.fixture
def write(built, tmp_path, monkeypatch):
    """Write a file of the plate whose pull is logged, `factor` times too large."""
    monkeypatch.chdir(shutil.copytree(built.study.parent, tmp_path / "home"))

    def file(name, seed, factor=1.0, **options):
        logged = built.record(200, seed, **options)
        others = {"Force": factor * PULL * logged.loads[:, 1], "Air [degC]": logged.temperature}
        return built.write(name, logged.strains, others=others)

    return file


def record(file):
    return list(strainwise.monitor("run", file))[-1].record


def test_an_imperfect_rig_with_measured_channels(built, write):
    result = strainwise.calibrate(
        "run", *(write(f"{n}.csv", n, imperfections="all") for n in (1, 2))
    )
    assert {"curvature", "hysteresis"} <= set(result.effects)
    assert record(write("a.csv", 3, imperfections="all")).state == "healthy"
    assert record(write("a.csv", 4, imperfections="all", change=3 * built.hole)).state == "damaged"


@pytest.mark.parametrize("factor", [-1, 1e-3, 1e3, 0.1, 10, 4.448, 2, 0])
def test_a_load_with_the_wrong_sign_or_scale_is_named(write, factor):
    with pytest.raises(InputError, match="Force"):
        strainwise.calibrate("run", write("baseline.csv", 1, factor))


@pytest.mark.parametrize("name", ["calibrate", "monitor"])
def test_a_file_without_the_load_column_is_refused(built, write, command, name):
    built.write("a.csv", built.rows(40, 1), others={"Air [degC]": np.full(40, 20.0)})
    said = command(f"{name} run a.csv", 2).err
    assert "a.csv: there is no column 'Force'" in said and "[[loads]]" in said


def test_validate_simulates_an_imperfect_rig(write, command):
    line = "validate run --specimens 1 --loads 60 --diameter 16 --at 120 50 2 --json --imperfection"
    result = json.loads(command(f"{line} all").out)
    figures = result["detectors"]["likelihood"]
    assert figures["detection_rates"] == {"16": 1.0}
    assert figures["false_alarm_rate"] + figures["undecided_rate"] < 0.2
    assert "were simulated: curvature, gaps, hysteresis" in Path("run/validation.html").read_text()
    assert "Did you mean 'spikes'" in command(f"{line} spike", 2).err


def test_a_gauge_named_like_a_formula(tmp_path):
    study = strip.STUDY.partition("[[fatigue]]")[0].replace('"G1"', '"+R1"')
    study = strip.write_study(tmp_path, study + "[training]\nsamples = 100\n")
    strainwise.run(study, tmp_path / "run")
    strainwise.simulate(study, tmp_path / "baseline.csv", loads=100)
    result = strainwise.calibrate(tmp_path / "run", tmp_path / "baseline.csv")
    assert [gauge.name for gauge in result.gauges] == ["G0", "+R1", "G2", "G3"]


def test_a_pooled_gauge_is_learnt_anew(tmp_path, monkeypatch):
    shutil.unpack_archive(
        Path(__file__).parent / "format-1/folders.tar.xz", tmp_path, filter="data"
    )
    monkeypatch.chdir(tmp_path / "pooled")
    gauges = strainwise.load_monitor("run").gauges

    def replaced(seed):
        rows = strainwise.simulate("study.toml", loads=100, seed=seed)
        rows[:, 10] *= 1.08
        np.savetxt("new.csv", rows, "%.2f", ",", header=",".join(gauges), comments="")
        return "new.csv"

    def named(file):
        return {verdict.faulty_gauges for verdict in strainwise.monitor("run", file)}

    assert (gauges[10],) in named(replaced(1))
    strainwise.calibrate("run", replaced(2), only=gauges[10])
    assert named(replaced(3)) == {()}
    assert record("new.csv").state == "healthy"
