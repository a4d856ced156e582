"""The load paper's curved, omega-stiffened panel as an Abaqus deck, in mm and N.

X runs along the span, Y up and Z across. The nodes lie on the mid-surface of the base, an arch with
a rib under each half. Places along the span are arc lengths from the crown.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from ..arrays import Floats, Ints

RADIUS, CHORD, WIDTH = 1620.0, 597.0, 204.0
HALF_SPAN = RADIUS * np.arcsin(CHORD / 2 / RADIUS)
PLY, THICKNESS = 0.23, 2.3
BASE, REINFORCEMENT = (0, 45, 0, 45, 0, 0, 45, 0, 45, 0), (0,) * 10
PITCH = 17.5
LOAD_POINTS = PITCH * np.arange(-15, 16)
STEP_FORCE = 20.0
_SEARCHED_FROM = 60.0  # damage is looked for beside the gauges of the middle bay
_ACROSS = np.array([-102, -83, -60, -38, -20, -8, 0, 8, 20, 38, 60, 83, 102], dtype=float)


@dataclass(frozen=True)
class Rib:
    """The assumed omega: its `centre`, its widths at the base and the cap, and each flange's."""

    centre: float = 105.0
    opening: float = 70.0
    cap: float = 35.0
    depth: float = 18.0
    flange: float = 17.5

    @property
    def edges(self) -> Floats:
        """Where the flanges of the rib at positive X start and end."""
        half = self.opening / 2
        return self.centre + np.array([-half - self.flange, -half, half, half + self.flange])

    @property
    def steps(self) -> dict[str, float]:
        """The loads on the middle of the rib, on the middle of the panel, on the rib's side."""
        return {"LC1": -self.centre, "LC2": 0.0, "LC3": self.cap / 2 - self.centre}


def on_arch(arc: Floats | float, height: Floats | float = 0.0) -> Floats:
    """X and Y (..., 2) of places `height` above the base's mid-surface."""
    angle, radius = np.asarray(arc) / RADIUS, RADIUS + np.asarray(height)
    sink = RADIUS * np.cos(HALF_SPAN / RADIUS)
    return np.stack([radius * np.sin(angle), radius * np.cos(angle) - sink], axis=-1)


def _with_middles(values: Floats) -> Floats:
    result = np.repeat(values, 2, axis=0)[:-1]
    result[1::2] = (values[:-1] + values[1:]) / 2
    return result


def _divided(corners: Floats, size: float) -> Floats:
    """The corner and middle nodes of elements of up to `size` along a line through `corners`."""
    parts = [
        np.linspace(a, b, int(np.ceil(np.linalg.norm(b - a) / size - 1e-9)), endpoint=False)
        for a, b in pairwise(corners)
    ]
    return _with_middles(np.concatenate([*parts, corners[-1:]]))


def _quads(line: Ints, across: int) -> Ints:
    """Eight-node elements (along, across, 8) on a `line` of the section, with normals upward."""
    grid = line[:, None] * across + np.arange(across) + 1
    along, over = np.meshgrid(*(np.arange(0, n - 1, 2) for n in grid.shape), indexing="ij")
    return grid[
        along[..., None] + [0, 0, 2, 2, 0, 1, 2, 1], over[..., None] + [0, 2, 2, 0, 1, 2, 1, 0]
    ]


def _section(rib: Rib, size: float) -> tuple[Floats, Floats, list[Ints]]:
    """The base's arc lengths, all points (n, 2) of the section, and the points of each hat."""
    marks = np.concatenate([LOAD_POINTS, rib.edges, -rib.edges, [-HALF_SPAN, HALF_SPAN]])
    arcs = _divided(np.unique(marks), size)
    points, hats = on_arch(arcs), []
    for centre in (-rib.centre, rib.centre):
        places = centre + np.array([-rib.opening, -rib.cap, rib.cap, rib.opening]) / 2
        inner = _divided(on_arch(places, np.array([0, -rib.depth, -rib.depth, 0])), size)[1:-1]
        left, right = np.abs(arcs - places[[0, -1], None]).argmin(axis=1)
        hats.append(np.array([left, *range(len(points), len(points) + len(inner)), right]))
        points = np.vstack([points, inner])
    return arcs, points, hats


