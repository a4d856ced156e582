"""Layered solids and continuum shells against laminate theory, CalculiX and ordinary shells."""

from dataclasses import replace

import numpy as np
import pytest

from decks import Grid, box, in_calculix, isotropic, solve, step
from strainwise.errors import InputError
from strainwise.gauges import Gauge, mount
from strainwise.mechanics.sensitivity import modulus_sensitivities
from strainwise.model import Forces, LoadCase, read_model
from strainwise.solver import Outputs, get_solver

E1, E2, NU, G12, ALPHA = 140000.0, 10000.0, 0.3, 5000.0, (1e-6, 3e-5)
CARBON = f"""*Material, name=M
*Elastic, type=ENGINEERING CONSTANTS
{E1}, {E2}, {E2}, {NU}, {NU}, 0.45, {G12}, {G12}
3450.
*Density
1.6e-6
*Expansion, type=ORTHO
{ALPHA[0]}, {ALPHA[1]}, {ALPHA[1]}
"""
MESHES = {"SC8R": "C3D8", "SC6R": "C3D6"}
KINDS = ["SC8R", "SC6R", "C3D8R", "C3D8I", "C3D20R", "C3D20"]


def deck(kind, grid, angles, options="", material=CARBON, **node_sets):
    keyword = "Shell" if kind in MESHES else "Solid"
    mesh = grid.text(**node_sets).replace(f"type={grid.kind}", f"type={kind}")
    plies = "".join(f"7., 3, M, {angle}, Ply-{i}\n" for i, angle in enumerate(angles))
    return f"{mesh}*{keyword} Section, elset=All, composite{options}\n{plies}{material}"


def laminate_theory(angles, thickness):
    """The ABD matrix, the thermal forces, and each ply's strain rotation."""
    reduced = np.linalg.inv([[1 / E1, -NU / E1, 0], [-NU / E1, 1 / E2, 0], [0, 0, 1 / G12]])
    z = np.linspace(-thickness / 2, thickness / 2, len(angles) + 1)
    abd, thermal, turns = np.zeros((6, 6)), np.zeros(6), []
    for angle, low, high in zip(np.radians(angles), z, z[1:], strict=False):
        c, s = np.cos(angle), np.sin(angle)
        turn = np.array(
            [[c * c, s * s, c * s], [s * s, c * c, -c * s], [-2 * c * s, 2 * c * s, c * c - s * s]]
        )
        a, b, d = ((high**n - low**n) / n for n in (1, 2, 3))
        abd += np.kron([[a, b], [b, d]], turn.T @ reduced @ turn)
        thermal += np.kron([a, b], turn.T @ reduced @ [*ALPHA, 0])
        turns.append(turn)
    return abd, thermal, np.array(turns), reduced, z


@pytest.mark.parametrize("kind", KINDS)
def test_a_heated_unsymmetric_laminate_warps_as_laminate_theory_says(read, kind):
    angles, thickness = [0, 30, 90, -45], 0.4
    grid = box(MESHES.get(kind, kind), (4, 3, 1), (40, 30, thickness))
    a, b, c = (grid.at(*corner, 0)[0] + 1 for corner in [(0, 0), (1, 0), (0, 1)])
    loads = f"*Boundary\n{a}, 1, 3\n{b}, 2, 3\n{c}, 3\n*Temperature\nAll, 100.\n"
    model = read(deck(kind, grid, angles) + step(loads))
    results = get_solver().solve(model, model.steps, Outputs(plies=np.arange(model.element_count)))
    abd, thermal, turns, reduced, z = laminate_theory(angles, thickness)
    stretch, bend = np.linalg.solve(abd, 100 * thermal).reshape(2, 3)
    gauges = [Gauge("g", np.array([18.0, 14, thickness]), np.array([1.0, 0, 0]))]
    reading = mount(model, gauges).read(results.displacements)[0, 0]
    # Solid plies share one thickness strain, which laminate theory leaves free.
    tolerance = 1e-6 if kind in MESHES else 0.02
    assert reading == pytest.approx(1e6 * (stretch + z[-1] * bend)[0], rel=tolerance)
    faces = np.column_stack([z[:-1], z[1:]])[..., None]
    strain = (stretch + faces * bend) @ turns.swapaxes(1, 2) - 100 * np.array([*ALPHA, 0])
    (plies,) = results.plies
    for ours, theirs in [(plies.strain, strain), (plies.stress, strain @ reduced)]:
        assert np.abs(ours[0][..., [0, 1, 3]] - theirs).max() < tolerance * np.abs(theirs).max()


