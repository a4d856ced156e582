"""Commands that define nodes, elements, coordinate systems and constraint equations."""

from dataclasses import replace

import numpy as np

from strainwise.arrays import unit

from .commands import Command, LackingError
from .database import Database, Element, Handlers, System, turned
from .vocabulary import DOF_LABELS

HANDLERS = Handlers()
_ATTRIBUTES = ("TYPE", "MAT", "REAL", "SECNUM", "ESYS")


@HANDLERS.on("NBLOCK")
def _node_block(db: Database, command: Command) -> None:
    table = np.nan_to_num(command.table(), nan=0.0, posinf=np.inf, neginf=-np.inf)
    if not np.isfinite(table).all():
        raise command.error("a coordinate is infinite. Write the file again.")
    command.check_complete(len(table))
    leading = command.data[0].strip().lower()[1:].partition("i")[0]
    values = np.pad(table[:, int(leading) if leading.isdigit() else 1 :], ((0, 0), (0, 6)))
    labels = table[:, 0].astype(int)
    _add(db, "NODE", dict(zip(labels.tolist(), map(tuple, values[:, :3].tolist()), strict=True)))
    if (rotated := values[:, 3:6].any(axis=1)).any():
        db.nodal_axes.update(
            zip(labels[rotated].tolist(), turned(values[rotated, 3:6]), strict=True)
        )


def _add(db: Database, kind: str, new: dict) -> None:
    db.everything(kind).update(new)
    db.selected.get(kind, set()).update(new)


@HANDLERS.on("N")
def _node(db: Database, command: Command) -> None:
    if command.is_archived:
        if command.word(1) == "LOC":
            _add(db, "NODE", {command.integer(2): tuple(command.reals(5, 3))})
        elif any(angles := command.reals(5, 3)):
            db.nodal_axes[command.integer(2)] = turned(angles)
        return
    label = command.integer(0) or max(db.nodes, default=0) + 1
    _add(db, "NODE", {label: tuple(db.systems[db.active_system].to_global(command.reals(1, 3)))})
    if any(angles := command.reals(4, 3)):
        db.nodal_axes[label] = turned(angles)


@HANDLERS.on("NMODIF")
def _modify_node(db: Database, command: Command) -> None:
    system, given = db.systems[db.active_system], command.given(1)
    for label in db.members("NODE", command):
        if given.keys() & {0, 1, 2}:
            old = system.to_local(db.points([label]))[0]
            db.nodes[label] = tuple(system.to_global([given.get(i, old[i]) for i in range(3)]))
        if given.keys() & {3, 4, 5}:
            db.nodal_axes[label] = turned(command.reals(4, 3))


@HANDLERS.on("NROTAT")
def _rotate_nodes(db: Database, command: Command) -> None:
    labels = db.members("NODE", command)
    if command.word(1) and command.word(0) != "ALL" and labels:
        labels = db.nodes_from(labels[0], command, 1)
    axes = db.systems[db.active_system].axes_at(db.points(labels))
    db.nodal_axes.update(zip(labels, axes, strict=True))


@HANDLERS.on("NANG")
def _node_axes(db: Database, command: Command) -> None:
    axes = unit(np.reshape(command.reals(1, 9), (3, 3)))
    for row in np.flatnonzero(~axes.any(axis=1)):
        axes[row] = np.cross(axes[row - 2], axes[row - 1])
    db.nodal_axes[command.integer(0)] = axes


@HANDLERS.on("EBLOCK")
def _element_block(db: Database, command: Command) -> None:
    if command.word(1) not in ("", "SOLID", "COMPACT"):
        raise command.error(f"the layout {command.word(1)} is unknown. Write the model by CDWRITE.")
    if (np.abs(table := command.table()) >= 2**31).any():
        raise command.error("a number is too large for a label. Write the file again.")
    rows = ([int(v) for v in row if v == v] for row in table.tolist())
    new = {}
    for row in rows:
        if command.word(1) == "COMPACT":
            count = command.integer(0)
            while len(row) < count and (more := next(rows, None)):
                row += more
            new[row[0]] = replace(db.attributes, nodes=tuple(row[1:]))
        elif len(row) < (12 if command.word(1) else 6):
            raise command.error("a line is too short for an element. Write the file again.")
        elif command.word(1):
            while len(row) < 11 + row[8] and (more := next(rows, None)):
                row += more
            mat, kind, real, section, esys = row[:5]
            new[row[10]] = Element(kind, mat, real, section, esys, tuple(row[11 : 11 + row[8]]))
        else:
            label, kind, real, mat, esys = row[:5]
            new[label] = Element(kind, mat, real, db.attributes.secnum, esys, tuple(row[5:]))
    command.check_complete(len(new))
    _add(db, "ELEM", new)


