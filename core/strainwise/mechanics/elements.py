"""Go through a model's elements."""

from collections.abc import Iterator

import numpy as np

from ..errors import InputError
from ..model import Block, Model
from .integrand import Integrand
from .shells import shell_integrand
from .solids import solid_integrand

_ENTRIES_AT_ONCE = 1_000_000  # of element matrices; larger batches leave the processor's cache


def batches(model: Model) -> Iterator[tuple[Block, Integrand]]:
    """The model's elements in batches, each with its integrand."""
    for block in model.blocks:
        size = max(_ENTRIES_AT_ONCE // (block.nodes.shape[1] * block.dofs_per_node) ** 2, 1)
        for start in range(0, len(block), size):
            batch = block.take(slice(start, start + size))
            build = shell_integrand if block.is_shell else solid_integrand
            energy = build(batch, model.coordinates[batch.nodes])
            if len(bad := np.flatnonzero(~np.all(energy.weights > 0, axis=1))):
                raise InputError(
                    f"{model.name}: {batch.describe(bad[0])} is inverted or has no volume. "
                    "Check its node order and coordinates."
                )
            yield batch, energy
