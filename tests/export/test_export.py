"""Exports are compiled or loaded, run, and compared with Python."""

import re
from dataclasses import replace

import numpy as np
import onnx
import onnxruntime
import polars as pl
import pytest

import strainwise
import strip
from c_builds import FLAGS, build, call
from strainwise.embedded.detector import add_detector
from strainwise.embedded.source import Bundle
from strainwise.workflow.exporting import export
from strainwise.workflow.stored_monitor import StoredMonitor
from strainwise.workflow.tracking import load_tracker

AWKWARD = 'G0 "*/ ??/ µ\\'


@pytest.fixture(scope="module")
def strip_run(tmp_path_factory):
    """With a preload, a second load, both networks, and a gauge name that is awkward in C."""
    folder = tmp_path_factory.mktemp("strip")
    study = strip.STUDY.replace('"G0"', f"'{AWKWARD}'") + 'preload = "Weight"\n'
    study += '[[loads]]\nstep = "Weight"\nrange = [-1, 1]\n'
    study += "[training]\nsamples = 500\n"
    study += "[classifier]\nlayers = [8, 6]\nlearning_curve = []\nshifts = []\n"
    strainwise.run(strip.write_study(folder, study), folder / "run")
    return folder / "run"


def test_c_agrees_with_python_and_its_selftest_can_fail(strip_run, tmp_path):
    memory = export(strip_run, tmp_path).memory
    report = build(tmp_path)
    assert report.count("passed") == 3
    assert [
        tuple(map(int, pair)) for pair in re.findall(r"(\d+) bytes of constants, (\d+)", report)
    ] == list(memory.values())
    assert not re.search("alloc|free", call(tmp_path, "nm", "-u", *tmp_path.glob("strainwise*.o")))
    tables = tmp_path / "load_tables.h"
    tables.write_text(tables.read_text().replace("#define REST (", "#define REST (2e-5 + "))
    with pytest.raises(AssertionError, match="load estimator: FAILED"):
        build(tmp_path)


def test_names_stay_text(strip_run, tmp_path):
    export(strip_run, tmp_path)
    main = "int main(void) { const char *n[] = SW_GAUGE_NAMES; return fputs(n[0], stdout) < 0; }"
    (tmp_path / "name.c").write_text(f'#include <stdio.h>\n#include "strainwise.h"\n{main}\n')
    call(tmp_path, "cc", *FLAGS, "name.c", "-o", "name")
    assert call(tmp_path, tmp_path / "name") == AWKWARD


def test_onnx_agrees_with_python(strip_run, tmp_path):
    readings = load_tracker(strip_run).samples.readings[:200]
    expected = {
        "isf.onnx": load_tracker(strip_run, "network").estimate(readings).isf,
        "damage.onnx": StoredMonitor.open(strip_run).network.probability(readings),
    }
    files = export(strip_run, tmp_path, "onnx").files
    assert [path.name for path in files] == list(expected)
    for path in files:
        onnx.checker.check_model(str(path), full_check=True)
        (found,) = onnxruntime.InferenceSession(path).run(
            None, {"readings": readings.astype(np.float32)}
        )
        assert found[:, 0] == pytest.approx(expected[path.name], abs=1e-5)


def test_a_users_files_are_kept(strip_run, tmp_path):
    (tmp_path / "selftest.c").write_text("mine")
    with pytest.raises(strainwise.InputError, match="would be lost"):
        export(strip_run, tmp_path)
    assert [path.name for path in tmp_path.iterdir()] == ["selftest.c"]


def test_the_detectors_selftest_can_fail(strip_run, tmp_path):
    export(strip_run, tmp_path)
    tables = tmp_path / "detector_tables.h"
    tables.write_text(
        tables.read_text().replace("define DETECTABLE (", "define DETECTABLE (1.0001 * ")
    )
    with pytest.raises(AssertionError, match="damage detector: FAILED"):
        build(tmp_path)


def small_run(folder, study):
    """Of a study of the strip without strengths, so that the detector is all that it has."""
    study = study[: study.index("[[fatigue]]")] + "[training]\nsamples = 100\n"
    strainwise.run(strip.write_study(folder, study), folder / "run")
    return folder / "run"


def test_measured_loads_are_refused_by_name(tmp_path):
    load = '[[loads]]\nstep = "Weight"\nrange = [-1, 1]\nchannel = "Jack"\n'
    run = small_run(tmp_path, strip.STUDY.replace("[[fatigue]]", load + "[[fatigue]]"))
    with pytest.raises(strainwise.InputError, match=r"measured loads Jack\. Remove .* `channel`"):
        export(run, tmp_path / "c")
    assert not (tmp_path / "c").exists()


def test_temperature_is_refused_once_the_calibration_uses_it(tmp_path):
    study = strip.STUDY.replace("[readings]", '[readings]\ntemperatures = ["Air"]')
    run, rng = small_run(tmp_path, study), np.random.default_rng(0)
    assert list(export(run, tmp_path / "before").memory) == ["detector"]
    air = np.linspace(15, 30, 400)
    values = strip.readings(rng.uniform(0, 8, 400), rng.uniform(100, 200, 400))
    values += np.outer(air - 15, [8, -6, 5, 9]) + rng.normal(0, 2, values.shape)
    table = pl.DataFrame(np.column_stack([values, air]), ["G0", "G1", "G2", "G3", "Air [degC]"])
    table.write_csv(tmp_path / "baseline.csv")
    strainwise.calibrate(run, tmp_path / "baseline.csv")
    with pytest.raises(strainwise.InputError, match=r"apparent strain.*Air.* `temperatures`"):
        export(run, tmp_path / "after")


def test_pooled_gauges_are_refused_by_name(strip_run):
    pipeline = StoredMonitor.open(strip_run).pipeline(None)
    pooled = replace(pipeline, front_end=replace(pipeline.front_end, points=object()))
    with pytest.raises(strainwise.InputError, match="2 to 64 gauges, and does not pool"):
        add_detector(Bundle(pipeline.front_end.gauges), pooled)


def test_other_parts_are_written_with_a_warning(strip_run, tmp_path, monkeypatch, caplog):
    export(strip_run, tmp_path / "earlier")
    monkeypatch.setattr("strainwise.embedded.detector.MOST_BYTES", 1024)
    result = export(strip_run, tmp_path / "c")
    assert list(result.memory) == ["load", "networks"]
    assert re.search("would need .* MiB for 4 gauges", result.left_out)
    assert result.left_out in caplog.text
    assert build(tmp_path / "c").count("passed") == 2
    with pytest.raises(strainwise.InputError, match=r"strainwise_detector\.c is from another run"):
        export(strip_run, tmp_path / "earlier")
