"""Judge a record of one or many files, and carry it from call to call."""

from __future__ import annotations

import time
from collections.abc import Generator, Iterator, Sequence
from contextlib import ExitStack, suppress
from dataclasses import replace
from pathlib import Path

import numpy as np

from ..detection import Detector, Monitor, Verdict
from ..detection.verdict import STOPPED
from ..errors import InputError
from .new_rows import NO_PIECES, NewRows, new_rows
from .record_store import Progress, RecordStore
from .stored_monitor import StoredMonitor

_SECONDS_BETWEEN_SAVES = 10.0  # what a kill makes the next call judge again
Files = str | Path | Sequence[str | Path]


def load_monitor(folder: str | Path, detector: str | None = None) -> Monitor:
    """The monitor of a run, ready to be fed arrays of readings."""
    return StoredMonitor.open(folder).start(detector)


def monitor(
    folder: str | Path,
    readings: Files,
    *more: str | Path,
    detector: str | None = None,
    unit: str | None = None,
    follow: bool = False,
    resume: bool = False,
    restart: bool = False,
) -> Watch:
    """A verdict for each window of the files of readings, which are one record, in order.

    Parameters
    ----------
    readings, more
        Files, each of which may have been zeroed afresh; "-" is standard input.
    follow
        At the end of the last file, wait for more lines.
    resume, restart
        Continue the record that is stored in `folder`, or set it aside and start another. Either
        stores the record. Rows that it has had before give no verdicts.
    """
    files = [readings, *more] if isinstance(readings, str | Path) else [*readings, *more]
    if not files:
        raise InputError("Give at least one file of readings.")
    return Watch(StoredMonitor.open(folder), detector, files, unit, follow, resume, restart)


class Watch(Iterator[Verdict]):
    """The verdicts on a record's windows, as they come.

    Attributes
    ----------
    record
        The verdict on the whole record so far. After an error it is not "healthy".
    """

    def __init__(
        self,
        stored: StoredMonitor,
        detector: str | None,
        files: list[str | Path],
        unit: str | None,
        follow: bool,
        resume: bool,
        restart: bool,
    ) -> None:
        self.record: Verdict | None = None
        self._stored, self._pipeline = stored, stored.start(detector).pipeline
        judge, modes = self._pipeline.judge, np.empty((0, 0))
        if isinstance(judge, Detector):
            modes = judge.baseline.modes
        elif resume or restart:
            raise InputError("The classifier keeps no record. Use --detector likelihood.")
        start = self._pipeline.start()
        self._progress = Progress(start, NO_PIECES, None, False, stored.folder.basis, modes)
        self._store: RecordStore | None = None
        self._saved = time.monotonic()
        self._verdicts = self._watch(files, unit, follow, resume or restart, restart)

    @property
    def keeps_record(self) -> bool:
        """False for the classifier, which judges windows only."""
        return isinstance(self._pipeline.judge, Detector)

    def __next__(self) -> Verdict:
        verdict = next(self._verdicts)
        self.record = verdict.record
        return verdict

    def close(self) -> None:
        """Stop early. A stored record keeps all that has been judged."""
        self._verdicts.close()

    def _watch(
        self, files: list[str | Path], unit: str | None, follow: bool, keep: bool, restart: bool
    ) -> Generator[Verdict, None, None]:
        with ExitStack() as stack:
            try:
                if keep:
                    _check_present(files)
                    self._store = stack.enter_context(
                        RecordStore.open(self._stored.folder.path, restart)
                    )
                    self._take_up(self._store.load())
                    stack.callback(self._save)
                for number, file in enumerate(files, 1):
                    last = follow and number == len(files)
                    chunks = self._stored.chunks(file, unit, last, self._pipeline.front_end)
                    try:
                        for rows in new_rows(file, chunks, self._progress.judged):
                            yield from self._add(rows)
                    except InputError:
                        yield from self._report()
                        raise
                    yield from self._report()
            except Exception:
                if self.record and self.record.state != "damaged":
                    self.record = self.record.undecided(STOPPED)
                raise

    def _take_up(self, earlier: Progress | None) -> None:
        """Sums under another calibration or run are of no use. Damage and the rows are kept."""
        if earlier is None:
            return
        fresh = self._progress
        if earlier.run != fresh.run or not np.array_equal(earlier.modes, fresh.modes):
            state = replace(fresh.state, sources=earlier.state.sources)
            if earlier.modes.shape == fresh.modes.shape:
                relearnt = ~np.isclose(earlier.modes, fresh.modes).all(axis=1)
                state = replace(earlier.state.recalibrated(relearnt), pending=state.pending)
            if earlier.record and earlier.record.state == "damaged":
                state = replace(state, test=replace(state.test, basis=earlier.record))
            assert self._store
            end = self._store.write([], 2**62 if earlier.reported else earlier.log_bytes)
            earlier = replace(earlier, state=state, run=fresh.run, modes=fresh.modes, log_bytes=end)
        self._progress, self.record = earlier, earlier.record

    def _add(self, new: NewRows) -> Iterator[Verdict]:
        pipeline, progress = self._pipeline, self._progress
        state, closed = progress.state, list[Verdict]()
        if not new.continues or not len(state.pending.rows):
            state, closed = pipeline.step(state, pipeline.front_end.no_rows, last=True)
            state = pipeline.begin(state, new.source, new.first)
        elif state.sources[-1] != new.source:  # the same log under another name
            pending = replace(state.pending, first_row=new.first - len(state.pending.rows))
            state = replace(pipeline.begin(state, new.source), pending=pending)
        state, verdicts = pipeline.step(state, pipeline.front_end.rows(*new.columns))  # type: ignore[arg-type]
        verdicts = closed + verdicts
        self._progress = replace(
            progress,
            state=state,
            judged=np.concatenate([progress.judged, new.pieces]),
            record=verdicts[-1].record if verdicts else progress.record,
            reported=False,
            log_bytes=self._store.write(verdicts, progress.log_bytes) if self._store else 0,
        )
        yield from verdicts[len(closed) * progress.reported :]
        if time.monotonic() - self._saved > _SECONDS_BETWEEN_SAVES:
            self._save()

    def _report(self) -> Iterator[Verdict]:
        """Give the verdict on the open window, and leave it open."""
        pipeline, progress = self._pipeline, self._progress
        if progress.reported:
            return
        verdicts = pipeline.step(progress.state, pipeline.front_end.no_rows, last=True)[1]
        if self._store:
            self._store.write(verdicts, progress.log_bytes)
        record = verdicts[-1].record if verdicts else progress.record
        self._progress = replace(progress, record=record, reported=True)
        yield from verdicts
        self._save()

    def _save(self) -> None:
        if self._store:
            self._store.save(self._progress)
        self._saved = time.monotonic()


def _check_present(files: list[str | Path]) -> None:
    """A mistyped name must not set a record aside."""
    for file in files:
        with suppress(NotADirectoryError):  # a member of a .zip
            if str(file) != "-":
                Path(file).stat()
