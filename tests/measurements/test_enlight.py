"""Files of Bragg interrogators, in which peaks come and go."""

from datetime import datetime

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

from strainwise.errors import InputError
from strainwise.measurements import Channels, read_readings, read_signals, streams
from strainwise.measurements.gratings import Fibre

NAN = np.nan
SETTINGS = "6\n\nCulture: en-GB\nENLIGHT Version: 1.18.8.0\n\n"
NAMES = ["CH1.1", "CH1.2", "CH1.3"]
REST = [1530.0, 1535.0, 1540.0]
GIVEN = dict(zip(NAMES, REST, strict=True))


def peaks(rows):
    """Channel 1 has these peaks, and channel 2 a steady one."""
    return (SETTINGS + "Timestamp\t# CH 1\t# CH 2\t\t\n") + "".join(
        f"2025/3/1 10:{k // 60:02}:{k % 60:02}.00000\t{len(row)}\t1\t"
        + "\t".join(f"{peak:.5f}" for peak in [*row, 1532])
        + "\n"
        for k, row in enumerate(rows)
    )


@pytest.fixture
def wavelengths(tmp_path):
    def read(text, names=NAMES, **settings):
        (tmp_path / "peaks.txt").write_text(text)
        return read_signals(tmp_path / "peaks.txt", names, Channels(**settings)).values

    return read


@pytest.mark.parametrize("block", [30, 1 << 20])
@pytest.mark.parametrize("mark", ".,")
def test_a_lost_peak_shifts_no_other(wavelengths, monkeypatch, block, mark):
    monkeypatch.setattr(streams, "_BLOCK", block)
    rows = [[1535.1, 1540.1], REST, [1530.2, 1540.2], REST, [], [0, 1535.3, 1540.3], REST]
    text = peaks(rows).replace(".", mark)
    expected = [[NAN, 1535.1, 1540.1], REST, [1530.2, NAN, 1540.2], REST, [NAN] * 3]
    assert_array_equal(wavelengths(text), [*expected, [NAN, 1535.3, 1540.3], REST])
    assert_array_equal(wavelengths(text, ["ch 2.1"]), [[1532]] * 7)


def test_doubtful_peaks_are_no_readings(wavelengths):
    split, lost_and_split = [1530, 1534.9, 1535.1, 1540], [1535, 1539.9, 1540.1]
    read = wavelengths(peaks([REST, REST, split, lost_and_split, [*REST, 1570]]))
    assert_array_equal(read[2:], [[1530, NAN, 1540], [NAN] * 3, REST])


def test_a_grating_that_is_dark_throughout_is_known_by_its_wavelength(wavelengths, caplog):
    text = peaks([[1535.2, 1540.2]] * 3)
    assert_array_equal(wavelengths(text, wavelengths=GIVEN), [[NAN, 1535.2, 1540.2]] * 3)
    assert np.isnan(wavelengths(text, NAMES[:1], wavelengths={"CH1.1": 1530})).all()
    assert not caplog.text
    wavelengths(text, NAMES[:1])
    assert "CH1 are counted" in caplog.text
    with pytest.raises(InputError, match=r"'CH1.3' is not found.*fewer peaks.*wavelengths = "):
        wavelengths(text)
    with pytest.raises(InputError, match=r"'CH1.2' is not found.*it has none"):
        wavelengths(text, wavelengths={"CH1.1": 1530})


def test_a_grating_that_comes_late_stops_a_mere_count(wavelengths):
    text = peaks([REST[1:]] * 30 + [REST])
    with pytest.raises(InputError, match=r"line 37: channel 1 has 3 peaks.*wavelengths = "):
        wavelengths(text, NAMES[:2])
    assert_array_equal(wavelengths(text, wavelengths=GIVEN)[-2:], [[NAN, *REST[1:]], REST])


