"""Physical damage: its signatures by reanalysis, and real damage by remeshing."""

from .kinds import DamageType, Kind
from .library import Library
from .remesh import reading_changes, remesh
from .signatures import damage_library, gauge_clearance

__all__ = [
    "DamageType",
    "Kind",
    "Library",
    "damage_library",
    "gauge_clearance",
    "reading_changes",
    "remesh",
]
