"""The gauges' readings for given parameters, and by reciprocity their derivatives."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from ..arrays import Floats, Ints, length
from ..errors import InputError
from ..mechanics.sensitivity import modulus_sensitivities
from ..model import Forces, LoadCase, Material, Model
from ..sampling import Fields, Instrumented
from .constants import Tunable, with_constants
from .parameters import LEVEL, RATIO, Parameter


@dataclass(frozen=True, eq=False)
class SplitLoad:
    """A step and, for a load ratio, two groups of its forces with their `sizes`."""

    cases: list[LoadCase]
    sizes: tuple[float, float] | None = None

    def weights(self, ratio: float) -> tuple[Floats, Floats]:
        """The factor on each case for `ratio` times the step's, and its logarithmic derivative.

        The sum of the two groups stays as it is, as on a whiffletree.
        """
        if not self.sizes:
            return np.ones(1), np.zeros(1)
        first, second = self.sizes
        scale = (first + second) / (ratio * first + second)
        slope = ratio * scale**2 / (first + second)
        return np.array([1, ratio * scale - 1, scale - 1]), slope * np.array([0, second, -first])


def split_load(step: LoadCase, node_count: int, groups: Sequence[Ints] = ()) -> SplitLoad:
    """The step, with the forces on each of two groups of nodes apart."""
    if not groups:
        return SplitLoad([step])
    forces, cases, sizes = step.forces, [step], []
    for number, nodes in enumerate(groups, 1):
        own = np.isin(forces.dofs // 6, nodes)
        part = Forces(forces.dofs[own], forces.values[own])
        cases.append(LoadCase(f"forces {number}", step.supports.at_rest, part))
        sizes.append(float(length(part.vector(node_count).reshape(-1, 6)[:, :3]).sum()))
    shared = np.isin(forces.dofs // 6, np.intersect1d(groups[0], groups[1]))
    if not all(sizes) or shared.any():
        raise InputError(
            f"each of the two node sets needs forces of its own in the step '{step.name}'. "
            "Name the sets that the two forces act on."
        )
    return SplitLoad(cases, (sizes[0], sizes[1]))


@dataclass(frozen=True, eq=False)
class _Solved:
    """One set of materials, solved for the load's cases."""

    part: Instrumented
    whole: Fields
    local: Fields

    @cached_property
    def readings(self) -> Floats:
        return self.part.read(self.local)


class Predictor:
    """Readings in microstrain for factors on the `parameters`.

    `evaluations` counts the sets of materials that were solved. The load's parameters need none.
    """

    def __init__(self, part: Instrumented, load: SplitLoad, parameters: list[Parameter]) -> None:
        self.parameters, self.evaluations = parameters, 0
        self._part, self._load = part, load
        self._of_material = np.array([bool(parameter.material) for parameter in parameters])
        self._last: tuple[Floats, _Solved] | None = None

    def material(self, material: Material, factors: Floats) -> Material:
        """A material of the model with the factors applied."""
        changed = {
            parameter.constant: parameter.initial * factor
            for parameter, factor in zip(self.parameters, factors, strict=True)
            if parameter.material.upper() == material.name.upper() and factor != 1
        }
        return with_constants(material, changed) if changed else material

    def is_stable(self, factors: Floats) -> bool:
        """Whether Poisson's ratios and moduli still make a material."""
        changed = (self.material(old, factors) for old in self._part.chain.model.materials)
        return all(np.linalg.eigvalsh(material.compliance)[0] > 0 for material in changed)

    def readings(self, factors: Floats) -> Floats:
        """(gauges,)."""
        return self._weights(factors)[0] @ self._solved(factors).readings

    def tensors(self, factors: Floats, rows: Floats | None = None) -> Floats:
        """(gauges, 3): the strain along each gauge, across it and the shear; or of `rows`."""
        state = np.tensordot(
            self._weights(factors)[0], self._solved(factors).local.displacements, 1
        )
        return ((self._part.gauges.tensor_rows if rows is None else rows) @ state.ravel()).reshape(
            -1, 3
        )

    def derivatives(self, factors: Floats) -> Floats:
        """(gauges, parameters): by the logarithm of each. They need no further factorisation."""
        solved, (weights, slopes) = self._solved(factors), self._weights(factors)
        columns = {("", LEVEL): weights @ solved.readings, ("", RATIO): slopes @ solved.readings}
        part = solved.part
        if self._of_material.any():
            chain = part.chain
            models = [(chain.submodel.model, part.local.displacements, solved.local)]
            if len(chain.masters):
                models.append((chain.model, part.outer, solved.whole))
            for model, reciprocal, fields in models:
                for name, change in self._sensitivities(model, reciprocal, fields, weights).items():
                    columns[name] = columns.get(name, 0) + change
        none = np.zeros(len(part.gauges.names))
        return np.column_stack(
            [columns.get((p.material.upper(), p.constant), none) for p in self.parameters]
        )

    def _sensitivities(
        self, model: Model, reciprocal: Floats, fields: Fields, weights: Floats
    ) -> dict[tuple[str, str], Floats]:
        def tuned(name: str) -> tuple[str, ...]:
            return tuple(p.constant for p in self.parameters if p.material.upper() == name.upper())

        changes = modulus_sensitivities(
            model.with_materials(lambda material: Tunable.of(material, tuned(material.name))),
            reciprocal,
            np.tensordot(weights, fields.displacements, axes=1)[None],
            (weights @ fields.temperature)[None],
        )
        return {(name.upper(), tuned(name)[k]): value[:, 0] for (name, k), value in changes.items()}

    def _weights(self, factors: Floats) -> tuple[Floats, Floats]:
        named = {p.name: factor for p, factor in zip(self.parameters, factors, strict=True)}
        weights, slopes = self._load.weights(named.get(RATIO, 1.0))
        return named.get(LEVEL, 1.0) * weights, named.get(LEVEL, 1.0) * slopes

    def _solved(self, factors: Floats) -> _Solved:
        own = factors[self._of_material]
        if self._last is None or not np.array_equal(self._last[0], own):
            self._last, part, chain = None, self._part, self._part.chain
            if (own != 1).any():
                whole, local = (
                    model.with_materials(lambda material: self.material(material, factors))
                    for model in (chain.model, chain.submodel.model)
                )
                submodel = replace(chain.submodel, model=local)
                part = replace(part, chain=replace(chain, model=whole, submodel=submodel))
            self._last = own, _Solved(part, *part.solve(self._load.cases))
            self.evaluations += 1
        return self._last[1]
