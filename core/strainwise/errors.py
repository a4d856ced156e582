"""The errors that users meet. The command line prints them without a traceback."""

from collections.abc import Iterable
from difflib import get_close_matches


class StrainwiseError(Exception):
    """Base of the errors that strainwise raises on purpose."""

    exit_status = 1


class InputError(StrainwiseError, ValueError):
    """A file, name or value that the user gave cannot be used."""

    exit_status = 2


class SolverError(StrainwiseError):
    """The solver failed on a model that was read without fault."""

    exit_status = 3


def suggest(name: str, known: Iterable[str]) -> str:
    """A sentence that offers the known name nearest to `name`, or lists the first few."""
    spelled = {entry.upper(): entry for entry in known}
    if nearest := get_close_matches(name.upper(), spelled, n=1):
        return f"Did you mean '{spelled[nearest[0]]}'?"
    if not spelled:
        return "There are none."
    return f"Choose from: {', '.join(list(spelled.values())[:12])}{', ...' * (len(spelled) > 12)}."
