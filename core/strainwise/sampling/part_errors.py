"""How a real part departs from a linear model: other stiffness, curves, loops and temperature.

Strains are arrays (rows, gauges) in microstrain.
"""

from __future__ import annotations

from dataclasses import dataclass
from math import isqrt

import numpy as np
from scipy.special import expit

from ..arrays import Floats
from .histories import LoadRanges

MODEL_ERRORS = (0.06, 0.15)  # measured parts were 6 to 12% off their models; this leaves a margin
# Shares of that error's variance: common to all, a gauge's own, a gauge's under one load, and
# strain that takes a path which the model lacks.
_MODEL_SHARES = (0.35, 0.25, 0.25, 0.15)

CURVATURE = 0.085  # tangent less secant at full load, as measured on a stiffened panel
_KNEES = (0.4, 0.8)  # shares of the full load at which a gap closes or a skin starts to bow
_KNEE_WIDTH = 0.05  # of the full load: too sharp for a cubic to follow
_KNEE_GAIN = 2.0  # the bend is three times as steep beyond the knee

LOOP_WIDTHS = (0.01, 0.05)  # of a gauge's largest strain, as measured on a wing
_SLIPS = (0.05, 0.12, 0.25)  # of that strain: all three joints slide by the middle of a full cycle

ROOM_TEMPERATURE = 20.0  # °C, at which the model holds and the gauges were zeroed
DAILY_SWING = 4.0  # K either way, as in a hall without air conditioning
WEATHER = 2.0  # K: the standard deviation of one day's mean
SOFTENING = 4e-4  # per K: the loss of stiffness of a polymer composite near room temperature
APPARENT_STRAIN = 1.5  # µε/K that self-compensation leaves: once in common, once for each gauge
DAY = 86_400.0  # seconds


@dataclass(frozen=True, eq=False)
class ModelError:
    """Each load's response is times `gains`, plus `strays` in µε per unit; both (loads, gauges).

    `size` is the root-mean-square change of each load's response, as a share of that response.
    """

    size: float
    gains: Floats
    strays: Floats

    @classmethod
    def draw(cls, healthy: Floats, ranges: LoadRanges, rng: np.random.Generator) -> ModelError:
        """The error of a part whose model reads `healthy` (unit loads, gauges)."""

        def typical(readings: Floats) -> Floats:
            squares = np.add.reduceat(np.mean(readings**2, axis=1), ranges.starts)
            return np.sqrt(squares / ranges.places)[:, None]

        size, shape = rng.uniform(*MODEL_ERRORS), (len(ranges.limits), healthy.shape[1])
        common, by_gauge, by_load, stray = np.sqrt(_MODEL_SHARES)
        errors = common * rng.choice([-1, 1]) + by_gauge * rng.standard_normal(shape[1])
        errors = errors + by_load * rng.standard_normal(shape)
        strays = stray * typical(healthy) * rng.standard_normal(shape)
        drawn = typical(errors[ranges.owners] * healthy + strays[ranges.owners])
        scales = size * typical(healthy) / np.where(drawn > 0, drawn, 1)
        return cls(size, 1 + scales * errors, scales * strays)

    def applied(self, unit_readings: Floats, ranges: LoadRanges) -> Floats:
        """The part's own readings (unit loads, gauges), from the model's."""
        return self.gains[ranges.owners] * unit_readings + self.strays[ranges.owners]


@dataclass(frozen=True, eq=False)
class Curvature:
    """Every load changes every gauge's secant stiffness, more steeply beyond a knee.

    `slopes` (loads, gauges) are the relative change of a reading per share of the full load, at
    the full load. `knees` (loads,) are such shares too.
    """

    slopes: Floats
    knees: Floats

    @classmethod
    def draw(cls, loads: int, gauges: int, rng: np.random.Generator) -> Curvature:
        """Slopes whose root sum of squares over the loads is `CURVATURE` at a typical gauge."""
        slopes = rng.standard_normal((loads, gauges))
        scale = CURVATURE * np.sqrt(gauges) / np.linalg.norm(slopes)
        return cls(scale * slopes, rng.uniform(*_KNEES, loads))

    def applied(self, strains: Floats, shares: Floats) -> Floats:
        """The curved strains under loads at these `shares` (rows, loads) of their extremes."""

        def bend(share: Floats | float) -> Floats:
            beyond = _KNEE_WIDTH * np.logaddexp(0, (share - self.knees) / _KNEE_WIDTH)
            return share + _KNEE_GAIN * beyond

        steepest = 1 + _KNEE_GAIN * expit((1 - self.knees) / _KNEE_WIDTH)
        return strains * (1 + (bend(shares) - bend(0.0)) / steepest @ self.slopes)


@dataclass(frozen=True, eq=False)
class Hysteresis:
    """Dry friction, as a sum of play operators (the Prandtl-Ishlinskii model).

    A cycle between zero and a gauge's `largest` strain (gauges,) in µε opens a loop whose width at
    half load is the share `widths` (gauges,) of that strain.
    """

    widths: Floats
    largest: Floats

    @classmethod
    def draw(cls, largest: Floats, rng: np.random.Generator) -> Hysteresis:
        """A loop of another width for each gauge."""
        return cls(rng.uniform(*LOOP_WIDTHS, len(largest)), largest)

    def applied(self, strains: Floats) -> Floats:
        """The strains of a part that was at rest and unloaded before the first row."""
        held = sum(strains - play(strains, slip * self.largest) for slip in _SLIPS)
        return strains - self.widths / (2 * sum(_SLIPS)) * held


def play(inputs: Floats, radii: Floats) -> Floats:
    """Outputs (rows, series) that start at zero, and move only to stay within `radii` of `inputs`.

    Each row clips the output of the row before, and any number of clips in turn are one clip. So
    all blocks of rows are first reduced side by side, and then chained.
    """
    rows, series = inputs.shape
    block = isqrt(rows) + 1
    padded = np.pad(inputs, ((0, -rows % block), (0, 0)), mode="edge")
    steps = np.ascontiguousarray(padded.reshape(-1, block, series).swapaxes(0, 1))
    low, high = steps - radii, steps + radii
    for row in range(1, block):
        low[row], high[row] = np.clip([low[row - 1], high[row - 1]], low[row], high[row])
    entering = np.zeros(steps.shape[1:])
    for index in range(1, len(entering)):
        entering[index] = np.clip(entering[index - 1], low[-1, index - 1], high[-1, index - 1])
    return np.clip(entering, low, high).swapaxes(0, 1).reshape(-1, series)[:rows]


@dataclass(frozen=True, eq=False)
class Warming:
    """The part softens with temperature, and its gauges show `apparent` (gauges,) µε per kelvin."""

    apparent: Floats

    @classmethod
    def draw(cls, gauges: int, rng: np.random.Generator) -> Warming:
        """Gauges of one batch, which share a part of their apparent strain."""
        return cls(APPARENT_STRAIN * (rng.standard_normal() + rng.standard_normal(gauges)))

    def applied(self, strains: Floats, rises: Floats) -> Floats:
        """The strains at `rises` (rows,) in kelvin above `ROOM_TEMPERATURE`."""
        return strains * np.exp(SOFTENING * rises)[:, None] + np.outer(rises, self.apparent)


def daily_rises(times: Floats, rng: np.random.Generator) -> Floats:
    """Kelvin (rows,) above `ROOM_TEMPERATURE`, at `times` in seconds from a random hour and day."""
    phases = 2 * np.pi * (times / DAY + rng.random())
    return WEATHER * rng.standard_normal() + DAILY_SWING * np.sin(phases)
