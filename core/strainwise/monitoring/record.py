"""A verdict on all windows so far, whose false-alarm rate holds however long the record grows."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

from ..arrays import Floats, Ints
from .detector import RECORD_SHARE, Detector
from .evidence import Evidence
from .verdict import LOAD_TOO_LOW, Verdict

_BLOCK = 8  # windows in a block, blocks in a block of the next level, and so on
_LOOKS = 32  # per doubling of a long record


class Record:
    """Sums the evidence of one detector's windows.

    The whole sum is tested as it grows. Damage that comes late would be diluted in it, so single
    windows and blocks of 8, 64, ... are tested too, each with an ever smaller share of the rate.
    """

    def __init__(self, detector: Callable[[], Detector]) -> None:
        self._fetch = detector  # it is too large to keep for every set of working gauges
        self._total: Evidence | None = None
        self._blocks: list[Evidence | None] = []
        self._count = 0
        self.verdict = Verdict(0, "undecided", LOAD_TOO_LOW)

    @property
    def _detector(self) -> Detector:
        return self._fetch()

    def add(self, evidence: Evidence, verdicts: list[Verdict]) -> list[Verdict]:
        """The record's verdict after each of these windows, which have the given `verdicts`."""
        sums = (Evidence.join([self._total, evidence]) if self._total else evidence).running()[
            -len(evidence) :
        ]
        counts = self._count + 1 + np.arange(len(evidence))
        self._total, self._count = sums[-1:], int(counts[-1])
        looks = np.flatnonzero(
            counts % 2 ** np.maximum(np.log2(counts / _LOOKS).astype(int), 0) == 0
        )
        whole = (
            dict(zip(looks.tolist(), self._judge(sums[looks]), strict=True)) if len(looks) else {}
        )
        blocks = self._block_alarms(evidence, counts, verdicts)
        result: list[Verdict] = []
        for index in sorted(whole.keys() | blocks.keys()):
            result += [self.verdict] * (index - len(result))
            options = [v for v in (whole.get(index), blocks.get(index)) if v]
            # Damage does not heal, and the strongest evidence for it says best where it is.
            damaged = [v for v in (*options, self.verdict) if v.state == "damaged"]
            self.verdict = max(damaged, key=lambda v: v.log_bayes_factor or 0, default=options[0])
        return result + [self.verdict] * (len(evidence) - len(result))

    def _judge(self, sums: Evidence) -> list[Verdict]:
        verdicts = self._detector.judge(
            sums, np.zeros(len(sums), dtype=bool), self._detector.record_alarm
        )
        return [
            v.but(load_states=int(states)) for v, states in zip(verdicts, sums.states, strict=True)
        ]

    def _needed(self, level: int, number: Ints) -> Floats:
        """The log Bayes factor for the block `number` of a level. By Markov's inequality a healthy
        part passes it with the block's share of the rate, and those shares add up to one."""
        rate = (1 - RECORD_SHARE) * self._detector.settings.false_alarm_rate
        return np.log((level + 1) * (level + 2) * number * (number + 1.0) / rate)

    def _block_alarms(
        self, evidence: Evidence, counts: Ints, verdicts: list[Verdict]
    ) -> dict[int, Verdict]:
        """The verdicts of damaged blocks, by the window that completes each."""
        needed = self._needed(0, counts)
        alarms = {
            index: verdict
            for index, verdict in enumerate(verdicts)
            if verdict.state == "damaged" and (verdict.log_bayes_factor or 0) > needed[index]
        }
        ends, level = np.arange(len(evidence)), 0
        while len(ends):
            if len(self._blocks) == level:
                self._blocks.append(None)
            waiting = self._blocks[level]
            parts = Evidence.join([waiting, evidence]) if waiting else evidence
            complete = len(parts) // _BLOCK * _BLOCK
            self._blocks[level], level = parts[complete:], level + 1
            ends = ends[counts[ends] % _BLOCK**level == 0]
            if not len(ends):
                break
            evidence = parts[:complete].in_groups(_BLOCK)
            needed = self._needed(level, counts[ends] // _BLOCK**level)
            whitened = self._detector.belief.whiten(evidence)
            able = np.flatnonzero(whitened.misfit / 2 > needed)  # no damage explains more than all
            factors = self._detector.search.weigh(whitened[able], 0.5).factor
            for place in able[factors > needed[able]].tolist():
                if (end := int(ends[place])) not in alarms:
                    (verdict,) = self._judge(evidence[place : place + 1])
                    alarms |= {end: verdict} if verdict.state == "damaged" else {}
        return alarms