def _rows(values: Ints) -> Iterator[str]:
    for start in range(0, len(values), 16):
        yield ", ".join(map(str, values[start : start + 16]))


def _mesh(rib: Rib, size: float) -> Iterator[str]:
    arcs, points, hats = _section(rib, size)
    across = _with_middles(_ACROSS)
    base = _quads(np.arange(len(arcs)), len(across))
    flanged = np.searchsorted(rib.edges, np.abs(arcs[1::2])) % 2 == 1
    parts = {
        "Base": base[~flanged],
        "Flanges": base[flanged],
        "Hats": np.concatenate([_quads(hat, len(across)) for hat in hats]),
    }
    used = np.unique(np.concatenate(list(parts.values())))
    yield "*NODE"
    for label in used:
        point, column = divmod(label - 1, len(across))
        yield f"{label}, {points[point, 0]:.6f}, {points[point, 1]:.6f}, {across[column]:g}"
    first = 1
    bay = np.abs(arcs[1::2][~flanged]) < rib.edges[0]
    search = np.flatnonzero(bay[:, None] & (across[1::2] > _SEARCHED_FROM)) + 1
    for name, quads in parts.items():
        yield f"*ELEMENT, TYPE=S8R, ELSET={name}"
        for label, nodes in enumerate(quads.reshape(-1, 8), first):
            yield ", ".join(map(str, [label, *nodes]))
        first += quads.size // 8
    yield "*ELSET, ELSET=Search"
    yield from _rows(search)

    def middle(places: Floats | float) -> Ints:
        index = np.abs(arcs - np.reshape(places, (-1, 1))).argmin(axis=1)
        return index * len(across) + len(across) // 2 + 1

    sets = {
        "BC1": used[: len(across)],
        "BC2": used[: len(across)] + (len(arcs) - 1) * len(across),
        "BC3": middle(LOAD_POINTS),
        "Between": middle(LOAD_POINTS[1:] - PITCH / 2),
        "Anchor": middle(-HALF_SPAN),
        **{name: middle(place) for name, place in rib.steps.items()},
    }
    for name, nodes in sets.items():
        yield f"*NSET, NSET={name}"
        yield from _rows(nodes)


_MATERIAL = """\
*MATERIAL, NAME=MAT1
*ELASTIC, TYPE=ENGINEERING CONSTANTS
64700., 64700., 7171., 0.04, 0.34, 0.34, 4000., 2662.
2662.
*ORIENTATION, NAME=Span
1., 0., 0., 0., 0., -1.
3, 0.
*BOUNDARY
BC1, 1, 2
BC2, 2, 2
Anchor, 3, 3"""


def panel_deck(rib: Rib | None = None, size: float = PITCH / 4) -> str:
    """The deck's text, with elements of up to `size` along the span."""
    rib = rib or Rib()
    lines = ["*HEADING", "Curved omega-stiffened panel (mm, N)", *_mesh(rib, size)]
    layups = {
        "Base": (BASE, 0),
        "Flanges": (REINFORCEMENT + BASE, 0.25),
        "Hats": (REINFORCEMENT, 0),
    }
    for name, (angles, offset) in layups.items():
        lines.append(f"*SHELL SECTION, ELSET={name}, COMPOSITE, ORIENTATION=Span, OFFSET={offset}")
        lines += [f"{PLY}, 3, MAT1, {angle}." for angle in angles]
    lines.append(_MATERIAL)
    for name in rib.steps:
        lines += [f"*STEP, NAME={name}", "*STATIC", "*CLOAD, OP=NEW"]
        lines += [f"{name}, 2, {-STEP_FORCE}", "*END STEP"]
    return "\n".join(lines) + "\n"
