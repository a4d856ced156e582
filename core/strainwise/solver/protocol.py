"""The `Solver` protocol, in arrays."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

from ..arrays import Floats, Ints, Sparse
from ..model import LoadCase, Model


@dataclass(frozen=True, eq=False)
class Stiffness:
    """A symmetric stiffness matrix with constraints applied and no supports.

    Row i belongs to degree of freedom ``dofs[i] = 6 * node + component``, in global axes.
    """

    matrix: Sparse
    dofs: Ints


@dataclass(frozen=True, eq=False)
class Outputs:
    """What to return besides displacements: reactions, and ply results of chosen elements."""

    reactions: bool = False
    plies: Ints | None = None


@dataclass(frozen=True, eq=False)
class PlyResults:
    """Mechanical strain and stress at the centres of elements with one section, in ply axes.

    The arrays are (cases, elements, plies, 2, 6): at the bottom and top of each ply, with the
    components 11, 22, 33, 12, 13, 23 and engineering shear. A homogeneous solid is one ply, alike
    at both.
    """

    elements: Ints
    strain: Floats
    stress: Floats


@dataclass(frozen=True, eq=False)
class Results:
    """The solution of several cases.

    `displacements` is (cases, nodes, 6) in global axes. `reactions` holds for each case the force
    or moment that each of its supports exerts on the model.
    """

    displacements: Floats
    reactions: tuple[Floats, ...] = ()
    plies: tuple[PlyResults, ...] = ()


class Solver(Protocol):
    """A linear static solver. Implementations register under ``strainwise.solvers``."""

    name: str

    def stiffness(self, model: Model) -> Stiffness:
        """The model's stiffness matrix."""

    def solve(
        self, model: Model, cases: Sequence[LoadCase], outputs: Outputs | None = None
    ) -> Results:
        """Solve all cases in one job."""
