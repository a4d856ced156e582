"""Mistakes that a first user makes, and models that the examples do not resemble."""

import os
import re
import subprocess
import sys
from dataclasses import replace
from unittest import mock

import numpy as np
import pytest
from matplotlib.cm import ScalarMappable
from matplotlib.colors import Normalize
from matplotlib.figure import Figure

import strainwise
from decks import STEEL, Grid, box
from parts import write_study
from strainwise import InputError
from strainwise.damage import remesh, search_sites
from strainwise.meshing.subdivision import subdivide
from strainwise.model.shapes import TET4
from strainwise.report.run import _sides
from strainwise.report.verdicts import RecordPage
from strainwise.report.views import View
from strainwise.workflow.plausibility import check_scale

PULL = "*Step, name=Pull\n*Static\n*Cload\nEnd, 1, 100.\n*End Step\n"
MASSES = """\
*Element, type=MASS, elset=Lump
999, 5
*Mass, elset=Lump
2.
*Nonstructural Mass, elset=All, units=TOTAL MASS
1.
"""


@pytest.fixture
def study(tmp_path):
    return strainwise.write_example("plate", tmp_path)


def edit(path, old, new):
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new))
    return path


def strip(modulus="210000.", extra="", steps=PULL):
    mesh = box("S4R", (4, 2), (16, 10))
    text = mesh.text(Root=mesh.at(u=0), End=mesh.at(u=1)) + mesh.section(0.1) + extra
    return text + STEEL.replace("210000.", modulus) + "*Boundary\nRoot, ENCASTRE\n" + steps


@pytest.mark.parametrize(
    ("modulus", "units", "largest"),
    [("210000.", "mm-N", 25), ("7e10", "m-N", 0.025), ("10.3e6", "in-lbf", 0.98)],
)
def test_template_works_with_its_remarks_taken_out(tmp_path, modulus, units, largest):
    modes = "*Step, name=Modes, perturbation\n*Frequency\n5\n*End Step\n"
    (tmp_path / "a.inp").write_text(strip(modulus, steps=PULL + modes))
    path = strainwise.init(tmp_path / "a.inp", tmp_path / "study.toml")
    path.write_text(re.sub(r"(?m)^# (?!box|file)(\[|\w+ = )", r"\1", path.read_text()))
    setup = strainwise.prepare(path)
    assert (setup.study.model.units, setup.diameters[1]) == (units, largest)
    assert (setup.objective.name, len(setup.search)) == ("Pull", 8)
    assert (len(setup.envelope.forces), len(setup.envelope.scaled)) == (1, 1)
    assert setup.study.strength.materials[0].name == "M"


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("[6, 16]", "[6000, 16000]", r"\[damage\] diameter: 16000 mm is too large"),
        ("[damage]", "[tolerances]\nposition = 500\n[damage]", "position: 500 mm is too large"),
        ('csv"', 'csv"\nnoise = 2e-6', "noise: give it in microstrain"),
        ("[0, 0, -1]", '"z"', "direction: give a list in square brackets"),
        ('"Bay"', '["Bay"]', "elements: give one name"),
    ],
)
def test_slips_in_the_study(study, old, new, message):
    with pytest.raises(InputError, match=message):
        strainwise.run(edit(study, old, new), study.parent / "run")
    assert not (study.parent / "run").exists()


@pytest.mark.parametrize(("units", "warned"), [("N, mm", False), ("m-N", True), ("m-MN", False)])
def test_unlikely_units_are_pointed_out(study, caplog, units, warned):
    check_scale(strainwise.prepare(edit(study, "mm-N", units)))
    assert ("the moduli suggest mm-N" in caplog.text) == warned


def test_deck_in_place_of_a_study(study):
    with pytest.raises(InputError, match=r"is a model\. `strainwise init"):
        strainwise.strains(study.with_name("plate.inp"))


def test_grid_in_the_wrong_unit(study):
    model = strainwise.read_model(study.with_name("plate.inp"))
    long = strainwise.Gauge("A", (150, 60, 2), (1, 0, 0), length=250)
    assert strainwise.mount(model, [long]).names == ("A",)
    with pytest.raises(InputError, match="3000 by 0, which does not fit"):
        strainwise.mount(model, [replace(long, length=3000)])


def test_outputs_spare_the_inputs(study):
    readings = study.with_name("gauges.csv")
    with pytest.raises(InputError, match=r"End its name in \.html"):
        RecordPage(readings, study.parent, [readings])
    for command in (strainwise.strains, strainwise.simulate):
        with pytest.raises(InputError, match="would be lost"):
            command(study, readings)
        with pytest.raises(InputError, match="is a folder"):
            command(study, study.parent)


def test_masses_matter_only_under_gravity(tmp_path):
    (deck := tmp_path / "a.inp").write_text(strip())
    bare = strainwise.solve(deck).displacements
    deck.write_text(strip(extra=MASSES))
    assert strainwise.solve(deck).displacements == pytest.approx(bare)
    with pytest.raises(InputError, match=r"(?s)TYPE=MASS.*\*MASS.*\*NONSTRUCTURAL MASS"):
        strainwise.solve(edit(deck, "*Cload", "*Dload\n, GRAV, 9810, 0, 0, -1\n*Cload"))


