"""Exports are compiled or loaded, run, and compared with Python."""

import io
import re
import shutil

import numpy as np
import onnx
import onnxruntime
import polars as pl
import pytest

import strainwise
import strip
from c_builds import FLAGS, build, call, object_size
from strainwise.embedded.detector import STATES
from strainwise.workflow.exporting import export
from strainwise.workflow.tracking import load_tracker
from strainwise.workflow.watching import StoredMonitor

AWKWARD = 'G0 "*/ ??/ µ\\'
FEEDER = r"""
#include <stdio.h>
#include "strainwise_detector.h"
static sw_detector detector;
static void show(const sw_verdict *v)
{
    printf("%lld %d %d %.9g %g %g %g\n", v->row, v->state, v->faulty_gauge, v->evidence,
           v->location[0], v->location[1], v->diameter);
}
int main(void)
{
    double time, row[SW_GAUGES];
    sw_verdict verdict;
    sw_detector_start(&detector);
    while (scanf("%lf", &time) == 1) {
        for (int i = 0; i < SW_GAUGES; i++) if (scanf("%lf", row + i) != 1) return 1;
        if (sw_detector_feed(&detector, row, time, &verdict)) show(&verdict);
    }
    if (sw_detector_finish(&detector, &verdict)) show(&verdict);
    return 0;
}
"""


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


@pytest.fixture(scope="module")
def device(shared, tab_run, tmp_path_factory):
    """A calibrated run of the specimen, and a function that feeds rows to its C detector."""
    folder, specimen = tmp_path_factory.mktemp("tab"), shared / "specimens/tab"
    shutil.copytree(tab_run, folder / "run")
    strainwise.calibrate(folder / "run", specimen / "readings/baseline.csv")
    memory = export(folder / "run", folder / "c").memory
    build(folder / "c")
    assert object_size(folder / "c/strainwise_detector.o") + memory["detector"][1] <= 256 * 1024
    shutil.copy(folder / "c/strainwise_detector.o", folder)
    (folder / "feed.c").write_text(FEEDER)
    call(folder, "cc", *FLAGS, "-Ic", "feed.c", "strainwise_detector.o", "-lm", "-o", "feed")

    def both(rows):
        printed = call(folder, folder / "feed", text=" ".join(map(str, rows.ravel())))
        verdicts = strainwise.load_monitor(folder / "run").watch([(rows[:, 1:], rows[:, 0])])
        return np.loadtxt(io.StringIO(printed), ndmin=2), list(verdicts)

    return lambda name: pl.read_csv(specimen / f"readings/{name}.csv").to_numpy()[:800], both


@pytest.mark.parametrize("name", ["healthy", "hole-01", "hole-05", "small-01"])
def test_the_c_detector_follows_the_monitor(device, name):
    read, both = device
    found, verdicts = both(read(name))
    assert found[:, 0].tolist() == [verdict.row for verdict in verdicts]
    assert found[:, 3] == pytest.approx([v.evidence for v in verdicts], rel=1e-5, abs=1e-5)
    assert [STATES[int(state)] for state in found[:, 1]] == [verdict.state for verdict in verdicts]


@pytest.mark.parametrize("factor", [0.0, 0.7, np.nan])
def test_the_c_detector_does_not_take_a_failing_gauge_for_damage(device, factor):
    read, both = device
    rows = read("healthy")[:200]
    rows[:, 5] *= factor
    found, _ = both(rows)
    assert set(found[:, 1]) == {STATES.index("undecided")}
    assert np.median(found[:, 2]) == 4
