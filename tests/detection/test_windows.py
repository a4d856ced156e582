from itertools import pairwise

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from strainwise.channels import FrontEnd, Pending, Windower, Windows

FRONT_END = FrontEnd(("A", "B", "C"))


def record(seed):
    """Stretches of independent loads, ramps and holds."""
    rng, parts = np.random.default_rng(seed), []
    for kind, count in zip(rng.integers(3, size=12), rng.integers(1, 60, size=12), strict=True):
        loads = rng.uniform(0, 1000, (count, 3))
        parts.append([loads, np.linspace(loads[0], loads[-1], count), loads[[0] * count]][kind])
    exact = np.vstack(parts)
    spikes = 300 * (rng.random(exact.shape) < 0.01)
    return exact + rng.normal(0, 2, exact.shape) + spikes


def cut(values, places, size, duration=4, times=None):
    if times is None:  # ten rows a second, with some long pauses
        times = np.cumsum(np.where(np.arange(len(values)) ** 2 % 97 < 2, 50, 0.1))
    rows = FRONT_END.rows(values, times)
    windower, pending, parts = Windower(3, size, 2, 500, duration), Pending.start(rows), []
    for start, end in pairwise([0, *places, None]):
        pending, windows, _ = windower.step(pending, rows[start:end], last=end is None)
        parts.append(windows)
    return Windows.join(parts)


@given(st.integers(0, 999), st.lists(st.integers(0, 400)), st.integers(1, 9))
def test_windows_cover_each_row_once_however_the_record_is_split(seed, places, size):
    values = record(seed)
    whole, pieces = cut(values, [], size), cut(values, sorted(places), size)
    assert np.array_equal(whole.bounds, pieces.bounds)
    for name, values_of_whole in vars(whole.states).items():
        assert np.array_equal(values_of_whole, getattr(pieces.states, name), equal_nan=True), name
    assert np.array_equal(np.cumsum([0, *whole.states.counts]), [*whole.states.rows, len(values)])
    assert np.diff(whole.bounds).max() <= size


def test_a_slow_ramp_is_a_state_for_each_quarter_of_the_typical_reading():
    ramp = np.linspace(0, 1000, 5000)[:, None] + np.random.default_rng(0).normal(0, 2, (5000, 3))
    assert len(cut(ramp, [], 20, duration=1e6).states) in (8, 9)


def test_readings_an_hour_apart_are_windows_of_their_own_but_a_minute_apart_are_not():
    values = np.random.default_rng(0).uniform(0, 1000, (6, 3))
    assert len(cut(values, [], 20, 60, 3600.0 * np.arange(6))) == 6
    assert len(cut(values, [], 20, 60, 72.0 * np.arange(6))) == 1


def test_a_spike_and_an_empty_cell_leave_a_ramp_s_states_on_its_line():
    ramp = np.linspace(0, 1000, 500)[:, None] * [1, 2, -1]
    ramp[100, 0] += 400
    ramp[200:203, 1] = np.nan
    states = cut(ramp, [], 20, duration=1e6).states
    assert len(states) == len(
        cut(np.linspace(0, 1000, 500)[:, None] * [1, 2, -1], [], 20, 1e6).states
    )
    assert np.allclose(states.readings, states.readings[:, :1] * [1, 2, -1])


def test_travel_counts_from_the_last_turn_of_the_load():
    loads = np.array([100.0, 400, 900, 600, 200, 700])
    assert Windows.of(loads[:, None] * [1, -1, 2], 6).states.travel[:, 0].tolist() == [
        100,
        400,
        900,
        -300,
        -700,
        500,
    ]


def test_a_reading_before_a_pause_is_judged_as_soon_as_the_next_one_comes():
    rows = FRONT_END.rows(np.ones((2, 3)), np.array([0, 3600.0]))
    assert len(Windower(3, 20, 2, 500, 60).step(Pending.start(rows), rows)[1]) == 1
