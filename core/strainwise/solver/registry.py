"""Find an installed solver by name."""

import inspect
from importlib.metadata import entry_points

from ..errors import InputError, suggest
from .protocol import Solver


def get_solver(solver: str | Solver = "builtin", **options: object) -> Solver:
    """The named solver, made with `options`. A solver object is returned as it is."""
    if not isinstance(solver, str):
        return solver
    installed = entry_points(group="strainwise.solvers")
    if solver.lower() not in installed.names:
        raise InputError(f"No solver '{solver}' is installed. {suggest(solver, installed.names)}")
    kind = installed[solver.lower()].load()
    known = inspect.signature(kind).parameters
    if all(parameter.kind is not parameter.VAR_KEYWORD for parameter in known.values()):
        for name in options.keys() - known.keys():
            raise InputError(
                f"The solver '{solver}' has no option '{name}'. {suggest(name, known)}"
            )
    return kind(**options)
