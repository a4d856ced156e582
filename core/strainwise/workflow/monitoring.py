"""Judge a record of one or many files, and carry it from call to call."""

from __future__ import annotations

import time
from collections import deque
from collections.abc import Generator, Iterable, Iterator, Sequence
from contextlib import ExitStack, suppress
from dataclasses import dataclass, replace
from itertools import chain, islice
from pathlib import Path
from typing import IO

from ..channels.repeats import RepeatFilter
from ..detection import Detector, Monitor, Verdict
from ..detection.verdict import STOPPED
from ..errors import InputError
from ..measurements import Chunk
from ..measurements.streams import archive_of
from .new_rows import NewRows, new_rows, temporary_prints
from .record_progress import Progress
from .record_store import RecordStore, load_progress, record_lock, set_record_aside
from .stored_monitor import StoredMonitor

INTERRUPTED = "interrupted"
NO_RECORD = "The classifier keeps no record. Use --detector likelihood."
_SECONDS_BETWEEN_SAVES = 10.0  # the work that a kill makes the next call do again


def load_monitor(folder: str | Path, detector: str | None = None) -> Monitor:
    """The monitor of a run, ready to be fed arrays of readings."""
    return StoredMonitor.open(folder).start(detector)


def monitor(
    folder: str | Path,
    readings: str | Path | Sequence[str | Path],
    *more: str | Path,
    detector: str | None = None,
    unit: str | None = None,
    follow: bool = False,
    resume: bool = False,
    restart: bool = False,
) -> Watch:
    """A verdict for each window of the files of readings, which are one record, in order.

    Rows that the record has had before give no verdicts.

    Parameters
    ----------
    readings, more
        Files, each of which may have been zeroed afresh; "-" is standard input.
    follow
        At the end of the last file, wait for more lines.
    resume, restart
        Continue the record that is stored in `folder`, or set it aside and start another. Either
        stores the record, and keeps it locked until the verdicts end or are closed.
    """
    names = [readings, *more] if isinstance(readings, str | Path) else [*readings, *more]
    if not names:
        raise InputError("Give at least one file of readings.")
    files = [_File(name, unit) for name in names[:-1]] + [_File(names[-1], unit, follow)]
    return Watch(StoredMonitor.open(folder), detector, files, resume or restart, restart)


@dataclass(frozen=True)
class _File:
    path: str | Path
    unit: str | None
    follow: bool = False

    @property
    def name(self) -> str:
        return Path(self.path).name

    @property
    def present(self) -> bool:
        path = Path(self.path)
        return str(path) == "-" or path.exists() or bool(archive_of(path))

    @property
    def piped(self) -> bool:
        """Whether its rows can be read only once."""
        return str(self.path) == "-" or Path(self.path).is_fifo()


