"""Start the ``abaqus`` command, watch it, and end it with all that it started."""

import logging
import os
import shutil
import signal
import subprocess
import sys
import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from strainwise.cluster import raise_if_stopped
from strainwise.errors import SolverError
from strainwise.processes import terminable, tethered

from .logs import read_log

_log = logging.getLogger("strainwise.abaqus")
_POLL, _GRACE = 0.5, 10.0  # seconds
_PYTHON_SETTINGS = ("PYTHONPATH", "PYTHONHOME", "PYTHONIOENCODING")  # Abaqus has its own Python


@dataclass(frozen=True)
class Launcher:
    """`time_limit` and `licence_wait` are in seconds. Time in the queue counts only as a wait."""

    command: tuple[str, ...]
    time_limit: float | None = None
    licence_wait: float | None = None

    def run(self, arguments: Sequence[str], folder: Path, console: Path) -> int:
        """Run in `folder`, so that no path stands on the command line. Returns the exit status."""
        program = shutil.which(self.command[0])  # finds abaqus.bat, which Windows would not
        if program is None:
            raise SolverError(
                f"The Abaqus command '{self.command[0]}' was not found. Put it on the PATH, or "
                'give command = "PATH/TO/abaqus" under [solver].'
            )
        environment = {k: v for k, v in os.environ.items() if k not in _PYTHON_SETTINGS}
        with console.open("wb") as output, terminable():
            try:
                process = subprocess.Popen(
                    [Path(program).absolute(), *self.command[1:], *arguments],
                    cwd=folder,
                    env=environment,
                    stdin=subprocess.DEVNULL,  # a prompt then fails instead of hanging
                    stdout=output,
                    stderr=subprocess.STDOUT,
                    start_new_session=True,
                )
            except OSError as error:
                raise SolverError(f"{program} cannot be started: {error.strerror}.") from None
            try:
                with tethered(process.pid, console.with_suffix(".lck")):
                    return self._watch(process, console)
            except BaseException:
                _end(process)
                raise

    def _watch(self, process: subprocess.Popen[bytes], console: Path) -> int:
        running, waiting, last = 0.0, 0.0, time.monotonic()
        while True:
            with suppress(subprocess.TimeoutExpired):
                return process.wait(_POLL)
            raise_if_stopped()
            passed, last = time.monotonic() - last, time.monotonic()
            if not _is_queued(read_log(console)):
                running += passed
            elif (waiting := waiting + passed) == passed:
                _log.warning("Abaqus is waiting for a licence.")
            if self.time_limit is not None and running > self.time_limit:
                raise SolverError(
                    f"Abaqus was stopped after {self.time_limit:g} s in {console.parent}. "
                    "Raise time_limit under [solver]."
                )
            if self.licence_wait is not None and waiting > self.licence_wait:
                raise SolverError(
                    f"Abaqus got no licence within {self.licence_wait:g} s. Run again later, or "
                    "raise licence_wait under [solver]."
                )


def _is_queued(console: str) -> bool:
    text = console.lower()
    queued = max(text.rfind("request queued"), text.rfind("time in queue"))
    return queued > text.rfind("checked out")


def _end(process: subprocess.Popen[bytes]) -> None:
    if sys.platform == "win32":
        subprocess.run(["taskkill", "/T", "/F", "/PID", str(process.pid)], capture_output=True)
    else:
        for request in (signal.SIGTERM, signal.SIGKILL):
            with suppress(ProcessLookupError, PermissionError, subprocess.TimeoutExpired):
                os.killpg(process.pid, request)
                process.wait(_GRACE)
    process.wait()
