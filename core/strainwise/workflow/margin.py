"""The strength margin's part in a run."""

from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

import numpy as np
import polars as pl

from ..arrays import Floats, joined
from ..files import file_hash, inert
from ..model import LoadCase, ShellSection
from ..strength import Sums, Survey, laminate_constants, with_footprints
from ..tracking import (
    Estimator,
    Samples,
    Status,
    UnitLoads,
    fit_estimator,
    simulate,
    solve_units,
    train_network,
)
from ..tracking.cases import LEVELS, corner_cases, one_load, training_cases
from ..tracking.network import SEARCHED_UNITS, Network
from .folder import RunFolder
from .setup import Setup
from .stored import value_hash
from .strengths import StrengthSetup

_MOST_NETWORK_INPUTS = 32
_MOST_LAMINATES = 20


def margin_stage(setup: Setup, folder: RunFolder) -> dict[str, Any] | None:
    """Build the load estimator, if the study has strengths, and return its figures."""
    if (strength := StrengthSetup.of(setup)) is None:
        return None
    virtual = strength.table.virtual_gauges
    key = value_hash(
        setup.key("fatigue", "tolerances"),
        strength.table.model_dump(exclude={"virtual_gauges"}),
        virtual and virtual.is_file() and file_hash(virtual),
    )
    return folder.stage(
        "margin", "Strength margin and load estimator", key, lambda: _build(strength, folder)
    )


def step_margins(setup: Setup, steps: Sequence[LoadCase]) -> Floats | None:
    """The inverse safety factor of each step, if the study has strengths."""
    if (strength := StrengthSetup.of(setup)) is None:
        return None
    cases = [with_footprints(setup.model, step, strength.footprint) for step in steps]
    survey = Survey(setup.solver, setup.model, cases, strength.rules, strength.elements)
    return survey.margins(Sums.each(len(cases))).isf


def _build(strength: StrengthSetup, folder: RunFolder) -> dict[str, Any]:
    setup, rng = strength.setup, np.random.default_rng(0)
    units = solve_units(strength.problem)
    spots, stresses = strength.hot_spots(units)
    samples, noise = (
        simulate(units, stresses, rng),
        float(np.hypot(setup.study.gauges.noise, setup.study.gauges.drift)),
    )
    with setup.at("[[loads]]"):
        estimator = fit_estimator(samples, noise, rng)
    folder.write_arrays("load-samples.npz", samples)
    folder.write_arrays("load-estimator.npz", estimator)
    loads = [f"force on {load.nodes}" for load in setup.study.loads if load.nodes]
    loads += [case.name for case in units.envelope.cases]
    facts = {"loads": loads, "probes": list(units.problem.probes), "noise": noise}
    folder.write_json("tracker.json", facts | {"spots": list(map(asdict, spots))})
    network, trained = _paper_network(strength, units, folder, rng)
    judged = {name for name, _ in strength.rules}
    return {
        "loads": loads,
        "unit_loads": len(units.readings),
        "footprint": strength.footprint,
        "materials_without_strengths": [
            m.name for m in setup.model.materials if m.name not in judged
        ],
        "laminates": _laminates(strength),
        **_extremes(units, folder, rng),
        "estimator": _accuracy(estimator, network, samples, noise, rng),
        "network": trained,
        "hot_spots": [spot.name for spot in spots],
    }


def _extremes(units: UnitLoads, folder: RunFolder, rng: np.random.Generator) -> dict[str, Any]:
    """Store the ISF of each load alone, and find the worst state of the envelope."""
    counts = np.diff(units.starts)
    alone = Sums.join([one_load(units, load, np.arange(n)) for load, n in enumerate(counts)])
    states = Sums.join([alone, corner_cases(units, rng)])
    margins = units.survey.margins(units.preloaded(states))
    positions = np.vstack([np.empty((0, 3)), *units.stations])
    surface = margins.isf[: len(alone)].reshape(-1, LEVELS)
    folder.write_arrays(
        "load-surface.npz", {"isf": surface, "positions": positions, "starts": units.starts}
    )
    worst = len(alone) + int(margins.isf[len(alone) :].argmax())
    place = margins.points.place(units.problem.model, int(margins.critical[worst]))
    return {
        "points": units.survey.point_count,
        "points_kept": len(margins.points),
        "worst": {
            "isf": float(margins.isf[worst]),
            "criterion": margins.mode(worst),
            "place": str(place),
            **asdict(place),
            "position": list(place.position),
            "loads": states.factors[worst].tolist(),
            "load_positions": positions[states.cases[worst, : len(units.stations)]].tolist(),
        },
    }


def _paper_network(
    strength: StrengthSetup, units: UnitLoads, folder: RunFolder, rng: np.random.Generator
) -> tuple[Network | None, dict[str, Any] | None]:
    names, states = units.problem.part.gauges.names, training_cases(units, rng)
    readings, isf = states.of(units.readings), units.survey.margins(units.preloaded(states)).isf
    with folder.writing("load-cases.csv") as path:
        table = pl.DataFrame(readings, schema=list(map(inert, names)), orient="row")
        table.with_columns(isf=isf).write_csv(path)
    if len(names) > _MOST_NETWORK_INPUTS:
        return None, None
    wanted = strength.table.hidden_units
    trainings = train_network(readings, isf, SEARCHED_UNITS if wanted == "search" else [wanted])
    best = min(trainings, key=lambda training: training.validation_error)
    folder.write_arrays("load-network.npz", best.network)
    folder.write_arrays("load-training.npz", {"history": best.history})
    return best.network, {
        "cases": len(states),
        "unit_loads": len(np.unique(joined([states.cases]))),
        "hidden_units": len(best.network.biases),
        "epochs": len(best.history) - 1,
        "rmse": best.rmse,
        "rmse_by_units": {str(len(t.network.biases)): t.rmse for t in trainings},
    }


def _accuracy(
    estimator: Estimator,
    network: Network | None,
    samples: Samples,
    noise: float,
    rng: np.random.Generator,
) -> dict[str, Any]:
    """On the samples that it was fitted to, with as-built errors and new noise."""
    readings = samples.readings + samples.errors + noise * rng.standard_normal(samples.errors.shape)
    truth, estimates = samples.isf() * (1 + samples.isf_errors), estimator.estimate(readings)

    def rmse(isf: Floats) -> float:
        return float(np.sqrt(np.mean((isf - truth) ** 2)))

    return {
        "cones": len(estimator.centres),
        "rmse": rmse(estimates.isf),
        "network_rmse": network and rmse(np.maximum(network.predict(readings), 0)),
        "coverage": float(np.mean((estimates.low <= truth) & (truth <= estimates.high))),
        "ambiguous": float(np.mean(estimates.status == Status.AMBIGUOUS)),
    }


def _laminates(strength: StrengthSetup) -> list[dict[str, Any]]:
    sections = [block.section for block in strength.setup.model.blocks]
    laminates = {
        "/".join(f"{ply.angle:g}" for ply in section.plies)
        + f", {section.thickness:.4g} thick": section
        for section in sections
        if isinstance(section, ShellSection) and len(section.plies) > 1
    }
    listed = list(laminates.items())[:_MOST_LAMINATES]
    return [{"layup": layup, **asdict(laminate_constants(section))} for layup, section in listed]
