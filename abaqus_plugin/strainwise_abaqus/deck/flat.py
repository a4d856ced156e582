"""Any model as a deck without parts or instances."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from strainwise.arrays import Ints, joined
from strainwise.errors import InputError
from strainwise.files import write_text
from strainwise.model import LoadCase, Model

from .body import Body, Labelling
from .constraints import Held, constraint_lines, hold
from .mesh import block_lines, node_lines, own_labels
from .steps import DISPLACEMENTS, Steps
from .text import Names, wrapped


def flat_body(model: Model, held: Held | None = None, with_sets: bool = False) -> Body:
    """The mesh, sections and constraints, with the handles that `held` needs and no supports."""
    motion = held.motion if held else None
    nodes = own_labels(model.node_labels)
    elements = own_labels(joined(block.labels for block in model.blocks))
    count = 0 if motion is None else motion.shape[1] // 6 - model.node_count
    handles = nodes.max() + 1 + np.arange(count)
    every = np.append(nodes, handles)
    names = Names()
    sets = list(_set_lines(model, nodes, elements, names)) if with_sets else []
    lines = [
        *node_lines(model, nodes),
        *(f"{label}, 0., 0., 0." for label in handles),
        *block_lines(model, nodes, elements, names),
        *sets,
        *constraint_lines(model, motion, every, elements, names),
    ]

    def text(extra: Iterable[str]) -> list[str]:
        return ["*HEADING", "Written by strainwise", *lines, *extra]

    return Body(model, text, Labelling.flat(every), Labelling.flat(elements))


def _set_lines(model: Model, nodes: Ints, elements: Ints, names: Names) -> Iterator[str]:
    for kind, sets, labels in (
        ("NSET", model.node_sets, nodes),
        ("ELSET", model.element_sets, elements),
    ):
        for name, members in sets.items():
            if len(members) and not name.rpartition(".")[2].startswith("_"):
                yield f"*{kind}, {kind}={names.new(name, kind)}"
                yield from wrapped(labels[members].tolist())


def write_inp(
    model: Model,
    path: str | Path,
    cases: Sequence[LoadCase] = (),
    output: Sequence[str] = DISPLACEMENTS,
) -> None:
    """Write a flat deck with the model's sets, and one general step for each of the `cases`.

    Nodes and elements keep their labels unless instances share some; then they count from 1 in the
    model's order. `output` holds the lines that request results in each step.
    """
    supports = {case.supports.key: case.supports for case in cases}
    held = {key: hold(model, each) for key, each in supports.items()}
    if len(held) > 1 and any(each.motion is not None for each in held.values()):
        raise InputError(
            "These cases differ in their supports, and some are skew or act on tied nodes. "
            "Write a deck for each set of supports."
        )
    steps = Steps(flat_body(model, next(iter(held.values()), None), with_sets=True), output)
    heated = any(case.temperature is not None for case in cases)
    for case in cases:
        if heated and case.temperature is None:  # a general step would keep the last temperature
            case = replace(case, temperature=np.zeros(model.node_count))
        steps.add_general(case, held[case.supports.key])
    write_text(Path(path), steps.text)