@HANDLERS.on("E", "EN")
def _element(db: Database, command: Command) -> None:
    if command.is_archived:
        raise command.error("unblocked elements are not read. Write the model by CDWRITE, BLOCKED.")
    numbers = list(map(command.integer, command.given(0)))
    label = numbers.pop(0) if command.name == "EN" and numbers else max(db.elements, default=0) + 1
    _add(db, "ELEM", {label: replace(db.attributes, nodes=tuple(numbers))})


@HANDLERS.on("EMORE")
def _more_nodes(db: Database, command: Command) -> None:
    if not db.elements:
        raise command.error("no element precedes it. Put it after E or EN.")
    db.elements[next(reversed(db.elements))].nodes += tuple(map(command.integer, command.given(0)))


@HANDLERS.on(*_ATTRIBUTES)
def _attribute(db: Database, command: Command) -> None:
    setattr(db.attributes, command.name.lower(), command.integer(0, int(command.name != "ESYS")))


@HANDLERS.on("EMODIF")
def _modify_elements(db: Database, command: Command) -> None:
    name = next((full for full in _ATTRIBUTES if full[:4] == command.word(1)[:4]), None)
    if name is None:
        raise LackingError("of nodes")
    for label in db.members("ELEM", command):
        setattr(db.elements[label], name.lower(), command.integer(2))


@HANDLERS.on("LOCAL")
def _local(db: Database, command: Command) -> None:
    if not command.is_archived:
        number, where = command.integer(0), command.reals(2, 6)
        kind = {"CART": 0, "CYLI": 1, "SPHE": 2, "TORO": 3}.get(command.word(1)[:4])
        kind = command.integer(1) if kind is None else kind
        db.systems[number] = System(kind, tuple(where[:3]), tuple(where[3:]))
    else:
        number, values = command.integer(2), tuple(command.reals(4, 3))
        old = db.systems.get(number, System())
        origin = values if command.word(1) == "LOC" else old.origin
        angles = values if command.word(1) == "ANG" else old.angles
        db.systems[number] = System(command.integer(3), origin, angles)
    db.active_system = number


@HANDLERS.on("CSYS")
def _activate(db: Database, command: Command) -> None:
    db.system(command.integer(0), command)
    db.active_system = command.integer(0)


def component_of(command: Command, index: int, labels: tuple[str, ...] = DOF_LABELS) -> int:
    if command.word(index) not in labels:
        raise LackingError(f"on {command.word(index)}")
    return labels.index(command.word(index))


def _set_number(command: Command, sets: dict) -> int:
    if command.word(0, "HIGH") in ("HIGH", "NEXT"):
        return max(sets, default=0) + (command.word(0) == "NEXT")
    return command.integer(0)


@HANDLERS.on("CE")
def _equation(db: Database, command: Command) -> None:
    if command.is_archived and command.word(1) == "DEFI":
        db.equations[max(db.equations, default=0) + 1] = []
        constant = command.real(4)
    else:
        number = (
            max(db.equations, default=0)
            if command.is_archived
            else _set_number(command, db.equations)
        )
        db.equations.setdefault(number, []).extend(
            (
                db.members("NODE", command, at)[0],
                component_of(command, at + 1),
                command.real(at + 2),
            )
            for at in range(2, len(command.fields), 3)
            if command.integer(at)
        )
        constant = 0 if command.is_archived else command.real(1)
    if constant:
        raise LackingError("with a constant term")


@HANDLERS.on("CP")
def _couple(db: Database, command: Command) -> None:
    if command.is_archived:
        raise LackingError("in archived form")
    fields = [at for at in range(2, len(command.fields)) if command.word(at, "0") != "0"]
    nodes = [label for at in fields for label in db.members("NODE", command, at)]
    number = _set_number(command, db.coupled)
    if command.word(1) == "ALL":
        for component in range(6):
            db.coupled[max(db.coupled, default=0) + 1] = [(node, component) for node in nodes]
        return
    members = db.coupled.setdefault(number, [])
    component = members[0][1] if members and not command.word(1) else component_of(command, 1)
    members += [(node, component) for node in nodes]


@HANDLERS.on("CERIG")
def _rigid_region(db: Database, command: Command) -> None:
    components = {"ALL": (0, 1, 2, 3, 4, 5), "UXYZ": (0, 1, 2)}.get(command.word(2, "ALL"))
    if components is None:
        raise LackingError("on single degrees of freedom")
    db.rigid.append((db.members("NODE", command)[0], db.members("NODE", command, 1), components))
