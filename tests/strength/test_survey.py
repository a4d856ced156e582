"""The search for the critical point, and footprints, on plates."""

import numpy as np
import pytest

from strainwise.examples.deck_text import Lattice
from strainwise.model import (
    Block,
    Forces,
    LoadCase,
    Material,
    Model,
    Ply,
    ShellSection,
    Strengths,
    Supports,
    node_dofs,
    with_directors,
)
from strainwise.model.shapes import QUAD4
from strainwise.model.strengths import limits
from strainwise.solver.builtin import BuiltinSolver
from strainwise.strength import Criteria, Sums, Survey, footprints, survey, with_footprints

UD = Material.from_constants("UD", [121e3, 8600, 8600], [0.27, 0.27, 0.4], [4700, 4700, 3100])
STEEL = Material.from_modulus("Steel", 200e3, 0.3)
LIMITS = Strengths(
    limits([2231, 29], [1082, 100], [60, 60, 32]), limits([0.0167, 0.0032], [0.0108, 0.0192])
)


def plate(lines, plies):
    lattice = Lattice(lines, lines, np.zeros(1))
    block = Block(
        "S4", QUAD4, lattice.cells, np.arange(len(lattice.cells)) + 1, ShellSection(plies)
    )
    return with_directors(Model.from_mesh(lattice.points, [block]))


def pushed(model, node, held, axis=2):
    return LoadCase(
        "push", Supports.on(held.ravel()), Forces(np.array([6 * node + axis]), np.ones(1))
    )


@pytest.mark.parametrize("job_bytes", [1e9, 1e6])
@pytest.mark.parametrize("names", [("max-stress", "max-strain", "tsai-wu"), ("hashin",)])
def test_discarding_points_changes_nothing(monkeypatch, names, job_bytes):
    monkeypatch.setattr(survey, "_JOB_BYTES", job_bytes)
    rng = np.random.default_rng(0)
    model = plate(np.linspace(0, 100, 13), tuple(Ply(0.5, UD, a) for a in (0, 45, 90, -30)))
    held = node_dofs(np.flatnonzero(model.coordinates[:, 0] == 0))
    cases = [pushed(model, node, held) for node in rng.choice(model.node_count, 10)]
    criteria, elements = Criteria.of(UD, LIMITS, names, shell=True), np.arange(model.element_count)
    found = Survey(BuiltinSolver(), model, cases, {("UD", True): criteria}, elements)
    states = Sums(rng.integers(10, size=(150, 2)), rng.normal(size=(150, 2)))
    margins = found.margins(states)
    everywhere = criteria.isf(states.of(found.points(elements).stress))
    assert margins.isf == pytest.approx(everywhere.max(axis=1), rel=1e-10)
    assert criteria.isf(margins.stress) == pytest.approx(margins.isf)
    assert len(margins.points) < found.point_count


def test_a_footprint_keeps_force_and_line_of_action_even_at_a_corner():
    model = plate(np.linspace(0, 20, 11), (Ply(1, STEEL),))
    nodes = np.array([0, 5, 60])
    shares = footprints(model, nodes, 9.0)
    assert shares.sum(axis=1) == pytest.approx(1)
    assert shares @ model.coordinates == pytest.approx(model.coordinates[nodes], abs=1e-9)
    assert shares[[2]].max() < 0.1


def test_stress_under_a_footprint_converges_to_plate_theory():
    """Timoshenko: a simply supported square plate under a central disc of radius c has the moment
    P / 4π ((1 + ν) ln(2a / πc) + 1 - 0.565). Under a point force it grows without limit."""
    criteria = Criteria.of(STEEL, Strengths(limits([1, 1], [1, 1])), ["max-stress"], shell=True)
    results = {}
    for inner in (8, 16):
        half = np.concatenate([np.linspace(0, 6, inner + 1), np.geomspace(6, 50, 11)[1:]])
        model = plate(np.concatenate([-half[:0:-1], half]), (Ply(0.5, STEEL),))
        held = node_dofs(np.flatnonzero(np.abs(model.coordinates).max(axis=1) > 49.9), 3)
        case = pushed(model, model.node_count // 2, held)
        cases = [case, with_footprints(model, case, 10.0)]
        found = Survey(
            BuiltinSolver(),
            model,
            cases,
            {("Steel", True): criteria},
            np.arange(model.element_count),
        )
        results[inner] = found.margins(Sums.each(2)).isf
    moment = (1.3 * np.log(200 / np.pi / 5) + 1 - 0.565) / (4 * np.pi)
    assert [results[8][1], results[16][1]] == pytest.approx([6 * moment / 0.5**2] * 2, rel=0.02)
    assert results[16][0] > 1.1 * results[8][0] > 1.4 * results[8][1]


def test_distributed_forces_are_left_alone():
    model = plate(np.linspace(0, 20, 5), (Ply(1, STEEL),))
    case = LoadCase("edge", Supports.on([0]), Forces(6 * np.arange(5), np.ones(5)))
    assert with_footprints(model, case, 8.0) is case
