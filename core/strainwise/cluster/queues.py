"""A Dask scheduler of our own, with workers from Slurm or PBS."""

import logging
import shlex
import shutil
import signal
import sys
from collections.abc import Callable, Iterator
from concurrent.futures import Future
from contextlib import ExitStack, contextmanager
from pathlib import Path
from types import ModuleType
from typing import Any

from ..errors import InputError, SolverError
from .dask_pools import ClientPool, distributed, of_the_extra
from .settings import Settings

_HTTP = "127.0.0.1:0"  # Dask serves status pages even without a dashboard, by default to all


def _jobqueue() -> ModuleType:
    """Importing it would make Ctrl-C end the program at once, and as a success."""
    before = signal.getsignal(signal.SIGINT)
    module = of_the_extra("dask_jobqueue")
    if signal.getsignal(signal.SIGINT) is not before:
        signal.signal(signal.SIGINT, before)
    return module


_QUEUES = {"slurm": _jobqueue().SLURMCluster, "pbs": _jobqueue().PBSCluster}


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
    """Check that the queue can be used from here."""
    if not settings.interface:
        raise InputError(
            "A queue's workers must reach this computer over a network. Say on which one both may "
            'listen, such as interface = "ib0" under [cluster].'
        )
    if not shutil.which(command := _QUEUES[settings.scheduler].job_cls.submit_command):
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
