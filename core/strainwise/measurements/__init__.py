"""Readings as loggers write them, and gauge tables as people save them."""

from .channels import Channels, Compensation
from .gauge_table import read_gauge_table, write_gauge_table
from .readings import Chunk, Signals, read_readings, read_signals

__all__ = [
    "Channels",
    "Chunk",
    "Compensation",
    "Signals",
    "read_gauge_table",
    "read_readings",
    "read_signals",
    "write_gauge_table",
]
