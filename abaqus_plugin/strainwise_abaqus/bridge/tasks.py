"""The plug-in's long actions. They share the run folder's jobs, so none is solved twice."""

import webbrowser
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

import numpy as np
from scipy import sparse

import strainwise
from strainwise.errors import InputError
from strainwise.files import replacing
from strainwise.model import LoadCase
from strainwise.study import load_study
from strainwise.workflow.reduction import Reduction
from strainwise.workflow.setup import Setup, prepare
from strainwise.workflow.solving import Strains
from strainwise_cae.core import FORMAT, run_folder

from ..batches import batches
from ..deck import write_inp
from ..solver import AbaqusSolver


def _folder(study: Path) -> Path:
    return Path(run_folder(str(study)))


def _solver_name(study: Path) -> str:
    return load_study(study).solver.name or "abaqus"


def _setup(study: Path) -> Setup:
    return prepare(study, _solver_name(study), jobs=_folder(study) / "jobs")


def cut_submodel(study: Path) -> str:
    """Write the region as a flat deck, with its cut boundary as the node set DRIVEN."""
    submodel, path = _setup(study).submodel, _folder(study) / "submodel.inp"
    model = submodel.model
    write_inp(replace(model, node_sets={"DRIVEN": submodel.boundary, **model.node_sets}), path)
    return f"{path}: {model.node_count:,} nodes, {len(submodel.boundary):,} of them on the cut."


def export_matrix(study: Path) -> str:
    """Write the submodel's stiffness in compressed rows, with the node and direction of each."""
    setup, path = _setup(study), _folder(study) / "stiffness.npz"
    model = setup.submodel.model
    stiffness = setup.solver.stiffness(model)
    matrix, (nodes, components) = sparse.csr_array(stiffness.matrix), np.divmod(stiffness.dofs, 6)
    with replacing(path) as temporary:
        np.savez(
            temporary,
            format=FORMAT,
            data=matrix.data,
            indices=matrix.indices,
            indptr=matrix.indptr,
            instance=np.array(model.instances)[model.node_instances[nodes]],
            node=model.node_labels[nodes],
            dof=components + 1,
        )
    return f"{path}: {len(nodes):,} degrees of freedom."


def _eigenvector_cases(setup: Setup) -> list[LoadCase]:
    """A case for each eigenvector that the fit uses, scaled by its share of the objective."""
    if setup.objective is None:
        raise InputError(f"{setup.path}: eigenvectors need an objective step. Choose one.")
    reduction = Reduction(setup, setup.objective)
    if not reduction.count:
        raise InputError(
            f"{setup.path}: the objective step moves no boundary of the region. Choose a region "
            "that is only a part of the model, and a step with loads."
        )
    fit, count = reduction.fit, reduction.count
    return setup.chain.driven_cases(fit.coefficients[:count, None] * fit.vectors.T[:count])


def write_decks(study: Path) -> str:
    """Write the eigenvectors as boundary conditions of the submodel, without solving them."""
    setup = _setup(study)
    cases, model, solver = _eigenvector_cases(setup), setup.submodel.model, setup.solver
    if isinstance(solver, AbaqusSolver):
        parts = batches(model, cases, None, solver.options.batch)
        paths = [solver.runner.write(part.strain_job(cases, setup.part.gauges)) for part in parts]
    else:
        paths = [_folder(study) / "eigenvectors.inp"]
        write_inp(model, paths[0], cases)
    return f"{len(cases):,} eigenvectors are in {', '.join(map(str, paths))}."


def extract_strains(study: Path) -> str:
    """Solve the eigenvector decks unless that is done, and write the gauges' readings."""
    setup, path = _setup(study), _folder(study) / "eigenvector-strains.csv"
    cases, model, gauges = _eigenvector_cases(setup), setup.submodel.model, setup.part.gauges
    if isinstance(setup.solver, AbaqusSolver):
        readings = setup.solver.gauge_strains(model, cases, gauges)
    else:
        readings = gauges.read(setup.solver.solve(model, cases).displacements)
    names = tuple(f"eigenvector {number + 1}" for number in range(len(cases)))
    Strains(names, gauges.names, readings).save(path)
    return f"{path}: {len(gauges.names):,} gauges under {len(cases):,} eigenvectors."


def run(study: Path) -> str:
    """Build the monitor and its report."""
    strainwise.run(study, _folder(study), _solver_name(study))
    return f"The run is finished: {_folder(study) / 'report.html'}"


def open_report(study: Path) -> str:
    """Start the browser from here, where Abaqus's libraries are not in its way."""
    if not (path := _folder(study) / "report.html").is_file():
        raise InputError(f"There is no {path} yet. Run everything first.")
    if not webbrowser.open(path.resolve().as_uri()):
        raise InputError(f"No browser could be started. Open {path} yourself.")
    return f"Opened {path}."


TASKS: dict[str, Callable[..., str]] = {
    task.__name__: task
    for task in (cut_submodel, export_matrix, write_decks, extract_strains, run, open_report)
}
