import re

import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

import strainwise
from ansys_decks import CUBE, PULL, STRETCH
from strainwise.errors import InputError
from strainwise.model import read_model
from strainwise.model.elements import nodal_shares
from strainwise.solver import get_solver

COUNTS = {
    "beam-full/HexBeam.cdb": (321, 40),
    "cdb-dialects/all_solid_cells.cdb": (52, 4),
    "cdb-dialects/etblock.cdb": (4, 1),
    "class40/class40.cdb": (4147, 4083),
    "composite-assembly/ds.dat": (30, 17),
    "flat-plate/flat_plate_input.dat": (81, 72),
    "flat-plate/minimal_plate.cdb": (18, 27),
    "flat-plate/solid_mesh.cdb": (567, 384),
    "layered-shell-cdb-rst/linear_shell_with_MAPDL_sections.cdb": (6, 3),
    "shell281-static/ds.dat": (8, 1),
    "solid-dsdat-rst/ds.dat": (2720, 675),
    "submodel-pair/global.cdb": (3291, 580),
    "submodel-pair/local.cdb": (4536, 2021),
}


def solved(model, step=0):
    return get_solver().solve(model, [model.steps[step]]).displacements[0]


def test_every_real_model_is_listed(real):
    found = {
        str(path.relative_to(real)) for end in ("cdb", "dat") for path in real.glob(f"*/*.{end}")
    }
    assert found == set(COUNTS)


@pytest.mark.parametrize("name", COUNTS)
def test_counts_and_coordinates_of_real_models(real, name):
    """The coordinates are checked by a pattern search that knows nothing of field widths."""
    facts, model = strainwise.inspect(real / name), read_model(real / name)
    assert (facts["nodes"], facts["elements"]) == COUNTS[name]
    block = re.split(r"(?im)^nblock.*\n.*\n", (real / name).read_text())[1]
    digits = 3 if re.search(r"E[+-]\d{3}", block[:200]) else 2
    rows = block.splitlines()[: model.node_count]
    points = {
        int(row.split()[0]): [
            *map(float, re.findall(rf"-?\d\d*\.\d*(?:[Ee][+-]\d{{{digits}}})?", row)),
            0,
            0,
        ][:3]
        for row in rows
    }
    np.testing.assert_array_equal(model.coordinates, [points[n] for n in model.node_labels])


def test_degenerate_solids(real):
    model = read_model(real / "cdb-dialects/all_solid_cells.cdb")
    shapes = {label: block.shape.name for block in model.blocks for label in block.labels}
    assert shapes == {2170: "hexahedron20", 4488: "wedge15", 4643: "hexahedron20", 4644: "tetra10"}
    for block in model.blocks:
        middles = model.coordinates[block.nodes[:, np.array(block.shape.edges)]].mean(axis=2)
        own = model.coordinates[block.nodes[:, len(block.shape.corners) :]]
        volume = nodal_shares(block.shape, model.coordinates[block.nodes]).sum(axis=1).min()
        assert np.abs(own - middles).max() < 0.1 * np.cbrt(volume)


def test_layup_offset_and_strengths_of_a_workbench_deck(real):
    section = read_model(real / "shell281-static/ds.dat").blocks[0].section
    assert ([ply.angle for ply in section.plies], section.offset) == ([0, 45, -45], -0.5)
    limits = section.materials[0].strengths.stress
    np.testing.assert_array_equal(limits[:, :2], [[8e8, 4.5e7], [7e8, 1.5e8]])


def test_a_workbench_force_keeps_its_size(real):
    model = read_model(real / "flat-plate/flat_plate_input.dat")
    total = model.steps[0].forces.vector(model.node_count).reshape(-1, 6).sum(axis=0)
    np.testing.assert_allclose(total, [0, -100, 0, 0, 0, 0], atol=1e-9)


def test_the_builtin_solver_names_what_it_lacks(real):
    model = read_model(real / "class40/class40.cdb")
    with pytest.raises(InputError, match=r"BEAM188 \(class40.cdb, line 68\)"):
        solved(model)


@pytest.mark.parametrize(
    ("load", "stretch"),
    [
        (PULL, STRETCH),
        ("F,TOP,FZ,1\n" + PULL, STRETCH),
        ("F,TOP,FZ,125\nFCUM,ADD\nF,TOP,FZ,125\n", STRETCH),
        ("SF,TOP,PRES,-10\n", STRETCH),
        ("SFE,1,6,PRES,,-10\n", STRETCH),
        (
            "SFEBLOCK,4,PRES,1,1\n(i9,i4,i4,6(pg16.9))\n"
            + f"{1:9}{6:4}{1:4}"
            + f"{-10.0:16}" * 4
            + "\nSFE,end,LOC,-1,\n",
            STRETCH,
        ),
        ("ET,2,154\nKEYOPT,2,11,2\nTYPE,2\nE,5,6,7,8\nSFE,2,5,PRES,,10,0,0,3\n", STRETCH),
        ("ET,2,154\nTYPE,2\nE,8,7,6,5\nSFE,2,1,PRES,,10\n", STRETCH),
        ("ACEL,0,0,9810\n", -8e-9 * 9810 * 50 / 2e5),
        (
            "*DIM,ramp,TABLE,2,1,1,TIME\nramp(1,0,1)=0\nramp(2,0,1)=2\nramp(2,1,1)=500\n"
            "TIME,1\nF,TOP,FZ,%ramp%\n",
            STRETCH,
        ),
        ("LOCAL,11,0,,,,,90\nNROTAT,TOP\nF,TOP,FY,250\n", STRETCH),
        ("CP,1,UZ,TOP\nF,5,FZ,1000\n", STRETCH),
        ("N,9,5,5,30\nET,2,21\nTYPE,2\nE,9\nCERIG,9,TOP,UXYZ\nF,9,FZ,1000\n", STRETCH),
        (
            "*IF,side,GT,20,THEN\nF,TOP,FZ,1\n*ELSEIF,side,EQ,10\n"
            + PULL
            + "*ELSE\nOMEGA,1\n*ENDIF\n",
            STRETCH,
        ),
        ("TREF,20\nBFUNIF,TEMP,70\nDDELE,2,UX\nDDELE,3,UX\nDDELE,3,UY\nDDELE,4,UY\n", 5e-3),
    ],
)
def test_loads_against_closed_forms(read, load, stretch):
    np.testing.assert_allclose(solved(read(CUBE + load, "cube.cdb"))[4:8, 2], stretch, rtol=1e-9)


