"""Campaigns of independent tasks: in this process, in others beside it, or on a Dask cluster."""

from .campaign import Gather, gather, study_cluster, use_cluster
from .settings import Settings
from .tasks import in_worker, raise_if_stopped

__all__ = [
    "Gather",
    "Settings",
    "gather",
    "in_worker",
    "raise_if_stopped",
    "study_cluster",
    "use_cluster",
]
