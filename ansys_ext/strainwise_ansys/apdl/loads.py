"""Commands that apply and remove loads. Like MAPDL, each replaces the value that it meets."""

import numpy as np

from ..library import face_corners
from .commands import Command, LackingError
from .database import Database, Handlers, Loading, Value
from .mesh import component_of
from .vocabulary import DOF_LABELS, FORCE_LABELS, OTHER_LOADS

HANDLERS = Handlers()


def _value(command: Command, index: int) -> Value:
    word = command.word(index)
    if word.startswith("%") and (name := word.strip("%")) not in command.parameters.scalars:
        if name not in command.parameters.tables:
            raise LackingError(f"with the table {word}")
        return command.parameters.tables[name]
    return command.real(index)


def _nodes(db: Database, command: Command, last: int) -> list[int]:
    nodes = db.members("NODE", command)
    if command.word(last) and len(nodes) == 1:
        return db.nodes_from(nodes[0], command, last)
    return nodes


def _components(command: Command, index: int, labels: tuple[str, ...]) -> list[int]:
    return (
        list(range(6)) if command.word(index) == "ALL" else [component_of(command, index, labels)]
    )


@HANDLERS.on("D", "F")
def _nodal_load(db: Database, command: Command) -> None:
    held = command.name == "D"
    loads, labels = (db.loading.supports, DOF_LABELS) if held else (db.loading.forces, FORCE_LABELS)
    components = _components(command, 1, labels)
    components += [
        component_of(command, i) for i in range(6, len(command.fields)) if command.word(i)
    ]
    value = _value(command, 2)
    for node in _nodes(db, command, 4):
        for component in components:
            old = loads.get((node, component), 0.0) if db.loading.adding and not held else None
            loads[node, component] = (
                value if old is None else sum(map(db.loading.value, (old, value)))
            )


@HANDLERS.on("FCUM")
def _accumulate(db: Database, command: Command) -> None:
    _only(command, 0, "", "REPL", "ADD")
    if command.real(1, 1) != 1:
        raise LackingError("with a factor")
    db.loading.adding = command.word(0) == "ADD"


@HANDLERS.on("DDELE", "FDELE")
def _delete_nodal_load(db: Database, command: Command) -> None:
    held = command.name == "DDELE"
    loads, labels = (db.loading.supports, DOF_LABELS) if held else (db.loading.forces, FORCE_LABELS)
    nodes = set(_nodes(db, command, 2))
    components = _components(command, 1, labels) if command.word(1) else range(6)
    for key in [key for key in loads if key[0] in nodes and key[1] in components]:
        del loads[key]


def _only(command: Command, index: int, *labels: str) -> None:
    if command.word(index) not in labels:
        raise LackingError(command.word(index))


@HANDLERS.on("SFE")
def _element_pressure(db: Database, command: Command) -> None:
    _only(command, 2, "PRES")
    if command.integer(3) < 2:  # 2 is the imaginary part
        values = tuple(_value(command, at if command.word(at) else 4) for at in range(4, 8))
        for element in db.members("ELEM", command):
            db.loading.pressures[element, command.integer(1) or 1] = values


@HANDLERS.on("SFEBLOCK")
def _pressure_block(db: Database, command: Command) -> None:
    _only(command, 1, "PRES")
    for element, face, part, *values in command.table().tolist():
        if part < 2:
            filled = np.nan_to_num(values[:4], nan=values[0]).tolist()
            db.loading.pressures[int(element), int(face)] = tuple(filled)


@HANDLERS.on("SF", "SFDELE")
def _surface_pressure(db: Database, command: Command) -> None:
    """Acts on the free faces of the selected elements whose nodes are all listed."""
    _only(command, 1, "PRES", "ALL")
    nodes = set(db.members("NODE", command))
    faces: dict[object, list[tuple[int, int]]] = {}
    for label in db.selection("ELEM"):
        element = db.elements[label]
        if element.type in db.types and not nodes.isdisjoint(element.nodes):
            for face, corners in face_corners(db.types[element.type].number, element.nodes).items():
                if corners <= nodes:
                    faces.setdefault(corners if face > 0 else label, []).append((label, abs(face)))
    for key in (sharing[0] for sharing in faces.values() if len(sharing) == 1):
        if command.name == "SF":
            db.loading.pressures[key] = (_value(command, 2),) * 4
        else:
            db.loading.pressures.pop(key, None)


@HANDLERS.on("SFEDELE")
def _delete_pressure(db: Database, command: Command) -> None:
    elements, pressures = set(db.members("ELEM", command)), db.loading.pressures
    face = None if command.word(1) == "ALL" else command.integer(1, 1)
    for key in [key for key in pressures if key[0] in elements and face in (None, key[1])]:
        del pressures[key]


@HANDLERS.on("BF")
def _temperature(db: Database, command: Command) -> None:
    _only(command, 1, "TEMP")
    db.loading.temperatures.update(dict.fromkeys(db.members("NODE", command), _value(command, 2)))


@HANDLERS.on("BFBLOCK")
def _temperature_block(db: Database, command: Command) -> None:
    _only(command, 1, "TEMP")
    db.loading.temperatures.update((int(row[0]), row[1]) for row in command.table().tolist())


@HANDLERS.on("BFDELE")
def _delete_temperature(db: Database, command: Command) -> None:
    for node in db.members("NODE", command):
        db.loading.temperatures.pop(node, None)


@HANDLERS.on("BFUNIF", "TUNIF")
def _uniform_temperature(db: Database, command: Command) -> None:
    at = int(command.name == "BFUNIF")
    if not at or command.word(0) in ("TEMP", "ALL"):
        db.loading.uniform = None if command.word(at) in ("", "_TINY") else _value(command, at)


@HANDLERS.on("TREF")
def _reference_temperature(db: Database, command: Command) -> None:
    db.loading.reference = command.real(0)


@HANDLERS.on("TIME")
def _time(db: Database, command: Command) -> None:
    db.loading.time = command.real(0)


@HANDLERS.on("ACEL")
def _acceleration(db: Database, command: Command) -> None:
    db.loading.acceleration = tuple(_value(command, axis) for axis in range(3))


@HANDLERS.on("OMEGA", "DOMEGA", "CGOMGA", "DCGOMG", "IRLF", "NLGEOM", "ANTYPE")
def _switch(db: Database, command: Command) -> None:
    """Settings that are lacking until they are switched off again."""
    db.loading.lacks.pop(command.name, None)
    if command.name in ("NLGEOM", "ANTYPE"):
        if command.word(0)[:4] not in ("", "0", "OFF", "STAT"):
            raise LackingError(command.word(0))
    elif any(_value(command, axis) for axis in range(3)):
        raise LackingError


@HANDLERS.on("LSCLEAR")
def _clear(db: Database, command: Command) -> None:
    _only(command, 0, "ALL")
    db.loading = Loading(reference=db.loading.reference)


@HANDLERS.on(*OTHER_LOADS)
def _other(db: Database, command: Command) -> None:
    raise LackingError
