"""One visit to the solution processor: its load steps, solved together when it ends."""

from __future__ import annotations

from dataclasses import dataclass, field, replace

import numpy as np

from strainwise.arrays import Floats, Ints, Sparse, joined
from strainwise.errors import InputError
from strainwise.model import LoadCase
from strainwise.solver import Outputs
from strainwise.solver.builtin import BuiltinSolver
from strainwise_ansys.apdl import Interpreter
from strainwise_ansys.apdl.database import Loading
from strainwise_ansys.cdb.reader import build
from strainwise_ansys.cdb.source import source_of
from strainwise_ansys.jobs.opening import own_layout

from .results import element_records, nodal_records

_ITEMS = {
    "NSOL": ("displacement", "nodal_rotation"),
    "RSOL": ("reaction_force", "reaction_moment"),
    "EPEL": ("elastic_strain",),
    "STRS": ("stress",),
}


@dataclass
class Requests:
    """OUTRES: the items to store, and the labels of the elements to store them for."""

    items: set[str] = field(default_factory=lambda: set(_ITEMS))
    elements: list[int] | None = None

    def change(self, item: str, frequency: str, elements: list[int] | None) -> None:
        named = set(_ITEMS) if item in ("ALL", "ERAS", "BASI") else {item} & set(_ITEMS)
        self.items = self.items - named if frequency == "NONE" else self.items | named
        if named & {"EPEL", "STRS"}:
            self.elements = elements


class Solution:
    """The mock is linear: it takes no notice of NLGEOM, and refuses all else that it lacks."""

    def __init__(self, deck: Interpreter, suffix: str = "rst") -> None:
        model, self.reader = build(deck, "the database")
        source = source_of(model)
        assert source is not None
        self.layout, self.db, self.suffix = own_layout(source), deck.db, suffix
        self.cases: list[LoadCase] = []
        self.solver = BuiltinSolver()

    def case(self, loading: Loading) -> LoadCase:
        case = self.reader.case(f"load step {len(self.cases) + 1}", loading)
        lacks = tuple(lack for lack in case.unsupported if not lack.name.startswith("NLGEOM"))
        if missing := [*self.layout.model.unsupported, *lacks]:
            raise InputError(f"The mock of MAPDL lacks {', '.join(map(str, missing))}.")
        return replace(case, unsupported=())

    def records(self, requests: Requests) -> dict[str, Floats]:
        model, labels, db = self.layout.model, self.layout.elements, self.db
        chosen = np.isin(labels, labels if requests.elements is None else requests.elements)
        plies = np.flatnonzero(chosen & bool(requests.items & {"EPEL", "STRS"}))
        results = self.solver.solve(model, self.cases, Outputs(reactions=True, plies=plies))
        storage = {
            e: db.types[db.elements[e].type].options.get(8, 0) for e in labels[plies].tolist()
        }
        records = nodal_records(self.layout, self.cases, results) | element_records(
            model, results, storage
        )
        unwanted = {
            name for item, names in _ITEMS.items() if item not in requests.items for name in names
        }
        kept = {name: values for name, values in records.items() if name not in unwanted}
        return kept | {"sets": np.array(len(self.cases))}

    def matrix(self, loading: Loading) -> tuple[Sparse, Ints, Ints]:
        """The stiffness in nodal axes and the solver's own order, with each row's node and label.

        Degrees of freedom that are prescribed or that a constraint eliminates are gone.
        """
        held = self.case(loading).supports.dofs
        stiffness, layout = self.solver.stiffness(self.layout.model), self.layout
        free = stiffness.dofs[~np.isin(stiffness.dofs, held)]
        rank = np.random.default_rng(len(free)).permutation(layout.model.node_count)
        dofs = joined([free[np.argsort(rank[free // 6], kind="stable")]])
        turn = layout.to_nodal[dofs][:, stiffness.dofs]
        return turn @ stiffness.matrix @ turn.T, layout.nodes[dofs // 6], dofs % 6
