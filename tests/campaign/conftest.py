import shlex
import shutil
import sys

import pytest

import strainwise
from logged_plate import build
from strainwise.cli import main


@pytest.fixture(scope="session")
def calibrated_plate(tmp_path_factory):
    plate = build(folder := tmp_path_factory.mktemp("plate"))
    strainwise.calibrate(folder / "run", plate.write(folder / "baseline.csv", plate.rows(400, 0)))
    return plate


@pytest.fixture
def plate(calibrated_plate, tmp_path, monkeypatch):
    """In a folder of the test's own, which holds the calibrated `run` and its `baseline.csv`."""
    monkeypatch.chdir(shutil.copytree(calibrated_plate.study.parent, tmp_path / "home"))
    return calibrated_plate


@pytest.fixture
def command(monkeypatch, capsys):
    """Run the command line in this process, and return what it prints as `out` and `err`."""

    def call(line, status=0):
        capsys.readouterr()
        monkeypatch.setattr(sys, "argv", ["strainwise", *shlex.split(line)])
        with pytest.raises(SystemExit) as end:
            main()
        printed = capsys.readouterr()
        assert (end.value.code or 0) == status, printed
        return printed

    return call
