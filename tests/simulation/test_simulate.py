"""The files that `simulate` writes, as the project's own reader sees them."""

import numpy as np
import pytest

import strainwise
from rig_plate import STUDY, write_study
from strainwise.errors import InputError
from strainwise.workflow.setup import prepare
from strainwise.workflow.specimens import Specimen

NAMES = [f"R{number}_{angle}" for number in (1, 2, 3) for angle in (0, 45, 90)]
# A step ahead of the roving forces, so that the study's order is not the envelope's.
MEASURED = STUDY.replace(
    '[[loads]]\nnodes = "Left"',
    '[[loads]]\nstep = "Test"\nrange = [-2, -1]\nchannel = "Jack"\n\n'
    '[[loads]]\nchannel = "Left [MN]"\nscale = 1e6\nnodes = "Left"',
)


@pytest.fixture
def study(tmp_path):
    return write_study(tmp_path)


def read(study, file, loads=()):
    settings = prepare(study).study.readings
    (chunk,) = strainwise.read_readings(file, NAMES, settings, loads=loads)
    return chunk


def test_without_options_the_file_holds_the_plain_record(study, tmp_path):
    strains = strainwise.simulate(study, tmp_path / "r.csv", loads=50, specimen=2, seed=3)
    part = Specimen.as_built(prepare(study), np.random.default_rng([0, 2]))
    assert np.array_equal(strains, part.record(part.healthy, 50, np.random.default_rng([1, 3])))
    assert strains[-1, :3] == pytest.approx([954.716, 341.109, -44.370], abs=1e-3)
    header, first, *_ = (tmp_path / "r.csv").read_text().splitlines()
    assert header == ",".join(f"{name} [um/m]" for name in NAMES)
    assert first == ",".join(f"{value:.3f}" for value in strains[0])


def test_the_file_has_the_clock_the_loads_the_temperatures_and_gaps(study, tmp_path):
    study.write_text(MEASURED + '[readings]\ntemperatures = ["Air", "Skin [K]"]\n')
    file = tmp_path / "r.csv"
    strains = strainwise.simulate(study, file, history="holds", imperfections=["all"])
    chunk = read(study, file, ["Jack", "Left [MN]"])
    assert np.isnan(strains).any() and "NaN" not in file.read_text()
    assert chunk.strains == pytest.approx(strains, abs=1e-3, nan_ok=True)
    assert np.array_equal(chunk.times, np.arange(400))
    assert chunk.loads.mean(axis=0) == pytest.approx([-1.5, 22.5e-6], rel=0.1)
    assert chunk.temperatures[:, 0] == pytest.approx(20, abs=12)
    assert chunk.temperatures[:, 1] == pytest.approx(chunk.temperatures[:, 0], abs=2e-3)


def test_the_measured_load_explains_the_strains(study, tmp_path):
    start, end = STUDY.index("[[loads]]"), STUDY.index("[damage]")
    load = '[[loads]]\nstep = "Test"\nrange = [0, 1]\nchannel = "Jack"\nscale = 0.025\n'
    study.write_text(STUDY[:start] + load + STUDY[end:])
    strainwise.simulate(study, tmp_path / "r.csv")
    chunk = read(study, tmp_path / "r.csv", ["Jack"])
    part = Specimen.as_built(prepare(study), np.random.default_rng([0, 0]))
    assert chunk.strains == pytest.approx(0.025 * chunk.loads * part.healthy, abs=18)


def test_the_specimen_decides_the_rig_and_the_seed_the_record(study):
    def peaks(**numbers):
        options = {"history": "constant", "imperfections": ["model", "hysteresis"]}
        return strainwise.simulate(study, loads=40, **options, **numbers)[1::2].mean(axis=0)

    first = peaks()
    assert 0 < np.abs(peaks(seed=1) - first).max() < 20
    assert np.abs(peaks(specimen=1) - first).max() > 50


def test_a_study_without_loads_cycles_its_objective_step(study):
    study.write_text(STUDY[: STUDY.index("[[loads]]")])
    assert strainwise.simulate(study, loads=5, history="sine", imperfections="all").shape == (5, 9)


def test_two_signals_cannot_share_a_column(study, tmp_path):
    study.write_text(MEASURED + '[readings]\ntemperatures = ["jack"]\n')
    with pytest.raises(InputError, match=r"(?i)'jack'"):
        strainwise.simulate(study, tmp_path / "r.csv")


def test_the_command_takes_several_imperfections(study, tmp_path, cli):
    file = tmp_path / "r.csv"
    options = ["--imperfection", "zeros", "--imperfection", "lag", "--history", "sine"]
    cli("simulate", study, "-o", file, *options)
    expected = strainwise.simulate(study, history="sine", imperfections=["lag", "zeros"])
    assert read(study, file).strains == pytest.approx(expected, abs=1e-3)
    refused = cli("simulate", study, "-o", file, "--imperfection", "hysterisis", status=2)
    assert "Did you mean 'hysteresis'?" in refused.stderr
