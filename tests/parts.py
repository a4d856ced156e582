"""Small parts with a study each, for tests of the whole chain."""

import numpy as np

from decks import Grid, box, step

SANDWICH_MATERIALS = """*Material, name=Skin
*Elastic, type=LAMINA
{0}, {1}, 0.2, {2}, {2}, {2}
*Expansion, type=ORTHO
4e-6, 1.2e-5, 0
*Density
1.6e-9
*Material, name=Core
*Elastic
{3}, 0.3
*Expansion
4e-5
*Density
1e-10
"""


def sandwich(metres=False, skins=(16, 12)):
    """A clamped panel 160 x 120 x 8 mm with tied skins, under forces, pressure and gravity."""
    k, stress = (1e-3, 1e6) if metres else (1, 1)
    core = box("C3D8R", (16, 12, 2), (160 * k, 120 * k, 8 * k))
    pad = np.flatnonzero((core.unit[:, 0] > 0.85) & (core.unit[:, 2] == 0))
    deck = core.text(
        "Core", Root=core.at(u=0), Pad=pad, Tip=core.at(1, 0.25, 0), Inner=core.at(0.5, 0.5, 0)
    )
    deck += core.section(1, "Core", "Core") + "*Surface, name=Outside\nCore\n"
    for name, height, offset, first in (("Low", 0, "SPOS", 10000), ("High", 8 * k, "SNEG", 20000)):
        skin = box("S4R", skins, (160 * k, 120 * k), (0, 0, height), first=first)
        deck += skin.text(name, Root=skin.at(u=0))
        deck += (
            f"*Shell Section, elset={name}, composite, "
            f"offset={offset}\n{0.3 * k},,Skin,0\n{0.2 * k},,Skin,50\n"
        )
        deck += (
            f"*Surface, name={name}\n{name}, {offset}\n*Tie, name={name}, "
            f"adjust=no\n{name}, Outside\n"
        )
    deck += "*Surface, name=Wind\nHigh, SPOS\n" + SANDWICH_MATERIALS.format(
        *stress * np.array([40000, 15000, 4000, 90])
    )
    loads = f"*Cload\nTip, 3, -40\nInner, 3, 5\n*Dsload\nWind, P, {0.002 * stress}\n"
    return deck + "*Boundary\nRoot, ENCASTRE\n" + step(loads)


def sandwich_study(metres=False, extra=""):
    k = 1e-3 if metres else 1
    return f"""[model]
file = "deck.inp"
units = "{"m-N" if metres else "mm-N"}"
[region]
box = [[0, {20 * k}, {-k}], [{120 * k}, {120 * k}, {9 * k}]]
[objective]
step = "Load"
[[gauges.grid]]
name = "G"
position = [{62 * k}, {71 * k}, {8.5 * k}]
direction = [1, 0, 0]
counts = [2, 2]
pitches = [[{44 * k}, 0, 0], [0, {40 * k}, 0]]
angles = [0, 60]
length = {5 * k}
width = {2 * k}
{extra}"""


def plate(kind="S4R", size=400, count=40, thickness=1.0):
    """An aluminium square in tension along y, of 1000 microstrain."""
    grid = box(kind, (count, count, 1), (size, size, thickness))
    end = grid.at(v=1)
    deck = grid.text(Start=grid.at(v=0), Corner=grid.at(0, 0), End=end) + grid.section(thickness)
    deck += "*Material, name=M\n*Elastic\n70000, 0.3\n*Boundary\nStart, 2, 4\nCorner, 1\n"
    edge = grid.points[end, 0] % size == 0
    forces = np.where(edge, 0.5, 1) / np.where(edge, 0.5, 1).sum() * 70 * size * thickness
    return deck + step(
        "*Cload\n"
        + "".join(f"{node + 1}, 2, {force}\n" for node, force in zip(end, forces, strict=True))
    )


def tube(kind, counts, radius=100, length=200, degrees=90):
    """A piece of a cylinder about x whose normal points outward."""

    def shape(u, v):
        return (
            length * u,
            radius * np.sin(np.radians(degrees) * v),
            radius * np.cos(np.radians(degrees) * v),
        )

    return Grid(kind, counts, shape)


def write_study(folder, deck, study):
    folder.mkdir(exist_ok=True)
    (folder / "deck.inp").write_text(deck)
    (folder / "study.toml").write_text(study)
    return folder / "study.toml"
