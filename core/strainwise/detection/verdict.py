"""What the monitor says about a window, or about a whole record."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any, Literal

from ..arrays import Floats

State = Literal["healthy", "damaged", "undecided"]

LOAD_TOO_LOW = "load too low"
OUTSIDE_ENVELOPE = "load outside the envelope"
TOO_FEW_GAUGES = "too few gauges"
UNEXPLAINED = "neither load nor damage explains the readings"
UNCALIBRATED = "the part differs from its model; calibrate it"
GAUGE_OR_DAMAGE = "a gauge has changed, or the part beside it"
ZEROS_OR_DAMAGE = "the zeros have moved, or the part has changed; vary the load"
RECENT_ALARMS = "its latest windows are not healthy"
PEAK_SPIKES = "the readings depart at the highest loads"
STOPPED = "stopped by an error"
UNKNOWN = "unknown"

_ALWAYS = ("location", "diameter", "file", "timestamp", "size", "size_interval")


@dataclass(frozen=True)
class Finding:
    """One damage. Lengths are in the model's units.

    Attributes
    ----------
    kind, kinds
        The study's kind, or "unknown" where none of its damages fits; and each kind's probability.
    location, location_radius
        The ball that holds the centre with 90% probability. For an unknown kind, the area of the
        gauges that moved.
    size, size_interval
        The diameter, with a 90% interval. None for an unknown kind.
    beyond_sizes
        Whether it is larger than the study's greatest diameter, so that its size is extrapolated.
        For an unknown kind: whether it would have to be, were it of the study's kind.
    gauges
        For an unknown kind, those that moved.
    """

    kind: str
    kinds: Mapping[str, float]
    location: tuple[float, ...]
    location_radius: float
    size: float | None = None
    size_interval: tuple[float, float] | None = None
    beyond_sizes: bool = False
    gauges: tuple[str, ...] = ()


@dataclass(frozen=True)
class Place:
    """A `row` of a `file`, counted from 0, with its `time` in seconds and its date."""

    file: str | None
    row: int
    time: float | None = None
    timestamp: str | None = None


@dataclass(frozen=True, eq=False)
class Verdict:
    """Lengths are in the model's units.

    Attributes
    ----------
    file, row, rows, load_states
        The first data row, counted from 0 in its file; the number of rows; the distinct loads
        among them.
    time, timestamp
        Of the first row: in seconds where the file has a clock, and as a date where it has those.
    reason
        Why the state is "undecided".
    findings
        The strongest comes first. It also fills `location`, `location_radius`, `diameter` and
        `diameter_interval`.
    residuals
        The gauges that depart most from the baseline, in microstrain at the highest load.
    smallest_detectable
        The diameter that these loads show nine times in ten, on half of the search area.
    evidence
        For damage, on a scale on which `threshold` is the alarm.
    log_bayes_factor
        Of damage against a healthy part, for sizes that are equally likely on a logarithmic scale.
    since
        For a damaged record, where the change began.
    record
        The verdict on all windows up to this one.
    probabilities
        For a damage of the study's kind, that of each site of the library.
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
    file: str | None = None
    timestamp: str | None = None
    findings: tuple[Finding, ...] = ()
    residuals: Mapping[str, float] = field(default_factory=dict)
    since: Place | None = None
    record: Verdict | None = None
    probabilities: Floats | None = field(default=None, repr=False)

    def but(self, **changes: Any) -> Verdict:
        """A copy with these attributes changed."""
        return Verdict(**vars(self) | changes)

    def undecided(self, reason: str) -> Verdict:
        return self.but(state="undecided", reason=reason)

    def damaged(self, finding: Finding, probabilities: Floats | None = None) -> Verdict:
        return self.but(
            state="damaged",
            reason=None,
            findings=(finding,),
            location=finding.location,
            location_radius=finding.location_radius,
            diameter=finding.size,
            diameter_interval=finding.size_interval,
            probabilities=probabilities,
        )

    def as_json(self) -> dict[str, Any]:
        """Plain values for JSON. Some keys, such as `reason`, are there only where they apply."""
        values = _members(self)
        if self.record:
            values["record"] = _record_members(self.record).copy()
        return values


def _members(value: Verdict | Finding | Place) -> dict[str, Any]:
    return {
        key: entry if key == "time" else _plain(entry)
        for key, entry in vars(value).items()
        if (entry is not None or key in _ALWAYS) and key not in ("record", "probabilities")
    }


_record_members = lru_cache(maxsize=1)(_members)  # many windows in a row share it


def _plain(value: Any) -> Any:
    if isinstance(value, float):
        return float(f"{value:.6g}")
    if isinstance(value, tuple):
        return [_plain(entry) for entry in value]
    return _members(value) if isinstance(value, Finding | Place) else value
