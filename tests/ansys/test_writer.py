"""What is written and read again must solve alike."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.spatial.transform import Rotation

from ansys_decks import CUBE, PULL
from strainwise.errors import InputError
from strainwise.model import (
    Block,
    BodyForce,
    Faces,
    Forces,
    Formulation,
    LayeredSection,
    LoadCase,
    Model,
    Orientation,
    Pressure,
    SolidSection,
    Supports,
    node_dofs,
    read_model,
    shapes,
    with_directors,
)
from strainwise.solver import Outputs, get_solver
from strainwise.solver.specimens import laminate
from strainwise_ansys import read_cdb, write_cdb

SHELLS = [shapes.TRI3, shapes.TRI6, shapes.QUAD4, shapes.QUAD8]
SOLIDS = [shapes.TET4, shapes.TET10, shapes.WEDGE6, shapes.WEDGE15, shapes.HEX8, shapes.HEX20]
KINDS = [
    *((shape, 0) for shape in SHELLS + SOLIDS),
    (shapes.HEX8, 1),
    (shapes.HEX8, -2),
    (shapes.WEDGE6, -3),
    (shapes.HEX20, 3),
]


def one_element(shape, stack, rng):
    """A turned element with turned axes, held on one side, under every kind of load."""
    turn, axes, skew = Rotation.random(3, rng=rng).as_matrix()
    points = np.pad(shape.nodes, ((0, 0), (0, 3 - shape.dimension))) * [9, 7, 5] @ turn
    shell, layup = shape.dimension == 2, laminate()
    layup = layup.with_materials(
        lambda m: replace(m, density=1e-3, expansion=np.array([1, 2, 3, 0, 0, 0]) * 1e-6)
    )
    section = (
        layup
        if shell
        else LayeredSection(layup.plies, stack)
        if stack
        else SolidSection(layup.materials[0].in_axes(axes))
    )
    if isinstance(section, SolidSection):
        section = SolidSection(replace(section.material, expansion=layup.materials[0].expansion))
    formulation = Formulation.INCOMPATIBLE if shape is shapes.HEX8 else Formulation.FULL
    formulation = Formulation.REDUCED if stack else formulation
    block = Block(
        "",
        shape,
        np.arange(len(points))[None],
        np.array([7]),
        section,
        "",
        formulation,
        Orientation(axes),
    )
    model = with_directors(Model.from_mesh(points, [block]))
    root = (
        shape.side(0)[1] if shell else np.arange(max(len(points) - 2, 3))
    )  # one element has loose modes
    held = node_dofs(root, block.dofs_per_node).ravel()
    tip = np.setdiff1d(np.arange(len(points)), root)[0]
    supports = Supports.on(held, 1e-4 * rng.normal(size=len(held))) + Supports(
        np.array([6 * tip]), np.array([1e-3]), skew[:1]
    )
    count = 2 if shell else len(shape.sides)
    case = LoadCase(
        "Every load",
        supports,
        Forces(6 * tip + np.arange(3), rng.normal(size=3)),
        Pressure(Faces(np.zeros(count, dtype=int), np.arange(count)), rng.normal(size=count)),
        (
            BodyForce(np.array([0]), rng.normal(size=3), per_mass=True),
            BodyForce(np.array([0]), np.ones(3)),
        ),
        rng.normal(size=len(points)),
    )
    return replace(model, steps=(case, LoadCase("None", supports[:-1])))


def assert_alike(found, right, tolerance):
    assert np.abs(found - right).max() <= tolerance * np.abs(right).max()


@pytest.mark.parametrize(("shape", "stack"), KINDS, ids=lambda v: getattr(v, "name", v))
@settings(max_examples=2, phases=["generate"])
@given(seed=st.integers(0, 10**6))
def test_round_trip(tmp_path_factory, shape, stack, seed):
    model, path = (
        one_element(shape, stack, np.random.default_rng(seed)),
        tmp_path_factory.mktemp("w") / "a.cdb",
    )
    write_cdb(model, path)
    again = read_cdb(path)
    assert [step.name for step in again.steps] == ["Every load", "None"]
    right, found = (
        get_solver().solve(m, m.steps, Outputs(plies=np.array([0]))) for m in (model, again)
    )
    assert_alike(found.displacements, right.displacements, 1e-7)
    assert_alike(found.plies[0].stress, right.plies[0].stress, 1e-7)


@pytest.mark.parametrize(("shape", "stack"), KINDS, ids=lambda v: getattr(v, "name", v))
def test_through_mapdl(solver, shape, stack):
    model, outputs = (
        one_element(shape, stack, np.random.default_rng(1)),
        Outputs(True, np.array([0])),
    )
    right, found = (each.solve(model, model.steps, outputs) for each in (get_solver(), solver))
    assert_alike(found.displacements, right.displacements, 1e-7)
    assert_alike(np.concatenate(found.reactions), np.concatenate(right.reactions), 1e-7)
    assert_alike(found.plies[0].strain, right.plies[0].strain, 1e-5)
    assert_alike(found.plies[0].stress, right.plies[0].stress, 1e-5)


def test_names_stay_text_and_come_back(read, tmp_path):
    model, members = read(CUBE + PULL, "cube.cdb"), np.array([0])
    sets = {"Part-1.Top": members, "part_1_top": members, "all": members, "x\n/SYS,rm $ a": members}
    step = replace(model.steps[0], name="a\n/CLEAR $ /EXIT")
    write_cdb(
        replace(model, node_sets=sets, element_sets={"all": members}, steps=(step,)),
        tmp_path / "a.cdb",
    )
    again = read_cdb(tmp_path / "a.cdb")
    assert list(again.node_sets)[:3] == list(sets)[:3] and list(again.element_sets) == ["all"]
    assert len(again.steps) == 1 and len(again.node_sets) == 4
    assert not any(
        line.startswith(("/SYS", "/CLEAR")) or "$" in line for line in (tmp_path / "a.cdb").open()
    )


def test_strengths_come_back(real, tmp_path):
    model = read_model(real / "composite-assembly/ds.dat")
    write_cdb(model, tmp_path / "a.cdb")
    for old, new in zip(model.materials, read_cdb(tmp_path / "a.cdb").materials, strict=True):
        np.testing.assert_array_equal(new.strengths.stress, old.strengths.stress)
        np.testing.assert_array_equal(new.strengths.strain, old.strengths.strain)
        assert new.strengths.coupling == old.strengths.coupling


def test_nothing_is_lost_in_writing(read, tmp_path):
    with pytest.raises(InputError, match="without losing: TB BISO"):
        write_cdb(read(CUBE + "TB,BISO,1\n", "cube.cdb"), tmp_path / "a.cdb")
