"""Signatures against closed forms, and against damage that is really meshed."""

import numpy as np
import pytest

import strainwise
from parts import plate, sandwich, sandwich_study, write_study
from strainwise.damage import DamageType, damage_library, force_response, reading_changes, remesh
from strainwise.damage.polarisation import Polarisation
from strainwise.damage.stack import Stack
from strainwise.model import Material, Ply, ShellSection

PLATE_STUDY = """[model]
file = "deck.inp"
units = "mm-N"
[region]
box = [[{0}, 130, -1], [{1}, 270, 2]]
[objective]
step = "Load"
[[gauges.grid]]
name = "G"
position = [{2}, 200, {3}]
direction = [0, 1, 0]
counts = [2, 2]
pitches = [[50, 0, 0], [0, 50, 0]]
length = 6
width = 2
[damage]
diameter = [5, 12]
"""


@pytest.mark.parametrize(("kind", "left"), [("hole", 0.0), ("impact", 0.5)])
def test_polarisation_of_an_isotropic_sheet_is_eshelbys(kind, left):
    wall = ShellSection((Ply(1.0, Material.from_modulus("M", 70000, 0.3)),))
    membrane = Polarisation(DamageType(kind, 0.5), Stack(wall), (8, 8), 6).at(8)[:3, :3]
    eshelby = np.array([1.3 / 2, 2.7 / 4, 2.7 / 4])
    assert np.linalg.eigvalsh(membrane) == pytest.approx(
        (1 - left) / (1 - (1 - left) * eshelby), rel=0.015
    )


def kirsch(gauges, centre, diameter):
    """The change of the strain along y beside a hole in an infinite sheet at 1000 microstrain."""
    changes = []
    for gauge in gauges:
        x, y = np.meshgrid(
            *(
                gauge.position[i] - centre[i] + h * np.linspace(-0.975, 0.975, 40)
                for i, h in enumerate((1, 3))
            )
        )
        near, turn = diameter**2 / 4 / (x * x + y * y), np.arctan2(x, y)
        along = -near * (1.5 * np.cos(2 * turn) + np.cos(4 * turn)) + 1.5 * near**2 * np.cos(
            4 * turn
        )
        across = -near * (0.5 * np.cos(2 * turn) - np.cos(4 * turn)) - 1.5 * near**2 * np.cos(
            4 * turn
        )
        changes.append(1000 * np.mean(along - 0.3 * across))
    return np.array(changes)


def both_ways(setup, centre, diameter):
    """The objective step's signature by reanalysis, and from a remeshed model."""
    whole, local = setup.part.solve([setup.objective])
    library = damage_library(
        setup.part, setup.gauges, local, setup.search, setup.damage, setup.diameters
    )
    meshes = remesh(setup.part, setup.search, setup.damage, np.array(centre), diameter)
    meshed = reading_changes(
        setup.part, setup.gauges, meshes, [setup.objective], whole.displacements
    )[0]
    return library.at(np.array([centre]), np.array([diameter]))[0, :, 0], meshed


def miss(ours, theirs):
    return np.linalg.norm(ours - theirs) / np.linalg.norm(theirs)


@pytest.mark.parametrize(("kind", "face"), [("S4R", 0.5), ("C3D8I", 1)])
def test_a_hole_in_a_sheet_gives_kirschs_field(tmp_path, kind, face):
    setup = strainwise.prepare(
        write_study(tmp_path, plate(kind), PLATE_STUDY.format(130, 270, 200, face))
    )
    centre = [221.3, 204.4, face]
    exact = kirsch(setup.gauges, centre, 8)
    reanalysed, meshed = both_ways(setup, centre, 8.0)
    assert miss(reanalysed, exact) < 0.05
    assert miss(meshed, exact) < 0.05


@pytest.mark.parametrize(("count", "refinement"), [(100, ""), (50, "element_size = 4.5\n")])
def test_on_a_fine_mesh_only_patches_around_the_gauges_are_refined(tmp_path, count, refinement):
    study = PLATE_STUDY.format(100, 300, 200, 0.5).replace(
        "[objective]", f"{refinement}[objective]"
    )
    setup = strainwise.prepare(write_study(tmp_path, plate(count=count), study))
    sizes, solve = [], setup.solver.solve
    setup.solver.solve = lambda model, *rest: sizes.append(model.extent) or solve(model, *rest)
    local = setup.part.solve([setup.objective])[1]
    library = damage_library(
        setup.part, setup.gauges, local, setup.search, setup.damage, setup.diameters
    )
    assert sizes[-1] < setup.submodel.model.extent
    for centre in ([221.3, 204.4, 0.5], [186, 180, 0.5], [145, 148, 0.5]):  # the last is outside
        found = library.at(np.array([centre]), np.array([8.0]))[0, :, 0]
        assert miss(found, kirsch(setup.gauges, centre, 8)) < (0.05 if centre[0] > 150 else 0.2)


def test_a_hole_near_a_free_edge(tmp_path):
    setup = strainwise.prepare(write_study(tmp_path, plate(), PLATE_STUDY.format(0, 120, 40, 0.5)))
    centre = [11.0, 198.0, 0.5]
    reanalysed, meshed = both_ways(setup, centre, 10.0)
    assert miss(kirsch(setup.gauges, centre, 10), meshed) > 0.1  # the edge matters here
    assert miss(reanalysed, meshed) < 0.05


@pytest.mark.parametrize(
    ("kind", "limit"), [("hole", 0.05), ("impact", 0.1), ("through-hole", 0.05), ("disbond", 0.1)]
)
def test_damage_in_a_sandwich(tmp_path, kind, limit):
    study = sandwich_study(extra=f'[damage]\nkind = "{kind}"\ndiameter = [10, 10]').replace(
        "[[0, 20,", "[[20, 20,"
    )
    deck = sandwich().replace("Inner, 3, 5\n", "").replace("Wind, P, 0.002", "Wind, P, 0")
    reanalysed, meshed = both_ways(
        strainwise.prepare(write_study(tmp_path, deck, study)), [66.3, 74.1, 8.5], 10.0
    )
    assert miss(reanalysed, meshed) < limit


def test_reciprocity_gives_the_same_change_as_a_forward_solve(tmp_path):
    setup = strainwise.prepare(
        write_study(tmp_path, plate(count=20), PLATE_STUDY.format(120, 280, 200, 0.5))
    )
    meshes = remesh(setup.part, setup.search, setup.damage, np.array([210, 195, 0.5]), 12)
    intact, damaged = (force_response(setup.part, setup.gauges, mesh) for mesh in meshes)
    forward = reading_changes(
        setup.part,
        setup.gauges,
        meshes,
        [setup.objective],
        setup.chain.solve_global([setup.objective]),
    )
    assert setup.objective.forces.vector(setup.model.node_count) @ (
        damaged - intact
    ) == pytest.approx(forward[0], rel=1e-6)
