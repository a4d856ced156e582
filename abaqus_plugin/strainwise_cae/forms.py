"""What each menu entry asks for. A field's key is an argument of the entry's kernel function."""

import os
from collections import namedtuple

MYPY = False
if MYPY:
    from typing import Any, Dict, List, Optional  # noqa: F401

# `options` is None for a field of free text. `pick` is None, or a key of `menu.PICKS`.
Field = namedtuple("Field", "key label value options")
Action = namedtuple("Action", "title function keys describe pick is_long")
Form = namedtuple("Form", "notes fields")
# What a form may show: the study's path and overview, the session's models, and the one of those
# that the study's deck was written from.
Context = namedtuple("Context", "study overview models linked")

PICK = "(pick in the viewport)"
NONE = "(none)"
_GAUGE_KEYS = "name direction length width side angles"


def _text(value):
    # type: (Any) -> str
    if isinstance(value, list):
        return ", ".join(map(_text, value))
    return "%.12g" % value if isinstance(value, float) else "" if value is None else str(value)


def _typed(key, label, value=None):
    # type: (str, str, Any) -> Field
    return Field(key, label, _text(value), None)


def _chosen(key, label, value, options):
    # type: (str, str, Optional[str], List[str]) -> Field
    """The value is the first option by default, and stays on offer if the model has lost it."""
    value = value or (options + [NONE])[0]
    return Field(key, label, value, options + [value] * (value not in options))


def _table(context, name):
    # type: (Context, str) -> Dict[str, Any]
    return context.overview["tables"].get(name, {}) if context.overview else {}


def _study(context):
    # type: (Context) -> Form
    note = "All other dialogs read and write this file. It need not exist yet."
    return Form([note], [_typed("study", "Study file:", context.study)])


def _model(context):
    # type: (Context) -> Form
    model, solver = _table(context, "model"), _table(context, "solver")
    own = "" if context.linked else model.get("file", "")
    current = context.linked or (NONE if own else None)
    fields = [
        _chosen("model", "Model:", current, context.models + [NONE]),
        _typed("deck", "Or, without a model, a deck:", own),
        _typed("units", "Units, such as mm-N:", model.get("units")),
        _chosen("solver", "Solver:", solver.get("name"), ["abaqus", "builtin", "mock-abaqus"]),
        _typed("cpus", "CPUs:", solver.get("cpus")),
    ]
    return Form(["A model's deck is written beside the study."], fields)


def _region(context):
    # type: (Context) -> Form
    region = _table(context, "region")
    current = region.get("elements") or (NONE if "box" in region else PICK)
    fields = [
        _chosen("elements", "Elements:", current, [PICK, NONE] + context.overview["element_sets"]),
        _typed("box", "Or a box, x, y, z of two corners:", region.get("box")),
        _typed("element_size", "Refine to the element size:", region.get("element_size")),
    ]
    notes = ["This replaces the submodel deck %s." % region["file"]] if "file" in region else []
    return Form(notes, fields)


def _gauge_fields(context):
    # type: (Context) -> List[Field]
    last = context.overview["last_gauge"]
    return [
        _typed("direction", "Direction, x, y, z:", last.get("direction", [1, 0, 0])),
        _typed("length", "Length of the measuring grid:", last.get("length")),
        _typed("width", "Width of the measuring grid:", last.get("width")),
        _chosen("side", "Side of a shell:", last.get("side"), ["auto", "top", "bottom"]),
        _typed("angles", "Rosette angles, such as 0, 45, 90:"),
    ]


def _gauge_notes(context):
    # type: (Context) -> List[str]
    count = len(context.overview["arrows"])
    return ["Gauges so far: %d. The top of a shell is where its normal points." % count]


def _gauges(context):
    # type: (Context) -> Form
    fields = [
        _typed("name", "Name:", context.overview["next_gauge"]),
        _typed("positions", "Position, x, y, z:", PICK),
    ]
    return Form(_gauge_notes(context), fields + _gauge_fields(context))


