"""Put the plug-in where Abaqus/CAE looks for it."""

import json
import os
import shutil
import sys
from importlib.resources import files
from pathlib import Path

from strainwise.errors import InputError
from strainwise.files import write_text
from strainwise_cae.core import FORMAT, SETTINGS

_LOADER = '''"""Abaqus/CAE runs this file as it starts. `strainwise install-plugin` wrote it."""

from strainwise_cae.menu import register

register()
'''


def install(folder: Path | None = None, remove: bool = False) -> Path:
    """Copy the plug-in into `folder`, by default ``abaqus_plugins`` at home, or take it out.

    The copy remembers this interpreter, in which it starts the core. Returns its own folder.
    """
    target = (folder or Path.home() / "abaqus_plugins").expanduser() / "strainwise"
    package, loader = target / "strainwise_cae", target / "strainwise_plugin.py"
    if package.exists() and not (package / SETTINGS).is_file():
        raise InputError(f"{package} was not installed by this command. Move it away.")
    if remove and not package.exists():
        raise InputError(f"There is no plug-in in {target}. Name the folder that it is in.")
    loader.unlink(missing_ok=True)
    if package.exists():
        shutil.rmtree(package)
    if remove:
        return target
    library_path = os.environ.get("LD_LIBRARY_PATH")
    settings = {"format": FORMAT, "python": sys.executable, "library_path": library_path}
    write_text(package / SETTINGS, json.dumps(settings))
    for source in files("strainwise_cae").iterdir():
        if source.name.endswith(".py"):
            write_text(package / source.name, source.read_text("utf-8"))
    write_text(loader, _LOADER)
    return target
