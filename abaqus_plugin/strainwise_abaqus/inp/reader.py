"""Put the parts of a deck together into a model."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np

from strainwise.arrays import joined
from strainwise.errors import InputError
from strainwise.model import Model, Unsupported, with_directors

from .constraints import ConstraintReader
from .context import Context
from .keywords import read_deck, squeeze
from .mesh import Mesh, read_mesh
from .orientations import Orientations, nodal_axes
from .outline import Outline, outline
from .sections import SectionReader
from .sets import read_sets
from .steps import read_steps
from .surfaces import Surfaces
from .vocabulary import INERTIA, MODEL_KEYWORDS


def read_inp(path: str | Path) -> Model:
    """Read an Abaqus deck.

    The model's `source` is the `Deck` with every keyword, and its `unsupported` names those that
    would change the answer and that the model does not represent.
    """
    deck = read_deck(Path(path))
    levels = outline(deck)
    mesh = read_mesh(levels.scopes)
    if not len(mesh.coordinates):
        raise InputError(f"{path}: the deck has no nodes. Give the main deck of a meshed model.")
    context = _mesh_context(levels, mesh)
    surfaces = Surfaces(context, levels.scopes)
    constraints = [c for s in levels.scopes for c in ConstraintReader(context, surfaces, s).read()]
    supports, steps = read_steps(context, surfaces, levels)
    driven = [
        context.nodes.find("", name, row)
        for keyword in levels.top.all("SUBMODEL")
        if keyword.option("TYPE", "NODE") == "NODE"
        for row in keyword.rows()
        for name in row.fields
    ]
    element_sets = {name: context.position[s] for name, s in context.deck_elements.named().items()}
    foreign: Counter[str] = Counter()
    for listed in mesh.listed:
        if listed.nodes is None:
            foreign[listed.type] += len(listed.labels)
    model = replace(
        context.model,
        node_sets=context.nodes.named(),
        element_sets={
            name: np.sort(members[members >= 0]) for name, members in element_sets.items()
        },
        surfaces=surfaces.named,
        constraints=tuple(constraints),
        supports=supports,
        steps=steps,
        driven=np.unique(joined(driven)),
        foreign=dict(foreign),
        unsupported=tuple(dict.fromkeys(context.lacks)),
        files=tuple(dict.fromkeys(deck.files)),
        source=deck,
    )
    return with_directors(model, mesh.normals)


def _mesh_context(levels: Outline, mesh: Mesh) -> Context:
    lacks = list(_unknown(levels, mesh))
    nodes, elements = read_sets(mesh, levels.scopes)
    orientations = Orientations(mesh, levels.scopes, nodes, elements)
    blocks = SectionReader(levels, elements, orientations, lacks).blocks(mesh)
    order = joined(indices for _, indices in blocks)
    position = np.full(mesh.element_count, -1)
    position[order] = np.arange(len(order))
    model = Model(
        mesh.coordinates,
        tuple(block for block, _ in blocks),
        mesh.node_labels,
        mesh.node_instances,
        tuple(scope.name for scope in levels.scopes),
    )
    axes = nodal_axes(mesh, levels.scopes, nodes)
    return Context(model, nodes, elements, position, orientations, axes, lacks)


def _unknown(levels: Outline, mesh: Mesh) -> Iterator[Unsupported]:
    idle = set() if _loads_mass(levels) else INERTIA
    for listed in mesh.listed:
        if listed.nodes is None and listed.type not in idle:
            yield listed.keyword.unsupported(f"TYPE={listed.type}")
    for scope in levels.scopes:
        for keyword in scope.keywords:
            if keyword.name not in MODEL_KEYWORDS and keyword.name not in idle:
                yield keyword.unsupported()
            elif keyword.name == "TRANSFORM" and keyword.option("TYPE", "R") not in ("R", "C"):
                yield keyword.unsupported(f"TYPE={keyword.option('TYPE')}")


def _loads_mass(levels: Outline) -> bool:
    """Whether some step has an element load other than a pressure or a force per volume."""
    return any(
        not re.fullmatch(r"P[1-6]?|B[XYZ]", squeeze(row.text(1)))
        for step in levels.steps
        for keyword in step
        if keyword.name == "DLOAD"
        for row in keyword.rows()
    )
