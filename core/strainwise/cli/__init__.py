"""The command line. Each command is a thin call of the Python API, imported when it runs."""

import logging
import sys
from typing import Annotated

import typer

from .. import __version__
from ..errors import SolverError, StrainwiseError
from . import models, monitors, plugin, rig, solvers, tracking
from .common import for_user

app = typer.Typer(
    add_completion=False,
    context_settings={"help_option_names": ["-h", "--help"]},
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
for module in (models, monitors, tracking, rig, solvers, plugin):
    for command in module.COMMANDS:
        app.command()(command)


@app.callback(invoke_without_command=True)
def _options(
    version: Annotated[bool, typer.Option("--version", help="Print the version.")] = False,
) -> None:
    """Turn a finite-element model and strain gauges into a damage monitor.

    Exit status: 0 done, 2 bad input, 3 solver failure, 4 damage with --exit-on-damage.
    """
    if version:
        print(__version__)
        raise typer.Exit


def main() -> None:
    """Run the command line, and end with a message instead of a traceback."""
    if logging.lastResort:
        logging.lastResort.setFormatter(logging.Formatter("warning: %(message)s"))
    try:
        app(prog_name="strainwise")
    except (StrainwiseError, OSError) as error:
        _fail(for_user(error))
    except MemoryError:
        _fail(SolverError("There is not enough memory. Use a smaller region or a coarser mesh."))


def _fail(error: StrainwiseError) -> None:
    print(f"error: {error}", file=sys.stderr)
    sys.exit(error.exit_status)
