"""Install the Abaqus/CAE plug-in."""

from collections.abc import Callable

COMMANDS: list[Callable[..., None]] = []
