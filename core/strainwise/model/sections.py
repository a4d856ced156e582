"""Solid sections, and shell sections by first-order laminate theory."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from numpy.polynomial.legendre import leggauss
from scipy.linalg import block_diag

from ..arrays import Floats
from .materials import IN_PLANE, TRANSVERSE, Material


@dataclass(frozen=True, eq=False)
class SolidSection:
    """One material. `stiffness` and `thermal_stress` are in its axes."""

    material: Material

    @property
    def materials(self) -> tuple[Material, ...]:
        return (self.material,)

    @cached_property
    def stiffness(self) -> Floats:
        return self.material.stiffness

    @property
    def thermal_stress(self) -> Floats:
        return self.stiffness @ self.material.expansion

    def with_materials(self, change: Callable[[Material], Material]) -> SolidSection:
        return SolidSection(change(self.material))


def strain_rotation(degrees: float | Floats) -> Floats:
    """Matrices (..., 3, 3) that give (ε11, ε22, γ12) in axes turned by an angle."""
    c, s = np.cos(np.radians(degrees)), np.sin(np.radians(degrees))
    rows = [[c * c, s * s, c * s], [s * s, c * c, -c * s], [-2 * c * s, 2 * c * s, c * c - s * s]]
    return np.moveaxis(np.array(rows), (0, 1), (-2, -1))


@dataclass(frozen=True, eq=False)
class Ply:
    """A layer whose 1-axis lies `angle` degrees from the section's, about the shell's normal."""

    thickness: float
    material: Material
    angle: float = 0.0

    @property
    def own_stiffness(self) -> Floats:
        """Plane-stress stiffness (3, 3) in ply axes."""
        return np.linalg.inv(self.material.compliance[np.ix_(IN_PLANE, IN_PLANE)])

    @cached_property
    def stiffness(self) -> Floats:
        """Plane-stress stiffness (3, 3) in section axes."""
        turn = strain_rotation(self.angle)
        return turn.T @ self.own_stiffness @ turn

    @property
    def turn(self) -> Floats:
        """The matrix (2, 2) that takes a vector from section axes to ply axes."""
        c, s = np.cos(np.radians(self.angle)), np.sin(np.radians(self.angle))
        return np.array([[c, s], [-s, c]])

    @property
    def axes(self) -> Floats:
        """The ply's axes (3, 3) in the section's."""
        return block_diag(self.turn, 1.0)


@dataclass(frozen=True, eq=False)
class ShellSection:
    """Plies in order along the normal.

    The nodes lie `offset` thicknesses above the mid-surface. Section strains are the membrane
    strains (3) and curvatures (3) at the nodes' surface, then the transverse shears (2).
    """

    plies: tuple[Ply, ...]
    offset: float = 0.0
    shear: Floats | None = None  # given transverse shear stiffness (2, 2)

    @property
    def materials(self) -> tuple[Material, ...]:
        return tuple(ply.material for ply in self.plies)

    @property
    def thickness(self) -> float:
        return sum(ply.thickness for ply in self.plies)

    @cached_property
    def heights(self) -> Floats:
        """Ply boundaries along the normal, measured from the nodes."""
        levels = np.cumsum([0.0, *(ply.thickness for ply in self.plies)])
        return levels - (0.5 + self.offset) * self.thickness

    @property
    def middle(self) -> float:
        """Height of the mid-surface above the nodes."""
        return -self.offset * self.thickness

    def _moment(self, power: int, per_ply: list[Floats]) -> Floats:
        return np.tensordot(np.diff(self.heights ** (power + 1)) / (power + 1), per_ply, axes=1)

    @cached_property
    def abd(self) -> Floats:
        """Membrane and bending stiffness (6, 6)."""
        a, b, d = (self._moment(power, [ply.stiffness for ply in self.plies]) for power in range(3))
        return np.block([[a, b], [b, d]])

    @cached_property
    def bending(self) -> float:
        """Mean bending stiffness about the neutral surface."""
        return float(np.diag(np.linalg.inv(np.linalg.inv(self.abd)[3:, 3:]))[:2].mean())

    @cached_property
    def stiffness(self) -> Floats:
        """Section forces per section strain, (8, 8)."""
        return block_diag(self.abd, self._shear_stiffness() if self.shear is None else self.shear)

    @property
    def thermal_stress(self) -> Floats:
        """Section forces (8,) that hold back a unit rise in temperature."""
        stresses = [
            strain_rotation(ply.angle).T @ ply.own_stiffness @ ply.material.expansion[IN_PLANE]
            for ply in self.plies
        ]
        return np.concatenate([self._moment(0, stresses), self._moment(1, stresses), [0, 0]])

    def shear_profile(self, levels: Floats) -> Floats:
        """Transverse shear stress per shear force, (plies, levels, 2, 2), in section axes.

        These stresses balance bending about each axis. `levels` run from -1 to 1 in each ply.
        """
        per_moment = np.linalg.inv(self.abd)[:, 3:5]
        profile, below = [], np.zeros((3, 2))
        for ply, bottom in zip(self.plies, self.heights[:-1], strict=True):
            z = bottom + ply.thickness * np.append(levels + 1, 2)[:, None, None] / 2
            strain = (z - bottom) * per_moment[:3] + (z**2 - bottom**2) / 2 * per_moment[3:]
            *inside, below = below - ply.stiffness @ strain
            profile.append([[[f[0, 0], f[2, 1]], [f[2, 0], f[1, 1]]] for f in inside])
        return np.array(profile)

    def _shear_stiffness(self) -> Floats:
        """Match the energy of `shear_profile`: 5/6 G t for one ply, the core's for a sandwich."""
        levels, weights = leggauss(3)
        flexibility = np.zeros((2, 2))
        for ply, profile in zip(self.plies, self.shear_profile(levels), strict=True):
            stress = ply.turn @ profile
            compliance = ply.material.compliance[np.ix_(TRANSVERSE, TRANSVERSE)]
            energy = stress.swapaxes(1, 2) @ compliance @ stress
            flexibility += np.tensordot(weights * ply.thickness / 2, energy, axes=1)
        return np.linalg.inv(flexibility)

    def with_materials(self, change: Callable[[Material], Material]) -> ShellSection:
        plies = tuple(replace(ply, material=change(ply.material)) for ply in self.plies)
        return replace(self, plies=plies)
