"""Tell which Bragg grating of a fibre each peak belongs to, when peaks come and go."""

import math
from collections.abc import Sequence

# Gratings on one fibre are seldom closer, so a peak further off may be that of another grating.
LONGEST_JUMP = 4.0  # nm, about 3300 µε
_MARGIN = 0.25  # of the distance to the next grating, which leaves half of it to neither


class Fibre:
    """Follows the gratings that lie near `wavelengths`, in nm and in rising order.

    Each grating has a band: the wavelengths at which it has been seen, and a margin. A wavelength
    of NaN is a grating that has not been seen yet.
    """

    def __init__(self, wavelengths: Sequence[float]) -> None:
        self._low, self._high = list(wavelengths), list(wavelengths)
        self._margins = [
            min([LONGEST_JUMP, *(_MARGIN * abs(own - w) for w in wavelengths if abs(own - w) > 0)])
            for own in wavelengths
        ]

    def __len__(self) -> int:
        return len(self._low)

    def assign(self, peaks: Sequence[float]) -> list[float]:
        """Each grating's wavelength among `peaks`; NaN where it has none, or there is doubt."""
        if len(peaks) != len(self):
            return self._by_band(peaks)
        moved = [k for k, peak in enumerate(peaks) if not self._low[k] <= peak <= self._high[k]]
        if any(self._has_strayed(k, peaks[k]) for k in moved):
            return [math.nan] * len(self)  # one peak may be lost, and a false one found
        for grating in moved:
            self._widen(grating, peaks[grating])
        return list(peaks)

    def owners(self, peak: float) -> list[int]:
        """The gratings in whose band `peak` lies."""
        return [k for k, margin in enumerate(self._margins) if self._distance(k, peak) <= margin]

    def _by_band(self, peaks: Sequence[float]) -> list[float]:
        owners = [self.owners(peak) for peak in peaks]
        claims: list[list[float]] = [[] for _ in self._low]
        for peak, gratings in zip(peaks, owners, strict=True):
            for grating in gratings:
                claims[grating].append(peak if len(gratings) == 1 else math.nan)
                # Both bands follow a shared peak, so that it never passes from one to the other.
                self._widen(grating, peak)
        return [found[0] if len(found) == 1 else math.nan for found in claims]

    def _has_strayed(self, grating: int, peak: float) -> bool:
        owners = self.owners(peak)
        return grating not in owners and (
            bool(owners) or self._distance(grating, peak) > LONGEST_JUMP
        )

    def _distance(self, grating: int, peak: float) -> float:
        return max(self._low[grating] - peak, peak - self._high[grating])

    def _widen(self, grating: int, peak: float) -> None:
        if not math.isnan(peak):
            self._low[grating] = min(peak, self._low[grating])
            self._high[grating] = max(peak, self._high[grating])
