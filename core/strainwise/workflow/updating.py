"""Update a study's model from measured strains, and write it as a new deck."""

from __future__ import annotations

import logging
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from ..arrays import Floats, length
from ..cluster import study_cluster
from ..errors import InputError
from ..files import write_text
from ..gauges import mount
from ..measurements import Chunk, read_readings
from ..model import LoadCase
from ..progress import doing
from ..solver import Solver
from ..study.rig import UpdatingTable
from ..updating import (
    Fit,
    Measured,
    Predictor,
    choose_parameters,
    fit,
    split_load,
    write_updated_deck,
)
from ..updating.parameters import LEVEL, RATIO
from ..updating.prediction import SplitLoad
from .options import with_options
from .setup import Setup, prepare

_log = logging.getLogger(__name__)
_STEADY = 0.05  # scatter of a hold, as a share of its strain


@dataclass(frozen=True, eq=False)
class Updated:
    """The `fit` to the readings of `gauges` in a `step`, and the files that were written."""

    fit: Fit
    gauges: tuple[str, ...]
    step: str
    method: str
    files: tuple[Path, ...] = ()


def update(
    study: str | Path,
    readings: str | Path,
    output: str | Path | None = None,
    solver: str | Solver | None = None,
    *,
    rows: tuple[int, int] | None = None,
    unit: str | None = None,
    **options: object,
) -> Updated:
    """Fit the model to `readings` of the real part under one of its steps.

    Parameters
    ----------
    output
        The new deck, or a folder for it. A report goes beside it, as does the new submodel deck.
    rows
        The first row to use, from 0, and the one after the last.
    options
        In place of keys of ``[updating]``.
    """
    with doing("Reading the model"):
        setup = with_options(prepare(study, solver), "updating", options)
        setup = with_options(setup, "readings", {"unit": unit})
    table = setup.study.updating
    decks = [] if output is None else _targets(setup, Path(output), Path(readings))
    strains, count = _measured(setup, readings, rows)
    with setup.at("[updating]"):
        step = _step(setup)
        predictor = _predictor(setup, step)
    with study_cluster(setup.study.cluster):
        with doing("Solving the model as it is"):
            tolerance = _tolerance(setup, predictor)
        measured = Measured(strains, setup.study.gauges.noise / np.sqrt(count), tolerance)
        result = fit(predictor, measured, table.method, table.max_evaluations)
    updated = Updated(result, setup.part.gauges.names, step.name, table.method)
    if not decks:
        return updated
    from ..report.updating import updating_report

    page = decks[0].with_suffix(".html")
    write_text(page, updating_report(updated, setup.model.name, str(readings)))
    for target, model in zip(decks, filter(None, (setup.model, setup.local_model)), strict=True):
        pairs = ((old, predictor.material(old, result.factors)) for old in model.materials)
        try:
            write_updated_deck(
                model.files[0], [new for old, new in pairs if new is not old], target
            )
        except InputError as error:
            raise InputError(f"{error} The fitted values are in {page}.") from None
    return replace(updated, files=(*decks, page))


def _targets(setup: Setup, output: Path, readings: Path) -> list[Path]:
    """The new deck, and the new submodel deck if the study has one."""
    deck, local = setup.study.model.file, setup.study.region.file
    if output.is_dir() or not output.suffix:
        targets = [output / f"{d.stem}-updated{d.suffix}" for d in (deck, local) if d]
    elif output.suffix.lower() == deck.suffix.lower():
        targets = [output]
        targets += [output.with_name(f"{output.stem}-submodel{local.suffix}")] if local else []
    else:
        raise InputError(f"{output}: the new deck's name must end in {deck.suffix}.")
    inputs = [path for path in (setup.path, readings, *map(Path, setup.inputs)) if path.exists()]
    for target in targets:
        if target.exists() and any(map(target.samefile, inputs)):
            raise InputError(f"{target} is an input of the study. Give the new deck another name.")
    return targets