def test_buckling_step_is_passed_over(tmp_path):
    buckle = "*Step, name=Buckle, perturbation\n*Buckle\n3\n*Cload\nEnd, 1, -1.\n*End Step\n"
    (deck := tmp_path / "a.inp").write_text(strip(steps=PULL + buckle))
    assert strainwise.solve(deck).step == "Pull"
    with pytest.raises(InputError, match=r"\*BUCKLE"):
        strainwise.solve(deck, "Buckle")


def test_condensing_uncoupled_rows():
    """With memory that is filled with rubbish, as after other work."""
    code = "import numpy, strainwise; print(strainwise.condense(numpy.eye(3), [0]).stiffness)"
    dirty = os.environ | {"MALLOC_PERTURB_": "165", "MKL_DISABLE_FAST_MM": "1"}
    assert subprocess.check_output([sys.executable, "-c", code], env=dirty, text=True) == "[[1.]]\n"


def test_axis_of_an_oblique_view_is_named_by_its_direction():
    axes = Figure().subplots()
    View.facing(np.array([[1e-9, 0.6, 0.8]]), "m").frame(axes)
    assert axes.get_xlabel() == "x [m]"


def test_simulated_readings(study):
    edit(study, '[[loads]]\nnodes = "Tip"\ndirection = [0, 0, -1]\nrange = [20, 150]', "")
    edit(study, "[0, 1]", "[1, 1]")
    first, again, other = (
        strainwise.simulate(study, loads=50, **options)
        for options in ({}, {"seed": 1}, {"specimen": 1})
    )
    nominal = strainwise.strains(study).readings[1]
    assert first.mean(axis=0) == pytest.approx(nominal, abs=0.15 * nominal.max())
    assert np.diff(first, axis=0).std() / np.sqrt(2) == pytest.approx(2, rel=0.15)
    assert np.abs((first - again).mean(axis=0)).max() < 15 < np.abs(first - other).max()
    with pytest.raises(InputError, match="outside the search area"):
        strainwise.simulate(study, at=(280, 60, 2), diameter=8)
    with pytest.raises(InputError, match="both its centre and"):
        strainwise.simulate(study, diameter=8)


def test_refined_tetrahedra_keep_their_shape():
    """Three halvings of a regular tetrahedron leave no edge over 1.42 eighths of its own."""
    corners = np.array([[1.0, 1, 1], [1, -1, -1], [-1, -1, 1], [-1, 1, -1]]) / np.sqrt(8)
    leaves = subdivide(TET4, corners[None], lambda ends, _: np.full(ends.shape[:-1], 1.42 / 8))
    cells = leaves.positions(corners[None], TET4.corners)
    volumes = np.linalg.det(cells[:, 1:] - cells[:, :1])
    assert volumes == pytest.approx(np.full(8**3, np.linalg.det(corners[1:] - corners[0]) / 8**3))


def test_hole_in_distorted_tetrahedra(tmp_path):
    mesh = box("C3D10", (4, 2, 1), (60, 30, 8), jitter=0.3)
    deck = mesh.text(Root=mesh.at(u=0)) + mesh.section() + STEEL + "*Boundary\nRoot, 1, 3\n"
    gauge = '[[gauges.single]]\nname = "A"\nposition = [5, 15, 8]\ndirection = [1, 0, 0]'
    setup = strainwise.prepare(
        write_study(tmp_path, deck, f'[model]\nfile = "deck.inp"\nunits = "mm-N"\n{gauge}')
    )

    def volumes(model):
        (block,) = model.blocks
        rule = block.shape.rule(2)
        slopes = block.shape.gradients(rule.points) @ model.coordinates[block.nodes][:, None]
        return np.linalg.det(slopes) * rule.weights

    meshes = remesh(setup.part, setup.search, setup.damage, np.array([33, 15, 8.0]), 20)
    intact, holed = (volumes(submodel.model) for submodel in meshes)
    assert intact.min() > 0
    assert intact.sum() - holed.sum() == pytest.approx(np.pi * 10**2 * 8, rel=0.01)


def test_sites_of_a_trough_lie_on_the_gauges_face_and_are_all_mapped(tmp_path):
    def trough(u, v):
        return 100 * u, 30 * np.sin(4.7 * v), 30 * np.cos(4.7 * v)

    mesh = Grid("S8R", (4, 18), trough)
    deck = mesh.text(Root=mesh.at(u=0)) + mesh.section(2) + STEEL + "*Boundary\nRoot, 1, 6\n"
    gauge = '[[gauges.single]]\nname = "A"\nposition = [50, 31, 0]\ndirection = [1, 0, 0]'
    setup = strainwise.prepare(
        write_study(tmp_path, deck, f'[model]\nfile = "deck.inp"\nunits = "mm-N"\n{gauge}')
    )
    library = search_sites(setup.part, setup.gauges, setup.search, (10, 20))
    assert np.hypot(*library.sites[:, 1:].T) == pytest.approx(31, abs=0.01)
    colours = ScalarMappable(Normalize(0, 1))
    with mock.patch.object(View, "sites") as drawn:
        assert _sides(vars(library), library.areas, colours, "mm")
    assert sum(len(call.args[1]) for call in drawn.call_args_list) == len(library.sites)
    assert drawn.call_count == 4
