"""Report the progress of long work to whoever listens. Without a listener it costs nothing."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from typing import TypeVar

T = TypeVar("T")
Listener = Callable[[str, int, int], None]
"""Called with what is being done, how many of its steps are finished, and how many it has."""

_listener: ContextVar[Listener | None] = ContextVar("listener", default=None)


@contextmanager
def listening(listener: Listener) -> Iterator[None]:
    token = _listener.set(listener)
    try:
        yield
    finally:
        _listener.reset(token)


def steps(title: str, items: Sequence[T]) -> Iterator[T]:
    """Go through `items`, reporting each."""
    listener = _listener.get() or (lambda *_: None)
    for done, item in enumerate(items):
        listener(title, done, len(items))
        yield item
    listener(title, len(items), len(items))


@contextmanager
def doing(title: str) -> Iterator[None]:
    """Report a block as one step."""
    for _ in steps(title, [None]):
        yield
