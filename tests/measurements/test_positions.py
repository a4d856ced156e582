"""Columns that are chosen by position."""

from datetime import datetime

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

from strainwise.errors import InputError
from strainwise.measurements import Channels, read_readings, streams

WIRING = {"channels": {"A": "#2", "B": "#3"}, "unit": "ue", "time": "#1", "time_unit": "s"}


@given(
    st.lists(st.tuples(*[st.floats(-5000, 5000)] * 3), min_size=1, max_size=12),
    st.sampled_from([(",", "."), (";", ","), ("\t", ","), ("\t", "."), (" ", ","), ("  ", ".")]),
    st.sampled_from([".0f", ".2f", ".6e"]),
    st.sampled_from(["", "Test 12\n\n", "# 2 Hz\n"]),
    st.integers(30, 200),
)
def test_no_row_is_lost_in_any_dialect(tmp_path_factory, rows, marks, form, title, block):
    cells = [[format(value, form) for value in row] for row in rows]
    path = tmp_path_factory.mktemp("log") / "log.txt"
    path.write_text(title + "".join(marks[0].join(r).replace(".", marks[1]) + "\n" for r in cells))
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(streams, "_BLOCK", block)
        chunks = list(read_readings(path, ["A", "B"], Channels(**WIRING)))
    read = np.concatenate([np.c_[chunk.times, chunk.strains] for chunk in chunks])
    assert_array_equal(read, np.array(cells, dtype=float))


@pytest.mark.parametrize(
    "text",
    [
        "0,1,2,OK\n1,3,4,OK\n",
        "Rate,2,Hz\n\nTime,101,102\n0,1,2\n1,3,4\n",
        "t,SG,SG\ns,mm/m,%\n0,0.001,0.0002\n1,0.003,0.0004\n",
        "Time,A,SG\n0,1,2\n1,3,4\n",
        ",left,right\n0,1,2\n1,3,4\n",
        "0.0,1.0,\uff12\uff0e0\n1,3,4\n",
    ],
)
def test_positions_beside_words_and_names(logged, text):
    strains, times = logged(text, **WIRING)
    assert_allclose(np.c_[times, strains], [[0, 1, 2], [1, 3, 4]])


def test_a_first_row_with_gaps_is_kept(logged):
    assert_array_equal(logged("0,,nan\n1,3,4\n", **WIRING)[0], [[np.nan] * 2, [3, 4]])
    with pytest.raises(InputError, match="line 1, column '#3': 'x'"):
        logged("0.0,1.5,x\n0.5,3.5,4.5\n", **WIRING)


def test_dates_loads_and_temperatures_by_position(tmp_path):
    (tmp_path / "log.csv").write_text("2026-03-02 08:00:00,1.5,9999,68\n")
    settings = Channels(channels={"A": "#2"}, unit="ue", units={"#4": "°F"}, temperatures=["#4"])
    (read,) = read_readings(tmp_path / "log.csv", ["A"], settings, loads=["#3"])
    assert_allclose(np.c_[read.strains, read.loads, read.temperatures], [[1.5, 9999, 20]])
    assert read.origin == datetime(2026, 3, 2, 8)


def test_names_like_positions_are_names(logged):
    text = "t [s],#1 [ue],#2 [ue]\n0,1,2\n"
    assert_array_equal(logged(text, ["#2", "1"])[0], [[2, 1]])
    with pytest.raises(InputError, match="no column '#3'"):
        logged(text, ["#3"])


def test_a_file_without_names_says_how_to_choose(logged):
    with pytest.raises(InputError, match=r'no row of names.*"#1" to "#3".*channels = '):
        logged("0,1.5,2.5\n")
    with pytest.raises(InputError, match="no column '#3'"):
        logged("0,1.5\n", **WIRING)


def test_the_shared_sample(shared, gathered):
    strains, times = gathered(shared / "faults" / "loggers" / "no-header.txt", **WIRING)
    assert_array_equal(strains.T, [[101.5, 102.5, 103.5], [-20.25, -21.25, -22.25]])
    assert_array_equal(times, [0, 0.5, 1])
