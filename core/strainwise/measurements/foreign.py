"""Loggers' formats that are recognised but not read, and how to export from each."""

import re
from pathlib import Path

from ..errors import InputError

_AS_TEXT = "with a time column, and the name and unit of each channel"
_DEWESOFT = f"a Dewesoft data file. In DewesoftX, export it as Text/CSV, {_AS_TEXT}"
_DEWESOFT_SUFFIXES = (".d7d", ".d7z", ".dxd", ".dxz")
_BY_OPENING = {
    r"MULTI_STREAM_FILE": _DEWESOFT,
    r"\|CF,\d|\|imc3,": f"an imc data file. In imc FAMOS, export it as ASCII or CSV, {_AS_TEXT}",
    r"\s* {4}-1 *\n +\d+b?\s": (
        "a Universal File (UFF, such as UFF58). In the program that wrote it, export the time "
        f"histories as CSV, {_AS_TEXT}"
    ),
}


def refuse_by_suffix(path: Path) -> None:
    """Dewesoft's packed files have no opening of their own, so the suffix decides."""
    if path.suffix.lower() in _DEWESOFT_SUFFIXES:
        raise _refusal(str(path), _DEWESOFT)


def refuse_by_opening(name: str, text: str) -> None:
    for opening, advice in _BY_OPENING.items():
        if re.match(opening, text[:1000]):
            raise _refusal(name, advice)


def _refusal(name: str, advice: str) -> InputError:
    return InputError(f"{name}: this format cannot be read. It is {advice}.")
