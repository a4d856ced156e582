"""What a rig does to the tutorial's plate, simulated with really meshed damage."""

import json
import re
import shutil

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import strainwise
from strainwise.detection.verdict import GAUGE_OR_DAMAGE, OUTSIDE_ENVELOPE
from strainwise.sampling import History, Noise, disturbed
from strainwise.workflow.specimens import Specimen
from strainwise.workflow.stored_monitor import StoredMonitor
from strainwise.workflow.validation import calibrated_judge
from verdict_tools import share

NOISE = Noise(2, 3)


def built(study):
    return Specimen.as_built(strainwise.prepare(study), np.random.default_rng(3))


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    study = strainwise.write_example("plate", tmp_path_factory.mktemp("plate"))
    strainwise.run(study, study.parent / "run")
    return study


@pytest.fixture(scope="module")
def plate(study):
    return built(study)


@pytest.fixture(scope="module")
def watch(study, plate):
    """From readings, and their rate, to the verdicts of the calibrated monitor."""
    folder = shutil.copytree(study.parent / "run", study.parent / "calibrated")
    header = ",".join(f"{gauge.name} [um/m]" for gauge in plate.setup.gauges)
    baseline = plate.record(plate.healthy, 400, np.random.default_rng(0))
    np.savetxt(folder.parent / "baseline.csv", baseline, "%.2f", ",", header=header, comments="")
    strainwise.calibrate(folder, folder.parent / "baseline.csv")
    pipeline = strainwise.load_monitor(folder).pipeline

    def verdicts(readings, rate=None):
        times = None if rate is None else np.arange(len(readings)) / rate
        return list(strainwise.Monitor(pipeline).watch([(readings, times)]))

    return verdicts


@pytest.fixture(scope="module")
def holed(plate):
    return plate.healthy + plate.change(np.array([120.0, 50, 2]), 8)


def varied(plate, unit_readings, rows, seed=1):
    return plate.record(unit_readings, rows, np.random.default_rng(seed))


def one_load(plate, seed):
    """Near the top of the envelope, as in a fatigue test."""
    return plate.rig((), seed).peak


def sine(plate, unit_readings, times, frequency, seed):
    """At R = 0.1. `times` are (rows, 1), or (rows, gauges) for a scanning logger."""
    heights = 0.55 - 0.45 * np.cos(2 * np.pi * frequency * times)
    exact = heights * (one_load(plate, seed) @ unit_readings)
    return disturbed(exact, NOISE, np.random.default_rng(seed), len(times))


def slotted(study):
    """The same plate, cut through half its width between the rosettes."""
    folder = shutil.copytree(
        study.parent, study.parent / "slot", ignore=lambda *_: ["run", "calibrated", "slot"]
    )
    deck, cut = (folder / "plate.inp").read_text(), ("9", "29", "49", "69")
    head, rest = deck.split("*Element")
    elements, rest = rest.split("*Orientation")
    elements = re.sub(rf"^({'|'.join(cut)}),.*\n", "", elements, flags=re.M)
    bay = re.search(r"elset=Bay.*\n([^*]*)", rest)[1]
    kept = "".join(f"{number}\n" for number in re.findall(r"\d+", bay) if number not in cut)
    (folder / "plate.inp").write_text(
        f"{head}*Element{elements}*Orientation{rest.replace(bay, kept)}"
    )
    return built(folder / "study.toml").healthy


@pytest.mark.parametrize("damage", ["hole", "slot"])
def test_damage_far_beyond_the_study_is_an_alarm(study, plate, watch, damage):
    if damage == "slot":
        changed = slotted(study)
    else:
        changed = plate.healthy + plate.change(np.array([120.0, 60, 2]), 40)
    verdicts = watch(np.vstack([varied(plate, plate.healthy, 200), varied(plate, changed, 200, 2)]))
    record = verdicts[-1].record
    assert share([v for v in verdicts if v.row >= 200], "damaged") == 1
    assert (record.state, record.faulty_gauges) == ("damaged", ())
    assert record.since.row == pytest.approx(200, abs=20)
    assert np.linalg.norm(np.subtract(record.location, [124, 45, 2])) < 20 + record.location_radius
    assert record.findings[0].kind == "unknown" or record.findings[0].beyond_sizes
    assert max(map(abs, record.residuals.values())) > 100


def test_a_hole_beyond_the_range_says_so_and_its_interval_holds_it(plate, watch):
    changed = plate.healthy + plate.change(np.array([120.0, 50, 2]), 26)
    findings = [verdict.findings[0] for verdict in watch(varied(plate, changed, 400))]
    assert all(finding.beyond_sizes for finding in findings)
    intervals = np.array([each.size_interval for each in findings if each.kind == "hole"])
    assert intervals[:, 0].max() < 26 < intervals[:, 1].min()


