"""Write `folders.tar.xz` beside this file. Run it with strainwise 0.1.0 (commit 8ec1bcf).

The readings are simulated. To keep the archive small, the runs draw fewer random samples than
usual, and their report is one line. They name their study by a relative path.
"""

import contextlib
import json
import sys
import tarfile
import tempfile
from pathlib import Path
from unittest import mock

import strainwise

HERE = Path(__file__).resolve().parent
sys.path.append(str(HERE.parents[1]))
import strip  # noqa: E402

QUIET = strip.STUDY.replace("drift = 0.0", "drift = 0.0\nnoise = 0.1")
PLAIN = QUIET.replace("[3, 4]", "[3, 20]") + "[training]\nsamples = 100\n"
POOLED = """
[model]
file = "strip.inp"
units = "mm-N"
[[gauges.grid]]
name = "F"
position = [80, 0, 1]
direction = [1, 0, 0]
counts = [66, 1]
pitches = [[2, 0, 0], [0, 1, 0]]
[damage]
diameter = [3, 4]
[readings]
unit = "um/m"
[[loads]]
step = "Weight"
range = [1, 4]
[training]
samples = 100
"""


def write(name, study, baselines):
    """A run with so many calibrations, of which the last is undone."""
    Path(name).mkdir()
    with contextlib.chdir(name):
        strip.write_study(Path(), study)
        with mock.patch.object(Path, "resolve", lambda path: path):
            strainwise.run("study.toml", "run")
        for seed in range(baselines):
            strainwise.simulate("study.toml", "baseline.csv", loads=60 + 20 * seed, seed=seed)
            strainwise.calibrate("run", "baseline.csv")
        strainwise.restore_calibration("run")
        Path("baseline.csv").unlink()
        strainwise.simulate("study.toml", "healthy.csv", loads=40, seed=9)


def write_totals():
    """Count one file, and note what counting a second would give."""
    with contextlib.chdir("plain"):
        strainwise.simulate("study.toml", "later.csv", loads=40, seed=10)
        first = strainwise.track("run", "healthy.csv").fatigue
        both = strainwise.track("run", "later.csv", count=False).fatigue
        Path("totals.json").write_text(json.dumps({"first": first, "both": both}))


def anonymous(member):
    return member.replace(uid=0, gid=0, uname="", gname="", mtime=0, deep=False)


assert strainwise.__version__ == "0.1.0"
with (
    tempfile.TemporaryDirectory() as folder,
    contextlib.chdir(folder),
    mock.patch("strainwise.tracking.samples._STATES", 150),
    mock.patch("strainwise.sampling.response._STATES", 300),
    mock.patch("strainwise.damage.signatures._MOST_SITES", 100),
    mock.patch("strainwise.report.run_report", lambda *_: "<p>The report.</p>"),
):
    write("plain", PLAIN, baselines=3)
    write_totals()
    write("pooled", POOLED, baselines=2)
    with tarfile.open(HERE / "folders.tar.xz", "w:xz") as archive:
        for name in ("plain", "pooled"):
            archive.add(name, filter=anonymous)
