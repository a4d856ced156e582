"""Read a record's files, leaving out the rows that it has had before."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from datetime import UTC
from itertools import chain
from pathlib import Path

import numpy as np

from ..arrays import Floats, Ints
from ..channels.repeats import RepeatFilter, fingerprints, pieces
from ..detection import Source
from ..measurements import Chunk

NO_PIECES = np.empty((0, 3), dtype=np.uint64)
_ROWS_AT_ONCE = 20_000
_Columns = tuple[Floats | None, ...]


@dataclass(frozen=True, eq=False)
class NewRows:
    """Consecutive rows of a `source`, from its row `first`.

    `columns` are the arguments of `Monitor.feed`. The rows may continue those before them, or
    else have a zero of their own. `pieces` let them be recognised again.
    """

    source: Source
    first: int
    continues: bool
    columns: _Columns
    pieces: Ints


def new_rows(name: str | Path, chunks: Iterable[Chunk], judged: Ints) -> Iterator[NewRows]:
    """The rows among the `chunks` of one file that are in none of the `judged` pieces."""
    repeats, first = RepeatFilter(judged), 0
    columns: _Columns = ()
    for chunk in chain(chunks, [None]):
        if chunk:
            source = Source(Path(name).name, chunk.origin and chunk.origin.isoformat())
            start = chunk.origin.replace(tzinfo=UTC).timestamp() if chunk.origin else np.nan
            columns = _joined(
                columns, (chunk.strains, chunk.times, chunk.loads, chunk.temperatures)
            )
        if not columns:
            return
        strains, times = columns[0], columns[1]
        assert strains is not None
        dates = np.round(start + (np.zeros(len(strains)) if times is None else times), 4)
        prints = fingerprints(np.column_stack([strains, dates]))
        stretches, settled = repeats.sort(prints, last=chunk is None)
        for stretch in stretches:
            for row in range(stretch.start, stretch.end, _ROWS_AT_ONCE):
                rows = slice(row, min(row + _ROWS_AT_ONCE, stretch.end))
                continues = stretch.continues or row > stretch.start
                yield NewRows(
                    source, first + row, continues, _cut(columns, rows), pieces(prints[rows])
                )
        columns, first = _cut(columns, slice(settled, None)), first + settled


def _cut(columns: _Columns, rows: slice) -> _Columns:
    return tuple(None if values is None else values[rows] for values in columns)


def _joined(held: _Columns, new: _Columns) -> _Columns:
    if not held:
        return new
    pairs = zip(held, new, strict=True)
    return tuple(None if a is None or b is None else np.concatenate([a, b]) for a, b in pairs)
