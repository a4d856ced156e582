"""The wheel, installed away from the checkout."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import strainwise

ROOT = Path(__file__).parents[2]


def test_demo_runs_from_a_wheel(tmp_path):
    source = tmp_path / "source"
    for name in ("core", "abaqus_plugin", "ansys_ext", "mock_solvers"):
        shutil.copytree(ROOT / name, source / name, ignore=shutil.ignore_patterns("__pycache__"))
    for name in ("setup.cfg", "pyproject.toml", "README.md", "LICENSE"):
        shutil.copy(ROOT / name, source)
    pip = [sys.executable, "-m", "pip", "-q"]
    subprocess.run([*pip, "wheel", "--no-deps", "-w", tmp_path, source], check=True)
    subprocess.run(
        [*pip, "install", "--no-deps", "--target", tmp_path / "site", *tmp_path.glob("*.whl")],
        check=True,
    )
    script = "import strainwise.cli; print(strainwise.__file__); strainwise.cli.main()"
    environment = os.environ | {"PYTHONPATH": str(tmp_path / "site")}
    done = subprocess.run(
        [sys.executable, "-c", script, "demo", "-o", "out"],
        cwd=tmp_path,
        env=environment,
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stderr
    assert done.stdout.startswith(str(tmp_path / "site"))
    summary = json.loads((tmp_path / "out/summary.json").read_text())
    assert (
        summary["model"]["submodel_nodes"],
        summary["model"]["master_nodes"],
        summary["model"]["master_translations"],
    ) == (3625, 385, 1155)
    assert summary["qualification"]["calibrated"]["a90_95"] < 25
    assert (tmp_path / "out/report.html").stat().st_size > 100_000
    paper = strainwise.run(tmp_path / "out/paper.toml", tmp_path / "out/paper")
    assert [paper["training"][key] for key in ("samples", "shift", "range")] == [35_000, 0.2, 1]
    assert paper["classifier"]["accuracy"]["test"] >= 0.955
