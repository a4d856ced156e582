"""A small laminated cantilever with its study, for placement and updating."""

import numpy as np

from strainwise.examples.deck_text import Lattice, members, within

LAMINA = (40000.0, 12000.0, 0.28, 4500.0, 4000.0, 3500.0)
STUDY = """[model]
file = "plate.inp"
units = "mm-N"

[gauges]
file = "gauges.csv"

[objective]
step = "Test"

[[loads]]
nodes = "Left"
direction = [0, 0, -1]
range = [5, 40]

[[loads]]
nodes = "Right"
direction = [0, 0, -1]
range = [5, 40]

[damage]
elements = "Root"
diameter = [4, 20]
"""
GAUGES = "name,x,y,z,dx,dy,dz,length,width,rosette\n" + "".join(
    f"R{number},{x},{y},1.5,1,0,0,6,2,0/45/90\n"
    for number, (x, y) in enumerate([(25, 25), (55, 75), (105, 35)], 1)
)


def deck(lamina=LAMINA, forces=(20, 20)):
    """160 × 100 × 3 mm, clamped at x = 0, with a force on each corner of its tip."""
    mesh = Lattice(np.linspace(0, 160, 17), np.linspace(0, 100, 11), np.zeros(1))
    section = "*Shell Section, elset=All, composite\n1., 3, Glass, 0.\n1., 3, Glass, 90.\n"
    sets = [
        ("Nset", "Clamp", mesh.points, (0, 0, 0), (0, 100, 0)),
        ("Nset", "Left", mesh.points, (140, 0, 0), (160, 20, 0)),
        ("Nset", "Right", mesh.points, (140, 80, 0), (160, 100, 0)),
        ("Nset", "Left-Tip", mesh.points, (160, 0, 0), (160, 0, 0)),
        ("Nset", "Right-Tip", mesh.points, (160, 100, 0), (160, 100, 0)),
        ("Nset", "Bolts", mesh.points, (20, 20, 0), (60, 50, 0)),
        ("Elset", "Root", mesh.centres, (0, 0, 0), (120, 100, 0)),
        ("Elset", "Bracket", mesh.centres, (70, 60, 0), (100, 100, 0)),
    ]
    return (
        mesh.part("Plate", section + "1., 3, Glass, 0.\n")
        + "*Assembly, name=A\n*Instance, name=Plate, part=Plate\n*End Instance\n"
        + "".join(members(kind, name, "Plate", within(*box)) for kind, name, *box in sets)
        + "*Surface, type=ELEMENT, name=Underside\nRoot, SNEG\n*End Assembly\n"
        + "*Material, name=Glass\n** from the data sheet\n*Elastic, type=LAMINA\n"
        + ", ".join(map(str, lamina))
        + "\n*Boundary\nClamp, ENCASTRE\n*Step, name=Test\n*Static\n*Cload\n"
        + f"Left-Tip, 3, {-forces[0]}\nRight-Tip, 3, {-forces[1]}\n*End Step\n"
    )


def write_study(folder, tables="", gauges=GAUGES, **options):
    folder.mkdir(exist_ok=True)
    files = {"plate.inp": deck(**options), "gauges.csv": gauges, "study.toml": STUDY + tables}
    for name, text in files.items():
        if text:
            (folder / name).write_text(text, encoding="utf-8")
    return folder / "study.toml"
