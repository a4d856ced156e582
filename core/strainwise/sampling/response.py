"""What a healthy part reads: a few load modes, and how the real part may differ from its model."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy.spatial import KDTree

from ..arrays import Floats, Ints, dot, length, unit
from ..gauges import Gauge, mount
from ..mechanics.sensitivity import modulus_sensitivities
from .sources import Fields, HealthySource, Instrumented

_STATES = 4000
_MOST_MODES = 24
_HIDDEN_MODES = 6
_OTHER_LOADS = 1000


@dataclass(frozen=True)
class Tolerances:
    """Standard deviations of the as-built errors. `position` is a length and `angle` in degrees.

    `model` is what the mesh and idealisation get wrong, as a share of the strain at each gauge.
    """

    gauge_factor: float
    position: float
    angle: float
    modulus: float
    model: float


@dataclass(frozen=True, eq=False)
class LoadModes:
    """Load states (modes, unit loads) whose uncorrelated amplitudes make up the envelope.

    The first modes are those that the gauges see. The last few stand for what they do not, which
    still strains the place of a damage. `amplitudes` (samples, modes) have a mean square of one.
    """

    states: Floats
    amplitudes: Floats
    whole: Fields | None
    local: Fields


def load_modes(
    source: HealthySource, rng: np.random.Generator, measured: Floats | None = None
) -> LoadModes:
    """Reduce a source of healthy states to its principal modes.

    `measured` (unit loads, channels) is what the channels of any measured loads read.
    """
    states = source.states(_STATES, rng)
    readings = source.unit_readings
    if measured is not None:
        readings = np.hstack([readings, measured])
    if readings.shape[1] > len(readings):  # many gauges tell no more than one per unit load
        readings = np.linalg.qr(readings.T).R.T
    left, sizes, _ = np.linalg.svd(states @ readings, full_matrices=False)
    seen = left[:, : min(np.sum(sizes > 1e-7 * sizes[0]), _MOST_MODES)]
    mixing = rng.standard_normal((_STATES, _HIDDEN_MODES))
    hidden = (mixing - seen @ (seen.T @ mixing)) / np.sqrt(_HIDDEN_MODES)
    modes = (states.T @ np.hstack([seen, hidden])).T / np.sqrt(_STATES)
    level = np.abs(seen[:, :1]) * np.sqrt(_STATES)
    amplitudes = np.hstack([seen * np.sqrt(_STATES), level * rng.standard_normal(hidden.shape)])
    return LoadModes(modes, amplitudes, *source.fields(modes))


@dataclass(frozen=True, eq=False)
class Response:
    """Healthy readings, in microstrain, as ``(modes + as-built errors) @ amplitudes``.

    Attributes
    ----------
    positions
        (gauges, most, 3). A gauge here may be a channel that pools up to `most` real ones.
    modes
        (gauges, modes).
    amplitudes
        (samples, modes), drawn from the envelope.
    gauge_errors
        (gauges, 4, modes): one standard deviation of a gauge's factor, angle and position.
    modulus_errors
        (moduli, gauges, modes): one standard deviation of each modulus.
    model_errors
        (gauges, modes): independent standard deviations.
    other_loads
        (patterns, gauges): the readings, scaled to length one, of single forces all over the part
        but not near the gauges.
    """

    names: tuple[str, ...]
    positions: Floats
    modes: Floats
    amplitudes: Floats
    gauge_errors: Floats
    modulus_errors: Floats
    model_errors: Floats
    other_loads: Floats

    @property
    def typical(self) -> float:
        """The root-mean-square reading."""
        gauges = len(self.positions)
        return float(np.linalg.norm(self.modes[:gauges]) / np.sqrt(gauges))

    def with_loads(self, names: tuple[str, ...], modes: Floats, gain: float) -> Response:
        """With measured loads, which read `modes` (loads, modes), as channels after the gauges.

        They have no position, and no error but one of the share `gain`.
        """
        errors = gain * modes[:, None] * np.eye(self.gauge_errors.shape[1], 1)
        return replace(
            self,
            names=self.names + names,
            modes=np.vstack([self.modes, modes]),
            gauge_errors=np.vstack([self.gauge_errors, errors]),
            modulus_errors=np.pad(self.modulus_errors, [(0, 0), (0, len(names)), (0, 0)]),
            model_errors=np.pad(self.model_errors, [(0, len(names)), (0, 0)]),
        )

    def errors(self) -> Floats:
        """Every independent as-built error (errors, gauges, modes), at one standard deviation."""
        count, modes = self.modes.shape
        own = np.concatenate(
            [self.gauge_errors, self.model_errors[:, None] * np.eye(modes)], axis=1
        )
        own = np.linalg.qr(own).R  # the same covariance from fewer errors
        spread = own[:, :, None, :] * np.eye(count)[:, None, :, None]
        return np.concatenate([self.modulus_errors, spread.reshape(-1, count, modes)])

    def as_built(self, rng: np.random.Generator) -> Floats:
        """The `modes` of one random specimen."""
        errors = self.errors()
        return self.modes + np.tensordot(rng.standard_normal(len(errors)), errors, axes=1)


def healthy_response(
    part: Instrumented, gauges: Sequence[Gauge], modes: LoadModes, tolerances: Tolerances
) -> Response:
    """Linearise the readings of the load modes in the as-built errors."""
    chain, mounted, local = part.chain, part.gauges, modes.local
    readings = replace(part, gauges=replace(mounted, pools=None)).read(local).T
    flat = local.displacements.reshape(len(modes.states), -1).T
    tensors = (mounted.tensor_rows @ flat).reshape(len(gauges), 3, -1)
    errors = [tolerances.gauge_factor * readings, np.radians(tolerances.angle) * tensors[:, 2]]
    members = mounted.pools.table if mounted.pools else np.arange(len(gauges))[:, None]
    for slips in tolerances.position * _in_step(mounted.axes, members).swapaxes(0, 1):
        errors.append(mount(chain.submodel.model, gauges, slips).rows @ flat - tensors[:, 0])
    # The gauges of a channel share their errors, as the points of one stretch of fibre do.
    pooled = mounted.pools.pooled if mounted.pools else np.asarray
    moduli = modulus_sensitivities(
        chain.submodel.model, part.local.displacements, local.displacements, local.temperature
    )
    if modes.whole is not None and len(chain.masters):
        whole = modes.whole
        for key, change in modulus_sensitivities(
            chain.model, part.outer, whole.displacements, whole.temperature
        ).items():
            moduli[key] = moduli.get(key, 0) + change
    return Response(
        mounted.names,
        mounted.positions[members],
        pooled(readings),
        modes.amplitudes,
        pooled(np.stack(errors, axis=1)),
        tolerances.modulus * np.array(list(moduli.values())),
        tolerances.model * pooled(np.linalg.norm(tensors * [[1], [1], [0.5]], axis=1)),
        _other_loads(part),
    )


def _in_step(axes: Floats, members: Ints) -> Floats:
    """The axes (gauges, 2, 3) in the face, turned round where they oppose the channel's first."""
    signs = np.ones(len(axes))
    signs[members] = np.copysign(1, dot(axes[members, 0], axes[members[:, :1], 0]))
    return signs[:, None, None] * axes[:, :2]


def _other_loads(part: Instrumented) -> Floats:
    """A force beside a gauge looks like damage there, so only those further off are counted."""
    positions, count = part.gauges.positions, len(part.gauges.names)
    distance = KDTree(positions).query(part.chain.model.coordinates)[0]
    spacing = length(np.ptp(positions, axis=0)) / np.sqrt(count)
    readings = part.per_force.reshape(-1, 6, count)[distance > spacing / 2, :3].reshape(-1, count)
    patterns = unit(readings[length(readings) > 1e-3 * length(readings).max(initial=0)])
    return np.random.default_rng(0).permutation(patterns)[:_OTHER_LOADS]
