"""Read a record's files, leaving out the rows that it has had before."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from datetime import UTC
from itertools import chain
from tempfile import SpooledTemporaryFile
from typing import IO, Any

import numpy as np

from ..arrays import Floats, Ints
from ..channels import FrontEnd, Rows
from ..channels.repeats import RepeatFilter, Stretch, fingerprints
from ..detection import Source
from ..measurements import Chunk

_ROWS_AT_ONCE = 20_000  # so that the first verdicts of a long file come at once
_PRINTS_IN_MEMORY = 8 << 20  # bytes: a million rows, beyond which they go to a temporary file
_DATE_DECIMALS = 4  # of a second: two exports of one log may round their times differently


@dataclass(frozen=True, eq=False)
class NewRows:
    """The readings in a `stretch` of a `source`, with the `prints` that recognise them again."""

    source: Source
    stretch: Stretch
    chunk: Chunk
    prints: Ints

    def rows(self, front_end: FrontEnd) -> Rows:
        chunk = self.chunk
        return front_end.rows(chunk.strains, chunk.times, chunk.loads, chunk.temperatures)


def temporary_prints() -> IO[bytes]:
    """A file for the fingerprints of a record that is not stored."""
    return SpooledTemporaryFile(_PRINTS_IN_MEMORY)


def new_rows(name: str, chunks: Iterable[Chunk], repeats: RepeatFilter) -> Iterator[NewRows]:
    """The rows among the `chunks` of the file `name` that are no `repeats`."""
    held, first = None, 0
    for chunk in chain(chunks, [None]):
        if (held := _joined(held, chunk)) is None:
            return
        source = Source(name, held.origin.isoformat() if held.origin else None)
        prints = fingerprints(_identity(held))
        stretches, settled = repeats.sort(prints, last=chunk is None)
        for part in chain.from_iterable(map(_parts, stretches)):
            rows = slice(part.start, part.end)
            in_file = replace(part, start=first + part.start, end=first + part.end)
            yield NewRows(source, in_file, _cut(held, rows), prints[rows])
        held, first = _cut(held, slice(settled, None)), first + settled


def _identity(chunk: Chunk) -> Floats:
    """What tells a row from others. Time without a date does not: each export may count anew."""
    dates = np.full(len(chunk.strains), np.nan)
    if chunk.origin and chunk.times is not None:
        start = chunk.origin.replace(tzinfo=UTC).timestamp()
        dates = np.round(start + chunk.times, _DATE_DECIMALS)
    others = (values for values in (chunk.loads, chunk.temperatures) if values is not None)
    return np.column_stack([chunk.strains, dates, *others])


def _parts(stretch: Stretch) -> Iterator[Stretch]:
    yield replace(stretch, end=min(stretch.start + _ROWS_AT_ONCE, stretch.end))
    for start in range(stretch.start + _ROWS_AT_ONCE, stretch.end, _ROWS_AT_ONCE):
        yield Stretch(start, min(start + _ROWS_AT_ONCE, stretch.end), continues=True)


def _arrays(chunk: Chunk) -> dict[str, Any]:
    """Its fields that have an entry for each row."""
    return {name: own for name, own in vars(chunk).items() if isinstance(own, np.ndarray)}


def _cut(chunk: Chunk, rows: slice) -> Chunk:
    return replace(chunk, **{name: own[rows] for name, own in _arrays(chunk).items()})


def _joined(held: Chunk | None, new: Chunk | None) -> Chunk | None:
    if not held or not new or not len(held.strains):
        return new or held
    arrays = _arrays(new)
    for name, earlier in _arrays(held).items():
        arrays[name] = np.concatenate([earlier, arrays[name]])
    return replace(new, **arrays)
