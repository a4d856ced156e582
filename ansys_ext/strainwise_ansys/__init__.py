"""ANSYS for strainwise: the model reader and writer, and MAPDL as the solver."""

from .cdb import read_cdb, write_cdb
from .sessions.live import export_model
from .solver import AnsysSolver

__all__ = ["AnsysSolver", "export_model", "read_cdb", "write_cdb"]
