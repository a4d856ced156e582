"""The likelihood detector as a device runs it.

The evidence and its threshold are the monitor's. What follows an alarm is simpler, since the whole
library does not fit: the best one of the search's hypotheses is weighed against a gain fault.
"""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from ..arrays import Floats, Ints
from ..monitoring import Detector, Verdict
from ..monitoring.belief import Whitened
from ..monitoring.detector import _scatter_limit, _undecided
from ..monitoring.evidence import Evidence
from ..monitoring.search import Search, in_steps
from ..monitoring.verdict import OUTSIDE_ENVELOPE, UNEXPLAINED

AREAS = (0.2, 5.0)  # factors by which a hypothesis may be scaled
GAINS = (0.8, 1.25)
FAULT_HANDICAP = 2.0  # in log likelihood
LEFT_OVER, LEFT_OVER_OUTSIDE = 0.25, 0.02  # shares of the misfit that a fit may leave
_TABLE_BYTES = 190 * 1024
_LEAST_HYPOTHESES = 500


@dataclass(frozen=True, eq=False)
class DeviceDetector(Detector):
    """What the exported C computes."""

    @cached_property
    def search(self) -> Search:
        """The monitor's, or as much of it as fits."""
        whole = Search.of(self.belief, self.library)
        pairs, count = whole.slopes.shape
        fitting = max((_TABLE_BYTES - 24 * pairs**2) // (2 * pairs + 8), _LEAST_HYPOTHESES)
        if count <= fitting:
            return whole
        probes = whole.probes[whole.probes < fitting]
        kept = {name: getattr(whole, name)[..., :fitting] for name in ("slopes", "sizes", "sites")}
        return replace(whole, probes=probes, **kept)

    @cached_property
    def gain_faults(self) -> Floats:
        """The slopes (pairs, gauges × changes) when one gauge's gain changes."""
        slopes = self.rivals._gain_faults
        return np.multiply(*in_steps(slopes.reshape(-1, slopes.shape[2]).T))

    @cached_property
    def site_grid(self) -> tuple[Floats, float, Ints]:
        """An origin, a step, and each hypothesis's place in 16-bit whole steps."""
        sites = self.library.sites[self.search.sites]
        step = float(np.ptp(sites, axis=0).max()) / 65535 or 1.0
        return sites.min(axis=0), step, np.round((sites - sites.min(axis=0)) / step)

    def _explained(
        self, verdict: Verdict, evidence: Evidence, whitened: Whitened, outside: bool
    ) -> Verdict:
        damage, area, gain = _best(whitened, self.search.slopes, AREAS)
        fault, _, fault_gain = _best(whitened, self.gain_faults, GAINS)
        misfit, limit = whitened.misfit[0], self._misfit_limit
        scatter = evidence.scatter[0] - _scatter_limit(evidence.freedom[0])
        fault_fits = misfit - 2 * fault_gain < limit + LEFT_OVER_OUTSIDE * misfit
        if fault_fits and fault_gain > max(gain, 0) + FAULT_HANDICAP and scatter < misfit:
            return self._blamed(
                verdict, fault * len(self.response.names) // self.gain_faults.shape[1]
            )
        assert verdict.evidence is not None and verdict.threshold is not None
        if (
            scatter > 0.3 * misfit * evidence.inflation[0]
            or misfit - 2 * gain > limit + (LEFT_OVER_OUTSIDE if outside else LEFT_OVER) * misfit
            or verdict.evidence <= verdict.threshold
        ):
            return _undecided(verdict, OUTSIDE_ENVELOPE if outside else UNEXPLAINED)
        origin, step, places = self.site_grid
        diameter = float(self.library.diameters[self.search.sizes[damage]] * np.sqrt(area))
        location = tuple((origin + step * places[damage]).tolist())
        return replace(verdict, state="damaged", location=location, diameter=diameter)


def _best(
    whitened: Whitened, slopes: Floats, limits: tuple[float, float]
) -> tuple[int, float, float]:
    """The column of `slopes` that fits best, its factor, and its gain in log likelihood."""
    moved = whitened.gain[0] @ slopes
    energy, pull = np.sum(moved**2, axis=0), whitened.residual[0] @ moved
    factors = np.clip(pull / (energy + 1e-30), *limits)
    gains = factors * (pull - factors * energy / 2)
    best = int(gains.argmax())
    return best, float(factors[best]), float(gains[best])
