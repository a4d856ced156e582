"""Find an installed solver by name."""

import inspect
from importlib.metadata import entry_points

from ..errors import InputError, suggest
from .protocol import Solver


def solver_class(name: str) -> type[Solver]:
    installed = entry_points(group="strainwise.solvers")
    if name.lower() not in installed.names:
        raise InputError(f"No solver '{name}' is installed. {suggest(name, installed.names)}")
    return installed[name.lower()].load()


def get_solver(solver: str | Solver = "builtin", **options: object) -> Solver:
    """The named solver, made with `options`. A solver object is returned as it is."""
    if not isinstance(solver, str):
        return solver
    kind = solver_class(solver)
    known = inspect.signature(kind).parameters
    if all(parameter.kind is not parameter.VAR_KEYWORD for parameter in known.values()):
        for name in options.keys() - known.keys():
            raise InputError(
                f"The solver '{solver}' has no option '{name}'. {suggest(name, known)}"
            )
    return kind(**options)
