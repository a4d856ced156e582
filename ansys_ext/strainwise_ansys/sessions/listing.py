"""Find in MAPDL's output the failures that PyMAPDL does not raise."""

import re
from pathlib import Path

from strainwise.errors import InputError, SolverError

from ..apdl.vocabulary import HARMLESS, spelled_out

_MESSAGE = re.compile(r"\*\*\* (ERROR|FATAL|WARNING) \*\*\*.*\n((?:.*\S.*\n?)*)")
_IGNORED = re.compile(r"(\S+) is not a recognized")
_SINGULAR = re.compile(r"pivot|rigid body motion|insufficiently constrained", re.IGNORECASE)
_LICENCE = re.compile(r"LICENSE MANAGER ERROR.*|licen[cs]e.*not available.*", re.IGNORECASE)


def read_listing(path: Path) -> str:
    return path.read_text(encoding="latin-1") if path.is_file() else ""


def check_start(path: Path) -> None:
    if found := _LICENCE.search(read_listing(path)):
        raise SolverError(
            f"MAPDL got no licence: {found[0].strip()}\nCheck the licence server, or run again "
            f"when one is free. Finished jobs are kept. MAPDL's output is in {path}."
        )


def check_unlocked(lock: Path) -> None:
    if lock.exists():
        raise SolverError(
            f"The lock file {lock} keeps MAPDL from starting. If no other run uses that folder, "
            "delete the file and run again."
        )


def check_listing(path: Path, linear: bool = True) -> None:
    """Raise for an error, an ignored command, or a singular matrix in a `linear` job."""
    check_start(path)
    for kind, lines in _MESSAGE.findall(read_listing(path)):
        message, singular = " ".join(lines.split()), _SINGULAR.search(lines)
        ignored = _IGNORED.search(message)
        if singular and linear:
            raise InputError(
                f"MAPDL finds the model under-constrained: {message}\n"
                f"Add a support or a tie there. The listing is {path}."
            )
        if kind != "WARNING" or (ignored and spelled_out(ignored[1].upper()) not in HARMLESS):
            raise SolverError(
                f"MAPDL failed: {message}\nThe listing is {path}, and the input lies beside it. "
                "Finished jobs are kept for the next run."
            )
