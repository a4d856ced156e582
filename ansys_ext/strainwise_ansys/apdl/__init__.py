"""Read APDL commands into a database, as MAPDL would."""

from .commands import Command, read_commands
from .database import Database
from .interpreter import Interpreter

__all__ = ["Command", "Database", "Interpreter", "read_commands"]
