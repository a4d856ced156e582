"""What windows of readings say about the slopes, in a form that adds up."""

from __future__ import annotations

from dataclasses import dataclass, fields
from functools import cached_property

import numpy as np
from scipy.special import chdtri

from ..arrays import Floats, Ints
from .frame import Frame
from .roots import inverse_roots
from .windows import States

_DRIFT_ROWS = 200
_LEAST_COHERENCE = 0.02
_OFFSET_RATE = 1e-2
_SCATTER_PRIOR = 30  # degrees of freedom that the stated noise is worth


@dataclass(frozen=True, eq=False)
class Evidence:
    """Sums over windows, with one leading axis for several such sums.

    Changes of load within a window (*contrasts*) cancel the drift, so their information grows with
    each window. The windows' means share their drift, so together they count as one reading.

    Attributes
    ----------
    information, score
        (n, gauges, strong, strong) and (n, gauges, strong): normal equations of the contrasts.
    mean_load, mean, mean_variance
        (n, gauges, strong), (n, gauges) and (n, gauges): sums over the windows' means.
    moments
        (n, strong, strong): the sum of the products of the loads.
    scatter, freedom
        (n,): the squared residuals about the best slopes, and their degrees of freedom.
    """

    information: Floats
    score: Floats
    mean_load: Floats
    mean: Floats
    mean_variance: Floats
    moments: Floats
    scatter: Floats
    freedom: Floats
    windows: Floats
    states: Floats

    def __len__(self) -> int:
        return len(self.windows)

    def _arrays(self) -> list[Floats]:
        return [getattr(self, name) for name in _FIELDS]

    def __getitem__(self, which: Ints | slice) -> Evidence:
        return Evidence(*(array[which] for array in self._arrays()))

    def __add__(self, other: Evidence) -> Evidence:
        return Evidence(*(a + b for a, b in zip(self._arrays(), other._arrays(), strict=True)))

    def total(self) -> Evidence:
        return Evidence(*(array.sum(axis=0, keepdims=True) for array in self._arrays()))

    def repeated(self, count: float) -> Evidence:
        return Evidence(*(count * array for array in self._arrays()))

    def in_groups(self, size: int) -> Evidence:
        """The sums of each `size` successive entries."""
        return Evidence(*(a.reshape(-1, size, *a.shape[1:]).sum(axis=1) for a in self._arrays()))

    def running(self) -> Evidence:
        """The sums up to each entry."""
        return Evidence(*(array.cumsum(axis=0) for array in self._arrays()))

    @classmethod
    def join(cls, parts: list[Evidence]) -> Evidence:
        return cls(*map(np.concatenate, zip(*(part._arrays() for part in parts), strict=True)))

    @property
    def inflation(self) -> Floats:
        """How much noisier than stated the readings are, as a variance; at least one."""
        return np.maximum((self.scatter + _SCATTER_PRIOR) / (self.freedom + _SCATTER_PRIOR), 1)

    @cached_property
    def coherence(self) -> Floats:
        """From 0 for loads as varied as the envelope's, to 1 for a ramp or hold of one load.

        Each load has a weak part of its own. That averages out only as far as the loads differ.
        """
        if self.moments.shape[1] == 1:
            return np.ones(len(self))
        strong = self.moments.shape[1]
        ridge = (1e-12 * np.trace(self.moments, axis1=1, axis2=2) + 1e-100)[:, None, None] * np.eye(
            strong
        )
        own = np.diagonal(np.linalg.cholesky(self.moments + ridge), axis1=1, axis2=2) ** 2
        return np.maximum((1 - own.min(axis=1) / own.mean(axis=1)) ** 2, _LEAST_COHERENCE)

    def offsets(self, frame: Frame) -> tuple[Floats, Floats]:
        """The part of the mean that the contrasts do not explain, and its variance.

        Both are (n, weak components). More than the drift allows means that a zero has moved.
        """
        weak, windows = slice(frame.strong, None), self.windows[:, None]
        load = self.mean_load[:, weak] / windows[..., None]
        reach = np.linalg.solve(
            self.information[:, weak] + 1e-9 * np.eye(frame.strong), load[..., None]
        )[..., 0]
        offsets = self.mean[:, weak] / windows - np.sum(reach * self.score[:, weak], axis=2)
        return offsets, self.mean_variance[:, weak] / windows + self.inflation[:, None] * np.sum(
            reach * load, axis=2
        )

    def estimate(self, frame: Frame, expected: Floats) -> tuple[Floats, Floats]:
        """How far the slopes (n, pairs) lie from the `expected`, and the covariance of that.

        A mean that contradicts the contrasts is left out. Slopes that the loads do not show get a
        vast variance.
        """
        offsets, variances = self.offsets(frame)
        sound = np.sum(offsets**2 / variances, axis=1) <= chdtri(
            max(offsets.shape[1], 1), _OFFSET_RATE
        )
        weight = (
            self.mean_load
            * (sound[:, None] / (self.windows[:, None] * self.mean_variance))[..., None]
        )
        inflation = self.inflation[:, None, None]
        information = (
            self.information / inflation[..., None]
            + weight[..., None] * self.mean_load[..., None, :]
        )
        score = self.score / inflation + weight * self.mean[..., None]
        score -= (information @ frame.table(expected)[..., None])[..., 0]
        identity = np.eye(frame.strong)
        roots = inverse_roots(information * (1 + 1e-12 * identity) + 1e-9 * identity)
        inverse = roots.swapaxes(2, 3)
        difference = (inverse @ (roots @ score[..., None]))[:, frame.used, 0]
        (component, regressor), (first, second) = frame.pairs, frame.related
        covariance = np.zeros((len(self), len(component), len(component)))
        blocks = (inverse @ roots)[:, component[first], regressor[first], regressor[second]]
        covariance[:, first, second] = blocks
        return difference, covariance