def test_a_record_is_not_healthy_while_its_latest_windows_are_unexplained(plate, watch):
    readings = varied(plate, plate.healthy, 600)
    readings[200:400] += np.random.default_rng(0).normal(0, 15, (200, 9))
    states = {v.row // 200: v.record.state for v in watch(readings) if 150 < v.row % 200 < 175}
    assert states == {0: "healthy", 1: "undecided", 2: "healthy"}


@pytest.mark.parametrize("seed", range(3))
def test_empty_cells_cost_readings_and_not_windows(plate, watch, holed, seed):
    for unit_readings, state in ((plate.healthy, "healthy"), (holed, "damaged")):
        readings = sine(plate, unit_readings, np.arange(10_000)[:, None] / 1000, 2, seed)
        readings[np.random.default_rng(seed).random(readings.shape) < 0.001] = np.nan
        verdicts = watch(readings, 1000)
        assert share(verdicts[:-1], state) >= 0.95
        assert verdicts[-1].record.state == state
        assert not any(verdict.faulty_gauges for verdict in verdicts)


def test_one_cell_in_twenty_may_be_empty_under_varied_loads(plate, watch, holed):
    for unit_readings, state in ((plate.healthy, "healthy"), (holed, "damaged")):
        readings = varied(plate, unit_readings, 1000)
        readings[np.random.default_rng(0).random(readings.shape) < 0.05] = np.nan
        assert share(watch(readings), state) >= 0.95


@pytest.mark.parametrize(("rate", "seed"), [(1000, 0), (1000, 1), (200, 2), (50, 3)])
def test_a_scanning_logger(plate, watch, holed, rate, seed):
    times = np.arange(10 * rate)[:, None] / rate + np.linspace(0, 1e-3, 9)
    for unit_readings, state in ((plate.healthy, "healthy"), (holed, "damaged")):
        verdicts = watch(sine(plate, unit_readings, times, 5, seed), rate)
        assert share(verdicts, state) >= 0.9
        assert verdicts[-1].record.state == state


@pytest.mark.parametrize("seed", range(5))
def test_common_drift_under_a_held_load_is_no_damage(plate, watch, seed):
    exact = np.tile(one_load(plate, seed) @ plate.healthy, (1800, 1))
    drift = np.linspace(0, 50, len(exact))[:, None]
    verdicts = watch(disturbed(exact, NOISE, np.random.default_rng(seed)) + drift, 1)
    assert share(verdicts, "damaged") <= 0.1
    assert verdicts[-1].record.state == "healthy"


def disturb(readings, kind, rng):
    row = rng.integers(len(readings))
    if kind == "spike":
        readings[row, rng.integers(9)] += rng.choice([-1, 1]) * 10 ** rng.uniform(1.3, 4.5)
    elif kind == "spiked row":
        readings[row] = rng.choice([readings[row] + rng.normal(0, 300, 9), np.full(9, 32767)])
    elif kind == "new zeros":
        readings[row:] += rng.normal(0, rng.choice([5, 10, 30]), 9)
    else:
        readings[row:] -= readings[row].copy()
    return readings


@pytest.mark.parametrize("history", ["varied", "sine"])
@pytest.mark.parametrize("kind", ["spike", "spiked row", "new zeros", "zeroed under load"])
def test_one_spike_or_one_new_zero_is_no_damage(plate, watch, kind, history):
    states = []
    for seed in range(35):
        readings = varied(plate, plate.healthy, 200, seed)
        if history == "sine":
            readings = sine(plate, plate.healthy, np.arange(500)[:, None] / 50, 1.1, seed)
        verdicts = watch(disturb(readings, kind, np.random.default_rng(seed)), 50)
        states.append(verdicts[-1].record.state)
    assert "damaged" not in states


def test_spikes_in_half_the_rows_hide_no_damage(plate, watch, holed):
    rng = np.random.default_rng(0)
    for unit_readings, state in ((plate.healthy, "healthy"), (holed, "damaged")):
        readings, rows = varied(plate, unit_readings, 1000), rng.choice(1000, 470, replace=False)
        readings[rows, rng.integers(9, size=470)] += rng.choice([-1, 1], 470) * rng.uniform(
            50, 620, 470
        )
        verdicts = watch(readings)
        assert share(verdicts, state) >= 0.9
        assert verdicts[-1].record.state == state


def test_damage_that_opens_only_at_high_loads_is_not_taken_for_spikes(plate, watch):
    opened = plate.change(np.array([120.0, 50, 2]), 16)
    states = plate.envelope.states(2000, np.random.default_rng(0))
    exact = states @ plate.healthy
    highest = np.linalg.norm(exact, axis=1) > np.quantile(np.linalg.norm(exact, axis=1), 0.95)
    readings = disturbed(
        exact + highest[:, None] * (states @ opened), NOISE, np.random.default_rng(0)
    )
    assert watch(readings)[-1].record.state != "healthy"


def test_a_response_that_curves_is_learnt(study, plate, holed):
    rng = np.random.default_rng(0)
    bends = 0.02 * rng.choice([-1, 1], 9)

    def curved(unit_readings, rows):
        exact = plate.envelope.states(rows, rng) @ unit_readings
        size = np.linalg.norm(exact, axis=1, keepdims=True) / 5000
        return disturbed(exact * (1 + bends * size), NOISE, rng)

    judge = calibrated_judge(StoredMonitor.open(study.parent / "run"), curved(plate.healthy, 400))
    healthy = judge(curved(plate.healthy, 2000))
    assert share(healthy, "healthy") >= 0.95
    assert healthy[-1].record.state == "healthy"
    assert share(judge(curved(holed, 200)), "damaged") == 1


def test_beyond_the_baseline_s_loads_less_is_promised(study, plate):
    rng = np.random.default_rng(0)
    rig = plate.rig("curvature", rng)

    def record(factor):
        states = factor * plate.envelope.states(400, rng)
        return rig.follow(plate.healthy, History(states), rng).strains

    judge = calibrated_judge(StoredMonitor.open(study.parent / "run"), record(0.5))
    within, beyond = judge(record(0.5)), judge(record(1.0))
    assert within[-1].record.state == "healthy"
    assert share(beyond, "damaged") <= 0.1
    assert beyond[-1].record.state != "damaged"
    # On a part that was known there, twice the load would show a diameter 30% smaller.
    sizes = [np.median([v.smallest_detectable for v in own]) for own in (within, beyond)]
    assert sizes[1] > sizes[0]


def test_a_reversed_load_on_a_curved_part_is_not_damage(study, plate):
    rng = np.random.default_rng(1)
    rig = plate.rig("all", rng)
    baseline = plate.measure(rig, plate.healthy, 800, rng).strains
    judge = calibrated_judge(StoredMonitor.open(study.parent / "run"), baseline)
    verdicts = judge(
        rig.follow(plate.healthy, History(-plate.envelope.states(400, rng)), rng).strains
    )
    assert {verdict.reason for verdict in verdicts} == {OUTSIDE_ENVELOPE}
    assert verdicts[-1].record.state == "undecided"


@pytest.mark.parametrize("history", ["varied", "constant", "sine"])
def test_a_rig_with_every_imperfection(study, plate, history):
    rng, rows = np.random.default_rng(1), 4000 if history == "sine" else 1200
    rig, holed = plate.rig("all", rng), plate.healthy + plate.change(np.array([120.0, 50, 2]), 12)
    baseline, healthy, damaged = (
        plate.measure(rig, unit_readings, rows, rng, history).strains
        for unit_readings in (plate.healthy, plate.healthy, holed)
    )
    judge = calibrated_judge(StoredMonitor.open(study.parent / "run"), baseline)
    before, verdicts = judge(healthy), judge(damaged)
    assert share(before, "damaged") <= 0.05
    assert before[-1].record.state == "healthy"
    assert share(verdicts, "damaged") >= 0.9
    # Under one load, three rosettes can hardly tell this hole from a new rosette beside it.
    record = verdicts[-1].record
    assert record.state == "damaged" or (history != "varied" and record.reason == GAUGE_OR_DAMAGE)


def test_gauges_that_fail_one_after_another_are_remembered(plate, watch):
    readings = varied(plate, plate.healthy, 1200)
    readings[200:, 0] *= np.linspace(1, 0.5, 1000)
    readings[500:600, 4] = np.nan
    readings[800:, 6] *= 0.7
    record = watch(readings)[-1].record
    assert (record.state, record.faulty_gauges) == ("healthy", ("R1_0", "R2_45", "R3_0"))


ODD_VALUES = [np.nan, np.inf, 0.0, 32767.0, -9e8, 1e-300]


@pytest.mark.filterwarnings("error")
@given(st.integers(0, 10**6))
def test_any_garbage_gets_verdicts_that_cover_its_rows(plate, watch, seed):
    rng = np.random.default_rng(seed)
    readings = varied(plate, plate.healthy, rng.choice([1, 2, 5, 21, 90]), seed)
    readings = readings.repeat(rng.choice([1, 1, 4]), axis=0) * rng.choice([1, 1, 1, 0, -1, 1e4])
    for _ in range(rng.integers(4)):
        rows, gauges = (rng.random(size) < rng.random() for size in readings.shape)
        readings[np.ix_(rows, gauges)] = rng.choice(ODD_VALUES)
    verdicts = watch(readings, rng.choice([None, 1e-4, 1, 1000]))
    assert sum(verdict.rows for verdict in verdicts) == len(readings)
    assert json.dumps([verdict.as_json() for verdict in verdicts], allow_nan=False)
