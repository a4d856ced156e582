"""Solve a deck's steps with the built-in solver, and write what they request."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np

from strainwise.errors import InputError
from strainwise.model import LoadCase, Unsupported
from strainwise.solver import Outputs, Results
from strainwise.solver.builtin import BuiltinSolver
from strainwise_abaqus.inp import Deck, Keyword, read_deck, read_inp
from strainwise_abaqus.inp.outline import outline

from .database import Database
from .strains import MEMBRANE_SHAPES, StrainOutput
from .syntax import check_model, check_step, check_text

_TAKEN_AS_LINEAR = ("*STEP, NLGEOM", "*PLASTIC")
_SURFACE_PROBES = ("*MEMBRANE SECTION", *(f"*ELEMENT, TYPE={name}" for name in MEMBRANE_SHAPES))


class Analysis:
    """A deck that has passed the checks. `warnings` are for the message file."""

    def __init__(self, path: Path) -> None:
        check_text(read_deck(path))
        model = read_inp(path)
        assert isinstance(model.source, Deck)
        self.warnings: list[str] = []
        self._levels = outline(model.source)
        self._model = replace(model, unsupported=self._lacking(model.unsupported))
        self._solver = BuiltinSolver()
        for step in self._levels.steps:
            check_step(step)
        check_model(model, list(model.steps))

    def _lacking(self, entries: tuple[Unsupported, ...]) -> tuple[Unsupported, ...]:
        for entry in entries:
            if entry.name in _TAKEN_AS_LINEAR:
                self.warnings.append(f"the mock is linear, and ignores {entry}")
        return tuple(e for e in entries if e.name not in _TAKEN_AS_LINEAR + _SURFACE_PROBES)

    def _steps(self) -> Iterator[tuple[str, list[Keyword], list[LoadCase]]]:
        cases = iter(self._model.steps)
        for number, step in enumerate(self._levels.steps, 1):
            count = sum(keyword.name == "LOADCASE" for keyword in step) or 1
            name = step[0].parameters.get("NAME") or f"Step-{number}"
            yield name, step, [next(cases) for _ in range(count)]

    def run(self, job: Path, double: bool) -> None:
        """Write the matrices and the output database."""
        database, large = Database(self._model, double), False
        strains = StrainOutput(self._model, self._levels)
        requests: list[Keyword] = []
        for number, (name, step, cases) in enumerate(self._steps(), 1):
            if any(keyword.name == "MATRIXGENERATE" for keyword in step):
                from .matrices import export  # Polars is slow to import

                export(job.with_name(f"{job.name}_STIF{number}.mtx"), self._model, step, cases[0])
                continue
            large = large or step[0].option("NLGEOM", "NO") != "NO"
            requests = [k for k in step if k.name.endswith("OUTPUT")] or requests
            results = self._solve(cases)
            fields = database.nodal_fields(_variables(requests, "NODEOUTPUT"), cases, results)
            if _variables(requests, "ELEMENTOUTPUT") & {"E", "LE"}:
                strain = "LE" if large and "PERTURBATION" not in step[0] else "E"
                fields[strain] = strains.blocks(requests, results.displacements)
            names = [keyword.value("NAME") for keyword in step if keyword.name == "LOADCASE"]
            database.add_step(name, names, fields)
        database.save(job.with_name(f"{job.name}.odb"))

    def _solve(self, cases: list[LoadCase]) -> Results:
        """A singular model only earns a warning, and gets nonsense for results."""
        plain = [replace(case, unsupported=self._lacking(case.unsupported)) for case in cases]
        try:
            return self._solver.solve(self._model, plain, Outputs(reactions=True))
        except InputError as error:
            if "under-constrained" not in str(error):
                raise
            self.warnings.append(f"solver problem. Numerical singularity: {error}")
        motion = np.full((len(cases), self._model.node_count, 6), 1e9)
        return Results(motion, tuple(np.zeros(len(case.supports)) for case in cases))


def _variables(requests: list[Keyword], kind: str) -> set[str]:
    """What a step asks for. With no request, or a preselected one, Abaqus writes the usual."""
    usual = not requests or any("FIELD" in k and "VARIABLE" in k for k in requests)
    named = {w.upper() for k in requests if k.name == kind for row in k.rows() for w in row.fields}
    return named | ({"U", "RF", "E"} if usual else set())
