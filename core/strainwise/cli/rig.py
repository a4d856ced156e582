"""Commands for the test rig."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Annotated

import typer

import strainwise

from .common import (
    Licences,
    Output,
    Readings,
    Scheduler,
    SolverName,
    StudyFile,
    Unit,
    Workers,
    campaign,
    progress_bars,
)


def place(
    study: StudyFile,
    output: Output,
    count: Annotated[
        int | None,
        typer.Option(help="Of gauges, with the fitted ones. Without it, only fibres are sampled."),
    ] = None,
    aim: Annotated[str | None, typer.Option(help="damage (the default) or load.")] = None,
    keep: Annotated[
        bool, typer.Option("--keep", help="All of the study's gauges are fitted already.")
    ] = False,
    tolerate_loss: Annotated[
        bool, typer.Option("--tolerate-loss", help="Plan for the loss of any one gauge.")
    ] = False,
    solver: SolverName = None,
) -> None:
    """Choose a gauge layout, and write its table and a dimensioned drawing."""
    from ..report.placement import comparisons, gain_header, gain_rows

    options = {
        "aim": aim,
        "fitted": "all" if keep else None,
        "tolerate_loss": tolerate_loss or None,
    }
    with progress_bars():
        layout = strainwise.place(study, count, output, solver, **options)
    if layout.figures:
        print(_table(gain_header(layout), gain_rows(layout)), *comparisons(layout), sep="\n")
    print(f"{len(layout.gauges)} gauges: {output}\nDrawing: {output.with_suffix('.html')}")


def update(
    study: StudyFile,
    readings: Readings,
    output: Annotated[
        Path, typer.Option("--output", "-o", help="The new deck, or a folder for it.")
    ] = Path(),
    step: Annotated[
        str | None,
        typer.Option(help="Under which the readings were taken; by default the objective."),
    ] = None,
    rows: Annotated[
        tuple[int, int] | None,
        typer.Option(help="The first row to use, from 0, and the one after the last."),
    ] = None,
    parameter: Annotated[
        list[str] | None, typer.Option(help="Such as Skin.E2; may be repeated. By default all.")
    ] = None,
    load_known: Annotated[
        bool, typer.Option("--load-known", help="The load level is exactly the step's.")
    ] = False,
    method: Annotated[
        str | None, typer.Option(help="least-squares (the default) or nelder-mead.")
    ] = None,
    unit: Unit = None,
    solver: SolverName = None,
    workers: Workers = None,
    licences: Licences = None,
    scheduler: Scheduler = None,
) -> None:
    """Fit material constants and the load to measured strains, and write a new deck."""
    from ..report import updating as words

    options = {
        "step": step,
        "parameters": parameter or None,
        "load_known": load_known or None,
        "method": method,
    }
    with campaign(workers, licences, scheduler):
        updated = strainwise.update(
            study, readings, output, solver, rows=rows, unit=unit, **options
        )
    print(_table(words.GAUGE_HEADER, words.gauge_rows(updated)), end="\n\n")
    print(_table(words.PARAMETER_HEADER, words.parameter_rows(updated.fit)), end="\n\n")
    print(*words.findings(updated.fit), *(f"Wrote {file}" for file in updated.files), sep="\n")


def _table(header: Sequence[str], rows: Sequence[Sequence[str]]) -> str:
    first, *widths = (max(map(len, column)) for column in zip(header, *rows, strict=True))
    lines = (
        [name.ljust(first), *map(str.rjust, cells, widths)] for name, *cells in (header, *rows)
    )
    return "\n".join("  ".join(cells).rstrip() for cells in lines)


COMMANDS: list[Callable[..., None]] = [place, update]
