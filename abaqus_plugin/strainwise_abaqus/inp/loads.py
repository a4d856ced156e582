"""The supports and loads that are in force, as the keywords of successive steps change them."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace

import numpy as np

from strainwise.arrays import Floats, Ints, groups, joined, unit
from strainwise.model import (
    FIRST_EDGE,
    BodyForce,
    Faces,
    Forces,
    LoadCase,
    Pressure,
    Supports,
    Unsupported,
)

from .context import Context
from .keywords import Keyword, Row, squeeze
from .outline import Scope
from .surfaces import Surfaces, faces_by_label
from .vocabulary import NAMED_SUPPORTS


@dataclass(eq=False)
class Tally:
    """Values by key. Those of one step add up, and replace those of the steps before it."""

    earlier: dict[int, float] = field(default_factory=dict)
    current: dict[int, float] = field(default_factory=dict)

    def add(self, keys: list[int], value: float) -> None:
        for key in keys:
            self.current[key] = self.current.get(key, 0.0) + value

    @property
    def values(self) -> dict[int, float]:
        return self.earlier | self.current

    def copy(self, new_step: bool) -> Tally:
        return Tally(self.values) if new_step else Tally(dict(self.earlier), dict(self.current))


def _arrays(values: dict[int, float]) -> tuple[Ints, Floats]:
    keys = np.fromiter(values, dtype=np.int64, count=len(values))
    order = np.argsort(keys)
    return keys[order], np.fromiter(values.values(), dtype=float, count=len(values))[order]


@dataclass(eq=False)
class Loading:
    """One state of loading. `OP=NEW` clears what earlier steps gave with the same keyword."""

    context: Context
    surfaces: Surfaces
    initial_temperature: Floats
    supports: dict[int, float] = field(default_factory=dict)
    forces: Tally = field(default_factory=Tally)
    pressures: dict[str, Tally] = field(
        default_factory=lambda: {"DLOAD": Tally(), "DSLOAD": Tally()}
    )
    body_forces: dict[tuple[bool, tuple[float, ...]], Tally] = field(default_factory=dict)
    temperatures: dict[int, float] = field(default_factory=dict)
    lacks: list[Unsupported] = field(default_factory=list)
    cleared: set[str] = field(default_factory=set)

    def copy(self, new_step: bool) -> Loading:
        """The state that the following general step, or else a load case, starts from."""
        return replace(
            self,
            supports=dict(self.supports),
            forces=self.forces.copy(new_step),
            pressures={key: tally.copy(new_step) for key, tally in self.pressures.items()},
            body_forces={key: tally.copy(new_step) for key, tally in self.body_forces.items()},
            temperatures=dict(self.temperatures),
            lacks=list(self.lacks),
            cleared=set(),
        )

    def perturbation(self) -> Loading:
        """The state that a perturbation step starts from: supports at rest, and no load."""
        at_rest = dict.fromkeys(self.supports, 0.0)
        zero = np.zeros_like(self.initial_temperature)
        return Loading(self.context, self.surfaces, zero, at_rest, lacks=list(self.lacks))

    def apply(self, keyword: Keyword, scope: Scope, factor: float = 1.0) -> None:
        """Apply a *BOUNDARY, *CLOAD, *DLOAD, *DSLOAD or *TEMPERATURE, scaled by `factor`."""
        unknown = keyword.unknown_parameters("OP AMPLITUDE FOLLOWER TYPE")
        if keyword.option("TYPE", "DISPLACEMENT") != "DISPLACEMENT":
            unknown.append(keyword.unsupported(f"TYPE={keyword.option('TYPE')}"))
        self.lacks += unknown
        if keyword.option("OP") == "NEW" and keyword.name not in self.cleared:
            self._clear(keyword.name)
        read = {
            "BOUNDARY": self._boundary,
            "CLOAD": self._force,
            "DLOAD": self._element_load,
            "DSLOAD": self._surface_load,
            "TEMPERATURE": self._temperature,
        }[keyword.name]
        for row in () if unknown else keyword.rows():
            read(row, scope, factor)

    def _clear(self, name: str) -> None:
        self.cleared.add(name)
        stores: dict[str, list[dict]] = {
            "BOUNDARY": [self.supports],
            "CLOAD": [self.forces.earlier],
            "DLOAD": [t.earlier for t in (self.pressures["DLOAD"], *self.body_forces.values())],
            "DSLOAD": [self.pressures["DSLOAD"].earlier],
            "TEMPERATURE": [self.temperatures],
        }
        for store in stores[name]:
            store.clear()

    def _boundary(self, row: Row, scope: Scope, factor: float) -> None:
        nodes, value = self.context.nodes.find(scope.name, row.text(0), row), 0.0
        components = NAMED_SUPPORTS.get(squeeze(row.text(1)))
        if components is None:
            first, value = row.integer(1), row.number(3, 0.0) * factor
            if not 1 <= first <= row.integer(2, first):
                raise row.error("write the first degree of freedom, the last, and the value.")
            components = tuple(range(first - 1, min(row.integer(2, first), 6)))
        dofs = 6 * nodes[:, None] + np.array(components, dtype=int)
        self.supports.update(dict.fromkeys(dofs.ravel().tolist(), value))

    def _force(self, row: Row, scope: Scope, factor: float) -> None:
        nodes = self.context.nodes.find(scope.name, row.text(0), row)
        if row.integer(1) not in range(1, 7):
            raise row.error("a load acts on a degree of freedom from 1 to 6. Correct it.")
        self.forces.add((6 * nodes + row.integer(1) - 1).tolist(), row.number(2, 0.0) * factor)

    def _element_load(self, row: Row, scope: Scope, factor: float) -> None:
        label, elements = squeeze(row.text(1)), np.arange(self.context.model.element_count)
        if row.text(0, ""):
            elements = self.context.elements(scope.name, row.text(0), row)
        if not re.fullmatch(r"P[1-6]?|GRAV|B[XYZ]", label):
            self.lacks.append(row.keyword.unsupported(label))
            return
        size = row.number(2, 0.0) * factor
        if label[0] == "P":  # on a shell it acts along the normal, so it pushes on the bottom face
            faces = faces_by_label(self.context, elements, f"S{label[1:] or 'NEG'}", row)
            self.pressures["DLOAD"].add(faces.keys.tolist(), size)
            return
        direction = (
            unit(row.numbers(3, start=3)) if label == "GRAV" else np.eye(3)["XYZ".index(label[1])]
        )
        if size and not direction.any():
            raise row.error("gravity has no direction. Give its three components after the size.")
        key = label == "GRAV", tuple(direction.tolist())
        self.body_forces.setdefault(key, Tally()).add(elements.tolist(), size)

    def _surface_load(self, row: Row, scope: Scope, factor: float) -> None:
        faces = self.surfaces.find(scope, row.text(0), row).faces
        on_edge = self.context.model.is_shell[faces.elements] & (faces.numbers >= FIRST_EDGE)
        if squeeze(row.text(1)) != "P" or on_edge.any():
            self.lacks.append(
                row.keyword.unsupported(row.text(1) + " on an edge" * bool(on_edge.any()))
            )
        elif not len(faces) and not self.context.lacks:
            raise row.error(f"the surface '{row.text(0)}' has no faces. Define it on elements.")
        else:
            self.pressures["DSLOAD"].add(faces.keys.tolist(), row.number(2, 0.0) * factor)

    def _temperature(self, row: Row, scope: Scope, factor: float) -> None:
        nodes = self.context.nodes.find(scope.name, row.text(0), row)
        if any(row.number(index, 0.0) for index in range(2, len(row))):
            self.lacks.append(row.keyword.unsupported("varying through the thickness"))
        self.temperatures.update(dict.fromkeys(nodes.tolist(), row.number(1, 0.0) * factor))

    def held(self) -> Supports:
        dofs, values = _arrays(self.supports)
        return Supports(dofs, values, self.context.directions(dofs))

    def _body_forces(self) -> Iterator[BodyForce]:
        for (per_mass, direction), tally in self.body_forces.items():
            elements, sizes = _arrays(tally.values)
            for alike in groups(sizes):
                yield BodyForce(elements[alike], sizes[alike[0]] * np.array(direction), per_mass)

    def case(self, name: str) -> LoadCase:
        _, dofs, values = self.context.in_global_axes(*_arrays(self.forces.values))
        keys, sizes = zip(
            *(_arrays(tally.values) for tally in self.pressures.values()), strict=True
        )
        rise = None
        if self.temperatures:
            nodes, reached = _arrays(self.temperatures)
            rise = np.zeros(self.context.model.node_count)
            rise[nodes] = reached - self.initial_temperature[nodes]
        return LoadCase(
            name,
            self.held(),
            Forces(dofs, values),
            Pressure(Faces.from_keys(joined(keys)), joined(sizes, float)),
            tuple(self._body_forces()),
            rise,
            tuple(dict.fromkeys(self.lacks)),
        )
