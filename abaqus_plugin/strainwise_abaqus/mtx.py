"""Read the matrices that Abaqus exports, in all three forms."""

import re
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import polars as pl
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from strainwise.arrays import Bools, Floats, Ints, Sparse, groups
from strainwise.errors import InputError

_SUPPORT = 1e35  # Abaqus puts 1e36 on the diagonal of a supported degree of freedom
_SLOTS = 64  # more than the number of any degree of freedom


@dataclass(frozen=True, eq=False)
class Exported:
    """A matrix with both triangles, and the node label and degree of freedom (from 1) of each row.

    Internal nodes have negative labels. The COORDINATE form names no nodes, so both are None.
    """

    matrix: Sparse
    nodes: Ints | None = None
    components: Ints | None = None

    @property
    def supported(self) -> Bools:
        """The rows that a boundary condition holds."""
        return self.matrix.diagonal() >= _SUPPORT

    def reduced(self) -> "Exported":
        """Without the supported rows, and with the internal nodes condensed."""
        keep = np.flatnonzero(~self.supported)
        matrix = self.matrix[keep][:, keep]
        if self.nodes is None or self.components is None:
            return Exported(matrix)
        outer = self.nodes[keep] > 0
        if not outer.all():
            matrix = _without_internal(matrix, outer)
        return Exported(matrix, self.nodes[keep][outer], self.components[keep][outer])


def _without_internal(matrix: Sparse, outer: Bools) -> Sparse:
    """Internal nodes couple only within their element, so their block has a sparse inverse."""
    kept, internal = np.flatnonzero(outer), np.flatnonzero(~outer)
    coupling = matrix[internal][:, kept]
    own = matrix[internal][:, internal]
    parts = groups(connected_components(own)[1])
    inverse = sparse.block_diag([np.linalg.inv(own[part][:, part].toarray()) for part in parts])
    coupling = coupling[np.concatenate(parts)]
    return sparse.csr_array(matrix[kept][:, kept] - coupling.T @ (inverse @ coupling))


def read_mtx(path: str | Path, kind: str = "STIFFNESS") -> Exported:
    """Read a ``.mtx`` file. `kind` chooses among the matrices of a substructure."""
    path = Path(path)
    try:
        with path.open("rb") as file:
            first = file.readline()
            file.seek(-1, 2)
            if file.read() != b"\n":
                raise ValueError("its last line is cut off")
        if first.startswith(b"*"):
            return _substructure(path.read_text(encoding="ascii"), kind)
        return _matrix_input(path) if b"," in first else _coordinate(path)
    except (OSError, ValueError, IndexError, pl.exceptions.PolarsError) as error:
        cause = str(error).partition("\n")[0]
        raise InputError(
            f"{path}: this is no complete Abaqus matrix ({cause}). Export it again."
        ) from None


def _columns(source: Path | bytes, integers: int, separator: str) -> list[np.ndarray]:
    schema = {str(index): pl.Int32 for index in range(integers)} | {"value": pl.Float64}
    table = pl.read_csv(
        source, has_header=False, separator=separator, schema=schema, quote_char=None, glob=False
    )
    columns = [column.to_numpy() for column in table]
    if any(table.null_count().row(0)) or not np.isfinite(columns[-1]).all():
        raise ValueError("a line lacks a number")
    return columns


def _matrix_input(path: Path) -> Exported:
    """Lines of ``node, dof, node, dof, value``: one triangle, or both if unsymmetric."""
    row_nodes, row_dofs, column_nodes, column_dofs, values = _columns(path, 4, ",")
    keys = [
        nodes.astype(np.int64) * _SLOTS + dofs
        for nodes, dofs in ((row_nodes, row_dofs), (column_nodes, column_dofs))
    ]
    known = np.unique(keys[0][keys[0] == keys[1]])
    if not len(known):
        raise ValueError("it has no diagonal")
    rows, columns = (_ranks(known, each) for each in keys)
    if (rows < 0).any() or (columns < 0).any():  # a row without a diagonal entry
        known = np.union1d(*keys)
        rows, columns = (_ranks(known, each) for each in keys)
    matrix = sparse.csr_array((values, (rows, columns)), shape=(len(known),) * 2)
    mirrored = matrix.T.tocsr()
    mirrored.setdiag(0)
    if not ((rows < columns).any() and matrix.multiply(mirrored).count_nonzero()):
        matrix = matrix + mirrored
    return Exported(matrix, known // _SLOTS, known % _SLOTS)


def _ranks(known: Ints, keys: Ints) -> Ints:
    """The place of each key among the sorted `known` ones, or -1."""
    low, high = min(known[0], keys.min()), max(known[-1], keys.max())
    if high - low > 8 * len(keys):  # labels too far apart for a table
        places = np.minimum(np.searchsorted(known, keys), len(known) - 1)
        return np.where(known[places] == keys, places, -1)
    table = np.full(high - low + 1, -1, dtype=np.int32)
    table[known - low] = np.arange(len(known))
    return table[keys - low]


def _coordinate(path: Path) -> Exported:
    """Lines of ``row column value``, with both triangles. A blank stands for the plus sign."""
    rows, columns, values = _columns(path.read_bytes().replace(b"  ", b" +"), 2, " ")
    size = max(rows.max(), columns.max())
    if size > _SLOTS * len(values):
        raise ValueError(f"it has {len(values):,} entries for {size:,} rows")
    return Exported(sparse.csr_array((values, (rows - 1, columns - 1)), shape=(size, size)))


def _substructure(text: str, kind: str) -> Exported:
    element = re.search(
        r"^\*USER ELEMENT(.*)\n\*\* ELEMENT NODES.*\n((?:\*\*.*\n)+)([^*]+)", text, re.M
    )
    entries = re.search(rf"^\*MATRIX, ?TYPE={re.escape(kind.upper())}\s*\n([^*]+)", text, re.M)
    if not element or not entries:
        raise ValueError(f"it has no *USER ELEMENT with a {kind.lower()} matrix")
    labels = _numbers(element[2].replace("*", "")).astype(np.int64)
    first, *changes = (_numbers(line).astype(np.int64) for line in element[3].strip().split("\n"))
    per_node = [first] * len(labels)
    for position, *components in changes:
        if not 0 < position <= len(labels):
            raise ValueError(f"it has no node at position {position}")
        per_node[position - 1 :] = [np.array(components)] * (len(labels) - position + 1)
    nodes, values = np.repeat(labels, list(map(len, per_node))), _numbers(entries[1])
    if len(values) < len(nodes) * (len(nodes) + 1) // 2:
        raise ValueError(f"it has only {len(values):,} entries for {len(nodes):,} rows")
    if "UNSYM" in element[1] and kind.upper() != "MASS":  # by columns, as *MATRIX reads it
        matrix = values.reshape(len(nodes), len(nodes)).T
    else:
        matrix = np.zeros((len(nodes), len(nodes)))
        matrix[np.tril_indices(len(nodes))] = values
        matrix += np.tril(matrix, -1).T
    return Exported(sparse.csr_array(matrix), nodes, np.concatenate(per_node))


def _numbers(text: str) -> Floats:
    numbers = np.array(text.replace(",", " ").split(), dtype=float)
    if not np.isfinite(numbers).all():
        raise ValueError("a number is not finite")
    return numbers
