"""A known answer to put to a solver, and how it came out."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from ..arrays import Floats
from ..errors import StrainwiseError

Pair = tuple[Floats, Floats]


@dataclass(frozen=True)
class Finding:
    """`error` is the largest miss over the largest right value, or None with a `failure`."""

    name: str
    claim: str
    tolerance: float
    error: float | None
    failure: str = ""

    @property
    def passed(self) -> bool:
        return self.error is not None and self.error <= self.tolerance


@dataclass(frozen=True)
class Check:
    """`measure` runs the solver, and returns the values that it gave and the right ones."""

    name: str
    claim: str
    measure: Callable[[], Pair]
    tolerance: float = 1e-4

    def run(self) -> Finding:
        """Measure. A solver that fails makes a finding, so that the other checks still run."""
        try:
            found, right = self.measure()
        except StrainwiseError as error:
            return Finding(self.name, self.claim, self.tolerance, None, str(error))
        if np.shape(found) != np.shape(right) or not np.isfinite(found).all():
            failure = f"Expected finite values of shape {np.shape(right)}, but got: {found}"
            return Finding(self.name, self.claim, self.tolerance, None, failure)
        miss = np.abs(found - right).max() / np.abs(right).max()
        return Finding(self.name, self.claim, self.tolerance, float(miss))
