"""Tables of text, as people and loggers save them."""

import gzip
import io
import sys
import zipfile

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

from strainwise.errors import InputError
from strainwise.files import inert
from strainwise.measurements import read_readings, streams

NAN = np.nan
PLAIN = "Time [s],A [µm/m],B [µm/m]\n0.0,1234.5,-2.25\n0.5,3.0,4.0\n"
VALUES, TIMES = [[1234.5, -2.25], [3, 4]], [0, 0.5]
SAME = {
    "windows": PLAIN.replace("\n", "\r\n"),
    "old mac": PLAIN.replace("\n", "\r"),
    "no last line end": PLAIN.rstrip(),
    "german": PLAIN.replace(",", ";").replace(".", ",").replace("1234", "1.234"),
    "french": PLAIN.replace(",", ";").replace(".", ",").replace("1234", "1\u202f234"),
    "swiss": PLAIN.replace(",", ";").replace("1234", "1'234"),
    "thousands": PLAIN.replace("1234.5", '"1,234.5"'),
    "minus sign": PLAIN.replace("-", "−"),
    "spaces": PLAIN.replace(",", "   "),
    "indented": "".join(f"  {line}\n" for line in PLAIN.replace(",", "  ").splitlines()),
    "title": "Test 12, left wing\nRate,2\n\n" + PLAIN + ",,\n\n",
    "remarks": "# " + PLAIN.replace("0.5,", "# paused\n0.5,"),
    "restarted": PLAIN.replace("0.5,", PLAIN.splitlines()[0] + "\n0.5,"),
    "units below": "t,b,a\nms,mm/m,%\n0,-0.00225,0.12345\n500,0.004,0.0003\n",
    "units after": "time_s,A_ue,B / m/m\n0,1234.5,-2.25e-6\n0.5,3,4E-06\n",
    "line break in a label": PLAIN.replace("A [µm/m]", '"A\n[µm/m]"'),
    "units in cells": PLAIN.replace("3.0", "3.0 µm/m"),
    "stamps": "Date,Time,A (με),B (με)\n1/2/24,11:59:59.75 PM,1234.5,-2.25\n"
    "1/3/24,12:00:00.25 AM,3,4\n",
    "midnight": "When,A [ue],B [ue]\n01/02/2024 23:59:59.5,1234.5,-2.25\n02/02/2024,3,4\n",
    "zones": "t,A [ue],B [ue]\n2024-03-31T01:59:59.5+01:00,1234.5,-2.25\n"
    "2024-03-31T03:00:00+02:00,3,4\n",
    "excel minutes": "t,A [ue],B [ue]\n59:59.6,1234.5,-2.25\n00:00.1,3,4\n",
    "catman": "HBM_CATMAN_DATAFILE_40\n\n13.11.2026\n14:06\nCHANNELS: 3\n\n"
    "A CH=1\tB CH=2\tZeit 1 - Standardmessrate CH=3\nµm/m\tµm/m\ts\n\t\t\n2,05\t2,05\t0\n"
    "dt =500 ms\tdt =500 ms\tdt =500 ms\n\n1234,5\t-2,25\t0\t\n3\t4\t0,5\t\n",
    "toa5": '"TOA5","Rig"\n"TIMESTAMP","RECORD","A","B"\n"TS","RN","microstrain","uStrain"\n'
    '"","","Smp","Smp"\n"2024-04-19 00:00:00",1,1234.5,-2.25\n"2024-04-19 00:00:00.5",2,3,4\n',
}


@pytest.mark.parametrize("form", SAME)
def test_each_form_gives_the_same_readings(logged, form):
    strains, times = logged(SAME[form])
    assert_allclose(strains, VALUES)
    assert_allclose(times, TIMES)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("rows", [1, 6000])
def test_encodings(logged, encoding, end, rows):
    text = "Süd [µm/m]\tRippe-ß [‰]\tT [°C]\n" + "1,5\t2,5\t20\n" * rows
    strains, _ = logged(text.replace("\n", end), ["SÜD", "Rippe-ß"], encoding)
    assert_allclose(strains, [[1.5, 2500]] * rows)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("A,B\n1,2\n", "no unit.*unit = "),
        ("A [mV/V],B [ue]\n1,2\n", "'mV/V', which is not a strain"),
        ("A [ue],C [ue]\n1,2\n", "no column 'B'.*channels"),
        ("A [ue],B [ue],b [%]\n1,2,3\n", "'B' could be"),
        ("A [ue];B [ue]\n1,234;987\n", "'1,234' may have a decimal mark"),
        ("A [ue];B [ue]\n1.234;987\n", "'1.234' may have a decimal mark"),
        ("A [ue];B [ue]\n1,5;2,5\n1.5;2\n", "line 3, column 'A .ue.': '1.5'"),
        ("A [ue],B [ue]\n1,2\n\n\n3,about 4\n", "line 5.*'about 4'"),
        ("A [ue],B [ue]\n1,2\n1,5,2,5\n", "line 3: there are more numbers"),
        ("t [s],A [ue],B [ue]\n0,1,2\nTotal,1,2\n", "line 3.*'Total'"),
        ("t,A [ue],B [ue]\n1/2/24 9:00,1,2\n3/5/24 9:00,1,2\n", "day or the month first"),
        ('A [ue],B [ue]\n1,2\n"3,4\n5,6\n', "line 3"),
        ("A [ue],B [ue]\n", "no readings"),
        ("\n \n", "empty"),
    ],
)
def test_refusals_name_the_cause(logged, text, message):
    with pytest.raises(InputError, match=message):
        logged(text)


