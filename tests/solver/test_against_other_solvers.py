"""Real Abaqus output and CalculiX judge the built-in solver."""

import re

import numpy as np
import pytest
from scipy import sparse

from decks import STEEL, Grid, in_calculix, solve
from strainwise.errors import InputError
from strainwise.model import read_model
from strainwise.solver import Outputs, get_solver

ORTHOTROPIC = """*Orientation, name=Turned, system={system}
{points}
*Solid Section, elset=All, material=M, orientation=Turned
*Material, name=M
*Elastic, type=ENGINEERING CONSTANTS
120000., 9000., 11000., 0.3, 0.25, 0.4, 5000., 4500.
3500.
*Density
1.6e-6
*Expansion, type=ORTHO
1e-6, 3e-5, 2e-5
"""
SECTIONS = {
    "steel": "*Solid Section, elset=All, material=M\n" + STEEL,
    "turned": ORTHOTROPIC.format(system="RECTANGULAR", points="1., 1., 0.3, -1., 1., 0."),
    "wound": ORTHOTROPIC.format(system="CYLINDRICAL", points="0., 0., 0., 0., 0., 1."),
}


@pytest.mark.parametrize(
    "case", ["block-c3d4", "block-c3d8", "block-c3d10", "block-c3d20r", "rotor-c3d8"]
)
def test_stiffness_equals_abaqus(shared, case):
    folder = shared / "real-files/abaqus" / f"mtx-{case}"
    rows, columns, values = np.loadtxt(next(folder.glob("*.mtx"))).T
    theirs = sparse.csr_array((values, (rows.astype(int) - 1, columns.astype(int) - 1)))
    ours = get_solver().stiffness(read_model(next(folder.glob("*.inp")))).matrix
    assert abs(ours - theirs).max() < 1e-9 * abs(theirs).max()


def test_displacements_and_strains_equal_abaqus(shared):
    folder = shared / "real-files/abaqus/fil-hex-c3d8"
    records = "".join((folder / "hex_C3D8.fil").read_text().splitlines()).split("*")

    def table(key):
        chosen = [record for record in records if re.match(rf"I 1\dI {len(key)}{key}[ID]", record)]
        return np.array([re.findall(r"D(.{18})D(.{3})", record) for record in chosen], dtype=float)

    displacement, strain = (t[..., 0] * 10 ** t[..., 1] for t in (table("101"), table("21")))
    model = read_model(folder / "hex_C3D8.inp")
    results = get_solver().solve(model, model.steps, Outputs(plies=np.array([0])))
    assert results.displacements[0, :, :3] == pytest.approx(displacement, abs=1e-12)
    assert results.plies[0].strain[0, 0, 0, 0] == pytest.approx(strain.mean(axis=0), abs=1e-12)


def test_the_deck_that_abaqus_found_singular_is_under_constrained(shared):
    folder = shared / "real-files/abaqus/load-cases"
    assert "NUMERICAL SINGULARITY" in (folder / "0_RVE.msg").read_text(errors="replace")
    with pytest.raises(InputError, match="free to translate"):
        solve(read_model(folder / "0_RVE.inp"))


def arch(kind, counts=(8, 3, 2), **options):
    def shape(u, v, w):
        return (30 + 5 * v) * np.sin(u), (30 + 5 * v) * np.cos(u), 4 * w

    return Grid(kind, counts, shape, **options)


@pytest.mark.parametrize("section", SECTIONS)
@pytest.mark.parametrize("kind", ["C3D4", "C3D10", "C3D6", "C3D15", "C3D8I", "C3D20", "C3D20R"])
def test_solids_agree_with_calculix(read, ccx, tmp_path, kind, section):
    grid = arch(kind)
    deck = grid.text(Root=grid.at(u=0), Tip=grid.at(u=1), Edge=grid.at(0.5, 0)) + SECTIONS[section]
    deck += """*Initial Conditions, type=TEMPERATURE
All, 0.
*Transform, nset=Edge, type=C
0., 0., 0., 0., 0., 1.
*Step
*Static
*Boundary
Root, 1, 3
Edge, 1, 1, 0.01
*Cload
Tip, 3, 0.5
Tip, 1, -1.
*Dload
All, GRAV, 9810., 0., 0.6, -0.8
7, P2, 3.
30, P3, 5.
*Temperature
All, 15.
*Node Print, nset=All, global=YES
U
*End Step
"""
    ours = solve(read(deck))[:, :3]
    theirs = in_calculix(ccx, tmp_path)
    assert np.abs(ours - theirs).max() < 1e-3 * np.abs(theirs).max()


def test_tie_equation_and_rigid_body_agree_with_calculix(read, ccx, tmp_path):
    lower = Grid("C3D20R", (4, 2, 1), lambda u, v, w: (40 * u, 10 * v, 3 * w))
    upper = Grid("C3D20R", (7, 3, 1), lambda u, v, w: (4 + 30 * u, 10 * v, 3 + 2 * w), first=1001)
    tip, side = lower.at(u=1), lower.at(0.5, 0, 0)[0] + 1
    deck = lower.text("Lower", Root=lower.at(u=0), Tip=tip) + upper.text("Upper")
    deck += f"""*Node
9001, 45., 5., 0.
9002, 0., 0., 0.
*Nset, nset=All
Lower, Upper
*Elset, elset=All
Lower, Upper
*Surface, name=Below
Lower, S2
*Surface, name=Above
Upper, S1
*Tie, name=Bond, position tolerance=0.01
Above, Below
*Rigid Body, nset=Tip, ref node=9001, rot node=9002
*Equation
2
{side}, 3, 1., {lower.at(0.25, 1, 0)[0] + 1}, 3, -2.
{SECTIONS["steel"]}*Step
*Static
*Boundary
Root, 1, 3
*Cload
9001, 3, 50.
9001, 2, 80.
*Node Print, nset=All
U
*End Step
"""
    ours = solve(
        read(deck.replace("nset=Tip, ref node=9001, rot node=9002", "tie nset=Tip, ref node=9001"))
    )
    (tmp_path / "deck.inp").write_text(deck)
    theirs = in_calculix(ccx, tmp_path)
    assert np.abs(ours[:-2, :3] - theirs).max() < 1e-3 * np.abs(theirs).max()
