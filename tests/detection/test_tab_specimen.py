"""The detector on readings from an independent solid model with real holes."""

import json
import shutil
from dataclasses import replace
from functools import cache
from itertools import product

import numpy as np
import pytest

import strainwise
from strainwise.channels import Windows
from strainwise.detection.pod import with_ideal_baseline
from strainwise.report.verdicts import _History
from strainwise.sampling import Noise, disturbed
from strainwise.workflow.stored_monitor import StoredMonitor
from strainwise.workflow.validation import calibrated_judge
from verdict_tools import share


@pytest.fixture(scope="module")
def truth(tab):
    return json.loads((tab / "truth.json").read_text())


@pytest.fixture(scope="module")
def readings(tab):
    return lambda name: np.loadtxt(tab / "readings" / name, delimiter=",", skiprows=1)[:, 1:]


@pytest.fixture(scope="module")
def stored(tab, tab_run, tmp_path_factory):
    folder = shutil.copytree(tab_run, tmp_path_factory.mktemp("calibrated") / "run")
    strainwise.calibrate(folder, tab / "readings/baseline.csv")
    return StoredMonitor.open(folder)


@cache
def pipeline(stored):
    return stored.start().pipeline


def judge(stored, values, rate=1.0):
    monitor = strainwise.Monitor(pipeline(stored))
    return list(monitor.watch([(values, np.arange(len(values)) / rate)]))


def errors(pairs):
    """Position errors, size errors, and whether each region holds the centre."""
    found = [(v, hole) for v, hole in pairs if v.state == "damaged"]
    misses = np.array(
        [np.linalg.norm(np.subtract(v.location, hole["location"])) for v, hole in found]
    )
    return (
        misses,
        [abs(v.diameter / hole["diameter"] - 1) for v, hole in found],
        misses <= [v.location_radius for v, _ in found],
    )


def test_healthy_part(stored, readings):
    verdicts = judge(stored, readings("healthy.csv"))
    assert share(verdicts, "damaged") <= 0.025
    assert share(verdicts, "healthy") >= 0.95
    assert {verdict.record.state for verdict in verdicts} == {"healthy"}
    assert not any(verdict.faulty_gauges for verdict in verdicts)


def test_holes_are_found_located_and_sized(stored, readings, truth):
    pairs = [
        (v, hole) for name, hole in truth["holes"].items() for v in judge(stored, readings(name))
    ]
    misses, size_errors, held = errors(pairs)
    assert len(misses) >= 0.98 * len(pairs)
    assert np.median(misses) <= 3
    assert np.median(size_errors) <= 0.1
    assert 0.85 <= held.mean() <= 0.97


def test_small_holes(stored, readings, truth):
    records = [judge(stored, readings(name)) for name in truth["small_holes"]]
    assert np.mean([share(verdicts, "damaged") for verdicts in records]) >= 0.35
    assert sum(verdicts[-1].record.state == "damaged" for verdicts in records) >= 6


def test_before_calibration(tab_run, readings, truth):
    stored = StoredMonitor.open(tab_run)
    assert share(judge(stored, readings("healthy.csv")), "damaged") <= 0.05
    assert (
        np.mean([share(judge(stored, readings(name)), "damaged") for name in truth["holes"]]) >= 0.5
    )


def test_single_readings_are_as_far_from_the_model_as_it_expects(stored, readings):
    detector = pipeline(stored).judge
    shown = detector.figures(detector.gather(Windows.of(readings("healthy.csv"), 1))).statistics
    # The drift is most of their error, and the record holds few independent values of it.
    assert shown.misfit.mean() == pytest.approx(shown.freedom.mean(), rel=0.2)


def test_a_long_record_is_thinned_for_its_page_and_keeps_its_alarms():
    history = _History()
    for row in range(30_000):
        state = "damaged" if row == 12_345 else "healthy"
        history.add(strainwise.Verdict(row, state, evidence=-2.0 - row % 7, threshold=0.0), row)
    rows, margins, states = history.table().T[:3]
    assert len(rows) <= 4001
    assert rows[states == 1].tolist() == [12_345]
    assert np.mean(margins == -2) > 0.99


