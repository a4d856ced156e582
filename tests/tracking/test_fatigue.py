"""Cycle counts against the `rainflow` package and ASTM E1049, and damage against closed forms."""

from collections import Counter
from dataclasses import replace

import numpy as np
import pytest
import rainflow
from hypothesis import given
from hypothesis import strategies as st

from strainwise.tracking import Cycles, Entry, HotSpot, Ledger, Tally, count_cycles, half_cycles
from strainwise.tracking.history import Peaks

SPOT = HotSpot("spot", 0.0, ((1e3, 100.0), (1e6, 10.0)), False, "goodman", (200.0, 100.0), 100.0)


def counted(*parts):
    """Cycles by range and mean."""
    residue, found = np.empty(0), []
    for part in parts:
        cycles, residue = count_cycles(residue, np.array(part, dtype=float))
        found.append(cycles)
    counts = Counter()
    for cycles in [*found, half_cycles(residue)]:
        for key in zip(2 * cycles.amplitudes, cycles.means, strict=True):
            counts[key] += cycles.weight
    return counts


def by_library(values):
    counts = Counter()
    for size, mean, count, _, _ in rainflow.extract_cycles(values):
        counts[size, mean] += count * (size > 0)
    return +counts


def test_the_example_of_the_standard():
    ranges = Counter()
    for (size, _), count in counted([-2, 1, -3, 5, -1, 3, -4, 4, -2]).items():
        ranges[size] += count
    assert ranges == {3: 0.5, 4: 1.5, 6: 0.5, 8: 1.0, 9: 0.5}


@given(st.lists(st.integers(-6, 6), min_size=3, max_size=60))
def test_counts_equal_the_librarys_wherever_the_record_is_split(values):
    for cut in range(len(values) + 1):
        assert counted(values[:cut], values[cut:]) == by_library(values)


@pytest.mark.parametrize("shape", ["random", "beating", "constant"])
def test_long_records(shape):
    rng, steps = np.random.default_rng(1), np.arange(20_000)
    values = {
        "random": rng.normal(size=len(steps)),
        "beating": (-1.0) ** steps * np.abs(np.sin(steps / 900)),
        "constant": (-1.0) ** steps,
    }[shape]
    assert counted(*np.split(values, np.sort(rng.integers(len(steps), size=9)))) == by_library(
        values
    )


@pytest.mark.parametrize(
    ("rule", "mean", "reversed_amplitude"),
    [
        ("none", 50, 20),
        ("goodman", 100, 40),
        ("goodman", -75, 80),
        ("gerber", 100, 20 / 0.75),
        ("swt", 60, 40),
    ],
)
def test_damage_of_one_cycle(rule, mean, reversed_amplitude):
    cycle = Cycles(np.array([mean - 20.0]), np.array([mean + 20.0]))
    life = 1e3 * (100 / reversed_amplitude) ** 3
    assert replace(SPOT, mean_stress=rule).damage(cycle) == pytest.approx(1 / life)


def test_the_ends_of_the_curve():
    small, beyond = (
        Cycles(np.array([-1.0]), np.array([1.0])),
        Cycles(np.array([300.0]), np.array([310.0])),
    )
    assert SPOT.damage(small) == pytest.approx(1e-9)
    assert replace(SPOT, endurance=True).damage(small) == 0
    assert SPOT.damage(beyond) == 1


def entered(ledger, values, chunk=7, spot=SPOT):
    entry = Entry(ledger, [spot], "record")
    for start in range(0, len(values), chunk):
        part = values[start : start + chunk, None]
        entry.feed(part, start + np.arange(len(part), dtype=float), part)
    return Ledger.from_json(entry.ledger.as_json())


def test_totals_carry_over_and_nothing_is_counted_twice():
    values, empty = np.random.default_rng(2).normal(0, 20, 200), Ledger((Tally(),))
    whole, first = entered(empty, values), entered(empty, values[:90])
    expected = whole.totals([SPOT])[0]
    for ledger in (
        entered(first, values[90:]),
        entered(first, values, 11),
        entered(whole, values, 13),
    ):
        (total,) = ledger.totals([SPOT])
        assert (total["cycles"], ledger.rows) == (expected["cycles"], 200)
        assert total["damage"] == pytest.approx(expected["damage"])
    assert expected["remaining_hours"] == pytest.approx((1 / expected["damage"] - 1) * 199 / 3600)


def test_a_periodic_load_without_a_clock_is_not_taken_for_a_repeat():
    ledger, values = Ledger((Tally(),)), np.resize([0.0, 30.0], (30, 1))
    for name, rows in (("monday", 10), ("tuesday", 20), ("tuesday", 30), ("copy", 10)):
        entry = Entry(ledger, [SPOT], name)
        entry.feed(values[:rows], None, values[:rows])
        ledger = entry.ledger
    assert ledger.rows == 40


def test_the_stress_at_zeroing_moves_the_mean():
    values, spot = 20 * (-1.0) ** np.arange(201), replace(SPOT, rest=100.0)
    (total,) = entered(Ledger((Tally(),)), values, spot=spot).totals([spot])
    assert total["damage"] == pytest.approx(100 / (1e3 * (100 / 40) ** 3))


def test_thinning_keeps_the_peaks_in_bounded_memory():
    values, peaks = np.random.default_rng(3).random((100_000, 1)), Peaks(1)
    for part in np.array_split(values, 37):
        peaks.feed(None, part)
    assert len(peaks.table) <= 4000
    assert np.array_equal(peaks.table[:, 2], values.reshape(-1, peaks.stride).max(axis=1))
