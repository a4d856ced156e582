"""The sandwich spoiler of the damage paper, in mm and N.

The paper gives the materials, layup, thicknesses, mesh sizes and the submodel's size. Its figure
of the layout is not to hand, so the fittings, region, gauges and loads are placed as
docs/method.md says. It is a half model, symmetric at x = 0.
"""

import numpy as np

from .deck_text import Lattice, lines, members, within

_DEPTH = 15.0
_AXES = "*Orientation, name=Span\n1., 0., 0., 0., 1., 0.\n3, 0.\n"
_LAYUP = lines(*(f"0.125, 3, Fabric, {angle}." for angle in (0, 45, -45, 0)))
_MATERIALS = """*Material, name=Fabric
*Elastic, type=LAMINA
22250., 20900., 0.15, 4500., 3500., 3500.
*Material, name=Honeycomb
*Elastic, type=ENGINEERING CONSTANTS
1., 1., 500., 0., 0., 0., 1., 66.
34.
"""
_METALS = """*Material, name=Aluminium
*Elastic
70000., 0.33
*Material, name=Steel
*Elastic
210000., 0.3
"""
_PART = """# The spoiler of the damage paper. All data are simulated.

[model]
file = "spoiler.inp"
units = "mm-N"

[region]
file = "spoiler-submodel.inp"  # an 8 mm mesh in the global 10 mm one

[gauges]
file = "gauges.csv"
noise = 2.0
drift = 3.0

[objective]
step = "Landing"
"""
_PAPER = """
# The paper's own method: varied eigenvectors, synthetic damage and its classifier.
[eigenvectors]
count = 650

[monitor]
detector = "classifier"
"""
_MONITOR = """
[[loads]]
nodes = "Inner-Pad"
direction = [0, 0, -1]
range = [50, 400]

[[loads]]
nodes = "Outer-Pad"
direction = [0, 0, -1]
range = [50, 400]

[damage]
kind = "hole"
elements = "Search"
diameter = [4, 25]

[monitor]
window = 20
false_alarm_rate = 0.01

# This table would also train the paper's classifier, and add its curves to the report.
# [classifier]
"""


def files() -> dict[str, str]:
    """The example's files by name."""
    gauges = [
        f"SG{3 * row + column + 1},{75 + 55 * column},{220 + 55 * row},{_DEPTH + 0.5},0,1,0,6,2"
        for row in range(3)
        for column in range(3)
    ]
    return {
        "spoiler.inp": _global_deck(),
        "spoiler-submodel.inp": _submodel_deck(),
        "gauges.csv": lines("name,x,y,z,dx,dy,dz,length,width", *gauges),
        "study.toml": _PART + _MONITOR,
        "paper.toml": _PART + _PAPER,
    }


def _sandwich(x: np.ndarray, y: np.ndarray, layers: int) -> tuple[dict[str, Lattice], str, str]:
    """The meshes, their parts, and the assembly's lines that bond the skins to the core."""
    meshes = {
        "Top": Lattice(x, y, np.array([_DEPTH])),
        "Bottom": Lattice(x, y, np.zeros(1)),
        "Core": Lattice(x, y, np.linspace(0, _DEPTH, layers + 1)),
    }
    parts = meshes["Core"].part(
        "Core", _AXES + "*Solid Section, elset=All, material=Honeycomb, orientation=Span\n,\n"
    )
    ties, level = "", meshes["Core"].centres[:, 2]
    for name, inner, face, layer in (
        ("Top", "SNEG", "S2", level.max()),
        ("Bottom", "SPOS", "S1", level.min()),
    ):
        section = f"*Shell Section, elset=All, composite, orientation=Span, offset={inner}\n"
        parts += meshes[name].part(name, _AXES + section + _LAYUP)
        ties += members("Elset", f"Core-{name}", "Core", np.isclose(level, layer)) + lines(
            f"*Surface, type=ELEMENT, name=Core-{name}",
            f"Core-{name}, {face}",
            f"*Surface, type=ELEMENT, name={name}-Inside",
            f"{name}.All, {inner}",
            f"*Tie, name={name}-Bond, adjust=no",
            f"{name}-Inside, Core-{name}",
        )
    return meshes, parts, ties


