"""Write files whole or not at all."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from .errors import InputError


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """A temporary path beside `path` that takes its place if the block succeeds."""
    path.parent.mkdir(parents=True, exist_ok=True)
    temporary = path.with_name(f".{os.getpid()}.partial-{path.name}")
    try:
        yield temporary
        temporary.replace(path)
    finally:
        temporary.unlink(missing_ok=True)


def write_text(path: Path, text: str) -> None:
    with replacing(path) as temporary:
        temporary.write_text(text, encoding="utf-8")


def inert(text: str) -> str:
    """Text for a table's cell that a spreadsheet will not take for a formula."""
    return "'" + text if text[:1] in tuple("=+-@\t\r") else text


def spare(target: str | Path | None, *others: str | Path) -> None:
    """Refuse to write `target` if it is a folder or one of the `others`."""
    if target is None:
        return
    path = Path(target)
    if path.is_dir():
        raise InputError(f"{target} is a folder. Give the name of a file.")
    for other in map(Path, others):
        if path.resolve() == other.resolve() or (
            path.exists() and other.exists() and path.samefile(other)
        ):
            raise InputError(f"{target} is in use and would be lost. Choose another name.")
