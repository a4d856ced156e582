"""What comes with the strains: measured loads, temperatures, and the date."""

from datetime import UTC, datetime

import numpy as np
import pytest
from nptdms import ChannelObject, TdmsWriter
from numpy.testing import assert_allclose, assert_array_equal

from strainwise.errors import InputError
from strainwise.measurements import Channels, read_readings, streams

NAN = np.nan
RIG = (
    "t [s],A [ue],Axial [N],Air [°F],Oil [K]\n"
    "0,10,9999,68,300\n1,10,-1000000,68,9999\n2,7999,555,50,301\n3,40,9.9e37,86,302\n4,50,,32,303\n"
)


@pytest.fixture
def chunks(tmp_path):
    def read(text, loads=(), **settings):
        (tmp_path / "log.csv").write_text(text, encoding="utf-8")
        return list(read_readings(tmp_path / "log.csv", ["A"], Channels(**settings), loads=loads))

    return read


def joined(chunks, field):
    return np.concatenate([getattr(chunk, field) for chunk in chunks])


@pytest.mark.parametrize("block", [45, 1 << 20])
def test_loads_and_temperatures_are_not_tared(chunks, monkeypatch, block):
    monkeypatch.setattr(streams, "_BLOCK", block)
    heat = [{"temperature": "Air", "coefficient": 2}]
    settings = {"tare": (0, 2), "dead_codes": [555], "compensation": heat}
    read = chunks(RIG, ["axial"], temperatures=["Oil", "Air"], **settings)
    assert_array_equal(joined(read, "loads")[:, 0], [9999, -1e6, NAN, NAN, NAN])
    celsius = [[26.85, NAN, 27.85, 28.85, 29.85], [20, 20, 10, 30, 0]]
    assert_allclose(joined(read, "temperatures").T, celsius, atol=1e-12)
    assert_allclose(joined(read, "strains")[:, 0], [0, 0, NAN, 10, 80], atol=1e-12)
    plain = chunks(RIG, **settings)
    assert (plain[0].loads, plain[0].temperatures, plain[0].origin) == (None, None, None)
    for field in ("strains", "times"):
        assert joined(read, field).tobytes() == joined(plain, field).tobytes()


def test_a_load_on_its_own_clock_is_interpolated(chunks):
    read = chunks("t1 [s],A [ue],t2 [s],F [kN]\n0,1,0,0\n1,2,2,10\n2,3,,\n", ["F"])
    assert_allclose(joined(read, "loads")[:, 0], [0, 5, 10])


def test_a_column_that_is_lacking_names_the_key_to_correct(chunks):
    with pytest.raises(InputError, match=r"no column 'Axal'.*'Axial'.*channel.*\[\[loads\]\]"):
        chunks(RIG, ["Axal"])
    with pytest.raises(InputError, match=r"no column 'Room'.*temperatures under \[readings\]"):
        chunks(RIG, temperatures=["Room"])
    with pytest.raises(InputError, match="not in °C"):
        chunks(RIG, temperatures=["Axial"])


@pytest.mark.parametrize(
    ("stamps", "dates", "origin"),
    [
        (["2026-03-02 08:00:00.25"], None, "2026-03-02 08:00:00.25"),
        (["2026/3/2 8:00"], "day-first", "2026-03-02 08:00"),
        (["2026-03-02T00:30:00+01:00"], None, "2026-03-01 23:30Z"),
        (["2026-03-02T00:30:00Z"], None, "2026-03-02 00:30Z"),
        (["02.03.2026 08:00"], None, "2026-03-02 08:00"),
        (["2 Mar 2026 8:00 PM"], None, "2026-03-02 20:00"),
        (["13/03/2026 08:00"], None, "2026-03-13 08:00"),
        (["03/03/26 08:00"], None, "2026-03-03 08:00"),
        (["02/03/2026 08:00"], None, None),
        (["02/03/2026 08:00", "03/03/2026 08:00"], None, None),
        (["12/03/2026 08:00", "13/03/2026 08:00"], None, "2026-03-12 08:00"),
        (["02/03/2026 08:00"], "day-first", "2026-03-02 08:00"),
        (["02/03/2026 08:00"], "month-first", "2026-02-03 08:00"),
        (["08:00:00"], None, None),
        (["Mar 2 08:00:00"], None, None),
        (["1904-01-01 00:00:00"], None, None),
    ],
)
def test_the_origin_is_never_guessed(chunks, stamps, dates, origin):
    (read,) = chunks("t,A [ue]\n" + "".join(f"{stamp},1\n" for stamp in stamps), dates=dates)
    assert read.origin == (origin and datetime.fromisoformat(origin))


@pytest.mark.parametrize(
    ("text", "settings", "second"),
    [
        ("Date,Time,A [ue]\n2026-03-02,08:00:30,1\n", {}, 30),
        ("When,t [s],A [ue]\n2026-03-02 08:00:30,10,1\n", {}, 20),
        ("When,A [ue]\n2026-03-02 08:00:30,1\n", {"rate": 5}, 30),
        (
            "HBM_CATMAN_DATAFILE_40\n\nTime\tA\ns\tµm/m\n"
            "T0 =02.03.2026 08:00:30\tT0 =02.03.2026 08:00:30\n\n0\t1,5\n",
            {},
            30,
        ),
    ],
)
def test_a_date_beside_the_clock(chunks, text, settings, second):
    assert chunks(text, **settings)[0].origin == datetime(2026, 3, 2, 8, 0, second)


def test_the_order_of_dates_settles_a_jump(chunks):
    text = "t,A [ue]\n1/2/24 9:00,1\n3/2/24 9:00,1\n"
    with pytest.raises(InputError, match='dates = "day-first"'):
        chunks(text)
    assert chunks(text, dates="day-first")[0].times[1] == 2 * 86_400
    assert chunks(text, dates="month-first")[0].times[1] == 60 * 86_400
    with pytest.raises(InputError, match=r"line 4.*'13/2/24' is not month-first"):
        chunks(text + "13/2/24 9:00,1\n", dates="month-first")


def test_a_waveform_starts_in_utc(tmp_path):
    timing = {"wf_start_time": np.datetime64("2026-03-02T08:00"), "wf_start_offset": 3.0}
    properties = {"unit_string": "ue", "wf_increment": 0.5, **timing}
    with TdmsWriter(tmp_path / "log.tdms") as writer:
        writer.write_segment([ChannelObject("Rig", "A", np.ones(2), properties)])
    (read,) = read_readings(tmp_path / "log.tdms", ["A"])
    assert (read.origin, *read.times) == (datetime(2026, 3, 2, 8, tzinfo=UTC), 3, 3.5)


@pytest.mark.parametrize(
    ("file", "gauge", "origin"),
    [
        ("catman_bin/8byteJob1_2022_04_12_13_31_23.bin", "poti5k", "2022-04-12 13:31:23"),
        (
            "beam_catman_odisi/odisi_named_gages_first13cols.tsv",
            "End",
            "2023-09-06 12:51:28.888946Z",
        ),
        ("toa5/granada.dat", "air_t_Avg", "2024-04-19 00:00"),
    ],
)
def test_the_origin_of_real_files(shared, file, gauge, origin):
    path = shared / "real-files" / "daq" / file
    read = next(read_readings(path, [gauge], Channels(units={gauge: "ue"})))
    assert read.origin == datetime.fromisoformat(origin)
