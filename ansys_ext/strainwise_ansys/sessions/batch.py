"""Run a job with the MAPDL executable, or leave it for the user to run."""

import subprocess
import time
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from strainwise.cluster import raise_if_stopped
from strainwise.errors import SolverError
from strainwise.processes import release_if_stale, terminable, tethered

from ..jobs import Job
from .listing import check_listing, check_start, check_unlocked, read_listing
from .processes import end_children_in

_COMPLETED = "RUN COMPLETED"
_POLL = 0.5  # seconds


class JobPendingError(SolverError):
    """A job has been written, and its results are not there yet."""


def arguments(job: Job, cpus: int) -> list[str]:
    """Shared memory, since HBMAT cannot read the files of distributed processes."""
    files = ["-j", job.name, "-i", f"{job.name}.inp", "-o", f"{job.name}.out"]
    return ["-b", "nolist", "-smp", "-np", str(cpus), *files]


@dataclass(frozen=True)
class BatchRunner:
    """`time_limit` is in seconds."""

    executable: str
    cpus: int
    time_limit: float | None

    def run(self, job: Job, folder: Path) -> None:
        lock, listing, console = (
            folder / f"{job.name}.{end}" for end in ("lock", "out", "console")
        )
        release_if_stale(lock)
        check_unlocked(lock)
        for name in (*job.results, listing.name):
            (folder / name).unlink(missing_ok=True)
        status = self._execute([self.executable, *arguments(job, self.cpus)], folder, console, lock)
        check_start(console)
        if status or _COMPLETED not in read_listing(listing):
            check_listing(listing)
            raise SolverError(
                f"MAPDL ended early, with exit status {status}. See {listing} and {console.name}. "
                "Run again to resume from the finished jobs."
            )

    def _execute(self, command: list[str], folder: Path, console: Path, lock: Path) -> int:
        with console.open("wb") as output, terminable():
            try:
                process = subprocess.Popen(
                    command, cwd=folder, stdin=subprocess.DEVNULL, stdout=output, stderr=output
                )
            except OSError as error:
                raise SolverError(f"{command[0]} cannot be started: {error.strerror}.") from None
            try:
                with tethered(process.pid, lock):
                    return self._watch(process, folder)
            finally:
                end_children_in(folder)
                lock.unlink(missing_ok=True)

    def _watch(self, process: subprocess.Popen[bytes], folder: Path) -> int:
        start = time.monotonic()
        while self.time_limit is None or time.monotonic() - start < self.time_limit:
            with suppress(subprocess.TimeoutExpired):
                return process.wait(_POLL)
            raise_if_stopped()
        raise SolverError(
            f"MAPDL was stopped after {self.time_limit:g} s in {folder}. "
            "Raise time_limit under [solver]."
        )

    def close(self) -> None:
        """Nothing outlives a job."""


@dataclass(frozen=True)
class Collector:
    """Takes the results of jobs that the user has run."""

    cpus: int

    def run(self, job: Job, folder: Path) -> None:
        listing = folder / f"{job.name}.out"
        if _COMPLETED not in read_listing(listing):
            check_listing(listing)
            raise JobPendingError(
                f"A job waits in {folder}. Run it there with\n"
                f"  mapdl {' '.join(arguments(job, self.cpus))}\n"
                f"keep {', '.join([listing.name, *job.results])} in that folder, and run "
                "strainwise again."
            )

    def close(self) -> None:
        """Nothing was started."""
