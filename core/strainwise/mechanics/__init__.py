"""Element mechanics: strains from nodal displacements, and element stiffness."""

from .elements import over_batches
from .integrand import Integrand
from .recovery import Recovery, Sheet
from .shells import shell_strains
from .solids import solid_strains

__all__ = ["Integrand", "Recovery", "Sheet", "over_batches", "shell_strains", "solid_strains"]
