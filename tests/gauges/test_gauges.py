import json

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import strainwise
from decks import SHELLS, STEEL, box, isotropic, solve, step
from parts import sandwich, tube
from strainwise import Gauge, InputError, mount
from strainwise.gauges import grid, rosette
from strainwise.meshing import refine
from strainwise.model.motion import rigid_motion


def gauge(position, direction=(1, 0, 0), **options):
    return Gauge("G", np.array(position, dtype=float), np.array(direction, dtype=float), **options)


@pytest.mark.parametrize("kind", [*SHELLS, "C3D8I", "C3D20R", "C3D10"])
def test_cantilever_strain_between_element_centres(read, kind):
    """M z / EI varies by a tenth over one element, so an element's own value would not do."""
    beam = box(kind, (20, 4, 1), (200, 20, 2))
    tip = beam.at(u=1)
    deck = beam.text(Root=beam.at(u=0), Tip=tip) + beam.section(2) + isotropic(70000, 0)
    model = read(deck + step(f"*Boundary\nRoot, ENCASTRE\n*Cload\nTip, 3, {-4 / len(tip)}\n"))
    top = 1 if kind in SHELLS else 2
    gauges = [
        gauge((100.7, 9, top), length=6, width=2),
        gauge((100.7, 9, top - 2)),
        gauge((100.7, 9, top), angle=60),
    ]
    expected = 1e6 * 4 * 99.3 / (70000 * 20 * 2**2 / 6)
    assert mount(model, gauges).read(solve(model)[None])[0] == pytest.approx(
        expected * np.array([1, -1, 0.25]), rel=0.015
    )


@pytest.mark.parametrize("kind", SHELLS)
def test_pressurised_tube(read, kind):
    shell = tube(kind, (24, 20))
    sets = {"A": shell.at(u=0), "B": shell.at(v=0), "C": shell.at(v=1)}
    deck = (
        shell.text(**sets)
        + shell.section(1)
        + isotropic(70000, 0.3)
        + "*Boundary\nA, XSYMM\nB, YSYMM\nC, ZSYMM\n"
    )
    model = read(deck + step("*Dload\nAll, P, 0.7\n"))
    place = (90, 100.5 * np.sin(0.72), 100.5 * np.cos(0.72))
    legs = rosette(gauge(place, length=6, width=2))
    assert mount(model, legs).read(solve(model)[None])[0] == pytest.approx(
        [-300, 350, 1000], abs=12
    )


@given(
    st.floats(5, 195), st.floats(0.05, 1.5), st.floats(0, 180), st.sampled_from(["top", "bottom"])
)
def test_rigid_motion_reads_zero(curved, x, turn, angle, side):
    rows = mount(
        curved,
        [gauge((x, 100 * np.sin(turn), 100 * np.cos(turn)), length=5, angle=angle, side=side)],
    ).rows
    assert np.abs(rows @ rigid_motion(curved.coordinates).reshape(-1, 6)).max() < 1e-4


@pytest.fixture(scope="module")
def curved(tmp_path_factory):
    path, shell = tmp_path_factory.mktemp("tube") / "tube.inp", tube("S4R", (5, 8))
    path.write_text(shell.text() + shell.section(1) + STEEL)
    return strainwise.read_model(path)


def test_rosette_turns_anticlockwise_as_seen_from_outside(read):
    shell = box("S4R", (4, 4), (40, 40))
    model = read(shell.text() + shell.section(1) + STEEL)
    sheared = np.zeros((1, model.node_count, 6))
    sheared[0, :, 0] = 1e-3 * model.coordinates[:, 1]
    legs = [gauge((20, 20, z), angle=45) for z in (0.5, -0.5)]
    assert mount(model, legs).read(sheared)[0] == pytest.approx([500, -500])


def test_grid_is_numbered_along_the_first_pitch():
    gauges = grid(gauge((0, 0, 0)), (3, 2), np.array([[10, 0, 0], [0, 4, 0]]))
    assert [(g.name, *g.position[:2]) for g in gauges][1:4] == [
        ("G2", 0, -2),
        ("G3", 10, -2),
        ("G4", -10, 2),
    ]


@pytest.mark.parametrize(
    ("faulty", "message"),
    [
        (gauge((80, 60, 20.5)), r"is 12 away"),
        (gauge((167, 60, 8.5)), r"is 7 away"),
        (gauge((80, 60, 8.25)), "give it a side"),
        (gauge((80, 60, 8)), "bonded"),
        (gauge((80, 60, 8.5), (0, 0, 1)), "points out of the surface"),
    ],
)
def test_a_gauge_that_cannot_be_placed_is_named(read, faulty, message):
    with pytest.raises(InputError, match=f"Gauge 'G'.*{message}"):
        mount(read(sandwich()), [faulty])


def test_strains_match_the_solid_model_of_the_specimen(tab):
    truth = json.loads((tab / "truth.json").read_text())["reference_strains"]
    result = strainwise.strains(tab / "study.toml")
    assert result.readings[0] == pytest.approx(
        [truth[name] for name in result.gauges], abs=0.02 * max(truth.values())
    )


def test_a_gauge_over_a_change_of_mesh_size_stays_on_the_outer_face(read):
    block = box("C3D8", (4, 2, 1), (40, 20, 10))
    model = read(block.text() + block.section() + STEEL)
    fine = refine(model, lambda points, _: np.where(points[..., 0] < 15, 5.0, 20)).model
    mounted = mount(fine, [gauge((20, y, 10)) for y in (2.5, 5, 10)])
    assert mounted.axes[:, 2] == pytest.approx(np.tile([0, 0, 1], (3, 1)))
