"""Kills, full disks, damaged files and changed inputs lose nothing, and leave nothing stale."""

import errno
import json
import os
import resource
import shutil
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pytest

import strainwise
import strip
from strainwise import InputError
from strainwise.cli import main
from strainwise.cluster.pools import LocalPool, Pool
from strainwise.progress import listening

CLASSIFIER = "[classifier]\nlayers = [4]\nshifts = []\nlearning_curve = []\n"
QUICK = "[training]\nsamples = 200\n" + CLASSIFIER
TRIAL = {"specimens": 2, "loads": 20, "diameters": [3]}


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    """A study, and its run with a calibration, fatigue totals and a validation."""
    home = tmp_path_factory.mktemp("faults")
    study, rng = strip.write_study(home, strip.STUDY + QUICK), np.random.default_rng(0)
    strainwise.run(study, home / "run")
    for name in ("healthy.csv", "more.csv"):
        rows = strip.readings(rng.uniform(1, 8, 60), rng.uniform(100, 200, 60))
        rows += rng.normal(0, 2, rows.shape)
        np.savetxt(home / name, rows, "%.2f", ",", header="G0,G1,G2,G3", comments="")
    strainwise.calibrate(home / "run", home / "healthy.csv")
    strainwise.track(home / "run", home / "healthy.csv")
    strainwise.validate(home / "run", **TRIAL)
    return home


@pytest.fixture
def home(built, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(built, tmp_path / "home"))
    return Path()


@pytest.fixture
def command(monkeypatch, capsys):
    """Run the command line in this process, and return what it says on standard error."""

    def call(line, status=0):
        monkeypatch.setattr(sys, "argv", ["strainwise", *line.split()])
        with pytest.raises(SystemExit) as end:
            main()
        said = capsys.readouterr().err
        assert (end.value.code or 0) == status, said
        return said

    return call


def contents(folder, without=("run.json", ".run.json", ".lock")):
    files = (path for path in Path(folder).rglob("*") if path.is_file())
    return {str(p.relative_to(folder)): p.read_bytes() for p in files if p.name not in without}


def edit(path, old, new):
    text = Path(path).read_text(encoding="utf-8")
    assert old in text
    Path(path).write_text(text.replace(old, new, 1), encoding="utf-8")


