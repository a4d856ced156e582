"""Go through a model's elements."""

from collections.abc import Iterator

import numpy as np

from ..arrays import Floats
from ..errors import InputError
from ..model import Block, LayeredSection, Model
from .integrand import Integrand
from .layered import layered_integrand
from .shells import shell_integrand
from .solids import solid_integrand

_ENTRIES_AT_ONCE = 1_000_000  # of element matrices; larger batches leave the processor's cache


def integrand(block: Block, cells: Floats) -> Integrand:
    """The strain energy of any block with node positions `cells` (m, nodes, 3)."""
    if isinstance(block.section, LayeredSection):
        return layered_integrand(block, cells)
    return (shell_integrand if block.is_shell else solid_integrand)(block, cells)


def batches(model: Model) -> Iterator[tuple[Block, Integrand]]:
    """The model's elements in batches, each with its integrand."""
    for block in model.blocks:
        _check_section(model, block)
        size = max(_ENTRIES_AT_ONCE // (block.nodes.shape[1] * block.dofs_per_node) ** 2, 1)
        for start in range(0, len(block), size):
            batch = block.take(slice(start, start + size))
            energy = integrand(batch, model.coordinates[batch.nodes])
            if len(bad := np.flatnonzero(~np.all(energy.weights > 0, axis=1))):
                raise InputError(
                    f"{model.name}: {batch.describe(bad[0])} is inverted or has no volume. "
                    "Check its node order and coordinates."
                )
            yield batch, energy


def _check_section(model: Model, block: Block) -> None:
    assert block.section is not None
    try:
        np.linalg.cholesky(block.section.stiffness)
    except np.linalg.LinAlgError:
        names = ", ".join(dict.fromkeys(material.name for material in block.section.materials))
        raise InputError(
            f"{model.name}: the section of {names} has no positive stiffness in double precision. "
            "Check its moduli, thicknesses and offset."
        ) from None
