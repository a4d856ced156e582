"""Material axes. Axes are the rows of a (3, 3) array, in global coordinates."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from ..arrays import Floats, Ints, across, cross_matrix, length, unit

_ALONG_NORMAL = np.sin(np.radians(0.1))


def axes_from(first: Floats, in_plane: Floats) -> Floats:
    """Right-handed axes from the 1-direction and a vector in the 1-2 plane."""
    one = unit(first)
    two = unit(across(in_plane, one))
    return np.stack([one, two, np.cross(one, two)], axis=-2)


def rotation(axis: Floats, degrees: float) -> Floats:
    """The matrix that turns column vectors about `axis` by the right-hand rule."""
    spin, angle = cross_matrix(unit(axis)), np.radians(degrees)
    return np.eye(3) + np.sin(angle) * spin + (1 - np.cos(angle)) * spin @ spin


@dataclass(frozen=True, eq=False)
class Orientation:
    """A rectangular system, or with an `origin` a cylindrical one (radial, hoop, axial).

    `axes` is (3, 3), or (elements, 3, 3) where it differs by element. The system is then turned by
    `angle` degrees about its axis number `normal`. Shells project the axis that follows that one.
    """

    axes: Floats
    origin: Floats | None = None
    normal: int = 2
    angle: float = 0.0

    def at(self, points: Floats) -> Floats:
        """Axes (elements, q, 3, 3) at `points` (elements, q, 3)."""
        axes = self.axes[:, None] if self.axes.ndim == 3 else self.axes
        if self.origin is not None:
            radial = across(points - self.origin, self.axes[2])
            radial = np.where(length(radial)[..., None] > 0, radial, self.axes[0])
            axes = axes_from(radial, np.cross(self.axes[2], radial))
        turned = rotation(np.eye(3)[self.normal], self.angle).T @ axes
        return np.broadcast_to(turned, (*points.shape, 3))

    def on_surface(self, points: Floats, normals: Floats) -> Floats:
        """Shell axes (elements, q, 3, 3): the projected 1-direction, its complement, the normal."""
        axes = self.at(points)
        first = across(axes[..., (self.normal + 1) % 3, :], normals)
        spare = across(axes[..., self.normal, :], normals)
        first = unit(np.where(length(first)[..., None] > _ALONG_NORMAL, first, spare))
        return np.stack([first, np.cross(normals, first), normals], axis=-2)

    def take(self, rows: Ints | slice) -> Orientation:
        return replace(self, axes=self.axes[rows]) if self.axes.ndim == 3 else self


GLOBAL = Orientation(np.eye(3))
