"""Offline HTML pages."""

from .run import run_report

__all__ = ["run_report"]
