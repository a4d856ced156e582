"""What a material can bear, in its own axes."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from ..arrays import Floats


def limits(
    tension: Sequence[float | None] = (),
    compression: Sequence[float | None] = (),
    shear: Sequence[float | None] = (),
) -> Floats:
    """Limits (2, 6) for positive and for negative values of 11, 22, 33, 12, 13 and 23.

    Signs are ignored. An entry that is left out, None or zero sets no limit and becomes infinite.
    """

    def filled(values: Sequence[float | None]) -> list[float]:
        return [abs(value) if value else np.inf for value in [*values, None, None, None][:3]]

    return np.array([filled(tension) + filled(shear), filled(compression) + filled(shear)])


@dataclass(frozen=True, eq=False)
class Strengths:
    """`stress` and `strain` are made by `limits`; shear strain is engineering shear.

    `coupling` holds the normalised Tsai-Wu coefficients ``F_ij / sqrt(F_ii F_jj)`` for 12, 13 and
    23. Abaqus calls the first f*; the XYCP, XZCP and YZCP of ANSYS are twice these.
    """

    stress: Floats = field(default_factory=limits)
    strain: Floats = field(default_factory=limits)
    coupling: tuple[float, float, float] = (-0.5, -0.5, -0.5)
