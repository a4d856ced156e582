"""A task in a worker, and how it learns that its campaign has been given up."""

from collections.abc import Callable
from contextvars import ContextVar
from pathlib import Path
from tempfile import gettempdir
from typing import TypeVar

from .. import __version__
from ..errors import InputError, SolverError

T = TypeVar("T")
_campaign: ContextVar[str | None] = ContextVar("campaign", default=None)


def perform(task: Callable[[], T], campaign: str, version: str) -> T:
    """What a worker does with a task that strainwise of this `version` has sent."""
    if version != __version__:
        raise InputError(f"A worker has strainwise {__version__}. Install {version} there too.")
    token = _campaign.set(campaign)
    try:
        raise_if_stopped()
        return task()
    finally:
        _campaign.reset(token)


def in_worker() -> bool:
    """Whether this is one of several tasks that run side by side."""
    return _campaign.get() is not None


def raise_if_stopped() -> None:
    """To be called while waiting for an outside solver. No signal reaches a worker's thread."""
    if (campaign := _campaign.get()) and _flag(campaign).exists():
        raise SolverError("The job was stopped with its campaign.")


def set_stopped(campaign: str, stopped: bool) -> None:
    """Tell the campaign's tasks on this computer."""
    if stopped:
        _flag(campaign).touch()
    else:
        _flag(campaign).unlink(missing_ok=True)


def _flag(campaign: str) -> Path:
    return Path(gettempdir(), f"strainwise-stop-{campaign}")