def test_loads_persist_from_step_to_step(read):
    model = read(
        CUBE + "/SOLU\n" + PULL + "SOLVE\nSF,TOP,PRES,-10\nSOLVE\nFDELE,ALL\nSOLVE\n", "a.dat"
    )
    found = [solved(model, step)[4, 2] / STRETCH for step in range(3)]
    np.testing.assert_allclose(found, [1, 2, 1])


def test_both_poisson_conventions(read):
    moduli = "MP,EX,2,100 $ MP,EY,2,10 $ MP,EZ,2,20 $ MP,GXY,2,5 $ MP,GYZ,2,3 $ MP,GXZ,2,4\n"
    moduli += "EMODIF,1,MAT,2\n"
    major = read(CUBE + moduli + "MP,PRXY,2,.3 $ MP,PRXZ,2,.2 $ MP,PRYZ,2,.1\n", "a.cdb")
    minor = read(CUBE + moduli + "MP,NUXY,2,.03 $ MP,NUXZ,2,.04 $ MP,NUYZ,2,.2\n", "b.cdb")
    np.testing.assert_allclose(major.materials[0].compliance, minor.materials[0].compliance)
    np.testing.assert_allclose(np.diag(major.materials[0].compliance)[3:], [1 / 5, 1 / 4, 1 / 3])


@pytest.mark.parametrize(
    ("text", "name"),
    [
        ("TB,BISO,1\nTBDATA,1,200,0\n", "TB BISO"),
        ("NLGEOM,ON\n", "NLGEOM ON"),
        ("OMEGA,0,0,5\n", "OMEGA"),
        ("KEYOPT,1,6,1\n", r"KEYOPT\(6\)=1"),
        ("RBE3,1,ALL,TOP\n", "RBE3"),
        ("CE,1,0.5,5,UX,1\n", "constant term"),
        ("*DO,i,5,8\nF,i,FX,1\n*ENDDO\n", r"\*DO"),
        ("*GET,n,NODE,,COUNT\nF,5,FX,n\n", "computed value N"),
        ("SFE,1,6,PRES,,1,2,3,4\n", "varies over the face"),
        ("MPTEMP,1,0,100\nMPDATA,EX,1,1,2e5,1e5\n", "EX that depends on temperature"),
        ("ANTYPE,MODAL\n", "ANTYPE MODAL"),
        ("MYMACRO,1\n", "MYMACRO"),
    ],
)
def test_nothing_that_changes_the_answer_is_ignored(read, text, name):
    with pytest.raises(InputError, match=rf"{name}.* \(cube.cdb, line \d+\)"):
        solved(read(CUBE + PULL + text, "cube.cdb"))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "no nodes"),
        (CUBE + "D,99,UX\n", "line 11, D: there is no node 99"),
        (CUBE + "F,5,FX,1O\n", "line 11, F: '1O' is neither"),
        (CUBE + "E,1,2,3,4,5,6,7,99\n", "uses node 99"),
        (CUBE + "MP,PRXY,1,0.7\n", "material 1 is unstable"),
        (CUBE + "/INPUT,other,inp\n", "there is no file"),
        ("/INPUT,bad,cdb\n", "include each other"),
        (CUBE + "*IF,1,EQ,1,THEN\n", r"\*ENDIF is missing"),
    ],
)
def test_bad_input(read, text, message):
    with pytest.raises(InputError, match=message):
        read(text, "bad.cdb")


def test_a_file_that_is_cut_short(real, read):
    with pytest.raises(InputError, match=r"EBLOCK: .*(the file again|cut short)"):
        read((real / "beam-full/HexBeam.cdb").read_text().partition("CMBLOCK")[0][:-500], "cut.cdb")


def test_files_as_users_save_them(read, tmp_path):
    (tmp_path / "load.inp").write_text(PULL)
    text = "\ufeff" + (CUBE + "/title,5 $ ! not a command\n/input,load,inp ! Last\n").lower()
    model = read(text.replace("\n", "\r\n").replace(",", " , "), "CUBE.CDB")
    np.testing.assert_allclose(solved(model)[4:, 2], STRETCH)


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture], max_examples=80)
@given(st.integers(0, 10**6), st.integers(0, 40), st.text("0123456789,.-e $!(%*\n", max_size=3))
def test_a_damaged_file_is_read_or_refused(real, read, place, length, filler):
    text = (real / "composite-assembly/ds.dat").read_text()
    place %= len(text)
    try:
        assert read(text[:place] + filler + text[place + length :], "ds.dat").node_count
    except InputError as error:
        assert "ds.dat" in str(error)