@given(st.integers(0, 2**32), st.floats(0.5, 9), st.floats(0, 0.5))
def test_no_grating_ever_gets_anothers_peak(seed, amplitude, loss):
    """The load moves all gratings, by up to nearly two spacings; one breaks on the way."""
    random = np.random.default_rng(seed)
    load = amplitude * np.sin(np.arange(300) / 30)
    true = REST + np.outer(load, random.uniform(0.7, 1, 3))
    seen = random.random(true.shape) >= loss
    seen[random.integers(300) :, random.integers(3)] = False
    seen[1:] |= ~seen[:-1] & (np.cumsum(seen[::-1], axis=0)[::-1] > 0)[1:]
    fibre = Fibre(REST)
    read = np.array(
        [fibre.assign(row[kept].tolist()) for row, kept in zip(true, seen, strict=True)]
    )
    assert ((read == true) | np.isnan(read)).all()
    if amplitude < 1.2:
        assert_array_equal(~np.isnan(read), seen)


def test_peaks_become_dated_strains(tmp_path):
    (tmp_path / "peaks.txt").write_text(peaks([REST, [1535 * (1 + 0.78e-3), 1540]]))
    wiring = {"channels": {"A": "CH1.2"}, "wavelengths": {"A": 1535}, "bragg_factor": 0.78}
    (read,) = read_readings(tmp_path / "peaks.txt", ["A"], Channels(**wiring))
    assert_allclose(read.strains[:, 0], [0, 1000], atol=0.01)
    assert (read.origin, *read.times) == (datetime(2025, 3, 1, 10), 0, 1)


def test_levels_are_passed_over(wavelengths):
    text = peaks([REST]).replace("1532.00000", "-12.5\t-13\t-11\t1532.00000\t-9.5")
    assert_array_equal(wavelengths(text, [*NAMES, "CH2.1"]), [[*REST, 1532]])


def test_a_row_that_does_not_add_up_is_refused(wavelengths):
    with pytest.raises(InputError, match=r"line 8: .*2 counts"):
        wavelengths(peaks([REST, [1531, 1535, 1540]]).replace("1531.00000\t", ""))


def test_a_last_line_cut_anywhere_is_never_misread(wavelengths):
    text = peaks([REST, REST])
    for cut in range(1, len(text.splitlines()[-1]) + 2):
        assert_array_equal(wavelengths(text[:-cut], ["CH2.1"]), [[1532]] * (1 + (cut == 1)))


def test_sensors_below_long_settings(logged):
    head = SETTINGS + "Name: A\nRange (nm): 1530\n" * 150 + "Timestamp\tA\tB\n"
    text = head + "2025/3/1 10:00:00.0\t1.5\t2.5\n"
    assert_array_equal(logged(text, unit="ue")[0], [[1.5, 2.5]])
    with pytest.raises(InputError, match="line 308"):
        logged(text + "2025/3/1 10:00:01.0\t1.5\tx\n", unit="ue")


@pytest.mark.parametrize("dropped", ["0.00000", "-1", "15.5", "99998"])
@pytest.mark.parametrize("zero", [{"tare_rows": (0, 2)}, {"wavelengths": {"A": 1550}}])
def test_what_cannot_be_a_wavelength_is_no_reading(logged, dropped, zero):
    text = f"A [nm]\n{dropped}\n1550.0\n{dropped}\n1551.209\n"
    strains, _ = logged(text, ["A"], bragg_factor=0.78, **zero)
    assert_allclose(strains[:, 0], [NAN, 0, NAN, 1000])


def test_a_dropped_point_is_not_interpolated(logged):
    text = "t [s],A [ue],u [s],B [pm]\n0,0,0,1550000\n1,0,2,0\n2,0,4,1550000\n4,0,,\n"
    strains, _ = logged(text, bragg_factor=0.78, wavelengths={"B": 1550})
    assert_allclose(strains[:, 1], [0, NAN, NAN, 0], atol=1e-6)


def test_the_shared_sample(shared):
    read = read_signals(shared / "faults" / "loggers" / "peaks.txt", ["CH1.2", "CH2.1"])
    assert_array_equal(read.values.T, [[1540, 1540.002, 1540.004], [1550, 1550.003, 1550.006]])
    assert (read.units, *read.times) == (("nm", "nm"), 0, 1, 2)
