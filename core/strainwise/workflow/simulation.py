"""Readings of a simulated specimen, to rehearse with before the real part is measured."""

from collections.abc import Iterable, Sequence
from pathlib import Path

import numpy as np
import polars

from ..arrays import Floats
from ..cluster import study_cluster
from ..errors import InputError
from ..files import check_csv, inert, replacing, spare
from ..measurements.units import celsius_from, key, lookup, split_label
from ..sampling import RigRecord, check_history, imperfection_set
from ..solver import Solver
from .setup import Setup, prepare
from .specimens import Specimen

MAX_VALUES = 50_000_000
_LOAD_DIGITS = 6  # significant ones: finer than a load cell's noise


def simulate(
    study: str | Path,
    output: str | Path | None = None,
    solver: str | Solver | None = None,
    *,
    at: Sequence[float] | None = None,
    diameter: float | None = None,
    loads: int = 400,
    history: str = "varied",
    imperfections: str | Iterable[str] = (),
    specimen: int = 0,
    seed: int = 0,
) -> Floats:
    """Readings (loads, gauges) in microstrain under the study's loads, with noise and drift.

    With `at` and `diameter`, the study's kind of damage is meshed into the part. The file `output`
    also gets any clock, and the loads and temperatures whose columns the study names.

    Parameters
    ----------
    loads
        The number of rows.
    history
        Of the loads: "varied", "constant", "sine" or "holds".
    imperfections
        Those of a real rig: any of "model", "curvature", "hysteresis", "lag", "temperature",
        "wander", "spikes", "zeros" and "gaps", or "all". A gap reads NaN.
    specimen
        Decides the as-built errors and the rig's properties.
    seed
        Decides the record's loads, noise, zeros and temperature.
    """
    chosen = imperfection_set(imperfections)
    check_history(history)
    if (at is None) != (diameter is None) or (diameter is not None and not diameter > 0):
        raise InputError("A damage needs both its centre and a positive diameter.")
    setup = prepare(study, solver)
    if not setup.envelope and not setup.objective:
        raise InputError(f"{study}: it names no load. Add [[loads]] entries.")
    if not 0 < loads <= (most := MAX_VALUES // len(setup.gauges)):
        raise InputError(f"Give from 1 to {most:,} loads.")
    spare(output, study, *setup.inputs)
    check_csv(output)
    if output is not None:
        _check_columns(setup)
    part = Specimen.as_built(setup, np.random.default_rng([0, specimen]))
    with study_cluster(setup.study.cluster):
        change = part.change(np.array(at, dtype=float), diameter) if diameter else 0.0
        rig, rng = part.rig(chosen, [2, specimen]), np.random.default_rng([1, seed])
        record = part.measure(rig, part.healthy + change, loads, rng, history)
    if output is not None:
        table = _table(setup, record)
        if "gaps" in chosen:
            table = table.fill_nan(None)
        with replacing(Path(output)) as temporary:
            table.write_csv(temporary, float_precision=3)
    return record.strains


def _check_columns(setup: Setup) -> None:
    """Each simulated load varies by itself, so no two signals can share a column."""
    study = setup.study
    taken = {key(gauge.name) for gauge in setup.gauges}
    for name in filter(None, [*(e.channel for e in study.loads), *study.readings.temperatures]):
        if key(name) in taken:
            raise InputError(
                f"{setup.path}: the column '{name}' is named twice. To simulate readings, give "
                "each gauge, load and temperature its own."
            )
        taken.add(key(name))


def _table(setup: Setup, record: RigRecord) -> polars.DataFrame:
    """The columns of the file: any clock, the gauges, and the named loads and temperatures."""
    study, columns = setup.study, {}
    if record.times is not None:
        columns[_label(study.readings.time or "Time", "s")] = polars.Series(record.times)
    for gauge, strains in zip(setup.gauges, record.strains.T, strict=True):
        columns[f"{inert(gauge.name)} [um/m]"] = polars.Series(strains)
    for load, sizes in zip(study.loads, record.loads.T, strict=True):
        if load.channel:  # as text, since a fixed number of decimals does not suit every unit
            values = polars.Series(sizes / load.scale).round_sig_figs(_LOAD_DIGITS)
            columns[inert(load.channel)] = values.cast(polars.String)
    for name in study.readings.temperatures:
        unit = lookup(study.readings.units, name) or split_label(name)[1] or "degC"
        factor, offset = celsius_from(unit) or (1.0, 0.0)
        columns[_label(name, unit)] = polars.Series((record.temperature - offset) / factor)
    return polars.DataFrame(columns)


def _label(name: str, unit: str) -> str:
    """The heading of a column, with the `unit` unless its name has one."""
    return inert(name) if split_label(name)[1] else f"{inert(name)} [{unit}]"
