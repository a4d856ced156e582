"""Placement on a cantilever, and fibres on a plate and a cylinder."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.spatial.distance import cdist, pdist
from typer.testing import CliRunner

from decks import STEEL
from rig_plate import write_study
from strainwise import prepare
from strainwise.cli import app
from strainwise.errors import InputError
from strainwise.examples.deck_text import Lattice
from strainwise.measurements import read_gauge_table
from strainwise.placement import Rules, free_places, named_patches, sample_fibre
from strainwise.reduction import cut
from strainwise.workflow.placing import Placing, place
from strainwise.workflow.specimens import Specimen

RULES = """
[placement]
surfaces = ["Underside"]
keep_out = ["Bolts", "bracket"]
keep_out_boxes = [[[120, 0, -9], [100, 30, 9]]]
keep_out_distance = 3
edge_distance = 6
spacing = 18
fitted = ["R2"]
candidates = 60
"""
REGION = '[region]\nelements = "Root"\n'
RADIUS = np.hypot(6, 2) / 2


def test_the_command_keeps_every_rule(tmp_path):
    study, table = write_study(tmp_path, RULES), tmp_path / "gauges.csv"
    before = table.read_text()
    arguments = ["place", str(study), "--count", "8", "-o", str(table), "--tolerate-loss"]
    assert "Gain" in CliRunner().invoke(app, arguments, catch_exceptions=False).stdout
    assert (tmp_path / "gauges.previous.csv").read_text() == before
    gauges = read_gauge_table(table)
    assert [g.name for g in gauges] == ["R2_0", "R2_45", "R2_90", *(f"SG{k}" for k in range(1, 6))]
    centres = np.array([gauge.position for gauge in gauges[3:]])
    assert_allclose(centres[:, 2], -1.5)
    assert min(pdist(centres).min(), cdist(centres, [gauges[0].position]).min()) >= 18
    flat = centres[:, :2]
    assert np.min([flat, (120, 100) - flat]) >= 6 + RADIUS
    for low, high in [((20, 20), (60, 50)), ((70, 60), (100, 100)), ((100, 0), (120, 30))]:
        assert np.hypot(np.linalg.norm(flat - flat.clip(low, high), axis=1), 1.5).min() > 3 + RADIUS
    page = table.with_suffix(".html").read_text(encoding="utf-8")
    assert "Seen from -z" in page and "Seen from +z" in page
    assert prepare(study).part.gauges.axes[-1, 2, 2] == pytest.approx(-1)


def test_the_responses_are_those_of_a_meshed_hole(tmp_path):
    setup = prepare(
        write_study(tmp_path, '[region]\nelements = "Root"\n[placement]\ncandidates = 12')
    )
    job = Placing(setup)
    found = job.responses
    site = cdist([[62, 38, 0]], found.sites).argmin()
    change = job.modes.states @ Specimen(setup, np.ones(9)).change(
        found.sites[site], found.diameter
    )
    change = job.window_loads.T @ change
    meshed, quick = change.T @ change, found.tensors[:9, 0, site] @ found.tensors[:9, 0, site].T
    assert np.linalg.norm(quick - meshed) < 0.3 * np.linalg.norm(meshed)


@pytest.mark.parametrize("aim", ["damage", "load"])
def test_placed_gauges_beat_the_studys_own(tmp_path, aim):
    layout = place(write_study(tmp_path, REGION), 9, aim=aim, candidates=50)
    assert layout.figures[-1] < 0.9 * layout.before
    assert layout.figures[-1] <= layout.worst
    assert_allclose(layout.mounted.positions[:, 2], 1.5)


def test_a_study_without_gauges_needs_a_side(tmp_path):
    study = write_study(tmp_path, gauges="")
    with pytest.raises(InputError, match="both faces of the shells in 'Root' are free"):
        place(study, 3, aim="load")
    assert len(place(study, 3, aim="load", side="top", candidates=20).gauges) == 3
    with pytest.raises(InputError, match="no place on the allowed surfaces"):
        place(study, 3, side="top", edge_distance=60, candidates=20)
    with pytest.raises(InputError, match="Did you mean 'Bolts'"):
        place(study, 3, side="top", keep_out=["Bolt"], candidates=20)


def test_a_fibre_round_a_corner(tmp_path):
    path = "[[10, 20, 1.5], [110, 20, 1.5], [110, 80, 1.5]]"
    fibre = f'[[placement.fibres]]\nname = "F"\npath = {path}\npitch = 10\nstart = 2.0'
    place(write_study(tmp_path, fibre, gauges=""), output=tmp_path / "gauges.csv")
    gauges = read_gauge_table(tmp_path / "gauges.csv")
    assert [gauge.name for gauge in gauges[::15]] == ["F@2.0050", "F@2.1550"]
    assert_allclose([gauges[0].position, gauges[-1].position], [[15, 20, 1.5], [110, 75, 1.5]])
    assert_allclose([gauges[0].direction, gauges[-1].direction], np.eye(3)[:2], atol=1e-9)


def test_a_fibre_follows_a_curved_face(read):
    angles = np.linspace(0, np.pi / 2, 31)
    points = [(x, 100 * np.cos(a), 100 * np.sin(a)) for a in angles for x in (0, 10, 20)]
    text = "*Node\n" + "".join(f"{k}, {x}, {y}, {z}\n" for k, (x, y, z) in enumerate(points, 1))
    text += "*Element, type=S4R, elset=All\n"
    text += "".join(f"{k}, {k}, {k + 1}, {k + 4}, {k + 3}\n" for k in range(1, 90) if k % 3)
    model = read(text + "*Shell Section, elset=All, material=M\n2.\n" + STEEL)
    gauges = sample_fibre(model, "F", np.array([[10, 101, 0], [10, 0, 101.0]]), 5, 1000)
    _, y, z = np.transpose([gauge.position for gauge in gauges])
    assert_allclose(np.hypot(y, z), 101, atol=0.1)
    assert_allclose(101 * np.arctan2(z, y), 2.5 + 5 * np.arange(31), atol=0.2)


def test_the_faces_of_a_solid_and_the_free_side_of_its_skin(read):
    axes = np.linspace(0, 60, 7), np.linspace(0, 40, 5)
    block, skin = Lattice(*axes, np.linspace(0, 30, 4)), Lattice(*axes, np.zeros(1))
    model = read(
        block.part("Block", "*Solid Section, elset=All, material=M\n,\n")
        + skin.part("Skin", "*Shell Section, elset=All, material=M, offset=SPOS\n2.\n")
        + STEEL
    )
    whole = cut(model, np.arange(model.element_count))

    def places(name):
        patches = named_patches(model, whole, name, None)
        return free_places(model, whole.model, patches, Rules(0, 0, 0, 6), [], 40).positions

    assert_allclose(places("Skin.All")[:, 2], -2)
    gaps = np.sort(np.minimum(places("Block.All"), (60, 40, 30) - places("Block.All")), axis=1)
    assert_allclose(gaps[:, 0], 0, atol=1e-9)
    assert gaps[:, 1].min() >= 6 and places("Block.All")[:, 2].min() >= 6
