"""Time strainwise beside its alternatives. Run it on an idle machine.

    python benchmarks/speed.py [condense] [paper] [solve] [monitor] [start] [large]

Without names, all but `large` run. `paper` and `solve` need CalculiX (ccx).
"""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import polars
from scipy import linalg
from scipy.sparse.linalg import splu

import strainwise
from strainwise.examples.deck_text import Lattice, lines
from strainwise.linalg import factorise
from strainwise.reduction import fit_eigenvectors
from strainwise.solver.builtin.assembly import project

COMMAND = [sys.executable, "-m", "strainwise"]
STEEL = "*Material, name=M\n*Elastic\n210000., 0.3\n*Solid Section, elset=All, material=M\n"
TO_SAMPLES = """
import numpy as np, strainwise
from strainwise.sampling import Sampler, SyntheticDamage
from strainwise.workflow.reduction import Reduction
setup = strainwise.prepare("study.toml")
sampler = Sampler(Reduction(setup, setup.objective).source, SyntheticDamage())
sampler.healthy(100_000, np.random.default_rng(0))
"""


def best(action, repeats=3):
    """The shortest time of a call, and its result."""
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        result = action()
        times.append(time.perf_counter() - start)
    return min(times), result


def process(command, folder):
    """The time and the peak memory in GB of a whole process."""
    start = time.perf_counter()
    environment = os.environ | {"OMP_NUM_THREADS": str(os.cpu_count())}
    child = subprocess.Popen(
        list(map(str, command)),
        cwd=folder,
        env=environment,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
    )
    _, status, usage = os.wait4(child.pid, 0)
    assert status == 0, command
    return time.perf_counter() - start, usage.ru_maxrss / 2**20


def show(title, ours, theirs, name):
    print(f"{title}: {ours:.3g} s; {name} {theirs:.3g} s; ratio {theirs / ours:.3g}", flush=True)


def block(counts, kind="C3D8I", size=(220, 192.5, 15)):
    """A flat deck's mesh of bricks, and its node positions."""
    mesh = Lattice(
        *(np.linspace(0, length, count + 1) for length, count in zip(size, counts, strict=True))
    )
    return mesh.part("", "").replace("C3D8R", kind).split("\n", 1)[1].replace(
        "*End Part\n", ""
    ) + STEEL, mesh.points


def node_set(name, chosen):
    return lines(f"*Nset, nset={name}", *map(str, np.flatnonzero(chosen) + 1))


def cut_nodes(points):
    return (points[:, 0] == 0) | (points[:, 0] == 220) | (points[:, 1] == 0)


def scipy_condense(matrix, masters):
    others = np.setdiff1d(np.arange(matrix.shape[0]), masters)
    options = {
        "permc_spec": "MMD_AT_PLUS_A",
        "diag_pivot_thresh": 0.0,
        "options": {"SymmetricMode": True},
    }
    factor, coupling = (
        splu(matrix[others][:, others].tocsc(), **options),
        matrix[others][:, masters],
    )
    motion = factor.solve(coupling.toarray())
    return matrix[masters][:, masters].toarray() - coupling.T @ motion, motion


def condense(folder):
    """At the paper's size: 10,875 degrees of freedom and 1,155 masters."""
    deck, points = block((28, 24, 4))
    (folder / "block.inp").write_text(deck)
    matrix = strainwise.get_solver().stiffness(strainwise.read_model(folder / "block.inp")).matrix
    masters = np.flatnonzero(np.repeat(cut_nodes(points), 3))
    ours, stiffness = best(lambda: strainwise.condense(matrix, masters).stiffness, 7)
    theirs, (reference, _) = best(lambda: scipy_condense(matrix, masters))
    show("condense", ours, theirs, "SciPy splu")
    print(
        f"  largest difference {np.abs(stiffness - reference).max() / np.abs(reference).max():.1e}"
    )
    rng = np.random.default_rng(0)
    objective, rows = (
        rng.standard_normal(len(masters)),
        rng.standard_normal((9, matrix.shape[0] - len(masters))),
    )
    others = np.setdiff1d(np.arange(matrix.shape[0]), masters)

    def script():
        reduced, motion = scipy_condense(matrix, masters)
        vectors = linalg.eigh(reduced)[1]
        shares = vectors.T @ objective
        chosen = np.argsort(-np.abs(shares))[:650]
        return (
            rng.uniform(0, 5, (100_000, 650))
            @ (-rows @ motion @ vectors[:, chosen] * shares[chosen]).T
        )

    def library():
        fit = fit_eigenvectors(
            strainwise.condense(matrix, masters).stiffness, masters < 0, objective
        )
        influence = -matrix[masters][:, others] @ factorise(matrix[others][:, others]).solve(rows.T)
        unit = (fit.coefficients[:650, None] * fit.vectors.T[:650] @ influence).astype(np.float32)
        return [5 * (rng.random((2000, 650), dtype=np.float32) @ unit) for _ in range(50)]

    show("stiffness to 100,000 samples", best(library)[0], best(script, 2)[0], "SciPy script")