def test_the_study_settles_what_the_file_leaves_open(logged):
    strains, times = logged(
        "Time;Ch 1;Ch 2 [%]\n1000;1,234;2,000\n",
        ["A", "B", "C"],
        unit="mm/m",
        units={"b": "ue"},
        decimal=",",
        time_unit="ms",
        channels={"a": "ch1", "B": "Ch 2", "C": ""},
    )
    assert_allclose(strains, [[1234, 2, NAN]])
    assert_allclose(times, [1])


def test_a_time_without_a_unit_is_no_clock(logged):
    text = "Time,A [ue],B [ue]\n0,1,2\n10,3,4\n"
    assert logged(text)[1] is None
    assert_allclose(logged(text, rate=4)[1], [0, 0.25])


def test_missing_values_and_dead_codes(logged):
    text = "A [ue],B [ue]\nnan,NAN\n-1000000,1\n#N/A,\n9.9e37,inf\n-7999,555\nOVER,2\n"
    expected = [[NAN, NAN], [NAN, 1], [NAN, NAN], [NAN, NAN], [NAN, NAN], [NAN, 2]]
    assert_array_equal(logged(text, dead_codes=[555])[0], expected)


def test_a_last_line_cut_anywhere_is_never_misread(logged):
    rows = np.round(np.random.default_rng(0).normal(0, 500, (20, 2)), 2)
    text = "t [s],A [ue],B [ue]\n" + "".join(f"0,{a:.2f},{b:.2f}\n" for a, b in rows)
    last = len(text.splitlines()[-1])
    for cut in range(1, last + 2):
        assert_array_equal(logged(text[:-cut])[0], rows if cut == 1 else rows[:-1])


@pytest.mark.parametrize("block", [40, 1 << 20])
def test_a_slower_clock_is_interpolated(logged, monkeypatch, block):
    monkeypatch.setattr(streams, "_BLOCK", block)
    slow = [f"{4 * row}\t{40 * row}" for row in range(6)] + ["\t"] * 15
    lines = "".join(f"{row}\t{-row}\t{slow[row]}\n" for row in range(21))
    strains, times = logged("Time 1 [s]\tA [ue]\tTime 2 [s]\tB [ue]\n" + lines)
    assert_allclose(times, np.arange(21))
    assert_allclose(strains, np.outer(times, [-1, 10]))


@given(
    st.lists(st.tuples(*[st.floats(-5000, 5000)] * 2), min_size=1, max_size=12),
    st.sampled_from([(",", "."), (";", ","), ("\t", ","), ("\t", "."), ("|", ".")]),
    st.sampled_from([".2f", ".5f", ".6e"]),
    st.integers(30, 200),
)
def test_values_survive_any_dialect_and_block_size(tmp_path_factory, rows, marks, form, block):
    cells = [[format(value, form) for value in row] for row in rows]
    lines = [marks[0].join(row).replace(".", marks[1]) for row in [["A [ue]", "B [ue]"], *cells]]
    path = tmp_path_factory.mktemp("log") / "log.txt"
    path.write_text("\r\n".join(lines), encoding="utf-8", newline="")
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(streams, "_BLOCK", block)
        chunks = list(read_readings(path, ["A", "B"]))
    assert_array_equal(np.concatenate([c.strains for c in chunks]), np.array(cells, dtype=float))


@given(st.text('AB[]ue,;\t\n"01.-:e #', max_size=60), st.booleans())
def test_any_text_is_read_or_refused(tmp_path_factory, text, header):
    path = tmp_path_factory.mktemp("log") / "log.csv"
    path.write_text("t,A [ue],B [ue]\n" * header + text, encoding="utf-8")
    try:
        assert all(chunk.strains.shape[1] == 2 for chunk in read_readings(path, ["A", "B"]))
    except InputError as error:
        assert "log.csv" in str(error)


def test_standard_input_and_archives(gathered, tmp_path, monkeypatch):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(PLAIN.encode())))
    (tmp_path / "log.csv.gz").write_bytes(gzip.compress(PLAIN.encode()))
    with zipfile.ZipFile(tmp_path / "day.zip", "w") as archive:
        archive.writestr("first.csv", PLAIN)
        archive.writestr("second.csv", "")
    for source in ("-", tmp_path / "log.csv.gz", tmp_path / "day.zip" / "first.csv"):
        assert_allclose(gathered(source)[0], VALUES)
    with pytest.raises(InputError, match="holds 2 files"):
        gathered(tmp_path / "day.zip")
    with pytest.raises(InputError, match="No such file"):
        gathered(tmp_path / "absent.csv")


def test_a_growing_file_gives_each_line_once_it_is_whole(tmp_path):
    path = tmp_path / "log.csv"
    path.write_text(PLAIN + "1.0,5.0,6", encoding="utf-8")
    chunks = read_readings(path, ["A", "B"], follow=True)
    assert_allclose(next(chunks).strains, VALUES)
    with path.open("a") as file:
        file.write("7.5\n")
    assert_allclose(next(chunks).strains, [[5, 67.5]])
    path.write_text("")
    with pytest.raises(InputError, match="replaced or cut"):
        next(chunks)


@pytest.mark.parametrize("name", ["+R1", "-45", "=A", "@rib"])
@pytest.mark.parametrize("unit", [" [um/m]", ""])
def test_a_name_guarded_against_spreadsheets_reads_back(logged, name, unit):
    text = f"{inert(name)}{unit},R1{unit}\n1.5,2.5\n"
    assert_array_equal(logged(text, [name, "R1"], unit="ue")[0], [[1.5, 2.5]])


def test_what_labview_appends_to_a_name_is_no_unit(logged):
    assert_array_equal(logged("A (Filtered),B (%) (Filtered)\n1,2\n", unit="ue")[0], [[1, 2e4]])
