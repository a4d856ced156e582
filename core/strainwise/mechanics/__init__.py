"""Element mechanics: strains from nodal displacements, and element stiffness."""

from ..arrays import Floats
from ..model import Block
from .integrand import Integrand
from .shells import shell_integrand, shell_strains
from .solids import solid_integrand, solid_strains

__all__ = ["Integrand", "integrand", "shell_strains", "solid_strains"]


def integrand(block: Block, coordinates: Floats) -> Integrand:
    """The strain energy of a block's elements, given the model's node `coordinates`."""
    build = shell_integrand if block.is_shell else solid_integrand
    return build(block, coordinates[block.nodes])
