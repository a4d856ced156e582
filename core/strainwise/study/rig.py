"""The study's keys for readings, gauge placement and model updating."""

from ..measurements import Channels
from .base import Table


class RigKeys(Table):
    """Top-level tables that `Study` inherits."""

    readings: Channels = Channels()
