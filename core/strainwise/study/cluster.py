"""The study's keys for workers and licences."""

from ..cluster import Settings
from .base import Table


class ClusterTable(Table, Settings):
    pass
