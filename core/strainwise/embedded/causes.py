"""The causes that a device weighs after an alarm, beside a listed damage.

Each adds a covariance to that of a healthy part, so that one routine in C weighs them all.
"""

from __future__ import annotations

from dataclasses import dataclass
from enum import IntEnum
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ..arrays import Bools, Floats, length, mask_of
from ..channels.health import rosettes
from ..detection import Detector
from ..tuning import TUNING

_GAIN_CHANGES = (0.03, 0.1, 0.3, 1.0, 3.0)  # deviations, from slight peeling to a reversed gauge
_ANY_SIZE = 1e4  # times the noise: a fault that may be anything


class Kind(IntEnum):
    DAMAGE = 0
    UNLISTED = 1
    MODEL = 2
    MOVED_ZEROS = 3


class Cause(NamedTuple):
    """Each gauge changes by a `share` of its strain, or its zero by itself or by a common `drift`.

    The last two are in microstrain. `log_odds` are against a listed damage.
    """

    kind: Kind
    log_odds: float
    share: float = 0.0
    zeros: float = 0.0
    drift: float = 0.0


class Fault(NamedTuple):
    """A gauge's `gain` changes, its `errors` by so many tolerances, or it is `erratic`.

    It is blamed if it beats a damage by the `margin`, in log odds, or by the `plain_margin` where
    the change is plain.
    """

    log_odds: float
    margin: float
    plain_margin: float
    gain: float = 0.0
    errors: float = 0.0
    erratic: float = 0.0


@dataclass(frozen=True, eq=False)
class Causes:
    """Those for one `detector`, with the monitor's odds and sizes."""

    detector: Detector

    @cached_property
    def listed(self) -> list[Cause]:
        most = 0 if self.detector.baseline.states else TUNING.worst_model
        own = [share for share in TUNING.unlisted_sizes if share <= most]
        others = [share for share in TUNING.unlisted_sizes if share > most]
        zeros = np.log(TUNING.moved_zeros_odds / len(TUNING.moved_zeros))
        return [
            *(Cause(Kind.UNLISTED, np.log(TUNING.unlisted_odds / len(others)), s) for s in others),
            *(Cause(Kind.MODEL, np.log(TUNING.model_odds / len(own)), share) for share in own),
            *(Cause(Kind.MOVED_ZEROS, zeros, zeros=size) for size in TUNING.moved_zeros),
            Cause(Kind.MOVED_ZEROS, np.log(TUNING.common_drift_odds), drift=TUNING.common_drift),
        ]

    @cached_property
    def suspects(self) -> Bools:
        """(suspects, gauges): each gauge, then each rosette, that the monitor could do without."""
        detector, response = self.detector, self.detector.response
        tolerance = detector.settings.tolerances.position
        whole = rosettes(response.names, response.positions[:, 0], tolerance)
        masks = [
            mask_of(own, detector.gauges)
            for own in (*np.arange(detector.gauges)[:, None], *whole)
            if detector.without(own).has_enough_gauges
        ]
        return np.array(masks, dtype=bool).reshape(-1, detector.gauges)

    @cached_property
    def faults(self) -> list[Fault]:
        """A replaced gauge must win twice over, as an engineer would know of it.

        A plain change of gain need only come near a damage. Among so few hypotheses, a hole under
        the gauge looks the same.
        """
        each, margin = TUNING.gauge_odds / max(len(self.suspects), 1), np.log(TUNING.decisive_odds)
        noise = self.detector.settings.noise.noise
        gain = np.log(each / 2 / len(_GAIN_CHANGES))
        replaced = np.log(each / 2 / len(TUNING.replaced_gauge))
        erratic = np.log(each * TUNING.erratic_odds / len(TUNING.erratic_sizes))
        return [
            *(Fault(gain, margin, -margin, gain=size, errors=size) for size in _GAIN_CHANGES),
            *(
                Fault(replaced, 2 * margin, 2 * margin, errors=size)
                for size in TUNING.replaced_gauge
            ),
            *(
                Fault(erratic, margin, margin, erratic=noise * size)
                for size in TUNING.erratic_sizes
            ),
        ]

    @property
    def any_fault(self) -> Fault:
        return Fault(0.0, 0.0, 0.0, erratic=_ANY_SIZE * self.detector.settings.noise.noise)

    @cached_property
    def change_covariance(self) -> Floats:
        """(slopes, slopes), if each gauge changes by its whole strain."""
        return self.detector.basis.slope_covariance(self.detector.as_built.model)

    @cached_property
    def unlearnt_covariance(self) -> Floats:
        """(residuals, residuals): what curvature and hysteresis add to the slopes on lesser loads
        before calibration, for a unit main load."""
        detector, basis = self.detector, self.detector.basis
        strains = length(detector.as_built.strains * basis.amplitudes[:, 0])
        leaks = TUNING.unlearnt_terms * basis.to_residuals * strains
        return leaks @ leaks.T * (not detector.baseline.states)

    @property
    def zero_covariances(self) -> tuple[Floats, Floats]:
        """(residuals, residuals), if the zeros move by one microstrain: alone, and together."""
        each = self.detector.basis.to_residuals
        return each @ each.T, np.outer(each.sum(axis=1), each.sum(axis=1))

    @cached_property
    def gauge_errors(self) -> Floats:
        """(gauges, loads, loads): the covariance of the response of a gauge that is glued anew."""
        to_regressors = self.detector.basis.to_regressors
        return to_regressors @ self.detector.as_built.per_gauge @ to_regressors.T

    def of_cause(self, cause: Cause, loads: Floats, present: Bools) -> Floats:
        """What it adds to the covariance of equivalent readings with these `loads`."""
        alone, together = self.zero_covariances
        mapping = np.kron(cause.share * loads, np.eye(len(alone)))
        zeros = cause.zeros**2 * alone + cause.drift**2 * together
        mean = np.diag(np.eye(len(loads))[-1])
        lesser = np.diag([0, *present[1:-1], 0]) * (cause.share * np.abs(loads[:, 0]).max()) ** 2
        changes = mapping @ self.change_covariance @ mapping.T
        return changes + np.kron(lesser, self.unlearnt_covariance) + np.kron(mean, zeros)

    def of_fault(self, fault: Fault, gauges: Bools, loads: Floats, present: Bools) -> Floats:
        """The same for a fault of these `gauges`."""
        basis, parts = self.detector.basis, []
        for gauge in np.flatnonzero(gauges):
            own, pattern = fault.gain * basis.load_readings[gauge], basis.to_residuals[:, gauge]
            lasting = np.outer(own, own) + fault.errors**2 * self.gauge_errors[gauge]
            between = loads @ lasting @ loads.T + fault.erratic**2 * np.diag(present)
            parts.append(np.kron(between, np.outer(pattern, pattern)))
        return np.sum(parts, axis=0)
