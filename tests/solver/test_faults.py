"""A model that has no answer gets a message that says where and why."""

import numpy as np
import pytest

from decks import STEEL, box, solve, step
from strainwise.errors import InputError, SolverError

BLOCK = box("C3D8", (3, 2, 2), (30, 10, 10))
SOLID = BLOCK.text(Root=BLOCK.at(u=0), Hinge=BLOCK.at(0, None, 1)) + BLOCK.section()
HELD = "*Boundary\nRoot, 1, 3\n"


@pytest.mark.parametrize(
    ("loads", "message"),
    [
        ("", "under-constrained.*free to move rigidly"),
        ("*Boundary\nRoot, 1\nRoot, 3\n", "free to translate along y\\."),
        ("*Boundary\nHinge, 1, 3\n", r"turning about y through \(0, 5, 10\)"),
        (HELD + "*Cload\n30, 5, 1.\n", "node 30 in rotation about y, which no element resists"),
    ],
)
def test_loose_motions_and_lost_loads(read, loads, message):
    with pytest.raises(InputError, match=message):
        solve(read(SOLID + STEEL + step(loads)))


def test_the_loose_instance_is_named(read):
    instances = "".join(f"*Instance, name={n}, part=P\n*End Instance\n" for n in ("Held", "Lost"))
    text = f"*Part, name=P\n{SOLID}*End Part\n{instances}{STEEL}"
    with pytest.raises(InputError, match="under-constrained: Lost is free"):
        solve(read(text + step("*Boundary\nHeld.Root, 1, 3\n")))


def test_a_part_that_hangs_on_one_edge_is_found(read):
    flap = box("S4R", (2, 2), (20, 10), (30, 0, 10), first=101)
    text = SOLID + flap.text("Flap") + flap.section(1, "Flap") + STEEL + "*MPC\n"
    pairs = zip(flap.at(u=0) + 101, BLOCK.at(1, None, 1) + 1, strict=True)
    text += "".join(f"PIN, {own}, {other}\n" for own, other in pairs)
    with pytest.raises(InputError, match=r"turning about y through \(30, 5, 10\)"):
        solve(read(text + step(HELD)))


@pytest.mark.parametrize("scale", [1e-3, 1, 1e3])
def test_a_very_slender_shell_is_not_taken_for_loose_in_any_units(read, scale):
    strip = box("S4R", (100, 1), (1000 * scale, 10 * scale))
    text = strip.text(Root=strip.at(u=0), Tip=strip.at(u=1)) + strip.section(0.1 * scale)
    loads = step("*Boundary\nRoot, ENCASTRE\n*Cload\nTip, 3, 0.5\n")
    tip = solve(read(text + STEEL.replace("0.3", "0.") + loads))[:, 2].max()
    assert tip == pytest.approx(4e9 / (210000 * 10 * 0.1**3 * scale), rel=0.01)


def test_supports_that_contradict_each_other(read):
    text = SOLID + STEEL + "*MPC\nPIN, 29, 30\n"
    with pytest.raises(InputError, match=r"node (29|30) contradicts another support"):
        solve(read(text + step(HELD + "29, 1, 1, 0.1\n30, 1, 1, 0.2\n")))
    motion = solve(read(text + step(HELD + "29, 1, 1, 0.1\n30, 1, 1, 0.1\n")))
    assert motion[28:30, 0] == pytest.approx(0.1)


@pytest.mark.parametrize("kind", ["C3D4", "C3D6", "C3D8", "C3D8R", "C3D8I", "C3D20R"])
def test_a_mirrored_element_is_named(read, kind):
    grid = box(kind, (1, 1, 1), (1, 1, -1))
    with pytest.raises(InputError, match="element 1 is inverted"):
        solve(read(grid.text() + grid.section() + STEEL + step("")))


def test_gravity_needs_a_density(read):
    text = SOLID + "*Material, name=M\n*Elastic\n1., 0.\n"
    with pytest.raises(InputError, match="no material has a density"):
        solve(read(text + step(HELD + "*Dload\nAll, GRAV, 1., 0., 0., 1.\n")))


def test_a_model_with_every_node_prescribed(read):
    motion = solve(read(SOLID + STEEL + step("*Boundary\nAll, 1, 3, 0.5\n")))
    assert np.all(motion[:, :3] == 0.5)


def test_a_displacement_that_overflows_is_refused(read):
    with pytest.raises(InputError, match="too large to compute"), np.errstate(all="ignore"):
        solve(read(SOLID + STEEL + step("*Boundary\nRoot, 1, 3, 1e308\n")))


def test_running_out_of_memory_is_a_solver_error(read, monkeypatch):
    def exhausted(*_):
        raise MemoryError

    monkeypatch.setattr("strainwise.solver.builtin.solver.factorise", exhausted)
    with pytest.raises(SolverError, match="not enough memory to factorise 81 unknowns"):
        solve(read(SOLID + STEEL + step(HELD)))
