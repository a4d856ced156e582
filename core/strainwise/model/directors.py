"""Nodal normals of shells: shared where the surface is smooth, separate at folds."""

from dataclasses import replace

import numpy as np
from scipy import sparse

from ..arrays import Floats, dot, joined, unit
from .elements import normals
from .model import Model

SMOOTH = np.cos(np.radians(20))  # the angle up to which Abaqus, too, averages normals


def with_directors(model: Model, given: Floats | None = None) -> Model:
    """The model with `directors` on its shell blocks.

    `given` (nodes, 3) holds normals that the deck prescribes, and zero elsewhere.
    """
    shells = [block for block in model.blocks if block.is_shell]
    if not shells:
        return model
    nodes = joined(block.nodes for block in shells)
    parts = [normals(b.shape, model.coordinates[b.nodes], b.shape.nodes) for b in shells]
    own = joined(parts, float).reshape(-1, 3)
    # A collapsed or straight corner has no normal of its own, only rounding error.
    middles = [normals(b.shape, model.coordinates[b.nodes], b.shape.centre[None]) for b in shells]
    centre = np.concatenate(
        [np.repeat(m[:, 0], b.nodes.shape[1], axis=0) for m, b in zip(middles, shells, strict=True)]
    )
    own = np.where((dot(own, centre) > 0.5)[:, None], own, centre)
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
