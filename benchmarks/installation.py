"""Install strainwise as a stranger would, run both demos, and compare their figures.

python benchmarks/installation.py [PYTHON ...]

Each interpreter gets a new environment outside the checkout for a built wheel, and another for a
git URL. The last one then runs again without MKL. All of them install the committed state.
"""

import json
import math
import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parents[1]
COMMIT = subprocess.check_output(["git", "rev-parse", "HEAD"], cwd=ROOT, text=True).strip()
URL = f"git+{ROOT.as_uri()}@{COMMIT}"
CLEAN = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
BIN = "Scripts" if os.name == "nt" else "bin"
TOLERANCE = 1e-3
# Rounding decides these: which of two mirrored places is named, and the course of a training.
UNSETTLED = ("/worst/element", "/worst/position", "/points_kept", "/epochs")


def call(folder: Path, *command: str | Path) -> str:
    done = subprocess.run(command, cwd=folder, env=CLEAN, capture_output=True, text=True)
    if done.returncode:
        sys.exit(f"{' '.join(map(str, command))} failed:\n{done.stdout}{done.stderr}")
    return done.stdout.strip()


def installations(pythons: list[str], wheel: Path) -> Iterator[tuple[str, Path]]:
    """Each way to install, with its environment, which lasts until the next is asked for."""
    ways = [(python, source) for python in pythons for source in (wheel, URL)]
    for python, source in ways:
        with tempfile.TemporaryDirectory() as name:
            folder = Path(name)
            call(folder, python, "-m", "venv", ".")
            call(folder, folder / BIN / "pip", "install", source)
            title = f"{call(folder, python, '-V')}, {'wheel' if source == wheel else 'git URL'}"
            yield title, folder
            if (python, source) == ways[-1]:
                call(folder, folder / BIN / "pip", "uninstall", "-y", "mkl")
                yield f"{title}, without MKL", folder


def demo(environment: Path, example: str) -> tuple[dict[str, float], float]:
    """The numbers of an example's summary, and the processor seconds that it took."""
    with tempfile.TemporaryDirectory() as name:
        before = os.times()
        call(Path(name), environment / BIN / "strainwise", "demo", example, "-o", "out")
        seconds = sum(os.times()[2:4]) - sum(before[2:4])
        return dict(numbers(json.loads(Path(name, "out/summary.json").read_text()))), seconds


def numbers(value: Any, key: str = "") -> Iterator[tuple[str, float]]:
    if isinstance(value, dict | list):
        for name, entry in value.items() if isinstance(value, dict) else enumerate(value):
            yield from numbers(entry, f"{key}/{name}")
    elif isinstance(value, int | float) and "seconds" not in key:
        yield key, value


def differences(figures: dict[str, float], first: dict[str, float]) -> list[str]:
    return [
        f"  {key}: {figures.get(key)} against {first.get(key)}"
        for key in sorted(first.keys() | figures.keys())
        if not math.isclose(figures.get(key, math.nan), first.get(key, math.nan), rel_tol=TOLERANCE)
    ]


def main(pythons: list[str]) -> int:
    first: dict[str, dict[str, float]] = {}
    status = 0
    with tempfile.TemporaryDirectory() as name:
        call(Path(name), sys.executable, "-m", "pip", "wheel", "--no-deps", URL)
        for title, environment in installations(pythons, next(Path(name).glob("*.whl"))):
            for example in ("spoiler", "panel"):
                figures, seconds = demo(environment, example)
                other = differences(figures, first.setdefault(example, figures))
                line = f"{title}: {example} in {seconds:.0f} s"
                print(f"{line}; {len(other)} of {len(figures)} figures differ", *other, sep="\n")
                status |= any(not any(key in entry for key in UNSETTLED) for entry in other)
    return status


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:] or [sys.executable]))
