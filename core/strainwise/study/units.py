"""Tell a model's units from its moduli."""

import numpy as np

from ..model import Model

_PASCALS = {"mm-N": 1e6, "m-N": 1.0, "in-lbf": 6894.76}
USUAL_UNITS = tuple(_PASCALS)
_STRUCTURAL = 1e9, 1e12  # Pa, from a plastic to the stiffest carbon ply


def likely_units(model: Model) -> list[str]:
    """The usual units in which some material has a structural modulus; the likeliest first."""
    moduli = np.array([1 / material.compliance.diagonal().min() for material in model.materials])
    low, high = _STRUCTURAL
    counts = {
        units: np.count_nonzero((low <= moduli * pascals) & (moduli * pascals <= high))
        for units, pascals in _PASCALS.items()
    }
    return sorted(filter(counts.get, counts), key=lambda units: -counts[units])
