"""The load paper's panel: its decks, gauges and study."""

from importlib.metadata import entry_points
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from ..model import read_model
from .deck_text import lines
from .panel_deck import HALF_SPAN, PITCH, THICKNESS, Rib, on_arch, panel_deck

_GAUGE_LINE = 83.0  # 19 mm from the long edge

_STUDY = """\
# A curved, omega-stiffened composite panel. panel.cdb is the same model for ANSYS.
[model]
file = "panel.inp"
units = "mm-N"

[gauges]
file = "gauges.csv"
noise = 2.0
drift = 0.0

[[loads]]
nodes = "BC3"
direction = [0, -1, 0]
range = [1, 40]

[readings]
unit = "um/m"  # of columns that name none

[damage]
elements = "Search"
diameter = [10, 25]

[strength]
footprint = 5.0
criteria = ["max-stress", "max-strain", "tsai-wu"]
hidden_units = 9  # of the paper's network; "search" tries 3 to 20

[[strength.materials]]
name = "MAT1"  # the woven ply, under the name that it has in both decks
tension = [200, 200, 12.5]
compression = [125, 125, 42.5]
shear = [30, 16, 16]
strain_tension = [3150, 3150, 200]
strain_compression = [2550, 2550, 3000]
strain_shear = [5500, 4800, 4800]
coupling = -0.5  # the -1 of ANSYS

[[strength.displacements]]
name = "deflection"
nodes = "LC2"
direction = [0, -1, 0]

# The paper has no S-N curve. This one only shows the form: [cycles, stress amplitude].
[[fatigue]]
material = "MAT1"
component = "11"
curve = [[1e3, 90], [1e7, 45]]
"""


def gauge_table() -> str:
    """Six gauges along the span, on top, each in the middle of a surface."""
    rib = Rib()
    outer, flange = (rib.edges[-1] + HALF_SPAN) / 2, rib.edges[:2].mean()
    places = on_arch(np.array([-outer, -rib.centre, 0, flange, rib.centre, outer]), THICKNESS / 2)
    rows = (
        f"SG{n},{x:.3f},{y:.3f},{_GAUGE_LINE},1,0,0,3.18,1.57" for n, (x, y) in enumerate(places, 1)
    )
    return lines("name,x,y,z,dx,dy,dz,length,width", *rows)


def files(size: float = PITCH / 4) -> dict[str, str]:
    """The example's files by name, with elements of up to `size` along the span."""
    deck = panel_deck(size=size)
    return {
        "panel.inp": deck,
        "panel.cdb": _as_cdb(deck),
        "gauges.csv": gauge_table(),
        "study.toml": _STUDY,
    }


def _as_cdb(deck: str) -> str:
    with TemporaryDirectory() as folder:
        source, target = Path(folder, "panel.inp"), Path(folder, "panel.cdb")
        source.write_text(deck, encoding="utf-8")
        entry_points(group="strainwise.writers")["cdb"].load()(read_model(source), target)
        return target.read_text(encoding="utf-8")
