"""Workbooks and TDMS files, written by other libraries."""

from datetime import datetime, timedelta

import numpy as np
import pytest
import xlsxwriter
from nptdms import ChannelObject, TdmsWriter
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
