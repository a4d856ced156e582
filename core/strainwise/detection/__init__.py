"""Judge readings: is the part damaged, where, and how badly. See ``docs/detector.md``."""

from .baseline import Baseline
from .detector import Detector
from .monitor import Monitor, MonitorState, Pipeline, Source
from .settings import Settings
from .verdict import Finding, Verdict

__all__ = [
    "Baseline",
    "Detector",
    "Finding",
    "Monitor",
    "MonitorState",
    "Pipeline",
    "Settings",
    "Source",
    "Verdict",
]
