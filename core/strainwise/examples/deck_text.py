"""Structured meshes as the lines of an input deck."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..arrays import Bools, Floats, Ints


@dataclass(frozen=True, eq=False)
class Lattice:
    """Bricks between grid lines, or 4-node shells where there is only one line in z."""

    x: Floats
    y: Floats
    z: Floats

    @cached_property
    def points(self) -> Floats:
        z, y, x = np.meshgrid(self.z, self.y, self.x, indexing="ij")
        return np.column_stack([x.ravel(), y.ravel(), z.ravel()])

    @cached_property
    def cells(self) -> Ints:
        index = np.arange(len(self.points)).reshape(len(self.z), len(self.y), len(self.x))
        quads = np.stack(
            [index[:, :-1, :-1], index[:, :-1, 1:], index[:, 1:, 1:], index[:, 1:, :-1]], axis=-1
        )
        return (
            quads.reshape(-1, 4)
            if len(self.z) == 1
            else np.concatenate([quads[:-1], quads[1:]], axis=-1).reshape(-1, 8)
        )

    @property
    def centres(self) -> Floats:
        return self.points[self.cells].mean(axis=1)

    def part(self, name: str, section: str) -> str:
        """A *PART whose elements, the set All, have the given section."""
        nodes = (
            f"{i}, {x:.10g}, {y:.10g}, {z:.10g}"
            for i, (x, y, z) in enumerate(self.points.tolist(), 1)
        )
        cells = (
            ", ".join(map(str, [i, *cell])) for i, cell in enumerate((self.cells + 1).tolist(), 1)
        )
        kind = "S4R" if len(self.z) == 1 else "C3D8R"
        return (
            lines(
                f"*Part, name={name}", "*Node", *nodes, f"*Element, type={kind}, elset=All", *cells
            )
            + section
            + "*End Part\n"
        )


def lines(*texts: str) -> str:
    return "".join(f"{text}\n" for text in texts)


def within(points: Floats, low: Iterable[float], high: Iterable[float]) -> Bools:
    """Which points lie in a box, its faces included."""
    return np.all(
        (points >= np.array([*low]) - 1e-9) & (points <= np.array([*high]) + 1e-9), axis=1
    )


def members(keyword: str, name: str, instance: str, chosen: Bools) -> str:
    """An *NSET or *ELSET of an instance."""
    labels = (np.flatnonzero(chosen) + 1).tolist()
    rows = (", ".join(map(str, labels[start : start + 16])) for start in range(0, len(labels), 16))
    return lines(f"*{keyword}, {keyword.lower()}={name}, instance={instance}", *rows)
