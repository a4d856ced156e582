"""What a failing or replaced gauge would do to the readings (Eq. 18)."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..arrays import Floats, Ints, dot
from ..channels.health import rosettes
from ..tuning import TUNING
from .alternatives import scaled_odds
from .baseline import AsBuilt
from .basis import PrincipalBasis
from .search import log_mean_exp
from .statistic import EquivalentReadings, WindowStatistics

# A gauge that peels or gets wet loses gain, down to none; one that is wired wrongly turns round;
# one whose amplifier is set wrongly may gain a little.
_GAIN_CHANGES = np.array([-2, *-np.geomspace(1, 0.02, 12), *np.geomspace(0.05, 0.25, 5)])
_TRIED = 3  # gauges or rosettes, of those that explain most


@dataclass(frozen=True, eq=False)
class GaugeFault:
    """The `channels` of one gauge or rosette, and the log Bayes factor that some gauge has failed.

    A `lasting` fault changes the response, by about `gain_change`; another is erratic. `misfit`
    is the squared residual that any change of those channels would leave.
    """

    channels: Ints
    log_odds: float
    lasting: bool
    gain_change: float
    misfit: float


@dataclass(frozen=True, eq=False)
class GaugeFaults:
    basis: PrincipalBasis
    as_built: AsBuilt

    @cached_property
    def _suspects(self) -> list[Ints]:
        """Each working channel, and the working legs of each rosette."""
        response, working = self.as_built.response, self.basis.working
        count, pooled, _ = response.positions.shape
        tolerance = self.as_built.settings.tolerances.position
        whole = rosettes(response.names[:count], response.positions[:, 0], tolerance)
        legs = [own[working[own]] for own in whole if working[own].sum() > 1 and pooled == 1]
        return [*np.flatnonzero(working)[:, None], *legs]

    def likeliest(self, statistics: WindowStatistics) -> GaugeFault:
        """The gauge or rosette whose fault best explains one entry of evidence."""
        moved = self._moved(statistics, np.arange(len(self.basis.working)))
        ranks = [
            _explained(np.hstack(list(moved[own])), statistics.residual[0])
            - 2 * len(own) * moved.shape[2]
            for own in self._suspects
        ]
        tried = (self._suspects[index] for index in np.argsort(ranks)[-_TRIED:])
        return max((self.weigh(statistics, own) for own in tried), key=lambda fault: fault.log_odds)

    def _moved(self, statistics: WindowStatistics, channels: Ints) -> Floats:
        """(channels, values, readings): how their equivalent readings move the residual."""
        through = statistics.by_reading[0] * statistics.present[0, :, None]
        return np.moveaxis(through @ self.basis.to_residuals[:, channels], 2, 0)

    def weigh(self, statistics: WindowStatistics, channels: Ints) -> GaugeFault:
        """The fault of these `channels`, for one entry of evidence."""
        moved = np.hstack(list(self._moved(statistics, channels)))
        errors = self._errors(statistics, channels, self.as_built.per_gauge)
        replaced = _mean_odds(errors, statistics, TUNING.replaced_gauge)
        gains = self._changed_gain(statistics, channels, errors)
        if not self.as_built.is_gauge[channels[0]]:
            # A load cell that is a little off looks like a softer part, which is an alarm.
            replaced, gains[_GAIN_CHANGES > -0.5] = -np.inf, -1e300
        lasting = np.logaddexp(replaced, log_mean_exp(gains)) - np.log(2)
        noise = self.as_built.settings.noise.noise
        erratic = _mean_odds(noise * moved, statistics, TUNING.erratic_sizes)
        # A change that follows the load, but not as a gauge's would, is the part's.
        beneath = self._errors(statistics, channels, self.as_built.per_share)
        part = _mean_odds(beneath, statistics, TUNING.unlisted_sizes)
        varied = bool(statistics.present[0, :-1].any())
        if len(channels) > 1 or (varied and part > erratic):
            erratic = -np.inf
        if part > lasting + np.log(TUNING.mistake_odds):
            lasting = -np.inf
        erratic += np.log(TUNING.erratic_odds)
        return GaugeFault(
            channels=channels,
            log_odds=float(np.logaddexp(lasting, erratic) - np.log(len(self._suspects))),
            lasting=bool(lasting > erratic) and varied,
            gain_change=float(_GAIN_CHANGES[gains.argmax()] * (log_mean_exp(gains) > replaced)),
            misfit=float(statistics.misfit[0] - _explained(moved, statistics.residual[0])),
        )

    def _errors(self, statistics: WindowStatistics, channels: Ints, blocks: Floats) -> Floats:
        """(values, errors): how the residual moves with independent errors of the `channels`, which
        have the covariances `blocks` (all channels, loads, loads)."""
        variances, axes = np.linalg.eigh(blocks[channels])
        roots = self.basis.to_regressors @ (axes * np.sqrt(np.maximum(variances, 0))[:, None])
        errors = np.einsum("cke,ic->kice", roots, self.basis.to_residuals[:, channels])
        return statistics.sensitivity[0] @ errors.reshape(np.prod(self.basis.shape), -1)

    def _changed_gain(self, statistics: WindowStatistics, channels: Ints, errors: Floats) -> Floats:
        """The log Bayes factor for each of the changes of gain, which differs a little by leg."""
        modes = self.basis.baseline.modes
        legs = np.eye(len(modes))[channels, :, None] * modes
        changes = _GAIN_CHANGES[:, None, None, None] * legs
        shifts = self.basis.slopes(changes.sum(axis=1))
        further = self.basis.slopes(changes.sum(axis=1, keepdims=True) + 0.01 * changes)
        slack = (further - shifts[:, None]) * (TUNING.gain_slack / 0.01)
        sensitivity = statistics.sensitivity[0]
        # What the gauge has lost is known only as well as the part is.
        unknown = np.abs(_GAIN_CHANGES)[:, None, None] * errors
        moved = np.concatenate([sensitivity @ slack.swapaxes(1, 2), unknown], axis=2)
        left = statistics.residual[0] - shifts @ sensitivity.T
        information = np.eye(moved.shape[2]) + moved.swapaxes(1, 2) @ moved
        pulls = (left[:, None] @ moved)[:, 0]
        fitted = dot(pulls, np.linalg.solve(information, pulls[..., None])[..., 0])
        misfit = dot(left, left) - fitted + np.linalg.slogdet(information)[1]
        return (statistics.misfit[0] - misfit) / 2

    def moved_zero(self, readings: EquivalentReadings) -> Ints:
        """(n,): the gauge whose zero alone has moved by far more than it may drift, or -1."""
        found = np.full(len(readings.present), -1)
        if self.basis.shape[1] < 2 or readings.present[:, -1].all():
            return found
        which = ~readings.present[:, -1]
        patterns = self.basis.to_residuals[:, self.as_built.is_gauge]
        precision, offsets = (
            np.linalg.inv(readings.offset_covariance[which]),
            readings.offsets[which],
        )
        pulls = (precision @ offsets[..., None])[..., 0]
        explained = (pulls @ patterns) ** 2 / (np.sum(precision @ patterns * patterns, 1) + 1e-300)
        least = np.maximum(TUNING.zero_jump**2, TUNING.explained_share * dot(pulls, offsets))
        found[which] = np.where(explained.max(axis=1) > least, explained.argmax(axis=1), -1)
        return found

    def scattering(self, readings: EquivalentReadings) -> int:
        """The one channel that accounts for the excess scatter of one entry, or -1."""
        scales = readings.variances[0] ** -0.5
        excess = scales[:, None] * readings.scatter[0] * scales
        excess -= readings.freedom[0] * np.eye(len(scales))
        patterns = scales[:, None] * self.basis.to_residuals
        explained = np.sum(excess @ patterns * patterns, 0) / (np.sum(patterns**2, 0) + 1e-300)
        alone = explained.max() > TUNING.explained_share * np.trace(excess)
        return int(explained.argmax()) if alone and len(scales) > 1 else -1


def _mean_odds(moved: Floats, statistics: WindowStatistics, sizes: tuple[float, ...]) -> float:
    return float(log_mean_exp(scaled_odds(moved, statistics, np.array(sizes))))


def _explained(moved: Floats, residual: Floats) -> float:
    """The squared length of the `residual` along the columns of `moved`."""
    information, pull = moved.T @ moved, residual @ moved
    ridge = (1e-12 * np.trace(information) + 1e-300) * np.eye(len(pull))
    return float(pull @ np.linalg.solve(information + ridge, pull))
