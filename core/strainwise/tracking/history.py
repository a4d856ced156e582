"""A record of any length in a fixed number of rows, for drawing."""

import numpy as np

from ..arrays import Floats

_MOST_ROWS = 4000


class Peaks:
    """Keeps, of each stretch of `stride` rows, the one with the highest ISF.

    `table` has the row, its time, and then the columns that were fed, of which the ISF is first.
    """

    def __init__(self, columns: int) -> None:
        self.table, self.stride, self.rows = np.empty((0, 2 + columns)), 1, 0

    def feed(self, times: Floats | None, values: Floats) -> None:
        first, self.rows = self.rows, self.rows + len(values)
        while self.rows > _MOST_ROWS * self.stride:
            self.stride *= 2
        kept = self._highest(np.arange(first, self.rows), values[:, 0])
        clock = np.full(len(kept), np.nan) if times is None else times[kept]
        table = np.vstack([self.table, np.column_stack([first + kept, clock, values[kept]])])
        self.table = table[self._highest(table[:, 0].astype(int), table[:, 2])]

    def _highest(self, rows: Floats, isf: Floats) -> Floats:
        starts = np.flatnonzero(np.diff(rows // self.stride, prepend=-1))
        isf = np.nan_to_num(isf, nan=-np.inf)
        tops = np.repeat(np.maximum.reduceat(isf, starts), np.diff(starts, append=len(isf)))
        winners = np.flatnonzero(isf == tops)
        return winners[np.searchsorted(winners, starts)]
