"""The record of a campaign, stored in its run folder apart from all that a rerun rebuilds."""

from __future__ import annotations

import json
import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from itertools import count
from pathlib import Path
from typing import IO

from filelock import FileLock, Timeout

from ..channels.repeats import PRINT_BYTES
from ..detection import Verdict
from ..errors import InputError
from ..files import replacing
from .packing import packed, unpacked
from .record_progress import Progress
from .stored import damaged, load_arrays, reading, save_sealed

_RECORD, _EARLIER, _LOCK = "record", "earlier-records", ".record.lock"
_STATE, _LOG, _PRINTS = "state.npz", "verdicts.jsonl", "rows.bin"
_RESTART = "Use --restart, which keeps the record under another name, and give all its files again."


@contextmanager
def record_lock(run: Path) -> Iterator[None]:
    """Keep other monitors from the record of the folder `run`."""
    try:
        lock = FileLock(run / _LOCK, timeout=0).acquire()
    except Timeout:
        raise InputError(
            f"Another monitor is adding to the record in {run}. Wait for it to end."
        ) from None
    with lock:
        yield


def set_record_aside(run: Path) -> None:
    if (run / _RECORD).exists():
        names = (run / _EARLIER / f"{number:04}" for number in count(1))
        (run / _EARLIER).mkdir(exist_ok=True)
        (run / _RECORD).rename(next(name for name in names if not name.exists()))


def load_progress(run: Path) -> Progress | None:
    """That of the record which is stored in the folder `run`, if there is one."""
    state, prints = run / _RECORD / _STATE, run / _RECORD / _PRINTS
    if not state.exists() and not _size(prints) and not _size(run / _RECORD / _LOG):
        return None
    with reading(state, _RESTART):
        progress = unpacked(Progress, load_arrays(state, _RESTART))
    if _size(prints) < PRINT_BYTES * progress.judged.count:
        raise damaged(prints, _RESTART)
    return progress


def record_is_damaged(run: Path) -> bool:
    """Whether a record that can be read is stored in `run`, and has found damage."""
    with suppress(InputError):
        return bool((progress := load_progress(run)) and progress.damage)
    return False


def _size(path: Path) -> int:
    return path.stat().st_size if path.exists() else 0


@dataclass(frozen=True, eq=False)
class RecordStore:
    """The `log` of verdicts and the rows' `prints` only grow, and the state says how much of each
    is valid. It is replaced whole, so all three describe the same rows after a kill."""

    folder: Path
    log: IO[bytes]
    prints: IO[bytes]

    @classmethod
    @contextmanager
    def open(cls, run: Path) -> Iterator[RecordStore]:
        """That of the folder `run`, whose record must be locked."""
        folder = run / _RECORD
        folder.mkdir(exist_ok=True)
        (folder / _PRINTS).touch()
        try:
            with (folder / _LOG).open("ab") as log, (folder / _PRINTS).open("r+b") as prints:
                yield cls(folder, log, prints)
        except OSError as error:  # a full disk names no file
            raise OSError(error.errno, error.strerror, error.filename or str(folder)) from error

    def write(self, verdicts: Sequence[Verdict], at: int) -> int:
        """Let the log go on with these `verdicts` from its byte `at`. Returns its new end."""
        self.log.truncate(min(at, self.log.seek(0, os.SEEK_END)))
        self.log.write("".join(json.dumps(each.as_json()) + "\n" for each in verdicts).encode())
        self.log.flush()
        return self.log.seek(0, os.SEEK_END)

    def save(self, progress: Progress) -> None:
        """The log then ends with the open window, which a later call may judge again."""
        self.write(progress.open_verdicts, progress.log_bytes)
        for file in (self.log, self.prints):
            os.fsync(file.fileno())
        with replacing(self.folder / _STATE, durable=True) as temporary:
            save_sealed(temporary, packed(progress))
