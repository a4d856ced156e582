"""End the MAPDL processes that we started, whatever ends the run."""

from contextlib import suppress
from pathlib import Path

import psutil

from strainwise.processes import end_family


def end_children_in(folder: Path) -> None:
    """End this process's own children that work in `folder`, with all that they started."""
    for child in psutil.Process().children():
        with suppress(psutil.Error):
            if Path(child.cwd()) == folder.resolve():
                end_family(child)
