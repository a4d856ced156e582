"""A gauge as the user describes it, and the patterns that gauges come in."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from ..arrays import Floats

Side = Literal["top", "bottom"]


@dataclass(frozen=True, eq=False)
class Gauge:
    """One measuring grid, in the model's coordinates and units.

    Attributes
    ----------
    direction
        It is projected onto the surface, then turned by `angle` degrees, anticlockwise as seen
        from outside the part.
    length, width
        Of the grid that the strain is averaged over; zero for the strain at a point.
    side
        The face of a shell: "top" is the one that its normal points to. Needed only where
        `position` does not decide it.
    """

    name: str
    position: Floats
    direction: Floats
    length: float = 0.0
    width: float = 0.0
    side: Side | None = None
    angle: float = 0.0


def rosette(gauge: Gauge, angles: Sequence[float] = (0, 45, 90)) -> list[Gauge]:
    """Stacked grids at `angles` to the gauge, named like ``R1_45``."""
    return [replace(gauge, name=f"{gauge.name}_{a:g}", angle=gauge.angle + a) for a in angles]


def grid(centre: Gauge, counts: Sequence[int], pitches: Floats) -> list[Gauge]:
    """Copies of a gauge in rows and columns around it, numbered from 1 along the first pitch.

    `pitches` holds the two vectors (2, 3) from one gauge to the next.
    """
    first, second = (np.arange(count) - (count - 1) / 2 for count in counts)
    offsets = [np.array([a, b]) @ pitches for b in second for a in first]
    return [
        replace(centre, name=f"{centre.name}{number}", position=centre.position + offset)
        for number, offset in enumerate(offsets, 1)
    ]
