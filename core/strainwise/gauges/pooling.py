"""Pool many gauges into a few channels, each of neighbours with like direction and face."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import sparse
from scipy.spatial import KDTree

from ..arrays import Floats, Ints, Sparse, dot, groups

MOST_UNPOOLED = 64
CHANNELS = 48
_NEIGHBOURS = 6


@dataclass(frozen=True, eq=False)
class Pools:
    """Each gauge's `channel`, and the `neighbours` (gauges, some) that are most like it.

    A channel reads the sum of its gauges over the root of their number. Its noise is then that of
    one gauge, and its signal larger by that root.
    """

    channel: Ints
    neighbours: Ints

    @classmethod
    def of(cls, positions: Floats, axes: Floats) -> Pools | None:
        """Cluster gauges by k-means, unless they are few.

        A turn of 45° sets two gauges as far apart as half the layout's radius does.
        """
        if len(positions) <= MOST_UNPOOLED:
            return None
        from sklearn.cluster import KMeans

        offsets = positions - positions.mean(axis=0)
        radius = np.sqrt(dot(offsets, offsets).mean()) or 1.0
        directions = (axes[:, 0, :, None] * axes[:, 0, None]).reshape(-1, 9)
        traits = np.hstack([offsets / radius, directions / 2, axes[:, 2]])
        traits += np.random.default_rng(0).normal(0, 1e-5, traits.shape)  # rounding decides no tie
        labels = KMeans(CHANNELS, n_init=4, random_state=0).fit_predict(traits)
        _, first, labels = np.unique(labels, return_index=True, return_inverse=True)
        nearest = KDTree(traits).query(traits, _NEIGHBOURS + 1)[1]
        return cls(first.argsort().argsort()[labels], nearest[:, 1:])

    @cached_property
    def members(self) -> list[Ints]:
        return groups(self.channel)

    @cached_property
    def matrix(self) -> Sparse:
        """(channels, gauges)."""
        weights = np.bincount(self.channel)[self.channel] ** -0.5
        return sparse.csr_array((weights, (self.channel, np.arange(len(weights)))))

    def pooled(self, values: Floats) -> Floats:
        """Values (gauges, ...) as those of the channels."""
        return (self.matrix @ values.reshape(len(values), -1)).reshape(-1, *values.shape[1:])

    def named(self, gauges: tuple[str, ...]) -> tuple[str, ...]:
        """A channel is named after its first gauge, like ``F12+40``."""
        return tuple(gauges[own[0]] + f"+{len(own) - 1}" * (len(own) > 1) for own in self.members)

    @cached_property
    def table(self) -> Ints:
        """(channels, most members): each channel's gauges, repeated to fill the row."""
        return np.array([np.resize(own, max(map(len, self.members))) for own in self.members])
