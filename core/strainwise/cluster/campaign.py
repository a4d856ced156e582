"""Hand tasks to the workers, within the licences, and gather their results in order."""

from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, Executor, Future, wait
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from dataclasses import dataclass, field
from typing import Any, TypeVar
from uuid import uuid4

from .. import __version__
from ..errors import InputError
from ..processes import terminable
from .pools import LocalPool, Pool
from .settings import QUEUES, Settings
from .tasks import in_worker, perform, set_stopped

T = TypeVar("T")
Gather = Callable[[Iterable[Callable[[], T]]], list[T]]
"""Carries out tasks, as `gather` does."""

_OFFERED = 64  # tasks at a time, to workers that we have not counted
_POLL, _GRACE = 1.0, 25.0  # seconds


@dataclass(eq=False)
class _Cluster:
    """`chosen` are the keys that the caller has set over the study's. Workers start when needed."""

    settings: Settings = field(default_factory=Settings)
    executor: Any = None
    chosen: dict[str, Any] = field(default_factory=dict)
    _pool: Pool | None = None

    @property
    def is_local(self) -> bool:
        return self.executor is None and self.settings.scheduler == "local"

    @property
    def is_queued(self) -> bool:
        return self.executor is None and self.settings.scheduler in QUEUES

    def width(self, licensed: bool) -> int:
        settings = self.settings
        ours = self.is_local or self.is_queued
        workers = settings.workers or (settings.licences if ours else _OFFERED)
        return min(workers, settings.licences) if licensed else workers

    @property
    def pool(self) -> Pool:
        self._pool = self._pool or self._start()
        return self._pool

    def _start(self) -> Pool:
        if self.is_local:
            return LocalPool(self.width(licensed=False))
        if isinstance(self.executor, Executor):
            return Pool(self.executor)
        if self.is_queued:
            from .queues import QueuePool

            return QueuePool(self.settings)
        from .dask_pools import ClientPool

        if self.executor is None:
            return ClientPool.at(self.settings)
        return ClientPool(self.executor, self.settings.wait)

    def check(self) -> None:
        """Name what a cluster lacks, before any work is done."""
        if self.is_queued:
            from .queues import check_queue

            check_queue(self.settings)
        elif self.executor is None and not self.is_local:
            from . import dask_pools  # noqa: F401

    def close(self) -> None:
        pool, self._pool = self._pool, None
        if pool:
            pool.close()


_active: ContextVar[_Cluster | None] = ContextVar("cluster", default=None)


@contextmanager
def use_cluster(executor: Any = None, /, **keys: Any) -> Iterator[None]:
    """Run the campaigns of the calls in this block as `keys` say, whatever their studies do.

    Parameters
    ----------
    executor
        A ``distributed.Client`` or a ``concurrent.futures.Executor`` to use. It stays open.
    keys
        Those of ``[cluster]``, such as `workers` and `licences`. None leaves a key as it is.
    """
    if not (executor is None or hasattr(executor, "submit")):
        raise InputError(f"{executor!r} runs no tasks. Give a Dask client or an Executor.")
    outer = _active.get() or _Cluster()
    chosen = outer.chosen | {key: value for key, value in keys.items() if value is not None}
    with _activated(_Cluster(outer.settings.changed(chosen), executor or outer.executor, chosen)):
        yield


@contextmanager
def study_cluster(table: Settings) -> Iterator[None]:
    """Run campaigns as a study's `table` says, unless an enclosing `use_cluster` says otherwise."""
    outer = _active.get() or _Cluster()
    cluster = _Cluster(table.changed(outer.chosen), outer.executor, outer.chosen)
    cluster.check()
    with _activated(cluster):
        yield


@contextmanager
def _activated(cluster: _Cluster) -> Iterator[None]:
    token = _active.set(cluster)
    try:
        with terminable():
            yield
    finally:
        _active.reset(token)
        cluster.close()


def gather(
    tasks: Iterable[Callable[[], T]],
    *,
    licensed: bool = False,
    here: bool = False,
    finished: Callable[[int, T], None] = lambda *_: None,
) -> list[T]:
    """The results of `tasks`, in their order. The first failure stops them all.

    A task is taken only when there is room for it. What a task in a worker gathers in turn runs
    there one by one, so it never holds more than one licence.

    Parameters
    ----------
    licensed
        Whether each task takes a licence of an outside solver.
    here
        Whether the tasks cannot leave this process.
    finished
        Called with each task's number and result as it comes in.
    """
    cluster, results = _active.get() or _Cluster(), dict[int, T]()

    def take(number: int, result: T) -> None:
        results[number] = result
        finished(number, result)

    width = cluster.width(licensed)
    if here or in_worker() or (cluster.is_local and width == 1):
        for number, task in enumerate(tasks):
            take(number, task())
    else:
        _Campaign(cluster, take, licensed).run(tasks, width)
    return [results[number] for number in range(len(results))]


@dataclass(frozen=True, eq=False)
class _Campaign:
    cluster: _Cluster
    take: Callable[[int, Any], None]
    licensed: bool
    name: str = field(default_factory=lambda: uuid4().hex)
    running: dict[Future, int] = field(default_factory=dict)

    def run(self, tasks: Iterable[Callable[[], Any]], width: int) -> None:
        running, pool = self.running, None
        try:
            for number, task in enumerate(tasks):
                pool = self.cluster.pool
                future = pool.submit(len(running) + 1, perform, task, self.name, __version__)
                running[future] = number
                self._collect(pool, leaving=width - 1)
            if pool:
                self._collect(pool, leaving=0)
        except BaseException as error:
            if pool is None:
                raise
            self._stop(pool)
            if isinstance(error, Exception) and (meant := pool.explained(error)) is not error:
                raise meant from None
            raise

    def _collect(self, pool: Pool, leaving: int) -> None:
        while len(self.running) > leaving:
            done = wait(self.running, _POLL, FIRST_COMPLETED).done
            for future in sorted(done, key=lambda future: (_failed(future), self.running[future])):
                self.take(self.running.pop(future), future.result())
            if not done:
                pool.check()

    def _stop(self, pool: Pool) -> None:
        """Outside solvers get time to end, and to give their licences back."""
        try:
            told = self.licensed and self.running and pool.broadcast(set_stopped, self.name, True)
            with suppress(KeyboardInterrupt):  # a second one cuts the wait short
                if told and not wait(self.running, _GRACE).not_done:
                    pool.broadcast(set_stopped, self.name, False)
        finally:
            for future in () if self.cluster.is_local else self.running:
                future.cancel()
            self.cluster.close()


def _failed(future: Future) -> bool:
    return future.cancelled() or future.exception() is not None
