"""Strainwise beside a plain SciPy script, CalculiX, the paper's route and real time."""

import shutil
import sys

import numpy as np
from clock import STRAINWISE, best, process, python, show
from models import eigenvector_job, write_beam, write_boom, write_paper_block
from records import write_record
from scipy import linalg
from scipy.sparse.linalg import splu

import strainwise
from strainwise.sampling import Sampler, SyntheticDamage
from strainwise.workflow.reduction import Reduction

_SAMPLES, _EIGENVECTORS = 100_000, 650
_TO_SAMPLES = f"""
import numpy as np, strainwise
from strainwise.sampling import Sampler, SyntheticDamage
from strainwise.workflow.reduction import Reduction
setup = strainwise.prepare("study.toml")
sampler = Sampler(Reduction(setup, setup.objective).source, SyntheticDamage())
sampler.healthy({_SAMPLES}, np.random.default_rng(0))
"""
_FACTORISATION = """
import time, numpy as np, strainwise
from strainwise.linalg import factorise
model = strainwise.read_model("model.inp")
stiffness = strainwise.get_solver().stiffness(model)
free = np.flatnonzero(~np.isin(stiffness.dofs, model.supports.dofs))
matrix, nodes = stiffness.matrix[free][:, free], stiffness.dofs[free] // 6
start = time.perf_counter()
factor = factorise(matrix, nodes)
print(len(free), time.perf_counter() - start)
"""
_STRENGTHS = """
[[strength.materials]]
name = "Fabric"
tension = [400, 400]
compression = [300, 300]
shear = [60]

[[fatigue]]
material = "Fabric"
curve = [[1e3, 200], [1e7, 90]]
"""


def _scipy_condense(matrix, masters):
    """The condensed matrix, the other rows, and their motion per motion of the masters."""
    others = np.setdiff1d(np.arange(matrix.shape[0]), masters)
    factor = splu(
        matrix[others][:, others].tocsc(),
        permc_spec="MMD_AT_PLUS_A",
        diag_pivot_thresh=0.0,
        options={"SymmetricMode": True},
    )
    coupling = matrix[others][:, masters]
    motion = -factor.solve(coupling.toarray())
    return matrix[masters][:, masters].toarray() + coupling.T @ motion, others, motion


def _scipy_samples(matrix, masters, objective, rows):
    reduced, others, motion = _scipy_condense(matrix, masters)
    vectors = linalg.eigh(reduced)[1]
    shares = vectors.T @ objective
    chosen = np.argsort(-np.abs(shares))[:_EIGENVECTORS]
    readings = (rows[:, others] @ motion + rows[:, masters]) @ vectors[:, chosen] * shares[chosen]
    return np.random.default_rng(0).uniform(0, 5, (_SAMPLES, _EIGENVECTORS)) @ readings.T


def _assembled(folder):
    """A reduction that has its stiffness, gauges and objective, and has factorised nothing."""
    setup = strainwise.prepare(folder / "study.toml")
    reduction = Reduction(setup, setup.objective)
    return reduction, setup.solver.stiffness(setup.submodel.model), reduction.motion, setup.part


def samples(folder):
    """At the paper's size: 10,875 degrees of freedom and 1,155 masters."""
    write_paper_block(folder)
    reduction, stiffness, objective, part = _assembled(folder)
    matrix, masters = stiffness.matrix, np.searchsorted(stiffness.dofs, part.chain.masters)
    ours, condensed = best(lambda: strainwise.condense(matrix, masters).stiffness, 7)
    theirs, (reference, *_) = best(lambda: _scipy_condense(matrix, masters))
    show(f"condense, {matrix.shape[0]:,} onto {len(masters):,}", ours, "SciPy splu", theirs)
    print(f"  they differ by {np.abs(condensed - reference).max() / np.abs(reference).max():.0e}")

    def library():
        return Sampler(reduction.source, SyntheticDamage()).healthy(_SAMPLES, rng)

    times, rng = [], np.random.default_rng(0)
    for _ in range(5):
        reduction = _assembled(folder)[0]
        seconds, ours = best(library, 1)
        times.append(seconds)
    rows = part.gauges.rows[:, stiffness.dofs]
    theirs, reference = best(lambda: _scipy_samples(matrix, masters, objective, rows))
    show(f"stiffness to {_SAMPLES:,} samples", min(times), "SciPy script", theirs)
    gap = np.abs(ours.mean(axis=0) - reference.mean(axis=0)) / reference.std(axis=0)
    print(f"  their means differ by up to {gap.max():.2f} standard deviations")


def paper(folder):
    """The paper's route is scaled from five CalculiX jobs to its 651."""
    routes = {}
    for name, skins in (("the paper's route", True), ("that route on the bare core", False)):
        (folder / "job.inp").write_text(eigenvector_job(skins))
        seconds = np.mean([process(["ccx", "job"], folder).seconds for _ in range(5)])
        routes[f"{name}, scaled"] = (_EIGENVECTORS + 1) * seconds
    study = strainwise.write_example("spoiler", folder)
    (folder / "both.toml").write_text(study.read_text() + "[classifier]\n")

    def run(name):
        shutil.rmtree(folder / "run", ignore_errors=True)
        return process([*STRAINWISE, "run", name, "-o", "run"], folder)

    for title, action in {
        f"deck to {_SAMPLES:,} samples": lambda: python(_TO_SAMPLES, folder),
        "run of the spoiler": lambda: run("study.toml"),
        "the same with a [classifier] table": lambda: run("both.toml"),
    }.items():
        ours = min(action() for _ in range(3))
        for name, theirs in routes.items():
            show(title, ours.seconds, name, theirs)


def solve(folder):
    for size in ("10k", "100k", "300k"):
        write_beam(folder, size)
        ours = process([*STRAINWISE, "solve", "model.inp", "-o", "u.csv"], folder)
        theirs = process(["ccx", "model"], folder)
        show(f"solve, beam of {size} DOFs", ours.seconds, "CalculiX", theirs.seconds)


def large(folder):
    for name, write in (("beam", write_beam), ("boom", write_boom)):
        write(folder, "1M")
        ours = process([*STRAINWISE, "run", "study.toml", "-o", name], folder)
        size, bare = map(float, python(_FACTORISATION, folder).printed.split())
        print(
            f"run, {name} of {size:,.0f} DOFs: {ours.seconds:.0f} s and {ours.gigabytes:.1f} GB; "
            f"{ours.seconds / bare:.2f} times one factorisation of {bare:.0f} s",
            flush=True,
        )


def streams(folder):
    """The spoiler's nine gauges at 1 kHz."""
    study = strainwise.write_example("spoiler", folder)
    study.write_text(study.read_text() + _STRENGTHS)
    strainwise.run(study, folder / "run")
    for hours in (1, 10):
        write_record(folder / "log.csv", folder / "run", 3_600_000 * hours)
        for command, *options in (("monitor", "--json"), ("track", "-o", "t.csv", "--no-count")):
            ours = process([*STRAINWISE, command, "run", "log.csv", *options], folder)
            title = f"{command}, {hours} h, in {ours.gigabytes:.2f} GB"
            show(title, ours.seconds, "real time", 3600 * hours)


def start(folder):
    ours, bare = (
        min(process(command, folder) for _ in range(9)).seconds
        for command in ([*STRAINWISE, "--help"], [sys.executable, "-c", ""])
    )
    print(f"--help: {ours:.3f} s, {ours / bare:.1f} times a bare interpreter's start")


PARTS = [samples, paper, solve, large, streams, start]
