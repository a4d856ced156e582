"""Nodal normals of shells: shared where the surface is smooth, separate at folds."""

from dataclasses import replace

import numpy as np
from scipy import sparse

from ..arrays import Floats, dot, joined, length, unit
from .elements import Block, area_vectors
from .model import Model

SMOOTH = np.cos(np.radians(20))  # the angle up to which Abaqus, too, averages normals
_STRAIGHT = 0.01  # area at a corner, per area at the centre, below which it has no normal


def _own_normals(block: Block, coordinates: Floats) -> Floats:
    """Each element's normal at each of its nodes, (elements * nodes, 3).

    A collapsed or straight corner has only rounding error for one, and takes that of the centre.
    """
    cells = coordinates[block.nodes]
    own = area_vectors(block.shape, cells, block.shape.nodes)
    centre = area_vectors(block.shape, cells, block.shape.centre[None])
    sound = (dot(unit(own), unit(centre)) > 0.5) & (length(own) > _STRAIGHT * length(centre))
    return unit(np.where(sound[..., None], own, centre)).reshape(-1, 3)


def with_directors(model: Model, given: Floats | None = None) -> Model:
    """The model with `directors` on its shell blocks.

    `given` (nodes, 3) holds normals that the deck prescribes, and zero elsewhere.
    """
    shells = [block for block in model.blocks if block.is_shell]
    if not shells:
        return model
    nodes = joined(block.nodes for block in shells)
    own = np.concatenate([_own_normals(block, model.coordinates) for block in shells])
    at_node = sparse.csr_array((np.ones(len(nodes)), (np.arange(len(nodes)), nodes)))
    pairs = (at_node @ at_node.T).tocoo()
    cosine = dot(own[pairs.row], own[pairs.col])
    pairs.data = np.sign(cosine) * (np.abs(cosine) > SMOOTH)
    mean = unit(pairs @ own)
    if given is not None:
        cosine = dot(unit(given)[nodes], own)[:, None]
        mean = np.where(np.abs(cosine) > 0.5, np.sign(cosine) * unit(given)[nodes], mean)
    pieces = iter(np.split(mean, np.cumsum([block.nodes.size for block in shells])))
    blocks = [
        replace(b, directors=next(pieces).reshape(*b.nodes.shape, 3)) if b.is_shell else b
        for b in model.blocks
    ]
    return replace(model, blocks=tuple(blocks))
