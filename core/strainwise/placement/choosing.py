"""Search for the best layout: add the best gauge in turn, then exchange gauges while that helps."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ..arrays import Bools, Floats, length
from ..errors import InputError
from ..progress import steps
from .aims import Aim

_SWEEPS = 4
_SHAKES = 40
_MOST_SCORINGS = 1500  # of all candidates, after which the search starts no further shake
_WORST_FIRST = 8  # the power whose mean stands in for the worst loss of a gauge


@dataclass(frozen=True)
class Choice:
    """The new candidates, the most useful first.

    `figures` holds the aim's figure for the fitted gauges and then with each new one, and `worst`
    that of the whole layout after the loss of its most needed gauge.
    """

    chosen: tuple[int, ...]
    figures: tuple[float, ...]
    worst: float


def choose(
    aim: Aim,
    positions: Floats,
    free: Bools,
    count: int,
    spacing: float,
    fitted: Sequence[int] = (),
    losable: Sequence[int] | None = None,
) -> Choice:
    """Add `count` of the `free` candidates at `positions` to the `fitted` ones.

    With `losable`, which lists the fitted ones that can fail singly, the layout is judged by what
    remains after the loss of any one of those or of the new ones.
    """
    search = _Search(aim, positions, free, spacing, list(fitted), losable)
    rng = np.random.default_rng(0)
    best = search.improved(search.filled([], count)) if count else []
    for _ in steps("Search for the layout", range(_SHAKES if count > 1 else 0)):
        if search.scorings < _MOST_SCORINGS:
            kept = rng.permutation(best)[max(2, count // 3) :].tolist()
            kept.append(int(rng.choice(np.flatnonzero(search.open(kept)))))
            if len(trial := search.filled(kept, count, strict=False)) == count:
                best = min(best, search.improved(trial), key=search.figure)
    ranked = _ranked(aim, search.fitted, best)
    figures = [aim.figure([*fitted, *ranked[:size]]) for size in range(count + 1)]
    singly = _Search(aim, positions, free, spacing, list(fitted), losable or ())
    return Choice(tuple(ranked), tuple(figures), singly.figure(ranked))


def _ranked(aim: Aim, fitted: list[int], chosen: list[int]) -> list[int]:
    """Leave out the least needed gauge in turn, since a gauge may be worthless on its own."""
    left, ranked = list(chosen), []
    while left:
        ranked.append(min(left, key=lambda one: aim.figure(fitted + [c for c in left if c != one])))
        left.remove(ranked[-1])
    return ranked[::-1]


@dataclass(eq=False)
class _Search:
    aim: Aim
    positions: Floats
    free: Bools
    spacing: float
    fitted: list[int]
    losable: Sequence[int] | None
    scorings: int = 0

    def _survivors(self, new: list[int]) -> list[list[int]]:
        """The layouts that are judged: the whole, or one for each loss."""
        whole, losses = self.fitted + new, [*(self.losable or ()), *new]
        if self.losable is None or not losses:
            return [whole]
        return [[index for index in whole if index != lost] for lost in losses]

    def figure(self, new: list[int]) -> float:
        return max(map(self.aim.figure, self._survivors(new)))

    def open(self, new: list[int]) -> Bools:
        gaps = length(self.positions[:, None] - self.positions[new])
        return self.free & np.all((gaps >= self.spacing) & (gaps > 0), axis=1)

    def _best(self, new: list[int], figure: float) -> int:
        layouts = self._survivors(new)
        self.scorings += len(layouts)
        costs = sum(self.aim.costs(kept, figure).astype(float) ** _WORST_FIRST for kept in layouts)
        return int(np.where(self.open(new), costs, np.inf).argmin())

    def filled(self, new: list[int], count: int, strict: bool = True) -> list[int]:
        while len(new) < count and self.open(new).any():
            rough = self._best(new, self.figure(new))
            new = [*new, self._best(new, self.figure([*new, rough]))]
        if strict and len(new) < count:
            raise InputError(
                f"room was found for only {len(new)} of {count} new gauges at a spacing of "
                f"{self.spacing:g}. Reduce the spacing or the count, or allow more candidates."
            )
        return new

    def improved(self, new: list[int]) -> list[int]:
        figure, idle = self.figure(new), 0
        for _ in range(_SWEEPS * len(new)):
            others = new[1:]
            trial = [*others, self._best(others, figure)]
            if trial[-1] != new[0] and (reached := self.figure(trial)) < figure:
                new, figure, idle = trial, reached, 1
            else:
                new, idle = [*others, new[0]], idle + 1
            if idle >= len(new):
                break
        return new
