"""Constraint equations, coupled sets, rigid regions, bonded contact and remote points."""

from collections import defaultdict
from collections.abc import Iterator

import numpy as np

from strainwise.arrays import Floats, Ints, joined
from strainwise.model import Constraint, Coupling, Equations, Surface, Tie
from strainwise.model.elements import nodal_shares

from ..apdl import Database
from ..library import CONTACTS, TARGET
from .overlays import Overlays

_BONDED = (3, 5, 6)  # KEYOPT(12)
_MULTIPOINT = 2  # KEYOPT(2)
_PINBALL = 6  # the real constant; a negative one is a distance


def nodal_directions(db: Database, keys: list[tuple[int, int]]) -> Floats:
    """The global direction (n, 3) of each node label and component."""
    directions = np.eye(3)[[component % 3 for _, component in keys]]
    if db.nodal_axes:
        for row, (node, component) in enumerate(keys):
            if node in db.nodal_axes:
                directions[row] = db.nodal_axes[node][component % 3]
    return directions


def read_equations(overlays: Overlays) -> Iterator[Constraint]:
    db, model = overlays.db, overlays.model
    equations = [[term for term in terms if term[2]] for terms in db.equations.values()]
    solid = set(model.node_labels[model.nodes_of(np.flatnonzero(~model.is_shell))].tolist())
    solid -= set(model.node_labels[model.on_shell].tolist())
    for members in db.coupled.values():
        members = [m for m in dict.fromkeys(members) if m[1] < 3 or m[0] not in solid]
        equations += [[(*member, 1.0), (*members[0], -1.0)] for member in members[1:]]
    if equations := [terms for terms in equations if terms]:
        nodes, components, factors = zip(*(t for terms in equations for t in terms), strict=True)
        directions = nodal_directions(db, list(zip(nodes, components, strict=True)))
        triples = 6 * overlays.nodes(nodes) + np.array(components) // 3 * 3
        rows = np.repeat(np.arange(len(equations)), list(map(len, equations)))
        first = np.searchsorted(rows, np.arange(len(equations)))
        term, axis = np.nonzero(np.abs(directions) > 1e-14)
        yield Equations(
            "CE",
            rows[term],
            triples[term] + axis,
            np.array(factors)[term] * directions[term, axis],
            triples[first] + np.abs(directions[first]).argmax(axis=1),
        )
    for reference, moved, chosen in db.rigid:
        yield Coupling("CERIG", int(overlays.nodes([reference])[0]), overlays.nodes(moved), chosen)


def read_contact(overlays: Overlays, labels: list[int]) -> Iterator[tuple[Constraint | None, list]]:
    """Each contact pair that is linear, with its elements. A mirrored pair adds no constraint."""
    db, pairs = overlays.db, defaultdict[int, tuple[list, list]](lambda: ([], []))
    for label in labels:
        element = db.elements[label]
        if (number := db.types[element.type].number) in (*CONTACTS, TARGET):
            pairs[element.real][number == TARGET].append(label)
    tied = set()
    for real, (contacts, targets) in pairs.items():
        kinds = {db.elements[label].type for label in contacts}
        if not targets or any(db.types[kind].options.get(12) not in _BONDED for kind in kinds):
            continue
        secondary, main = (_nodes(overlays, side) for side in (contacts, targets))
        if not contacts or (main.tobytes(), secondary.tobytes()) in tied:
            yield None, contacts + targets
        elif len(main) == 1:
            yield (
                _remote_point(overlays, f"remote point {real}", contacts, targets[0]),
                contacts + targets,
            )
        elif (faces := overlays.faces(targets)) is not None:
            tied.add((secondary.tobytes(), main.tobytes()))
            own, pinball = overlays.faces(contacts), db.reals.get(real, {}).get(_PINBALL, 0.0)
            tie = Tie(
                f"bonded contact {real}",
                Surface(nodes=secondary) if own is None else Surface(own),
                Surface(faces),
                tolerance=-pinball if pinball < 0 else None,
                rotations=all(db.types[kind].options.get(2) == _MULTIPOINT for kind in kinds),
                two_way=True,
            )
            yield tie, contacts + targets


def _nodes(overlays: Overlays, labels: list[int]) -> Ints:
    nodes = np.unique(joined(overlays.db.elements[label].nodes for label in labels))
    return overlays.nodes(nodes[nodes > 0].tolist())


def _remote_point(overlays: Overlays, name: str, contacts: list[int], pilot: int) -> Coupling:
    db, model, nodes = overlays.db, overlays.model, _nodes(overlays, contacts)
    contact, target = (db.types[db.elements[label].type] for label in (contacts[0], pilot))
    mask = target.options.get(4) or 111111  # one digit for each of ROTZ to UX
    components = tuple(index for index in range(6) if mask // 10**index % 10)
    weights = None
    if contact.options.get(4) == 1:  # force-distributed
        weights = np.ones(len(nodes))
        if contact.number in (173, 174):
            areas = np.zeros(model.node_count)
            for shape, cell in map(overlays.cell, contacts):
                areas[cell] += nodal_shares(shape, model.coordinates[cell][None])[0]
            weights = areas[nodes]
    return Coupling(name, int(_nodes(overlays, [pilot])[0]), nodes, components, weights)
