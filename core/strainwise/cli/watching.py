"""Print a record's verdicts as they come, and end truthfully whatever stops them."""

from __future__ import annotations

import json
import signal
import sys
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from threading import current_thread, main_thread
from typing import TYPE_CHECKING, NoReturn

from ..detection import Verdict
from ..detection.verdict import STOPPED
from ..errors import InputError, StrainwiseError
from ..report.wording import verdict_words
from ..workflow.monitoring import INTERRUPTED, NO_RECORD, Watch
from ..workflow.record_progress import NO_NEW_ROWS
from .common import for_user

if TYPE_CHECKING:
    from ..report.verdicts import RecordPage

_DAMAGED_STATUS = 4
_SIGNAL_STATUS = 128  # plus the signal's number, as a shell reports it


class _Terminated(KeyboardInterrupt):
    """SIGTERM, which ends a watch as Ctrl-C does."""


@dataclass
class Printer:
    """Prints verdicts as JSON or in words, `with_files` named, and at once if they are `live`."""

    as_json: bool
    with_files: bool
    live: bool
    windows: int = 0
    undecided: int = 0
    latest: Verdict | None = None

    def window(self, verdict: Verdict) -> None:
        self.windows += 1
        self.undecided += verdict.state == "undecided"
        self.latest = verdict.record
        if self.as_json:
            line = json.dumps(verdict.as_json())
        else:
            file = f"{verdict.file}, " * self.with_files
            line = f"{file}row {verdict.row}: {verdict_words(verdict)}"
        print(line, flush=self.live)

    def record(self, record: Verdict, ending: str) -> None:
        """In JSON, a line without rows tells of a record that the last window's line does not."""
        latest = self.latest and (self.latest.state, self.latest.reason)
        if self.as_json and latest != (record.state, record.reason):
            print(json.dumps(Verdict(0, "undecided", ending, record=record).as_json()))
        unjudged = f"; {self.undecided} of {self.windows} windows were undecided"
        words = verdict_words(record) + unjudged * bool(self.undecided)
        print(f"whole record: {words}", file=sys.stderr if self.as_json else sys.stdout)


def show_watch(
    watch: Watch, printer: Printer, page: RecordPage | None, exit_on_damage: bool
) -> int:
    """Print the verdicts and write their page. Returns the exit status."""
    status, ending, message = 0, NO_NEW_ROWS, None
    try:
        with _ending_on_sigterm(), closing(watch):
            _show_windows(watch, printer, page, exit_on_damage)
    except KeyboardInterrupt as stop:
        number = signal.SIGTERM if isinstance(stop, _Terminated) else signal.SIGINT
        status, ending = _SIGNAL_STATUS + number, INTERRUPTED
    except BrokenPipeError:
        raise
    except (StrainwiseError, OSError) as error:
        shown = for_user(error)
        status, ending, message = shown.exit_status, STOPPED, str(shown)
    try:
        if page:
            page.write(watch.record, message)
    finally:
        if watch.record:
            printer.record(watch.record, ending)
        if message:
            print(f"error: {message}", file=sys.stderr)
    return _DAMAGED_STATUS if exit_on_damage and _damaged(watch) else status


def _show_windows(
    watch: Watch, printer: Printer, page: RecordPage | None, exit_on_damage: bool
) -> None:
    """Damage that is known already ends a live watch at once, but lets finished files be judged."""
    if exit_on_damage and not watch.keeps_record:
        raise InputError(NO_RECORD)
    known = _damaged(watch)
    if exit_on_damage and known and printer.live:
        return
    try:
        for verdict in watch:
            _show(verdict, printer, page)
            if exit_on_damage and not known and _damaged(watch):
                return
    except KeyboardInterrupt:
        for verdict in watch.interrupt():
            _show(verdict, printer, page)
        raise
    if not printer.windows:
        print("All of these rows were judged before.", file=sys.stderr)


def _show(verdict: Verdict, printer: Printer, page: RecordPage | None) -> None:
    if page:
        page.add(verdict)
    printer.window(verdict)


def _damaged(watch: Watch) -> bool:
    return watch.record is not None and watch.record.state == "damaged"


@contextmanager
def _ending_on_sigterm() -> Iterator[None]:
    def terminate(*_: object) -> NoReturn:
        raise _Terminated

    if current_thread() is not main_thread():  # only that one may handle signals
        yield
        return
    earlier = signal.signal(signal.SIGTERM, terminate)
    try:
        yield
    finally:
        signal.signal(signal.SIGTERM, earlier)
