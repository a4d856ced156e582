"""Workers of a Dask scheduler: a running one, or our own with workers from Slurm or PBS."""

import logging
import shlex
import shutil
import sys
import time
import warnings
from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError, Future
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any

from ..errors import InputError, SolverError
from .pools import RESUME, Pool
from .settings import Settings

try:
    import dask_jobqueue
    import distributed
except ImportError:
    raise InputError(
        'A cluster needs Dask. Install it with: pip install "strainwise[cluster]"'
    ) from None

_log = logging.getLogger(__name__)
_ANSWER = 10.0  # seconds
_PATIENCE = 30.0  # seconds without a worker, after which the user is told
_QUEUES = {"slurm": dask_jobqueue.SLURMCluster, "pbs": dask_jobqueue.PBSCluster}
_HTTP = "127.0.0.1:0"  # Dask serves status pages even without a dashboard, by default to all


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


class QueuePool(ClientPool):
    """A scheduler in this process, and as many queue jobs of one worker each as are needed."""

    def __init__(self, settings: Settings) -> None:
        with ExitStack() as stack:
            stack.enter_context(_quiet())
            self._cluster = stack.enter_context(_queue_cluster(settings))
            client = stack.enter_context(distributed.Client(self._cluster, set_as_default=False))
            super().__init__(client, settings.wait)
            self._owned, self._jobs = stack.pop_all(), 0

    def submit(self, busy: int, function: Callable[..., Any], *arguments: object) -> Future:
        if busy > self._jobs:
            self._jobs = busy
            try:
                self._cluster.sync(self._grow)
            except (OSError, RuntimeError, ValueError) as error:
                said = str(error).rpartition("stderr:")[2].strip()
                raise SolverError(
                    f"The queue refused a job: {said}\nCorrect the keys under [cluster]."
                ) from None
        return super().submit(busy, function, *arguments)

    async def _grow(self) -> None:
        self._cluster.scale(jobs=self._jobs)
        await self._cluster  # `scale` alone would keep the queue's answer to itself


def check_queue(settings: Settings) -> None:
    """If the settings name a queue, check that it can be used from here."""
    if not (kind := _QUEUES.get(settings.scheduler)):
        return
    if not settings.interface:
        raise InputError(
            "A queue's workers must reach this computer over a network. Say on which one both may "
            'listen, such as interface = "ib0" under [cluster].'
        )
    if not shutil.which(command := kind.job_cls.submit_command):
        raise InputError(
            f"The queue's command '{command}' was not found. Run this where jobs are submitted, "
            "or give --scheduler local."
        )


def _queue_cluster(settings: Settings) -> Any:
    """A cluster without jobs yet. It admits only those who have its keys, made for this once."""
    check_queue(settings)
    kind = _QUEUES[settings.scheduler]

    class Job(kind.job_cls):  # type: ignore[name-defined]
        async def close(self) -> None:
            """The cluster cannot close while a job that the queue refused seems to be open."""
            await super().close()
            self.status = distributed.core.Status.closed

    try:
        return kind(job_cls=Job, **_arguments(settings))
    except (AttributeError, RuntimeError, TypeError, ValueError) as error:
        cause = str(error).partition("\n")[0].partition(" Very likely")[0]
        raise InputError(f"[cluster]: {cause} Correct the table.") from None


def _arguments(settings: Settings) -> dict[str, Any]:
    given = dict(settings.options)
    scheduler = {"dashboard": False, "dashboard_address": _HTTP, "allowed_failures": 0}
    # One task at a time has all cores. Memory is the queue's to limit.
    worker = ["--nthreads", "1", "--memory-limit", "0", "--no-dashboard", "--dashboard-address"]
    keys = Path.home() / ".cache" / "strainwise"
    keys.mkdir(parents=True, exist_ok=True)
    return {
        **settings.model_dump(include={"cores", "memory", "walltime", "queue", "account"}),
        "interface": settings.interface,
        "job_name": "strainwise",
        "python": shlex.quote(sys.executable),
        "processes": 1,
        "nanny": False,
        "security": True if given.pop("security", True) else None,
        "shared_temp_directory": str(keys),
        "silence_logs": logging.CRITICAL,
        "scheduler_options": scheduler | given.pop("scheduler_options", {}),
        "worker_extra_args": [*worker, _HTTP, *given.pop("worker_extra_args", [])],
        "job_script_prologue": [
            f"export OMP_NUM_THREADS={settings.cores}",
            *given.pop("job_script_prologue", []),
        ],
        **given,
    }


@contextmanager
def _quiet() -> Iterator[None]:
    """Dask's event loop logs with a traceback what we raise as an error."""
    logger = logging.getLogger("tornado.application")
    before, logger.disabled = logger.disabled, True
    try:
        yield
    finally:
        logger.disabled = before
