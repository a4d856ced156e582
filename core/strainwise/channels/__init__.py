"""From a logger's readings to windows of load states: pooling, gauge health, repeated rows."""

from .front_end import FrontEnd, Rows
from .points import Points
from .states import States, Windows
from .windows import Pending, Windower

__all__ = ["FrontEnd", "Pending", "Points", "Rows", "States", "Windower", "Windows"]
