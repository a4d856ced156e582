"""The record of a campaign, stored in its run folder apart from all that a rerun rebuilds."""

from __future__ import annotations

import json
import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import count
from pathlib import Path
from typing import BinaryIO

from filelock import FileLock, Timeout

from ..arrays import Floats, Ints
from ..detection import MonitorState, Verdict
from ..errors import InputError
from ..files import replacing
from .packing import packed, unpacked
from .stored import load_arrays, save_sealed

RECORD, _EARLIER = "record", "earlier-records"
_STATE, _LOG = "state.npz", "verdicts.jsonl"
_RESTART = "Use --restart, which keeps it under another name, and give all the files again."


@dataclass(frozen=True, eq=False)
class Progress:
    """How far a record has come.

    Attributes
    ----------
    state
        With the last window still open, in case its file grows.
    judged
        The pieces of the rows so far.
    record
        The record's verdict when it was last given, with that window.
    reported
        Whether that window's verdict has been given.
    run, modes
        The basis of the run, and the modes of the calibration, that the state's sums are for.
    log_bytes
        Of the log's verdicts on closed windows.
    """

    state: MonitorState
    judged: Ints
    record: Verdict | None
    reported: bool
    run: str
    modes: Floats
    log_bytes: int = 0


@dataclass(frozen=True, eq=False)
class RecordStore:
    """The state is replaced whole, and says how much of the log is valid. So whenever a monitor is
    killed, the two describe the same rows."""

    folder: Path
    log: BinaryIO

    @classmethod
    @contextmanager
    def open(cls, run: Path, restart: bool) -> Iterator[RecordStore]:
        """Lock the record of the folder `run`. With `restart`, set the old one aside."""
        folder = run / RECORD
        try:
            lock = FileLock(run / ".record.lock", timeout=0).acquire()
        except Timeout:
            raise InputError(
                f"Another monitor is adding to the record in {run}. Wait for it to end."
            ) from None
        with lock:
            if restart and folder.exists():
                names = (run / _EARLIER / f"{number:04}" for number in count(1))
                (run / _EARLIER).mkdir(exist_ok=True)
                folder.rename(next(name for name in names if not name.exists()))
            folder.mkdir(exist_ok=True)
            with (folder / _LOG).open("ab") as log:
                yield cls(folder, log)

    def load(self) -> Progress | None:
        path = self.folder / _STATE
        return unpacked(Progress, load_arrays(path, _RESTART)) if path.exists() else None

    def write(self, verdicts: list[Verdict], at: int) -> int:
        """Let the log go on with these `verdicts` from its byte `at`. Returns its new end."""
        self.log.truncate(min(at, self.log.seek(0, os.SEEK_END)))
        self.log.write("".join(json.dumps(each.as_json()) + "\n" for each in verdicts).encode())
        self.log.flush()
        return self.log.seek(0, os.SEEK_END)

    def save(self, progress: Progress) -> None:
        os.fsync(self.log.fileno())
        with replacing(self.folder / _STATE, durable=True) as temporary:
            save_sealed(temporary, packed(progress))
