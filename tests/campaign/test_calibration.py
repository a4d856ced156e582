"""`calibrate` on the tutorial's plate: what it learns, what it refuses, and what it keeps."""

import re
from itertools import combinations
from pathlib import Path

import numpy as np
import pytest

import strainwise
from strainwise import InputError
from strainwise.sampling.response import LoadModes, load_modes
from strainwise.workflow.stored_monitor import StoredMonitor

NEW_ROSETTE = np.array([1, 1, 1, 1.04, 0.93, 1.05, 1, 1, 1])


@pytest.fixture
def uncalibrated(plate):
    strainwise.restore_calibration("run")
    return plate


def calibrate(plate, rows, **options):
    return strainwise.calibrate("run", plate.write("new.csv", rows), **options)


def record(plate, rows, **options):
    return list(strainwise.monitor("run", plate.write("a.csv", rows), **options))[-1].record


def refusal(plate, rows, **options):
    before = {path: path.read_bytes() for path in Path("run").glob("calibration*")}
    with pytest.raises(InputError, match=r"new\.csv: .* The calibration is unchanged") as error:
        calibrate(plate, rows, **options)
    assert {path: path.read_bytes() for path in Path("run").glob("calibration*")} == before
    return str(error.value)


def test_the_table_compares_each_gauge_with_the_model(uncalibrated, command):
    gains = np.where(np.array(uncalibrated.gauges) == "R2_0", 1.1, 1)
    uncalibrated.write("new.csv", uncalibrated.rows(200, 1) * gains)
    table = re.findall(r"(R\d_\d+) +(-?\d+) +(-?\d+) *(\S*)", command("calibrate run new.csv").out)
    assert [name for name, *_ in table] == uncalibrated.gauges
    shares = {name: float(share[:-1]) for name, _, _, share in table if share}
    assert shares["R2_0"] - shares["R1_0"] == pytest.approx(10, abs=5)
    for name, model, measured, _ in table:
        assert shares.get(name, 0) == pytest.approx(
            100 * (int(measured) / int(model) - 1) * (name in shares), abs=1.5
        )


@pytest.mark.parametrize("first", [True, False], ids=["first baseline", "later baseline"])
def test_each_swapped_pair_is_named(plate, first):
    if first:
        strainwise.restore_calibration("run")
    rows = plate.rows(100, 1)
    for one, other in combinations(range(9), 2):
        swapped = rows.copy()
        swapped[:, [one, other]] = rows[:, [other, one]]
        assert f"{plate.gauges[one]} and {plate.gauges[other]} are swapped" in refusal(
            plate, swapped
        )


@pytest.mark.parametrize("factor", [-1, 2, 1e-3, 1e-6, 0])
def test_each_inverted_or_mis_scaled_gauge_is_named(uncalibrated, factor):
    rows = uncalibrated.rows(100, 1)
    for gauge, gains in zip(uncalibrated.gauges, 1 + (factor - 1) * np.eye(9), strict=True):
        assert re.findall(r"R\d_\d+", refusal(uncalibrated, rows * gains)) == [gauge]


@pytest.mark.parametrize("channel", range(9))
def test_a_gauge_at_half_its_gain_is_named_or_harmless(uncalibrated, channel):
    """One that reads little may pass for an error of the model, and is then learnt as it is."""
    plate, gains = uncalibrated, 1 - np.eye(9)[channel] / 2
    try:
        gauge = calibrate(plate, plate.rows(100, 1) * gains).gauges[channel]
    except InputError as error:
        assert re.findall(r"R\d_\d+", str(error)) == [plate.gauges[channel]]
    else:
        assert gauge.measured / gauge.model < 0.7
        assert record(plate, plate.rows(200, 2) * gains).state == "healthy"
        assert record(plate, plate.rows(60, 3, change=plate.hole) * gains).state == "damaged"


@pytest.mark.parametrize("only", ["R2", "r2", ["R2_0", "R2_45", "R2_90"]])
def test_a_replaced_rosette_is_learnt_anew(plate, only):
    result = calibrate(plate, plate.rows(200, 1) * NEW_ROSETTE, only=only)
    assert [gauge.name for gauge in result.gauges] == ["R2_0", "R2_45", "R2_90"]
    healthy = record(plate, plate.rows(200, 2) * NEW_ROSETTE)
    assert (healthy.state, healthy.faulty_gauges) == ("healthy", ())
    assert record(plate, plate.rows(60, 3, change=plate.hole) * NEW_ROSETTE).state == "damaged"


