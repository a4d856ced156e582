"""Strain gauges, and each as a row of a sparse matrix on the nodal displacements."""

from .gauge import Gauge, grid, rosette
from .mounting import MICROSTRAIN, MountedGauges, mount
from .pooling import Pools

__all__ = ["MICROSTRAIN", "Gauge", "MountedGauges", "Pools", "grid", "mount", "rosette"]
