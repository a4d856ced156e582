"""Each imperfection of a simulated rig obeys its physics, and has its stated size."""

import numpy as np
import pytest

from strainwise.errors import InputError
from strainwise.sampling import IMPERFECTIONS, History, LoadRanges, Noise, Rig, disturbed
from strainwise.sampling.part_errors import play

HEALTHY = np.random.default_rng(0).normal(0, 8, (2, 9))
RANGES = LoadRanges([[0, 100], [-60, 40]])
QUIET = Noise(0, 0)


def rig_with(names, noise=QUIET, seed=0):
    return Rig.draw(names, HEALTHY, RANGES, noise, seed)


def record(rig, count=400, history="varied", seed=1):
    return rig.record(HEALTHY, count, np.random.default_rng(seed), history)


def added(name, count=400, history="varied", seed=1):
    """What one imperfection adds to the strains."""
    with_it, without = (record(rig_with(names), count, history, seed) for names in (name, ()))
    return with_it.strains - without.strains


def under(rig, states, rate=None, healthy=HEALTHY):
    history = History(np.array(states, dtype=float), rate)
    return rig.follow(healthy, history, np.random.default_rng(1)).strains


def rms(values, axis=None):
    return np.sqrt(np.mean(np.square(values), axis=axis))


def test_a_perfect_rig_adds_only_noise_and_drift():
    rng = np.random.default_rng(1)
    sizes = RANGES.states(400, rng).toarray()
    expected = disturbed(sizes @ HEALTHY, Noise(2, 3), rng)
    found = record(rig_with((), Noise(2, 3)))
    assert found.strains == pytest.approx(expected)
    assert found.times is None
    assert rms(found.loads - sizes, axis=0) == pytest.approx([0.05, 0.03], rel=0.15)
    assert found.temperature == pytest.approx(20, abs=0.25)


def test_the_model_is_off_by_6_to_15_percent_partly_in_common():
    common = []
    for seed in range(30):
        errors = under(rig_with("model", seed=seed), np.eye(2)) - HEALTHY
        sizes = rms(errors, axis=1) / rms(HEALTHY, axis=1)
        assert np.all((sizes >= 0.06) & (sizes <= 0.15))
        common.append(np.sum(errors * HEALTHY) ** 2 / np.sum(errors**2) / np.sum(HEALTHY**2))
    assert 0.25 < np.mean(common) < 0.6


def test_a_part_that_differs_from_its_model_is_still_linear():
    first, second, both = under(rig_with("model"), [[1, 0], [0, 1], [70, -20]])
    assert both == pytest.approx(70 * first - 20 * second)


def test_tangent_and_secant_differ_by_the_measured_share():
    rig = Rig.draw("curvature", HEALTHY[:1], LoadRanges([[0, 100]]), QUIET, 0)
    zero, small, below, full = under(rig, [[0], [1e-4], [100 - 1e-4], [100]], healthy=HEALTHY[:1])
    assert not zero.any()
    assert small / 1e-4 == pytest.approx(HEALTHY[0], rel=1e-6)
    assert rms(((full - below) / 1e-4 - full / 100) / HEALTHY[0]) == pytest.approx(0.085, rel=1e-3)


def test_curvature_is_no_cubic_and_couples_the_loads():
    rig, ramp = rig_with("curvature"), np.linspace(0, 100, 200)
    strains = under(rig, np.outer(ramp, [1, 0]))

    def left(degree):
        powers = np.vander(ramp / 100, degree + 1)
        return rms(strains - powers @ np.linalg.lstsq(powers, strains, rcond=None)[0])

    assert 0.02 * left(1) < left(3) < 0.4 * left(1)
    first, second, both = under(rig, [[100, 0], [0, -60], [100, -60]])
    assert 0.01 < rms(both - first - second) / rms(both) < 0.15


