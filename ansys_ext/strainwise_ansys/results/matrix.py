"""The stiffness matrix from HBMAT's text files."""

from pathlib import Path

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import splu

from strainwise.arrays import Bools, Ints, Sparse, mask_of
from strainwise.errors import SolverError
from strainwise.model import kinematics
from strainwise.solver import Stiffness

from ..apdl.vocabulary import DOF_LABELS
from ..cdb.layout import Layout


def read_matrix(path: Path) -> Sparse:
    """A symmetric Harwell-Boeing matrix with one number a line. SciPy's reader rejects these."""
    lines = path.read_text(encoding="latin-1").splitlines()
    kind, size, _, count = lines[2].split()[:4]
    start = 4 + (int(lines[1].split()[4]) > 0)
    pointers, rows, values = np.split(
        np.array([text.replace("D", "E") for text in lines[start:]], dtype=float),
        np.cumsum([int(size) + 1, int(count), int(count)]),
    )[:3]
    if kind != "RSA" or len(values) != int(count):
        raise ValueError("it is cut short" if kind == "RSA" else "it is not symmetric")
    lower = sparse.csc_array(
        (values, rows.astype(int) - 1, pointers.astype(int) - 1), (int(size),) * 2
    )
    return (lower + lower.T - sparse.diags_array(lower.diagonal())).tocsr()


def read_mapping(path: Path) -> tuple[Ints, Ints]:
    """The node label and component of each equation; -1 for a component that is no motion."""
    rows = [text.split() for text in path.read_text(encoding="latin-1").splitlines()]
    table = sorted(
        (int(row[0]), int(row[1]), DOF_LABELS.index(row[2]) if row[2] in DOF_LABELS else -1)
        for row in rows
        if len(row) == 3 and row[0].isdigit()
    )
    _, nodes, components = np.array(table, dtype=int).reshape(-1, 3).T
    return nodes, components


def read_stiffness(matrix_file: Path, mapping_file: Path, layout: Layout) -> Stiffness:
    """The matrix in global axes, on the degrees of freedom that strainwise knows."""
    try:
        matrix, (labels, components) = read_matrix(matrix_file), read_mapping(mapping_file)
        if len(labels) != matrix.shape[0]:
            raise ValueError("its map has another size")
    except (ValueError, IndexError) as error:
        raise SolverError(
            f"{matrix_file} cannot be read: {error}. Delete its folder and run again."
        ) from None
    model, nodes = layout.model, layout.node_indices(labels)
    dofs = 6 * nodes + components
    known = (nodes >= 0) & (components >= 0) & kinematics(model).active[dofs]
    matrix, dofs = _condensed(matrix, known), dofs[known]
    _check_complete(layout, dofs)
    order = np.argsort(dofs)
    turn = layout.to_nodal[dofs][:, dofs[order]]
    if not np.allclose(turn.power(2).sum(axis=1), 1):
        raise SolverError(
            f"{model.name}: MAPDL eliminated part of a rotated node, so its matrix cannot be "
            "turned into global axes. Remove the node's rotation, or couple it in all directions."
        )
    return Stiffness(sparse.csr_array(turn.T @ matrix @ turn), dofs[order])


def _condensed(matrix: Sparse, known: Bools) -> Sparse:
    """Let the other degrees of freedom, such as a beam's rotations, take their own course."""
    kept, inner = np.flatnonzero(known), np.flatnonzero(~known & (matrix.diagonal() != 0))
    result = matrix[kept][:, kept]
    if not len(inner):
        return result
    links, own = matrix[inner][:, kept], matrix[inner][:, inner]
    own = own + sparse.diags_array(1e-12 * own.diagonal())  # a beam may be free to spin
    touched = np.unique(links.nonzero()[1])
    motion = sparse.csr_array(splu(own.tocsc()).solve(links[:, touched].toarray()))
    return result - links.T @ motion @ sparse.eye_array(len(kept), format="csr")[touched]


def _check_complete(layout: Layout, dofs: Ints) -> None:
    """MAPDL chooses which degree of freedom a constraint eliminates, but may drop no other."""
    model, motions = layout.model, kinematics(layout.model)
    alone = motions.dofs[np.diff(sparse.csc_array(motions.basis).indptr) == 1]
    missing = alone[~mask_of(dofs, len(motions.active))[alone]]
    if len(missing) and len(dofs) < len(motions.dofs):
        raise SolverError(
            f"MAPDL's matrix of {model.name} lacks {DOF_LABELS[missing[0] % 6]} of "
            f"{model.describe_node(missing[0] // 6)}. Keep contact and constraints that strainwise "
            "does not know away from the region."
        )
