"""Jobs as folders named after their content, so that a finished one is never run again."""

import hashlib
import json
import re
import shlex
import shutil
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property, partial
from importlib.resources import files
from pathlib import Path
from zipfile import BadZipFile

import numpy as np

from strainwise.cluster import gather
from strainwise.errors import SolverError
from strainwise.files import replacing, write_text
from strainwise.processes import release_if_stale
from strainwise.progress import doing
from strainwise.solver.job_folders import Receipt, occupied

from .launcher import Launcher
from .logs import CONSOLE, Outcome, State, judge, read_log

NAME = "job"
MATRIX, RESULTS = f"{NAME}_STIF1.mtx", "results.npz"
_READ = ("python", "odb_reader.py", "request.json", RESULTS)
_VALUE = re.compile(r"(?<=, )-?\d\.\S*$", re.MULTILINE)
_ROUNDING = 1e-7


class JobsPending(SolverError):
    """A job has been written for another machine to run, and its results are needed to go on."""


@dataclass(frozen=True, eq=False)
class Job:
    """A `deck` to run, a `request` for the ODB reader, or both. A deck alone exports a matrix."""

    kind: str
    deck: str | None
    request: Mapping[str, object] | None = None

    @cached_property
    def name(self) -> str:
        content = f"{self.deck}{json.dumps(self.request)}".encode()
        return f"{self.kind}-{hashlib.sha256(content).hexdigest()[:12]}"

    @property
    def product(self) -> str:
        return MATRIX if self.request is None else RESULTS


@dataclass(frozen=True)
class Jobs:
    """Runs jobs in a `folder`. Without `submit` it only writes them, and collects their results."""

    folder: Path
    launcher: Launcher
    cpus: int = 1
    submit: bool = True

    @property
    def _analysis(self) -> tuple[str, ...]:
        settings = f"cpus={self.cpus}", "output_precision=full", "ask_delete=OFF", "interactive"
        return f"job={NAME}", f"input={NAME}.inp", *settings

    def write(self, job: Job) -> Path:
        """The job's folder, with all that another machine needs and a script that runs it."""
        folder, commands = self.folder / job.name, []
        if job.deck is not None:
            commands.append(f"{' '.join(self._analysis)} > {NAME}{CONSOLE} 2>&1")
            if not (folder / f"{NAME}.inp").is_file():
                write_text(folder / f"{NAME}.inp", job.deck)
        if job.request is not None:
            commands.append(" ".join(_READ))
            write_text(folder / "request.json", json.dumps({"odb": f"{NAME}.odb", **job.request}))
            write_text(folder / _READ[1], (files("strainwise_cae") / _READ[1]).read_text("utf-8"))
        command = shlex.join(self.launcher.command)
        shell = [f'if [ -n "$ABAQUS" ]; then set -- "$ABAQUS"; else set -- {command}; fi']
        shell += ['cd "$(dirname "$0")" || exit', *(f'"$@" {each}' for each in commands)]
        batch = ["@if not defined ABAQUS set ABAQUS=abaqus", 'cd /d "%~dp0"']
        batch += [f'call "%ABAQUS%" {each}' for each in commands]
        for name, lines, end in (
            ("run.sh", ["#!/bin/sh", *shell], "\n"),
            ("run.bat", batch, "\r\n"),
        ):
            with replacing(folder / name) as temporary:
                temporary.write_text("\n".join([*lines, ""]), encoding="utf-8", newline=end)
        return folder

    def finish(self, jobs: Iterable[Job]) -> list[Path]:
        """The folders of the jobs. Unfinished ones run side by side, as the licences allow."""
        receipts = []

        def unfinished() -> Iterator[Callable[[], None]]:
            for job in jobs:
                folder = self.folder / job.name
                if not self.submit and not folder.exists():
                    folder = self._written_before(job) or folder
                receipts.append(self._receipt(job, folder))
                if not receipts[-1].holds:
                    with doing(f"Abaqus job {job.name}"):
                        yield partial(self._complete, job, folder)

        gather(unfinished(), licensed=True, here=not self.submit)
        for receipt in receipts:
            receipt.confirm()
        return [receipt.folder for receipt in receipts]

    def _receipt(self, job: Job, folder: Path) -> Receipt:
        return Receipt(folder, [job.product], self.launcher.command)

    def _complete(self, job: Job, folder: Path) -> None:
        """Do what is left to do of a job."""
        receipt, product = self._receipt(job, folder), folder / job.product
        with occupied(folder):
            if receipt.holds:
                return
            release_if_stale(folder / f"{NAME}.lck")
            if receipt.is_foreign:
                _clear(folder)
            if receipt.is_foreign or receipt.is_signed:
                receipt.discard()
            if job.deck is not None:
                outcome = judge(folder, NAME)
                kept = product.is_file() or (job.request and (folder / f"{NAME}.odb").is_file())
                if outcome.state is not State.COMPLETED or not kept:
                    self._analyse(job, folder, outcome)
            if job.request is not None and not product.is_file():
                self._read(job, folder)
            if not product.is_file():
                raise SolverError(f"Abaqus completed the job in {folder}, but wrote no {MATRIX}.")
            receipt.sign()

    def _written_before(self, job: Job) -> Path | None:
        """Threads round differently from run to run, which must not orphan a job that is away."""
        request = {"odb": f"{NAME}.odb", **(job.request or {})}
        for path in self.folder.glob(f"{job.kind}-*/request.json") if job.deck else ():
            deck = path.with_name(f"{NAME}.inp")
            alike = path.read_text() == json.dumps(request) and deck.is_file()
            if alike and _same_but_for_rounding(deck.read_text("utf-8"), job.deck or ""):
                return path.parent
        return None

    def _analyse(self, job: Job, folder: Path, before: Outcome) -> None:
        if not self.submit:
            if before.state in (State.FAILED, State.INPUT_ERROR):
                raise SolverError(f"The Abaqus job in {folder} {before}")
            raise self._pending(job, folder)
        _clear(folder)
        self.write(job)
        self._receipt(job, folder).open()
        try:
            self.launcher.run(self._analysis, folder, folder / f"{NAME}{CONSOLE}")
            outcome = judge(folder, NAME)
        finally:  # all of its processes have ended, so a lock that is left is stale
            (folder / f"{NAME}.lck").unlink(missing_ok=True)
        if outcome.state is not State.COMPLETED:
            raise SolverError(f"The Abaqus job in {folder} {outcome}")

    def _read(self, job: Job, folder: Path) -> None:
        if not self.submit:
            raise self._pending(job, folder)
        self.write(job)
        self.launcher.run(_READ, folder, folder / "reader.console")
        if not (folder / RESULTS).is_file():
            said = "\n  ".join(read_log(folder / "reader.console").strip().splitlines()[-3:])
            raise SolverError(f"Abaqus could not read the output database for {folder}:\n  {said}")

    def _pending(self, job: Job, folder: Path) -> JobsPending:
        if folder.name == job.name:
            self.write(job)
        return JobsPending(
            f"The job in {folder} is waiting for Abaqus. Run its run.sh or run.bat where "
            "there is a licence, bring the folder back, and repeat this command."
        )


