"""Turn what a logger gives into the channels that are judged."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..arrays import Floats, Ints
from ..errors import InputError
from .points import ABSURD, Points


@dataclass(frozen=True, eq=False)
class Rows:
    """Consecutive rows. NaN stands for a missing value.

    Attributes
    ----------
    channels
        (rows, channels): the gauges or their pools in microstrain, then the measured loads, each
        scaled so that its noise is about a gauge's.
    temperatures
        (rows, thermometers), in °C.
    times
        (rows,), in seconds.
    replaced
        (rows, bytes): one bit for each pooled gauge whose reading was missing or wrong.
    """

    channels: Floats
    temperatures: Floats
    times: Floats
    replaced: Ints

    def __len__(self) -> int:
        return len(self.times)

    def __getitem__(self, which: slice) -> Rows:
        return Rows(*(array[which] for array in vars(self).values()))

    @classmethod
    def join(cls, parts: list[Rows]) -> Rows:
        return cls(*map(np.concatenate, zip(*(vars(part).values() for part in parts), strict=True)))


@dataclass(frozen=True, eq=False)
class FrontEnd:
    """The names of what is read, and how it becomes channels.

    `load_factors` turn each of the measured `loads` into its channel. With `points`, the gauges
    are pooled.
    """

    gauges: tuple[str, ...]
    loads: tuple[str, ...] = ()
    load_factors: tuple[float, ...] = ()
    thermometers: tuple[str, ...] = ()
    points: Points | None = None

    @cached_property
    def members(self) -> list[tuple[str, ...]]:
        """For each channel, the gauges that it reads, or its load."""
        if not self.points:
            return [(name,) for name in self.gauges + self.loads]
        pools = [tuple(self.gauges[index] for index in own) for own in self.points.pools.members]
        return pools + [(name,) for name in self.loads]

    @property
    def strain_channels(self) -> int:
        return len(self.members) - len(self.loads)

    def rows(
        self,
        strains: Floats,
        times: Floats | None = None,
        loads: Floats | None = None,
        temperatures: Floats | None = None,
    ) -> Rows:
        """The rows for `strains` (rows, gauges). What is not given counts as missing."""
        strains = np.asarray(strains, dtype=float)
        count = len(strains) if strains.ndim else 0
        strains = _checked("readings", strains, (count, len(self.gauges)))
        replaced = np.empty((count, 0), dtype=bool)
        if self.points:
            strains, replaced = self.points.pooled(strains)
        measured = _checked("loads", loads, (count, len(self.loads))) * self.load_factors
        channels = np.hstack([strains, measured])
        channels[~(np.abs(channels) < ABSURD)] = np.nan
        return Rows(
            channels,
            _checked("temperatures", temperatures, (count, len(self.thermometers))),
            _checked("times", times, (count,)),
            np.packbits(replaced, axis=1),
        )

    @property
    def no_rows(self) -> Rows:
        return self.rows(np.empty((0, len(self.gauges))))

    def mostly_replaced(self, rows: Rows) -> set[str]:
        """The pooled gauges whose readings were replaced in most of the `rows`."""
        counts = np.unpackbits(rows.replaced, axis=1).sum(axis=0, dtype=int)
        return {self.gauges[index] for index in np.flatnonzero(2 * counts > len(rows))}


def _checked(name: str, values: Floats | None, shape: tuple[int, ...]) -> Floats:
    values = np.full(shape, np.nan) if values is None else np.asarray(values, dtype=float)
    if values.shape != shape:
        wanted = ", ".join(["rows", *map(str, shape[1:])])
        raise InputError(f"Give {name} of shape ({wanted}), not {values.shape}.")
    return values