def test_a_resumed_record_stops_naming_a_replaced_gauge(plate, command):
    dead, new = (np.where(np.array(plate.gauges) == "R3_0", gain, 1) for gain in (0, 1.05))
    assert record(plate, plate.rows(100, 1) * dead, resume=True).faulty_gauges == ("R3_0",)
    assert record(plate, plate.rows(100, 2) * new, resume=True).faulty_gauges == ("R3_0",)
    command(f"calibrate run {plate.write('new.csv', plate.rows(200, 3) * new)} --only R3_0")
    assert "R3_0" not in command("monitor run a.csv --resume").out
    after = record(plate, plate.rows(100, 4) * new, resume=True)
    assert (after.state, after.faulty_gauges) == ("healthy", ())


def test_only_does_not_learn_damage_that_the_other_gauges_show(plate):
    rows = plate.rows(200, 1, change=plate.hole)
    assert "the part is damaged" in refusal(plate, rows, only="R2_90")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("baseline.csv --only R4_0", "no gauge 'R4_0'"),
        ("baseline.csv --only R1 --only R2", "at least half"),
        ("--only R1", "at least one file"),
        ("--restore --redo", "one or the other"),
        ("--redo", "no undone calibration"),
    ],
)
def test_wrong_options(plate, command, options, message):
    assert message in command(f"calibrate run {options}", 2).err


def test_a_damaged_baseline_needs_accept_change(plate):
    rows = plate.rows(200, 1, change=plate.hole)
    assert "--accept-change" in refusal(plate, rows)
    calibrate(plate, rows, accept_change=True)
    assert record(plate, plate.rows(100, 2, change=plate.hole)).state == "healthy"


def test_restore_and_redo_lose_no_calibration(plate):
    def in_force():
        return Path("run/calibration.npz").read_bytes()

    made = [in_force()]
    for seed in (1, 2):
        calibrate(plate, plate.rows(100, seed))
        made.append(in_force())
    assert [strainwise.restore_calibration("run") for _ in made] == [True, True, False]
    assert StoredMonitor.open("run").calibration is None
    for each in made:
        strainwise.redo_calibration("run")
        assert in_force() == each


def test_a_calibration_outlasts_a_rerun_whose_modes_have_other_signs(plate, monkeypatch):
    def flipped(*arguments):
        modes = load_modes(*arguments)
        signs = (-1) ** np.arange(len(modes.states))
        states, source = signs[:, None] * modes.states, arguments[0]
        return LoadModes(states, signs * modes.amplitudes, *source.fields(states))

    rows = plate.rows(60, 1, change=plate.hole)
    before = record(plate, rows)
    monkeypatch.setattr("strainwise.workflow.running.load_modes", flipped)
    Path("run/response.npz").unlink()
    strainwise.run("study.toml", "run")
    after = record(plate, rows)
    assert after.location == pytest.approx(before.location, abs=0.5)
    assert after.diameter == pytest.approx(before.diameter, rel=0.02)


def test_the_same_file_twice_teaches_no_more(plate):
    once = strainwise.calibrate("run", "baseline.csv")
    assert strainwise.calibrate("run", "baseline.csv", "baseline.csv") == once


def test_a_baseline_of_one_row_is_pointed_out_and_raises_no_false_alarm(uncalibrated, command):
    plate = uncalibrated
    assert "That is few" in command(f"calibrate run {plate.write('b.csv', plate.rows(1, 1))}").out
    assert record(plate, plate.rows(200, 2)).state != "damaged"
    assert record(plate, plate.rows(200, 3, change=4 * plate.hole)).state != "healthy"


@pytest.mark.parametrize(
    "options",
    [{"count": 600, "history": "holds"}, {"count": 200, "imperfections": ["gaps"]}],
    ids=["holds", "empty cells"],
)
def test_poor_baselines_raise_no_false_alarm_and_hide_no_large_hole(uncalibrated, options):
    calibrate(plate := uncalibrated, plate.rows(seed=1, **options))
    assert record(plate, plate.rows(200, 2)).state == "healthy"
    assert record(plate, plate.rows(200, 3, change=4 * plate.hole)).state == "damaged"


def test_baselines_without_load_or_readings_are_refused(plate, command):
    assert "under load" in refusal(plate, np.random.default_rng(0).normal(0, 2, (100, 9)))
    assert "under load" in refusal(plate, np.zeros((100, 9)))
    assert "under load" in refusal(plate, np.full((100, 9), 9999.0))
    plate.write("empty.csv", np.empty((0, 9)))
    assert "empty.csv: there are no readings" in command("calibrate run empty.csv", 2).err
