"""What lies through the thickness at a place: a wall, perhaps on a core with a skin behind it."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy.linalg import block_diag

from ..arrays import Bools, Floats, Ints
from ..mechanics import Sheet
from ..model import LayeredSection, Material, Model, Ply, ShellSection
from ..model.elements import sizes
from ..model.locate import Located, locate

_SOLID_PLIES = 8


@dataclass(frozen=True, eq=False)
class Stack:
    """The layers at a place, in its own axes, with z along the wall's normal from its nodes.

    Attributes
    ----------
    depth
        The z of the core's far face; zero without a core.
    back
        The skin on that face.
    curvature
        (2, 2): how the normal turns along the wall.
    """

    wall: ShellSection
    core: Material | None = None
    depth: float = 0.0
    back: ShellSection | None = None
    curvature: Floats | None = None

    @cached_property
    def energy(self) -> Floats:
        """The upper Cholesky factor (14, 14) of the stiffness that goes with `features`."""
        shear = self.core.stiffness[4:, 4:] * abs(self.depth) if self.core else None
        parts = [_centred(self.wall), shear, _centred(self.back) if self.back else None]
        roots = [
            np.zeros((n, n)) if p is None else np.linalg.cholesky(p).T
            for p, n in zip(parts, (6, 2, 6), strict=True)
        ]
        return block_diag(*roots)

    def traits(self, radius: float) -> Floats:
        """Numbers whose difference tells how differently two stacks answer a damage."""
        membrane, bending = _centred(self.wall)[:3, :3], _centred(self.wall)[3:, 3:]
        stiffness, thickness = np.trace(membrane), self.wall.thickness
        core, bow = np.zeros(4), np.zeros(4)
        if self.core:
            grip = np.sqrt(np.diag(self.core.stiffness)[4:] / abs(self.depth) / stiffness) * radius
            core = np.array([np.sign(self.depth), bool(self.back), *(0.1 * np.log(grip))])
        elif self.curvature is not None:
            bow = 0.5 * radius**2 / thickness * self.curvature.ravel()
        shapes = [(part / np.trace(part)).ravel() for part in (membrane, bending)]
        return np.concatenate([*shapes, core, bow, [0.05 * np.log(thickness)]])


def _centred(section: ShellSection) -> Floats:
    return replace(section, offset=0.0).abd


def find_stacks(
    model: Model, sheet: Sheet, found: Located, walls: Bools
) -> tuple[list[Stack], Ints]:
    """The distinct stacks at points located on the wall's `sheet`, and the one at each point.

    `walls` marks the elements that belong to walls; where they are solids, their layers are
    merged into an equivalent shell.
    """
    axes, count = sheet.axes(found), len(found.row)
    size, curvature = np.zeros(count), np.zeros((count, 2, 2))
    sections: list[ShellSection | None] = [None] * count
    for index, points, rows, natural in found.by_group(sheet.groups):
        group = sheet.groups[index]
        cells = model.coordinates[group.nodes[rows]]
        size[points] = sizes(group.shape, cells)
        if isinstance(group.block.section, ShellSection) and group.block.directors is not None:
            slopes, plane = group.shape.gradients(natural), axes[points, :2].swapaxes(1, 2)
            curvature[points] = np.linalg.solve(
                slopes @ cells @ plane, slopes @ group.block.directors[rows] @ plane
            )
            for point in points:
                sections[point] = group.block.section
    probe = _Probe(model, found.position, axes, 0.02 * size)
    if sections[0] is None:
        thickness = probe.run(walls, np.zeros(count), -np.ones(count))
        sections, starts = [*probe.solid_walls(thickness)], {-1: thickness}
    else:
        heights = np.array([section.heights[[0, -1]] for section in sections if section])
        starts = {-1: np.maximum(-heights[:, 0], 0), 1: np.maximum(heights[:, 1], 0)}
    depth = np.zeros(count)
    for side, start in starts.items():
        end = probe.run(~walls, start, np.full(count, side))
        depth = np.where((end > start) & (depth == 0), side * end, depth)
    cores, backs = probe.materials(depth / 2, depth != 0), probe.shells(depth)
    known: dict[tuple[object, ...], int] = {}
    stacks: list[Stack] = []
    numbers = np.zeros(count, dtype=int)
    for point, wall in enumerate(sections):
        assert wall is not None
        bow = np.round(curvature[point] * wall.thickness * 2e3) * (depth[point] == 0)
        key = (
            wall,
            cores[point],
            round(10 * np.log(abs(depth[point]) or 1)),
            depth[point] > 0,
            backs[point],
            *bow.ravel(),
        )
        if key not in known:
            known[key] = len(stacks)
            stacks.append(Stack(wall, cores[point], depth[point], backs[point], curvature[point]))
        numbers[point] = known[key]
    return stacks, numbers


class _Probe:
    """Looks along the normals of many points at once. Equal findings are the same object."""

    def __init__(self, model: Model, points: Floats, axes: Floats, step: Floats) -> None:
        self._model, self._points, self._axes, self._step = model, points, axes, step
        self._seen: dict[tuple[object, ...], Material] = {}

    def _find(self, heights: Floats, shell: bool, reach: float) -> tuple[Ints, Floats]:
        """The element at each height, or -1, and the natural coordinates in it."""
        model = self._model
        members = np.flatnonzero([block.is_shell == shell for block in model.blocks])
        points = self._points + heights[:, None] * self._axes[:, 2]
        found = locate(model.coordinates, [model.blocks[index] for index in members], points, reach)
        elements = np.append(model.starts[members], 0)[found.group] + found.row
        return np.where(found.group >= 0, elements, -1), found.natural

    def run(self, allowed: Bools, start: Floats, side: Floats) -> Floats:
        """How far from the point the `allowed` solids reach without a break, from `start` on."""

        def inside(distance: Floats) -> Bools:
            elements = self._find(side * distance, False, 1e-3 * self._step.min())[0]
            return (elements >= 0) & allowed[elements]

        low, high = start.copy(), start + self._step
        growing = np.ones(len(start), dtype=bool)
        while (growing := growing & inside(high)).any():
            low[growing] = high[growing]
            high[growing] = 2 * high[growing] - start[growing]
        for _ in range(8 if np.any(low > start) else 0):
            middle = (low + high) / 2
            within = inside(middle) & (low > start)
            low, high = np.where(within, middle, low), np.where(within, high, middle)
        return np.where(low > start, (low + high) / 2, start)

    def _own_axes(self, elements: Ints, heights: Floats) -> Floats:
        """Our axes (points, 3, 3) in those of the section of a shell each."""
        result = np.tile(np.eye(3), (len(elements), 1, 1))
        present = np.flatnonzero(elements >= 0)
        for block, places in self._model.pieces(elements[present]):
            ours = self._axes[present[places]]
            at = (self._points[present[places]] + heights[present[places], None] * ours[:, 2])[
                :, None
            ]
            theirs = block.orientation.on_surface(at, ours[:, None, 2])
            result[present[places]] = ours @ theirs[:, 0].swapaxes(1, 2)
        return result

    def materials(self, heights: Floats, wanted: Bools) -> list[Material | None]:
        """The solid material at each height, in our axes."""
        elements, natural = self._find(heights, False, self._step.max())
        present = np.flatnonzero(wanted & (elements >= 0))
        result: list[Material | None] = [None] * len(heights)
        for block, places in self._model.pieces(elements[present]):
            points = present[places]
            materials, theirs = block.materials_at(self._model.coordinates, natural[points])
            turns = self._axes[points] @ theirs.swapaxes(1, 2)
            for point, material, axes in zip(points, materials, turns, strict=True):
                key = (material, *(() if material.isotropic else np.round(5 * axes).ravel()))
                if key not in self._seen:
                    self._seen[key] = material if material.isotropic else material.in_axes(axes)
                result[point] = self._seen[key]
        return result

    def solid_walls(self, thickness: Floats) -> list[ShellSection]:
        """Shells with the layers of the solids that lie within `thickness` below the points."""
        sections = [block.section for block in self._model.blocks]
        bounds = [section.bounds for section in sections if isinstance(section, LayeredSection)]
        cuts = np.concatenate([np.linspace(-1, 1, _SOLID_PLIES + 1), *bounds])
        cuts = np.unique(np.round([1 + cuts, 1 - cuts], 2)) / 2  # a stack may face either way
        levels = 1 - (cuts[:-1] + cuts[1:]) / 2
        layers = [self.materials(-level * thickness, thickness >= 0) for level in levels]
        known: dict[tuple[object, ...], ShellSection] = {}
        result = []
        for total, *materials in zip(np.maximum(thickness, self._step), *layers, strict=True):
            parts = zip(total * np.diff(cuts), materials, strict=True)
            plies = tuple(Ply(part, material) for part, material in parts if material)
            result.append(
                known.setdefault((round(50 * np.log(total)), *materials), ShellSection(plies, 0.5))
            )
        return result

    def shells(self, heights: Floats) -> list[ShellSection | None]:
        """The shell at each height other than zero, turned into our axes and laid on that face."""
        reach = 0.25 * np.abs(heights).max()
        elements = np.where(heights != 0, self._find(heights, True, reach)[0], -1)
        axes = self._own_axes(elements, heights)
        angles = 5 * np.round(np.degrees(np.arctan2(axes[:, 1, 0], axes[:, 0, 0])) / 5)
        known: dict[tuple[object, ...], ShellSection] = {}
        result: list[ShellSection | None] = []
        for element, block, angle, height in zip(
            elements, self._model.block_of(elements), angles, heights, strict=True
        ):
            section = self._model.blocks[block].section
            if element < 0 or not isinstance(section, ShellSection):
                result.append(None)
                continue
            plies = tuple(replace(ply, angle=ply.angle + angle) for ply in section.plies)
            result.append(
                known.setdefault(
                    (section, angle, height > 0), ShellSection(plies, -0.5 * np.sign(height))
                )
            )
        return result
