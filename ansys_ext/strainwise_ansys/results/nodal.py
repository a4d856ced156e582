"""Displacements and reactions by node."""

from collections.abc import Sequence

import numpy as np

from strainwise.arrays import Floats, Ints
from strainwise.errors import SolverError
from strainwise.model import LoadCase, node_dofs

from ..cdb.layout import Layout
from ..cdb.load_writer import LoadWriter
from .dpf import ResultFile


def _vectors(
    file: ResultFile, names: tuple[str, str], sets: Sequence[int], layout: Layout, needed: Ints
) -> Floats:
    """(sets, 6 nodes) in nodal axes, from one result for translations and one for rotations."""
    values = np.full((len(sets), layout.model.node_count, 2, 3), np.nan)
    for part, name in enumerate(names):
        if np.any(needed // 3 % 2 == part):
            for row, (labels, vectors) in zip(values, file.at_nodes(name, sets), strict=True):
                nodes = layout.node_indices(labels)
                row[nodes[nodes >= 0], part] = vectors[nodes >= 0]
    return values.reshape(len(sets), -1)


def displacements(file: ResultFile, sets: Sequence[int], layout: Layout) -> Floats:
    """(sets, nodes, 6) in global axes."""
    model, names = layout.model, ("displacement", "nodal_rotation")
    values = _vectors(file, names, sets, layout, np.flatnonzero(layout.active))
    for block in model.blocks:
        dofs = node_dofs(np.unique(block.nodes), block.dofs_per_node).ravel()
        if len(missing := dofs[np.isnan(values[:, dofs]).any(axis=0)]):
            raise SolverError(
                f"{file.path} has no {names[missing[0] // 3 % 2]} for "
                f"{model.describe_node(missing[0] // 6)} of {model.name}. "
                "Check that it holds the results of this model, for all nodes."
            )
    return (np.nan_to_num(values) @ layout.to_nodal).reshape(len(sets), -1, 6)


def reactions(
    file: ResultFile, sets: Sequence[int], loads: LoadWriter, cases: Sequence[LoadCase]
) -> list[Floats]:
    """For each case, the force or moment of each of its supports."""
    held = [loads.held(case.supports) for case in cases]
    needed = np.concatenate([dofs for dofs, _ in held])
    forces = _vectors(file, ("reaction_force", "reaction_moment"), sets, loads.layout, needed)
    rows = np.nan_to_num(forces)
    return [matrix.T @ row[dofs] for (dofs, matrix), row in zip(held, rows, strict=True)]