_FIELDS = [field.name for field in fields(Evidence)]


def gather(frame: Frame, states: States, members: Ints) -> Evidence:
    """The evidence of windows of equal length. `members` (windows, length) index the states."""
    readings = states.readings[members]
    count, length = members.shape
    loads = frame.loads(readings)
    # A load's weak part grows with the load, and the large loads weigh most in a regression.
    levels = np.maximum(loads[..., 0] ** 2, np.mean(loads**2, axis=2))
    level = np.sum(levels**2, axis=1) / np.maximum(levels.sum(axis=1), 1e-300)
    drift, patterns = _drift_patterns(frame, states, members)
    weights = 1 / (
        frame.noise.noise**2 + level[:, None, None] * frame.sizes[:, None] ** 2 + drift[:, None]
    )
    table = patterns.swapaxes(1, 2) @ np.concatenate([np.ones((count, length, 1)), loads], axis=2)
    values = (patterns.swapaxes(1, 2) @ readings @ frame.axes).swapaxes(1, 2)
    keep = np.pad(frame.used, ((0, 0), (1, 0)), constant_values=True)
    products = (table[..., None] * table[..., None, :]).reshape(count, length, -1)
    gram = (
        (weights @ products).reshape(count, -1, *2 * table.shape[2:])
        * keep[:, None]
        * keep[..., None]
    )
    right = (weights * values) @ table * keep
    precision = gram[..., 0, 0]
    mean_load, mean = gram[..., 0, 1:] / precision[..., None], right[..., 0] / precision
    information = gram[..., 1:, 1:] - gram[..., 1:, :1] * mean_load[..., None, :]
    score = right[..., 1:] - gram[..., 0, 1:] * mean[..., None]
    weak = slice(frame.strong, None)
    ridge = 1e-9 * np.eye(frame.strong)
    fitted = np.sum(
        score[:, weak]
        * np.linalg.solve(information[:, weak] + ridge, score[:, weak, :, None])[..., 0],
        axis=2,
    )
    scatter = (
        np.sum((weights * values**2)[:, weak], axis=2) - (precision * mean**2)[:, weak] - fitted
    )
    freedom = scatter.shape[1] * max(length - 1 - frame.strong, 0)
    return Evidence(
        information,
        score,
        mean_load,
        mean,
        1 / precision,
        loads.swapaxes(1, 2) @ loads,
        scatter.sum(axis=1) * bool(freedom),
        np.full(count, float(freedom)),
        np.ones(count),
        np.full(count, float(length)),
    )


def _drift_patterns(frame: Frame, states: States, members: Ints) -> tuple[Floats, Floats]:
    """The variances (windows, length) and patterns (windows, length, length) of the drift.

    It wanders within a window, and a constant is added so that it does not average out either.
    """
    clock = (states.rows + states.counts / 2)[members] / _DRIFT_ROWS
    if frame.noise.drift_time and not np.isnan(times := states.times[members]).any():
        clock = times / frame.noise.drift_time
    clock = np.round(clock - clock[:, :1], 9)
    _, first, which = np.unique(
        clock.view(f"V{8 * clock.shape[1]}"), return_index=True, return_inverse=True
    )
    correlation = np.exp(-np.abs(clock[first, :, None] - clock[first, None, :]))
    correlation += 1 - correlation.mean(axis=(1, 2), keepdims=True)
    variances, patterns = np.linalg.eigh(frame.noise.drift**2 * correlation)
    return np.maximum(variances, 0)[which.ravel()], patterns[which.ravel()]
