"""The points at which a model's strength is judged: each ply's two faces, at element centres."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from ..arrays import Floats, Ints, groups, joined
from ..model import Block, Material, Model, SolidSection
from ..solver.protocol import PlyResults
from .criteria import Criteria

Rules = Mapping[tuple[str, bool], Criteria]  # by material name, and whether it is in a shell


@dataclass(frozen=True)
class Place:
    """A point in the user's terms. Plies count from 1 along the normal; a plain solid has none."""

    instance: str
    element: int
    ply: int | None
    face: str | None
    material: str
    position: tuple[float, ...]

    def __str__(self) -> str:
        element = f"element {self.element}" + (f" of {self.instance}" if self.instance else "")
        ply = f", {self.face} of ply {self.ply}" if self.ply else ""
        return f"{element}{ply} ({self.material})"


@dataclass(frozen=True, eq=False)
class Points:
    """Points with their `stress` (cases, points, 6). `kinds` index `criteria`.

    `layers` is twice the ply's index, plus one for its top face.
    """

    criteria: tuple[Criteria, ...]
    elements: Ints
    layers: Ints
    kinds: Ints
    stress: Floats

    @classmethod
    def of(cls, model: Model, rules: Rules, results: Sequence[PlyResults]) -> Points:
        """The points of a solver's results whose material has rules, in the order of elements."""
        parts = []
        for result in results:
            for block, places in model.pieces(result.elements):
                for layer, kind in layers_of(block, rules):
                    stress = result.stress[:, places, layer // 2, layer % 2]
                    ones = np.ones(len(places), dtype=int)
                    parts.append((result.elements[places], layer * ones, kind * ones, stress))
        elements, layers, kinds, stresses = zip(*parts, strict=True)
        points = cls(
            tuple(rules.values()),
            joined(elements),
            joined(layers),
            joined(kinds),
            np.concatenate(stresses, axis=1),
        )
        return points[np.lexsort((points.layers, points.elements))]

    def __len__(self) -> int:
        return len(self.elements)

    def __getitem__(self, which: Ints) -> Points:
        return replace(
            self,
            elements=self.elements[which],
            layers=self.layers[which],
            kinds=self.kinds[which],
            stress=self.stress[:, which],
        )

    def by_criteria(self, points: Ints) -> Iterator[tuple[Criteria, Ints]]:
        """Each material's criteria, with the places in `points` that it judges."""
        for places in groups(self.kinds[points]):
            yield self.criteria[self.kinds[points[places[0]]]], places

    def bounds(self) -> Floats:
        """(2, cases, points): at least the ISF of each case, and of its reverse."""
        bounds = np.empty((2, *self.stress.shape[:2]))
        for criteria, places in self.by_criteria(np.arange(len(self))):
            for case, stress in enumerate(self.stress):
                own = stress[places]
                bounds[:, case, places] = criteria.bound(np.array([own, -own]))
        return bounds

    def place(self, model: Model, point: int) -> Place:
        element, (ply, top) = self.elements[point], divmod(int(self.layers[point]), 2)
        block = next(model.pieces(np.array([element])))[0]
        return Place(
            block.instance,
            int(block.labels[0]),
            ply + 1 if _layered(block) else None,
            ("bottom", "top")[top] if _layered(block) else None,
            self.criteria[self.kinds[point]].material.name,
            tuple(model.centres[element].tolist()),
        )


def materials_of(block: Block) -> tuple[Material, ...]:
    """That of each ply; none for elements without a section."""
    return block.section.materials if block.section else ()


def _layered(block: Block) -> bool:
    return not isinstance(block.section, SolidSection)


def layers_of(block: Block, rules: Rules) -> list[tuple[int, int]]:
    """The layers of a block that are judged, each with the index of its rule."""
    index = {key: number for number, key in enumerate(rules)}
    return [
        (2 * ply + top, index[material.name, block.is_shell])
        for ply, material in enumerate(materials_of(block))
        for top in range(1 + _layered(block))
        if (material.name, block.is_shell) in index
    ]
