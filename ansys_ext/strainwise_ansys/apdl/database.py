"""What the commands have defined so far, under MAPDL's own numbers."""

from __future__ import annotations

from collections.abc import Callable
from copy import copy
from dataclasses import dataclass, field

import numpy as np
from scipy.spatial.transform import Rotation

from strainwise.arrays import Floats
from strainwise.model import Orientation, Unsupported

from .commands import Command, LackingError
from .parameters import Parameters, Table

Value = float | Table


@dataclass(slots=True)
class Element:
    type: int
    mat: int
    real: int
    secnum: int
    esys: int
    nodes: tuple[int, ...] = ()


@dataclass
class ElementType:
    """`number` is that of the element library, such as 181."""

    number: int
    command: Command
    options: dict[int, int] = field(default_factory=dict)


@dataclass
class SectionData:
    """`layers` hold thickness, material and angle. `offset` is as in `ShellSection`."""

    kind: str
    command: Command
    layers: list[tuple[float, int, float]] = field(default_factory=list)
    offset: tuple[str, float] = ("MID", 0.0)
    controls: dict[int, float] = field(default_factory=dict)


@dataclass
class MaterialData:
    """Each property by temperature, and each data table under its label and option."""

    command: Command
    properties: dict[str, dict[float, float]] = field(default_factory=dict)
    tables: dict[tuple[str, str], dict[int, float]] = field(default_factory=dict)


@dataclass(frozen=True)
class System:
    """A coordinate system: 0 Cartesian, 1 cylindrical. `angles` are THXY, THYZ and THZX."""

    kind: int = 0
    origin: tuple[float, ...] = (0.0, 0.0, 0.0)
    angles: tuple[float, ...] = (0.0, 0.0, 0.0)

    @property
    def axes(self) -> Floats:
        return turned(self.angles)

    def axes_at(self, points: Floats) -> Floats:
        """The axes (n, 3, 3) at `points` (n, 3)."""
        origin = np.array(self.origin) if self._is_round else None
        return Orientation(self.axes, origin).at(points[:, None])[:, 0]

    def to_global(self, point: list[float]) -> Floats:
        x, y, z = point
        if self._is_round:
            x, y = x * np.cos(np.radians(y)), x * np.sin(np.radians(y))
        return np.array([x, y, z]) @ self.axes + self.origin

    def to_local(self, points: Floats) -> Floats:
        x, y, z = ((points - self.origin) @ self.axes.T).T
        if self._is_round:
            x, y = np.hypot(x, y), np.degrees(np.arctan2(y, x))
        return np.column_stack([x, y, z])

    @property
    def _is_round(self) -> bool:
        if self.kind > 1:
            raise LackingError("in a spherical or toroidal system")
        return self.kind == 1


def turned(angles: Floats | tuple[float, ...] | list[float]) -> Floats:
    """The axes (..., 3, 3), as rows, that MAPDL's three Euler angles in degrees stand for."""
    axes = Rotation.from_euler("ZXY", angles, degrees=True).as_matrix().swapaxes(-1, -2)
    return np.where(np.abs(axes) < 1e-15, 0.0, axes)


@dataclass
class Loading:
    """The loads in force. Supports and forces go by node and component, in nodal axes."""

    supports: dict[tuple[int, int], Value] = field(default_factory=dict)
    forces: dict[tuple[int, int], Value] = field(default_factory=dict)
    pressures: dict[tuple[int, int], tuple[Value, ...]] = field(default_factory=dict)
    temperatures: dict[int, Value] = field(default_factory=dict)
    uniform: Value | None = None
    acceleration: tuple[Value, ...] = (0.0, 0.0, 0.0)
    reference: float = 0.0
    time: float = 0.0
    adding: bool = False
    name: str = ""
    lacks: dict[str, Unsupported] = field(default_factory=dict)

    def copy(self) -> Loading:
        return Loading(**{name: copy(value) for name, value in vars(self).items()})

    def value(self, value: Value) -> float:
        return value.at(self.time or 1.0) if isinstance(value, Table) else value


@dataclass
class Database:
    """`selected` holds the selection of "NODE" and "ELEM"; a missing entry means all."""

    parameters: Parameters = field(default_factory=Parameters)
    nodes: dict[int, tuple[float, ...]] = field(default_factory=dict)
    nodal_axes: dict[int, Floats] = field(default_factory=dict)
    elements: dict[int, Element] = field(default_factory=dict)
    types: dict[int, ElementType] = field(default_factory=dict)
    reals: dict[int, dict[int, float]] = field(default_factory=dict)
    sections: dict[int, SectionData] = field(default_factory=dict)
    materials: dict[int, MaterialData] = field(default_factory=dict)
    systems: dict[int, System] = field(
        default_factory=lambda: {
            0: System(),
            1: System(1),
            2: System(2),
            5: System(1, angles=(0.0, -90.0, 0.0)),
        }
    )
    components: dict[str, tuple[str, list[int]]] = field(default_factory=dict)
    set_names: dict[str, str] = field(default_factory=dict)
    selected: dict[str, set[int]] = field(default_factory=dict)
    equations: dict[int, list[tuple[int, int, float]]] = field(default_factory=dict)
    coupled: dict[int, list[tuple[int, int]]] = field(default_factory=dict)
    rigid: list[tuple[int, list[int], tuple[int, ...]]] = field(default_factory=list)
    loading: Loading = field(default_factory=Loading)
    attributes: Element = field(default_factory=lambda: Element(1, 1, 1, 1, 0))
    active_system: int = 0
    temperatures: dict[int, float] = field(default_factory=dict)
    last_section: int = 0
    last_real: tuple[int, int] = (0, 0)
    last_table: dict[int, float] = field(default_factory=dict)

    def everything(self, kind: str) -> dict:
        return self.nodes if kind == "NODE" else self.elements

    def selection(self, kind: str) -> list[int]:
        return sorted(self.selected.get(kind, self.everything(kind)))

    def members(self, kind: str, command: Command, index: int = 0) -> list[int]:
        """What a field names: all that is selected, a component, or one number."""
        word = command.word(index)
        if word == "ALL":
            return self.selection(kind)
        if word in self.components:
            chosen = self.selected.get(kind, self.everything(kind))
            return [label for label in self.components[word][1] if label in chosen]
        if (label := command.integer(index)) not in self.everything(kind):
            noun = "node" if kind == "NODE" else "element"
            raise command.error(f"there is no {noun} {label}. Define it first.")
        return [label]

    def nodes_from(self, first: int, command: Command, last: int) -> list[int]:
        """Those up to the number in the field `last`, in steps of the next field."""
        span = range(first, command.integer(last) + 1, command.integer(last + 1) or 1)
        if span[len(self.nodes) :]:  # more numbers than there are nodes
            return sorted(label for label in self.nodes if label in span)
        return [label for label in span if label in self.nodes]

    def points(self, labels: list[int]) -> Floats:
        return np.array([self.nodes[label] for label in labels]).reshape(-1, 3)

    def system(self, number: int, command: Command) -> System:
        if number not in self.systems:
            raise command.error(f"there is no coordinate system {number}. Define it with LOCAL.")
        return self.systems[number]


Handler = Callable[[Database, Command], None]


class Handlers(dict[str, Handler]):
    """The functions that carry out a family of commands."""

    def on(self, *names: str) -> Callable[[Handler], Handler]:
        def register(handler: Handler) -> Handler:
            self.update(dict.fromkeys(names, handler))
            return handler

        return register
