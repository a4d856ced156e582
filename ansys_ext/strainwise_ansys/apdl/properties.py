"""Commands that define element types, real constants, materials and sections."""

import re

import numpy as np

from .commands import Command, LackingError, read_commands
from .database import Database, ElementType, Handlers, MaterialData, SectionData

HANDLERS = Handlers()
STRENGTH_LABELS = ("XTEN", "XCMP", "YTEN", "YCMP", "ZTEN", "ZCMP", "XY", "YZ", "XZ")
STRENGTH_LABELS += ("XYCP", "YZCP", "XZCP")  # type: ignore[assignment]
_STRUCTURAL = re.compile(r"E[XYZ]|(PR|NU|G)(XY|YZ|XZ)|(ALP|CTE|THS)[XYZ]|DENS|REFT")
_WITHOUT_STIFFNESS = ("DMGI", "SDAMP", "THERM")


@HANDLERS.on("ET")
def _element_type(db: Database, command: Command) -> None:
    named = re.fullmatch(r"[A-Z]{4,}(\d+)", command.word(1))
    options = {index + 1: round(value) for index, value in command.given(2).items() if index < 6}
    number = int(named[1]) if named else command.integer(1)
    db.types[command.integer(0) or max(db.types, default=0) + 1] = ElementType(
        number, command, options
    )


@HANDLERS.on("ETBLOCK")
def _element_types(db: Database, command: Command) -> None:
    for key, number, *options in np.nan_to_num(command.table()).astype(int).tolist():
        db.types[key] = ElementType(number, command, dict(enumerate(options[:18], 1)))


@HANDLERS.on("KEYOPT")
def _key_option(db: Database, command: Command) -> None:
    if command.word(0) in ("GCN", "CONT", "TARG"):
        raise LackingError(command.word(0))
    if command.integer(0) not in db.types:
        raise command.error(f"there is no element type {command.word(0)}. Define it with ET.")
    db.types[command.integer(0)].options[command.integer(1)] = command.integer(2)


@HANDLERS.on("R", "RMORE", "RMODIF")
def _real_constants(db: Database, command: Command) -> None:
    if command.name == "R":
        db.last_real, db.reals[command.integer(0)] = (command.integer(0), 1), {}
    elif command.name == "RMORE":
        db.last_real = db.last_real[0], db.last_real[1] + 6
    key, start = (
        (command.integer(0), command.integer(1)) if command.name == "RMODIF" else db.last_real
    )
    given = command.given({"RMORE": 0, "R": 1, "RMODIF": 2}[command.name])
    db.reals.setdefault(key, {}).update({start + i: value for i, value in given.items()})


@HANDLERS.on("RLBLOCK")
def _real_block(db: Database, command: Command) -> None:
    rows = iter(command.rows())
    for row in rows:
        key, count, *values = np.nan_to_num(command.table([row]))[0].tolist()
        while len(values) < count and (more := next(rows, None)):
            values += np.nan_to_num(command.table([more], layout=1))[0].tolist()
        db.reals[int(key)] = dict(enumerate(values[: int(count)], 1))


def _material(db: Database, command: Command, index: int) -> MaterialData:
    return db.materials.setdefault(
        command.integer(index) or db.attributes.mat, MaterialData(command)
    )


@HANDLERS.on("MP")
def _property(db: Database, command: Command) -> None:
    if _STRUCTURAL.fullmatch(label := command.word(0)):
        _material(db, command, 1).properties[label] = {0.0: command.real(2)}
        if any(command.reals(3, 4)):
            raise LackingError(f"{label} that depends on temperature")


@HANDLERS.on("MPTEMP")
def _temperatures(db: Database, command: Command) -> None:
    at = 2 * command.is_archived
    start = command.integer(at) or len(db.temperatures) + 1
    if not any(command.fields):
        db.temperatures.clear()
    db.temperatures.update({start + i: value for i, value in command.given(at + 1).items()})


@HANDLERS.on("MPDATA")
def _property_table(db: Database, command: Command) -> None:
    at = 2 * command.is_archived
    if _STRUCTURAL.fullmatch(label := command.word(at)):
        properties = _material(db, command, at + 1).properties
        start = command.integer(at + 2) or len(properties.get(label, ())) + 1
        values = properties[label] = properties.get(label, {}) if start > 1 else {}
        for index, value in command.given(at + 3).items():
            if not index or start + index in db.temperatures:
                values[db.temperatures.get(start + index, 0.0)] = value


@HANDLERS.on("TB")
def _data_table(db: Database, command: Command) -> None:
    label, option = command.word(0)[:4], command.word(4)
    if label == "FCLI":
        option = "EPEL" if option in ("2", "EPEL", "STRN") else "S"
    db.last_table = _material(db, command, 1).tables[label, option] = {}
    linear = (label == "ANEL" and option in ("", "0")) or (label, option) == ("ELAS", "ISOT")
    if linear and command.integer(2) > 1:
        raise LackingError(f"{command.word(0)} that depends on temperature")
    if not (linear or label == "FCLI" or command.word(0).startswith(_WITHOUT_STIFFNESS)):
        raise LackingError(command.word(0))


@HANDLERS.on("TBDATA")
def _table_data(db: Database, command: Command) -> None:
    start = command.integer(0) or max(db.last_table, default=0) + 1
    for index, value in command.given(1).items():
        db.last_table.setdefault(start + index, value)  # the first temperature counts


@HANDLERS.on("TBTEMP", "TBFIELD", "TBPT")
def _table_row(db: Database, command: Command) -> None:
    """They belong to the table before them, which is refused if they matter."""


@HANDLERS.on("FC")
def _failure_limit(db: Database, command: Command) -> None:
    if command.word(2) in STRENGTH_LABELS:
        table = _material(db, command, 0).tables.setdefault(("FCLI", command.word(1)), {})
        table[STRENGTH_LABELS.index(command.word(2)) + 1] = command.real(3)


@HANDLERS.on("SECTYPE")
def _section_type(db: Database, command: Command) -> None:
    db.last_section = command.integer(0) or max(db.sections, default=0) + 1
    db.sections[db.last_section] = SectionData(command.word(1)[:4], command)


@HANDLERS.on("SECDATA", "SECBLOCK", "SECOFFSET", "SECCONTROL")
def _section_data(db: Database, command: Command) -> None:
    if (section := db.sections.get(db.last_section)) is None:
        raise command.error("no section precedes it. Put it after SECTYPE.")
    if section.kind != "SHEL":
        return
    if command.name == "SECOFFSET":
        section.offset = command.word(0, "MID")[:3], command.real(1)
    elif command.name == "SECCONTROL":
        section.controls = command.given(0)
    else:
        text = "\n".join(f"SECDATA,{row}" for row in command.data)
        for layer in read_commands(text, command.file, db.parameters) if text else [command]:
            layer.number = command.number
            section.layers.append((layer.real(0), layer.integer(1), layer.real(2)))
