"""The load histories of a simulated rig."""

import numpy as np
import pytest

from strainwise.sampling import HISTORIES, LoadRanges, Noise, Rig
from strainwise.sampling.histories import load_history

# A force on any of three nodes, a load case, and a temperature.
RANGES = LoadRanges([[5, 40], [-60, 20], [0, 30]], places=[3, 1, 1], thermal=[2])
PEAK = RANGES.peak(np.random.default_rng(0))


def history(name, count=400):
    found = load_history(name, RANGES, PEAK, count, np.random.default_rng(1))
    return RANGES.sizes(found.states), found.times


def test_the_peak_is_near_the_far_end_of_each_range():
    assert np.count_nonzero(PEAK[:3]) == 1
    shares = RANGES.sizes(PEAK) / [40, -60, 30]
    assert np.all((shares >= 0.8) & (shares <= 1))


def test_the_largest_reading_is_at_a_corner_of_the_envelope():
    readings = np.array([[1.0, -1.0], [2.0, -3.0], [-1.0, 1.0], [1.0, 1.0], [0.0, 0.0]])
    assert RANGES.largest(readings) == pytest.approx([100, 180])


def test_varied_loads_fill_every_stratum():
    sizes, times = history("varied")
    strata = (400 * (sizes - RANGES.limits[:, 0]) / np.ptp(RANGES.limits, axis=1)).astype(int)
    assert np.all(np.arange(400) == np.sort(strata, axis=0).T)
    assert times is None


def test_constant_amplitude_alternates_at_a_steady_temperature():
    sizes, times = history("constant")
    assert sizes[1::2] == pytest.approx(np.tile(RANGES.sizes(PEAK), (200, 1)))
    assert sizes[::2] == pytest.approx(sizes[1::2] * [0.1, 0.1, 1])
    assert times is None


def test_the_sine_has_the_same_peaks_and_valleys():
    sizes, times = history("sine")
    assert np.diff(times) == pytest.approx(0.02)
    shares = 0.55 - 0.45 * np.cos(2 * np.pi * 1.1 * times)
    assert sizes[:, :2] == pytest.approx(np.outer(shares, RANGES.sizes(PEAK)[:2]))


def test_holds_are_joined_by_straight_ramps_inside_the_envelope():
    sizes, times = history("holds")
    assert np.array_equal(times, np.arange(400))
    assert np.all((sizes >= RANGES.limits[:, 0]) & (sizes <= RANGES.limits[:, 1]))
    assert not np.ptp(sizes.reshape(10, 40, 3)[:, :30], axis=1).any()
    assert len(np.unique(sizes[::40, 0])) == 10
    assert sizes[29:41] == pytest.approx(np.linspace(sizes[29], sizes[40], 12))


def test_all_files_of_a_rig_cycle_between_the_same_loads():
    healthy = np.eye(5)
    rig = Rig.draw((), healthy, RANGES, Noise(0, 0), 3)
    first, second = (rig.record(healthy, 4, np.random.default_rng(n), "constant") for n in (1, 2))
    assert np.array_equal(first.strains, second.strains)


@pytest.mark.parametrize("name", HISTORIES)
@pytest.mark.parametrize("count", [1, 2, 41])
def test_a_record_may_be_short(name, count):
    healthy = np.ones((5, 1))
    rig = Rig.draw("all", healthy, RANGES, Noise(2, 3), 0)
    record = rig.record(healthy, count, np.random.default_rng(0), name)
    shapes = record.strains.shape, record.loads.shape, record.temperature.shape
    assert shapes == ((count, 1), (count, 3), (count,))
