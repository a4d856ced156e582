"""Judge windows with either detector."""

from __future__ import annotations

from functools import cached_property, partial

import numpy as np

from ..arrays import Bools, Floats, Ints, groups, joined
from ..learning import Network
from .detector import Detector
from .evidence import Evidence
from .faults import predictor, silent_gauges
from .record import Record
from .verdict import LOAD_TOO_LOW, OUTSIDE_ENVELOPE, TOO_FEW_GAUGES, UNEXPLAINED, Verdict
from .windows import Windows

LEAST_GAUGES = 3
_VALUES_AT_ONCE = 4_000_000  # in the covariances of the windows that are judged together


class LikelihoodJudge:
    """Judges each window with the gauges that work in it, and keeps the record's verdict."""

    def __init__(self, detector: Detector) -> None:
        self._whole = detector
        self._records: dict[bytes, Record] = {}
        self._record: Verdict | None = None

    @cached_property
    def _predict(self) -> Floats:
        return predictor(self._whole.response, self._whole.settings.noise)

    def __call__(self, windows: Windows) -> list[Verdict]:
        size = max(_VALUES_AT_ONCE // len(self._whole.frame.pairs[0]) ** 2, 1)
        batches = np.split(np.arange(len(windows)), range(size, len(windows), size))
        return [verdict for some in batches for verdict in self._batch(windows.select(some))]

    def _batch(self, windows: Windows) -> list[Verdict]:
        faulty = silent_gauges(windows, self._predict, self._whole.settings.noise)
        names = np.array(self._whole.response.names)
        verdicts: dict[int, Verdict] = {}
        usable: dict[bytes, list[tuple[Ints, Evidence]]] = {}
        pending = np.arange(len(windows))
        while len(pending):  # each pass leaves out one more gauge where one is to blame
            for which in _alike(faulty, pending):
                working = ~faulty[which[0]]
                judged, evidence = self._judged(windows.select(which), working)
                lost, kept = tuple(names[~working].tolist()), []
                for place, (index, verdict) in enumerate(zip(which.tolist(), judged, strict=True)):
                    if verdict.faulty_gauges:
                        faulty[index] |= np.isin(names, verdict.faulty_gauges)
                        continue
                    verdicts[index] = verdict.but(faulty_gauges=lost) if lost else verdict
                    kept += [place] * (verdict.reason in (None, LOAD_TOO_LOW))
                if evidence and kept:
                    usable.setdefault(working.tobytes(), []).append(
                        (which[kept], evidence[np.array(kept)])
                    )
            pending = np.setdiff1d(pending, list(verdicts))
        return self._with_record([verdicts[index] for index in range(len(windows))], usable)

    def _judged(self, windows: Windows, working: Bools) -> tuple[list[Verdict], Evidence | None]:
        """Verdicts from the `working` gauges. One that names a gauge asks to leave that out."""
        if working.sum() < max(min(LEAST_GAUGES, len(working)), len(working) / 2):
            return [Verdict(0, "undecided", TOO_FEW_GAUGES)] * len(windows), None
        detector, windows = self._whole.subset(working), windows.take(np.flatnonzero(working))
        evidence = detector.gather(windows)
        verdicts = detector.judge(evidence, detector.outside(windows), detector.window_alarm)
        for index, verdict in enumerate(verdicts):
            if verdict.reason in (UNEXPLAINED, OUTSIDE_ENVELOPE) and not verdict.faulty_gauges:
                blamed = detector.scattering(windows.select(np.array([index])))
                verdicts[index] = verdict.but(faulty_gauges=blamed)
        return verdicts, evidence

    def _with_record(
        self, verdicts: list[Verdict], usable: dict[bytes, list[tuple[Ints, Evidence]]]
    ) -> list[Verdict]:
        """Add the `usable` windows to the record of their working gauges."""
        after: dict[int, Verdict] = {}
        for key, parts in usable.items():
            if key not in self._records:
                working = np.frombuffer(key, dtype=bool)
                self._records[key] = Record(partial(self._whole.subset, working))
            indices = joined(which for which, _ in parts)
            evidence = Evidence.join([part for _, part in parts])[np.argsort(indices)]
            order = np.sort(indices).tolist()
            after |= zip(
                order, self._records[key].add(evidence, [verdicts[i] for i in order]), strict=True
            )
        result = []
        for index, verdict in enumerate(verdicts):
            latest = after.get(index) or self._record
            if latest and (
                not self._record or self._record.state != "damaged" or latest.state == "damaged"
            ):
                self._record = latest
            result.append(
                verdict.but(record=self._record or Verdict(0, "undecided", verdict.reason))
            )
        return result


def _alike(faulty: Bools, which: Ints) -> list[Ints]:
    """The windows among `which`, grouped by the gauges that have failed in them."""
    if not faulty[which].any():
        return [which]
    patterns = np.unique(faulty[which], axis=0, return_inverse=True)[1].ravel()
    return [which[rows] for rows in groups(patterns)]


class ClassifierJudge:
    """The paper's way: each load state of a window votes, and the majority decides."""

    def __init__(self, network: Network, names: tuple[str, ...]) -> None:
        self._network, self._names = network, np.array(names)

    def __call__(self, windows: Windows) -> list[Verdict]:
        readings, starts = windows.states.readings, windows.bounds[:-1]
        votes = np.add.reduceat(
            self._network.probability(np.nan_to_num(readings)) > 0.5, starts
        ) / np.diff(windows.bounds)
        missing = np.logical_or.reduceat(np.isnan(readings), starts)
        return [
            Verdict(0, "undecided", TOO_FEW_GAUGES, faulty_gauges=tuple(self._names[lost].tolist()))
            if lost.any()
            else Verdict(0, "damaged" if share > 0.5 else "healthy", evidence=share, threshold=0.5)
            for share, lost in zip(votes.tolist(), missing, strict=True)
        ]
