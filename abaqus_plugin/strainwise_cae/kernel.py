"""The plug-in's actions, for its dialogs and for scripts under ``abaqus cae noGUI=``.

Each takes the path of the study file first. Numbers may be given as such or as text, and empty
text leaves a value out. A fault raises `StrainwiseError`, and leaves the study as it was.
"""

import os
import sys

from . import core, database
from .core import StrainwiseError

MYPY = False
if MYPY:
    from typing import Any, Callable, Dict  # noqa: F401

_tasks = {}  # type: Dict[str, core.Task]


def _say(message):
    # type: (str) -> None
    sys.stdout.write("Strainwise: %s\n" % message)


def _edit(action, study, **arguments):
    # type: (str, str, **Any) -> None
    reply = core.call(action, study, **arguments)
    database.draw(reply["overview"]["arrows"])
    _say(reply["message"])


def _with_picked(study, stem, members, edit):
    # type: (str, str, Dict[str, Any], Callable[[str], None]) -> None
    """Make a set, write it into the deck, and `edit` the study with its name."""
    model = database.linked_model(study, core.overview(study)["tables"]["model"]["file"])
    name = database.new_set(model, stem, **members)
    try:
        database.write_deck(study, model)
        edit(name)
    except StrainwiseError:
        database.delete_set(model, name)
        database.write_deck(study, model)
        raise


def _points(picked):
    # type: (Any) -> Any
    nodes = [picked] if hasattr(picked, "coordinates") else picked
    return [[float("%.7g" % value) for value in node.coordinates] for node in nodes]


def open_study(study):
    # type: (str) -> None
    """Check a study, and draw its gauges."""
    exists = os.path.exists(study)
    database.draw(core.overview(study)["arrows"] if exists else [])
    _say("The study is %s." % study if exists else "%s is new. Choose its model next." % study)


def set_model(study, model="", deck="", units="", solver="", cpus=""):
    # type: (str, str, str, str, str, Any) -> None
    """Give the study a `model` of this session, whose deck is written now, or a `deck` file."""
    if not model and not deck:
        raise StrainwiseError("Choose a model of this session, or give the path of a deck.")
    deck = database.write_deck(study, model) if model else deck
    _edit("set_model", study, deck=deck, units=units, solver=solver, cpus=cpus)


def choose_region(study, elements="", box="", element_size="", picked=None):
    # type: (str, str, Any, Any, Any) -> None
    """Monitor an element set, a box between two corners, or a `picked` array of elements."""

    def edit(name):
        # type: (str) -> None
        _edit("choose_region", study, elements=name, box=box, element_size=element_size)

    if picked is None:
        edit(elements)
    else:
        _with_picked(study, "Strainwise-Region", {"elements": picked}, edit)


def place_gauges(study, name, direction, positions="", picked=None, **options):
    # type: (str, str, Any, Any, Any, **Any) -> None
    """Put a gauge at each position or `picked` node.

    The options are `length`, `width`, `side` and, for rosettes, `angles`.
    """
    positions = positions if picked is None else _points(picked)
    _edit("place_gauges", study, name=name, direction=direction, positions=positions, **options)


def place_grid(
    study, name, direction, counts, first_pitch, second_pitch="", centre="", picked=None, **options
):
    # type: (str, str, Any, Any, Any, Any, Any, Any, **Any) -> None
    """Put rows and columns of gauges around a centre or a `picked` node. Pitches are vectors."""
    centre = centre if picked is None else _points(picked)
    options.update(centre=centre, counts=counts, pitches=[first_pitch, second_pitch])
    _edit("place_grid", study, name=name, direction=direction, **options)


def add_load(study, kind, limits, name="", picked=None, **options):
    # type: (str, str, Any, str, Any, **Any) -> None
    """Add a "force" on a node set or on `picked` nodes, a "step", "pressure" or "temperature".

    A force needs a `direction`, and a temperature the `expansion` that the gauges compensate.
    """

    def edit(target):
        # type: (str) -> None
        _edit("add_load", study, kind=kind, limits=limits, name=target, **options)

    if picked is None:
        edit(name)
    else:
        _with_picked(study, "Strainwise-Load", {"nodes": picked}, edit)


def set_objective(study, step, results=""):
    # type: (str, str, str) -> None
    """Choose the typical load case, and perhaps an output database that holds it."""
    _edit("set_objective", study, step=step, results=results)


def remove(study, entry):
    # type: (str, str) -> None
    """Take out an entry such as "gauge G1" or "load 2"."""
    _edit("remove", study, entry=entry)


def _start(action, study, model, wait):
    # type: (str, str, str, bool) -> core.Task
    folder = core.run_folder(study)
    if not os.path.isfile(study):
        raise StrainwiseError("%s does not exist yet. Choose its model first." % study)
    if folder in _tasks and _tasks[folder].running:
        raise StrainwiseError("This study is still at work. Wait for it, or stop it.")
    if model:
        database.write_deck(study, model)
    task = _tasks[folder] = core.Task(action, study, {}, folder)
    if wait:
        _say(task.wait()["message"])
    return task


def cut_submodel(study, model="", wait=True):
    # type: (str, str, bool) -> core.Task
    """Write the region as submodel.inp.

    This and the following actions first write the deck again if they are given its `model`.
    Without `wait` they return at once.
    """
    return _start("cut_submodel", study, model, wait)


def export_matrix(study, model="", wait=True):
    # type: (str, str, bool) -> core.Task
    """Export the submodel's stiffness as stiffness.npz."""
    return _start("export_matrix", study, model, wait)


def write_decks(study, model="", wait=True):
    # type: (str, str, bool) -> core.Task
    """Find the eigenvectors, and write their decks without running them."""
    return _start("write_decks", study, model, wait)


def extract_strains(study, model="", wait=True):
    # type: (str, str, bool) -> core.Task
    """Run the eigenvector decks unless that is done, and write eigenvector-strains.csv."""
    return _start("extract_strains", study, model, wait)


def run(study, model="", wait=True):
    # type: (str, str, bool) -> core.Task
    """Build the monitor and its report."""
    return _start("run", study, model, wait)


def stop(study):
    # type: (str) -> None
    """End the action that this session has started on the study."""
    task = _tasks.get(core.run_folder(study))
    if task is None or not task.running:
        raise StrainwiseError("Nothing is running for %s." % study)
    task.stop()


def open_report(study):
    # type: (str) -> None
    """Show the report in the browser."""
    _say(core.call("open_report", study)["message"])
