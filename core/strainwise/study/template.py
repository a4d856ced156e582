"""A commented study file to start from."""

import json
import textwrap
from collections.abc import Iterable

import numpy as np

from ..model import Model


def study_template(model: Model, file: str) -> str:
    """The text of a study for `model`, which lists its sets and steps. `file` is its path."""
    low, high = (
        np.round(corner(model.coordinates, axis=0), 6).tolist() for corner in (np.min, np.max)
    )
    objective = (
        f"[objective]\nstep = {_quoted(model.steps[-1].name)}"
        if model.steps
        else '# [objective]\n# step = "Step-1"'
    )
    units = "mm-N" if model.extent > 20 else "m-N"
    return f"""# A strainwise study. Paths are relative to this file; names ignore letter case.
#
{_listing("Element sets", model.element_sets)}
{_listing("Node sets", model.node_sets)}
{_listing("Surfaces", model.surfaces)}
{_listing("Steps", (step.name for step in model.steps))}

[model]
file = {_quoted(file)}
units = "{units}"  # check this: the model is {model.extent:.4g} across

# The part to monitor: an element set, a box, or your own submodel deck. Without one, all of it.
[region]
# elements = "Monitored"
# box = [{low}, {high}]
# file = "submodel.inp"

# The table's columns: name, x, y, z, dx, dy, dz, length, width.
[gauges]
file = "gauges.csv"
noise = 2.0  # standard deviations in microstrain
drift = 3.0

# A typical load case.
{objective}

# The loads that the part meets; all entries act together. List them: with an objective step
# alone, the healthy readings are known far less well, and only large damage shows.
# [[loads]]
# nodes = "Pad"  # one force, on any node of this set
# direction = [0, 0, -1]
# range = [20, 200]
#
# [[loads]]
# step = "Step-1"  # times any factor in the range
# range = [0, 1]

[damage]
kind = "hole"  # or through-hole, impact, disbond
# elements = "Search"  # where to look; by default the region's walls that carry gauges
# diameter = [4, 25]  # in the model's units; by default 4 to 25 mm

[monitor]
window = 20  # distinct loads per verdict
false_alarm_rate = 0.01
"""


def _quoted(text: str) -> str:
    return json.dumps(text, ensure_ascii=False)


def _listing(title: str, names: Iterable[str]) -> str:
    """Abaqus/CAE's internal names, which start with an underscore, are left out."""
    shown = [_quoted(name) for name in names if not name.rpartition(".")[2].startswith("_")]
    text = f"{title}: {', '.join(shown) or 'none'}"
    return textwrap.fill(
        text, 100, initial_indent="# ", subsequent_indent="#   ", break_on_hyphens=False
    )