@pytest.mark.parametrize("rows", [1, 2, 15, 16, 17, 500])
def test_the_play_operator_follows_its_definition(rows):
    inputs, radii = np.random.default_rng(rows).normal(size=(rows, 3)), np.array([0, 0.5, 2])
    output, expected = np.zeros(3), []
    for row in inputs:
        expected.append(output := np.clip(output, row - radii, row + radii))
    assert np.array_equal(play(inputs, radii), expected)


def test_hysteresis_is_a_closed_loop_that_lags_by_1_to_5_percent():
    rig = Rig.draw("hysteresis", HEALTHY[:1], LoadRanges([[0, 100]]), QUIET, 0)
    cycles = [[100], [0], [50], [100], [50], [0], [50]]
    _, valley, rising, _, falling, closed, again = under(rig, cycles, healthy=HEALTHY[:1])
    widths = (falling - rising) / (100 * HEALTHY[0])
    assert widths == pytest.approx(rig.hysteresis.widths)
    assert 0.01 <= widths.min() < widths.max() - 0.01 <= 0.04
    assert closed == pytest.approx(valley)
    assert again == pytest.approx(rising)


def test_hysteresis_does_not_depend_on_the_rate():
    corners = np.array([[0, 0], [90, -50], [20, 30], [60, 10], [55, 12]])
    slow = np.transpose([np.interp(np.arange(41) / 10, range(5), load) for load in corners.T])
    rig = rig_with("hysteresis")
    assert under(rig, slow, rate=3)[::10] == pytest.approx(under(rig, corners))


def test_a_scanning_logger_reads_each_gauge_later_than_the_one_before():
    rig = rig_with("lag")
    found, delays = record(rig, history="sine"), rig.scan.delays
    assert np.all(np.diff(delays) > 0) and 0.1 <= delays[-1] <= 0.5
    phases = 2 * np.pi * 1.1 * (found.times[:, None] + delays / 50)
    expected = (0.55 - 0.45 * np.cos(phases)) * (rig.peak @ HEALTHY)
    assert found.strains[1:-2] == pytest.approx(expected[1:-2], abs=0.02)


@pytest.mark.parametrize("history", ["varied", "constant"])
def test_lag_needs_a_clock(history):
    assert not added("lag", history=history).any()


def test_temperature_softens_the_part_and_shows_as_strain():
    rig, rows = rig_with("temperature"), 8640
    loaded, idle = (
        rig.follow(HEALTHY, History(np.tile(state, (rows, 1)), 0.1), np.random.default_rng(1))
        for state in ([100.0, 0.0], [0.0, 0.0])
    )
    rises = idle.temperature - 20
    assert np.std(rises) == pytest.approx(4 / np.sqrt(2), rel=0.01)  # one whole day
    apparent, at_20 = np.polyfit(rises, idle.strains, 1)
    assert apparent == pytest.approx(rig.warming.apparent, rel=0.01)
    assert at_20 == pytest.approx(0, abs=0.02)
    assert 0.5 < np.std(apparent) < 3
    gains = (loaded.strains - idle.strains) / (100 * HEALTHY[0])
    assert np.polyfit(rises, gains, 1)[0] == pytest.approx(4e-4, rel=0.01)


def test_a_thermal_load_and_the_day_make_one_temperature():
    ranges = LoadRanges([[0, 0], [-10, 30]], thermal=[1])
    rig = Rig.draw("temperature", HEALTHY, ranges, QUIET, 0)
    found = record(rig)
    slopes = HEALTHY[1] + rig.warming.apparent
    assert rms(found.strains - np.outer(found.temperature - 20, slopes)) < 0.02 * rms(found.strains)


