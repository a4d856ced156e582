"""Numbers, names and lists as APDL text."""

import re
from collections.abc import Iterable, Iterator

from strainwise.arrays import Ints


def line(name: str, *fields: object) -> str:
    """One command. Real numbers keep 15 digits."""
    return ",".join(
        [name, *(f"{f + 0.0:.15g}" if isinstance(f, float) else str(f) for f in fields)]
    )


def plain(text: str) -> str:
    """A user's name without whatever could end a comment or start a command."""
    return re.sub(r"[^\w .+()/:-]", "_", text)[:200]


def rows(numbers: Iterable[int], per_line: int) -> Iterator[str]:
    cells = [f"{number:10d}" for number in numbers]
    return ("".join(cells[at : at + per_line]) for at in range(0, len(cells), per_line))


def component(name: str, kind: str, labels: Ints, comment: str = "") -> Iterator[str]:
    yield f"CMBLOCK,{name},{kind},{len(labels)}  {comment}".rstrip()
    yield "(8i10)"
    yield from rows(sorted(labels.tolist()), 8)
