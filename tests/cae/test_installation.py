"""`strainwise install-plugin`, and scripts under ``abaqus cae noGUI=``."""

import json
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest
from typer.testing import CliRunner

from abaqus_tools import abaqus_python
from cae_project import DECK
from strainwise.cli import app
from strainwise.errors import InputError
from strainwise_abaqus.plugin import install


def test_installing_again_and_removing_spare_the_files_of_others(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    folder = tmp_path / "abaqus_plugins"
    assert CliRunner().invoke(app, ["install-plugin"]).exit_code == 0
    (folder / "strainwise/notes.txt").write_text("mine")
    (folder / "strainwise/strainwise_cae/outdated.py").touch()
    package = install() / "strainwise_cae"
    assert not (package / "outdated.py").exists()
    assert json.loads((package / "installed.json").read_text())["python"] == sys.executable
    assert [path.name for path in folder.rglob("*_plugin.py")] == ["strainwise_plugin.py"]
    assert CliRunner().invoke(app, ["install-plugin", "--remove"]).exit_code == 0
    assert [path.name for path in folder.rglob("*.*")] == ["notes.txt"]


def test_a_folder_that_we_did_not_write_is_left_alone(tmp_path):
    (tmp_path / "strainwise/strainwise_cae").mkdir(parents=True)
    with pytest.raises(InputError, match="not installed by this command"):
        install(tmp_path)


def without_window(folder, script):
    (folder / "plate.inp").write_text(DECK)
    (folder / "script.py").write_text(script)
    settings = {"HOME": str(folder), "STRAINWISE_MOCK_PYTHON": str(abaqus_python("2.7"))}
    command = [sys.executable, "-m", "strainwise_mock.abaqus", "cae", "noGUI=script.py"]
    return subprocess.run(
        command, cwd=folder, env=os.environ | settings, capture_output=True, text=True
    )


def test_the_script_in_the_manual_runs(tmp_path):
    """With a shorter last action. The menu's test covers the full run."""
    install(tmp_path / "abaqus_plugins")
    manual = (Path(__file__).parents[2] / "docs/abaqus-cae.md").read_text(encoding="utf-8")
    script = re.search(r"```python\n(.*?)```", manual, re.DOTALL)[1]
    done = without_window(
        tmp_path, script.replace('"abaqus"', '"builtin"').replace(".run(", ".export_matrix(")
    )
    assert done.returncode == 0, done.stderr
    assert "Gauges in the study: 6." in done.stdout
    assert (tmp_path / "plate-run/stiffness.npz").is_file()


def test_a_deck_of_the_user_takes_no_picks_and_a_lost_core_is_named(tmp_path):
    install(tmp_path / "plugins")
    (tmp_path / "study.toml").write_text('[model]\nfile = "plate.inp"\nunits = "mm"\n')
    script = """import os, sys
sys.path.insert(0, "plugins/strainwise")
from strainwise_cae import kernel
def refused(action, **arguments):
    try:
        action("study.toml", **arguments)
    except kernel.StrainwiseError as error:
        print(error)
del os.environ["STRAINWISE_PYTHON"]
refused(kernel.choose_region, picked=[])
os.environ["STRAINWISE_PYTHON"] = "gone/python"
refused(kernel.run)
os.environ["STRAINWISE_PYTHON"] = sys.executable
refused(kernel.run)
"""
    printed = without_window(tmp_path, script).stdout
    assert "was not written from a model of this session" in printed
    assert "gone/python cannot be started" in printed
    assert "strainwise ended with status 2" in printed
    assert (tmp_path / "plate.inp").read_text() == DECK