def played(loads, ramp, hold, drift_rows, seed=0):
    """At 1 kHz: a ramp to each load in turn, and a hold there."""
    steps = np.append(np.linspace(0, 1, ramp, endpoint=False), np.ones(hold))[:, None]
    exact = np.concatenate(loads[:-1, None] + np.diff(loads, axis=0)[:, None] * steps)
    return disturbed(exact, Noise(2, 3), np.random.default_rng(seed), drift_rows)


@pytest.mark.parametrize(
    ("ramp", "hold", "drift_rows"), [(20, 20, 300), (200, 300, 3e5), (500, 0, 3000), (1, 400, 300)]
)
def test_ramps_and_holds(stored, readings, truth, ramp, hold, drift_rows):
    healthy = judge(
        stored, played(readings("exact-healthy.csv")[:800], ramp, hold, drift_rows), 1000
    )
    assert share(healthy, "damaged") <= 0.025
    assert share(healthy, "healthy") >= 0.95
    assert healthy[-1].record.state == "healthy"
    assert sum(verdict.load_states for verdict in healthy) < 5 * 800
    holed = judge(stored, played(readings("exact-hole-02.csv"), ramp, hold, drift_rows), 1000)
    misses, size_errors, _ = errors((verdict, truth["holes"]["hole-02.csv"]) for verdict in holed)
    assert len(misses) >= 0.98 * len(holed)
    assert np.median(misses) <= 3
    assert np.median(size_errors) <= 0.1


def test_a_long_hold_is_one_load_and_is_closed_by_time(stored, readings):
    hold = disturbed(
        np.tile(readings("exact-healthy.csv")[0], (20_000, 1)),
        Noise(2, 3),
        np.random.default_rng(0),
        3e4,
    )
    verdicts = judge(stored, hold, 100)
    assert [(v.row, v.load_states, v.state) for v in verdicts] == [
        (row, 1, "healthy") for row in (0, 6000, 12000, 18000)
    ]


@pytest.mark.parametrize(
    ("factor", "reason"),
    [
        (0, "load too low"),
        (0.02, "load too low"),
        (-1, "load outside the envelope"),
        (3, "load outside the envelope"),
    ],
)
def test_loads_that_decide_nothing(stored, readings, factor, reason):
    values = disturbed(
        factor * readings("exact-healthy.csv")[:400], Noise(2, 3), np.random.default_rng(0)
    )
    assert {(v.state, v.reason) for v in judge(stored, values)} == {("undecided", reason)}


def test_readings_that_nothing_explains_are_undecided(stored, readings):
    values = readings("healthy.csv")[:400]
    assert (
        share(
            judge(stored, values + np.random.default_rng(0).normal(0, 15, values.shape)),
            "undecided",
        )
        == 1
    )


def test_forces_outside_the_envelope_are_not_damage(stored, tab):
    setup, rng = strainwise.prepare(tab / "study.toml"), np.random.default_rng(0)
    per_force = setup.part.per_force.reshape(-1, 6, 9)
    outside = np.setdiff1d(
        np.flatnonzero(setup.model.coordinates[:, 1] > 20),
        setup.model.nodes_of(setup.submodel.parents),
    )
    exact = stored.uncalibrated
    ideal = replace(pipeline(stored), judge=with_ideal_baseline(exact))
    verdicts = []
    for node, axis in zip(rng.choice(outside, 150), rng.integers(3, size=150), strict=True):
        usual = exact.response.amplitudes[rng.integers(4000, size=20)] @ exact.response.modes.T
        other = rng.uniform(0.2, 1, (20, 1)) * per_force[node, axis] * (-150 if axis == 2 else 1500)
        values = disturbed(other + usual * rng.integers(2), Noise(2, 3), rng)
        verdicts += strainwise.Monitor(ideal).watch([(values, None)])
    assert share(verdicts, "damaged") <= 0.05  # a few are, within the noise, a small hole's twin


def test_damage_that_comes_late_reaches_the_record(stored, readings):
    verdicts = judge(
        stored,
        np.vstack(
            [readings("healthy.csv"), readings("small-02.csv"), readings("healthy.csv")[:200]]
        ),
    )
    states = [verdict.record.state for verdict in verdicts]
    assert "damaged" not in states[:395]
    assert states[-1] == "damaged"


