"""The detector's formulas on small synthetic matrices, against plain versions of them."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import logsumexp
from scipy.stats import multivariate_normal

from strainwise import Monitor
from strainwise.channels import FrontEnd, Windower, Windows
from strainwise.damage import Library
from strainwise.detection import Detector, Pipeline, Settings
from strainwise.detection.blocks import WHOLE, Blocks, Spans
from strainwise.detection.learning import learn
from strainwise.sampling import Noise, Response, Tolerances, disturbed
from verdict_tools import share

GAUGES, SITES, NOISE = 10, 150, Noise(2, 3)
NAMES = tuple(f"G{number}" for number in range(GAUGES))


def model(noise=NOISE, turn=1):
    """Two loads on a row of gauges. A hole strains the gauges near it. `turn` reverses modes."""
    rng = np.random.default_rng(0)
    modes = np.linalg.qr(rng.normal(size=(GAUGES, 2))).Q * [2500, 400] * turn
    amplitudes = (
        np.column_stack([rng.uniform(0.2, 1.65, 4000), rng.uniform(-1.7, 1.7, 4000)]) * turn
    )
    positions = np.outer(np.arange(GAUGES), [50.0, 0, 0])
    sites = np.column_stack(
        [rng.uniform(0, 450, SITES), rng.uniform(20, 60, SITES), np.zeros(SITES)]
    )
    distances, diameters = (
        np.linalg.norm(sites[:, None] - positions, axis=2),
        np.geomspace(3, 20, 5),
    )
    fields = rng.normal(size=(SITES, GAUGES, 2)) * [400, 60] * turn / distances[..., None] ** 2
    signatures = diameters[:, None, None, None] ** 2 * fields
    normals, areas = np.tile([0.0, 0, 1], (SITES, 1)), np.full(SITES, 120.0)
    library = Library("hole", sites, normals, areas, diameters, signatures, distances.min(axis=1))
    errors = 0.01 * modes[:, None] * np.eye(4, 1)
    no_moduli, no_forces = np.empty((0, GAUGES, 2)), np.empty((0, GAUGES))
    response = Response(
        NAMES,
        positions[:, None],
        modes,
        amplitudes,
        errors,
        no_moduli,
        0.01 * np.abs(modes),
        no_forces,
    )
    return Detector.of(response, library, Settings(noise, Tolerances(0.01, 0.5, 1, 0.05, 0.01)))


MODEL = model()


def readings(modes, rows, rng, history="varied"):
    amplitudes = rng.choice(MODEL.response.amplitudes, rows)
    if history == "constant":
        amplitudes = np.resize([[1.5, 1.0], [0.15, 0.1]], (rows, 2))
    return disturbed(amplitudes @ modes.T, NOISE, rng, 200)


def specimen(rng, history="varied"):
    """The modes of a part, and the detector that is calibrated on it."""
    modes = MODEL.response.as_built(rng)
    windows = Windows.of(readings(modes, 400, rng, history), 20)
    return modes, MODEL.calibrated(learn(MODEL.as_built, windows, 0.0))


def monitor(detector):
    return Monitor(Pipeline(FrontEnd(NAMES), Windower(GAUGES, 20, 2, 800, 60), detector))


@pytest.mark.parametrize("size", [1, 20])
def test_healthy_residuals_are_standard_normal_before_calibration(size):
    rng = np.random.default_rng(1)
    values = np.vstack([readings(MODEL.response.as_built(rng), size, rng) for _ in range(1500)])
    shown = MODEL.figures(MODEL.gather(Windows.of(values, size))).statistics
    used = shown.residual[shown.present.all(axis=1) | (size == 1)][:, -8 if size == 1 else 0 :]
    assert np.abs(used.mean(axis=0)).max() < 0.1
    assert np.cov(used.T) == pytest.approx(np.eye(used.shape[1]), abs=0.17)


def test_the_bayes_factor_is_that_of_a_plain_regression():
    """With all rows stacked, and the baseline's doubt and the drift as one large covariance."""
    rng = np.random.default_rng(2)
    basis, search = MODEL.basis, MODEL.search
    values = readings(MODEL.response.as_built(rng) + MODEL.library.signatures[3, 7], 20, rng)
    loads, shown = values @ basis.to_loads.T, (values @ basis.to_residuals.T).ravel()
    design = np.kron(loads, np.eye(8))
    drift = np.exp(-np.abs(np.subtract.outer(np.arange(20), np.arange(20))) / 200)
    covariance = np.kron(np.eye(20) + (3 / 2) ** 2 * drift, np.eye(8))
    covariance += design @ basis.slope_covariance(MODEL.baseline.covariance) @ design.T
    density = multivariate_normal(cov=covariance).logpdf
    ratios = density(shown - (design @ search.slopes).T) - density(shown)
    found = MODEL.figures(MODEL.gather(Windows.of(values, 20)))
    assert found.statistics.present.all()
    assert found.factor[0] == pytest.approx(logsumexp(ratios) - np.log(len(ratios)), rel=0.02)
    assert found.factor[0] > 1