def _same_but_for_rounding(first: str, second: str) -> bool:
    """Whether two decks differ only in the last digits of their supports' and forces' values."""
    keywords = [deck.split("\n*") for deck in (first, second)]
    if len(keywords[0]) != len(keywords[1]):
        return False
    for pair in zip(*keywords, strict=True):
        if pair[0] == pair[1]:
            continue
        if (
            not pair[0].startswith(("BOUNDARY", "CLOAD"))
            or len({_VALUE.sub("", k) for k in pair}) > 1
        ):
            return False
        old, new = (np.array(_VALUE.findall(keyword), dtype=float) for keyword in pair)
        if np.abs(old - new).max() > _ROUNDING * np.abs(old).max():
            return False
    return True


def _clear(folder: Path) -> None:
    """Remove what an earlier attempt left, unless Abaqus may still be at work on it."""
    if (lock := folder / f"{NAME}.lck").exists():
        raise SolverError(
            f"{lock} says that Abaqus is still running this job. Wait for it or, if it was "
            "killed, delete that file. Then repeat the command."
        )
    for path in [*folder.glob(f"{NAME}[._]*"), folder / RESULTS]:
        shutil.rmtree(path) if path.is_dir() else path.unlink(missing_ok=True)


def read_results(folder: Path) -> dict[str, np.ndarray]:
    """What the ODB reader wrote. A damaged file is removed, so that the next run makes it anew."""
    try:
        with (folder / RESULTS).open("rb") as file:
            return dict(np.load(file))
    except (BadZipFile, EOFError, ValueError) as error:
        (folder / RESULTS).unlink()
        raise SolverError(
            f"{folder / RESULTS} was damaged ({error}). Repeat the command."
        ) from None
