"""The quick scores against their definitions, and the search against trying every layout."""

from itertools import combinations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose

from strainwise.errors import InputError
from strainwise.placement import DamageAim, LoadAim, along, choose, window_loads

COUNT = 12
ROW = np.outer(np.arange(COUNT), [10.0, 0, 0])
FREE = np.ones(COUNT, dtype=bool)
seeds = st.integers(0, 1000)


def damage_problem(seed):
    rng = np.random.default_rng(seed)
    modes = rng.normal(size=(COUNT, 3)) * [300, 20, 2]
    changes = rng.normal(size=(COUNT, 40, 2)).astype(np.float32) ** 3
    return modes, changes, DamageAim(modes, changes, rng.uniform(1, 2, 40), 10, 2, 0.01)


@given(seeds)
def test_sizes_follow_the_mahalanobis_distance(seed):
    modes, changes, aim = damage_problem(seed)
    own = [7, 1, 4, 9]
    inverse = np.linalg.inv(modes[own] @ modes[own].T + 4 * np.eye(4))
    distance = np.sqrt(np.einsum("gsp,gh,hsp->s", changes[own], inverse, changes[own]))
    constant = distance * aim.sizes(own) ** 2
    assert_allclose(constant, constant[0], rtol=1e-3)


@given(seeds)
def test_a_cost_is_that_of_the_layout_with_the_candidate(seed):
    aim = damage_problem(seed)[2]
    assert aim.costs([0, 5], aim.figure([5, 0, 3]))[3] == pytest.approx(0.1, abs=1e-4)


@pytest.mark.parametrize("window", [1, 5, 20])
def test_window_loads_are_worth_a_window_with_a_common_drift(window):
    rng = np.random.default_rng(0)
    windows = [2, 0.5, 0] + rng.normal(size=(20_000, window, 3)) * [0.3, 1, 0.6]
    errors = np.eye(window) + 1.5**2
    information = np.mean(windows.swapaxes(1, 2) @ np.linalg.inv(errors) @ windows, axis=0)
    loads = window_loads(np.concatenate(windows), window, 1.5, baseline=10**9)
    assert_allclose(loads @ loads.T, information, rtol=0.01, atol=0.02)


@given(seeds)
def test_the_load_error_is_that_of_a_regression(seed):
    rng = np.random.default_rng(seed)
    amplitudes, modes = 1 + rng.normal(size=(20_000, 3)), rng.normal(size=(COUNT, 3))
    targets = amplitudes @ rng.normal(size=(3, 2)) + 0.3 * rng.normal(size=(20_000, 2))
    aim = LoadAim(modes, amplitudes, targets, np.full(COUNT, 0.25))
    table = np.c_[np.ones(20_000), amplitudes @ modes[:3].T + 0.5 * rng.normal(size=(20_000, 3))]
    left = np.linalg.lstsq(table, targets / targets.std(axis=0))[1].mean() / 20_000
    assert aim.figure([0, 1, 2]) ** 2 == pytest.approx(left, rel=0.05)
    assert aim.costs([0, 1], 0)[2] == pytest.approx(aim.figure([0, 1, 2]) ** 2)


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("losable", [None, [0]])
def test_the_search_comes_near_the_best_layout(seed, losable):
    aim = damage_problem(seed)[2]

    def figure(new):
        whole = [0, *new]
        return max(map(aim.figure, combinations(whole, 3))) if losable else aim.figure(whole)

    spaced = [new for new in combinations(range(2, COUNT), 3) if np.diff(new).min() > 1]
    choice = choose(aim, ROW, np.arange(COUNT) > 1, 3, 15, [0], losable)
    assert tuple(sorted(choice.chosen)) in spaced
    assert figure(choice.chosen) <= 1.05 * min(map(figure, spaced))
    assert choice.figures == tuple(sorted(choice.figures, reverse=True))


def test_too_little_room_is_refused():
    with pytest.raises(InputError, match="room was found for only"):
        choose(damage_problem(0)[2], ROW, FREE, 5, 50)


def test_a_turned_gauge_follows_mohrs_circle():
    assert_allclose(along(np.array([[100.0, -30, 40]]), [0, 45, 90, 135]), [100, 55, -30, 15])
