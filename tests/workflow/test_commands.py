"""The commands, as a user runs them."""

import json
import re
import shutil

import meshio
import numpy as np
import polars
import pytest
from filelock import FileLock

import strainwise
from decks import STEEL, box, step
from parts import sandwich, sandwich_study, write_study
from strainwise import InputError
from strainwise.model import Forces, LoadCase, Pressure
from strainwise.progress import listening
from strainwise.sampling import EnvelopeSource

LOADS = """[gauges]
expansion = 1e-5
[[loads]]
nodes = "pad"
direction = [0, 0, -1]
range = [10, 60]
[[loads]]
pressure = "Wind"
range = [-0.002, 0.002]
[[loads]]
step = "Load"
range = [-0.2, 0.2]
[[loads]]
temperature = [-5, 5]
"""
QUICK = """[damage]
diameter = [8, 12]
[training]
samples = 1000
damage_samples = 50
[classifier]
layers = [8]
learning_curve = [0.5]
shifts = [0.4]
"""


@pytest.fixture(scope="module")
def finished(tmp_path_factory):
    study = write_study(
        tmp_path_factory.mktemp("panel"),
        sandwich(),
        sandwich_study(extra=LOADS + QUICK).replace('name = "G"', 'name = "<b>$G"'),
    )
    strainwise.run(study, study.parent / "run")
    return study


@pytest.fixture
def copy(finished, tmp_path):
    return shutil.copytree(finished.parent, tmp_path / "copy")


def stages_of(study, folder):
    titles = []
    with listening(lambda title, done, total: titles.append(title)):
        strainwise.run(study, folder)
    return list(dict.fromkeys(titles))[1:]


def test_envelope_readings_equal_a_direct_solve_of_the_mixed_load(finished):
    setup = strainwise.prepare(finished)
    model, envelope, objective = setup.model, setup.envelope, setup.objective
    state = envelope.states(1, np.random.default_rng(3)).toarray()[0]
    wind, factor, rise = state[-3:]
    forces = state[:-3] @ envelope.unit_forces(model.node_count) + factor * objective.forces.vector(
        model.node_count
    )
    pressure = Pressure(objective.pressure.faces, wind + factor * objective.pressure.values)
    case = LoadCase(
        "mixed",
        model.supports,
        Forces.from_vector(forces),
        pressure,
        (),
        np.full(model.node_count, rise),
    )
    direct = (
        strainwise.mount(model, setup.gauges).read(setup.solver.solve(model, [case]).displacements)[
            0
        ]
        - 10 * rise
    )
    assert state @ EnvelopeSource(setup.part, envelope).unit_readings == pytest.approx(
        direct, abs=1e-6
    )


def test_modulus_errors_are_the_derivatives_of_the_readings(finished):
    from dataclasses import replace

    from strainwise.sampling import healthy_response, load_modes

    setup = strainwise.prepare(finished)
    envelope = replace(setup.envelope, scaled=setup.envelope.scaled[:2])
    modes = load_modes(EnvelopeSource(setup.part, envelope), np.random.default_rng(0))
    response = healthy_response(setup.part, setup.gauges, modes, setup.tolerances)
    softer = replace(
        setup,
        model=setup.model.with_materials(
            lambda m: m.scaled(np.array(1.001 if m.name == "Core" else 1.0))
        ),
    )
    change = (modes.states @ EnvelopeSource(softer.part, envelope).unit_readings).T - response.modes
    misses = np.linalg.norm(response.modulus_errors / 0.05 - change / 0.001, axis=(1, 2))
    assert misses.min() < 0.05 * np.linalg.norm(change / 0.001)


def test_report_is_one_offline_file_with_the_users_text_escaped(finished):
    page = (finished.parent / "run/report.html").read_text()
    assert not re.search(r'(src|href)="(?!data:)', page)
    assert "<b>" not in page
    assert "&lt;b&gt;$G1_0" in page
    for title in (
        "model-assisted",
        "R² ranking",
        "error fields",
        "Learning curve, ROC",
        "shifting factor and voters",
    ):
        assert title in page


def test_labelled_damage_data(finished):
    data = np.load(finished.parent / "run/damage.npz")
    assert data["readings"].shape == (50, 8)
    assert set(data["kind"]) == {"hole"}
    assert np.all((data["diameter"] >= 8 - 1e-9) & (data["diameter"] <= 12 + 1e-9))
    assert data["z"] == pytest.approx(8.5)


