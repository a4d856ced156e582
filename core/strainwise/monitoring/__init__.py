"""Judge readings: is the part damaged, where, and how badly."""

from .calibration import BaselineCheck, check_baseline
from .detector import Detector, Settings
from .frame import Noise
from .judges import ClassifierJudge, LikelihoodJudge
from .monitor import Monitor, PooledMonitor
from .points import Points
from .verdict import Verdict
from .windows import States, Windower, Windows

__all__ = [
    "BaselineCheck",
    "ClassifierJudge",
    "Detector",
    "LikelihoodJudge",
    "Monitor",
    "Noise",
    "Points",
    "PooledMonitor",
    "Settings",
    "States",
    "Verdict",
    "Windower",
    "Windows",
    "check_baseline",
]
