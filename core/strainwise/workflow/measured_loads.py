"""The loads that the logger records, as channels beside the gauges."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np

from ..arrays import Floats
from ..tuning import TUNING

if TYPE_CHECKING:
    from .setup import Setup

MEASURED_LOADS = "measured-loads.npz"


@dataclass(frozen=True, eq=False)
class MeasuredLoads:
    """The logger's columns `names`, times `factors`, are channels with a gauge's noise.

    `modes` (loads, modes) is what those read per unit amplitude of each load mode.
    """

    names: tuple[str, ...]
    factors: Floats
    modes: Floats

    def under(self, readings: Floats) -> MeasuredLoads:
        """With the `readings` (modes, loads) of the load modes."""
        return replace(self, modes=readings.T)


def measured_loads(setup: Setup) -> tuple[MeasuredLoads, Floats | None]:
    """Those of a study, and what their channels read (unit loads, loads) if there are any."""
    study, forces = setup.study, iter(setup.envelope.forces if setup.envelope else ())
    entries = sorted(study.loads, key=lambda load: load.nodes is None)  # as the envelope has them
    widths = [1 if load.nodes is None else len(next(forces).nodes) for load in entries]
    owners = np.repeat(np.arange(len(entries)), widths)
    names, factors, columns = [], [], []
    for load in study.loads:
        if load.channel and load.range:
            highest = max(map(abs, load.range)) or 1.0
            per_load = study.gauges.noise / (TUNING.measured_load_noise * highest)
            names.append(load.channel)
            factors.append(load.scale * per_load)
            columns.append(per_load * (owners == [e is load for e in entries].index(True)))
    loads = MeasuredLoads(tuple(names), np.array(factors), np.empty((len(names), 0)))
    return loads, np.transpose(columns) if names else None
