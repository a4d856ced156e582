"""Failure criteria as inverse safety factors (ISF): the stress divided by the ISF just fails.

Every mode of failure is a surface ``s·A·s + b·s = 1`` in the stress s, so its ISF is the positive
root of ``f² = s·A·s + f b·s``. That is proportional to the load, which the left side is not.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..arrays import Floats, dot
from ..model import Material
from ..model.strengths import Strengths

COMPONENTS = ("11", "22", "33", "12", "13", "23")
PAPER_CRITERIA = ("max-stress", "max-strain", "tsai-wu")
_AXES = np.eye(6)


@dataclass(frozen=True, eq=False)
class Mode:
    """One surface. With a `gate` (6,), it counts only where ``gate @ stress`` is not negative."""

    name: str
    linear: Floats
    quadratic: Floats | None = None
    gate: Floats | None = None
    on_strain: bool = False


@dataclass(frozen=True, eq=False)
class Criteria:
    """The modes by which one material fails. Stresses are (..., 6), in the material's axes."""

    material: Material
    strengths: Strengths
    modes: tuple[Mode, ...]

    @classmethod
    def of(
        cls, material: Material, strengths: Strengths, names: Sequence[str], shell: bool = False
    ) -> Criteria:
        """The modes of the named criteria for which `strengths` has limits.

        A `shell` has no stress through its thickness, so its strain there is not judged.
        """
        modes = [mode for name in names for mode in _CRITERIA[name](material, strengths)]
        modes = [mode for mode in modes if not (shell and mode.name.startswith("max strain 33"))]
        used = [
            mode
            for mode in modes
            if mode.linear.any() or (mode.quadratic is not None and mode.quadratic.any())
        ]
        return cls(material, strengths, tuple(used))

    @cached_property
    def _linear(self) -> Floats:
        return np.array([mode.linear for mode in self.modes])

    def by_mode(self, stress: Floats, convex: bool = False) -> Floats:
        """The ISF of each mode, (modes, ...). Where a mode cannot occur it is zero or less."""
        flat = stress.reshape(-1, 6)
        values = self._linear @ flat.T
        for value, mode in zip(values, self.modes, strict=True):
            if mode.quadratic is not None:
                square = dot(flat @ (_convex(mode.quadratic) if convex else mode.quadratic), flat)
                value[:] = (value + np.sqrt(np.maximum(value**2 + 4 * square, 0))) / 2
            if mode.gate is not None and not convex:
                value[flat @ mode.gate < 0] = 0
        return values.reshape(len(values), *stress.shape[:-1])

    def isf(self, stress: Floats) -> Floats:
        """The largest ISF of all modes."""
        return self.by_mode(stress).max(axis=0, initial=0)

    def bound(self, stress: Floats) -> Floats:
        """At least the ISF, and for a sum of stresses at most the sum of their bounds."""
        return self.by_mode(stress, convex=True).max(axis=0, initial=0)


def _convex(quadratic: Floats) -> Floats:
    values, vectors = np.linalg.eigh(quadratic)
    return (vectors * np.maximum(values, 0)) @ vectors.T


def _limits(label: str, rows: Floats, limits: Floats, on_strain: bool = False) -> Iterator[Mode]:
    for index, component in enumerate(COMPONENTS):
        for sign, limit, sense in zip(
            (1, -1), limits[:, index], (" tension", " compression"), strict=True
        ):
            name = f"{label} {component}{sense * (index < 3)}"
            yield Mode(name, sign * rows[index] / limit, on_strain=on_strain)


def _max_stress(material: Material, strengths: Strengths) -> Iterator[Mode]:
    return _limits("max stress", _AXES, strengths.stress)


def _max_strain(material: Material, strengths: Strengths) -> Iterator[Mode]:
    return _limits("max strain", material.compliance, strengths.strain, on_strain=True)


def _core_shear(material: Material, strengths: Strengths) -> Iterator[Mode]:
    return _limits("core shear", _AXES * (np.arange(6) > 3), strengths.stress)


def _tsai_wu(material: Material, strengths: Strengths) -> Iterator[Mode]:
    tension, compression = 1 / strengths.stress
    coupling = np.eye(6)
    coupling[[0, 0, 1], [1, 2, 2]] = coupling[[1, 2, 2], [0, 0, 1]] = strengths.coupling
    root = np.sqrt(tension * compression)
    yield Mode("Tsai-Wu", tension - compression, coupling * np.outer(root, root))


def _von_mises(material: Material, strengths: Strengths) -> Iterator[Mode]:
    quadratic = np.diag([1.5, 1.5, 1.5, 3, 3, 3])
    quadratic[:3, :3] -= 0.5
    yield Mode("von Mises", np.zeros(6), quadratic / strengths.stress[0, 0] ** 2)


def _hashin(material: Material, strengths: Strengths) -> Iterator[Mode]:
    """Hashin's criteria of 1980 for a unidirectional ply, with fibres along axis 1."""
    (xt, yt, _, s12, s13, s23), (xc, yc, *_) = 1 / strengths.stress
    s13, s23 = s13 or s12, s23 or 2 * yc
    fibre, matrix, none = _AXES[0], _AXES[1] + _AXES[2], np.zeros(6)
    along = np.diag([0, 0, 0, s12**2, s13**2, 0])
    across = np.diag([0, 0, 0, 0, 0, s23**2])
    across[1, 2] = across[2, 1] = -(s23**2) / 2
    fibres, normal = np.outer(fibre, fibre), np.outer(matrix, matrix)
    yield Mode("Hashin fibre tension", none, xt**2 * fibres + along, fibre)
    yield Mode("Hashin fibre compression", -xc * fibre)
    yield Mode("Hashin matrix tension", none, yt**2 * normal + across + along, matrix)
    if yc:
        slope = (s23**2 / (4 * yc) - yc) * matrix
        yield Mode(
            "Hashin matrix compression", slope, s23**2 / 4 * normal + across + along, -matrix
        )


_CRITERIA: dict[str, Callable[[Material, Strengths], Iterator[Mode]]] = {
    "max-stress": _max_stress,
    "max-strain": _max_strain,
    "tsai-wu": _tsai_wu,
    "hashin": _hashin,
    "core-shear": _core_shear,
    "von-mises": _von_mises,
}
