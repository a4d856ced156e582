"""Judge a job from all of its logs. Neither the exit status nor any one file can be trusted."""

import re
from dataclasses import dataclass
from enum import Enum
from pathlib import Path

CONSOLE = ".console"  # what an interactive job printed instead of writing a .log

_ERROR = re.compile(r"^ *\*\*\*ERROR.*(?:\n {5,}\S.*)*", re.MULTILINE)
_LOG_ERROR = re.compile(r"^(?:Abaqus Error|Error|.*Detected lock file).*(?:\n[a-z].*)*", re.M)
_KILLED = re.compile(r"^(?:forrtl: |\*\*\* ABAQUS/\w+ rank \d+ (?:received|terminated)).*", re.M)
_SINGULAR = re.compile(r"NUMERICAL\s+SINGULARITY.*(?:\n {5,}\S.*)*")
_QUOTED = 5


class State(Enum):
    COMPLETED = "completed"
    FAILED = "failed"
    INPUT_ERROR = "was refused for errors in its input"
    UNFINISHED = "was stopped before it finished"
    NOT_RUN = "has not been run"


@dataclass(frozen=True)
class Outcome:
    """How a job ended, with the solver's own `messages` and its first warning of a singularity."""

    state: State
    messages: tuple[str, ...] = ()
    singularity: str = ""

    def __str__(self) -> str:
        return self.state.value + "".join(f"\n  {message}" for message in self.messages)


def read_log(path: Path) -> str:
    """A log's text, or none if it is missing. Dates come in any encoding; keywords are ASCII."""
    return path.read_text(encoding="ascii", errors="replace") if path.is_file() else ""


def judge(folder: str | Path, job: str) -> Outcome:
    """The outcome of the job with this name."""
    console, log, status, messages, data = (
        read_log(Path(folder, job + suffix)) for suffix in (CONSOLE, ".log", ".sta", ".msg", ".dat")
    )
    log += console
    if refused := _found(_ERROR, data):
        return Outcome(State.FAILED if status or messages else State.INPUT_ERROR, refused)
    errors = _found(_ERROR, messages) + _found(_LOG_ERROR, log)
    if errors or "exited with error" in log or "HAS NOT BEEN COMPLETED" in status:
        return Outcome(State.FAILED, errors or _tail(log))
    finished = re.search(r"^Abaqus JOB .* COMPLETED", log, re.MULTILINE)
    if Path(folder, f"{job}.lck").exists() or not (
        finished or (not log and "COMPLETED SUCCESSFULLY" in status)
    ):
        state = State.UNFINISHED if log or status or messages or data else State.NOT_RUN
        return Outcome(state, _found(_KILLED, log) or _tail(log))
    return Outcome(State.COMPLETED, singularity="".join(_found(_SINGULAR, messages)[:1]))


def _found(pattern: re.Pattern[str], text: str) -> tuple[str, ...]:
    return tuple(dict.fromkeys(" ".join(hit.split()) for hit in pattern.findall(text)))[:_QUOTED]


def _tail(log: str) -> tuple[str, ...]:
    return tuple(log.strip().splitlines()[-_QUOTED:])
