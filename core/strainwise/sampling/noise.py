"""White noise and slow drift, which every strain channel has."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ..arrays import Floats

DRIFT_ROWS = 300  # over which the simulated drift loses its memory


@dataclass(frozen=True)
class Noise:
    """Standard deviations in microstrain, and the seconds over which the drift changes.

    Without that time, or without a clock, the drift is taken to change within a few hundred rows.
    """

    noise: float
    drift: float
    drift_time: float | None = None


def disturbed(
    readings: Floats, noise: Noise, rng: np.random.Generator, rows: float = DRIFT_ROWS
) -> Floats:
    """Add white noise, and a drift that wanders over about `rows` rows.

    The `readings` (rows, gauges) and the result are in microstrain.
    """
    drift = wandering(readings.shape, rows, rng)
    return readings + noise.drift * drift + noise.noise * rng.standard_normal(readings.shape)


def wandering(shape: tuple[int, ...], rows: float, rng: np.random.Generator) -> Floats:
    """Independent series (rows, series) of variance one, correlated by ``exp(-lag / rows)``."""
    memory = np.exp(-1 / rows)
    kicks, start = rng.standard_normal(shape), rng.standard_normal((1, shape[1]))
    from scipy.signal import lfilter  # slow to import, and a monitor does not need it

    return lfilter([np.sqrt(1 - memory**2)], [1, -memory], kicks, axis=0, zi=memory * start)[0]