def _instances(names: list[str]) -> str:
    instances = (f"*Instance, name={name}, part={name}\n*End Instance" for name in names)
    return lines("*Assembly, name=Assembly", *instances)


def _submodel_deck() -> str:
    meshes, parts, ties = _sandwich(np.linspace(20, 240, 29), np.linspace(187.5, 380, 25), 4)
    heading = "*Heading\nSpoiler: the monitored region at the trailing edge, mm-N\n"
    return heading + parts + _instances(list(meshes)) + ties + "*End Assembly\n" + _MATERIALS


def _global_deck() -> str:
    meshes, parts, assembly = _sandwich(np.linspace(0, 500, 51), np.linspace(0, 380, 39), 2)
    # Aluminium fittings are bonded under the part. A steel pin holds the outer one.
    fittings = {
        "Centre-Fitting": Lattice(
            np.linspace(0, 60, 7), np.linspace(0, 100, 11), np.linspace(-10.5, -0.5, 3)
        ),
        "Edge-Fitting": Lattice(
            np.linspace(460, 500, 5), np.linspace(0, 40, 5), np.linspace(-10.5, -0.5, 3)
        ),
    }
    for name, mesh in fittings.items():
        parts += mesh.part(name, "*Solid Section, elset=All, material=Aluminium\n,\n")
        assembly += members("Elset", "Glued", name, mesh.centres[:, 2] > -5)
    pin = Lattice(np.linspace(500, 520, 5), np.linspace(10, 30, 5), np.linspace(-10.5, -0.5, 3))
    parts += pin.part("Pin", "*Solid Section, elset=All, material=Steel\n,\n")
    core, centre = meshes["Core"].points, fittings["Centre-Fitting"].points
    assembly += (
        members("Elset", "Pin-Root", "Pin", pin.centres[:, 0] < 505)
        + members("Elset", "Pin-Seat", "Edge-Fitting", fittings["Edge-Fitting"].centres[:, 0] > 490)
        + members("Elset", "Pin-End", "Pin", pin.centres[:, 0] > 515)
        + members("Nset", "Clamp", "Centre-Fitting", centre[:, 2] < -10)
        + "".join(
            members("Nset", "Symmetry", name, m.points[:, 0] == 0)
            for name, m in {**meshes, **fittings}.items()
            if m.x[0] == 0
        )
        + members("Nset", "Inner-Pad", "Core", within(core, (260, 200, 0), (360, 370, 0)))
        + members("Nset", "Outer-Pad", "Core", within(core, (380, 120, 0), (490, 370, 0)))
        + members("Nset", "Inner-Force", "Core", within(core, (310, 290, 0), (310, 290, 0)))
        + members("Nset", "Outer-Force", "Core", within(core, (440, 250, 0), (440, 250, 0)))
        + members(
            "Elset",
            "Search",
            "Top",
            within(meshes["Top"].centres, (60, 200, 0), (200, 370, _DEPTH)),
        )
    )
    heading = "*Heading\nSpoiler: half of a sandwich panel on its fittings, mm-N\n"
    return (
        heading
        + parts
        + _instances([*meshes, *fittings, "Pin"])
        + assembly
        + _JOINTS
        + _MATERIALS
        + _METALS
        + _STEP
    )


_JOINTS = """*Node
1, 520., 20., -5.5
*Nset, nset=Hinge
1,
*Surface, type=ELEMENT, name=Glued
Glued, S2
*Surface, type=ELEMENT, name=Bottom-Outside
Bottom.All, SNEG
*Tie, name=Fittings, adjust=no
Glued, Bottom-Outside
*Surface, type=ELEMENT, name=Pin-Root
Pin-Root, S6
*Surface, type=ELEMENT, name=Pin-Seat
Pin-Seat, S4
*Tie, name=Pin, adjust=no
Pin-Root, Pin-Seat
*Surface, type=ELEMENT, name=Pin-End
Pin-End, S4
*Coupling, constraint name=Hinge, ref node=Hinge, surface=Pin-End
*Kinematic
*End Assembly
"""
_STEP = """*Boundary
Clamp, PINNED
Symmetry, XSYMM
Hinge, 1, 3
Hinge, 5, 6
*Step, name=Landing, nlgeom=NO
*Static
*Cload
Inner-Force, 3, -225.
Outer-Force, 3, -225.
*End Step
"""
