"""The plug-in's changes to a study. Each is checked against the model before it is saved.

Values come as a script gives them, or as the text of a dialog's field. Empty text means none.
"""

import os
import re
from collections.abc import Callable, Iterator
from itertools import count
from pathlib import Path
from typing import Any

import numpy as np

from strainwise.errors import InputError
from strainwise.gauges import mount
from strainwise.model import read_model
from strainwise.solver.registry import solver_class
from strainwise.study import study_template
from strainwise.workflow.setup import Setup, prepare

from .document import Document

GAUGE_ARRAYS = ("single", "rosette", "grid")
_LOAD_KINDS = {"force": "nodes", "step": "step", "pressure": "pressure"}


def numbers(value: Any, name: str, size: int | None = None) -> Any:
    """A list of numbers, or None for nothing. Text separates them by commas."""
    if value is None or (isinstance(value, str) and not value.strip()):
        return None
    words = value.strip("()[] ").split(",") if isinstance(value, str) else value
    try:
        found = np.array(words, dtype=float).ravel()
    except (TypeError, ValueError):
        found = np.array([np.nan])
    if not np.isfinite(found).all() or len(found) != (size or len(found)):
        wanted = "one number" if size == 1 else f"{size or 'some'} numbers, separated by commas"
        raise InputError(f"The {name} '{value}' must be {wanted}. Write decimals with a point.")
    return [int(each) if each.is_integer() else float(each) for each in found]


def _number(value: Any, name: str) -> Any:
    return (numbers(value, name, 1) or [None])[0]


def _checked(check: Callable[[Setup], object]) -> Callable[[Path], object]:
    return lambda path: check(prepare(path, "builtin"))


def _relative(path: str, study: Path) -> str:
    """Relative to the study, unless it lies on another drive."""
    full = study.parent / path
    return Path(
        os.path.relpath(full, study.parent) if full.drive == study.drive else full
    ).as_posix()


def set_model(study: Path, deck: str, units: str = "", solver: str = "", cpus: Any = "") -> str:
    """Name the model's deck, and start the study if there is none."""
    file = _relative(deck, study)
    model = read_model(study.parent / file)
    document = Document(study, None if study.exists() else study_template(model, file))
    if not study.exists():
        document.update("gauges", file=None)
    document.update("model", file=file, units=units or document.get("model", "units"))
    if solver:
        solver_class(solver)
        document.update("solver", name=solver)
    if (processors := _number(cpus, "CPU count")) is not None and (
        processors % 1 or processors < 1
    ):
        raise InputError(f"The CPU count '{cpus}' must be a whole number from 1 on.")
    if processors or solver == "builtin":
        document.update("solver", cpus=None if solver == "builtin" else processors)
    document.save()
    return f"The model is {file}: {model.node_count:,} nodes, in {document.get('model', 'units')}."


def choose_region(study: Path, elements: str = "", box: Any = "", element_size: Any = "") -> str:
    """An element set or a box, in place of the region so far."""
    corners, document, sizes = numbers(box, "box", 6), Document(study), []
    document.update(
        "region",
        elements=elements or None,
        box=corners and [corners[:3], corners[3:]],
        file=None,
        driven=None,
        element_size=_number(element_size, "element size"),
    )
    document.save(_checked(lambda setup: sizes.append(setup.submodel.model.element_count)))
    return f"The region has {sizes[0]:,} elements."


def place_gauges(study: Path, name: str, positions: Any, angles: Any = "", **grid: Any) -> str:
    """A gauge, or with `angles` a rosette, at each position. Several are numbered."""
    document, points = Document(study), numbers(positions, "position")
    if not points or len(points) % 3:
        raise InputError("Pick a node, or give x, y and z for each position.")
    legs = numbers(angles, "rosette angles")
    names = free_names(document, name) if len(points) > 3 else iter([name])
    for start in range(0, len(points), 3):
        entry = _gauge(next(names), points[start : start + 3], **grid) | {"angles": legs}
        document.append("gauges", "rosette" if legs else "single", entry)
    return _save_gauges(document)


