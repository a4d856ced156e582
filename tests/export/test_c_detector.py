"""The compiled detector beside the monitor, on the readings of two specimens."""

import shutil

import numpy as np
import polars as pl
import pytest

import strainwise
from c_builds import build, feeder, object_size
from strainwise.detection.verdict import OUTSIDE_ENVELOPE, UNCALIBRATED
from strainwise.embedded.detector_vectors import REASONS, STATES

HEALTHY, DAMAGED, UNDECIDED = map(STATES.index, ("healthy", "damaged", "undecided"))
ROUNDING = 1e-3  # of the evidence: the device holds the signatures in 16 bits


class Device:
    """The built export of a `run`, and the folder of its specimen's `readings`."""

    def __init__(self, run, folder, readings):
        self.memory = strainwise.export(run, folder).memory["detector"]
        build(folder)
        self.run, self.folder, self.readings, self.feed = run, folder, readings, feeder(folder)
        self.pipeline = strainwise.load_monitor(run).pipeline

    def read(self, name, rows=800):
        """The time in seconds, then the gauges."""
        (path,) = self.readings.glob(f"{name}.csv*")
        table = pl.read_csv(path, try_parse_dates=True, infer_schema_length=None)[:rows]
        times = table[:, 0]
        if times.dtype == pl.Datetime:
            times = (times - times[0]).dt.total_seconds()
        gauges = table[:, 1 : 1 + len(self.pipeline.front_end.gauges)]
        return np.column_stack([times.to_numpy(), gauges.to_numpy()]).astype(float)

    def both(self, rows):
        """The verdicts of the C and of the monitor, which must be on the same windows."""
        monitor = strainwise.Monitor(self.pipeline)
        found, verdicts = self.feed(rows), list(monitor.watch([(rows[:, 1:], rows[:, 0])]))
        assert found["row"].tolist() == [verdict.row for verdict in verdicts]
        return found, verdicts

    def follows(self, rows):
        found, verdicts = self.both(rows)
        evidence = [verdict.evidence for verdict in verdicts]
        assert found["evidence"] == pytest.approx(evidence, rel=ROUNDING, abs=ROUNDING)
        assert found["threshold"] == pytest.approx([verdict.threshold for verdict in verdicts])
        assert [STATES[state] for state in found["state"]] == [v.state for v in verdicts]
        return found, verdicts


@pytest.fixture(scope="module")
def device(tab, tab_run, tmp_path_factory):
    """Of the sandwich specimen, calibrated."""
    folder = tmp_path_factory.mktemp("tab")
    shutil.copytree(tab_run, folder / "run")
    strainwise.calibrate(folder / "run", tab / "readings/baseline.csv")
    return Device(folder / "run", folder / "c", tab / "readings")


def test_the_sandwich_panels_detector_fits_in_256_kib(device):
    assert object_size(device.folder / "strainwise_detector.o") + device.memory[1] <= 256 * 1024


@pytest.mark.parametrize("name", ["healthy", "hole-01", "hole-05", "small-01"])
def test_the_c_detector_follows_the_monitor(device, name):
    device.follows(device.read(name))


def test_it_places_and_sizes_a_hole(device):
    found, verdicts = device.both(device.read("hole-05"))
    apart = np.linalg.norm(found["location"] - [v.location for v in verdicts], axis=1)
    assert np.median(apart) < 10
    assert np.median(found["diameter"] / [v.diameter for v in verdicts]) == pytest.approx(1, 0.2)


@pytest.mark.parametrize("factor", [0.0, 0.7, 1e3, np.nan])
@pytest.mark.parametrize("gauge", [0, 4])
def test_the_c_detector_does_not_take_a_failing_gauge_for_damage(device, gauge, factor):
    rows = device.read("healthy", 200)
    rows[:, 1 + gauge] *= factor
    found = device.feed(rows)
    assert set(found["state"]) == {UNDECIDED}
    assert np.median(found["faulty_gauge"]) == gauge


@pytest.mark.parametrize("fault", ["clipped", "crackling", "new zero"])
def test_an_erratic_gauge_is_named(device, fault):
    rows, rng = device.read("healthy", 200), np.random.default_rng(0)
    rows[:, 5] = {
        "clipped": np.clip(rows[:, 5], *np.quantile(rows[:, 5], [0.3, 0.7])),
        "crackling": rows[:, 5] + rng.normal(0, 60, 200),
        "new zero": rows[:, 5] + 300,
    }[fault]
    found = device.feed(rows)
    assert set(found["state"]) == {UNDECIDED}
    assert np.median(found["faulty_gauge"]) == 4


def test_a_change_that_no_hole_fits_is_an_alarm(device):
    rows = device.read("healthy", 200)
    rows[:, 1:] *= 1 + 0.05 * np.array([1, -1, -1, 1, 1, -1, 1, -1, 1])
    found = device.feed(rows)
    assert set(found["state"]) == {DAMAGED}
    assert np.isnan(found["diameter"]).all() and np.isnan(found["location"]).all()


