"""What is known of the healthy part: from the model's tolerances, or from a calibration."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from ..arrays import Bools, Floats
from ..sampling import Response
from ..tuning import TUNING
from .settings import Settings
from .terms import Terms


@dataclass(frozen=True, eq=False)
class Baseline:
    """A normal distribution of the healthy response (Eq. 1), in microstrain.

    Attributes
    ----------
    modes
        (channels, modes): the likeliest readings per unit amplitude of each load mode.
    model
        The same of the model that it was learnt with.
    loads
        (modes, loads): the combinations of modes that the channels can measure.
    terms, coefficients
        Beyond proportion to the load; the latter is (channels, terms).
    covariance
        (channels, regressors, channels, regressors): of the coefficients of the loads, then terms.
    noise, zero
        (channels, channels): the covariance of one reading's noise, and that of the zeros.
    model_error
        The share of the strain by which the part was found to differ from the model, beyond the
        tolerances.
    states
        The number of load states that it was learnt from; zero before calibration.
    """

    modes: Floats
    model: Floats
    loads: Floats
    terms: Terms
    coefficients: Floats
    covariance: Floats
    noise: Floats
    zero: Floats
    model_error: float = 0.0
    states: int = 0

    def in_modes_of(self, model: Floats) -> Baseline:
        """The same for a `model` whose load modes are turned or reversed, as a rerun may do."""
        if np.array_equal(model, self.model):
            return self
        left, _, right = np.linalg.svd(self.model.T @ model, full_matrices=False)
        turn = left @ right
        return replace(self, modes=self.modes @ turn, model=model, loads=turn.T @ self.loads)


@dataclass(frozen=True, eq=False)
class AsBuilt:
    """How the real part may differ from its model, before anything is measured (Eq. 9).

    Covariances are (channels, loads, channels, loads), or (channels, loads, loads) where the
    channels are independent. They are for the `given_loads` of a stored baseline, if there is one.
    """

    response: Response
    settings: Settings
    given_loads: Floats | None = None

    @cached_property
    def loads(self) -> Floats:
        """(modes, loads): the principal loads that move the channels well beyond the noise."""
        if self.given_loads is not None:
            return self.given_loads
        _, sizes, axes = np.linalg.svd(self.response.modes, full_matrices=False)
        return axes[: load_count(sizes / self.settings.noise.noise, len(self.response.modes))].T

    @cached_property
    def strains(self) -> Floats:
        """(channels, modes): the size of the strain at and around each gauge, in any direction."""
        own = self.response.model_errors / self.settings.tolerances.model
        around = np.mean(own[self.is_gauge] ** 2, axis=0) * self.is_gauge[:, None]
        return np.sqrt(own**2 + TUNING.surrounding_strain**2 * around)

    @property
    def is_gauge(self) -> Bools:
        """(channels,): false for the measured loads."""
        return np.arange(len(self.response.modes)) < len(self.response.positions)

    @cached_property
    def per_gauge(self) -> Floats:
        """Of each gauge's factor, angle and position, and of the mesh around it."""
        errors = self.response.gauge_errors @ self.loads
        return errors.swapaxes(1, 2) @ errors + self._independent_modes(self.response.model_errors)

    @cached_property
    def per_share(self) -> Floats:
        """Of a change of each gauge's reading by as much as the whole strain there."""
        return self._independent_modes(self.strains)

    def _independent_modes(self, deviations: Floats) -> Floats:
        return (self.loads.T * deviations[:, None] ** 2) @ self.loads

    @cached_property
    def stiffness(self) -> Floats:
        """(channels, loads): the change if all strains doubled under the same measured loads."""
        return self.is_gauge[:, None] * self.response.modes @ self.loads

    @cached_property
    def tolerances(self) -> Floats:
        """Of all that the study's tolerances allow."""
        return independent(self.per_gauge) + outer(self.response.modulus_errors @ self.loads)

    @cached_property
    def model(self) -> Floats:
        """Of a model that is off by the whole strain: at each gauge, and in its stiffness."""
        return independent(self.per_share) + outer(self.stiffness[None])

    def baseline(self, model_error: float = 0.0) -> Baseline:
        """That of the model itself, which is off by this share beyond its tolerances."""
        given, identity = self.settings.noise, np.eye(len(self.response.modes))
        pooled = self.response.positions.shape[1]  # the gauges of a pool may drift together
        return Baseline(
            modes=self.response.modes,
            model=self.response.modes,
            loads=self.loads,
            terms=Terms.none(self.loads.shape[1]),
            coefficients=identity[:, :0],
            covariance=self.tolerances + model_error**2 * self.model,
            noise=given.noise**2 * identity,
            zero=pooled * given.drift**2 * identity,
            model_error=model_error,
        )


def load_count(sizes: Floats, channels: int) -> int:
    """How many principal components of these `sizes`, in units of the noise, measure the load.

    At least two are left over where possible, since one alone could not tell what has changed.
    """
    most = min(TUNING.most_loads, max(channels - 2, 1))
    few = min(int(np.sum(sizes > TUNING.faint_load)), TUNING.few_loads)
    return int(np.clip(max(int(np.sum(sizes > TUNING.strong_load)), few), 1, most))


def independent(blocks: Floats) -> Floats:
    """The whole covariance of channels that have these `blocks` (channels, n, n)."""
    return np.einsum("cd,cab->cadb", np.eye(len(blocks)), blocks)


def outer(patterns: Floats) -> Floats:
    """The covariance of independent unit multiples of `patterns` (count, channels, n)."""
    return np.tensordot(patterns, patterns, axes=(0, 0))
