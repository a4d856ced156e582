"""What a layout is judged by: the damage that it finds, or how well it tells the load.

Both follow from the covariance of the healthy readings. A gauge adds the part of its reading that
the gauges before it do not predict, so every candidate is scored at once.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Protocol

import numpy as np
from scipy import sparse
from scipy.linalg import solve_triangular
from scipy.optimize import brentq
from scipy.special import ndtri

from ..arrays import Floats, Sparse
from ..sampling import Envelope

_FOUND = 0.9
_VALUES_AT_ONCE = 100_000


class Aim(Protocol):
    def figure(self, chosen: Sequence[int]) -> float:
        """The layout's figure of merit; smaller is better."""

    def costs(self, chosen: Sequence[int], figure: float) -> Floats:
        """For each candidate, a cost that ranks the layouts with it added, near that `figure`."""


@dataclass(frozen=True, eq=False)
class _Healthy:
    """Readings ``modes @ amplitudes`` (candidates, modes), with noise of the `variances`."""

    modes: Floats
    variances: Floats

    def whitened(self, chosen: Sequence[int], values: Floats) -> Floats:
        """The rows `chosen` of `values`, mixed so that the healthy readings become independent."""
        own, rows = self.modes[list(chosen)], values[list(chosen)]
        root = np.linalg.cholesky(own @ own.T + np.diag(self.variances[list(chosen)]))
        return (solve_triangular(root, np.eye(len(own)), lower=True) @ rows).astype(values.dtype)

    def news(self, chosen: Sequence[int], values: Floats) -> Iterator[Floats]:
        """The row that each candidate would add to `whitened`, in blocks that fit the cache."""
        links = self.modes @ self.whitened(chosen, self.modes).T
        left = np.sum(self.modes**2, axis=1) - np.sum(links**2, axis=1)
        scale = ((np.maximum(left, 0) + self.variances)[:, None] ** -0.5).astype(values.dtype)
        links, known = (-links).astype(values.dtype), self.whitened(chosen, values)
        size = max(_VALUES_AT_ONCE // values.shape[1], 1)
        for rows in (slice(start, start + size) for start in range(0, len(values), size)):
            result = links[rows] @ known
            result += values[rows]
            result *= scale[rows]
            yield result


class DamageAim:
    """The diameter that is found in nine windows of ten, over all sites.

    Parameters
    ----------
    modes
        (candidates, modes): the healthy readings.
    changes
        (candidates, sites, patterns): what damage of the `diameter` adds under `window_loads`.
    areas
        Of the sites.
    """

    def __init__(
        self,
        modes: Floats,
        changes: Floats,
        areas: Floats,
        diameter: float,
        noise: float,
        false_alarm_rate: float,
    ) -> None:
        self._healthy = _Healthy(modes, np.full(len(modes), noise**2))
        self._shape = changes.shape[2], changes.shape[1]
        needed = ndtri(1 - false_alarm_rate / 8)  # as the detector searches in many directions
        scale = np.float32(1 / needed)
        self._changes = scale * changes.swapaxes(1, 2).reshape(len(changes), -1)
        self._shares, self._diameter = (areas / areas.sum()).astype(np.float32), diameter

    def _energy(self, rows: Floats) -> Floats:
        """(rows, sites): in all, one for damage that is found half the time."""
        split = rows.reshape(len(rows), *self._shape)
        return np.einsum("rps,rps->rs", split, split)

    def _layout_energy(self, chosen: Sequence[int]) -> Floats:
        return self._energy(self._healthy.whitened(chosen, self._changes)).sum(axis=0)

    def _missed(self, energy: Floats, diameter: float) -> Floats:
        """The signal grows with the area, and the odds of a find with its fourth power."""
        odds = np.minimum(energy * np.float32((diameter / self._diameter) ** 4), 1e9)
        return (1 / (1 + odds * odds)) @ self._shares

    def sizes(self, chosen: Sequence[int]) -> Floats:
        """At each site, the diameter that is found nine times in ten."""
        odds = _FOUND / (1 - _FOUND)
        return self._diameter * (np.sqrt(odds) / (self._layout_energy(chosen) + 1e-20)) ** 0.25

    def figure(self, chosen: Sequence[int]) -> float:
        energy = self._layout_energy(chosen)

        def excess(level: float) -> float:
            return float(self._missed(energy, self._diameter * np.exp(level))) - (1 - _FOUND)

        if excess(8) >= 0 or excess(-8) <= 0:
            return self._diameter * float(np.exp(8 * np.sign(excess(0))))
        return self._diameter * float(np.exp(brentq(excess, -8, 8, xtol=1e-6)))

    def costs(self, chosen: Sequence[int], figure: float) -> Floats:
        energy, news = self._layout_energy(chosen), self._healthy.news(chosen, self._changes)
        return np.concatenate([self._missed(energy + self._energy(rows), figure) for rows in news])


class LoadAim:
    """The error of the best linear estimate of the loads, as a share of their spread.

    `modes` (candidates, modes) and `amplitudes` (samples, modes) give the readings for the samples
    of `targets` (samples, targets), and `variances` (candidates,) are those of their errors.
    """

    def __init__(self, modes: Floats, amplitudes: Floats, targets: Floats, variances: Floats):
        left, sizes, right = np.linalg.svd(
            amplitudes - amplitudes.mean(axis=0), full_matrices=False
        )
        spread = targets - targets.mean(axis=0)
        self._healthy = _Healthy(modes @ right.T * sizes / np.sqrt(len(left)), variances)
        shares = left.T @ (spread / np.linalg.norm(spread, axis=0)) / np.sqrt(spread.shape[1])
        self._links = self._healthy.modes @ shares  # covariances of the readings with the targets

    def figure(self, chosen: Sequence[int]) -> float:
        explained = np.sum(self._healthy.whitened(chosen, self._links) ** 2)
        return float(np.sqrt(max(1 - explained, 0)))

    def costs(self, chosen: Sequence[int], figure: float) -> Floats:
        added = np.sum(np.vstack(list(self._healthy.news(chosen, self._links))) ** 2, axis=1)
        return np.maximum(self.figure(chosen) ** 2 - added, 0)


def window_loads(amplitudes: Floats, window: int, drift_ratio: float, baseline: int) -> Floats:
    """Loads (modes, modes), as columns, whose single readings tell as much as a window does.

    `amplitudes` (samples, modes) are the envelope's, and `drift_ratio` is the drift over the noise.
    The changes of load within a window cancel the drift, so each counts; the mean counts about
    once. The `baseline` of so many states, which the window is compared with, has noise too.
    """
    mean = amplitudes.mean(axis=0)
    spread = (amplitudes - mean).T @ (amplitudes - mean) / len(amplitudes)
    steady = (np.outer(mean, mean) + spread / window) / (1 / window + drift_ratio**2)
    worth, loads = np.linalg.eigh(((window - 1) * spread + steady) / (1 + window / baseline))
    return loads * np.sqrt(np.maximum(worth, 0))


def load_targets(envelope: Envelope, coordinates: Floats, states: Sparse) -> Floats:
    """For each state, the size of each load and each roving force's moments about its middle."""
    blocks = []
    for force in envelope.forces:
        arms = coordinates[force.nodes] - coordinates[force.nodes].mean(axis=0)
        left, sizes, _ = np.linalg.svd(arms, full_matrices=False)
        blocks.append(np.c_[np.ones(len(arms)), left[:, sizes > 0.05 * sizes[0]][:, :2]])
    targets = (states @ sparse.block_diag([*blocks, *[[[1.0]]] * len(envelope.scaled)])).toarray()
    return targets[:, np.ptp(targets, axis=0) > 0]
