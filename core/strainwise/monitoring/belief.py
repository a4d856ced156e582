"""What is known of a healthy part's slopes, and how far evidence lies from that."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ..arrays import Floats, Ints
from ..sampling import Response
from .evidence import Evidence
from .frame import Frame
from .roots import inverse_roots


@dataclass(frozen=True, eq=False)
class Whitened:
    """Evidence as a `residual` (n, pairs) that is standard normal for a healthy part.

    A shift s of the slopes moves it by ``gain @ s``. It is the `difference` of the slopes from the
    belief's, which has the `covariance`.
    """

    difference: Floats
    covariance: Floats
    gain: Floats
    residual: Floats

    @classmethod
    def of(cls, difference: Floats, covariance: Floats) -> Whitened:
        gain = inverse_roots(covariance)
        return cls(difference, covariance, gain, (gain @ difference[..., None])[..., 0])

    def __getitem__(self, which: Ints | slice) -> Whitened:
        return Whitened(*(array[which] for array in vars(self).values()))

    def widened(self, extra: Floats) -> Whitened:
        """With the further covariance `extra`. One entry may be given several."""
        return Whitened.of(self.difference, self.covariance + extra)

    @property
    def log_determinant(self) -> Floats:
        return -2 * np.log(np.diagonal(self.gain, axis1=1, axis2=2)).sum(axis=1)

    @property
    def misfit(self) -> Floats:
        return np.sum(self.residual**2, axis=1)

    @property
    def log_likelihood(self) -> Floats:
        return -(self.misfit + self.log_determinant) / 2


@dataclass(frozen=True, eq=False)
class Belief:
    """A normal distribution of the slopes of the healthy part.

    `built` (gauges, modes) is the likeliest difference of its modes from the model's.
    """

    frame: Frame
    mean: Floats
    covariance: Floats
    built: Floats

    @classmethod
    def from_tolerances(cls, frame: Frame, response: Response) -> Belief:
        effects = _effects(frame, response.errors())
        return cls(frame, np.zeros(effects.shape[1]), effects.T @ effects, 0 * response.modes)

    def shifts(self, signatures: Floats) -> Floats:
        """What damage with these signatures (..., gauges, modes) adds to the slopes."""
        return self.frame.slopes(self.built + signatures) - self.frame.slopes(self.built)

    def carried(self, shift: Floats) -> Floats:
        """The covariance that a `shift` of the slopes brings with it.

        It also moves the strong components, and with them meets the uncertain slopes on those.
        """
        frame = self.frame
        regressor = frame.pairs[1]
        carry = (frame.table(shift)[: frame.strong] / frame.sizes[: frame.strong, None]).T
        mixing, (first, second) = np.zeros((len(shift), len(shift))), frame.related
        mixing[first, second] = carry[regressor[first], regressor[second]]
        return mixing @ self.covariance @ mixing.T

    def whiten(self, evidence: Evidence) -> Whitened:
        """Compare evidence with this belief."""
        frame = self.frame
        difference, covariance = evidence.estimate(frame, self.mean)
        component, regressor = frame.pairs
        weak = frame.sizes[component] ** 2 / np.where(regressor == 0, 1, frame.strong)
        covariance += self.covariance
        # The evidence counts each load's weak part as noise. For one load that is all of it.
        shared = evidence.coherence * (1 - 1 / (1 + evidence.states - evidence.windows))
        np.einsum("npp->np", covariance)[:] += shared[:, None] * weak
        return Whitened.of(difference, covariance)

    def updated(self, response: Response, evidence: Evidence) -> Belief:
        """The belief after healthy evidence. It narrows only where the loads have varied."""
        whitened, errors = self.whiten(evidence), response.errors()
        link, pull = whitened.gain[0] @ self.covariance, whitened.residual[0] @ whitened.gain[0]
        built = np.tensordot(_effects(self.frame, errors) @ pull, errors, axes=1)
        return Belief(
            self.frame, self.mean + self.covariance @ pull, self.covariance - link.T @ link, built
        )


def _effects(frame: Frame, errors: Floats) -> Floats:
    """The change of the slopes (errors, pairs) per unit of each error."""
    step = 1e-3
    return (frame.slopes(step * errors) - frame.slopes(0 * errors[0])) / step
