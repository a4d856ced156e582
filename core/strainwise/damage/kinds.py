"""The kinds of damage, and what each does to a mesh whose elements follow its outline."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from ..arrays import Ints, mask_of
from ..meshing import extract, untied
from ..model import Block, LoadCase, Model, ShellSection, Tie

Kind = Literal["hole", "through-hole", "impact", "disbond"]


@dataclass(frozen=True, eq=False)
class Edited:
    """A changed model, the old index of each of its nodes, and how a case carries over to it."""

    model: Model
    origins: Ints
    case: Callable[[LoadCase], LoadCase]


@dataclass(frozen=True)
class DamageType:
    """A round damage of a wall: the skin of a sandwich, or a plate on its own.

    A "hole" takes out the wall, and a "through-hole" also the core and skin behind it. An "impact"
    lowers the wall's stiffness by the share `stiffness_loss`. A "disbond" frees it from the core.
    """

    kind: Kind = "hole"
    stiffness_loss: float = 0.5

    def applied(self, model: Model, wall: Ints, behind: Ints) -> Edited:
        """The model with the damage in the elements `wall`, and in those `behind` them."""
        if self.kind == "disbond":
            return _disbonded(model, wall, behind)
        hit = np.union1d(wall, behind) if self.kind == "through-hole" else wall
        intact = np.flatnonzero(~mask_of(hit, model.element_count))
        part = extract(model, intact, *([hit] if self.kind == "impact" else []))
        blocks = [
            _weakened(block, 1 - self.stiffness_loss) if start >= len(intact) else block
            for block, start in zip(part.model.blocks, part.model.starts, strict=False)
        ]
        return Edited(replace(part.model, blocks=tuple(blocks)), part.nodes, part.case)


def _weakened(block: Block, factor: float) -> Block:
    assert block.section is not None
    section = block.section.with_materials(
        lambda material: replace(material.scaled(np.array(factor)), name=f"{material.name}-damaged")
    )
    if isinstance(section, ShellSection) and section.shear is not None:
        section = replace(section, shear=factor * section.shear)
    return replace(block, section=section)


def _disbonded(model: Model, wall: Ints, behind: Ints) -> Edited:
    """Release the ties inside the outline, and double the nodes that wall and core share."""
    around = np.flatnonzero(~mask_of(np.union1d(wall, behind), model.element_count))
    inner = np.setdiff1d(model.nodes_of(wall), model.nodes_of(around))
    bonded = ~mask_of(inner, model.node_count)
    kept = [
        untied(model, c, bonded, bonded.copy()) if isinstance(c, Tie) else c
        for c in model.constraints
    ]
    origins = np.append(np.arange(model.node_count), np.intersect1d(inner, model.nodes_of(behind)))
    twin = np.arange(model.node_count)
    twin[origins] = np.arange(len(origins))
    is_wall = mask_of(wall, model.element_count)
    blocks = [
        replace(
            block,
            nodes=np.where(
                is_wall[start : start + len(block), None], twin[block.nodes], block.nodes
            ),
        )
        for block, start in zip(model.blocks, model.starts, strict=False)
    ]
    labels = np.append(
        model.node_labels, model.node_labels.max() + 1 + np.arange(len(origins) - len(twin))
    )
    edited = replace(
        model,
        coordinates=model.coordinates[origins],
        blocks=tuple(blocks),
        node_labels=labels,
        node_instances=model.node_instances[origins],
        constraints=tuple(constraint for constraint in kept if constraint),
    )

    def carry(case: LoadCase) -> LoadCase:
        return replace(
            case, temperature=None if case.temperature is None else case.temperature[origins]
        )

    return Edited(edited, origins, carry)