def _grid(context):
    # type: (Context) -> Form
    fields = [
        _typed("name", "Name:", context.overview["next_gauge"] + "-"),
        _typed("centre", "Centre, x, y, z:", PICK),
        _typed("counts", "Columns, rows:", [3, 3]),
        _typed("first_pitch", "From column to column, x, y, z:"),
        _typed("second_pitch", "From row to row, x, y, z:"),
    ]
    return Form(_gauge_notes(context), fields + _gauge_fields(context))


def _load_notes(context):
    # type: (Context) -> List[str]
    return [
        "load %d: %s" % (number, "; ".join("%s %s" % (k, _text(load[k])) for k in sorted(load)))
        for number, load in enumerate(context.overview["tables"]["loads"], 1)
    ]


def _load(context):
    # type: (Context) -> Form
    names = [PICK] + context.overview["load_targets"] + context.overview["steps"]
    expansion = _table(context, "gauges").get("expansion")
    fields = [
        _chosen("kind", "Kind:", None, ["force", "step", "pressure", "temperature"]),
        _chosen("name", "Node set, step or surface:", None, names),
        _typed("direction", "Direction of a force, x, y, z:", [0, 0, -1]),
        _typed("limits", "Least, greatest:"),
        _typed("expansion", "Expansion that the gauges compensate:", expansion),
    ]
    return Form(_load_notes(context) + ["A force may act on any one node of its set."], fields)


def _objective(context):
    # type: (Context) -> Form
    objective = _table(context, "objective")
    fields = [
        _chosen("step", "Step:", objective.get("step"), context.overview["steps"]),
        _typed("results", "Its output database, if there is one:", objective.get("results")),
    ]
    return Form(["The eigenvectors are fitted to this typical load case."], fields)


def _remove(context):
    # type: (Context) -> Form
    field = _chosen("entry", "Entry:", None, context.overview["entries"])
    return Form(_load_notes(context), [field])


def _task(context):
    # type: (Context) -> Form
    deck = os.path.basename(_table(context, "model")["file"])
    notes = ["This works on %s in the background, and reports in the message area." % deck]
    options = [context.linked] * bool(context.linked) + [NONE]
    return Form(notes, [_chosen("model", "First write the deck again from:", None, options)])


def _short(title, function, keys, describe, pick=None):
    # type: (str, str, str, Any, Optional[str]) -> Action
    return Action(title, function, keys.split(), describe, pick, False)


def _long(title, function):
    # type: (str, str) -> Action
    return Action(title, function, ["model"], _task, None, True)


ACTIONS = [
    _short("Study", "open_study", "", _study),
    _short("Model", "set_model", "model deck units solver cpus", _model),
    _short("Region", "choose_region", "elements box element_size", _region, "elements"),
    _short("Gauges", "place_gauges", "positions " + _GAUGE_KEYS, _gauges, "points"),
    _short(
        "Gauge grid",
        "place_grid",
        "centre counts first_pitch second_pitch " + _GAUGE_KEYS,
        _grid,
        "point",
    ),
    _short("Loads", "add_load", "kind name direction limits expansion", _load, "nodes"),
    _short("Objective", "set_objective", "step results", _objective),
    _short("Remove", "remove", "entry", _remove),
    _long("Cut the submodel", "cut_submodel"),
    _long("Export the matrix", "export_matrix"),
    _long("Write the eigenvector decks", "write_decks"),
    _long("Extract the strains", "extract_strains"),
    _long("Run everything", "run"),
    _short("Stop", "stop", "", lambda _: Form(["A rerun resumes from what is finished."], [])),
    _short("Open the report", "open_report", "", lambda _: Form(["It opens in the browser."], [])),
]


def wants_pick(values):
    # type: (Dict[str, str]) -> bool
    """Whether a filled form leaves something to be picked."""
    has_box = bool(values.get("box", "").strip())
    return PICK in values.values() and values.get("kind", "force") == "force" and not has_box
