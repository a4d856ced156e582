"""Track the margin, the load and fatigue through a record. It needs neither model nor solver."""

from __future__ import annotations

import json
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
import polars as pl

from ..arrays import Floats
from ..errors import InputError
from ..files import check_csv, inert, replacing, spare, write_text
from ..tracking import Entry, Estimator, HotSpot, Ledger, Network, Samples, Status, Tally, Tracker
from ..tracking.history import Peaks
from .folder import RunFolder, check_page
from .stored import sealed_json
from .stored_monitor import StoredMonitor

LEDGER = "fatigue.json"
_RESTART = "Use --restart-fatigue, which keeps it under another name and counts from zero."
_VALUES_AT_ONCE = 400_000
_LABELS = pl.Series(
    "status", [status.label for status in Status], pl.Enum([s.label for s in Status])
)


@dataclass(frozen=True, eq=False)
class Tracked:
    """What a record showed.

    Attributes
    ----------
    statuses
        The number of rows with each status.
    peak
        The row with the highest ISF and its critical place, or None if no row could be used.
    repeated
        How many leading rows had been counted for fatigue before, and were left out of it.
    peaks
        The record thinned for drawing.
    """

    tracker: Tracker
    rows: int
    statuses: dict[str, int]
    peak: dict[str, Any] | None
    ledger: Ledger
    repeated: int
    peaks: Peaks

    @property
    def fatigue(self) -> list[dict[str, Any]]:
        """Cycles, Miner's sum and remaining life at each hot spot, over all records counted."""
        return self.ledger.totals(self.tracker.spots)

    def as_json(self) -> dict[str, Any]:
        plain = ("rows", "statuses", "peak", "repeated", "fatigue")
        return {name: getattr(self, name) for name in plain} | {"records": len(self.ledger.records)}


def load_tracker(folder: str | Path, estimator: str = "physics") -> Tracker:
    """The load estimator of a run: the default "physics", or the paper's "network" for the ISF."""
    stored = StoredMonitor.open(folder)
    run = stored.folder
    if not run.has("margin"):
        raise InputError(
            f"The run in {run.path} has no strengths. Add a [strength] table to its study "
            "and run it again."
        )
    if estimator.lower() not in ("physics", "network"):
        raise InputError(f"There is no estimator '{estimator}'. Choose physics or network.")
    paper = estimator.lower() == "network"
    if paper and not run.figures("margin")["network"]:
        raise InputError(
            f"The run in {run.path} has too many gauges for the network. Choose physics."
        )
    facts = run.read_json("tracker.json")
    return Tracker(
        stored.gauges,
        tuple(facts["loads"]),
        tuple(facts["probes"]),
        tuple(HotSpot(**spot) for spot in facts["spots"]),
        facts["noise"],
        run.read("load-estimator.npz", Estimator),
        lambda: run.read("load-samples.npz", Samples),
        run.read("load-network.npz", Network) if paper else None,
        stored.points,
    )


def track(
    folder: str | Path,
    readings: str | Path,
    output: str | Path | None = None,
    *,
    page: str | Path | None = None,
    estimator: str = "physics",
    unit: str | None = None,
    count: bool = True,
    restart_fatigue: bool = False,
) -> Tracked:
    """Estimate the ISF and the load of each row of `readings`, and add its cycles to the totals.

    Parameters
    ----------
    output, page
        A CSV file for the rows, and an HTML file for their pictures.
    count
        Whether the new fatigue totals are kept in the run folder.
    restart_fatigue
        Count from zero, as for a new part. The earlier totals are kept under another name.
    """
    stored, tracker = StoredMonitor.open(folder), load_tracker(folder, estimator)
    _check_targets(stored.folder, readings, output, page)
    check_csv(output)
    if page:
        check_page(Path(page))
    keep = count and bool(tracker.spots)
    with stored.folder.locked() if keep else ExitStack():
        empty = Ledger((Tally(),) * len(tracker.spots))
        before = (
            empty
            if restart_fatigue or not tracker.spots
            else _read_ledger(stored.folder, tracker) or empty
        )
        with _table(output) as file:
            chunks = stored.chunks(readings, unit)
            entry = Entry(before, tracker.spots, Path(readings).name)
            result = _follow(tracker, ((c.strains, c.times) for c in chunks), entry, file)
            if not result.rows:
                raise InputError(
                    f"{readings}: it holds no readings. Give a file with rows of data."
                )
        if page:
            from ..report.tracking import tracking_page

            write_text(
                Path(page), tracking_page(result, Path(readings).name, stored.facts["length_unit"])
            )
        if keep:
            _write_ledger(stored.folder, tracker, result.ledger, restart_fatigue)
    return result


