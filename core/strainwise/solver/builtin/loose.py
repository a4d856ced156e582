"""Recognise a model that its supports do not hold, and say what moves."""

import numpy as np
from scipy import sparse

from ...arrays import Floats, Sparse, length, mask_of, unit
from ...linalg import Factor, factorise
from ...model import Model
from ...model.motion import rigid_motion

_SINGULAR = 2e-15  # energy of the softest motion, relative to the diagonal's


def _probe(matrix: Sparse) -> Floats:
    return np.random.default_rng(0).standard_normal((matrix.shape[0], 1))


def is_singular(matrix: Sparse, factor: Factor) -> bool:
    """Whether one step of inverse iteration finds a motion that costs only rounding error."""
    root = np.sqrt(matrix.diagonal())[:, None]
    motion = factor.solve(root * _probe(matrix))
    energy = np.sum(motion * (matrix @ motion))
    return not energy >= _SINGULAR * np.sum((root * motion) ** 2)


def describe_loose_motion(model: Model, matrix: Sparse, basis: Sparse) -> str:
    """Name the part and motion that the singular `matrix` on `basis` leaves free."""
    diagonal = np.maximum(matrix.diagonal(), 1e-12 * matrix.diagonal().max())
    factor = factorise(matrix + sparse.diags_array(1e-11 * diagonal))
    mode = _probe(matrix) / np.sqrt(diagonal)[:, None]
    for _ in range(4):
        mode = factor.solve(1e-11 * diagonal[:, None] * mode)
    motion = (basis @ mode).reshape(-1, 6)
    travel = length(motion[:, :3]) + 1e-6 * model.extent * length(motion[:, 3:])
    moving = np.flatnonzero(travel > 1e-3 * travel.max())
    meshed = mask_of(model.nodes_of(np.arange(model.element_count)), model.node_count)
    moving = moving[meshed[moving]] if meshed[moving].any() else moving
    furthest = model.describe_node(moving[travel[moving].argmax()])
    names = [model.instances[index] for index in np.unique(model.node_instances[moving])]
    part = ", ".join(name for name in names[:6] if name) or f"the part with {furthest}"
    how = _rigid_motion(model.coordinates[moving], motion[moving, :3])
    return f"{part} {how or f'has a loose piece or hinge, which moves most at {furthest}'}"


def _rigid_motion(points: Floats, translations: Floats) -> str | None:
    centre = points.mean(axis=0)
    carry = rigid_motion(points - centre)[:, :3].reshape(-1, 6)
    fit = np.linalg.lstsq(carry, translations.ravel())[0]
    size = np.linalg.norm(translations)
    if not np.linalg.norm(carry @ fit - translations.ravel()) < 1e-2 * size:
        return None
    shift, spin = fit[:3], fit[3:]
    if np.linalg.norm(carry[:, 3:] @ spin) < 1e-2 * size:
        free = ", ".join(
            axis for axis, part in zip("xyz", unit(shift), strict=True) if abs(part) > 1e-2
        )
        return f"is free to translate along {free}"
    axis = unit(spin) * np.sign(spin[np.abs(spin).argmax()])
    name = "xyz"[axis.argmax()] if axis.max() > 0.9999 else _triple(axis.round(3))
    through = centre + np.cross(spin, shift) / (spin @ spin)
    through[np.abs(through) < 1e-4 * np.abs(points).max()] = 0
    return f"is free to move rigidly, turning about {name} through {_triple(through)}"


def _triple(vector: Floats) -> str:
    return "({:.4g}, {:.4g}, {:.4g})".format(*vector + 0.0)
