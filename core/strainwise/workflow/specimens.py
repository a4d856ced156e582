"""Simulated specimens: the study's part with as-built errors, and real damage meshed into it."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import compress

import numpy as np

from ..arrays import Floats, Ints, across, length
from ..damage import Library, force_response, reading_changes, remesh
from ..errors import InputError
from ..gauges import Gauge, mount
from ..gauges.pooling import MOST_UNPOOLED
from ..model import Material
from ..reduction import Submodel
from ..sampling import (
    Envelope,
    EnvelopeSource,
    LoadRanges,
    Noise,
    Rig,
    RigRecord,
    ScaledCase,
    disturbed,
)
from .setup import Setup

_MOST_MODES = 32


@dataclass(frozen=True, eq=False)
class Specimen:
    """One part. `setup` has its moduli and its gauges as glued; `gains` are their factors."""

    setup: Setup
    gains: Floats

    @classmethod
    def as_built(cls, setup: Setup, rng: np.random.Generator) -> Specimen:
        """Draw the errors from the study's tolerances."""
        given, mounted = setup.tolerances, setup.part.gauges
        factors = {
            m.name: np.exp(given.modulus * rng.standard_normal(m.modulus_count))
            for m in setup.model.materials
        }

        def scaled(material: Material) -> Material:
            return material.scaled(factors.get(material.name, np.ones(1)))

        def glued(gauge: Gauge, position: Floats, axes: Floats) -> Gauge:
            slip = across(given.position * rng.standard_normal(3), axes[2])
            return replace(
                gauge,
                position=position + slip,
                angle=gauge.angle + given.angle * rng.standard_normal(),
            )

        built = replace(
            setup,
            model=setup.model.with_materials(scaled),
            local_model=setup.local_model and setup.local_model.with_materials(scaled),
            given_gauges=list(map(glued, setup.gauges, mounted.positions, mounted.axes)),
        )
        return cls(built, 1 + given.gauge_factor * rng.standard_normal(len(setup.gauges)))

    @cached_property
    def envelope(self) -> Envelope:
        """The study's, or else its objective step from a fifth to the whole."""
        setup = self.setup
        if setup.envelope:
            return setup.envelope
        assert setup.objective
        return Envelope(setup.supports, [], [ScaledCase(setup.objective, (0.2, 1.0))])

    @cached_property
    def healthy(self) -> Floats:
        """The readings (unit loads, gauges) of the intact part."""
        return self.gains * EnvelopeSource(self.setup.part, self.envelope).unit_readings

    def change(self, centre: Floats, diameter: float) -> Floats:
        """What the study's kind of damage, really meshed, adds to `healthy`."""
        setup, envelope, parts = self.setup, self.envelope, []
        meshes = remesh(setup.part, setup.search, setup.damage, centre, diameter)
        if len(setup.gauges) > MOST_UNPOOLED:
            return self.gains * self._change_of_many(meshes, centre, diameter)
        if envelope.forces:
            intact, damaged = (force_response(setup.part, setup.gauges, mesh) for mesh in meshes)
            parts.append(envelope.unit_forces(setup.model.node_count) @ (damaged - intact))
        if envelope.scaled:
            whole = setup.chain.solve_global(envelope.cases)
            parts.append(reading_changes(setup.part, setup.gauges, meshes, envelope.cases, whole))
        return self.gains * np.vstack(parts)

    def _change_of_many(
        self, meshes: tuple[Submodel, Submodel], centre: Floats, diameter: float
    ) -> Floats:
        """By a solve for each load mode that so many gauges see. Those in a hole read NaN."""
        setup, envelope, model = self.setup, self.envelope, self.setup.submodel.model
        left, sizes, _ = np.linalg.svd(self.healthy[: -len(envelope.scaled) or None], False)
        modes = left[:, sizes > 1e-7 * sizes[:1]][:, :_MOST_MODES]
        cases = envelope.force_cases(modes.T, setup.model.node_count) + envelope.cases
        clear = np.ones(len(setup.gauges), dtype=bool)
        if setup.damage.kind.endswith("hole"):
            reach = diameter / 2 + np.array([max(g.length, g.width) / 2 for g in setup.gauges])
            offsets, normals = setup.part.gauges.positions - centre, setup.part.gauges.axes[:, 2]
            through = setup.damage.kind == "through-hole"
            clear = length(across(offsets, normals) if through else offsets) > reach
        gauges = list(compress(setup.gauges, clear))
        part = replace(setup.part, gauges=mount(model, gauges))
        changes = np.full((len(cases), len(clear)), np.nan)
        whole = setup.chain.solve_global(cases)
        changes[:, clear] = reading_changes(part, gauges, meshes, cases, whole)
        return np.vstack([modes @ changes[: modes.shape[1]], changes[modes.shape[1] :]])

    def record(self, unit_readings: Floats, count: int, rng: np.random.Generator) -> Floats:
        """Readings (count, gauges) under Latin-hypercube loads, with noise and drift."""
        gauges = self.setup.study.gauges
        exact = self.envelope.states(count, rng, stratified=True) @ unit_readings
        return disturbed(exact, Noise(gauges.noise, gauges.drift), rng)

    def rig(
        self, imperfections: str | Iterable[str], seed: int | Sequence[int] | np.random.Generator
    ) -> Rig:
        """Draw a test rig for this part, with the study's loads, noise and drift."""
        study = self.setup.study
        pairs = zip(self._entries, study.loads, strict=True)
        ranges = LoadRanges.of(self.envelope, [entry for entry, load in pairs if load.temperature])
        noise = Noise(study.gauges.noise, study.gauges.drift, study.gauges.drift_time)
        return Rig.draw(imperfections, self.healthy, ranges, noise, seed)

    def measure(
        self,
        rig: Rig,
        unit_readings: Floats,
        count: int,
        rng: np.random.Generator,
        history: str = "varied",
    ) -> RigRecord:
        """A record of `count` rows on a `rig`, with a load for each [[loads]] entry in their order.

        `unit_readings` (unit loads, gauges) are `healthy`, plus any `change`. Under varied loads
        and without imperfections, the strains are those of `record`.
        """
        record = rig.record(unit_readings, count, rng, history)
        return replace(record, loads=record.loads[:, self._entries])

    @property
    def _entries(self) -> Ints:
        """Where each [[loads]] entry stands in the envelope, which has the roving forces first."""
        cases = [load.nodes is None for load in self.setup.study.loads]
        return np.argsort(np.argsort(cases, kind="stable"))


def random_centre(
    sites: Library, diameter: float, rng: np.random.Generator, allowed: Floats | float = 1.0
) -> Floats:
    """A place in the search area where a damage stays half its diameter clear of the gauges."""
    weights = sites.areas * (sites.clearance > diameter) * allowed
    if not weights.any():
        raise InputError(
            f"No place in the search area has room for a diameter of {diameter:g} between "
            "the gauges. Choose a smaller one."
        )
    site = rng.choice(len(weights), p=weights / weights.sum())
    return sites.sites[site] + across(
        np.sqrt(sites.areas[site] / 12) * rng.standard_normal(3), sites.normals[site]
    )