def test_a_rerun_redoes_only_what_changed_or_broke(copy):
    study, folder = copy / "study.toml", copy / "run"
    (folder / "notes.txt").write_text("mine")
    assert stages_of(study, folder) == []
    (folder / "training.npz").write_bytes(b"broken")
    study.write_text(study.read_text().split("[classifier]")[0] + "[monitor]\nwindow = 10\n")
    assert stages_of(study, folder) == [
        "Training data",
        "Probability of detection",
        "Monitor",
        "Report",
    ]
    assert not list(folder.glob("classifier*"))
    assert (folder / "notes.txt").read_text() == "mine"


def test_an_interrupted_run_is_not_used_and_resumes(copy):
    study, folder = copy / "study.toml", copy / "run"
    (copy / "deck.inp").write_text(sandwich().replace("Tip, 3, -40", "Tip, 3, -45"))

    def interrupt(title, done, total):
        if title == "Training data":
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt), listening(interrupt):
        strainwise.run(study, folder)
    with pytest.raises(InputError, match="not finished"):
        strainwise.load_monitor(folder)
    assert stages_of(study, folder)[:2] == ["Training data", "Classifier"]


def test_a_folder_in_use_or_with_the_users_files_is_left_alone(copy):
    with FileLock(copy / "run/.lock"), pytest.raises(InputError, match="Another strainwise"):
        strainwise.run(copy / "study.toml", copy / "run")
    (copy / "geometry.npz").write_text("mine")
    with pytest.raises(InputError, match="would be lost"):
        strainwise.run(copy / "study.toml", copy)
    assert (copy / "geometry.npz").read_text() == "mine"


@pytest.mark.parametrize("file", ["signatures.npz", "monitor.json", "run.json"])
def test_a_damaged_stored_file_is_named(copy, file):
    path = copy / "run" / file
    path.write_bytes(path.read_bytes()[:-200])
    with pytest.raises(InputError, match=f"{file} is missing or damaged"):
        strainwise.load_monitor(copy / "run")


def test_validate_meshes_damage_for_both_detectors(cli, copy):
    shutil.rmtree(copy / "run")
    strainwise.run(copy / "study.toml", copy / "run")
    result = json.loads(
        cli(
            "validate",
            copy / "run",
            "--specimens",
            1,
            "--diameter",
            12,
            "--at",
            56,
            60,
            8.5,
            "--json",
        ).stdout
    )
    assert result["detectors"]["likelihood"]["detection_rates"]["12"] > 0.9
    assert result["detectors"]["likelihood"]["false_alarm_rate"] < 0.05
    assert np.shape(result["detectors"]["classifier"]["rates_by_shift"]) == (2, 2, 3)
    assert "ROC" in json.dumps(result).upper()
    assert (copy / "run/validation.html").exists()
    (copy / "deck.inp").write_text(sandwich().replace("Tip, 3, -40", "Tip, 3, -45"))
    assert "has changed" in cli("validate", copy / "run", status=2).stderr


def test_calibrate_monitor_and_restore_need_no_model(cli, tab, tab_run, tmp_path):
    folder, readings = shutil.copytree(tab_run, tmp_path / "run"), tab / "readings"
    assert "Calibrated on 39" in cli("calibrate", folder, readings / "baseline.csv").stdout
    first = (folder / "calibration.npz").read_bytes()
    done = cli(
        "monitor", folder, readings / "hole-02.csv", "--json", "--page", tmp_path / "page.html"
    )
    verdicts = [json.loads(line) for line in done.stdout.splitlines()]
    assert [(v["row"], v["state"], v["faulty_gauges"]) for v in verdicts[:2]] == [
        (0, "damaged", []),
        (20, "damaged", []),
    ]
    assert verdicts[0]["location"] == pytest.approx([268.3, 165.8, 12.6], abs=3)
    assert "whole record: damaged" in done.stderr
    assert "likelihood of the damage" in (tmp_path / "page.html").read_text()
    strainwise.calibrate(folder, readings / "healthy.csv")
    assert strainwise.restore_calibration(folder)
    assert (folder / "calibration.npz").read_bytes() == first


