"""The workers behind a campaign."""

import os
import signal
import threading
import time
from collections.abc import Callable
from concurrent.futures import BrokenExecutor, CancelledError, Executor, Future
from contextlib import suppress
from typing import Any

import psutil

from ..errors import SolverError
from ..processes import is_alive

_THREADS = ("OMP_NUM_THREADS", "MKL_NUM_THREADS", "OPENBLAS_NUM_THREADS")
RESUME = "Finished work is kept; repeat the command to resume."


class Pool:
    """An executor of the user's, which stays open. Subclasses start and end their own."""

    def __init__(self, executor: Executor) -> None:
        self.executor = executor

    def submit(self, busy: int, function: Callable[..., Any], *arguments: object) -> Future:
        """Start a call, with which `busy` calls are under way."""
        return self.executor.submit(function, *arguments)

    def check(self) -> None:
        """Called while waiting. Raises if no result can be expected any more."""

    def broadcast(self, function: Callable[..., None], *arguments: object) -> bool:
        """Call a function on each worker's computer. Returns whether there was any."""
        function(*arguments)
        return True

    def explained(self, error: Exception) -> Exception:
        """An error in the user's words, if it is the pool's and not a task's."""
        if isinstance(error, BrokenExecutor | CancelledError):
            return SolverError(
                f"A worker died, perhaps for lack of memory; then use fewer workers. {RESUME}"
            )
        return error

    def close(self) -> None:
        """End what was started."""


class LocalPool(Pool):
    """Processes that share this computer's cores. They open no socket.

    Unlike those of `multiprocessing`, loky's do not run the user's script again.
    """

    def __init__(self, workers: int) -> None:
        from joblib.externals.loky import ProcessPoolExecutor, cpu_count

        share = str(max(cpu_count() // workers, 1))
        threads = {name: os.environ.get(name, share) for name in _THREADS}
        self.executor: Any = ProcessPoolExecutor(
            workers, initializer=_follow, initargs=(os.getpid(),), env=threads
        )

    def close(self) -> None:
        self.executor.shutdown(kill_workers=True)


def _follow(parent: int) -> None:
    """Leave Ctrl-C to the parent, and end with it even if it is killed."""

    def watch() -> None:
        with suppress(psutil.NoSuchProcess):
            process = psutil.Process(parent)
            while is_alive(process):
                time.sleep(0.5)
        os._exit(1)

    signal.signal(signal.SIGINT, lambda *_: None)
    threading.Thread(target=watch, daemon=True).start()
