"""Load monitoring on the panel against its baselines. All is simulated.

python benchmarks/load_monitoring.py [accuracy] [solvers]
"""

import argparse
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import polars as pl
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.gaussian_process.kernels import RBF, ConstantKernel, WhiteKernel
from sklearn.linear_model import LinearRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import strainwise
from strainwise.examples.panel_deck import STEP_FORCE
from strainwise.model import Forces, LoadCase
from strainwise.strength import with_footprints
from strainwise.tracking import train_network
from strainwise.tracking.stations import stations
from strainwise.workflow.margin import step_margins
from strainwise.workflow.specimens import Specimen
from strainwise.workflow.tracking import load_tracker

SIZES = np.arange(1.0, 41)
TABLE_4 = {"LC1": 6.48, "LC2": 4.27, "LC3": 5.87}


def solved(setup, nodes):
    """Readings and ISF for 1 to 40 N on each node, from the solver and not from the run."""
    cases = [
        LoadCase(f"node {n}", setup.supports, Forces(np.array([6 * n + 1]), -np.ones(1)))
        for n in nodes
    ]
    spread = [with_footprints(setup.model, case, setup.study.strength.footprint) for case in cases]
    readings = setup.part.read(setup.part.solve(spread)[1])
    return np.kron(SIZES[:, None], readings), np.kron(SIZES, step_margins(setup, cases))


def baselines(readings, isf, label):
    kernel = ConstantKernel() * RBF() + WhiteKernel(1e-3, (1e-8, 1))
    process = make_pipeline(StandardScaler(), GaussianProcessRegressor(kernel, normalize_y=True))
    return {
        f"Gaussian process, {label}": process.fit(readings, isf).predict,
        f"least squares, {label}": LinearRegression().fit(readings, isf).predict,
    }


def rivals(run, rng):
    """Each is trained on the paper's 1,240 cases, and again on as many with noise and errors."""
    cases, tracker = pl.read_csv(run / "load-cases.csv").to_numpy(), load_tracker(run, "network")
    samples, count = tracker.samples, len(cases)
    noisy = (samples.readings + samples.errors)[:count] + rng.normal(0, tracker.noise, (count, 6))
    isf = (samples.isf() * (1 + samples.isf_errors))[:count]
    return {
        "paper's network": tracker.network.predict,
        "paper's network, trained with errors": train_network(noisy, isf)[0].network.predict,
        **baselines(cases[:, :-1], cases[:, -1], "paper's cases"),
        **baselines(noisy, isf, "trained with errors"),
    }


def rmse(found, truth):
    return np.sqrt(np.mean((np.maximum(found, 0) - truth) ** 2))


def accuracy(folder, options):
    study, rng = strainwise.write_example("panel", folder / "panel"), np.random.default_rng(1)
    margin, setup = strainwise.run(study, study.parent)["margin"], strainwise.prepare(study)
    model, tracker = setup.model, load_tracker(study.parent)
    for step, motion in zip(
        model.steps, setup.solver.solve(model, model.steps).displacements, strict=True
    ):
        stiffness, paper = -STEP_FORCE / motion[model.node_set(step.name)[0], 1], TABLE_4[step.name]
        print(f"{step.name}: {stiffness:.2f} N/mm, paper {paper} ({stiffness / paper - 1:+.1%})")
    print("Paper's network on its cases:", margin["network"])
    seen, unseen = stations(model, model.node_set("BC3")), model.node_set("Between")
    assert not np.isin(unseen, seen).any()
    x, y, z = model.coordinates.T
    on_top = np.abs(y - np.interp(x, np.sort(x[seen]), y[seen][x[seen].argsort()])) < 0.1
    anywhere = np.setdiff1d(np.flatnonzero((z == 0) & on_top & (np.abs(x) < x[seen].max())), seen)
    trials = []
    for _ in range(options.specimens):
        specimen = Specimen.as_built(setup, rng)
        readings, isf = solved(specimen.setup, unseen)
        trials.append((specimen.gains * readings + rng.normal(0, 2, readings.shape), isf))
    noisy = tuple(map(np.concatenate, zip(*trials, strict=True)))
    sets = [solved(setup, unseen), solved(setup, anywhere), noisy]
    print(f"RMSE of the ISF: unseen midpoints | all {len(anywhere)} unseen nodes | noisy, as built")
    methods = {
        "default": lambda readings: tracker.estimate(readings).isf,
        **rivals(study.parent, rng),
    }
    for name, predict in methods.items():
        print(f"  {name:42}", *(f"{rmse(predict(r), isf):.5f}" for r, isf in sets))
    found = tracker.estimate(noisy[0])
    held = (
        ((found.low <= noisy[1]) & (noisy[1] <= found.high))
        .reshape(options.specimens, -1)
        .mean(axis=1)
    )
    print(f"95% intervals hold {held.mean():.1%} ± {held.std(ddof=1) / np.sqrt(len(held)):.1%}")
    misses = np.abs(found.positions[:, 0, 0] - np.resize(x[unseen], len(found.isf)))
    sizes = np.abs(found.sizes[:, 0] / np.resize(SIZES.repeat(len(unseen)), len(found.isf)) - 1)
    print(f"Median errors: position {np.median(misses):.1f} mm, size {np.median(sizes):.1%}")


def solvers(folder, options):
    study = strainwise.write_example("panel", folder / "solvers")
    own = strainwise.strains(study).isf
    for name, deck in (("mock-abaqus", "panel.inp"), ("mock-ansys", "panel.cdb")):
        setup = strainwise.prepare(study, name)
        model = strainwise.read_model(study.with_name(deck))
        other = step_margins(replace(setup, model=model), model.steps)
        print(f"{name} on {deck}: ISF {other}, off by {np.abs(other / own - 1).max():.1e}")


if __name__ == "__main__":
    parts = {part.__name__: part for part in (accuracy, solvers)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=list(parts), help=", ".join(parts))
    parser.add_argument("--specimens", type=int, default=100)
    arguments = parser.parse_args()
    with TemporaryDirectory() as scratch:
        for part in arguments.parts:
            parts[part](Path(scratch), arguments)
