"""The study's keys for strengths, load tracking and fatigue."""

from .base import Table


class StrengthKeys(Table):
    """Top-level tables that `Study` inherits."""
