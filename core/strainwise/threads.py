"""Share array work out among the cores. NumPy, SciPy and PARDISO release the interpreter's lock.

``OMP_NUM_THREADS`` limits the threads, as it does for those libraries. Results do not depend on it.
"""

import os
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager, contextmanager
from functools import cache
from typing import TypeVar

T = TypeVar("T")
R = TypeVar("R")
_MOST_THREADS = 8  # beyond these, the interpreter's share of the work is the limit


def _thread_count() -> int:
    limit = os.environ.get("OMP_NUM_THREADS", "")
    return min(int(limit) if limit.isdigit() else os.cpu_count() or 1, _MOST_THREADS)


def small_products() -> AbstractContextManager[object]:
    """Keep NumPy's products on one thread each. Idle threads of theirs spin, and slow the rest."""
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController().select(internal_api="openblas").limit(limits=1)


def mapped(work: Callable[[T], R], items: Iterable[T]) -> list[R]:
    """The result of `work` for each item, in their order."""
    items = list(items)
    if min(_thread_count(), len(items)) < 2:
        return [work(item) for item in items]
    pool = ThreadPoolExecutor(_thread_count())
    try:
        return list(pool.map(work, items))
    finally:
        pool.shutdown(cancel_futures=True)


@contextmanager
def meanwhile(work: Callable[[], R]) -> Iterator[Callable[[], R]]:
    """Do `work` beside the block. Gives a function that waits for its result.

    The work must not call the user's solver, which may have a single licence.
    """
    if _thread_count() < 2:
        yield cache(work)
        return
    with ThreadPoolExecutor(1) as pool:
        yield pool.submit(work).result