@pytest.mark.parametrize("seed", range(3))
def test_verdicts_do_not_depend_on_the_chunks(stored, readings, seed):
    loads = np.vstack([readings("exact-healthy.csv")[:60], readings("exact-hole-02.csv")[:40]])
    values = np.vstack(
        [readings("healthy.csv")[:300], played(loads, 30, 50, 300), readings("hole-05.csv")]
    )
    values[100:140, 3] = np.nan
    times = np.arange(len(values)) / 20
    cuts = np.sort(np.random.default_rng(seed).integers(len(values), size=60))
    whole = [v.as_json() for v in stored.start().watch([(values, times)])]
    pieces = [
        v.as_json()
        for v in stored.start().watch(
            zip(np.split(values, cuts), np.split(times, cuts), strict=True)
        )
    ]
    for ours, theirs in zip(pieces, whole, strict=True):
        assert ours.pop("record")["state"] == theirs.pop("record")["state"]
        assert ours.pop("residuals") == pytest.approx(theirs.pop("residuals"), abs=0.11)
        assert len(ours.pop("findings")) == len(theirs.pop("findings"))
        assert ours.pop("faulty_gauges") == theirs.pop("faulty_gauges")
        assert ours == {
            key: pytest.approx(value, abs=1e-3, rel=1e-3)
            if isinstance(value, float | list)
            else value
            for key, value in theirs.items()
        }


FAULTS = {
    "missing": lambda column, rng: column * np.nan,
    "dead": lambda column, rng: rng.normal(0, 2, len(column)),
    "stuck": lambda column, rng: 0 * column + 412.3,
    "saturated": lambda column, rng: np.minimum(column, np.median(column)),
    "debonding": lambda column, rng: 0.7 * column,
    "offset": lambda column, rng: column + 150,
    "jumping": lambda column, rng: column + 120 * (np.arange(len(column)) // 7 % 2),
}


@pytest.mark.parametrize("fault", FAULTS)
def test_a_failed_gauge_is_named_and_left_out(stored, readings, fault):
    verdicts, named = [], []
    for gauge, name in enumerate(stored.gauges):
        values = readings("healthy.csv")[400 * gauge : 400 * gauge + 400]
        values[:, gauge] = FAULTS[fault](values[:, gauge], np.random.default_rng(gauge))
        own = judge(stored, values)
        verdicts += own
        named += [verdict.faulty_gauges == (name,) for verdict in own]
    assert np.mean(named) >= 0.9
    assert share(verdicts, "damaged") <= 0.05
    assert share(verdicts, "healthy") >= 0.85


def test_holes_are_found_with_a_dead_gauge(stored, readings, truth):
    verdicts = []
    for number, name in enumerate(truth["holes"]):
        for gauge in (number % 9, (number + 4) % 9):
            values = readings(name)
            values[:, gauge] = FAULTS["dead"](values[:, gauge], np.random.default_rng(gauge))
            verdicts += judge(stored, values)
    assert share(verdicts, "damaged") >= 0.8


def test_a_hole_beside_a_gauge_is_not_a_gauge_fault(stored, readings, truth):
    verdicts = [v for name in truth["near_gauge_holes"] for v in judge(stored, readings(name))]
    assert share(verdicts, "damaged") >= 0.9


def test_too_few_gauges(stored, readings):
    values = readings("healthy.csv")[:40]
    values[:, 2:] = np.nan
    assert {(v.state, v.reason, len(v.faulty_gauges)) for v in judge(stored, values)} == {
        ("undecided", "too few gauges", 7)
    }


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda y: y[:, [0, 1, 2, 5, 4, 3, 6, 7, 8]], "SG4 and SG6 are swapped"),
        (lambda y: y[:, [4, 1, 2, 3, 0, 5, 6, 7, 8]], "SG1 and SG5 are swapped"),
        (lambda y: y * np.where(np.arange(9) == 6, -1, 1), "SG7 is inverted"),
        (lambda y: y * np.where(np.arange(9) == 1, 1e-3, 1), "SG2"),
        (lambda y: y * 1e-3, "units"),
        (
            lambda y: y * np.where(np.arange(9) == 4, 1.25, 1),
            "tolerances from the model, most of all at SG5",
        ),
    ],
)
def test_a_wrong_baseline_is_refused_by_name(stored, readings, tmp_path, change, message):
    header = ",".join(f"{name} [um/m]" for name in stored.gauges)
    np.savetxt(
        tmp_path / "bad.csv",
        change(readings("baseline.csv")),
        "%.6f",
        ",",
        header=header,
        comments="",
    )
    before = (stored.folder.path / "calibration.npz").read_bytes()
    with pytest.raises(strainwise.InputError, match=message):
        strainwise.calibrate(stored.folder.path, tmp_path / "bad.csv")
    assert (stored.folder.path / "calibration.npz").read_bytes() == before


