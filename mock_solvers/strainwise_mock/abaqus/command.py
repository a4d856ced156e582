"""The ``abaqus`` command line: ``job=``, ``python``, ``cae noGUI=`` and ``information=``."""

import os
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path

RELEASE = "Abaqus 2024 (strainwise mock)"
MODULES = Path(__file__).with_name("modules")
_OPTIONS = {"job", "input", "cpus", "output_precision", "ask_delete", "double", "memory", "scratch"}
_OPTIONS |= {"mp_mode", "interactive", "background", "analysis", "datacheck"}


def main() -> None:
    sys.exit(run(sys.argv[1:]))


def run(arguments: list[str]) -> int:
    """Do what the arguments ask in the working folder, and return the exit status."""
    first, *rest = arguments or [""]
    if first == "python":
        return _script(rest)
    if first == "cae":
        scripts = [word.partition("=")[2] for word in rest if word.lower().startswith("nogui=")]
        if not scripts:
            return _refuse("The mock has no window. Give noGUI=SCRIPT.")
        return _script([scripts[0], *rest[rest.index("--") :]] if "--" in rest else scripts[:1])
    options = {word.partition("=")[0].lower(): word.partition("=")[2] for word in arguments}
    if "information" in options:
        print(RELEASE)
        return 0
    if unknown := options.keys() - _OPTIONS:
        return _refuse(f'Command line option "{min(unknown)}" is not recognized.')
    if not options.get("job") or not options["job"].isascii() or " " in options["job"]:
        return _refuse('Command line option "job" must have a value, without blanks.')
    from .job import run_job

    return run_job(options)


def _refuse(message: str) -> int:
    print(f"Abaqus Error: {message}\nAbaqus/Analysis exited with error(s).")
    return 1


def _script(arguments: list[str]) -> int:
    """Run in $STRAINWISE_MOCK_PYTHON, which may be a real Python 2.7, with the stand-in modules."""
    plugin = find_spec("strainwise_cae")
    assert plugin and plugin.origin
    paths = [str(MODULES), os.environ.get("PYTHONPATH", "")]
    if (root := Path(plugin.origin).parents[1]).name not in ("site-packages", "dist-packages"):
        paths.append(str(root))  # an installation's folder would bring its NumPy to another Python
    environment = (
        {"STRAINWISE_PYTHON": sys.executable}
        | os.environ
        | {
            "PYTHONPATH": os.pathsep.join(filter(None, paths)),
            "PYTHONDONTWRITEBYTECODE": "1",
        }
    )
    python = os.environ.get("STRAINWISE_MOCK_PYTHON") or sys.executable
    return subprocess.run([python, *arguments], env=environment).returncode
