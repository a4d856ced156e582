"""Readings of a simulated specimen, to rehearse with before the real part is measured."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import polars

from ..arrays import Floats
from ..cluster import study_cluster
from ..errors import InputError
from ..files import inert, replacing, spare
from ..solver import Solver
from .setup import prepare
from .specimens import Specimen

MAX_VALUES = 50_000_000


def simulate(
    study: str | Path,
    output: str | Path | None = None,
    solver: str | Solver | None = None,
    *,
    at: Sequence[float] | None = None,
    diameter: float | None = None,
    loads: int = 400,
    specimen: int = 0,
    seed: int = 0,
) -> Floats:
    """Readings (loads, gauges) in microstrain under the study's loads, with noise and drift.

    The number `specimen` decides the as-built errors, and `seed` the loads and the noise. With `at`
    and `diameter`, the study's kind of damage is meshed into the part.
    """
    if (at is None) != (diameter is None) or (diameter is not None and not diameter > 0):
        raise InputError("A damage needs both its centre and a positive diameter.")
    setup = prepare(study, solver)
    if not setup.envelope and not setup.objective:
        raise InputError(f"{study}: it names no load. Add [[loads]] entries.")
    if not 0 < loads <= (most := MAX_VALUES // len(setup.gauges)):
        raise InputError(f"Give from 1 to {most:,} loads.")
    spare(output, study, *setup.inputs)
    part = Specimen.as_built(setup, np.random.default_rng([0, specimen]))
    with study_cluster(setup.study.cluster):
        change = part.change(np.array(at, dtype=float), diameter) if diameter else 0.0
        readings = part.record(part.healthy + change, loads, np.random.default_rng([1, seed]))
    if output is not None:
        names = [f"{inert(gauge.name)} [um/m]" for gauge in setup.gauges]
        with replacing(Path(output)) as temporary:
            polars.DataFrame(readings, names, orient="row").write_csv(temporary, float_precision=3)
    return readings