@pytest.mark.parametrize("history", ["varied", "constant"])
def test_windows_and_records_alarm_at_no_more_than_their_rate(history):
    rng, windows, records = np.random.default_rng(3), [], []
    for _ in range(12):
        modes, detector = specimen(rng, history)
        for _ in range(10):
            windows += monitor(detector).watch([(readings(modes, 2000, rng, history), None)])
            records.append(windows[-1].record)
    assert 0.003 < share(windows, "damaged") < 0.015
    assert share(records, "healthy") >= 0.975


def test_a_change_that_no_listed_damage_fits_is_unknown_and_names_its_gauges():
    rng = np.random.default_rng(4)
    modes, detector = specimen(rng)
    changed = modes * np.where(np.isin(np.arange(GAUGES), [1, 2, 8]), 1.4, 1)[:, None]
    values = np.vstack([readings(modes, 1000, rng), readings(changed, 100, rng)])
    record = list(monitor(detector).watch([(values, None)]))[-1].record
    assert (record.state, record.findings[0].kind, record.diameter) == ("damaged", "unknown", None)
    assert {"G1", "G2", "G8"} >= set(record.findings[0].gauges) != set()
    assert record.since.row == pytest.approx(1000, abs=20)


def test_more_damage_never_gives_fewer_alarms():
    rng, shares = np.random.default_rng(5), []
    modes, detector = specimen(rng)
    damage = MODEL.library.signatures[-1, :3].sum(axis=0)
    for factor in np.geomspace(0.1, 10, 7):
        values = readings(modes + factor * damage, 400, np.random.default_rng(0))
        shares.append(share(list(monitor(detector).watch([(values, None)])), "damaged"))
    assert shares == sorted(shares)
    assert shares[-1] == 1


def test_a_stored_baseline_serves_a_rerun_whose_modes_are_reversed():
    rng = np.random.default_rng(6)
    modes, detector = specimen(rng)
    windows = Windows.of(readings(modes + MODEL.library.signatures[2, 7], 200, rng), 20)
    turned = model(turn=np.array([1, -1])).calibrated(detector.baseline)
    factors = [each.figures(each.gather(windows)).factor for each in (detector, turned)]
    assert factors[1] == pytest.approx(factors[0], rel=1e-3, abs=1e-3)


@given(st.lists(st.integers(1, 40), min_size=1, max_size=8))
def test_blocks_hold_the_sums_that_they_stand_for_however_the_windows_come(counts):
    evidence = MODEL.gather(Windows.of(np.ones((sum(counts), GAUGES)), 1))
    evidence.load[:] = np.arange(sum(counts))
    spans, blocks = Spans(evidence, np.arange(sum(counts))[:, None] * np.ones(4)), Blocks()
    for end, count in zip(np.cumsum(counts), counts, strict=True):
        blocks, looks = blocks.add(spans[end - count : end], 0.01)
        for each in looks:
            for last, total in zip(end - count + each.ends, each.evidence.load, strict=True):
                first = 0 if each.level == WHOLE else last + 1 - 4**each.level
                assert total == sum(range(first, last + 1))
    latest = blocks.latest()
    assert latest.evidence.load.tolist() == [sum(range(int(a), end)) for a in latest.starts[:, 0]]
