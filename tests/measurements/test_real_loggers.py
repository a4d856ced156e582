"""Files that real loggers wrote, against a plain reading of each."""

import zipfile
from datetime import datetime

import numpy as np
import pytest
from nptdms import TdmsFile
from numpy.testing import assert_allclose, assert_array_equal

from strainwise.errors import InputError
from strainwise.measurements import read_signals


@pytest.fixture
def daq(shared):
    return shared / "real-files" / "daq"


def cells(text, separator, skip):
    return np.array([line.split(separator) for line in text.splitlines()[skip:]])


def elapsed(stamps):
    moments = np.array(stamps, dtype="datetime64[us]")
    return (moments - moments[0]) / np.timedelta64(1, "s")


def test_catman_text(daq, gathered):
    path = daq / "beam_catman_odisi" / "verification_data_load.txt"
    table = cells(path.read_text("cp1252").replace(",", "."), "\t", 1).astype(float)
    strains, times = gathered(path, ["B4", "A3"])
    assert_array_equal(np.c_[times, strains], table[:, [0, 4, 1]])
    both = read_signals(path, ["A4", "F_machine"])
    assert both.units == ("µm/m", "kN")
    assert_array_equal(both.values, table[:, [2, 6]])
    stamped = read_signals(path.with_name("verification_load.csv"), ["load"])
    assert_allclose(np.c_[stamped.times, stamped.values], table[:, [5, 6]], atol=1e-5)


def test_odisi_named_gauges(daq, gathered):
    path = daq / "beam_catman_odisi" / "odisi_named_gages_first13cols.tsv"
    table = cells(path.read_text(), "\t", 34)
    strains, times = gathered(path, ["Start", "End", "B2e", "F@9.2"])
    assert_array_equal(strains, table[:, [3, 4, 12, 5]].astype(float))
    assert_allclose(times, elapsed(table[:, 0]), atol=1e-6)
    with pytest.raises(InputError, match="no point at 7 m"):
        gathered(path, ["F@7"])


def test_odisi_points_by_position(daq, gathered):
    path = daq / "beam_catman_odisi" / "odisi_full_every12th.tsv"
    positions, *table = cells(path.read_text(), "\t", 32)[:, 3:].astype(float)
    chosen = np.arange(0, len(positions), 257)
    strains, _ = gathered(path, [f"F@{x + 0.0002:.5f}" for x in positions[chosen]])
    assert_array_equal(strains, np.array(table)[:, chosen])


def test_bridge_archives(daq):
    paths = sorted((daq / "bridge_settlement").glob("UniBw*.zip"))
    assert len(paths) == 8
    for path in paths:
        with zipfile.ZipFile(path) as archive:
            table = cells(archive.read(archive.namelist()[0]).decode(), ",", 1)
        strain = "DMS" in path.name
        read = read_signals(path, ["DMS_CN"] if strain else ["FRC-01", "FRC-02"])
        assert read.units[0] == ("um/m" if strain else "kN")
        assert_array_equal(read.values, table[:, 1:].astype(float))
        assert_allclose(read.times, elapsed(table[:, 0]), atol=1e-6)


def test_bridge_temperatures(daq):
    path = daq / "bridge_settlement" / "TemperatureData2022-04-11.zip"
    with pytest.raises(InputError, match="holds 10 files"):
        read_signals(path, ["Air Temperature"])
    with zipfile.ZipFile(path) as archive:
        for name in archive.namelist():
            table = cells(archive.read(name).decode("cp1252"), ",", 1)
            read = read_signals(path / name, ["Air Temperature"])
            moments = [datetime.strptime(cell, "%d.%m.%Y %H:%M:%S.%f") for cell in table[:, 0]]
            assert read.units == ("°C",)
            assert_array_equal(read.values[:, 0], table[:, 1].astype(float))
            assert_allclose(read.times, elapsed(moments), atol=1e-6)


def test_toa5(daq, gathered):
    path = daq / "toa5" / "granada.dat"
    read = read_signals(path, ["air_t_Avg", "pressure_Avg"])
    assert read.units == ("degC", "hPa")
    assert_array_equal(read.values, cells(path.read_text(), ",", 4)[:, [2, 4]].astype(float))
    assert_array_equal(read.times, 60 * np.arange(10))
    with pytest.raises(InputError, match="'hPa', which is not a strain"):
        gathered(path, ["pressure_Avg"])


def test_tdms(daq, gathered):
    path = daq / "tdms" / "IncrementalMetaInformationInterleavedData.tdms"
    read = read_signals(path, ["Chassis temp", "Time Domain/Mod2/ai0"])
    assert_allclose(read.values, [[22.75, 10.22481728], [23, 10.2258358]])
    with pytest.raises(InputError, match="has no unit"):
        gathered(path, ["Mod2/ai0"])
    path = daq / "tdms" / "AdditionalProperties.tdms"
    read = read_signals(path, ["Freq", "Re (Ohms)"])
    assert (read.units, read.times) == (("Hz", "Ohms"), None)
    assert_array_equal(read.values[:, 0], TdmsFile.read(path)["Z Sweep Data"]["Freq (Hz)"][:])
    assert_allclose(read.values[:2, 1], [7.051, np.nan])


@pytest.mark.parametrize("size", [2, 4, 8])
def test_catman_binary_in_each_precision(daq, size):
    (path,) = (daq / "catman_bin").glob(f"{size}byte*")
    read = read_signals(path, ["poti5k", "Thermocouple Type K", "Baumer encoder 2500"])
    assert read.units == ("Ohm", "N", "mm")
    assert_allclose(read.times, np.arange(100) / 300, atol=1e-5)
    assert np.isnan(read.values[:, 1]).all()
    assert_allclose(read.values[:, 2], 222.768, atol=1e-3)  # it stood still through all three
    assert_allclose(read.values[:, 0].mean(), 0.64, atol=0.03)


def test_catman_binary_with_computed_channels(daq, tmp_path):
    path = daq / "catman_bin" / "Example_Catman_Data.bin"
    read = read_signals(path, ["TE096", "Ref_Sensor_TE102", "Diff_TE096"])
    assert (read.values.shape, read.units) == ((12164, 3), ("°C",) * 3)
    assert_allclose(read.values[:, 0] - read.values[:, 1], read.values[:, 2], atol=1e-6)
    assert_allclose(np.diff(read.times), 0.05, atol=1e-3)
    (tmp_path / "cut.bin").write_bytes(path.read_bytes()[:-1000])
    with pytest.raises(InputError, match="no complete binary file"):
        read_signals(tmp_path / "cut.bin", ["TE096"])