def test_wander_is_correlated_in_time_and_between_gauges():
    rig = rig_with("wander", Noise(2, 0))
    noise = under(rig, np.zeros((100_000, 2)))
    assert noise.std(axis=0) == pytest.approx(2, rel=0.04)
    for lag in (1, 20):
        expected = 0.8 * np.exp(-lag / 20)
        assert np.mean(noise[lag:] * noise[:-lag]) / 4 == pytest.approx(expected, abs=0.04)
    pairs = np.triu_indices(9, 1)
    expected = 0.8 * np.sqrt(np.outer(rig.wander.common, rig.wander.common))
    assert np.corrcoef(noise.T)[pairs] == pytest.approx(expected[pairs], abs=0.04)


def test_with_a_clock_the_drift_takes_its_stated_time():
    drift = under(rig_with((), Noise(0, 3, drift_time=2)), np.zeros((50_000, 2)), rate=10)
    assert np.mean(drift[20:] * drift[:-20]) / 9 == pytest.approx(np.exp(-1), abs=0.03)


def test_spikes_hit_one_gauge_in_one_row_of_twenty():
    spikes = added("spikes", 20_000)
    assert np.count_nonzero(spikes, axis=1).max() == 1
    sizes = spikes[spikes != 0]
    assert len(sizes) == pytest.approx(1000, rel=0.1)
    assert np.abs(sizes).min() >= 30 and 550 < np.abs(sizes).max() <= 620
    assert np.mean(sizes > 0) == pytest.approx(0.5, abs=0.05)


def test_each_file_has_its_own_zeros():
    files = np.array([added("zeros", 5, seed=seed) for seed in range(40)])
    assert np.ptp(files, axis=1) == pytest.approx(0, abs=1e-9)
    assert rms(files[:, 0].std(axis=0)) == pytest.approx(10, rel=0.15)


def test_gaps_leave_the_other_cells_alone():
    gaps = added("gaps", 20_000)
    assert np.isnan(gaps).mean() == pytest.approx(0.005, rel=0.2)
    assert not np.nan_to_num(gaps).any()


def test_an_imperfection_does_not_change_the_draws_of_the_others():
    whole, less = (
        record(rig_with(names, Noise(2, 3)), history="holds")
        for names in ("all", set(IMPERFECTIONS) - {"zeros"})
    )
    assert np.array_equal(whole.loads, less.loads)
    assert np.array_equal(whole.temperature, less.temperature)
    assert np.nanstd(whole.strains - less.strains, axis=0) == pytest.approx(0, abs=1e-9)


def test_successive_records_have_their_own_temperature():
    rig, rng = rig_with("all"), np.random.default_rng(0)
    means = [rig.record(HEALTHY, 50, rng, "sine").temperature.mean() for _ in range(20)]
    assert np.std(means) > 1.5


def test_a_gauge_without_a_reading_does_not_spoil_the_others():
    readings = np.where(np.arange(9) == 4, np.nan, HEALTHY)
    rig = rig_with(set(IMPERFECTIONS) - {"gaps"})
    strains = rig.record(readings, 100, np.random.default_rng(0), "sine").strains
    assert np.array_equal(np.isnan(strains), np.tile(np.arange(9) == 4, (100, 1)))


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: rig_with(["model", "spike"]), "Did you mean 'spikes'"),
        (lambda: record(rig_with(()), history="sin"), "Did you mean 'sine'"),
        (lambda: record(rig_with(()), count=0), "at least one row"),
        (lambda: Rig.draw((), HEALTHY.T, RANGES, QUIET, 0), "each of the 2 unit loads"),
        (lambda: Rig.draw((), HEALTHY * np.nan, RANGES, QUIET, 0), "finite"),
        (lambda: under(rig_with(()), [[1, 2, 3]]), "2 unit loads and 9 gauges"),
        (lambda: under(rig_with(()), [[1, 2]], rate=0), "positive"),
        (lambda: LoadRanges([0, 100]), "one pair"),
        (lambda: LoadRanges([[0, 100]], places=[0]), "at least one place"),
    ],
)
def test_bad_input_is_refused(call, message):
    with pytest.raises(InputError, match=message):
        call()
