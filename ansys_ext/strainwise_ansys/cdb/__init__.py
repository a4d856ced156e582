"""Read and write ``.cdb`` and ``ds.dat`` models. No ANSYS package is needed."""

from .reader import read_cdb
from .writer import write_cdb

__all__ = ["read_cdb", "write_cdb"]