def place_grid(
    study: Path, name: str, centre: Any, counts: Any, pitches: Any, angles: Any = "", **grid: Any
) -> str:
    """Rows and columns of gauges, or of rosettes, around a centre."""
    document = Document(study)
    entry = _gauge(name, numbers(centre, "centre", 3), **grid) | {
        "counts": numbers(counts, "counts", 2),
        "pitches": [numbers(pitch, "pitch", 3) or [0, 0, 0] for pitch in pitches],
        "angles": numbers(angles, "rosette angles"),
    }
    document.append("gauges", "grid", entry)
    return _save_gauges(document)


def _gauge(
    name: str, position: Any, direction: Any, length: Any = "", width: Any = "", side: str = ""
) -> dict[str, object]:
    return {
        "name": name,
        "position": position,
        "direction": numbers(direction, "direction", 3),
        "length": _number(length, "length"),
        "width": _number(width, "width"),
        "side": side if side not in ("", "auto") else None,
    }


def gauge_entries(document: Document) -> Iterator[tuple[str, int, dict[str, Any]]]:
    """The array, index and values of each entry among the study's gauges."""
    for array in GAUGE_ARRAYS:
        for index, entry in enumerate(document.get("gauges", array) or ()):
            yield array, index, {key.lower(): value for key, value in entry.unwrap().items()}


def free_names(document: Document, name: str) -> Iterator[str]:
    """Names that count up from `name`, without those that the study has."""
    taken = {str(entry.get("name")).upper() for *_, entry in gauge_entries(document)}
    stem = re.sub(r"\d{1,9}$", "", name)
    names = (f"{stem}{number}" for number in count(int(name[len(stem) :] or 1)))
    return (name for name in names if name.upper() not in taken)


def _save_gauges(document: Document) -> str:
    names: list[str] = []

    def seat(setup: Setup) -> None:
        names.extend(mount(setup.local_model or setup.model, setup.gauges).names)

    document.save(_checked(seat))
    return f"Gauges in the study: {len(names):,}."


def add_load(
    study: Path, kind: str, limits: Any, name: str = "", direction: Any = "", expansion: Any = ""
) -> str:
    """A force on a node set, a step, a pressure or a temperature, within `limits`."""
    document, span = Document(study), numbers(limits, "range", 2)
    if kind == "temperature":
        document.append(None, "loads", {"temperature": span})
        if (compensated := _number(expansion, "expansion")) is not None:
            document.update("gauges", expansion=compensated)
    elif kind in _LOAD_KINDS:
        along = numbers(direction, "direction", 3) if kind == "force" else None
        document.append(None, "loads", {_LOAD_KINDS[kind]: name, "direction": along, "range": span})
    else:
        raise InputError(f"A load is a force, step, pressure or temperature, not '{kind}'.")
    document.save(_checked(lambda setup: setup.envelope))
    return f"Loads in the study: {len(document.get('loads'))}."


def set_objective(study: Path, step: str, results: str = "") -> str:
    """The typical load case, and an output database that has it already."""
    if results and not (study.parent / results).is_file():
        raise InputError(f"{study.parent / results}: there is no such file. Check the path.")
    document = Document(study)
    document.update("objective", step=step, results=_relative(results, study) if results else None)
    document.save(_checked(lambda setup: setup.objective))
    return f"The objective is step {step}."


def removable(document: Document) -> dict[str, tuple[str | None, str, int]]:
    """The place of each gauge entry and load, by the words that name it."""
    places: dict[str, tuple[str | None, str, int]] = {
        f"gauge {entry.get('name')}": ("gauges", array, index)
        for array, index, entry in gauge_entries(document)
    }
    loads = range(len(document.get("loads") or ()))
    return places | {f"load {index + 1}": (None, "loads", index) for index in loads}


def remove(study: Path, entry: str) -> str:
    """Take out an entry such as ``gauge G1`` or ``load 2``."""
    document = Document(study)
    places = {name.upper(): place for name, place in removable(document).items()}
    if entry.upper() not in places:
        known = ", ".join(removable(document)) or "none"
        raise InputError(f"{study} has no {entry}. Its entries are: {known}.")
    document.remove(*places[entry.upper()])
    document.save()
    return f"Removed {entry}."


EDITS: dict[str, Callable[..., str]] = {
    edit.__name__: edit
    for edit in (
        set_model,
        choose_region,
        place_gauges,
        place_grid,
        add_load,
        set_objective,
        remove,
    )
}
