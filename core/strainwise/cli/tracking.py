"""Commands for load tracking and export."""

from collections.abc import Callable

COMMANDS: list[Callable[..., None]] = []
