"""End the MAPDL processes that we started, whatever ends the run."""

import signal
import threading
from collections.abc import Callable
from contextlib import suppress
from importlib import import_module
from pathlib import Path

_GRACE = 5.0  # seconds


def end_children_in(folder: Path) -> None:
    """End this process's own children that work in `folder`, with all that they started."""
    psutil, family = import_module("psutil"), []
    for child in psutil.Process().children():
        with suppress(psutil.Error):
            if Path(child.cwd()) == folder.resolve():
                family += [child, *child.children(recursive=True)]
    for request in ("terminate", "kill"):
        for process in family:
            with suppress(psutil.Error):
                getattr(process, request)()
        family = psutil.wait_procs(family, timeout=_GRACE)[1]


def interrupt_on_termination() -> Callable[[], None]:
    """Take SIGTERM as an interrupt, so that we still clean up. Returns the way to undo that."""

    def switch(old: object, new: signal.Handlers | Callable) -> None:
        in_main = threading.current_thread() is threading.main_thread()
        if in_main and signal.getsignal(signal.SIGTERM) == old:
            signal.signal(signal.SIGTERM, new)

    switch(signal.SIG_DFL, signal.default_int_handler)
    return lambda: switch(signal.default_int_handler, signal.SIG_DFL)
