"""The workers of a running Dask scheduler."""

import logging
import time
import warnings
from collections.abc import Callable
from concurrent.futures import CancelledError, Future
from contextlib import ExitStack, suppress
from importlib import import_module
from types import ModuleType
from typing import Any

from ..errors import InputError, SolverError
from .pools import RESUME, Pool
from .settings import Settings

_log = logging.getLogger(__name__)
_ANSWER = 10.0  # seconds
_PATIENCE = 30.0  # seconds without a worker, after which the user is told


def of_the_extra(name: str) -> ModuleType:
    try:
        return import_module(name)
    except ImportError:
        raise InputError(
            'A cluster needs Dask. Install it with: pip install "strainwise[cluster]"'
        ) from None


distributed = of_the_extra("distributed")


class ClientPool(Pool):
    """The workers of a Dask client, which may be without any for `wait` seconds."""

    def __init__(self, client: Any, wait: float) -> None:
        super().__init__(client.get_executor(pure=False))
        self._client, self._wait = client, wait
        self._seen, self._told = time.monotonic(), False
        self._owned = ExitStack()

    @classmethod
    def at(cls, settings: Settings) -> "ClientPool":
        """Connect to the scheduler at the address in the settings."""
        try:
            client = distributed.Client(settings.scheduler, timeout=_ANSWER, set_as_default=False)
        except (OSError, TypeError, ValueError) as error:
            raise SolverError(
                f"No Dask scheduler answers at {settings.scheduler}: {error}. Start it, or "
                "correct scheduler under [cluster]."
            ) from None
        pool = cls(client, settings.wait)
        pool._owned.callback(client.close)
        return pool

    def submit(self, busy: int, function: Callable[..., Any], *arguments: object) -> Future:
        if busy == 1:
            self._seen = time.monotonic()
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Sending large graph")
            return super().submit(busy, function, *arguments)

    def check(self) -> None:
        if self._client.status != "running":
            raise CancelledError
        if self._client.nthreads():
            self._seen, self._told = time.monotonic(), False
        alone = time.monotonic() - self._seen
        if alone > self._wait:
            raise SolverError(
                f"The cluster has had no worker for {self._wait:g} s. Look at the queue and its "
                f"jobs' logs, or raise wait under [cluster]. {RESUME}"
            )
        if alone > _PATIENCE and not self._told:
            _log.warning("Waiting for a worker of the cluster.")
            self._told = True

    def broadcast(self, function: Callable[..., None], *arguments: object) -> bool:
        with suppress(Exception):  # the cluster may be what failed
            return self._client.status == "running" and bool(self._client.run(function, *arguments))
        return False

    def explained(self, error: Exception) -> Exception:
        if isinstance(error, distributed.KilledWorker):
            return SolverError(
                "A worker of the cluster died, perhaps at its limit of memory or time. See its "
                f"log. {RESUME}"
            )
        if isinstance(error, CancelledError | distributed.comm.CommClosedError):
            return SolverError(f"The connection to the Dask scheduler was lost. {RESUME}")
        if isinstance(error, ImportError) or "during deserialization" in str(error):
            return InputError(
                "The cluster cannot load a task. Start its scheduler and its workers from a "
                "Python with the same packages as this one."
            )
        return error

    def close(self) -> None:
        self._owned.close()