def _check_targets(run: RunFolder, readings: str | Path, *targets: str | Path | None) -> None:
    taken = [
        Path(readings),
        *(run.path / name for name in ["run.json", LEDGER, *run.manifest["files"]]),
    ]
    for target in filter(None, targets):
        spare(target, *taken)
        taken.append(Path(target))


@contextmanager
def _table(output: str | Path | None) -> Iterator[BinaryIO | None]:
    if output is None:
        yield None
        return
    with replacing(Path(output)) as temporary, temporary.open("wb") as file:
        yield file


def _pieces(
    chunks: Iterable[tuple[Floats, Floats | None]],
) -> Iterator[tuple[Floats, Floats | None]]:
    """Chunks that are small enough to stay in the processor's cache."""
    for readings, times in chunks:
        size = max(_VALUES_AT_ONCE // readings.shape[1], 200)
        for start in range(0, len(readings), size):
            yield (
                readings[start : start + size],
                None if times is None else times[start : start + size],
            )


def _follow(
    tracker: Tracker,
    chunks: Iterable[tuple[Floats, Floats | None]],
    entry: Entry,
    file: BinaryIO | None,
) -> Tracked:
    peaks, statuses = Peaks(len(tracker.columns)), np.zeros(len(Status), dtype=int)
    highest, peak = -1.0, None
    for readings, times in _pieces(chunks):
        estimates = tracker.estimate(readings)
        table, top = tracker.table(estimates), int(np.nan_to_num(estimates.isf, nan=-1).argmax())
        if estimates.isf[top] > highest:
            highest = estimates.isf[top]
            values = {
                name: v if v == v else None
                for name, v in zip(tracker.columns, table[top].tolist(), strict=True)
            }
            peak = (
                {"row": peaks.rows + top, **values, "status": Status(estimates.status[top]).label},
                readings[top],
            )
        if file:
            _write_rows(file, tracker, peaks.rows, times, table, estimates.status)
        if tracker.spots:
            entry.feed(readings, times, estimates.others[:, len(tracker.probes) :])
        peaks.feed(times, table)
        statuses += np.bincount(estimates.status, minlength=len(Status))
    counts = {status.label: int(statuses[status]) for status in Status}
    found = peak[0] | {"critical": tracker.critical_place(peak[1])} if peak else None
    return Tracked(tracker, peaks.rows, counts, found, entry.ledger, entry.repeated, peaks)


def _write_rows(
    file: BinaryIO,
    tracker: Tracker,
    first: int,
    times: Floats | None,
    table: Floats,
    status: Floats,
) -> None:
    columns = {"row": np.arange(first, first + len(table))} | (
        {} if times is None else {"time": times}
    )
    columns |= zip(map(inert, tracker.columns), table.T.astype(np.float32, order="C"), strict=True)
    frame = pl.DataFrame(columns, nan_to_null=True).with_columns(_LABELS.gather(status))
    frame.write_csv(file, include_header=not first)


def _spots(tracker: Tracker) -> list[dict[str, Any]]:
    """What totals depend on, rounded so that another solver or a rerun gives the same."""
    spots = [
        asdict(s) | {"rest": round(s.rest / s.largest, 2), "largest": None} for s in tracker.spots
    ]
    return json.loads(json.dumps(spots))


def _read_ledger(run: RunFolder, tracker: Tracker) -> Ledger | None:
    if not (run.path / LEDGER).exists():
        return None
    values = run.read_json(LEDGER, _RESTART)
    if values.get("spots") != _spots(tracker):
        raise InputError(
            f"{run.path / LEDGER} is for other hot spots or curves than the run's. {_RESTART}"
        )
    try:
        return Ledger.from_json(values)
    except (KeyError, TypeError, ValueError):
        raise InputError(f"{run.path / LEDGER} is damaged. {_RESTART}") from None


def _write_ledger(run: RunFolder, tracker: Tracker, ledger: Ledger, restarted: bool) -> None:
    path = run.path / LEDGER
    values = {"totals": ledger.totals(tracker.spots), "spots": _spots(tracker)}
    with replacing(path, durable=True) as temporary:
        temporary.write_text(sealed_json(values | ledger.as_json()), encoding="utf-8")
        if restarted and path.exists():
            names = (run.path / f"fatigue-earlier-{number}.json" for number in range(1, 2**31))
            path.replace(next(name for name in names if not name.exists()))
