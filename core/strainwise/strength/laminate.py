"""The engineering constants of a laminate, by classical laminate theory."""

from dataclasses import dataclass, replace

import numpy as np

from ..model import ShellSection
from ..model.sections import strain_rotation


@dataclass(frozen=True)
class LaminateConstants:
    """In-plane constants of the homogeneous sheet that stretches as the laminate does."""

    ex: float
    ey: float
    nu_xy: float
    g_xy: float


def laminate_constants(section: ShellSection, angle: float = 0.0) -> LaminateConstants:
    """The constants in axes turned by `angle` degrees, with the laminate free to curl."""
    turn = strain_rotation(angle)
    membrane = np.linalg.inv(replace(section, offset=0.0).abd)[:3, :3]
    compliance = section.thickness * turn @ membrane @ turn.T
    ex, ey, g_xy = (1 / np.diag(compliance)).tolist()
    return LaminateConstants(ex, ey, float(-compliance[0, 1] * ex), g_xy)