def _measured(
    setup: Setup, source: str | Path, rows: tuple[int, int] | None
) -> tuple[Floats, Floats]:
    """Each gauge's strain under the step's load, and how many readings that is worth."""
    names, table, chosen = setup.part.gauges.names, setup.study.updating, slice(*rows or [None])
    channels = setup.study.readings.model_copy(update={"temperatures": []})
    recorded = [table.load_channel] if table.load_channel else []
    chunks = list(read_readings(source, names, channels, loads=recorded))
    strains = np.concatenate([chunk.strains for chunk in chunks])[chosen]
    loads = _load_factors(table, chunks)[chosen]
    used = ~np.isnan(strains + loads[:, None])
    weights = np.where(used, loads[:, None], 0)
    if table.load_channel:  # a slope, which no offset changes
        varied = weights - used * weights.sum(axis=0) / np.maximum(used.sum(axis=0), 1)
        weights = varied if np.sum(varied**2) > _STEADY**2 * np.sum(weights**2) else weights
    counts = np.sum(weights**2, axis=0)
    if not counts.any():
        raise InputError(f"{source}: the rows chosen hold no reading under load. Choose others.")
    measured = np.nansum(weights * strains, axis=0) / np.where(counts > 0, counts, np.nan)
    for name in np.array(names)[counts == 0]:
        _log.warning("%s: '%s' has no reading, and is left out.", source, name)
    if not table.load_channel:
        scatter, size = (np.sqrt(np.nanmean(v**2)) for v in (strains - measured, measured))
        if scatter > _STEADY * size + 3 * np.hypot(
            setup.study.gauges.noise, setup.study.gauges.drift
        ):
            raise InputError(
                f"{source}: the load is not steady: the readings scatter by {scatter:.3g} µε about "
                f"{size:.3g} µε. Choose the rows of a hold with --rows, or give load_channel and "
                "load under [updating]."
            )
    return measured, np.maximum(counts, 1e-12)


def _load_factors(table: UpdatingTable, chunks: list[Chunk]) -> Floats:
    """Each row's load as a multiple of the step's."""
    if not table.load:
        return np.ones(sum(len(chunk.strains) for chunk in chunks))
    return np.concatenate([c.loads[:, 0] for c in chunks if c.loads is not None]) / table.load


def _step(setup: Setup) -> LoadCase:
    model, name = setup.model, setup.study.updating.step
    step = model.step(name) if name else setup.objective
    if step is None and len(model.steps) != 1:
        raise InputError('say under which step the readings were taken, as in step = "Test".')
    return step or model.steps[0]


def _load(setup: Setup, step: LoadCase) -> SplitLoad:
    """Two groups of forces: those named, or else those on the study's two sets of loaded nodes."""
    model, named = setup.model, setup.study.updating.ratio
    if named:
        return split_load(step, model.node_count, [model.node_set(name) for name in named])
    roving = [model.node_set(load.nodes) for load in setup.study.loads if load.nodes]
    if len(roving) == 2:
        with suppress(InputError):
            return split_load(step, model.node_count, roving)
    return split_load(step, model.node_count)


def _predictor(setup: Setup, step: LoadCase) -> Predictor:
    table, load, part = setup.study.updating, _load(setup, step), setup.part
    loads = {} if table.load_known or table.load_channel else {LEVEL: 1.0}
    if load.sizes:
        loads[RATIO] = load.sizes[0] / load.sizes[1]
    both = [*setup.submodel.model.materials, *setup.model.materials]
    materials = list({material.name.upper(): material for material in both}.values())
    parameters = choose_parameters(materials, loads, table.parameters, table.bound, table.bounds)
    part = replace(part, chain=replace(part.chain, supports=step.supports.at_rest))
    return Predictor(part, load, parameters)


def _tolerance(setup: Setup, predictor: Predictor) -> Floats:
    """How far each gauge may differ from a right model by drift and the study's tolerances."""
    given, table, mounted = setup.tolerances, setup.study.gauges, setup.part.gauges
    ones = np.ones(len(predictor.parameters))
    tensors = predictor.tensors(ones)
    errors = [
        np.full(len(tensors), table.drift),
        given.gauge_factor * tensors[:, 0],
        np.radians(given.angle) * tensors[:, 2],
        given.model * length(tensors * [1, 1, 0.5]),
    ]
    for axis in range(2):
        moved = mount(setup.submodel.model, setup.gauges, given.position * mounted.axes[:, axis])
        errors.append(predictor.tensors(ones, moved.tensor_rows)[:, 0] - tensors[:, 0])
    return np.linalg.norm(errors, axis=0)