class Watch(Iterator[Verdict]):
    """The verdicts on a record's windows, as they come.

    Attributes
    ----------
    record
        The verdict on the whole record so far, also where all rows had been judged before. After
        an error, or an interruption before the files' end, it is not "healthy".
    """

    def __init__(
        self,
        stored: StoredMonitor,
        detector: str | None,
        files: list[_File],
        keep: bool,
        restart: bool,
    ) -> None:
        self._stored, self._pipeline = stored, stored.start(detector).pipeline
        if keep and not self.keeps_record:
            raise InputError(NO_RECORD)
        self.record: Verdict | None = None
        self._progress = Progress.start(self._pipeline, stored.folder.basis)
        self._store: RecordStore | None = None
        self._saved = time.monotonic()
        self._ready = deque[Verdict]()
        self._steps = self._watch(files, keep, restart)
        next(self._steps)  # as far as the stored record's verdict

    @property
    def keeps_record(self) -> bool:
        """False for the classifier, which judges windows only."""
        return isinstance(self._pipeline.judge, Detector)

    def __next__(self) -> Verdict:
        while not self._ready:
            self._ready.extend(next(self._steps))
        verdict = self._ready.popleft()
        self.record = verdict.record
        return verdict

    def close(self) -> None:
        """Stop early. A stored record keeps all that has been judged."""
        self._steps.close()
        self._ready.clear()

    def interrupt(self) -> list[Verdict]:
        """As `close`, but returns the verdicts on the rows that were read and have had none."""
        with suppress(KeyboardInterrupt):
            self._ready.extend(self._steps.throw(KeyboardInterrupt()))
        verdicts = list(self._ready)
        self.close()
        return verdicts

    def _watch(
        self, files: list[_File], keep: bool, restart: bool
    ) -> Generator[list[Verdict], None, None]:
        run, file, doubt = self._stored.folder.path, files[0], None
        try:
            with ExitStack() as stack:
                if keep:
                    stack.enter_context(record_lock(run))
                if keep and not restart:
                    self._take_up(stack)
                yield []
                readers: list[Iterable[Chunk]] = list(map(self._chunks, files))
                if restart:
                    readers[0] = _tried(files, iter(readers[0]))
                    set_record_aside(run)
                    self._take_up(stack)
                store = self._store
                prints = store.prints if store else stack.enter_context(temporary_prints())
                for file, chunks in zip(files, readers, strict=True):
                    yield from self._judge(file, chunks, prints, keep or file is not files[-1])
        except Exception:
            doubt = STOPPED
            raise
        except BaseException:  # only an interruption ends a live record
            doubt = None if file.follow or file.piped else INTERRUPTED
            raise
        finally:
            self._conclude(doubt)

    def _chunks(self, file: _File) -> Iterator[Chunk]:
        return self._stored.chunks(file.path, file.unit, file.follow, self._pipeline.front_end)

    def _take_up(self, stack: ExitStack) -> None:
        """Go on with the stored record, and store it again when the `stack` closes."""
        run, fresh = self._stored.folder.path, self._progress
        progress = load_progress(run) or fresh
        self._store = store = stack.enter_context(RecordStore.open(run))
        if not progress.fits(fresh):
            end = store.write(progress.open_verdicts, progress.log_bytes)
            progress = replace(progress.under(fresh), log_bytes=end)
        self._progress = progress
        self._save()
        stack.callback(self._save)
        self._conclude(None)

    def _judge(
        self, file: _File, chunks: Iterable[Chunk], prints: IO[bytes], remember: bool
    ) -> Iterator[list[Verdict]]:
        """The verdicts on one file. Its rows are added to the `prints` if they may come again."""
        try:
            for new in new_rows(file.name, chunks, RepeatFilter(self._progress.judged, prints)):
                yield self._add(new, prints if remember else None, file.piped)
        except (InputError, KeyboardInterrupt) as error:
            if isinstance(error, InputError) and file.present:
                self._progress = replace(self._progress, unfinished=file.name)
            yield self._report()
            raise
        if self._progress.unfinished == file.name:
            self._progress = replace(self._progress, unfinished=None)
        yield self._report()

    def _add(self, new: NewRows, prints: IO[bytes] | None, piped: bool) -> list[Verdict]:
        before = self._progress
        progress, verdicts, to_give = before.add(self._pipeline, new)
        if prints:
            progress = replace(progress, judged=before.judged.add(prints, new.prints, new.stretch))
        if self._store:
            progress = replace(progress, log_bytes=self._store.write(verdicts, before.log_bytes))
        self._advance(progress, piped or time.monotonic() - self._saved > _SECONDS_BETWEEN_SAVES)
        return to_give

    def _report(self) -> list[Verdict]:
        """The verdicts on the open windows, unless those have been given."""
        step = self._progress.report(self._pipeline)
        self._advance(step.progress, save=bool(step.to_give))
        return step.to_give

    def _advance(self, progress: Progress, save: bool) -> None:
        """Damage is stored before anybody hears of it."""
        found = progress.damage and not self._progress.damage
        self._progress = progress
        if save or found:
            self._save()

    def _save(self) -> None:
        if self._store:
            self._progress = self._progress.with_open_windows(self._pipeline)
            self._store.save(self._progress)
        self._saved = time.monotonic()

    def _conclude(self, doubt: str | None) -> None:
        progress = self._progress
        self.record = record = progress.record
        if (doubt or progress.unfinished) and record and not progress.damage:
            self.record = record.undecided(doubt or STOPPED)


def _tried(files: list[_File], chunks: Iterator[Chunk]) -> Iterator[Chunk]:
    """The first file's `chunks`, once it is plain that no name was mistyped."""
    for file in files:
        if not file.present:
            raise InputError(f"{file.path}: there is no such file. The stored record is unchanged.")
    return chain(list(islice(chunks, 1)), chunks)
