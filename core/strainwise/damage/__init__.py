"""Physical damage: its signatures by reanalysis, and real damage by remeshing."""

from .kinds import DamageType, Kind
from .library import Library
from .remesh import force_response, reading_changes, remesh
from .signatures import damage_library, gauge_clearance, search_sites
from .sites import gauged_faces

__all__ = [
    "DamageType",
    "Kind",
    "Library",
    "damage_library",
    "force_response",
    "gauge_clearance",
    "gauged_faces",
    "reading_changes",
    "remesh",
    "search_sites",
]
