"""How a model is numbered and turned inside MAPDL."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from strainwise.arrays import Bools, Ints, Sparse, joined
from strainwise.model import Block, LayeredSection, Model, kinematics
from strainwise.model.layers import upright_order

from .frames import Frames, to_nodal

_LARGEST_LABEL = 99_999_999


def _labels(own: Ints) -> Ints:
    usable = len(np.unique(own)) == len(own) and np.all((own > 0) & (own <= _LARGEST_LABEL))
    return own if usable else np.arange(1, len(own) + 1)


@dataclass(frozen=True, eq=False)
class Layout:
    """A model keeps its labels where they are unique.

    Attributes
    ----------
    frames
        The axes of the nodes that have their own.
    foreign_dofs
        The degrees of freedom of the elements that only MAPDL knows.
    reference
        The temperature at which nothing has expanded.
    """

    model: Model
    frames: Frames
    foreign_dofs: Ints = field(default_factory=lambda: joined([]))
    reference: float = 0.0

    @cached_property
    def nodes(self) -> Ints:
        return _labels(self.model.node_labels)

    @cached_property
    def elements(self) -> Ints:
        return _labels(joined(block.labels for block in self.model.blocks))

    @cached_property
    def to_nodal(self) -> Sparse:
        return to_nodal(self.frames, self.model.node_count)

    @cached_property
    def active(self) -> Bools:
        """The degrees of freedom that exist. Translations, like rotations, come in threes."""
        active = kinematics(self.model).active.copy()
        active[self.foreign_dofs] = True
        return active.reshape(-1, 3).any(axis=1).repeat(3)

    def node_indices(self, labels: Ints) -> Ints:
        """The node that has each label, or -1."""
        order = np.argsort(self.nodes)
        found = order[np.minimum(np.searchsorted(self.nodes, labels, sorter=order), len(order) - 1)]
        return np.where(self.nodes[found] == labels, found, -1)


def node_order(block: Block) -> Ints:
    """The order of a block's nodes in which its plies, if any, are stacked as MAPDL expects."""
    layered = isinstance(block.section, LayeredSection)
    return upright_order(block.shape, block.section.stack if layered else 3)  # type: ignore[union-attr]


def upright(block: Block) -> Block:
    if not isinstance(block.section, LayeredSection):
        return block
    section = replace(block.section, stack=3)
    return replace(block, nodes=block.nodes[:, node_order(block)], section=section)
