"""The change that damage of each place and size makes to each gauge, under each load mode."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from scipy.spatial import KDTree

from ..arrays import Bools, Floats

_NEIGHBOURS = 14
_RIDGE = np.diag([0, 1e-4, 1e-4, 1e-4, 1e-4, 1e-4])  # drops the terms that the sites leave open


@dataclass(frozen=True, eq=False)
class Library:
    """Damage signatures on a grid of sites and diameters.

    Attributes
    ----------
    sites, normals, areas
        Where on the part's outer face, (sites, 3), and how much of it each stands for.
    signatures
        (diameters, sites, gauges, modes), in microstrain per unit amplitude of the mode.
    clearance
        (sites,): the distance to the nearest gauge's grid. Damage that reaches it is left out.
    """

    kind: str
    sites: Floats
    normals: Floats
    areas: Floats
    diameters: Floats
    signatures: Floats
    clearance: Floats

    @property
    def possible(self) -> Bools:
        """(diameters, sites): the damage is clear of the gauges."""
        return self.clearance > self.diameters[:, None] / 2

    def blank_reached(self, channels: Floats, margin: float) -> None:
        """Zero the signature of each of the `channels` (channels, gauges, 3) for the holes that
        come within `margin` of its gauges. It would count those in the hole, which are lost."""
        for channel, positions in enumerate(channels):
            gaps = KDTree(positions).query(self.sites)[0] - margin
            self.signatures[gaps < self.diameters[:, None] / 2, channel] = 0

    def at(self, positions: Floats, diameters: Floats) -> Floats:
        """Signatures (n, gauges, modes) at any positions (n, 3) and diameters (n,).

        They follow a quadratic through the nearest sites, and the area between diameters.
        """
        distance, near = KDTree(self.sites).query(
            positions, k=[*range(1, min(_NEIGHBOURS, len(self.sites)) + 1)]
        )
        arms = (self.sites[near] - positions[:, None]) / np.maximum(distance[:, -1:, None], 1e-300)
        plane = np.linalg.svd(self.normals[near[:, :1]])[2][:, 1:]
        x, y = np.moveaxis(arms @ plane.swapaxes(1, 2), 2, 0)
        weights = np.exp(-6 * np.sum(arms**2, axis=2))
        basis = np.stack([np.ones_like(x), x, y, x * x, x * y, y * y], axis=2)
        gram = (weights[..., None] * basis).swapaxes(1, 2) @ basis + _RIDGE
        shares = weights * (basis @ np.linalg.inv(gram)[:, :, :1])[..., 0]
        level = np.interp(np.log(diameters), np.log(self.diameters), np.arange(len(self.diameters)))
        result = np.zeros((len(positions), *self.signatures.shape[2:]))
        for index, share in ((np.floor(level), 1 - level % 1), (np.ceil(level), level % 1)):
            size = index.astype(int)
            factor = shares * (share * (diameters / self.diameters[size]) ** 2)[:, None]
            result += np.einsum("ns,nsgm->ngm", factor, self.signatures[size[:, None], near])
        return result
