"""Explanations of an alarm other than a listed damage or a gauge (Eq. 18).

Each gives a log Bayes factor against the healthy part, for one entry of evidence.
"""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.special import chdtri

from ..arrays import Floats, dot, length, unit
from ..tuning import TUNING
from .baseline import AsBuilt
from .basis import PrincipalBasis
from .search import log_mean_exp
from .statistic import EquivalentReadings, WindowStatistics

_PATTERN_ERROR = 0.1  # of a force's pattern, since only some nodes are tried
_BEYOND_CHANCE = 0.5  # above the edge of noise's singular values; 1% of windows pass that
_INDEPENDENT_FORCE = 0.1  # the odds of one that is not in step with the load


@dataclass(frozen=True, eq=False)
class Alternatives:
    basis: PrincipalBasis
    as_built: AsBuilt

    @cached_property
    def _anywhere(self) -> Floats:
        """The root of the slopes' covariance when each gauge changes by its whole strain."""
        variances, axes = np.linalg.eigh(self.basis.slope_covariance(self.as_built.model))
        return axes * np.sqrt(np.maximum(variances, 0))

    def any_change(self, statistics: WindowStatistics) -> Floats:
        """(values, patterns): how the residual moves when each gauge's response changes by its
        whole strain. Before calibration, that includes some curvature and hysteresis."""
        moved = statistics.sensitivity[0] @ self._anywhere
        if self.basis.baseline.states:
            return moved
        main = np.abs(statistics.loads[0, :, 0]).max()
        strains = length(self.as_built.strains * self.basis.amplitudes[:, 0]) * main
        lesser = statistics.by_reading[0, :, 1:-1] * statistics.present[0, 1:-1, None]
        leaks = lesser @ (TUNING.unlearnt_terms * self.basis.to_residuals * strains)
        return np.hstack([moved, leaks.reshape(len(moved), -1)])

    def _through_zeros(self, statistics: WindowStatistics) -> Floats:
        """(values, gauges): how the residual moves with the zero of each gauge."""
        mean = statistics.by_reading[0, :, -1] * statistics.present[0, -1]
        return mean @ self.basis.to_residuals[:, : len(self.as_built.response.positions)]

    def common_drift(self, statistics: WindowStatistics) -> float:
        """For zeros that have all moved alike."""
        response = self.as_built.response
        pooled = np.sqrt(response.positions.shape[1])
        moved = pooled * self._through_zeros(statistics).sum(axis=1, keepdims=True)
        return float(scaled_odds(moved, statistics, np.array([TUNING.common_drift]))[0])

    def moved_zeros(self, statistics: WindowStatistics) -> float:
        """For zeros that have each moved by itself."""
        sizes = np.array(TUNING.moved_zeros)
        return float(log_mean_exp(scaled_odds(self._through_zeros(statistics), statistics, sizes)))

    def disturbance(self, statistics: WindowStatistics, readings: EquivalentReadings) -> float:
        """For one that does not follow the load, in the pattern that stands out of the scatter."""
        freedom, scales = readings.freedom[0], np.sqrt(readings.variances[0])
        sizes, patterns = np.linalg.eigh(readings.scatter[0] / np.outer(scales, scales))
        if (
            not freedom
            or sizes[-1] <= (np.sqrt(freedom) + np.sqrt(len(sizes)) + _BEYOND_CHANCE) ** 2
        ):
            return -np.inf
        moved = statistics.by_reading[0] @ (scales * patterns[:, -1]) * statistics.present[0]
        # A lesser load takes up a disturbance that moves it, so it may hold all of the window's.
        moved[:, 1:-1] *= np.sqrt(freedom)
        return float(scaled_odds(moved, statistics, np.sqrt(sizes[-1:] / freedom - 1))[0])

    @cached_property
    def _forces(self) -> Floats:
        """(forces, residuals): for one force as large as the envelope's loads, on the real part."""
        response = self.as_built.response
        gauges = len(response.positions)
        patterns = np.linalg.norm(response.modes[:gauges]) * response.other_loads
        model, built = (
            modes[:gauges] @ self.as_built.loads
            for modes in (response.modes, self.basis.baseline.modes)
        )
        patterns = patterns + patterns @ ((built - model) @ np.linalg.pinv(model)).T
        return patterns @ self.basis.to_residuals[:, :gauges].T

    def other_force(
        self, statistics: WindowStatistics, readings: EquivalentReadings, outside: bool
    ) -> float:
        """For a healthy part under one more force, in step with the load or as it fits best.

        Unless the load lies `outside` the envelope, the force cannot be a gross one.
        """
        if not len(self._forces):
            return -np.inf
        main = readings.loads[0, :, 0]
        fitting = length(main) * unit(np.linalg.svd(readings.residuals[0])[0][:, 0])
        in_step, free = (self._force(statistics, course, outside) for course in (main, fitting))
        return float(np.logaddexp(in_step, free + np.log(_INDEPENDENT_FORCE)))

    def _force(self, statistics: WindowStatistics, course: Floats, outside: bool) -> float:
        """For a force whose size in the equivalent readings follows the `course`."""
        left, weights, axes = np.linalg.svd(course @ statistics.by_reading[0], full_matrices=False)
        shown, sizes = statistics.residual[0] @ left, np.array(TUNING.load_sizes)[:, None, None]
        moved = sizes * (self._forces @ axes.T * weights)
        errors = _PATTERN_ERROR * length(self._forces)[:, None] / np.sqrt(len(weights))
        variances = 1 + (sizes * errors * weights) ** 2
        along = 1 + dot(moved / variances, moved)
        misfit = np.sum(shown**2 / variances, axis=2) - (moved / variances @ shown) ** 2 / along
        odds = shown @ shown - misfit - np.log(variances).sum(axis=2) - np.log(along)
        # The force must really fit: its pattern alone has to leave little but noise.
        explained = (moved[0] @ shown) ** 2 / (dot(moved[0], moved[0]) + 1e-300)
        allowed = chdtri(max(statistics.freedom[0], 1), TUNING.misfit_rate)
        fits = statistics.misfit[0] - explained < allowed + _PATTERN_ERROR**2 * explained
        distortion = sizes[..., 0] * length(self._forces) / length(self.basis.sizes)
        fits = fits & (outside | (distortion <= TUNING.force_distortion))
        return float(log_mean_exp(np.where(fits, odds / 2, -1e300).ravel()))


def scaled_odds(moved: Floats, statistics: WindowStatistics, sizes: Floats) -> Floats:
    """The log Bayes factor that the residual holds `moved` (values, k) times k independent
    normal numbers, for each of their deviations in `sizes`."""
    explained, volumes = scaled_fits(moved, statistics, sizes)
    return (explained - volumes) / 2


def scaled_fits(
    moved: Floats, statistics: WindowStatistics, sizes: Floats
) -> tuple[Floats, Floats]:
    """The two parts of `scaled_odds`: the fall of the misfit, and the log determinant."""
    information, axes = np.linalg.eigh(moved.T @ moved)
    pulls = statistics.residual[0] @ moved @ axes
    widening = 1 + np.outer(sizes**2, np.maximum(information, 0))
    return sizes**2 * np.sum(pulls**2 / widening, axis=1), np.log(widening).sum(axis=1)
