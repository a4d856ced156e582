import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from strainwise.monitoring import Windower, Windows


def record(seed):
    """Stretches of independent loads, ramps and holds."""
    rng, parts = np.random.default_rng(seed), []
    for kind, count in zip(rng.integers(3, size=12), rng.integers(1, 60, size=12), strict=True):
        loads = rng.uniform(0, 1000, (count, 3))
        parts.append([loads, np.linspace(loads[0], loads[-1], count), loads[[0] * count]][kind])
    exact = np.vstack(parts)
    return exact + rng.normal(0, 2, exact.shape)


def cut(values, places, size):
    chunks = zip(
        np.split(values, places), np.split(np.arange(len(values)) / 10, places), strict=True
    )
    return Windows.join(list(Windower(3, size, 2, 500, 4).cut(chunks)))


@given(st.integers(0, 999), st.lists(st.integers(0, 400)), st.integers(1, 9))
def test_windows_cover_each_row_once_however_the_record_is_split(seed, places, size):
    values = record(seed)
    whole, pieces = cut(values, [], size), cut(values, sorted(places), size)
    assert np.array_equal(whole.bounds, pieces.bounds)
    assert np.array_equal(whole.states.readings, pieces.states.readings)
    assert np.array_equal(np.cumsum([0, *whole.states.counts]), [*whole.states.rows, len(values)])
    assert np.diff(whole.bounds).max() <= size


def test_a_slow_ramp_is_a_state_for_each_quarter_of_the_typical_reading():
    ramp = np.linspace(0, 1000, 5000)[:, None] + np.random.default_rng(0).normal(0, 2, (5000, 3))
    assert len(Windower(3, 20, 2, 500, 60).feed(ramp, last=True).states) in (8, 9)
