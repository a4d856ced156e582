"""The quantities that updating may change."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from ..errors import InputError, suggest
from ..model import Material
from .constants import constants_of

LEVEL, RATIO = "load level", "load ratio"
_MOST_POISSON = 0.495


@dataclass(frozen=True)
class Parameter:
    """A `constant` of a `material`, or without one the load's level or ratio.

    It is fitted as a factor on `initial`, within `limits`.
    """

    constant: str
    initial: float
    material: str = ""
    limits: tuple[float, float] = (1.0, 1.0)

    @property
    def name(self) -> str:
        return f"{self.material}.{self.constant}" if self.material else self.constant

    def answers_to(self, name: str) -> bool:
        """To its name, its material's, or the paper's spelling, such as E22 or ν12."""
        plain = re.sub(r"(?<=\.e)(\d)\1$", r"\1", name.lower().replace("ν", "nu"))
        return plain.replace("_", " ") == self.name.lower().replace("_", " ") or (
            name.upper() == self.material.upper() != ""
        )


def choose_parameters(
    materials: Sequence[Material],
    loads: Mapping[str, float],
    names: Sequence[str],
    bound: float,
    bounds: Mapping[str, float],
) -> list[Parameter]:
    """Those of the `loads` and of the constants that `names` mean; all, if there are no names.

    Each may change by the share `bound`, or by its entry in `bounds`.
    """
    known = [Parameter(name, value) for name, value in loads.items()]
    for material in materials:
        values = constants_of(material).items()
        known += [Parameter(name, v, material.name) for name, v in values if abs(v) > 1e-12]
    for name in [*names, *bounds]:
        if not any(parameter.answers_to(name) for parameter in known):
            offer = suggest(name, [parameter.name for parameter in known])
            raise InputError(f"there is no parameter '{name}'. {offer}")
    chosen = [p for p in known if not names or any(map(p.answers_to, names))]
    return [_bounded(parameter, bound, bounds) for parameter in chosen]


def _bounded(parameter: Parameter, bound: float, bounds: Mapping[str, float]) -> Parameter:
    own = [name for name in bounds if parameter.answers_to(name)]
    share = bounds[max(own, key=len)] if own else bound
    upper = 1 + share
    if parameter.constant == "nu" and parameter.initial > 0:
        upper = min(upper, max(_MOST_POISSON / parameter.initial, 1))
    return replace(parameter, limits=(1 - share, upper))
