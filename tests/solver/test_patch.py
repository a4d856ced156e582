"""Distorted meshes must reproduce fields of constant strain exactly."""

import numpy as np
import pytest

from decks import SHELLS, SOLIDS, STEEL, Grid, box, solve, step
from strainwise.model.motion import rigid_motion
from strainwise.solver import get_solver

GRADIENT = 1e-3 * np.array([[1.0, 0.4, -0.3], [0.2, -0.7, 0.5], [0.6, 0.1, 0.9]])


@pytest.mark.parametrize("kind", SOLIDS)
def test_solid_patch(read, kind):
    grid = box(kind, (3, 3, 3), (3, 2, 1), jitter=0.15)
    exact = grid.points @ GRADIENT.T
    loads = grid.prescribe(grid.boundary, exact[grid.boundary])
    motion = solve(read(grid.text() + grid.section() + STEEL + step(loads)))
    assert motion[:, :3] == pytest.approx(exact, abs=1e-12)


@pytest.mark.parametrize("kind", SHELLS)
def test_shell_patch_in_membrane_and_bending(read, kind):
    grid = box(kind, (4, 3), (4, 3), jitter=0.2)
    x, y, _ = grid.points.T
    fields = [x + 0.3 * y, 0.7 * x - y, x * x + x * y - 0.5 * y * y, x - y, -2 * x - y, 0.2 + 0 * x]
    exact = 1e-3 * np.column_stack(fields)
    loads = grid.prescribe(grid.boundary, exact[grid.boundary])
    motion = solve(read(grid.text() + grid.section(0.05) + STEEL + step(loads)))
    assert motion == pytest.approx(exact, abs=1e-10)


@pytest.mark.parametrize("kind", SHELLS + SOLIDS)
def test_curved_mesh_has_exactly_the_six_rigid_motions(read, kind):
    def saddle(u, v, w=0):
        return 3 * u + v * v, 2 * v, u * u - u * v + w

    grid = Grid(kind, (3, 3, 2)[: 3 if kind in SOLIDS else 2], saddle)
    stiffness = get_solver().stiffness(read(grid.text() + grid.section(0.2) + STEEL))
    matrix = stiffness.matrix.toarray()
    rigid = rigid_motion(grid.points).reshape(-1, 6)[stiffness.dofs]
    assert np.abs(matrix @ rigid).max() < 1e-11 * matrix.max()
    eigenvalues = np.linalg.eigvalsh(matrix)
    assert np.sum(eigenvalues < 1e-11 * eigenvalues[-1]) == 6


@pytest.mark.parametrize("kind", SHELLS + SOLIDS)
def test_free_thermal_expansion(read, kind):
    grid = box(kind, (3, 3, 2), (3, 2, 1), jitter=0.15)
    held = "*Boundary\nX, XSYMM\nY, YSYMM\nZ, 3\n*Initial Conditions, type=TEMPERATURE\nAll, 20\n"
    sets = {"X": grid.at(u=0), "Y": grid.at(v=0), "Z": np.flatnonzero(grid.points[:, 2] == 0)}
    deck = grid.text(**sets) + grid.section(0.1) + STEEL + held + step("*Temperature\nAll, 70\n")
    assert solve(read(deck))[:, :3] == pytest.approx(50 * 1.2e-5 * grid.points, abs=1e-12)
