"""What strainwise asks of a finite-element solver, and how one is chosen."""

from .protocol import Outputs, PlyResults, Results, Solver, Stiffness
from .registry import get_solver

__all__ = ["Outputs", "PlyResults", "Results", "Solver", "Stiffness", "get_solver"]
