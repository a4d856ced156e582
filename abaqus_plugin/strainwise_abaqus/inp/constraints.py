"""Ties, couplings, rigid bodies, multi-point constraints and equations."""

from collections.abc import Iterator
from functools import cached_property

import numpy as np

from strainwise.arrays import Bools, Floats, Ints, groups, joined, length, mask_of
from strainwise.model import Constraint, Coupling, Equations, Surface, Tie
from strainwise.model.elements import nodal_shares
from strainwise.model.ties import adjusted

from .context import Context
from .keywords import Keyword, Row, squeeze
from .outline import Scope
from .surfaces import Surfaces

_ALL, _TRANSLATIONS = (0, 1, 2, 3, 4, 5), (0, 1, 2)
_TIE_PARAMETERS = "NAME ADJUST TYPE POSITIONTOLERANCE NOROTATION NOTHICKNESS TIEDNSET"
_WEIGHTINGS = {
    "UNIFORM": lambda r: np.ones_like(r),
    "LINEAR": lambda r: 1 - r,
    "QUADRATIC": lambda r: 1 - r**2,
    "CUBIC": lambda r: 1 - 3 * r**2 + 2 * r**3,
}


class ConstraintReader:
    """Reads one scope's constraints. Ties that adjust their nodes change `context.model`."""

    def __init__(self, context: Context, surfaces: Surfaces, scope: Scope) -> None:
        self._context, self._surfaces, self._scope = context, surfaces, scope

    def read(self) -> Iterator[Constraint]:
        for keyword in self._scope.all("TIE", "CONTACTPAIR"):
            yield from self._ties(keyword)
        for keyword, *options in self._scope.with_options(
            {"COUPLING"}, {"KINEMATIC", "DISTRIBUTING"}
        ):
            yield from self._coupling(keyword, options)
        for keyword in self._scope.all("KINEMATICCOUPLING"):
            yield from self._kinematic_coupling(keyword)
        for keyword in self._scope.all("RIGIDBODY"):
            yield from self._rigid_body(keyword)
        for keyword in self._scope.all("MPC"):
            for row in keyword.rows():
                yield from self._mpc(row)
        if equations := list(self._scope.all("EQUATION")):
            yield self._equations(equations)

    def _nodes(self, name: str, place: Keyword | Row) -> Ints:
        return self._context.nodes.find(self._scope.name, name, place)

    def _reference(self, keyword: Keyword) -> int:
        return self._context.node(self._scope.name, keyword.value("REFNODE"), keyword)

    def _ties(self, keyword: Keyword) -> Iterator[Tie]:
        context = self._context
        if keyword.name == "CONTACTPAIR" and "TIED" not in keyword:
            context.lacks.append(keyword.unsupported())
            return
        tolerance = keyword.number("POSITIONTOLERANCE") if "POSITIONTOLERANCE" in keyword else None
        if keyword.name == "TIE":
            context.lacks += keyword.unknown_parameters(_TIE_PARAMETERS)
        elif keyword.option("ADJUST")[:1].isdigit():
            tolerance = keyword.number("ADJUST")
        for row in keyword.rows():
            secondary, main = (self._surfaces.find(self._scope, row.text(i), row) for i in range(2))
            released = joined([])
            if "TIEDNSET" in keyword:
                tied = self._nodes(keyword.value("TIEDNSET"), keyword)
                released = np.setdiff1d(context.model.nodes_of(secondary), tied)
                tolerance = context.model.extent
            name = keyword.parameters.get("NAME", row.text(0))
            rotations = keyword.name == "TIE" and "NOROTATION" not in keyword
            thickness = "NOTHICKNESS" not in keyword
            two_way = keyword.option("TYPE") != "NODETOSURFACE"
            tie = Tie(name, secondary, main, tolerance, rotations, thickness, released, two_way)
            if keyword.option("ADJUST") != "NO":
                context.model = adjusted(context.model, tie)
            yield tie

    def _components(
        self, keyword: Keyword, owner: Keyword, rows: list[Row], start: int
    ) -> tuple[int, ...]:
        ranges = [
            (row.integer(start, 1), row.integer(start + 1, row.integer(start, 6))) for row in rows
        ]
        chosen = tuple(i for i in _ALL if not rows or any(a <= i + 1 <= b for a, b in ranges))
        if not chosen:
            raise keyword.error("it couples no degree of freedom. List some from 1 to 6.")
        if "ORIENTATION" in owner and chosen not in (_ALL, _TRANSLATIONS):
            self._context.lacks.append(owner.unsupported("with single local degrees of freedom"))
        return chosen

    def _coupling(self, keyword: Keyword, options: list[Keyword]) -> Iterator[Coupling]:
        if len(options) != 1:
            raise keyword.error("it must be followed by *KINEMATIC or *DISTRIBUTING. Add one.")
        model, (option,) = self._context.model, options
        name, reference = (
            keyword.parameters.get("CONSTRAINTNAME", "coupling"),
            self._reference(keyword),
        )
        surface = self._surfaces.find(self._scope, keyword.value("SURFACE"), keyword)
        nodes = model.nodes_of(surface)
        distance = length(model.coordinates[nodes] - model.coordinates[reference])
        if "INFLUENCERADIUS" in keyword:
            near = distance <= keyword.number("INFLUENCERADIUS")
            nodes, distance = nodes[near], distance[near]
        components = self._components(option, keyword, list(option.rows()), 0)
        weighting = _WEIGHTINGS.get(option.option("WEIGHTINGMETHOD", "UNIFORM"))
        if weighting is None or option.option("COUPLING", "CONTINUUM") != "CONTINUUM":
            self._context.lacks.append(option.unsupported("of this kind"))
        elif option.name == "KINEMATIC":
            yield Coupling(name, reference, nodes, components)
        elif len(nodes):
            weights = self._areas(surface)[nodes] * weighting(distance / (distance.max() or 1))
            if not weights.sum() > 0:
                raise option.error("all its weights are zero. Use WEIGHTING METHOD=UNIFORM.")
            yield Coupling(
                name, reference, nodes, tuple(sorted({*_TRANSLATIONS, *components})), weights
            )

    def _areas(self, surface: Surface) -> Floats:
        model = self._context.model
        areas = np.zeros(model.node_count)
        areas[surface.nodes] = 1
        for facets in model.facets(surface.faces):
            np.add.at(
                areas, facets.nodes, nodal_shares(facets.shape, model.coordinates[facets.nodes])
            )
        return areas

    def _kinematic_coupling(self, keyword: Keyword) -> Iterator[Coupling]:
        for row in keyword.rows():
            components = self._components(keyword, keyword, [row], 1)
            yield Coupling(
                "coupling", self._reference(keyword), self._nodes(row.text(0), row), components
            )

    def _rigid_body(self, keyword: Keyword) -> Iterator[Coupling]:
        context, reference = self._context, self._reference(keyword)
        context.lacks += keyword.unknown_parameters("REFNODE ELSET PINNSET TIENSET")
        tied, pinned = (
            self._nodes(keyword.value(name), keyword) if name in keyword else joined([])
            for name in ("TIENSET", "PINNSET")
        )
        if "ELSET" in keyword:
            elements = context.elements(self._scope.name, keyword.value("ELSET"), keyword)
            tied = np.union1d(tied, np.setdiff1d(context.model.nodes_of(elements), pinned))
        for nodes, components in ((tied, _ALL), (pinned, _TRANSLATIONS)):
            if len(nodes):
                yield Coupling("rigid body", reference, nodes, components)

    def _mpc(self, row: Row) -> Iterator[Constraint]:
        kind = squeeze(row.text(0))
        if kind not in ("BEAM", "TIE", "PIN") or "USER" in row.keyword:
            self._context.lacks.append(row.keyword.unsupported(kind))
            return
        dependent, leading = _paired([self._nodes(row.text(index), row) for index in (1, 2)], row)
        if kind == "BEAM":
            for alike in groups(leading):
                yield Coupling("MPC BEAM", int(leading[alike[0]]), dependent[alike])
            return
        turns = (kind == "TIE") & self._can_turn[dependent] & self._can_turn[leading]
        for alike in groups(turns.astype(int)):
            weights, components = np.ones((len(alike), 1)), np.arange(3 + 3 * turns[alike[0]])
            yield Equations.interpolating(
                f"MPC {kind}", dependent[alike], leading[alike, None], weights, components
            )

    @cached_property
    def _can_turn(self) -> Bools:
        """Nodes of shells, and those of no element, such as reference nodes."""
        model = self._context.model
        meshed = mask_of(joined(block.nodes for block in model.blocks), model.node_count)
        return model.on_shell | ~meshed

    def _equations(self, keywords: list[Keyword]) -> Equations:
        numbers, dofs, coefficients, count = [], [], [], 0
        for terms in (terms for keyword in keywords for terms in _equation_terms(keyword)):
            components = np.array([row.integer(at + 1) - 1 for row, at in terms])
            if not np.isin(components, _ALL).all():
                self._context.lacks.append(
                    terms[0][0].keyword.unsupported("beyond degrees of freedom 1-6")
                )
                continue
            nodes = _paired([self._nodes(row.text(at), row) for row, at in terms], terms[0][0]).T
            numbers.append(np.repeat(count + np.arange(len(nodes)), len(terms)))
            dofs.append(6 * nodes + components)
            coefficients.append(np.tile([row.number(at + 2, 0.0) for row, at in terms], len(nodes)))
            count += len(nodes)
        rows, local = joined(numbers), joined(dofs)
        source, in_global, values = self._context.in_global_axes(local, joined(coefficients, float))
        first = local[np.searchsorted(rows, np.arange(count))]
        dependent = first - first % 3 + np.abs(self._context.directions(first)).argmax(axis=1)
        return Equations("equations", rows[source], in_global, values, dependent)


def _paired(node_lists: list[Ints], row: Row) -> Ints:
    """Match sets member by member; a single node goes with every member of the first set."""
    count = len(node_lists[0])
    if any(len(nodes) not in (1, count) for nodes in node_lists):
        raise row.error(
            "its node sets differ in size. Give each as many nodes as the first, or one."
        )
    return np.array([np.broadcast_to(nodes, count) for nodes in node_lists])


def _equation_terms(keyword: Keyword) -> Iterator[list[tuple[Row, int]]]:
    """For each equation, the line and the entry at which each of its terms starts."""
    rows = keyword.rows()
    for header in rows:
        terms: list[tuple[Row, int]] = []
        while len(terms) < header.integer(0) and (row := next(rows, None)):
            terms += [(row, at) for at in range(0, len(row), 3)]
        if len(header) != 1 or len(terms) != header.integer(0) or not terms:
            raise header.error("give the number of terms here, and then exactly that many terms.")
        yield terms
