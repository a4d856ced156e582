"""Workbooks and TDMS files, written by other libraries."""

from datetime import datetime, timedelta

import numpy as np
import pytest
import xlsxwriter
from nptdms import ChannelObject, GroupObject, TdmsWriter
from numpy.testing import assert_allclose

from strainwise.errors import InputError
from strainwise.measurements import read_gauge_table


def workbook(path, **sheets):
    with xlsxwriter.Workbook(path, {"default_date_format": "dd.mm.yyyy hh:mm:ss"}) as book:
        for title, rows in sheets.items():
            sheet = book.add_worksheet(title)
            for number, row in enumerate(rows, 2):
                sheet.write_row(number, 1, row)
    return path


def test_the_sheet_with_the_gauges_is_read(tmp_path, gathered):
    start = datetime(2024, 2, 1, 23, 59, 59)
    rows = [["Left wing"], [], ["When", "A", "B"], [None, "m/m", "µε"]]
    rows += [[start + timedelta(seconds=k / 2), 1.234e-3 * k, "1.234"] for k in range(4)]
    path = workbook(tmp_path / "log.xlsx", Notes=[["A", "was glued twice"]], Empty=[], Data=rows)
    strains, times = gathered(path)
    assert_allclose(strains, [[1234 * k, 1.234] for k in range(4)])
    assert_allclose(times, np.arange(4) / 2, atol=2e-3)


def test_two_sheets_need_a_choice(tmp_path, gathered):
    header = ["A [ue]", "B [ue]"]
    path = workbook(tmp_path / "log.xlsx", One=[header, [1, 2]], Two=[header, [3, 4], [5, "x"]])
    with pytest.raises(InputError, match="One, Two"):
        gathered(path)
    with pytest.raises(InputError, match="sheet 'Two', line 5"):
        gathered(path, sheet="two")
    assert_allclose(gathered(path, sheet="one")[0], [[1, 2]])


def test_a_gauge_table_in_a_workbook(tmp_path):
    rows = [["Gauge", "X", "Y", "Z", "dx", "dy", "dz"], [101, 1.5, 2, 3, 0, 1, 0]]
    (gauge,) = read_gauge_table(workbook(tmp_path / "gauges.xlsx", Gauges=rows))
    assert (gauge.name, *gauge.position, *gauge.direction) == ("101", 1.5, 2, 3, 0, 1, 0)


def test_waveforms_of_two_rates(tmp_path, gathered):
    def channel(name, unit, interval, values):
        return ChannelObject("Rig", name, values, {"unit_string": unit, "wf_increment": interval})

    fast = np.arange(140_001) / 1000
    with TdmsWriter(tmp_path / "log.tdms") as writer:
        for quick, slow in zip(np.array_split(fast, 3), np.array_split(fast[::4], 3), strict=True):
            writer.write_segment(
                [channel("A", "Strain", 1e-3, 1e-6 * quick), channel("B", "%", 4e-3, 1e-3 * slow)]
            )
    strains, times = gathered(tmp_path / "log.tdms")
    assert_allclose(times, fast)
    assert_allclose(strains, np.outer(fast, [1, 10]))


@pytest.mark.parametrize("name", ["log.tdms", "log.bin", "log.xlsx", "log.zip", "log.csv"])
def test_a_file_of_another_kind_is_refused(tmp_path, gathered, name):
    (tmp_path / name).write_bytes(np.random.default_rng(0).bytes(3000))
    with pytest.raises(InputError, match=name):
        gathered(tmp_path / name)


def scale(kind, **numbers):
    own = {f"NI_Scale[0]_{kind}_{name}": number for name, number in numbers.items()}
    return {"NI_Number_Of_Scales": 1, "NI_Scale[0]_Scale_Type": kind, **own}


BRIDGE = {
    "Poisson_Ratio": 0.3,
    "Gage_Resistance": 350.0,
    "Lead_Wire_Resistance": 0.0,
    "Initial_Bridge_Voltage": 0.0,
    "Gage_Factor": 2.0,
    "Bridge_Shunt_Calibration_Gain_Adjustment": 1.0,
    "Voltage_Excitation": 2.5,
}


def scaled_file(path, own, of_group=None):
    channels = {"A": own, "B": scale("Linear", Slope=2.0, Y_Intercept=1.0)}
    objects = [
        ChannelObject("Rig", name, np.array([1.0, 2.0]), {"unit_string": "ue", **properties})
        for name, properties in channels.items()
    ]
    with TdmsWriter(path) as writer:
        writer.write_segment([GroupObject("Rig", of_group), *objects])
    return path


@pytest.mark.parametrize(
    ("own", "of_group"),
    [
        (scale("Custom"), None),
        ({}, scale("Custom")),
        (scale("Linear", Slope=2.0), None),
        (scale("Strain", Configuration=1, Input_Source=0xFFFFFFFF, **BRIDGE), None),
        ({}, scale("Strain", Configuration=1, Input_Source=0xFFFFFFFF, **BRIDGE)),
        ({"NI_Number_Of_Scales": 1}, None),
    ],
)
def test_a_scale_that_cannot_be_applied_is_refused(tmp_path, gathered, own, of_group):
    path = scaled_file(tmp_path / "log.tdms", own, of_group)
    with pytest.raises(InputError, match=r"'Rig/A' holds raw values.*export"):
        gathered(path)
    assert_allclose(gathered(path, ["B"])[0], [[3], [5]])


def test_values_that_are_scaled_already_stand(tmp_path, gathered):
    path = scaled_file(tmp_path / "log.tdms", scale("Custom") | {"NI_Scaling_Status": "scaled"})
    assert_allclose(gathered(path)[0], [[1, 3], [2, 5]])


def test_the_shared_sample_of_an_unknown_scale(shared, gathered):
    with pytest.raises(InputError, match="PieceWisePolynomial"):
        gathered(shared / "faults" / "loggers" / "unknown_scale.tdms", ["SG1"])


@pytest.mark.parametrize(
    ("name", "opening", "message"),
    [
        ("run.raw", b"|CF,2,1,1;|CK,1,3,1,1;", "imc.*FAMOS"),
        ("run.dat", b"|imc3,1;", "imc.*FAMOS"),
        ("run.dxz", b"PK", "Dewesoft.*Text/CSV"),
        ("run", b"MULTI_STREAM_FILE_VER0200", "Dewesoft"),
        ("run.uff", b"    -1\n    58\nSG1\n", "UFF58.*CSV"),
        ("run.txt", b"    -1\r\n    58b     1     2\r\n", "UFF58.*CSV"),
    ],
)
def test_other_loggers_are_named(tmp_path, gathered, name, opening, message):
    (tmp_path / name).write_bytes(opening + np.random.default_rng(0).bytes(3000))
    with pytest.raises(InputError, match=message):
        gathered(tmp_path / name)
