"""Go through a model's elements."""

from collections.abc import Callable, Iterator
from typing import TypeVar

import numpy as np

from ..arrays import Floats
from ..errors import InputError
from ..model import Block, LayeredSection, Model
from ..threads import mapped
from .integrand import Integrand
from .layered import layered_integrand
from .shells import shell_integrand
from .solids import solid_integrand

R = TypeVar("R")
_ENTRIES_AT_ONCE = 250_000  # of element matrices; larger batches leave the processor's cache


def integrand(block: Block, cells: Floats) -> Integrand:
    """The strain energy of any block with node positions `cells` (m, nodes, 3)."""
    if isinstance(block.section, LayeredSection):
        return layered_integrand(block, cells)
    return (shell_integrand if block.is_shell else solid_integrand)(block, cells)


def over_batches(model: Model, work: Callable[[Block, Integrand], R]) -> list[R]:
    """The result of `work` for each batch of the model's elements and its integrand."""

    def one(batch: Block) -> R:
        energy = integrand(batch, model.coordinates[batch.nodes])
        if len(bad := np.flatnonzero(~np.all(energy.weights > 0, axis=1))):
            raise InputError(
                f"{model.name}: {batch.describe(bad[0])} is inverted or has no volume. "
                "Check its node order and coordinates."
            )
        return work(batch, energy)

    return mapped(one, _batches(model))


def _batches(model: Model) -> Iterator[Block]:
    for block in model.blocks:
        _check_section(model, block)
        size = max(_ENTRIES_AT_ONCE // (block.nodes.shape[1] * block.dofs_per_node) ** 2, 1)
        for start in range(0, len(block), size):
            yield block.take(slice(start, start + size))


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
