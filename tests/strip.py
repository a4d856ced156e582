"""A steel cantilever strip, 200 × 10 × 2 mm, with a study for load monitoring."""

import numpy as np

from strainwise.examples.deck_text import Lattice, lines, members, within

MODULUS, SECTION_MODULUS, YIELD = 200e3, 10 * 2**2 / 6, 300.0
GAUGES = np.array([12.5, 52.5, 92.5, 132.5])
ROOT = 2.5  # the centre of the first elements
_MESH = Lattice(np.linspace(0, 200, 41), np.linspace(-5, 5, 3), np.zeros(1))


def _nodes(name, low, high):
    return members("Nset", name, "Strip", within(_MESH.points, [*low, 0], [*high, 0]))


DECK = (
    _MESH.part("Strip", lines("*Shell Section, elset=All, material=Steel", "2."))
    + lines("*Assembly, name=A", "*Instance, name=Strip, part=Strip", "*End Instance")
    + _nodes("Root", (0, -5), (0, 5))
    + _nodes("Line", (100, 0), (200, 0))
    + _nodes("Tip", (200, 0), (200, 0))
    + lines("*End Assembly", "*Material, name=Steel", "*Elastic", f"{MODULUS}, 0.")
    + lines("*Boundary", "Root, 1, 6")
    + lines("*Step, name=Weight", "*Static", "*Cload", "Tip, 3, 2.", "*End Step")
)

_GAUGES = ", ".join(
    f'{{name = "G{n}", position = [{x}, 0, 1], direction = [1, 0, 0]}}'
    for n, x in enumerate(GAUGES)
)
STUDY = f"""
[model]
file = "strip.inp"
units = "mm-N"
[gauges]
drift = 0.0
single = [{_GAUGES}]
[damage]
diameter = [3, 4]
[readings]
unit = "um/m"
[[loads]]
nodes = "Line"
direction = [0, 0, -1]
range = [0, 8]
[[fatigue]]
material = "steel"
curve = [[1e3, 400], [1e6, 40]]
spots = 1
[strength]
materials = [{{name = "Steel", yield_stress = {YIELD}}}]
displacements = [{{name = "tip", nodes = "Tip", direction = [0, 0, -1]}}]
"""


def write_study(folder, study=STUDY):
    (folder / "strip.inp").write_text(DECK, encoding="utf-8")
    (folder / "study.toml").write_text(study, encoding="utf-8")
    return folder / "study.toml"


def stress(force, position, at=ROOT):
    """On the top face, under a downward force."""
    return force * np.maximum(position - at, 0) / SECTION_MODULUS


def readings(force, position):
    """(rows, gauges) in microstrain."""
    force, position = np.reshape(force, (-1, 1)), np.reshape(position, (-1, 1))
    return 1e6 * stress(force, position, GAUGES) / MODULUS
