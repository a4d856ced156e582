"""The calibration in a run folder, and those before and after it. None is ever deleted."""

from __future__ import annotations

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from ..channels import Points, States, Windows
from ..detection import Baseline
from ..detection.baseline import AsBuilt
from ..detection.comparison import Comparison
from ..detection.learning import learn
from ..errors import InputError
from ..files import replacing
from .folder import RunFolder, from_arrays
from .packing import packed, unpacked
from .stored import reading, save_sealed

CALIBRATION = "calibration.npz"
_EARLIER, _UNDONE = "earlier-calibrations", "undone-calibrations"
_UNDONE_IN_FORMAT_1 = "calibration-undone.npz"
_RECALIBRATE = "Calibrate again, or go back with `strainwise calibrate --restore`."


@dataclass(frozen=True, eq=False)
class Calibration:
    """The `baseline`, and for pooled gauges what each of those `points` reads."""

    baseline: Baseline
    points: Points | None


def read_calibration(folder: RunFolder, layout: str, as_built: AsBuilt) -> Calibration | None:
    """The calibration in force, which must be for a run with this `layout`."""
    if not (path := folder.path / CALIBRATION).exists():
        return None
    arrays = folder.read_arrays(CALIBRATION, _RECALIBRATE)
    if arrays.pop("layout") != layout:
        raise InputError(
            f"{path} is for another model, or other gauges, loads or tolerances than the run's. "
            + _RECALIBRATE
        )
    if "bounds" in arrays:
        return _from_format_1(arrays, as_built)
    with reading(path, _RECALIBRATE):
        return unpacked(Calibration, arrays)


def _from_format_1(arrays: dict[str, Any], as_built: AsBuilt) -> Calibration:
    """Format 1 holds the baseline's load states, from which today's baseline is learnt."""
    stored = {name: arrays[name] for name in ("rows", "counts", "times", "spread")}
    windows = Windows(replace(States.of(arrays["readings"]), **stored), arrays["bounds"])
    everything = np.ones(len(as_built.response.modes), dtype=bool)
    baseline = learn(as_built, windows, Comparison(as_built, windows, everything).model_error)
    points = {key.removeprefix("points/"): arrays[key] for key in arrays if "/" in key}
    return Calibration(baseline, from_arrays(Points, points) if points else None)


def write_calibration(folder: RunFolder, layout: str, calibration: Calibration) -> None:
    """Put a calibration in force, and keep the one that was."""
    with folder.locked(), replacing(folder.path / CALIBRATION, durable=True) as temporary:
        save_sealed(temporary, packed(calibration) | {"layout": layout})
        _keep(folder, _EARLIER)


def _numbered(folder: RunFolder, shelf: str) -> list[Path]:
    files = (folder.path / shelf).glob("[0-9]*.npz")
    return sorted((path for path in files if path.stem.isdigit()), key=lambda path: int(path.stem))


def _keep(folder: RunFolder, shelf: str) -> None:
    """Copy the calibration in force, if there is one, to the end of a `shelf`."""
    if (path := folder.path / CALIBRATION).exists():
        number = 1 + max((int(kept.stem) for kept in _numbered(folder, shelf)), default=0)
        with replacing(folder.path / shelf / f"{number:04}.npz", durable=True) as copy:
            copy.write_bytes(path.read_bytes())


def restore_calibration(folder: str | Path) -> bool:
    """Undo the last `calibrate`. Returns whether an earlier calibration is now in force.

    The undone one is kept, and `redo_calibration` brings it back.
    """
    run = RunFolder.open(folder)
    path = run.path / CALIBRATION
    with run.locked():
        if not path.exists():
            raise InputError(f"{run.path} has no calibration to undo.")
        _keep(run, _UNDONE)
        if earlier := _numbered(run, _EARLIER):
            earlier[-1].replace(path)
        else:
            path.unlink()
    return bool(earlier)


def redo_calibration(folder: str | Path) -> None:
    """Put the calibration that was undone last back in force."""
    run = RunFolder.open(folder)
    with run.locked():
        if not (undone := [*run.path.glob(_UNDONE_IN_FORMAT_1), *_numbered(run, _UNDONE)]):
            raise InputError(f"{run.path} has no undone calibration to bring back.")
        _keep(run, _EARLIER)
        undone[-1].replace(run.path / CALIBRATION)