@pytest.mark.parametrize("slenderness", [20, 1000])
@pytest.mark.parametrize("kind", ["SC8R", "SC6R", "C3D8", "C3D20R"])
def test_a_cross_ply_plate_does_not_lock(read, kind, slenderness):
    angles, thickness, count = [0, 90, 90, 0], 100 / slenderness, 12

    def skewed(u, v, w):
        shift = 3 * np.sin(np.pi * u) * np.sin(np.pi * v)
        return 50 * u + shift, 50 * v - shift, thickness * w

    grid = Grid(MESHES.get(kind, kind), (count, count, 1), skewed)
    sets = {"X0": grid.at(u=0), "Y0": grid.at(v=0), "X1": grid.at(u=1), "Y1": grid.at(v=1)}
    loads = "*Boundary\nX0, 2, 3\nY0, 1\nY0, 3\nX1, 1\nY1, 2\n*Dload\nAll, P1, 1e-3\n"
    ours = solve(read(deck(kind, grid, angles, **sets) + step(loads)))[grid.at(1, 1), 2].mean()
    d = laminate_theory(angles, thickness)[0][3:, 3:]
    m, n = np.meshgrid(*[np.arange(1, 40, 2)] * 2)
    stiffness = d[0, 0] * m**4 + 2 * (d[0, 1] + 2 * d[2, 2]) * (m * n) ** 2 + d[1, 1] * n**4
    navier = np.sum(16e-3 * 100**4 / np.pi**6 * (-1) ** ((m + n) // 2 - 1) / (m * n * stiffness))
    low, high = (0.98, 1.02) if slenderness == 1000 else (1.04, 1.14)  # shear adds to the thick one
    assert low < ours / navier < high


def test_a_curved_continuum_shell_passes_scordelis_lo(read):
    def roof(u, v, w):
        radius, angle = 25 + 0.25 * (w - 0.5), np.radians(40) * u
        return radius * np.sin(angle), 25 * v, radius * np.cos(angle)

    grid = Grid("C3D8", (16, 16, 1), roof)
    sets = {"Crown": grid.at(u=0), "Middle": grid.at(v=0), "End": grid.at(v=1)}
    loads = "*Boundary\nCrown, 1\nMiddle, 2\nEnd, 1\nEnd, 3\n*Dload\nAll, BZ, -360.\n"
    model = read(deck("SC8R", grid, [0], material=isotropic(4.32e8, 0), **sets) + step(loads))
    assert solve(model)[grid.at(1, 0), 2].mean() == pytest.approx(-0.3024, rel=0.02)


@pytest.mark.parametrize("kind", ["SC8R", "C3D8I", "C3D20R"])
def test_a_cantilever_agrees_with_a_brick_for_each_ply_in_calculix(read, ccx, tmp_path, kind):
    angles, size = [0, 45, -45, 90], (100, 20, 2)
    loads = "*Boundary\nRoot, 1, 3\n*Dload\nAll, GRAV, 9810., 0.6, 0., -0.8\n"
    grid = box(MESHES.get(kind, kind), (40, 8, 1), size)
    ours = solve(read(deck(kind, grid, angles, Root=grid.at(u=0)) + step(loads)))
    plies = box("C3D20R", (20, 4, 4), size)
    text = plies.text(Root=plies.at(u=0)) + CARBON
    for index, angle in enumerate(np.radians(angles)):
        c, s = np.cos(angle), np.sin(angle)
        text += f"*Elset, elset=P{index}, generate\n{index + 1}, {317 + index}, 4\n"
        text += f"*Orientation, name=O{index}\n{c:f}, {s:f}, 0., {-s:f}, {c:f}, 0.\n"
        text += f"*Solid Section, elset=P{index}, material=M, orientation=O{index}\n"
    (tmp_path / "deck.inp").write_text(
        f"{text}*Step\n*Static\n{loads}*Node Print, nset=All\nU\n*End Step\n"
    )
    theirs = in_calculix(ccx, tmp_path)
    for corner in [(1, 0, 1), (1, 1, 0)]:
        expected = theirs[plies.at(*corner)[0]]
        assert np.abs(ours[grid.at(*corner)[0], :3] - expected).max() < 0.02 * abs(expected[2])


TURNED_NODES = {
    "1": [0, 4, 5, 1, 3, 7, 6, 2],
    "2": [0, 3, 7, 4, 1, 2, 6, 5],
    "ORIENTATION": [4, 7, 6, 5, 0, 3, 2, 1],
}


@pytest.mark.parametrize("direction", TURNED_NODES)
def test_the_stack_direction_undoes_another_node_order(read, direction):
    grid = box("C3D8", (5, 2, 1), (50, 20, 1), jitter=0.2)
    axes = "*Distribution, name=D, location=ELEMENT, table=T\n, 1., 0., 0., 0., 1., 0.\n"
    axes += "3, 1., 1., 0., -1., 1., 0.\n*Orientation, name=O\nD\n3, 10.\n"
    loads = step("*Boundary\nRoot, 1, 3\n*Dload\nAll, GRAV, 9810., 0.6, 0., -0.8\n")

    def solved(stack):
        options = f", orientation=O, stack direction={stack}"
        model = read(deck("SC8R", grid, [0, 30, 90], options, Root=grid.at(u=0)) + axes + loads)
        return get_solver().solve(model, model.steps, Outputs(plies=np.arange(10)))

    upright = solved("3")
    grid.cells = grid.cells[:, TURNED_NODES[direction]]
    turned = solved(direction)
    assert turned.displacements == pytest.approx(upright.displacements, abs=1e-7)
    assert turned.plies[0].stress == pytest.approx(upright.plies[0].stress, abs=1e-5)


def test_the_material_at_a_point_is_that_of_its_ply(read):
    model = read(deck("SC8R", box("C3D8", (3, 1, 1), (3, 1, 1)), [0, 30, 90]))
    natural = np.array([[0, 0, -0.5], [0.9, 0, 0], [0, 0, 0.5]])
    materials, axes = model.blocks[0].materials_at(model.coordinates, natural)
    assert [material.name for material in materials] == ["M"] * 3
    assert axes[:, 0] == pytest.approx(np.array([[1, 0, 0], [0.75**0.5, 0.5, 0], [0, 1, 0]]))


@pytest.mark.parametrize("kind", ["SC8R", "C3D8I"])
def test_sensitivities_equal_finite_differences(read, kind):
    grid = box("C3D8", (6, 2, 1), (60, 20, 1))
    loads = step("*Boundary\nRoot, 1, 3\n*Dload\nAll, P1, 0.01\n")
    model = read(deck(kind, grid, [0, 45, 90], Root=grid.at(u=0)) + loads)
    rows = mount(model, [Gauge("g", np.array([20.0, 10, 1]), np.array([1.0, 0, 0]))]).rows
    pull = LoadCase("", model.steps[0].supports, Forces.from_vector(rows.toarray()))
    real, reciprocal = solve(model), solve(replace(model, steps=(pull,)))
    rise = np.zeros((1, model.node_count))
    slopes = modulus_sensitivities(model, reciprocal[None], real[None], rise)
    for number, factors in enumerate(1 + 1e-3 * np.eye(6)):
        changed = solve(model.with_materials(lambda material, f=factors: material.scaled(f)))
        slope = (rows @ (changed - real).ravel())[0] / 1e-3
        assert slopes["M", number][0, 0] == pytest.approx(slope, rel=0.01, abs=0.1)


def test_the_real_stringer_has_its_symmetric_layups(shared, tmp_path):
    real = shared / "real-files/abaqus"
    names = [
        "part-composite-layup/inc_part_upperstringer13.inp",
        "submodel-includes-partial/bulk/inc_materials.inp",
    ]
    (tmp_path / "deck.inp").write_text("".join(f"*Include, input={real / n}\n" for n in names))
    model = read_model(tmp_path / "deck.inp")
    assert not model.unsupported
    assert {block.type for block in model.blocks} == {"SC8R", "SC6R"}
    angles = [ply.angle for ply in model.blocks[0].section.plies]
    assert angles == angles[::-1]
    matrix = get_solver().stiffness(model).matrix
    turning = np.cross([1.0, 2, 3], model.coordinates - model.coordinates[0]).ravel()
    assert np.abs(matrix @ turning).max() < 1e-10 * abs(matrix).max() * model.extent


def test_solid_axes_off_the_layers_are_refused_by_name(read):
    text = deck("C3D8", box("C3D8", (1, 1, 1), (1, 1, 1)), [0, 90], ", stack direction=1")
    with pytest.raises(InputError, match="3-axis off the stack direction"):
        get_solver().stiffness(read(text))