def test_an_overload_is_not_called_damage(device):
    rows = device.read("healthy", 200)
    rows[:, 1:] *= 3
    found = device.feed(rows)
    assert set(found["state"]) == {UNDECIDED}
    assert np.median(found["reason"]) == REASONS.index(OUTSIDE_ENVELOPE)


def disturbance(kind, shape, rng):
    order = np.arange(shape[0])[:, None]
    return {
        "spikes": (rng.random(shape) < 0.01) * rng.normal(0, 200, shape),
        "gaps": np.where(rng.random(shape) < 0.03, np.nan, 0),
        "steps": np.cumsum((order % 40 == 10) * rng.normal(0, 15, shape), axis=0),
        "creep": order * rng.normal(0, 0.3, shape[1]),
    }[kind]


@pytest.mark.parametrize("name", ["healthy", "hole-05"])
@pytest.mark.parametrize("kind", ["spikes", "gaps", "steps", "creep"])
def test_a_loggers_flaws_bring_no_wrong_verdict_of_its_own(device, name, kind):
    rows = device.read(name)
    rows[:, 1:] += disturbance(kind, rows[:, 1:].shape, np.random.default_rng(0))
    found, verdicts = device.both(rows)
    decided = found["state"] != UNDECIDED
    states = np.array([STATES.index(verdict.state) for verdict in verdicts])
    assert found["state"][decided].tolist() == states[decided].tolist()
    assert decided.mean() > 0.7


@pytest.mark.parametrize(("name", "state"), [("healthy", HEALTHY), ("hole-02", DAMAGED)])
def test_a_scanning_loggers_sine(device, name, state):
    order, peak = np.arange(1500), device.read(f"exact-{name}")[3, 1:]
    phases = (order[:, None] + np.arange(9) / 9) * 2 * np.pi / 37.3
    values = peak * (0.55 - 0.45 * np.cos(phases))
    values += np.random.default_rng(0).normal(0, 2, values.shape)
    found, _ = device.follows(np.column_stack([order / 50, values]))
    assert np.median(found["state"]) == state


@pytest.mark.parametrize("ramps", [False, True])
def test_holds_and_ramps_with_spikes_and_pauses(device, ramps):
    order, levels, rng = np.arange(3001), device.read("exact-healthy"), np.random.default_rng(0)
    where = order / 300 if ramps else order // 300
    values = np.column_stack([np.interp(where, np.arange(11), own) for own in levels[:11, 1:].T])
    values += rng.normal(0, 2, values.shape)
    values[50::130, 2] += 400
    values[70::110, 6] = np.nan
    device.follows(np.column_stack([order / 10 + 1e4 * (order >= 1400), values]))


@pytest.fixture(scope="module")
def stringers(shared, tmp_path_factory):
    """The devices of the stiffened panel from its gauges alone: before calibration, and after."""
    folder, specimen = tmp_path_factory.mktemp("stringers"), shared / "specimens/stringers"
    for name in ("stringers.inp", "gauges.csv"):
        shutil.copy(specimen / name, folder)
    study = (specimen / "study.toml").read_text() + "[training]\nsamples = 100\n"
    (folder / "study.toml").write_text(study)
    run, readings = folder / "run", specimen / "readings/spectrum"
    strainwise.run(folder / "study.toml", run)
    before = Device(run, folder / "before", readings)
    strainwise.calibrate(run, *sorted(readings.glob("baseline-*")))
    return before, Device(run, folder / "after", readings)


def test_a_part_unlike_its_model_asks_for_calibration(stringers):
    found, _ = stringers[0].follows(stringers[0].read("healthy-01", 100))
    assert set(found["reason"]) == {REASONS.index(UNCALIBRATED)}


@pytest.mark.parametrize(
    ("name", "state"),
    [
        ("healthy-01", HEALTHY),
        ("gauge-rezeroed", HEALTHY),
        ("one-04", DAMAGED),
        ("one-10", DAMAGED),
        ("one-19", DAMAGED),
        ("two-1", DAMAGED),
    ],
)
def test_the_stiffened_panel_with_its_learnt_terms(stringers, name, state):
    device = stringers[1]
    assert {"curvature", "hysteresis"} <= set(device.pipeline.judge.baseline.terms.kinds)
    found, _ = device.follows(device.read(name, 200))
    assert np.mean(found["state"] == state) >= 0.8


def test_the_stiffened_panels_dead_gauge_is_named(stringers):
    device = stringers[1]
    found, verdicts = device.both(device.read("gauge-dead", 200))
    assert set(found["state"]) == {UNDECIDED}
    named = {device.pipeline.front_end.gauges[index] for index in found["faulty_gauge"]}
    assert named == set(verdicts[-1].faulty_gauges) == {"SG07"}
