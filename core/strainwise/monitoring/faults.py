"""Recognise gauges that are dead, stuck or saturated from their own readings."""

import numpy as np

from ..arrays import Bools, Floats
from ..sampling import Response
from .frame import Noise
from .windows import Windows

_CLEARLY = 10.0  # times the noise: a change that a working gauge must show


def predictor(response: Response, noise: Noise) -> Floats:
    """The matrix (gauges, gauges) by which a row of readings predicts each gauge from the
    others."""
    moments = response.modes @ response.modes.T
    precision = np.linalg.inv(moments + np.diag(0.03**2 * np.diag(moments) + noise.noise**2))
    return np.eye(len(moments)) - precision / np.diag(precision)


def silent_gauges(windows: Windows, predict: Floats, noise: Noise) -> Bools:
    """(windows, gauges): those that miss readings, or stand still while the others say they
    must not."""
    readings, starts = windows.states.readings, windows.bounds[:-1]
    owner = np.repeat(np.arange(len(windows)), np.diff(windows.bounds))
    missing = np.logical_or.reduceat(np.isnan(readings), starts)
    expected = np.nan_to_num(readings) @ predict
    span, low, high = _span(readings, starts)
    wanted = _span(expected, starts)[0]
    with np.errstate(invalid="ignore"):
        still = (wanted > 3 * _CLEARLY * noise.noise) & (
            span < np.maximum(6 * noise.noise, 0.02 * wanted)
        )
        still &= span < 0.2 * wanted
        for limit in (low, high):  # clipped: the same value to the last digit under different loads
            there = (readings == limit[owner]) & (windows.states.spread == 0)
            if (repeated := np.add.reduceat(there, starts) >= 2).any():
                moved = _span(np.where(there, expected, np.nan), starts)[0]
                still |= repeated & (moved > _CLEARLY * noise.noise + 0.05 * wanted)
    return missing | (still & ~missing.any(axis=1, keepdims=True))


def _span(values: Floats, starts: Floats) -> tuple[Floats, Floats, Floats]:
    low, high = np.fmin.reduceat(values, starts), np.fmax.reduceat(values, starts)
    return high - low, low, high
