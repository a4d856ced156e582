"""What the dialogs show of a study, and the gauges to draw, in plain values."""

import json
from pathlib import Path
from typing import Any

import numpy as np

from strainwise.arrays import unit
from strainwise.errors import InputError
from strainwise.files import write_text
from strainwise.gauges import mount
from strainwise.workflow.setup import Setup, prepare
from strainwise_cae.core import FORMAT, overview_file, stamps

from .document import Document
from .editing import free_names, gauge_entries, removable

_SHORTEST_ARROW = 0.02  # of the model's extent


def remember_overview(study: Path) -> dict[str, Any]:
    """Also store the overview, so that a dialog opens at once while its files stay the same."""
    document = Document(study)
    setup = prepare(study, "builtin")
    values, model = setup.study, setup.model
    overview = {
        "format": FORMAT,
        "stamps": stamps([str(study), *setup.inputs]),
        "tables": json.loads(values.model_dump_json(exclude_none=True)),
        "element_sets": _public(model.element_sets),
        "load_targets": _public([*model.node_sets, *model.surfaces]),
        "steps": [step.name for step in model.steps],
        "entries": list(removable(document)),
        "last_gauge": next(reversed([entry for *_, entry in gauge_entries(document)]), {}),
        "next_gauge": next(free_names(document, "G1")),
        "arrows": _arrows(setup),
    }
    write_text(Path(overview_file(str(study))), json.dumps(overview))
    return overview


def _public(names: Any) -> list[str]:
    return [name for name in dict.fromkeys(names) if not name.rpartition(".")[2].startswith("_")]


def _arrows(setup: Setup) -> list[tuple[str, list[float], list[float]]]:
    """Each gauge's name and the two ends of its arrow."""
    try:
        gauges = setup.gauges
    except InputError:  # none yet, or a fault that the next action on them reports
        return []
    try:
        mounted = mount(setup.local_model or setup.model, gauges)
        centres, along = mounted.positions, mounted.axes[:, 0]
    except InputError:  # a gauge is off the part, and the drawing shows where
        centres = np.array([gauge.position for gauge in gauges])
        along = unit([gauge.direction for gauge in gauges])
    lengths = np.maximum([gauge.length for gauge in gauges], _SHORTEST_ARROW * setup.model.extent)
    half = along * lengths[:, None] / 2
    ends = (centres - half).tolist(), (centres + half).tolist()
    return list(zip([gauge.name for gauge in gauges], *ends, strict=True))
