"""Turn an APDL deck into a model."""

from collections import Counter
from dataclasses import replace
from pathlib import Path

import numpy as np

from strainwise.arrays import Ints, joined, mask_of
from strainwise.errors import InputError
from strainwise.model import BOTTOM, Faces, LoadCase, Model, Surface, Unsupported, with_directors

from ..apdl import Database, Interpreter
from ..library import (
    CONTACTS,
    LINE_LOAD,
    MASS,
    MESH_ONLY,
    SLOTS,
    SURFACE_LOAD,
    TARGET,
    type_name,
)
from .blocks import BlockReader
from .constraints import read_contact, read_equations
from .overlays import Overlays
from .source import Source
from .steps import CaseReader


def read_cdb(path: str | Path) -> Model:
    """Read a ``.cdb`` archive or a Workbench ``ds.dat``.

    Each SOLVE or LSWRITE ends a step; without either, the loads form one. Components become node
    and element sets, and surfaces where their nodes cover faces.
    `unsupported` names what would change the answer and is not in the model.
    """
    deck = Interpreter()
    deck.read(Path(path))
    return model_of(deck, Path(path).name)


def model_of(deck: Interpreter, name: str) -> Model:
    """The model that the commands so far have made."""
    model, cases = build(deck, name)
    return replace(
        model,
        supports=cases.supports(deck.initial or deck.db.loading).at_rest,
        steps=_steps(deck, cases),
        surfaces=_surfaces(model),
    )


def _surfaces(model: Model) -> dict[str, Surface]:
    """For each node set, the faces that SF would load: a shell's bottom, a solid's free faces."""
    skin = model.skin(np.arange(model.element_count)) if model.node_sets else Faces()
    skin = Faces(skin.elements, np.where(model.is_shell[skin.elements], BOTTOM, skin.numbers))
    facets, surfaces = [(part.places, part.nodes) for part in model.facets(skin)], {}
    for name, members in model.node_sets.items():
        inside = mask_of(members, model.node_count)
        if len(covered := joined(places[inside[nodes].all(axis=1)] for places, nodes in facets)):
            surfaces[name] = Surface(skin[covered])
    return surfaces


def build(deck: Interpreter, name: str) -> tuple[Model, CaseReader]:
    """The deck's model without supports or steps, and the reader of its loads."""
    db = deck.db
    if not db.nodes:
        raise InputError(
            f"{name}: no nodes were found. Give a meshed model, written by CDWRITE or by Workbench."
        )
    labels = np.array(sorted(db.nodes))
    reader = BlockReader(db, labels, db.points(labels.tolist()), name)
    blocks = tuple(reader.blocks())
    reader.indices(joined(list(filter(None, db.elements[e].nodes)) for e in reader.others))
    model = Model(
        reader.coordinates, blocks, labels, np.zeros_like(labels), files=tuple(deck.files)
    )
    overlays = Overlays(db, with_directors(model))
    pairs = list(read_contact(overlays, reader.others))
    bonded = {label for _, members in pairs for label in members}
    foreign = [label for label in reader.others if label not in bonded and _counts(db, label)]
    lacks = _foreign_lacks(db, foreign)
    model = replace(
        overlays.model,
        node_sets=_sets(db, "NODE", labels),
        element_sets=_sets(db, "ELEM", joined(block.labels for block in blocks)),
        constraints=(*read_equations(overlays), *(pair for pair, _ in pairs if pair)),
        foreign=dict(Counter(type_name(_number(db, label)) for label in reader.others)),
        unsupported=tuple(dict.fromkeys([*deck.lacks, *reader.lacks, *lacks])),
    )
    nonlinear = [lack for lack, command in deck.lacks.items() if command.name == "TB"]
    nonlinear += [lack for lack, number in lacks.items() if number in (*CONTACTS, 178, 39)]
    source = Source(deck, model, tuple(foreign), tuple(nonlinear))
    solid = mask_of(model.nodes_of(np.flatnonzero(~model.is_shell)), len(labels))
    solid[overlays.nodes([n for label in foreign for n in db.elements[label].nodes if n])] = False
    return replace(model, source=source), CaseReader(overlays, model.on_shell | ~solid)


def _number(db: Database, label: int) -> int:
    return db.types[db.elements[label].type].number


def _counts(db: Database, label: int) -> bool:
    """Whether an element adds stiffness or mass."""
    number, reals = _number(db, label), db.reals.get(db.elements[label].real, {})
    if number in (MASS, SURFACE_LOAD, LINE_LOAD):
        return any(reals.values())
    return number != MESH_ONLY


def _foreign_lacks(db: Database, labels: list[int]) -> dict[Unsupported, int]:
    lacks = {}
    for kind in (db.types[key] for key in dict.fromkeys(db.elements[e].type for e in labels)):
        detail = " with dropped midside nodes" * (kind.number in SLOTS)
        detail += " that is not bonded to a mesh" * (kind.number in (*CONTACTS, TARGET))
        lacks[Unsupported(type_name(kind.number) + detail, kind.command.place)] = kind.number
    return lacks


def _sets(db: Database, kind: str, labels: Ints) -> dict[str, Ints]:
    return {
        db.set_names.get(name, name): np.flatnonzero(np.isin(labels, members))
        for name, (held, members) in db.components.items()
        if held == kind
    }


def _steps(deck: Interpreter, cases: CaseReader) -> tuple[LoadCase, ...]:
    loadings = [step.loading for step in deck.steps] or [deck.db.loading]
    steps = [cases.case(each.name or f"Step-{n}", each) for n, each in enumerate(loadings, 1)]
    first = steps[0]
    loaded = len(first.supports) or len(first.forces.dofs) or len(first.pressure.values)
    return tuple(steps) if deck.steps or loaded or first.body_forces else ()
