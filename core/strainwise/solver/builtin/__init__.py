"""The built-in solver: linear statics of composite shells and solids."""

from .solver import BuiltinSolver, lacking

__all__ = ["BuiltinSolver", "lacking"]
