"""Find an installed solver by name."""

from importlib.metadata import entry_points

from ..errors import InputError, suggest
from .protocol import Solver


def get_solver(solver: str | Solver = "builtin") -> Solver:
    """A new instance of the named solver. A solver object is returned as it is."""
    if not isinstance(solver, str):
        return solver
    installed = entry_points(group="strainwise.solvers")
    if solver.lower() not in installed.names:
        raise InputError(f"No solver '{solver}' is installed. {suggest(solver, installed.names)}")
    return installed[solver.lower()].load()()
