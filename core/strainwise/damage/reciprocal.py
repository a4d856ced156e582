"""The field that each gauge's row causes as a load, resolved around the gauges.

A mesh made for the part's stiffness is too coarse for that field. So a patch around the gauges is
refined, and driven by the coarse field. Its cost depends on the gauges, not on the region's size.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from scipy.spatial import KDTree

from ..arrays import Bools, Floats, Ints, across, joined, length
from ..gauges import Gauge, MountedGauges, mount
from ..meshing import SizeField
from ..model import Model
from ..model.geometry import face_geometry
from ..sampling import Instrumented
from .features import Points, features
from .sites import Walls, walls_of

_GRADING = 0.35  # at twice that, a sixth of all signatures are more than 5% off
_PATCH, _TRUSTED = 10, 9  # radii in elements: of the patch, and of where its field is used


def near_gauges(gauges: MountedGauges, finest: float, grading: float) -> SizeField:
    """Element sizes that are the `finest` at the gauges, and grow with the distance from them."""
    tree = KDTree(gauges.positions)

    def size(points: Floats, directions: Floats) -> Floats:
        distance, nearest = tree.query(points)
        normal = gauges.axes[nearest, 2]
        depth = np.abs(np.sum((points - gauges.positions[nearest]) * normal, axis=-1))
        through = np.abs(np.sum(directions * normal, axis=-1)) > 0.7
        return (finest + grading * (distance + depth)) * np.where(through, 3, 1)

    return size


def coarse_fields(part: Instrumented) -> Floats:
    """(gauges, nodes, 6) on the submodel, with its boundary moving as in the whole part."""
    chain = part.chain
    return chain.reciprocal(part.gauges.rows, chain.at_masters(part.outer)).displacements


def fine_features(
    part: Instrumented,
    gauges: Sequence[Gauge],
    coarse: Floats,
    walls: Walls,
    search: Ints,
    cloud: Points,
    count: int,
    smallest: float,
) -> tuple[Bools, Floats]:
    """The points of the `cloud` near the gauges, and the features of the refined fields there.

    There are none where the mesh already resolves the gauges and the `smallest` damage.
    """
    submodel, mounted = part.chain.submodel, part.gauges
    finest = max(smallest, np.median([gauge.length for gauge in gauges])) / 2
    centres, _, sizes = face_geometry(submodel.model, walls.faces)
    size = sizes[KDTree(centres).query(mounted.positions)[1]].max()
    order = min(facets.shape.order for facets in submodel.model.facets(walls.faces))
    near = KDTree(mounted.positions).query(cloud.positions)[0] < _TRUSTED * size
    if size / order <= finest / 2 or not near.any():
        return np.zeros_like(near), np.empty((0, count, len(coarse)))
    whole, earlier = submodel.coarse or (submodel, None)
    patch = whole.within(_under_gauges(whole.model, mounted, _PATCH * size))
    patch = replace(patch, coarse=earlier and (patch, earlier))
    chain = replace(
        part.chain,
        model=whole.model,
        submodel=patch.refined(near_gauges(mounted, finest, _GRADING)),
    )
    model = chain.submodel.model
    remounted = mount(model, gauges)
    motions = chain.at_masters(coarse[:, : whole.model.node_count])
    fields = chain.reciprocal(remounted.rows, motions).displacements
    searched = np.flatnonzero(np.isin(chain.submodel.parents, search))
    faces = walls_of(model, searched, remounted).faces
    return near, features(model, faces, cloud[np.flatnonzero(near)], count, fields)


def _under_gauges(model: Model, gauges: MountedGauges, radius: float) -> Ints:
    """The elements that reach to within `radius` of a gauge's normal, at any depth."""
    nearest = KDTree(gauges.positions).query(model.centres)[1]
    aside = length(across(model.centres - gauges.positions[nearest], gauges.axes[nearest, 2]))
    spans = [length(np.ptp(model.coordinates[block.nodes], axis=1)) for block in model.blocks]
    return np.flatnonzero(aside < radius + joined(spans, float) / 2)
