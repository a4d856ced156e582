"""End the MAPDL processes that we started, whatever ends the run."""

from contextlib import suppress
from pathlib import Path

import psutil

from strainwise.processes import end_family


def children_in(folder: Path) -> list[psutil.Process]:
    """This process's own children that work in `folder`."""
    found = []
    for child in psutil.Process().children():
        with suppress(psutil.Error):
            if Path(child.cwd()) == folder.resolve():
                found.append(child)
    return found


def end_children_in(folder: Path) -> None:
    """End them, with all that they started."""
    for child in children_in(folder):
        end_family(child)
