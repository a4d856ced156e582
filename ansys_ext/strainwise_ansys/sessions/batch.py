"""Run a job with the MAPDL executable, or leave it for the user to run."""

import subprocess
from dataclasses import dataclass
from pathlib import Path

from strainwise.errors import SolverError

from ..jobs import Job
from .listing import check_listing, check_start, check_unlocked, read_listing
from .processes import end_children_in, interrupt_on_termination

_COMPLETED = "RUN COMPLETED"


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
        restore = interrupt_on_termination()
        try:
            with console.open("wb") as output:
                streams = {"stdin": subprocess.DEVNULL, "stdout": output, "stderr": output}
                process = subprocess.Popen(command, cwd=folder, **streams)  # type: ignore[call-overload]
                return process.wait(self.time_limit)
        except OSError as error:
            raise SolverError(f"{command[0]} cannot be started: {error.strerror}.") from None
        except subprocess.TimeoutExpired:
            raise SolverError(
                f"MAPDL was stopped after {self.time_limit:g} s in {folder}. "
                "Raise time_limit under [solver]."
            ) from None
        finally:
            end_children_in(folder)
            lock.unlink(missing_ok=True)
            restore()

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