def test_a_run_killed_in_each_stage_ends_as_an_undisturbed_one(home):
    killer = Path(__file__).with_name("killed_runs.py")
    done = subprocess.run(
        [sys.executable, killer, "run", "study.toml", "-o", "new"], capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    stages = json.loads(Path("new/run.json").read_text())["stages"]
    assert len(done.stdout.split("killed")) - 1 == len(stages) == 8
    added = ("calibration.npz", "fatigue.json", "validation.json", "validation.html")
    assert contents("new") == {k: v for k, v in contents("run").items() if k not in added}


@contextmanager
def room_for(size):
    """No file can grow beyond `size` bytes."""
    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, before[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, before)


@pytest.mark.parametrize(
    ("line", "room", "file"),
    [
        ("run study.toml -o run", 500, "run.json"),
        ("calibrate run more.csv", 500, "calibration.npz"),
        ("track run more.csv", 100, "fatigue.json"),
        ("track run more.csv --restart-fatigue", 100, "fatigue.json"),
        ("track run more.csv -o run/rows.csv", 500, "rows.csv"),
        ("validate run --specimens 1 --loads 20 --diameter 3", 500, ".npz"),
    ],
)
def test_a_full_disk_changes_nothing(home, command, line, room, file):
    before = contents("run", without=())
    with room_for(room):
        said = command(line, status=2)
    assert f"{file}: {os.strerror(errno.EFBIG)}" in said and "free space" in said
    assert contents("run", without=()) == before


@pytest.mark.parametrize("suffix", ["npz", "csv", "parquet"])
def test_a_disk_that_fills_with_training_data(home, command, suffix):
    edit("study.toml", "samples = 200", f'samples = 5000\nformat = "{suffix}"')
    with room_for(30_000):
        assert f"training.{suffix}: " in command("run study.toml -o run", status=2)
    assert not list(home.rglob("*partial*"))
    assert "not finished" in command("monitor run more.csv", status=2)


def test_other_commands_keep_out_of_a_run_under_way(home, command):
    said = []

    def meanwhile(title, done, total):
        if title == "Training data" and not done:
            lines = ("run study.toml -o run", "calibrate run more.csv", "track run more.csv")
            said.extend(command(line, status=2) for line in lines)

    before = contents("run")
    Path("run/training.npz").unlink()
    with listening(meanwhile):
        strainwise.run("study.toml", "run")
    assert "Another strainwise" in said[0] and all("not finished" in each for each in said[1:])
    assert contents("run") == before


def cut_short(path):
    path.write_bytes(path.read_bytes()[:-30])


def flipped(path):
    content = bytearray(path.read_bytes())
    content[content.find(b"NUMPY") + 130] ^= 1  # in an .npz, among the first values
    path.write_bytes(content)


def revalued(path):
    """Other numbers, in a file that is still well formed."""
    if path.suffix == ".json":
        edit(path, "2", "3")
        return
    arrays = dict(np.load(path))
    name = next(name for name, array in arrays.items() if array.dtype.kind == "f")
    np.savez(path, **arrays | {name: arrays[name] + 1})


MONITOR, TRACK, EXPORT = "monitor run more.csv", "track run more.csv", "export run -o out"
DETECTING = [MONITOR, EXPORT, "calibrate run more.csv", "validate run --specimens 1 --diameter 3"]
READERS = {
    "run.json": [*DETECTING, TRACK],
    "monitor.json": [*DETECTING, TRACK],
    "response.npz": DETECTING,
    "signatures.npz": DETECTING,
    "calibration.npz": [MONITOR, EXPORT],
    "classifier.npz": [f"{MONITOR} --detector classifier", f"{EXPORT} --format onnx"],
    "tracker.json": [TRACK, EXPORT],
    "load-estimator.npz": [TRACK, EXPORT],
    "load-network.npz": [f"{TRACK} --estimator network", f"{EXPORT} --format onnx"],
    "fatigue.json": [TRACK],
}


@pytest.mark.parametrize("file", READERS)
def test_every_command_notices_a_damaged_file(home, command, file):
    path = home / "run" / file
    whole = path.read_bytes()
    for harm in (cut_short, flipped, revalued):
        path.write_bytes(whole)
        harm(path)
        for line in READERS[file]:
            assert f"{file} is missing or damaged" in command(line, status=2), (harm, line)


def test_a_rerun_rebuilds_what_is_damaged_and_keeps_what_was_edited(home, command):
    before = contents("run")
    harms = {"run.json": cut_short, "monitor.json": revalued, "geometry.npz": flipped}
    for file, harm in harms.items():
        harm(home / "run" / file)
    edit("run/report.html", "<body>", "<body>Checked on Monday")
    Path("run/notes.txt").write_text("mine")
    changed = {f"kept/1-{f}": Path("run", f).read_bytes() for f in [*harms, "report.html"]}
    command("run study.toml -o run")
    assert contents("run") == before | changed | {"notes.txt": b"mine"}


def test_a_file_of_the_users_is_kept_though_we_once_had_its_name(home, command):
    edit("study.toml", CLASSIFIER, "")
    command("run study.toml -o run")
    for name in ("validation.html", "classifier.npz"):
        assert not Path("run", name).exists()
        Path("run", name).write_text("mine")
    strip.write_study(home, strip.STUDY + QUICK)
    assert "would be lost" in command("run study.toml -o run", status=2)
    Path("own").mkdir()
    Path("own/run.json").write_text('{"format": 1, "mine": true}')
    assert "not of this strainwise" in command("run study.toml -o own", status=2)
    assert contents("own", without=[".lock"]) == {"run.json": b'{"format": 1, "mine": true}'}
    assert Path("run/classifier.npz").read_text() == Path("run/validation.html").read_text()


class Stop(Exception):
    pass


def first_stage(study, folder):
    def stop(title, done, total):
        if title != "Reading the model":
            raise Stop(title)

    with pytest.raises(Stop) as stopped, listening(stop):
        strainwise.run(study, folder)
    return str(stopped.value)


def test_each_input_outdates_the_stages(home):
    deck, _, steps = strip.DECK.partition("*Material")
    Path("strip.inp").write_text(deck + "*Include, input=rest.inp\n")
    Path("rest.inp").write_text("*Material" + steps)
    Path("gauges.csv").write_text("name,x,y,z,dx,dy,dz\nA,30,0,1,1,0,0\n")
    edit("study.toml", "[gauges]", '[gauges]\nfile = "gauges.csv"')

    def stop(title, done, total):
        if title == "Training data":
            raise Stop

    for change in [
        ("strip.inp", "\n2.\n", "\n2.1\n"),
        ("rest.inp", "200000.0", "200001.0"),
        ("gauges.csv", "30", "31"),
        ("study.toml", "[0, 8]", "[0, 9]"),
    ]:
        with pytest.raises(Stop), listening(stop):
            strainwise.run("study.toml", "run")
        assert first_stage("study.toml", "run") == "Training data"
        edit(*change)
        assert first_stage("study.toml", "run") == "Submodel and gauges"


def test_a_calibration_and_a_validation_do_not_outlive_their_inputs(home, command):
    calibration = Path("run/calibration.npz").read_bytes()
    edit("study.toml", 'unit = "um/m"', 'unit = "mm/m"')
    command("run study.toml -o run")
    assert "Calibrate again" in command(MONITOR, status=2)
    assert Path("run/calibration.npz").read_bytes() == calibration
    assert not list(home.glob("run/validation.*"))


def test_validation_resumes_and_does_not_depend_on_the_workers(built, monkeypatch, tmp_path):
    run = shutil.copytree(built / "run", tmp_path / "run")
    before = contents(run)

    def interrupt(title, done, total):
        if done == 1 and title.startswith("Specimens"):
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt), listening(interrupt):
        strainwise.validate(run, **TRIAL)
    (first,) = (run / ".unfinished").iterdir()
    sent = []
    monkeypatch.setattr(LocalPool, "submit", lambda *call: sent.append(1) or Pool.submit(*call))
    with strainwise.use_cluster(workers=2):
        strainwise.validate(run, **TRIAL)
    assert len(sent) == 1 and not first.parent.exists()
    assert contents(run) == before


def test_a_validation_is_not_added_to_a_run_that_changed_meanwhile(home):
    def rerun(title, done, total):
        if done == total and title.startswith("Specimens"):
            Path("study.toml").write_text(strip.STUDY + QUICK.replace("200", "200\nformat = 'csv'"))
            strainwise.run("study.toml", "run")

    with pytest.raises(InputError, match="changed meanwhile"), listening(rerun):
        strainwise.validate("run", specimens=1, loads=20, diameters=[3])
    assert not Path("run/validation.html").exists()
