"""Turn a study's strength and fatigue tables into the objects that they describe."""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import sparse

from ..arrays import Floats, Ints, Sparse, unit
from ..errors import InputError, suggest
from ..gauges import MICROSTRAIN, mount
from ..measurements import read_gauge_table
from ..model import Material, Strengths, node_dofs
from ..model.strengths import limits
from ..sampling import Envelope, ScaledCase
from ..strength import Criteria, Rules
from ..strength.criteria import COMPONENTS
from ..strength.points import materials_of
from ..study.strength import FatigueTable, MaterialStrength, StrengthTable
from ..tracking import HotSpot, LoadProblem, UnitLoads
from ..tracking.spots import largest_swings
from ..tracking.tracker import column_names
from .setup import Setup

_FOOTPRINT = 0.01  # of the model's diagonal, where the study gives none


@dataclass(frozen=True, eq=False)
class StrengthSetup:
    """The part of a study that is about strength."""

    setup: Setup

    @classmethod
    def of(cls, setup: Setup) -> StrengthSetup | None:
        """None if neither the study nor the model says anything about strength."""
        in_deck = any(material.strengths for material in setup.model.materials)
        own = cls(setup)
        return (
            own if setup.study.strength or setup.study.fatigue or (in_deck and own._rules) else None
        )

    @property
    def table(self) -> StrengthTable:
        return self.setup.study.strength or StrengthTable()

    @property
    def footprint(self) -> float:
        given = self.table.footprint
        return _FOOTPRINT * self.setup.model.extent if given is None else given

    def material(self, name: str) -> Material:
        known = {material.name.upper(): material for material in self.setup.model.materials}
        if name.upper() not in known:
            names = [material.name for material in known.values()]
            raise InputError(
                f"{self.setup.model.name} uses no material '{name}'. {suggest(name, names)}"
            )
        return known[name.upper()]

    @cached_property
    def _rules(self) -> Rules:
        with self.setup.at("[[strength.materials]]"):
            given = {self.material(entry.name).name: entry for entry in self.table.materials}
            if len(given) < len(self.table.materials):
                raise InputError("a material is listed twice. Join its entries.")
            blocks = self.setup.model.blocks
            used = {(m.name, b.is_shell): m for b in blocks for m in materials_of(b)}
            rules = {key: self._criteria(m, given.get(m.name), key[1]) for key, m in used.items()}
        return {key: criteria for key, criteria in rules.items() if criteria.modes}

    def _criteria(
        self, material: Material, entry: MaterialStrength | None, shell: bool
    ) -> Criteria:
        names, strengths = self.table.criteria, material.strengths or Strengths()
        if entry is None:
            return Criteria.of(material, strengths, names, shell)
        names = entry.criteria or (("von-mises",) if entry.yield_stress else names)
        criteria = Criteria.of(material, _strengths(entry, strengths), names, shell)
        if not criteria.modes:
            raise InputError(
                f"'{entry.name}' has no limit that {', '.join(names)} can use. Give some."
            )
        return criteria

    @cached_property
    def rules(self) -> Rules:
        """The criteria of each material among `elements` that has strengths."""
        blocks = [block for block, _ in self.setup.model.pieces(self.elements)]
        present = {(m.name, b.is_shell) for b in blocks for m in materials_of(b)}
        if not present & self._rules.keys():
            raise InputError(
                f"{self.setup.path}: [strength]: no material of the judged elements has strengths. "
                "Add a [[strength.materials]] entry, or give them in the deck."
            )
        return self._rules

    @cached_property
    def elements(self) -> Ints:
        with self.setup.at("[strength]"):
            excluded: Ints | tuple[()] = (
                self.setup.model.element_set(self.table.exclude) if self.table.exclude else ()
            )
            return np.setdiff1d(self._set_or_all(self.table.elements), excluded).astype(int)

    def _set_or_all(self, name: str | None) -> Ints:
        model = self.setup.model
        return model.element_set(name) if name else np.arange(model.element_count)

    @cached_property
    def problem(self) -> LoadProblem:
        """Without `[[loads]]`, the load is the objective step times a factor from 0 to 1."""
        setup = self.setup
        envelope = setup.envelope
        if envelope is None:
            assert setup.objective
            envelope = Envelope(setup.supports, [], [ScaledCase(setup.objective, (0, 1))])
        if any((load.range or load.temperature) == (0, 0) for load in setup.study.loads):
            raise InputError(f"{setup.path}: [[loads]]: a range is [0, 0]. Remove that entry.")
        with setup.at("[strength] preload"):
            preload = setup.model.step(self.table.preload) if self.table.preload else None
        return LoadProblem(
            setup.channels,
            envelope,
            setup.gauges,
            setup.tolerances,
            self.rules,
            self.elements,
            self.footprint,
            preload,
            self._probes(envelope),
        )

    def _probes(self, envelope: Envelope) -> dict[str, Sparse]:
        model, probes = self.setup.model, []
        for entry in self.table.displacements:
            with self.setup.at("[[strength.displacements]]"):
                if not len(nodes := model.node_set(entry.nodes)):
                    raise InputError(f"the node set '{entry.nodes}' is empty. Choose another.")
            row = np.zeros((1, 6 * model.node_count))
            row[0, node_dofs(nodes, 3)] = unit(entry.direction) / len(nodes)
            probes.append((entry.name, sparse.csr_array(row)))
        with self.setup.at("[strength]"):
            if self.table.virtual_gauges:
                virtual = mount(model, read_gauge_table(self.table.virtual_gauges))
                probes += [
                    (name, virtual.rows[[index]]) for index, name in enumerate(virtual.names)
                ]
            forces = len(envelope.forces)
            columns = column_names(
                forces + len(envelope.scaled), forces, tuple(n for n, _ in probes)
            )
            name, count = Counter([*columns, "row", "time", "status"]).most_common(1)[0]
            if count > 1:
                raise InputError(
                    f"two results would be named '{name}'. Rename the displacement or gauge."
                )
        return dict(probes)

    def hot_spots(self, units: UnitLoads) -> tuple[list[HotSpot], Floats]:
        """The hot spots of all `[[fatigue]]` entries, and their stresses (units, spots)."""
        found = []
        for number, entry in enumerate(self.setup.study.fatigue, 1):
            with self.setup.at(f"[[fatigue]] entry {number}"):
                found += self._spots(units, entry)
        stresses = np.reshape([own for _, own in found], (len(found), len(units.readings))).T
        return [spot for spot, _ in found], stresses

    def _spots(self, units: UnitLoads, entry: FatigueTable) -> list[tuple[HotSpot, Floats]]:
        material, count = self.material(entry.material), len(units.readings)
        component = entry.component or ("principal" if material.isotropic else "11")
        elements = self._set_or_all(entry.elements)
        swings = largest_swings(units, material.name, component, elements, entry.spots)
        if not swings:
            raise InputError(
                f"no load changes the stress {component} there. Choose another component."
            )
        strengths = next(
            c.strengths for c in self.rules.values() if c.material.name == material.name
        )
        own = strengths.stress[:, 0 if component == "principal" else COMPONENTS.index(component)]
        above, below = (
            np.nan_to_num(own, posinf=0).tolist() if not entry.ultimate else [entry.ultimate] * 2
        )
        if entry.mean_stress in ("goodman", "gerber") and not above:
            raise InputError(f"the {entry.mean_stress} correction needs a strength. Give ultimate.")
        rule = entry.curve, entry.endurance, entry.mean_stress, (above, below)
        return [
            (
                HotSpot(
                    f"stress {component} in {s.place}",
                    float(s.stresses[count:].sum()),
                    *rule,
                    0.6 * s.range,
                ),
                s.stresses[:count],
            )
            for s in swings
        ]


def _strengths(entry: MaterialStrength, deck: Strengths) -> Strengths:
    """The study's limits where it gives any, else the deck's. Compression defaults to tension."""
    stress = limits(entry.tension, entry.compression, entry.shear)
    if value := entry.yield_stress:
        stress = limits([value] * 3, [value] * 3, [value / np.sqrt(3)] * 3)
    strain = (
        limits(entry.strain_tension, entry.strain_compression, entry.strain_shear) / MICROSTRAIN
    )
    stress, strain = (
        np.where(np.isfinite(a), a, b) for a, b in ((stress, deck.stress), (strain, deck.strain))
    )
    for table in (stress, strain):
        table[1] = np.where(np.isfinite(table[1]), table[1], table[0])
    return Strengths(
        stress, strain, deck.coupling if entry.coupling is None else (entry.coupling,) * 3
    )
