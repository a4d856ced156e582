"""What a small damage at each site would add to the strains at many places.

This is the signatures' formula on the mesh as it is, with the damage taken as a point. It is
rough within an element of a gauge, where damage is found anyway.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ..arrays import Floats, Ints
from ..damage import DamageType
from ..damage.features import Points, feature_count, features
from ..damage.polarisation import Polarisation
from ..damage.signatures import representatives, spread_sites
from ..gauges import Gauge, mount
from ..progress import steps
from ..sampling import Fields, Instrumented

_SITES = 500
_VALUES_AT_ONCE = 20_000_000  # of the reciprocal displacements
_SIGNAL_KEPT = 0.98
_MOST_PATTERNS = 4


@dataclass(frozen=True, eq=False)
class DamageResponses:
    """`tensors` (places, 3, sites, patterns) in microstrain, for damage of this `diameter`.

    The patterns are the mixes of the loads that show damage most. Their squares add up to nearly
    those of all loads.
    """

    sites: Floats
    areas: Floats
    diameter: float
    tensors: Floats


def along(tensors: Floats, angles: Sequence[float]) -> Floats:
    """The readings (places * angles, ...) of strains (places, 3, ...) at angles in degrees."""
    cos, sin = np.cos(np.radians(angles)), np.sin(np.radians(angles))
    weights = np.column_stack([cos**2, sin**2, cos * sin]).astype(tensors.dtype)
    turned = weights @ tensors.reshape(len(tensors), 3, -1)
    return turned.reshape(-1, *tensors.shape[2:])


def damage_responses(
    part: Instrumented,
    places: Sequence[Gauge],
    modes: Fields,
    loads: Floats,
    search: Ints,
    damage: DamageType,
    diameter: float,
) -> DamageResponses:
    """Three reciprocal solves for each of `places`. The gauges of `part` only mark the side.

    Each column of `loads` mixes the local fields `modes`.
    """
    chain, model = part.chain, part.chain.submodel.model
    walls, found = spread_sites(part, search, (diameter, diameter), _SITES)
    sites = found.cloud[found.searched]
    if len(sites.areas) > 2 * _SITES:
        sites = sites[np.random.default_rng(0).permutation(len(sites.areas))[: 2 * _SITES]]
    count = feature_count(damage.kind, sites.stacks)
    strains = features(model, walls.faces, sites, count, modes.displacements, modes.temperature)
    sources = _sources(sites, strains @ loads, damage, diameter)
    rows = mount(model, places).tensor_rows
    size = max(_VALUES_AT_ONCE // (6 * max(model.node_count, chain.model.node_count)), 3)
    changes = []
    for start in steps("Responses of the places", range(0, rows.shape[0], size)):
        batch = rows[start : start + size]
        held = chain.reciprocal(batch)
        fields = held.displacements
        if len(chain.masters):
            fields = fields + chain.solve_local(chain.at_masters(chain.reciprocal_global(held)))
        virtual = features(model, walls.faces, sites, count, fields)
        changes.append((virtual.swapaxes(1, 2) @ sources).swapaxes(0, 1).astype(np.float32))
    tensors = np.concatenate(changes).reshape(len(places), 3, *changes[0].shape[1:])
    return DamageResponses(sites.positions, sites.areas, diameter, tensors)


def _sources(sites: Points, strains: Floats, damage: DamageType, diameter: float) -> Floats:
    """What multiplies the reciprocal features at each site: (sites, features, patterns)."""
    count = strains.shape[1]
    energy = sites.each([stack.energy[:count, :count] for stack in sites.stacks])
    kinds = representatives(sites, diameter / 2)
    tables = {
        kind: Polarisation(damage, sites.stacks[kind], (diameter, diameter), count).at(diameter)
        for kind in np.unique(kinds)
    }
    scaled = np.array([tables[kind][:count, :count] for kind in kinds]) @ energy @ strains
    _, sizes, mixes = np.linalg.svd(scaled, full_matrices=False)
    shares = np.cumsum(sizes**2, axis=1) / np.maximum(np.sum(sizes**2, axis=1), 1e-300)[:, None]
    kept = min(np.searchsorted(shares.mean(axis=0), _SIGNAL_KEPT) + 1, _MOST_PATTERNS)
    patterns = scaled @ mixes[:, :kept].swapaxes(1, 2)
    return np.pi * diameter**2 / 4 * energy.swapaxes(1, 2) @ patterns
