"""Install the Abaqus/CAE plug-in."""

from importlib.metadata import entry_points
from pathlib import Path
from typing import Annotated

import typer


def install_plugin(
    folder: Annotated[
        Path | None, typer.Option(help="By default abaqus_plugins in your home folder.")
    ] = None,
    remove: Annotated[bool, typer.Option("--remove", help="Take it out again.")] = False,
) -> None:
    """Install the Abaqus/CAE plug-in."""
    place = entry_points(group="strainwise.plugins")["abaqus"].load()(folder, remove)
    if remove:
        print(f"Removed the plug-in from {place}.")
    else:
        print(f"Installed in {place}. Restart Abaqus/CAE, and look under Plug-ins > Strainwise.")


COMMANDS = [install_plugin]
