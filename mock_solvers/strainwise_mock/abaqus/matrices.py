"""Write stiffness matrices as Abaqus does."""

from pathlib import Path

import numpy as np
import polars as pl
from scipy import sparse

from strainwise.model import LoadCase, Model
from strainwise.solver.builtin import BuiltinSolver
from strainwise_abaqus.inp import Keyword

from .job import RefusedError


def export(path: Path, model: Model, step: list[Keyword], case: LoadCase) -> None:
    """Write what a *MATRIX GENERATE step asks for. Supports put 1e36 on the diagonal."""
    stiffness = BuiltinSolver().stiffness(model)
    held = np.isin(stiffness.dofs, case.supports.dofs)
    matrix = stiffness.matrix + sparse.diags_array(1e36 * held)
    # With instances, Abaqus numbers the nodes through.
    labels = np.arange(1, model.node_count + 1) if any(model.instances) else model.node_labels
    for request in (keyword for keyword in step if keyword.name == "MATRIXOUTPUT"):
        if request.option("FORMAT", "MATRIXINPUT") == "MATRIXINPUT":
            lower = sparse.tril(matrix).tocsc().tocoo()
            rows, columns = stiffness.dofs[lower.row], stiffness.dofs[lower.col]
            parts = [labels[rows // 6], rows % 6 + 1, labels[columns // 6], columns % 6 + 1]
            write_entries(path, "{},{}, {},{}, ", parts, lower.data)
        elif request.option("FORMAT") == "COORDINATE":
            full = matrix.tocoo()
            write_entries(path, "{} {} ", [full.row + 1, full.col + 1], full.data)
        else:
            raise RefusedError("the mock writes matrices as MATRIX INPUT or COORDINATE")


def write_entries(path: Path, pattern: str, integers: list[np.ndarray], values: np.ndarray) -> None:
    """Lines of integers in `pattern`, then a value with 16 digits and a blank for its plus sign."""
    size = np.where(np.abs(values) < 1e-99, 0, np.abs(values))
    power = np.floor(np.log10(np.where(size > 0, size, 1))).astype(int)
    table = pl.DataFrame(
        {
            **{str(index): column for index, column in enumerate(integers)},
            "digits": np.round(size / 10.0**power * 1e15).astype(np.int64),
            "power": power,
            "negative": values < 0,
        }
    )
    digits, exponent = pl.col("digits"), pl.col("power")
    line = pl.format(
        pattern + "{}{}.{}e{}{}",
        *map(str, range(len(integers))),
        pl.when("negative").then(pl.lit("-")).otherwise(pl.lit(" ")),
        digits // 10**15,
        (digits % 10**15).cast(pl.String).str.zfill(15),
        pl.when(exponent < 0).then(pl.lit("-")).otherwise(pl.lit("+")),
        exponent.abs().cast(pl.String).str.zfill(2),
    )
    table.select(line).write_csv(path, include_header=False, quote_style="never")
