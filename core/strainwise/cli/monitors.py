"""Commands that use a finished run."""

import json
import math
import sys
from pathlib import Path
from typing import Annotated, Any

import typer

import strainwise

from ..errors import InputError
from .common import (
    AsJson,
    Folder,
    Licences,
    Readings,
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
    solver: SolverName = None,
    workers: Workers = None,
    licences: Licences = None,
    scheduler: Scheduler = None,
    as_json: AsJson = False,
) -> None:
    """Mesh real damage, solve Latin-hypercube loads, and report detection rates and ROC."""
    with campaign(workers, licences, scheduler):
        result = strainwise.validate(
            folder, solver, diameters=diameter, specimens=specimens, loads=loads, at=at, seed=seed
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
    restore: Annotated[bool, typer.Option("--restore", help="Undo the last calibration.")] = False,
) -> None:
    """Adapt the monitor to healthy readings of the real part."""
    if restore and files:
        raise InputError("--restore takes no files. Give one or the other.")
    if restore:
        print(
            "The earlier calibration is in force."
            if strainwise.restore_calibration(folder)
            else "The monitor is uncalibrated."
        )
        return
    check = strainwise.calibrate(folder, *files or (), unit=unit)
    print(
        f"Calibrated on {len(check.windows.states):,} load states. They lie "
        f"{check.misfit:.2f} tolerances "
        f"from the model, with noise of {check.noise:.2g} microstrain."
    )


def monitor(
    folder: Folder,
    readings: Readings,
    as_json: AsJson = False,
    page: Annotated[
        Path | None, typer.Option(help="Also write an HTML page of the verdicts.")
    ] = None,
    detector: Detector = None,
    unit: Unit = None,
    follow: Annotated[
        bool, typer.Option("--follow", help="Keep reading a file that still grows.")
    ] = False,
) -> None:
    """Give a verdict on each window of readings, and on the whole record."""
    verdicts = strainwise.monitor(folder, readings, detector=detector, unit=unit, follow=follow)
    if page:
        from ..report.verdicts import with_page

        verdicts = with_page(verdicts, folder, readings, page)
    last = None
    for last in verdicts:
        print(
            json.dumps(last.as_json()) if as_json else f"row {last.row}: {_in_words(last)}",
            flush=follow or readings == "-",
        )
    if last is None:
        raise InputError(f"{readings}: it holds no readings. Give a file with rows of data.")
    if last.record:
        print(f"whole record: {_in_words(last.record)}", file=sys.stderr if as_json else sys.stdout)


def _in_words(verdict: Any) -> str:
    words = verdict.state + (f" ({verdict.reason})" if verdict.reason else "")
    if verdict.location:
        low, high = verdict.diameter_interval
        decimals = max(2 - math.floor(math.log10(verdict.diameter)), 0)
        place = ", ".join(f"{value:z.{decimals}f}" for value in verdict.location)
        words += (
            f" within {verdict.location_radius:.2g} of ({place}), diameter "
            f"{verdict.diameter:.3g} ({low:.3g} to {high:.3g})"
        )
    elif verdict.state == "healthy" and verdict.smallest_detectable:
        words += f", would show a diameter of {verdict.smallest_detectable:.2g}"
    return words + (
        f"; faulty: {', '.join(verdict.faulty_gauges)}" if verdict.faulty_gauges else ""
    )


COMMANDS = [validate, calibrate, monitor]
