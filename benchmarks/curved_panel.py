"""A curved sandwich panel with gauges in mixed directions, unlike the other specimens.

It is 360 mm wide and 420 mm along its arc of radius 320 mm, clamped along one straight edge. Its
skins are four plies of unidirectional carbon, on 10 mm of foam.
"""

import numpy as np

from strainwise.examples.deck_text import Lattice, lines, members, within

RADIUS, CORE, PLY = 320.0, 10.0, 0.13
STUDY = """[model]
file = "panel.inp"
units = "mm-N"
[region]
elements = "Monitored"
[gauges]
file = "gauges.csv"
[objective]
step = "Typical"
[[loads]]
nodes = "Left"
direction = [0, -0.8, -0.6]
range = [40, 330]
[[loads]]
nodes = "Right"
direction = [0.3, -0.7, -0.65]
range = [40, 330]
[damage]
elements = "Search"
[monitor]
"""


def bent(points):
    """From (width, arc, height) to the cylinder."""
    x, arc, height = np.transpose(points)
    return np.column_stack(
        [x, (RADIUS + height) * np.sin(arc / RADIUS), (RADIUS + height) * np.cos(arc / RADIUS)]
    )


def write_curved_panel(folder):
    """Write the deck, gauges and study, and return the study's path."""
    x, arc = np.linspace(0, 360, 31), np.linspace(0, 420, 36)
    flat = {
        name: Lattice(x, arc, np.array(z))
        for name, z in {"Outer": [CORE], "Inner": [0.0], "Core": [0, CORE / 2, CORE]}.items()
    }
    parts = sets = ""
    for name, mesh in flat.items():
        curved = Lattice(mesh.x, mesh.y, mesh.z)
        curved.__dict__["points"] = bent(mesh.points)
        section = "*Solid Section, elset=All, material=Foam\n"
        if name != "Core":
            face = "SNEG" if name == "Outer" else "SPOS"
            section = f"*Shell Section, elset=All, composite, offset={face}\n" + lines(
                *(f"{PLY}, 3, Carbon, {a}" for a in (90, 30, -30, 90))
            )
            sets += (
                f"*Surface, name={name}\n{name}.All, {face}\n*Tie, name={name}, "
                f"adjust=no\n{name}, Foam\n"
            )
        parts += curved.part(name, section)
        sets += members(
            "Elset", "Monitored", name, within(mesh.centres, (84, 48, -1), (276, 240, 11))
        )
        sets += members("Nset", "Root", name, mesh.points[:, 1] == 0)
    core = flat["Core"].points
    sets += members(
        "Elset", "Search", "Outer", within(flat["Outer"].centres, (108, 72, 9), (252, 216, 11))
    )
    sets += members("Nset", "Left", "Core", within(core, (24, 312, 0), (156, 408, 0)))
    sets += members("Nset", "Right", "Core", within(core, (204, 312, 0), (336, 408, 0)))
    sets += members("Nset", "Points", "Core", within(core, (168, 360, 0), (192, 360, 0)))
    deck = parts + lines(
        "*Assembly", *(f"*Instance, name={name}, part={name}\n*End Instance" for name in flat)
    )
    deck += "*Surface, name=Foam\nCore.All\n" + sets + "*End Assembly\n"
    deck += "*Material, name=Carbon\n*Elastic, type=LAMINA\n125000, 8500, 0.32, 4400, 4400, 3000\n"
    deck += "*Material, name=Foam\n*Elastic\n130, 0.3\n*Boundary\nRoot, ENCASTRE\n"
    deck += "*Step, name=Typical\n*Static\n*Cload\nPoints, 2, -100\nPoints, 3, -75\n*End Step\n"
    rows = ["name,x,y,z,dx,dy,dz,length,width,angle"]
    for number, angle in enumerate((90, 45, 0, 135, 90, 45, 90, 0, 135)):
        place = bent([[125 + 55 * (number % 3), 89 + 55 * (number // 3), CORE + 4 * PLY]])[0]
        rows.append(f"C{number + 1},{','.join(map(str, place))},1,0,0,6,2,{angle}")
    folder.mkdir(parents=True, exist_ok=True)
    for name, text in {"panel.inp": deck, "gauges.csv": lines(*rows), "study.toml": STUDY}.items():
        (folder / name).write_text(text)
    return folder / "study.toml"
