"""Operational load monitoring: the margin to failure, the load and fatigue from a few gauges."""

from .estimator import Estimates, Estimator, Status
from .fatigue import HotSpot, Tally
from .fitting import fit_estimator
from .ledger import Entry, Ledger
from .network import Network, Training, train_network
from .rainflow import Cycles, count_cycles, half_cycles
from .samples import Samples, simulate
from .tracker import Tracker
from .units import LoadProblem, UnitLoads, solve_units

__all__ = [
    "Cycles",
    "Entry",
    "Estimates",
    "Estimator",
    "HotSpot",
    "Ledger",
    "LoadProblem",
    "Network",
    "Samples",
    "Status",
    "Tally",
    "Tracker",
    "Training",
    "UnitLoads",
    "count_cycles",
    "fit_estimator",
    "half_cycles",
    "simulate",
    "solve_units",
    "train_network",
]
