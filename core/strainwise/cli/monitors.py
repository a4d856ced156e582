"""Commands that use a finished run."""

import json
from pathlib import Path
from typing import Annotated

import typer

import strainwise

from ..errors import InputError
from .common import (
    AsJson,
    Folder,
    Imperfections,
    Licences,
    Scheduler,
    SolverName,
    Unit,
    Workers,
    campaign,
)

Detector = Annotated[
    str | None, typer.Option(help="likelihood or classifier; by default the study's.")
]


def validate(
    folder: Folder,
    diameter: Annotated[
        list[float] | None,
        typer.Option(help="May be repeated; by default three of the study's range."),
    ] = None,
    specimens: Annotated[
        int, typer.Option(min=1, help="Simulated parts, each with one damage of each diameter.")
    ] = 3,
    loads: Annotated[int, typer.Option(min=1, help="Latin-hypercube loads per damage.")] = 250,
    at: Annotated[
        tuple[float, float, float] | None,
        typer.Option(help="The damage's centre; by default random."),
    ] = None,
    seed: Annotated[int, typer.Option(min=0)] = 0,
    imperfections: Imperfections = None,
    solver: SolverName = None,
    workers: Workers = None,
    licences: Licences = None,
    scheduler: Scheduler = None,
    as_json: AsJson = False,
) -> None:
    """Mesh real damage, solve Latin-hypercube loads, and report detection rates and ROC."""
    with campaign(workers, licences, scheduler):
        result = strainwise.validate(
            folder,
            solver,
            diameters=diameter,
            specimens=specimens,
            loads=loads,
            at=at,
            seed=seed,
            imperfections=imperfections or (),
        )
    if as_json:
        print(json.dumps(result))
        return
    for name, figures in result["detectors"].items():
        rates = ", ".join(
            f"{size}: {rate:.0%}" for size, rate in figures["detection_rates"].items()
        )
        print(f"{name}: false alarms {figures['false_alarm_rate']:.1%}; found by diameter {rates}")
    print(f"Report: {folder / 'validation.html'}")


def calibrate(
    folder: Folder,
    files: Annotated[
        list[str] | None, typer.Argument(metavar="FILE...", help="Readings of the healthy part.")
    ] = None,
    unit: Unit = None,
    only: Annotated[
        list[str] | None,
        typer.Option(
            metavar="GAUGE", help="Learn just this gauge or rosette anew. May be repeated."
        ),
    ] = None,
    accept_change: Annotated[
        bool,
        typer.Option("--accept-change", help="Take readings that look damaged, as after a repair."),
    ] = False,
    restore: Annotated[bool, typer.Option("--restore", help="Undo the last calibration.")] = False,
    redo: Annotated[bool, typer.Option("--redo", help="Undo the last --restore.")] = False,
) -> None:
    """Adapt the monitor to healthy readings of the real part."""
    if restore + redo + bool(files or only or accept_change) > 1:
        raise InputError("--restore and --redo take no files. Give one or the other.")
    if restore:
        earlier = strainwise.restore_calibration(folder)
        print("The earlier calibration is in force." if earlier else "The monitor is uncalibrated.")
    elif redo:
        strainwise.redo_calibration(folder)
        print("The undone calibration is in force again.")
    else:
        from ..report.wording import calibration_lines

        options = {"unit": unit, "only": only or (), "accept_change": accept_change}
        print(*calibration_lines(strainwise.calibrate(folder, *files or (), **options)), sep="\n")


def monitor(
    folder: Folder,
    files: Annotated[
        list[str],
        typer.Argument(metavar="FILE...", help="One record's files in order; - is standard input."),
    ],
    as_json: AsJson = False,
    page: Annotated[
        Path | None, typer.Option(help="Also write an HTML page of the verdicts.")
    ] = None,
    detector: Detector = None,
    unit: Unit = None,
    follow: Annotated[
        bool, typer.Option("--follow", help="Keep reading the last file, which still grows.")
    ] = False,
    resume: Annotated[
        bool, typer.Option("--resume", help="Continue the record stored in DIR, and store it.")
    ] = False,
    restart: Annotated[
        bool, typer.Option("--restart", help="Set the stored record aside and start another.")
    ] = False,
    exit_on_damage: Annotated[
        bool, typer.Option("--exit-on-damage", help="End with status 4 once the record is damaged.")
    ] = False,
) -> None:
    """Give a verdict on each window of readings, and on the whole record."""
    from .watching import Printer, show_watch

    printer = Printer(as_json, len(files) > 1 or resume or restart, live=follow or "-" in files)
    record_page = None
    if page:
        from ..report.verdicts import RecordPage

        record_page = RecordPage(page, folder, files)
    watch = strainwise.monitor(
        folder, files, detector=detector, unit=unit, follow=follow, resume=resume, restart=restart
    )
    raise typer.Exit(show_watch(watch, printer, record_page, exit_on_damage))


COMMANDS = [validate, calibrate, monitor]
