"""Commands for load tracking and export."""

import json
from collections.abc import Callable
from pathlib import Path
from typing import Annotated

import typer

from .common import AsJson, Folder, Output, Readings, Unit


def track(
    folder: Folder,
    readings: Readings,
    output: Annotated[
        Path | None,
        typer.Option("--output", "-o", help="A CSV file for the estimates of each row."),
    ] = None,
    page: Annotated[
        Path | None, typer.Option(help="Also write an HTML page of the record.")
    ] = None,
    estimator: Annotated[str, typer.Option(help="physics, or the paper's network.")] = "physics",
    unit: Unit = None,
    count: Annotated[bool, typer.Option(help="Keep the new fatigue totals.")] = True,
    restart_fatigue: Annotated[
        bool,
        typer.Option("--restart-fatigue", help="Count from zero; old totals are kept aside."),
    ] = False,
    as_json: AsJson = False,
) -> None:
    """Estimate the inverse safety factor and the load of each reading, and add up fatigue."""
    from ..tracking.ledger import remaining_life
    from ..workflow import tracking

    result = tracking.track(
        folder,
        readings,
        output,
        page=page,
        estimator=estimator,
        unit=unit,
        count=count,
        restart_fatigue=restart_fatigue,
    )
    if as_json:
        print(json.dumps(result.as_json()))
        return
    print(
        f"{result.rows:,} rows: "
        + ", ".join(f"{n:,} {status}" for status, n in result.statuses.items() if n)
    )
    if peak := result.peak:
        print(f"Highest ISF: {peak['isf']:.3f} in row {peak['row']} ({peak['status']})")
        print(f"Critical place: {peak['critical']}")
    if result.repeated:
        print(f"The first {result.repeated:,} rows were counted before and add no fatigue.")
    for total in result.fatigue:
        print(
            f"Fatigue of {total['hot_spot']}: {total['cycles']:,.1f} cycles, Miner's sum "
            f"{total['damage']:.3g}, remaining life {remaining_life(total)}"
        )


def export(
    folder: Folder,
    output: Output,
    format: Annotated[str, typer.Option(help="c or onnx.")] = "c",
) -> None:
    """Write the monitor for a device into a folder: as C99, or its networks as ONNX."""
    from ..workflow import exporting

    result = exporting.export(folder, output, format)
    print(*result.files, sep="\n")
    for part, (constants, working) in result.memory.items():
        print(f"{part}: {constants:,} bytes of constants, {working:,} of working memory")


COMMANDS: list[Callable[..., None]] = [track, export]