@pytest.mark.parametrize("gain", [0.8, 1.15, 1.25])
@pytest.mark.parametrize("gauge", range(9))
def test_a_first_baseline_with_a_mis_scaled_gauge_names_it(tab_run, readings, gauge, gain):
    baseline = readings("baseline.csv") * np.where(np.arange(9) == gauge, gain, 1)
    with pytest.raises(strainwise.InputError, match=f"SG{gauge + 1}"):
        calibrated_judge(StoredMonitor.open(tab_run), baseline)


def test_a_baseline_narrows_only_what_it_saw(stored, readings):
    """After a ramp of one load, other loads must still allow for the as-built errors."""
    ramp = disturbed(
        np.linspace(0.2, 1.5, 400)[:, None] * readings("exact-healthy.csv")[3],
        Noise(2, 3),
        np.random.default_rng(0),
    )
    verdicts = calibrated_judge(stored, ramp)(readings("healthy.csv")[:4000])
    assert share(verdicts, "damaged") <= 0.025
    assert verdicts[-1].record.state == "healthy"


def test_measured_drift_raises_no_alarms(stored, readings, shared):
    path = shared / "real-files/daq/beam_catman_odisi/verification_data_load.txt"
    lines = path.read_text(encoding="cp1252").replace(",", ".").splitlines()[1:]
    hold = np.loadtxt(lines)[1600:, 1:5]
    # Nine different drifts: four channels, the same backwards, and one reversed in sign.
    drift = np.hstack([hold, hold[::-1], -hold[:, :1]])
    drift -= drift[0]
    exact = np.resize(readings("exact-healthy.csv"), drift.shape)
    for values in (
        disturbed(exact, Noise(2, 0), np.random.default_rng(0)),
        readings("healthy.csv")[: len(drift)],
    ):
        verdicts = judge(stored, values + drift, 5)
        assert share(verdicts, "damaged") <= 0.025
        assert share(verdicts, "healthy") >= 0.95


def test_two_holes_are_not_blamed_on_the_load(stored):
    exact, rng = stored.uncalibrated, np.random.default_rng(0)
    library, modes, verdicts = exact.library, pipeline(stored).judge.baseline.modes, []
    while len(verdicts) < 100:
        places = rng.choice(library.sites[library.clearance > 12], 2)
        if np.linalg.norm(places[0] - places[1]) > 50:
            changed = modes + library.at(places, np.full(2, 12.0)).sum(axis=0)
            values = rng.choice(exact.response.amplitudes, 20) @ changed.T
            verdicts += judge(stored, disturbed(values, Noise(2, 3), rng))
    assert share(verdicts, "damaged") >= 0.97


def test_a_sine_of_one_load_raises_no_record(stored, readings):
    heights = 0.55 - 0.45 * np.cos(2 * np.pi * 2 * np.arange(300 * 50)[:, None] / 50)
    states = [
        judge(stored, disturbed(heights * load, Noise(2, 3), np.random.default_rng(seed)), 50)[-1]
        for seed, load in enumerate(readings("exact-healthy.csv")[:40])
    ]
    assert [verdict.record.state for verdict in states] == ["healthy"] * 40


@pytest.mark.parametrize("gauge", range(9))
def test_a_small_loss_of_gain_is_named_and_is_no_damage(stored, readings, gauge):
    values = readings("healthy.csv")[:2000]
    values[:, gauge] *= 0.95
    record = judge(stored, values)[-1].record
    assert (record.state, record.faulty_gauges) == ("healthy", (stored.gauges[gauge],))


def test_small_holes_survive_being_cut_into_files(stored, readings, truth):
    found = {True: [], False: []}
    for name, cut in product(truth["small_holes"], found):
        monitor = strainwise.Monitor(pipeline(stored))
        for part in np.split(readings(name), 10 if cut else 1):
            *_, last = monitor.watch([(part, None)])
        found[cut].append(last.record.state)
    assert found[True] == found[False]
