"""Sums of a record's evidence over all of it and over ever longer blocks, in little memory."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ..arrays import Floats, Ints
from ..tuning import TUNING
from .evidence import Evidence

WHOLE = -1  # in place of a level


@dataclass(frozen=True, eq=False)
class Spans:
    """Sums of `evidence` over stretches of windows.

    `starts` (n, 4) tells where each begins: its first window's number, file, row and time.
    """

    evidence: Evidence
    starts: Floats

    def __len__(self) -> int:
        return len(self.starts)

    def __getitem__(self, which: Ints | slice) -> Spans:
        return Spans(self.evidence[which], self.starts[which])

    @classmethod
    def join(cls, parts: list[Spans]) -> Spans:
        evidence = Evidence.join([part.evidence for part in parts])
        return cls(evidence, np.concatenate([part.starts for part in parts]))

    def sums(self, starts: Ints) -> Spans:
        return Spans(self.evidence.sums(starts), self.starts[starts])


@dataclass(frozen=True, eq=False)
class Looks:
    """Sums of one `level` that are due to be tested, each after the window that `ends` it.

    `needed` is the log Bayes factor of an alarm (Eq. 20).
    """

    level: int
    evidence: Evidence
    ends: Ints
    needed: Floats


@dataclass(frozen=True, eq=False)
class Blocks:
    """The `whole` sum of `count` windows, and the last few blocks of each level.

    A block of level k holds ``TUNING.block ** k`` windows.
    """

    count: int = 0
    whole: tuple[Spans, ...] = ()
    levels: tuple[Spans, ...] = ()

    def add(self, new: Spans, rate: float, last: bool = False) -> tuple[Blocks, list[Looks]]:
        """With the windows `new`, and the looks that those make due, for a false-alarm `rate`.

        With `last`, the whole sum is due after the last of them.
        """
        if not len(new):
            return self, []
        counts = self.count + 1 + np.arange(len(new))
        due = counts % 2 ** np.maximum(np.log2(counts / TUNING.looks).astype(int), 0) == 0
        due[-1] |= last
        cuts = np.flatnonzero(np.append(True, due[:-1]))
        parts = Spans.join([*self.whole, new.sums(cuts)])
        sums = parts.evidence.running()[len(self.whole) :]
        needed = np.full(due.sum(), -np.log(TUNING.overshoot * TUNING.whole_share * rate))
        looks = [Looks(WHOLE, sums[: due.sum()], np.flatnonzero(due), needed)]
        levels, level = list(self.levels), 0
        while len(new):
            size = TUNING.block**level
            ends = np.flatnonzero(counts % size == 0)
            looks.append(
                Looks(level, new.evidence, ends, _needed(level, counts[ends] // size, rate))
            )
            waiting = self.count // size % TUNING.block
            held = Spans.join([*levels[level : level + 1], new])
            levels[level : level + 1] = [held[np.arange(len(held))[-TUNING.block :]]]
            new = held[len(held) - len(new) - waiting :]
            complete = len(new) // TUNING.block * TUNING.block
            new, level = new[:complete].sums(np.arange(0, complete, TUNING.block)), level + 1
        whole = Spans(sums[np.array([-1])], parts.starts[:1])
        return Blocks(int(counts[-1]), (whole,), tuple(levels)), looks

    def latest(self) -> Spans:
        """Sums from ever earlier windows up to the last one."""
        sums: list[Spans] = []
        later: list[Spans] = []
        for level, blocks in enumerate(self.levels):
            for start in reversed(range(len(blocks))):
                sums.append(Spans.join([blocks[start:], *later]).sums(np.array([0])))
            later.append(blocks[len(blocks) - self.count // TUNING.block**level % TUNING.block :])
        return Spans.join(sums)


def _needed(level: int, number: Ints, rate: float) -> Floats:
    """For the block `number` of a level. By Markov's inequality a healthy part passes it with the
    block's share of the rate, and those shares add up to one."""
    share = (1 - TUNING.whole_share) / ((level + 1) * (level + 2) * number * (number + 1.0))
    return -np.log(share * rate)