def test_a_study_with_only_an_objective_and_the_papers_classifier(tmp_path):
    extra = (
        '[monitor]\ndetector = "classifier"\n[training]\nsamples = '
        "4000\n[classifier]\nshifts = []\nlearning_curve = []"
    )
    summary = strainwise.run(
        write_study(tmp_path, sandwich(), sandwich_study(extra=extra)), tmp_path / "run"
    )
    assert summary["training"]["healthy"] == "eigenvectors"
    data = np.load(tmp_path / "run/training.npz")
    for label, state in enumerate(["healthy", "damaged"]):
        verdicts = strainwise.load_monitor(tmp_path / "run").watch(
            [(data["readings"][data["damaged"] == label][:200], None)]
        )
        assert {verdict.state for verdict in verdicts} == {state}


def test_init_inspect_solve_and_strains(cli, tmp_path):
    bar = box("C3D20R", (4, 1, 1), (100, 10, 10))
    sets = {"X": bar.at(u=0), "Y": bar.at(v=0), "Z": bar.at(w=0), "End": bar.at(u=1)}
    deck = bar.text(**sets) + bar.section() + STEEL + "*Boundary\nX, 1\nY, 2\nZ, 3\n"
    (tmp_path / "bar.inp").write_text(
        deck
        + step("*Boundary\nEnd, 1, 1, 0.1\n", "Pull")
        + step("*Boundary\nEnd, 1, 1, -0.2\n", "Push")
    )
    facts = json.loads(cli("inspect", "bar.inp", "--json", cwd=tmp_path).stdout)
    assert (facts["nodes"], facts["elements"], facts["steps"], facts["unsupported"]) == (
        56,
        4,
        ["Pull", "Push"],
        [],
    )
    cli("solve", "bar.inp", "--step", "pull", "-o", "u.csv", cwd=tmp_path)
    table = polars.read_csv(tmp_path / "u.csv")
    assert table.columns == ["instance", "node", "ux", "uy", "uz"]
    assert table["ux"].to_numpy() == pytest.approx(1e-3 * bar.points[:, 0])
    strainwise.solve(tmp_path / "bar.inp", output=tmp_path / "u.vtu")
    assert meshio.read(tmp_path / "u.vtu").cell_data["stress_top_in_ply_axes"][0][
        :, 0
    ] == pytest.approx(-420)
    cli("init", "bar.inp", cwd=tmp_path)
    assert '"End"' in (tmp_path / "study.toml").read_text()
    assert "exists already" in cli("init", "bar.inp", cwd=tmp_path, status=2).stderr
    (tmp_path / "gauges.csv").write_text("name,x,y,z,dx,dy,dz\nA,50,5,10,1,0,0\nB,50,0,5,0,0,1\n")
    cli("strains", "study.toml", "-o", "s.csv", cwd=tmp_path)
    assert polars.read_csv(tmp_path / "s.csv").rows() == [
        ("Pull", pytest.approx(1000), pytest.approx(-300)),
        ("Push", pytest.approx(-2000), pytest.approx(600)),
    ]


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("[objective]", "[objectve]", "unknown key 'objectve'. Did you mean 'objective'?"),
        (
            "counts",
            "count",
            r"\[gauges\] grid entry 1: unknown key 'count'. Did you mean 'counts'?",
        ),
        ('units = "mm-N"', "", r"\[model\] units: this is missing"),
        ('step = "Load"', 'step = "Lode"', r"\[objective\] step: .* Did you mean 'Load'?"),
        ("length = 5", "length = 5,5", r"not valid TOML: .*line 15"),
        ('"deck.inp"', '"gone.inp"', "gone.inp: there is no such model file"),
        ('[objective]\nstep = "Load"', "", "it names no load"),
        ("[120, 120, 9]", "[60, 120, 9]", r"Gauge 'G2_0'.* is 24 away from the region"),
    ],
)
def test_a_faulty_study_is_named_and_nothing_is_written(tmp_path, old, new, message):
    with pytest.raises(InputError, match=message):
        strainwise.run(
            write_study(tmp_path, sandwich(), sandwich_study().replace(old, new)), tmp_path / "run"
        )
    assert not (tmp_path / "run").exists()


def test_a_study_as_windows_saves_it(tmp_path):
    plain = write_study(tmp_path, sandwich(), sandwich_study())
    text = (
        sandwich_study()
        .replace("[model]", "[Model]")
        .replace("units", "UNITS")
        .replace('"deck.inp"', r"'.\deck.inp'")
    )
    (tmp_path / "other.toml").write_text(text, encoding="utf-8-sig", newline="\r\n")
    assert strainwise.load_study(tmp_path / "other.toml") == strainwise.load_study(plain)
