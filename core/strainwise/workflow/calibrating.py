"""Adapt a finished run to healthy readings of the real part, and undo that."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from itertools import compress
from pathlib import Path

import numpy as np

from ..arrays import Floats
from ..errors import InputError
from ..files import replacing
from ..monitoring import (
    BaselineCheck,
    Points,
    Windower,
    Windows,
    check_baseline,
)
from .folder import RunFolder, as_arrays
from .stored import save_sealed
from .watching import CALIBRATION, StoredMonitor

_EARLIER = "earlier-calibrations"
_BASELINE_WINDOW = 20
_MOST_BASELINE_WINDOWS = 5000
_MOST_BASELINE_VALUES = 8_000_000  # from which each of many gauges learns its own error


def calibrate(folder: str | Path, *readings: str | Path, unit: str | None = None) -> BaselineCheck:
    """Adapt a run's monitor to healthy readings of the real part, at loads that need not be known.

    They replace any earlier calibration, which `restore_calibration` brings back.
    """
    stored = StoredMonitor.open(folder)
    if not readings:
        raise InputError("Give at least one file of healthy readings.")
    detector = stored.uncalibrated
    points = stored.points and stored.points.calibrated(_some_rows(stored, readings, unit))
    baseline = _baseline(stored, readings, unit, points)
    try:
        check = check_baseline(detector, baseline)
    except InputError as error:
        raise InputError(
            f"{', '.join(map(str, readings))}: {error} The calibration is unchanged."
        ) from None
    baseline = check.windows
    path = stored.folder.path / CALIBRATION
    with stored.folder.locked(), replacing(path, durable=True) as temporary:
        extras = {
            "bounds": baseline.bounds,
            "noise": check.noise,
            "layout": stored.facts["layout"],
        }
        if points:
            extras |= {f"points/{key}": array for key, array in as_arrays(points).items()}
        save_sealed(temporary, as_arrays(baseline.states) | extras)
        if path.exists():
            earlier = path.with_name(_EARLIER)
            with replacing(earlier / f"{len(_earlier(stored.folder)) + 1:04}.npz") as copy:
                copy.write_bytes(path.read_bytes())
    return replace(check, left_out=tuple(compress(points.names, points.dead))) if points else check


def _some_rows(stored: StoredMonitor, files: Sequence[str | Path], unit: str | None) -> Floats:
    """An even sample of the rows of all files."""
    if "-" in files:
        raise InputError("The baseline of pooled gauges is read twice. Give a file, not a pipe.")
    rows, stride, seen = np.empty((0, len(stored.gauges))), 1, 0
    for file in files:
        for readings, _ in stored.chunks(file, unit):
            rows, seen = np.vstack([rows, readings[-seen % stride :: stride]]), seen + len(readings)
            while rows.size > _MOST_BASELINE_VALUES:
                rows, stride = rows[::2], 2 * stride
    return rows


def _baseline(
    stored: StoredMonitor, files: Sequence[str | Path], unit: str | None, points: Points | None
) -> Windows:
    """The windows of all files. Of very many, an even sample is kept."""
    response = stored.uncalibrated.response
    settings, parts, stride, seen = stored.settings, [], 1, 0
    for file in files:
        windower = Windower(
            len(response.names),
            _BASELINE_WINDOW,
            settings.noise.noise,
            response.typical if points else stored.facts["typical"],
            settings.duration,
        )
        chunks = stored.chunks(file, unit)
        if points:
            chunks = ((points.pooled(readings)[0], times) for readings, times in chunks)
        for windows in windower.cut(chunks):
            parts.append(
                windows.select(np.flatnonzero((seen + np.arange(len(windows))) % stride == 0))
            )
            seen += len(windows)
            if (count := sum(map(len, parts))) > _MOST_BASELINE_WINDOWS:
                parts, stride = [Windows.join(parts).select(np.arange(0, count, 2))], 2 * stride
    if not seen:
        raise InputError(
            f"{files[0]}: it holds no readings. Give a record of the healthy part under load."
        )
    return Windows.join(parts)


def _earlier(folder: RunFolder) -> list[Path]:
    return sorted((folder.path / _EARLIER).glob("[0-9]*.npz"))


def restore_calibration(folder: str | Path) -> bool:
    """Undo the last `calibrate`. Returns whether an earlier calibration is now in force."""
    run = RunFolder.open(folder)
    path = run.path / CALIBRATION
    with run.locked():
        if not path.exists():
            raise InputError(f"{run.path} has no calibration to undo.")
        path.replace(run.path / "calibration-undone.npz")
        if earlier := _earlier(run):
            earlier[-1].replace(path)
    return bool(earlier)
