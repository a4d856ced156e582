"""Explanations other than damage: forces that the envelope lacks, and a gauge that lost its
gain."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..arrays import Floats
from ..sampling import Response
from .belief import Belief, Whitened
from .search import log_mean_exp

_LOAD_SIZES = np.array([0.01, 0.03, 0.1, 0.3, 1.0])  # relative to the envelope's
_GAIN_CHANGES = np.concatenate([-np.geomspace(1, 0.02, 20), np.geomspace(0.02, 0.3, 6)])


@dataclass(frozen=True, eq=False)
class Rivals:
    """Each gives a log likelihood that compares with `Finding.log_likelihood`."""

    belief: Belief
    response: Response

    @cached_property
    def _mixtures(self) -> Floats:
        """Covariances of the slopes under many other forces: in step with the load, or not."""
        frame, patterns = self.belief.frame, self.response.other_loads
        moments = patterns.T @ patterns / max(len(patterns), 1)
        weights = [np.eye(frame.strong)[0], np.full(frame.strong, 1 / frame.strong)]
        shapes = [frame.covariance(moments, weight) for weight in weights]
        return np.array(
            [size**2 * shape for size in frame.sizes[0] * _LOAD_SIZES for shape in shapes]
        )

    @cached_property
    def _single_forces(self) -> Floats:
        """The slopes (pairs, patterns) of one other force as large as the envelope's loads."""
        frame = self.belief.frame
        component, regressor = frame.pairs
        return (
            frame.sizes[0]
            * (self.response.other_loads @ frame.axes).T[component]
            * (regressor == 0)[:, None]
        )

    def other_loads(self, whitened: Whitened) -> float:
        """For a healthy part on which one or many forces act that the envelope lacks."""
        options = [log_mean_exp(whitened.widened(self._mixtures).log_likelihood)]
        if self._single_forces.size:
            moved = whitened.gain[0] @ self._single_forces
            spread = 1 + np.outer(_LOAD_SIZES**2, np.sum(moved**2, axis=0))
            gains = (
                np.outer(_LOAD_SIZES, whitened.residual[0] @ moved) ** 2 / spread - np.log(spread)
            ) / 2
            options.append(whitened.log_likelihood[0] + log_mean_exp(gains.ravel()))
        return float(log_mean_exp(np.array(options)))

    @cached_property
    def _gain_faults(self) -> Floats:
        """The slopes (gauges, changes, pairs) when one gauge's gain changes."""
        modes = self.response.modes + self.belief.built
        return np.array(
            [
                self.belief.shifts(_GAIN_CHANGES[:, None, None] * row[:, None] * modes)
                for row in np.eye(len(modes))
            ]
        )

    def gain_fault(self, whitened: Whitened) -> tuple[int, float]:
        """The gauge whose gain most likely changed, and the log likelihood of that."""
        moved = self._gain_faults @ whitened.gain[0].T
        energy, pull = np.sum(moved**2, axis=2) + 1e-30, moved @ whitened.residual[0]
        factors = np.clip(pull / energy, 0.8, 1.25)
        gauge, change = np.unravel_index(
            np.argmax(factors * (pull - factors * energy / 2)), energy.shape
        )
        # The healthy reading that is lost is known only as well as the part is.
        shift = factors[gauge, change] * self._gain_faults[gauge, change]
        frame, own = self.belief.frame, np.eye(len(moved))[gauge]
        unknown = _GAIN_CHANGES[change] * self.response.model_errors[gauge, : frame.strong]
        extra = 0.01 * np.outer(shift, shift) + frame.covariance(
            np.diag(own), np.resize(unknown**2, frame.strong)
        )
        fitted = whitened.widened(extra + self.belief.carried(shift))
        misfit = np.sum((fitted.residual[0] - fitted.gain[0] @ shift) ** 2)
        return int(gauge), float(-(misfit + fitted.log_determinant[0]) / 2 - np.log(energy.size))
