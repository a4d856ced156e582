"""LabVIEW measurement files, written here as National Instruments specifies them."""

from datetime import datetime

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

from strainwise.errors import InputError
from strainwise.measurements import read_readings, read_signals, streams

NAN = np.nan


def segment(rows, x="One", x0=0.0, second=0.0, header=True, names=("A", "B (Filtered)")):
    """Two channels at 2 Hz, from `second` past ten o'clock. `rows` are in microstrain."""
    gap = "\t\t" if x == "Multi" else "\t"
    tags = {"Samples": len(rows), "Date": "2025/03/01", "Time": f"10:00:{second:07.4f}"}
    tags |= {"Y_Unit_Label": "Strain", "X_Dimension": "Time", "X0": f"{x0:.6E}", "Delta_X": 0.5}
    head = "\t\nChannels\t2\t\n" + "".join(f"{t}\t{v}{gap}{v}\t\n" for t, v in tags.items())
    between = "\tX_Value\t" if x == "Multi" else "\t"
    text = f"{head}***End_of_Header***\t\nX_Value\t{between.join(names)}\tComment\n" * header
    for k, (a, b) in enumerate(rows):
        time = "" if x == "No" else f"{x0 + k / 2:.6f}"
        text += f"{time}\t{a * 1e-6:.6f}\t" + f"{time}\t" * (x == "Multi") + f"{b * 1e-6:.6f}\n"
    return text


def lvm(*segments, x="One", several=True, times="Absolute"):
    return (
        "LabVIEW Measurement\t\nWriter_Version\t2\nSeparator\tTab\nDecimal_Separator\t.\n"
        f"Multi_Headings\t{'Yes' if several else 'No'}\nX_Columns\t{x}\nTime_Pref\t{times}\n"
        "Date\t2025/03/01\nTime\t09:59:00\n***End_of_Header***\t\n" + "".join(segments)
    )


@given(
    st.lists(
        st.lists(st.tuples(*[st.integers(-5000, 5000)] * 2), min_size=1, max_size=5),
        min_size=1,
        max_size=4,
    ),
    st.sampled_from(["No", "One", "Multi"]),
    st.sampled_from(["restart", "continue", "one header"]),
    st.sampled_from([("\t", "."), ("\t", ","), (",", ".")]),
    st.integers(40, 900),
)
def test_every_variant_gives_the_same_readings(tmp_path_factory, parts, x, style, marks, block):
    several = style != "one header"
    starts = np.cumsum([0, *(len(rows) / 2 + 3 * several for rows in parts)])
    segments = [
        segment(rows, x, start * (style != "restart"), start, several or not start)
        for rows, start in zip(parts, starts, strict=False)
    ]
    text = lvm(*segments, x=x, several=several).replace(".", marks[1]).replace("\t", marks[0])
    path = tmp_path_factory.mktemp("lvm") / "rig.lvm"
    path.write_text(text, encoding="cp1252", newline="\r\n")
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(streams, "_BLOCK", block)
        chunks = list(read_readings(path, ["A", "B"]))
    times = [start + np.arange(len(rows)) / 2 for rows, start in zip(parts, starts, strict=False)]
    assert_allclose(np.concatenate([c.strains for c in chunks]), np.concatenate(parts), atol=1e-9)
    assert_allclose(np.concatenate([c.times for c in chunks]), np.concatenate(times))
    assert {chunk.origin for chunk in chunks} == {datetime(2025, 3, 1, 10)}


def test_relative_times_count_from_the_date(tmp_path):
    (tmp_path / "rig.lvm").write_text(lvm(segment([(1, 2)], x0=30), times="Relative"))
    (read,) = read_readings(tmp_path / "rig.lvm", ["A"])
    assert (read.origin, *read.times) == (datetime(2025, 3, 1, 10), 30)


def test_segments_never_overlap(logged):
    text = lvm(segment([(1, 2)] * 3), segment([(3, 4)] * 2, second=0.9))
    assert_allclose(logged(text)[1], np.arange(5) / 2)