def paper(folder):
    """The paper's route is scaled from a sample of CalculiX jobs, on bricks of the submodel's
    size."""
    deck, points = block((28, 24, 4), "C3D8R")
    motions = (
        f"{node + 1}, {dof}, {dof}, {1e-3 * np.sin(node + dof):.6f}"
        for node in np.flatnonzero(cut_nodes(points))
        for dof in (1, 2, 3)
    )
    (folder / "job.inp").write_text(
        deck
        + lines("*Step", "*Static", "*Boundary", *motions, "*El Print, elset=All", "E", "*End Step")
    )
    theirs = 651 * np.mean([process(["ccx", "job"], folder)[0] for _ in range(5)])
    study = strainwise.write_example("spoiler", folder)
    study.write_text(study.read_text().replace("[classifier]", ""))
    show(
        "deck to 100,000 samples",
        process([sys.executable, "-c", TO_SAMPLES], folder)[0],
        theirs,
        "651 CalculiX jobs",
    )
    seconds, memory = process([*COMMAND, "run", "study.toml", "-o", "run"], folder)
    show(f"default run of the spoiler ({memory:.1f} GB)", seconds, theirs, "651 CalculiX jobs")


def cantilever(counts):
    deck, points = block(counts, size=(400, 200, 20))
    deck += (
        node_set("Root", points[:, 0] == 0)
        + node_set("Tip", points[:, 0] == 400)
        + node_set("Nodes", points[:, 0] >= 0)
    )
    return (
        deck
        + "*Boundary\nRoot, 1, 3\n*Step\n*Static\n*Cload\nTip, 3, -10.\n"
        + "*Node Print, nset=Nodes\nU\n*End Step\n"
    )


def solve(folder):
    for counts in ((27, 16, 6), (90, 45, 7)):
        (folder / "solid.inp").write_text(cantilever(counts))
        ours = process([*COMMAND, "solve", "solid.inp", "-o", "u.csv"], folder)[0]
        show(
            f"solve, {3 * np.prod(np.add(counts, 1)):,} DOFs",
            ours,
            process(["ccx", "solid"], folder)[0],
            "CalculiX",
        )


def monitor(folder):
    """Nine gauges at 1 kHz with a new load in every row."""
    study = strainwise.write_example("spoiler", folder)
    study.write_text(study.read_text().replace("[classifier]", ""))
    strainwise.run(study, folder / "run")
    response, rng = np.load(folder / "run/response.npz"), np.random.default_rng(0)
    exact = response["amplitudes"] @ response["modes"].T
    for minutes in (6, 60):
        rows = 60_000 * minutes
        values = exact[rng.integers(len(exact), size=rows)] + rng.normal(0, 2, (rows, 9))
        columns = {
            f"{name} [um/m]": column
            for name, column in zip(response["names"], values.T, strict=True)
        }
        polars.DataFrame({"Time [s]": np.arange(rows) / 1000, **columns}).write_csv(
            folder / "log.csv", float_precision=3
        )
        seconds, memory = process([*COMMAND, "monitor", "run", "log.csv", "--json"], folder)
        show(f"monitor, {minutes} minutes ({memory:.2f} GB)", seconds, 60 * minutes, "real time")


def start(folder):
    ours, bare = (
        best(lambda c=command: process(c, folder), 5)[0]
        for command in ([*COMMAND, "--help"], [sys.executable, "-c", ""])
    )
    print(f"--help: {ours:.3f} s, {ours / bare:.1f} times a bare interpreter's start")


def large(folder):
    """A million degrees of freedom."""
    (folder / "solid.inp").write_text(cantilever((300, 138, 7)))
    grid = (
        'name = "G"\nposition = [120, 100, 20]\ndirection = [1, 0, 0]\ncounts = [3, '
        "3]\npitches = [[20, 0, 0], [0, 20, 0]]"
    )
    (folder / "large.toml").write_text(
        '[model]\nfile = "solid.inp"\nunits = "mm-N"\n[region]\nbox = [[85, 65, 0], '
        "[155, 135, 20]]\n"
        f'[[gauges.grid]]\n{grid}\n[[loads]]\nnodes = "Tip"\ndirection = [0, 0, -1]\nrange '
        "= [1000, 9000]\n"
    )
    seconds, memory = process([*COMMAND, "run", "large.toml", "-o", "large"], folder)
    model = strainwise.read_model(folder / "solid.inp")
    matrix = project(
        strainwise.get_solver().stiffness(model).matrix,
        strainwise.model.kinematics(model)
        .held(model.supports)
        .basis[strainwise.model.kinematics(model).dofs],
    )
    bare = best(lambda: factorise(matrix), 1)[0]
    print(
        f"run, {matrix.shape[0]:,} DOFs: {seconds:.0f} s and {memory:.1f} GB, "
        f"{seconds / bare:.1f} times one factorisation of {bare:.0f} s"
    )


if __name__ == "__main__":
    for name in sys.argv[1:] or ["condense", "paper", "solve", "monitor", "start"]:
        with tempfile.TemporaryDirectory() as scratch:
            globals()[name](Path(scratch))
