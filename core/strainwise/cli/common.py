"""Arguments and progress bars that the commands share."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated

import typer

from ..errors import InputError, StrainwiseError
from ..progress import listening

ModelFile = Annotated[Path, typer.Argument(metavar="MODEL", help="An .inp, .cdb or ds.dat file.")]
StudyFile = Annotated[Path, typer.Argument(metavar="STUDY", help="The study's TOML file.")]
Folder = Annotated[Path, typer.Argument(metavar="DIR", help="The folder of a finished run.")]
Readings = Annotated[
    str, typer.Argument(metavar="FILE", help="A file of readings, or - for standard input.")
]
Output = Annotated[Path, typer.Option("--output", "-o", help="Where to write the result.")]
SolverName = Annotated[
    str | None,
    typer.Option(
        "--solver", help="builtin (the default), abaqus, ansys, mock-abaqus or mock-ansys."
    ),
]
Workers = Annotated[
    int | None, typer.Option(help="The most tasks at a time; by default as many as licences.")
]
Licences = Annotated[
    int | None, typer.Option(help="The most jobs of an outside solver at a time; by default 1.")
]
Scheduler = Annotated[
    str | None, typer.Option(help="local (the default), slurm, pbs, or a Dask scheduler's address.")
]
Imperfections = Annotated[
    list[str] | None,
    typer.Option(
        "--imperfection",
        metavar="NAME",
        help="Of a real rig, to simulate: model, curvature, hysteresis, lag, temperature, wander, "
        "spikes, zeros, gaps or all. May be repeated.",
    ),
]
AsJson = Annotated[bool, typer.Option("--json", help="Print JSON.")]
Unit = Annotated[str | None, typer.Option(help="Of readings whose file names none, such as um/m.")]


def for_user(error: StrainwiseError | OSError) -> StrainwiseError:
    """An error of the system gets a remedy and an exit status."""
    if isinstance(error, StrainwiseError):
        return error
    place = f"{error.filename}: " if error.filename else ""
    return InputError(
        f"{place}{error.strerror or error}. Check the path, its permissions and the free space."
    )


@contextmanager
def campaign(workers: int | None, licences: int | None, scheduler: str | None) -> Iterator[None]:
    """Long work that can be resumed, with its options in place of the study's [cluster] keys."""
    from ..cluster import use_cluster

    try:
        with use_cluster(workers=workers, licences=licences, scheduler=scheduler), progress_bars():
            yield
    except KeyboardInterrupt:
        print("Interrupted. Repeat the command; it takes up what has been stored.", file=sys.stderr)
        raise typer.Exit(130) from None


@contextmanager
def progress_bars() -> Iterator[None]:
    """Show the library's progress on standard error: as bars on a terminal, else as lines."""
    from rich.console import Console
    from rich.progress import BarColumn, Progress, TaskID, TextColumn, TimeElapsedColumn

    console = Console(stderr=True, markup=False, highlight=False)
    columns = TextColumn("{task.description}", markup=False), BarColumn(), TimeElapsedColumn()
    tasks: dict[str, TaskID] = {}
    with Progress(
        *columns, console=console, disable=not console.is_terminal, redirect_stdout=False
    ) as bars:

        def show(title: str, done: int, total: int) -> None:
            if title not in tasks:
                tasks[title] = bars.add_task(title, total=None)
                if not console.is_terminal:
                    console.print(f"{title} ...")
            if done:
                bars.update(tasks[title], completed=done, total=total)

        with listening(show):
            yield
