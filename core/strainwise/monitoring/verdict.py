"""What the monitor says about a window, or about a whole record."""

from __future__ import annotations

from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any, Literal

from ..arrays import Floats

State = Literal["healthy", "damaged", "undecided"]

LOAD_TOO_LOW = "load too low"
OUTSIDE_ENVELOPE = "load outside the envelope"
TOO_FEW_GAUGES = "too few gauges"
UNEXPLAINED = "neither load nor damage explains the readings"

_MEASURED = {
    "location",
    "diameter",
    "location_radius",
    "diameter_interval",
    "smallest_detectable",
    "evidence",
    "threshold",
    "log_bayes_factor",
}


@dataclass(frozen=True, eq=False)
class Verdict:
    """Lengths are in the model's units.

    Attributes
    ----------
    row, rows, load_states
        The first data row, counted from 0; the number of rows; the distinct loads among them.
    time
        Of the first row in seconds, where the file has a clock.
    reason
        Why the state is "undecided".
    location_radius, diameter_interval
        The ball around `location`, and the diameters, that hold the truth with 90% probability.
    smallest_detectable
        The diameter that these loads show nine times in ten, on half of the search area.
    evidence
        For damage, on a scale on which `threshold` is the alarm.
    log_bayes_factor
        Of damage against a healthy part, for sizes that are equally likely on a logarithmic scale.
    record
        The verdict on all windows up to this one.
    probabilities
        For a damage, that of each site of the library.
    """

    row: int
    state: State
    reason: str | None = None
    location: tuple[float, ...] | None = None
    diameter: float | None = None
    faulty_gauges: tuple[str, ...] = ()
    location_radius: float | None = None
    diameter_interval: tuple[float, float] | None = None
    smallest_detectable: float | None = None
    evidence: float | None = None
    threshold: float | None = None
    log_bayes_factor: float | None = None
    rows: int = 0
    load_states: int = 0
    time: float | None = None
    record: Verdict | None = None
    probabilities: Floats | None = field(default=None, repr=False)

    def but(self, **changes: Any) -> Verdict:
        """As `dataclasses.replace`, in a tenth of its time."""
        changed = object.__new__(Verdict)
        vars(changed).update(vars(self), **changes)
        return changed

    def as_json(self) -> dict[str, Any]:
        """Plain values for JSON. `location`, `diameter` and `faulty_gauges` are always there."""
        values = _plain(self)
        if self.record:
            values["record"] = _plain_record(self.record).copy()
        return values


def _plain(verdict: Verdict) -> dict[str, Any]:
    values = {
        key: _rounded(value) if key in _MEASURED else value
        for key, value in vars(verdict).items()
        if value is not None or key in ("location", "diameter")
    }
    values.pop("probabilities", None)
    values["faulty_gauges"] = list(verdict.faulty_gauges)
    return values


_plain_record = lru_cache(maxsize=1)(_plain)  # many windows in a row share it


def _rounded(value: float | tuple[float, ...] | None) -> object:
    if isinstance(value, tuple):
        return [_rounded(entry) for entry in value]
    return value and float(f"{value:.6g}")
