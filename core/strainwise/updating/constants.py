"""A material's engineering constants, as a data sheet and a deck give them."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, fields, replace

import numpy as np

from ..arrays import Floats
from ..model import Material

MODULI = ("E1", "E2", "E3", "G12", "G13", "G23")
POISSON = {"nu12": (0, 1), "nu13": (0, 2), "nu23": (1, 2)}


def constants_of(material: Material) -> dict[str, float]:
    """E and nu of an isotropic material; else E1 to G23, and nu12, nu13 and nu23."""
    compliance = material.compliance
    values = dict(zip(MODULI, (1 / np.diag(compliance)).tolist(), strict=True))
    values |= {
        name: float(-compliance[i, j] / compliance[i, i]) for name, (i, j) in POISSON.items()
    }
    return {"E": values["E1"], "nu": values["nu12"]} if material.isotropic else values


def with_constants(material: Material, changed: Mapping[str, float]) -> Material:
    """The material with some constants changed. Anisotropic couplings scale with the moduli."""
    old = constants_of(material)
    new = old | dict(changed)
    if material.isotropic:
        compliance = Material.from_modulus("", new["E"], new["nu"]).compliance
        return replace(material, compliance=compliance)
    factors = np.array([new[name] / old[name] for name in MODULI])
    compliance = Material.scaled(material, factors).compliance
    for name, (i, j) in POISSON.items():
        compliance[i, j] = compliance[j, i] = -new[name] * compliance[i, i]
    return replace(material, compliance=compliance)


@dataclass(frozen=True, eq=False)
class Tunable(Material):
    """A material whose sensitivities are those to the constants `tuned`, each on its own."""

    tuned: tuple[str, ...] = ()

    @classmethod
    def of(cls, material: Material, tuned: tuple[str, ...]) -> Tunable:
        return cls(**{f.name: getattr(material, f.name) for f in fields(Material)}, tuned=tuned)

    @property
    def modulus_count(self) -> int:
        return len(self.tuned)

    def scaled(self, factors: Floats) -> Material:
        old = constants_of(self)
        changed = {name: old[name] * f for name, f in zip(self.tuned, factors, strict=True)}
        return with_constants(self, changed)
