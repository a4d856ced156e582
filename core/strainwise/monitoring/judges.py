"""Judge windows with either detector."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property

import numpy as np

from ..arrays import Bools, Floats, Ints, groups
from ..learning import Network
from .detector import Detector
from .evidence import Evidence
from .faults import predictor, silent_gauges
from .record import Record
from .verdict import LOAD_TOO_LOW, OUTSIDE_ENVELOPE, TOO_FEW_GAUGES, UNEXPLAINED, Verdict
from .windows import Windows

LEAST_GAUGES = 3


class LikelihoodJudge:
    """Judges each window with the gauges that work in it, and keeps the record's verdict."""

    def __init__(self, detector: Detector) -> None:
        self._whole = detector
        self._records: dict[bytes, Record] = {}
        self._record = Verdict(0, "undecided", LOAD_TOO_LOW)

    @cached_property
    def _predict(self) -> Floats:
        return predictor(self._whole.response, self._whole.settings.noise)

    def __call__(self, windows: Windows) -> list[Verdict]:
        faulty = silent_gauges(windows, self._predict, self._whole.settings.noise)
        names = np.array(self._whole.response.names)
        verdicts: dict[int, Verdict] = {}
        evidence: dict[int, tuple[Evidence, int]] = {}
        pending = np.arange(len(windows))
        while len(pending):  # each pass leaves out one more gauge where one is to blame
            again = []
            for alike in self._alike(faulty, pending):
                working = ~faulty[alike[0]]
                for index, verdict, source in self._judged(windows, alike, working):
                    blamed = verdict.faulty_gauges or self._scattering(
                        windows, index, working, verdict
                    )
                    if blamed:
                        faulty[index] |= np.isin(names, blamed)
                        again.append(index)
                        continue
                    verdicts[index] = (
                        replace(verdict, faulty_gauges=tuple(names[~working].tolist()))
                        if not working.all()
                        else verdict
                    )
                    if source and verdict.reason in (None, LOAD_TOO_LOW):
                        evidence[index] = source
            pending = np.array(sorted(again), dtype=int)
        return self._with_record(
            [verdicts[index] for index in range(len(windows))], evidence, faulty
        )

    @staticmethod
    def _alike(faulty: Bools, which: Ints) -> list[Ints]:
        """The windows among `which`, grouped by the gauges that have failed in them."""
        if not faulty[which].any():
            return [which]
        return [
            which[rows]
            for rows in groups(np.unique(faulty[which], axis=0, return_inverse=True)[1].ravel())
        ]

    def _judged(
        self, windows: Windows, which: Ints, working: Bools
    ) -> Iterator[tuple[int, Verdict, tuple[Evidence, int] | None]]:
        if working.sum() < max(min(LEAST_GAUGES, len(working)), len(working) / 2):
            yield from (
                (index, Verdict(0, "undecided", TOO_FEW_GAUGES), None) for index in which.tolist()
            )
            return
        detector, own = (
            self._whole.subset(working),
            windows.select(which).take(np.flatnonzero(working)),
        )
        evidence = detector.gather(own)
        for place, verdict in enumerate(
            detector.judge(evidence, detector.outside(own), detector.window_alarm)
        ):
            yield int(which[place]), verdict, (evidence, place)

    def _scattering(
        self, windows: Windows, index: int, working: Bools, verdict: Verdict
    ) -> tuple[str, ...]:
        """The one gauge that causes nearly all of an unexplained window's scatter, if there is one."""
        if verdict.reason not in (UNEXPLAINED, OUTSIDE_ENVELOPE):
            return ()
        detector = self._whole.subset(working)
        return detector.scattering(windows.select(np.array([index])).take(np.flatnonzero(working)))

    def _with_record(
        self, verdicts: list[Verdict], evidence: dict[int, tuple[Evidence, int]], faulty: Bools
    ) -> list[Verdict]:
        after: dict[int, Verdict] = {}
        for alike in self._alike(faulty, np.array(sorted(evidence), dtype=int)) if evidence else []:
            working, sources = ~faulty[alike[0]], [evidence[index] for index in alike.tolist()]
            if all(source is sources[0][0] for source, _ in sources):
                parts = sources[0][0][np.array([place for _, place in sources])]
            else:
                parts = Evidence.join([source[place : place + 1] for source, place in sources])
            if (key := working.tobytes()) not in self._records:
                self._records[key] = Record(self._whole.subset(working))
            after |= zip(
                alike.tolist(),
                self._records[key].add(parts, [verdicts[i] for i in alike]),
                strict=True,
            )
        result = []
        for index, verdict in enumerate(verdicts):
            latest = after.get(
                index, self._record if self._records else Verdict(0, "undecided", verdict.reason)
            )
            if latest.state == "damaged" or self._record.state != "damaged":
                self._record = latest
            result.append(replace(verdict, record=self._record))
        return result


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
