"""Solve each unit load of an envelope once. Everything else is a sum of these."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np
from scipy import sparse

from ..arrays import Floats, Ints, Sparse
from ..gauges import Gauge
from ..model import Forces, LoadCase, Material, Model
from ..sampling import Envelope, Fields, Instrumented, LoadModes, Tolerances, healthy_response
from ..strength import Rules, Sums, Survey, footprints, with_footprints
from .stations import stations


@dataclass(frozen=True, eq=False)
class LoadProblem:
    """What to monitor.

    Attributes
    ----------
    rules, elements
        The failure criteria, and the elements that they judge.
    footprint
        The diameter over which a point force acts.
    preload
        What acted while the gauges were zeroed.
    probes
        Further results by name, each a row (1, 6 nodes) on the displacements.
    """

    part: Instrumented
    envelope: Envelope
    gauges: Sequence[Gauge]
    tolerances: Tolerances
    rules: Rules
    elements: Ints
    footprint: float
    preload: LoadCase | None = None
    probes: Mapping[str, Sparse] = field(default_factory=dict)

    @property
    def model(self) -> Model:
        return self.part.chain.model

    @property
    def materials(self) -> list[Material]:
        """Those whose moduli change the readings, in the order of `UnitLoads.modulus_errors`."""
        every = [*self.part.chain.submodel.model.materials, *self.model.materials]
        return list({material.name: material for material in every}.values())


@dataclass(frozen=True, eq=False)
class UnitLoads:
    """The response to each station of each roving force, then to each scaled case.

    Attributes
    ----------
    envelope
        The problem's, with the stations as the nodes of its forces.
    readings, probes
        (units, gauges) in microstrain, and (units, probes).
    gauge_errors, modulus_errors
        (units, gauges, 5) and (units, gauges, moduli): one standard deviation of each.
    survey
        Its cases are the units, then the preload if there is one.
    """

    problem: LoadProblem
    envelope: Envelope
    readings: Floats
    probes: Floats
    gauge_errors: Floats
    modulus_errors: Floats
    survey: Survey

    @property
    def limits(self) -> Floats:
        """(loads, 2): the range of each force, then of each scaled case."""
        forces, scaled = self.envelope.forces, self.envelope.scaled
        return np.array([f.limits for f in forces] + [s.limits for s in scaled], dtype=float)

    @property
    def stations(self) -> list[Floats]:
        """The positions (stations, 3) of each force."""
        return [self.problem.model.coordinates[force.nodes] for force in self.envelope.forces]

    @property
    def starts(self) -> Ints:
        """The first unit of each load, then the number of units."""
        counts = [len(force.nodes) for force in self.envelope.forces]
        return np.cumsum([0, *counts, *[1] * len(self.envelope.scaled)])

    def preloaded(self, states: Sums) -> Sums:
        """The states with the preload added, as the survey needs them."""
        if self.problem.preload is None:
            return states
        last = ((0, 0), (0, 1))
        return Sums(
            np.pad(states.cases, last, constant_values=len(self.readings)),
            np.pad(states.factors, last, constant_values=1),
        )


def solve_units(problem: LoadProblem) -> UnitLoads:
    """One solve for each unit load, and one for each gauge to find the effect of the moduli."""
    model, chain = problem.model, problem.part.chain
    forces = [replace(f, nodes=stations(model, f.nodes)) for f in problem.envelope.forces]
    envelope = replace(problem.envelope, forces=forces)
    steps = [*envelope.cases, *filter(None, [problem.preload])]
    cases = _force_cases(model, envelope, problem.footprint)
    cases += [with_footprints(model, step, problem.footprint) for step in steps]
    probes = sparse.vstack([sparse.csr_array((0, 6 * model.node_count)), *problem.probes.values()])
    parts = []

    def watch(job: Sequence[LoadCase], displacements: Floats) -> None:
        local = chain.solve_local(chain.at_masters(displacements), job)
        fields = (
            Fields.of(displacements, job),
            Fields.of(local, list(map(chain.submodel.localise, job))),
        )
        modes = LoadModes(np.eye(len(job)), np.eye(len(job)), *fields)
        response = healthy_response(problem.part, problem.gauges, modes, problem.tolerances)
        own = np.concatenate([response.gauge_errors, response.model_errors[:, None]], axis=1)
        probed = probes @ displacements.reshape(len(job), -1).T
        parts.append(
            (response.modes.T, probed.T, own.transpose(2, 0, 1), response.modulus_errors.T)
        )

    survey = Survey(chain.solver, model, cases, problem.rules, problem.elements, watch)
    count = len(cases) - (problem.preload is not None)
    readings, probed, own, moduli = (np.concatenate(a)[:count] for a in zip(*parts, strict=True))
    absent = sum(material.modulus_count for material in problem.materials) - moduli.shape[2]
    moduli = np.pad(moduli, ((0, 0), (0, 0), (0, absent)))  # of parts that the gauges do not feel
    return UnitLoads(problem, envelope, readings, probed, own, moduli, survey)


def _force_cases(model: Model, envelope: Envelope, footprint: float) -> list[LoadCase]:
    cases: list[LoadCase] = []
    for force in envelope.forces:
        along = np.pad(force.direction, (0, 3))[None]
        rows = sparse.kron(footprints(model, force.nodes, footprint), along, format="csr")
        rows.eliminate_zeros()
        for start, end in zip(rows.indptr[:-1], rows.indptr[1:], strict=True):
            forces = Forces(rows.indices[start:end].astype(int), rows.data[start:end])
            cases.append(LoadCase(f"unit load {len(cases) + 1}", envelope.supports, forces))
    return cases
