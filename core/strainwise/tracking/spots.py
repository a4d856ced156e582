"""Find the places at which the envelope's loads make a stress swing most."""

from dataclasses import dataclass

import numpy as np

from ..arrays import Floats, Ints, unit
from ..errors import InputError
from ..model.materials import VOIGT
from ..strength import Place, Points
from ..strength.criteria import COMPONENTS
from ..strength.points import materials_of
from .units import UnitLoads

_MOST_ELEMENTS = 2000
_ALIKE = 0.995  # cosine beyond which two places have the same history but for a factor


@dataclass(frozen=True, eq=False)
class Swing:
    """A stress: its `place`, its value in each case of the survey, and its `range`."""

    place: Place
    stresses: Floats
    range: float


def largest_swings(
    units: UnitLoads, material: str, component: str, elements: Ints, count: int
) -> list[Swing]:
    """Up to `count` places in a material, the largest range first, each with a history of its own.

    The `component` "principal" is the normal stress along the largest principal stress that a
    single load causes at each place.
    """
    survey, model = units.survey, units.problem.model
    has = [any(m.name == material for m in materials_of(block)) for block in model.blocks]
    chosen = np.isin(survey.elements, elements) & np.array(has)[model.block_of(survey.elements)]
    if not chosen.any():
        raise InputError(
            f"none of these elements is of '{material}' and has strengths. Give it some."
        )
    sizes = np.repeat(np.abs(units.limits).max(axis=1), np.diff(units.starts))
    worst = (sizes[:, None] * survey.bounds[:, : len(sizes), chosen]).max(axis=(0, 1))
    points = survey.points(survey.elements[chosen][np.argsort(-worst)[:_MOST_ELEMENTS]])
    own = np.array([criteria.material.name == material for criteria in points.criteria])
    points = points[np.flatnonzero(own[points.kinds])]
    stresses = _signed(points, component, sizes)
    ranges, patterns = _ranges(units, stresses), unit((sizes[:, None] * stresses[: len(sizes)]).T)
    swings: list[Swing] = []
    while len(swings) < count and ranges.max() > 0:
        point = int(ranges.argmax())
        swings.append(Swing(points.place(model, point), stresses[:, point], float(ranges[point])))
        same = (patterns @ patterns[point] > _ALIKE) & (len(sizes) > 1)
        ranges[same | (np.arange(len(ranges)) == point)] = 0
    return swings


def _signed(points: Points, component: str, sizes: Floats) -> Floats:
    """The stress (cases, points) that is counted."""
    if component != "principal":
        return points.stress[..., COMPONENTS.index(component)]
    worst = (sizes[:, None] * np.linalg.norm(points.stress[: len(sizes)], axis=2)).argmax(axis=0)
    i, j = np.transpose(VOIGT)
    tensors = np.empty((len(points), 3, 3))
    tensors[:, i, j] = tensors[:, j, i] = points.stress[worst, np.arange(len(points))]
    values, vectors = np.linalg.eigh(tensors)
    along = vectors[np.arange(len(points)), :, np.abs(values).argmax(axis=1)]
    return np.einsum("cps,ps->cp", points.stress, along[:, i] * along[:, j] * (1 + (i != j)))


def _ranges(units: UnitLoads, stresses: Floats) -> Floats:
    """From the least to the greatest stress of the envelope, with each load also free to vanish."""
    ranges = np.zeros(stresses.shape[1])
    for limits, start, end in zip(units.limits, units.starts, units.starts[1:], strict=False):
        extremes = np.array([stresses[start:end].min(axis=0), stresses[start:end].max(axis=0)])
        ranges += np.ptp(np.multiply.outer([0, *limits], extremes), axis=(0, 1))
    return ranges
