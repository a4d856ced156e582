"""Fatigue totals that carry over from file to file, and count no readings twice."""

from __future__ import annotations

import hashlib
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from typing import Any

import numpy as np

from ..arrays import Floats
from .fatigue import HotSpot, Tally


@dataclass(frozen=True)
class Counted:
    """A record that has been counted: its name, its number of rows and the hash of those."""

    name: str
    rows: int
    digest: str


@dataclass(frozen=True, eq=False)
class Ledger:
    """A tally for each hot spot. `seconds` is None once a record has had no clock."""

    tallies: tuple[Tally, ...]
    records: tuple[Counted, ...] = ()
    rows: int = 0
    seconds: float | None = 0.0

    def as_json(self) -> dict[str, Any]:
        tallies = [[t.damage, t.histogram.tolist(), t.residue.tolist()] for t in self.tallies]
        return {**vars(self), "tallies": tallies, "records": list(map(asdict, self.records))}

    @classmethod
    def from_json(cls, values: Mapping[str, Any]) -> Ledger:
        tallies = tuple(Tally(d, np.array(h), np.array(r)) for d, h, r in values["tallies"])
        records = tuple(Counted(**record) for record in values["records"])
        return cls(tallies, records, values["rows"], values["seconds"])

    def totals(self, spots: Sequence[HotSpot]) -> list[dict[str, Any]]:
        """For each hot spot, with the residue as half cycles. The remaining life holds if the
        service goes on as counted so far, and is None where that does no harm."""
        totals = []
        for spot, tally in zip(spots, self.tallies, strict=True):
            total = tally.total(spot)
            repeats = max(1 / total.damage - 1, 0) if total.damage > 1e-250 else None
            totals.append(
                {
                    "hot_spot": spot.name,
                    "cycles": float(total.histogram.sum()),
                    "damage": total.damage,
                    "remaining_repeats": repeats,
                    "remaining_hours": repeats and self.seconds and repeats * self.seconds / 3600,
                }
            )
        return totals


def remaining_life(total: Mapping[str, Any]) -> str:
    """One of `Ledger.totals` in words."""
    if total["remaining_repeats"] is None:
        return "unlimited"
    if total["remaining_hours"]:
        return f"{total['remaining_hours']:.3g} hours"
    return f"{total['remaining_repeats']:.3g} times the service so far"


class Entry:
    """Adds a record to a ledger: nothing of a repeated one, and of a grown one its new rows.

    Without a clock or the same name, an equal beginning may be a periodic load, and is counted.
    """

    def __init__(self, ledger: Ledger, spots: Sequence[HotSpot], name: str) -> None:
        self._before = self._after = ledger
        self._spots, self._name = spots, name
        self._hash, self._rows, self._clock = hashlib.sha256(), 0, np.empty(0)
        self._skipped = 0

    def feed(self, readings: Floats, times: Floats | None, stresses: Floats) -> None:
        """Count the `stresses` (rows, hot spots) that belong to further `readings`."""
        rows = readings if times is None else np.column_stack([times, readings])
        ends = {record.rows - self._rows for record in self._before.records}
        cuts = sorted(end for end in ends if 0 < end < len(readings))
        for start, end in zip([0, *cuts], [*cuts, len(readings)], strict=True):
            self._hash.update(rows[start:end].tobytes())
            self._rows += end - start
            self._count(None if times is None else times[start:end], stresses[start:end])
            if any(times is not None or name == self._name for name in self._same()):
                self._after, self._skipped = self._before, self._rows

    def _same(self) -> list[str]:
        """The names of the earlier records that equal the rows so far."""
        digest = self._hash.hexdigest()
        return [record.name for record in self._before.records if record.digest == digest]

    @property
    def repeated(self) -> int:
        """The number of leading rows that were counted before."""
        return self._rows if self._same() else self._skipped

    def _count(self, times: Floats | None, stresses: Floats) -> None:
        ledger, seconds = self._after, None
        if times is not None and ledger.seconds is not None:
            clock = np.concatenate([self._clock, times[np.isfinite(times)]])
            seconds = ledger.seconds + float(np.maximum(np.diff(clock), 0).sum())
            self._clock = clock[-1:]
        triples = zip(ledger.tallies, self._spots, stresses.T, strict=True)
        tallies = tuple(tally.after(spot, own) for tally, spot, own in triples)
        self._after = Ledger(tallies, ledger.records, ledger.rows + len(stresses), seconds)

    @property
    def ledger(self) -> Ledger:
        """The ledger with the rows so far."""
        if self.repeated == self._rows:
            return self._before
        record = Counted(self._name, self._rows, self._hash.hexdigest())
        return replace(self._after, records=(*self._before.records, record))
