"""Run folders that strainwise 0.1.0 wrote; `format-1/write.py` says how."""

import json
import shutil
from pathlib import Path

import pytest

import strainwise
from strainwise.workflow.stored_monitor import StoredMonitor


@pytest.fixture
def unpack(tmp_path, monkeypatch):
    def enter(name):
        archive = Path(__file__).parent / "format-1/folders.tar.xz"
        shutil.unpack_archive(archive, tmp_path, filter="data")
        monkeypatch.chdir(tmp_path / name)
        assert stored_format("run.json") == 1

    return enter


def stored_format(name):
    return json.loads(Path("run", name).read_text())["format"]


def learnt_states():
    """The release calibrated on 60 loads, then 80, then 100. A few close ones count as one."""
    calibration = StoredMonitor.open("run").calibration
    return calibration and 20 * round(calibration.baseline.states / 20)


def record():
    return list(strainwise.monitor("run", "healthy.csv", restart=True))[-1].record


def totals(name):
    expected = json.loads(Path("totals.json").read_text())[name]
    return [pytest.approx(spot) for spot in expected]


@pytest.mark.parametrize("name", ["plain", "pooled"])
def test_the_calibration_is_in_force_also_after_a_rerun(unpack, name):
    unpack(name)
    before, states = record(), learnt_states()
    assert (before.state, before.faulty_gauges) == ("healthy", ())
    assert states == {"plain": 80, "pooled": 60}[name]
    assert bool(StoredMonitor.open("run").calibration.points) == (name == "pooled")
    strainwise.run("study.toml", "run")
    assert (stored_format("run.json"), learnt_states(), record().state) == (2, states, "healthy")
    assert not Path("run/kept").exists()


def test_earlier_and_undone_calibrations_come_back(unpack):
    unpack("plain")
    seen = []
    for step in [strainwise.restore_calibration] * 2 + [strainwise.redo_calibration] * 3:
        step("run")
        seen.append(learnt_states())
    assert seen == [60, None, 60, 80, 100]


@pytest.mark.parametrize("name", ["plain", "pooled"])
def test_a_new_calibration_follows_the_old(unpack, name):
    unpack(name)
    old = learnt_states()
    strainwise.calibrate("run", "healthy.csv")
    assert learnt_states() == 40
    strainwise.restore_calibration("run")
    assert learnt_states() == old


def test_fatigue_totals_go_on(unpack):
    unpack("plain")
    again = strainwise.track("run", "healthy.csv")
    assert (again.repeated, again.fatigue) == (40, totals("first"))
    assert strainwise.track("run", "later.csv").fatigue == totals("both")
    assert stored_format("fatigue.json") == 2


def test_a_rerun_keeps_the_fatigue_totals(unpack):
    unpack("plain")
    strainwise.run("study.toml", "run")
    assert strainwise.track("run", "healthy.csv").fatigue == totals("first")