def test_times_that_start_again_under_one_header_run_on(logged):
    text = lvm(segment([(1, 2)] * 3), segment([(3, 4)] * 2, header=False) * 2, several=False)
    assert_allclose(logged(text)[1], np.arange(7) / 2)


def test_the_default_interval_of_single_readings_is_no_clock(logged):
    rows = [segment([(k, 2)], "No", second=k / 10).replace("0.5\t", "1.0\t") for k in range(3)]
    assert_allclose(logged(lvm(*rows, x="No"))[1], [0, 0.1, 0.2])
    assert logged(lvm(rows[0], "\t1\t2\n", x="No", several=False))[1] is None


def test_a_slower_channel_has_its_own_times(logged):
    head = segment([], "No").replace("0.5\t0.5", "0.5\t1.0").replace("0\t0\t", "4\t2\t")
    rows = "\t0\t0\n\t1\t20\n\t2\t\n\t3\t\n\t4\t40\n\t5\t60\n\t6\t\n"
    text = lvm(head.replace("Strain", "ue"), rows, x="No", several=False)
    assert_allclose(logged(text)[0], np.outer(np.arange(7), [1, 10]))
    assert_allclose(logged(text, ["B"])[1], [0, 1, 2, 3])


def test_comments_special_blocks_and_names(logged):
    special = "***Start_Special***\nPacket_Notes\n7\t8\t9\n***End_Special***\n"
    rows = segment([(1, 2)], names=("A\\2C left", "B [mm/m] (Filtered)"))
    text = lvm(rows, special, "0.5\tNaN\t1.5\t12 kN reached\n")
    assert_allclose(logged(text, ["A, left", "B"])[0], [[1, 0.002], [NAN, 1500]])


def test_a_last_line_cut_anywhere_is_never_misread(logged):
    text = lvm(segment([(101, 202), (303, 404)]))
    for cut in range(1, len(text.splitlines()[-1]) + 2):
        assert_allclose(logged(text[:-cut])[0], [[101, 202], [303, 404]][: 1 + (cut == 1)])


@pytest.mark.parametrize(
    ("more", "message"),
    [
        (segment([(1, 2)], names=("B", "A")), "line 33: this segment has other channels"),
        (segment([(1, 2)]).replace("Strain", "Volts"), "other channels or units"),
        ("paused\n1\t2\t3\n", "line 23: 'paused'"),
        ("1\t2\tx\n", "line 23, column 'B .Filtered.': 'x'"),
        ("1\t2\t3\t4\t5\n", "line 23: there are more numbers"),
    ],
)
def test_refusals(logged, more, message):
    with pytest.raises(InputError, match=message):
        logged(lvm(segment([(1, 2)]), more))


@given(st.data())
def test_a_damaged_file_is_read_or_refused(tmp_path_factory, data):
    x = data.draw(st.sampled_from(["No", "One", "Multi"]))
    lines = lvm(*[segment([(1, 2)] * 2, x)] * 2, x=x).splitlines(keepends=True)
    for _ in range(4):
        k = data.draw(st.integers(1, len(lines) - 1))
        lines[k] = lines[k][: data.draw(st.integers(0, 12))] + data.draw(
            st.text("\t\n1e-x", max_size=5)
        )
    path = tmp_path_factory.mktemp("lvm") / "rig.lvm"
    path.write_text("".join(lines))
    try:
        assert all(chunk.strains.shape[1] == 2 for chunk in read_readings(path, ["A", "B"]))
    except InputError as error:
        assert "rig.lvm" in str(error)


def test_the_shared_sample(shared, gathered):
    path = shared / "faults" / "loggers" / "rig.lvm"
    strains, times = gathered(path, ["SG1", "SG2"])
    assert_allclose(strains, [[100, 10], [200, 20], [300, 30]])
    assert_array_equal(times, [0, 0.5, 1])
    assert read_signals(path, ["SG2 (Filtered)"]).units == ("Strain",)
