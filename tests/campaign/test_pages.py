"""The page of `monitor --page`."""

from pathlib import Path

import numpy as np
import pytest

import strainwise
from strainwise.report.verdicts import RecordPage


def page_of(command, file, status=0):
    printed = command(f"monitor run {file} --page page.html", status)
    return printed.out.splitlines()[-1:], Path("page.html").read_text()


def test_a_hole(plate, command):
    _, page = page_of(command, plate.write("a.csv", plate.rows(40, 1, change=plate.hole)))
    assert "is damaged, since row 0 of a.csv" in page
    assert "The hole" in page and "Diameter [mm]" in page


def test_a_change_of_an_unknown_kind_has_no_diameter(plate, command):
    rows = plate.rows(60, 1) * np.array([1.3, 0.8, 1, 1, 1.25, 0.7, 1, 1.3, 1])
    (last,), page = page_of(command, plate.write("a.csv", rows))
    assert "whole record: damaged" in last and "of an unknown kind that moved" in last
    assert "A change of an unknown kind" in page and "Diameter" not in page


def test_one_false_window_shows_no_hole(plate):
    healthy = list(strainwise.monitor("run", plate.write("a.csv", plate.rows(100, 1))))
    plate.write("b.csv", plate.rows(20, 2, change=plate.hole))
    (false,) = strainwise.monitor("run", "b.csv")
    page = RecordPage(Path("page.html"), "run", ["a.csv"])
    for verdict in (*healthy[:2], false, *healthy[2:]):
        page.add(verdict)
    page.write(healthy[-1].record)
    text = Path("page.html").read_text()
    assert false.state == "damaged" and "record is healthy" in text and "The hole" not in text


def test_an_error_before_any_verdict_replaces_an_earlier_page(plate, command):
    assert "record is healthy" in page_of(command, plate.write("a.csv", plate.rows(20, 1)))[1]
    Path("a.csv").write_text("nothing\n")
    last, page = page_of(command, "a.csv", 2)
    assert not last and "healthy" not in page and "Stopped by an error" in page


@pytest.mark.parametrize("name", ["monitor", "track"])
@pytest.mark.parametrize(
    "target", ["run/report.html", "run/validation.html", "run/calibration.npz", "plate.inp"]
)
def test_a_page_replaces_no_other_file(plate, command, name, target):
    before = Path(target).exists() and Path(target).read_bytes()
    assert target in command(f"{name} run baseline.csv --page {target}", 2).err
    assert (Path(target).exists() and Path(target).read_bytes()) == before
