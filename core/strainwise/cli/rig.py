"""Commands for the test rig."""

from collections.abc import Callable

COMMANDS: list[Callable[..., None]] = []
