"""Commands that select nodes and elements, and name them as components."""

from collections.abc import Iterable

import numpy as np

from strainwise.arrays import Floats
from strainwise.errors import suggest

from .commands import Command, LackingError
from .database import Database, Handlers

HANDLERS = Handlers()
SET_NAME = "! set: "  # in a comment, the name of a set that no component could have


def _select(db: Database, kind: str, how: str, labels: Iterable[int]) -> None:
    if how == "ALL":
        db.selected.pop(kind, None)
        return
    if how in ("S", "NONE"):
        db.selected[kind] = set(labels)
        return
    now, chosen = set(db.selection(kind)), set(labels)
    outcomes = {"R": now & chosen, "A": now | chosen, "U": now - chosen}
    outcomes["INVE"] = db.everything(kind).keys() - now
    if how not in outcomes:
        raise LackingError(how)
    db.selected[kind] = outcomes[how]


@HANDLERS.on("NSEL", "ESEL")
def _select_by_value(db: Database, command: Command) -> None:
    kind, how = "NODE" if command.name == "NSEL" else "ELEM", command.word(0, "S")[:4]
    if how not in ("S", "R", "A", "U"):
        _select(db, kind, how, [])
        return
    if command.word(3) in db.components:
        _select(db, kind, how, db.components[command.word(3)][1])
        return
    labels = list(db.everything(kind))
    values = _values(db, command, kind, labels)
    low, high = sorted([command.real(3), command.real(4, command.real(3))])
    if command.word(1) == "LOC":
        slack = 1e-8 * (high - low) or 0.005 * abs(low) or 1e-6
        inside = (values >= low - slack) & (values <= high + slack)
    else:
        inside = (values >= low) & (values <= high) & ((values - low) % (command.real(5) or 1) == 0)
    _select(db, kind, how, np.array(labels)[inside].tolist())


def _values(db: Database, command: Command, kind: str, labels: list[int]) -> Floats:
    item = command.word(1, kind)[:4]
    if item == kind:
        return np.array(labels)
    if kind == "NODE" and item == "LOC" and command.word(2) in ("X", "Y", "Z"):
        local = db.systems[db.active_system].to_local(db.points(labels))
        return local[:, "XYZ".index(command.word(2))]
    if kind == "ELEM" and item == "ENAM":
        numbers = {key: entry.number for key, entry in db.types.items()}
        return np.array([numbers.get(element.type, 0) for element in db.elements.values()])
    if kind == "ELEM" and item in ("TYPE", "MAT", "REAL", "ESYS", "SEC", "SECN"):
        name = "secnum" if item.startswith("SEC") else item.lower()
        return np.array([getattr(element, name) for element in db.elements.values()])
    raise LackingError(f"by {item}")


@HANDLERS.on("NSLE")
def _nodes_of_elements(db: Database, command: Command) -> None:
    if command.word(1, "ALL") != "ALL":
        raise LackingError(command.word(1))
    nodes = {node for label in db.selection("ELEM") for node in db.elements[label].nodes}
    _select(db, "NODE", command.word(0, "S"), nodes & db.nodes.keys())


@HANDLERS.on("ESLN")
def _elements_on_nodes(db: Database, command: Command) -> None:
    nodes = set(db.selection("NODE"))
    test = nodes.issuperset if command.integer(1) else nodes.intersection
    chosen = [label for label, element in db.elements.items() if test(filter(None, element.nodes))]
    _select(db, "ELEM", command.word(0, "S"), chosen)


@HANDLERS.on("ALLSEL")
def _select_all(db: Database, command: Command) -> None:
    if command.word(0, "ALL") != "ALL":
        raise LackingError(command.word(0))
    db.selected.clear()


@HANDLERS.on("CMSEL")
def _select_component(db: Database, command: Command) -> None:
    if command.word(0) == "ALL":
        for kind, labels in db.components.values():
            _select(db, kind, "A", labels)
    elif (name := command.word(1)) in db.components:
        kind, labels = db.components[name]
        _select(db, kind, command.word(0, "S"), labels)
    else:
        raise LackingError(f"of the unknown component {name}. {suggest(name, db.components)}")


@HANDLERS.on("CM")
def _component(db: Database, command: Command) -> None:
    if (kind := command.word(1)[:4]) in ("NODE", "ELEM"):
        db.components[command.word(0)] = kind, db.selection(kind)


@HANDLERS.on("CMDELE")
def _delete_component(db: Database, command: Command) -> None:
    db.components.pop(command.word(0), None)


@HANDLERS.on("CMBLOCK")
def _component_block(db: Database, command: Command) -> None:
    if (kind := command.word(1)[:4]) not in ("NODE", "ELEM"):
        return
    known, labels = db.everything(kind), list[int]()
    entries = np.nan_to_num(command.table()).astype(int).ravel().tolist() if command.data else []
    largest = max(known, default=0)
    for previous, entry in zip([0, *entries], entries, strict=False):
        labels += [entry] if entry >= 0 else range(previous + 1, min(-entry, largest) + 1)
    db.components[command.word(0)] = kind, [label for label in labels if label in known]
    db.set_names[command.word(0)] = command.line.partition(SET_NAME)[2] or command.fields[0]
