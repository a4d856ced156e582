"""Use a finished run on readings: monitor and calibrate. Neither needs the model or a solver."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from ..arrays import Floats
from ..damage import Library
from ..errors import InputError
from ..files import replacing
from ..learning import Network
from ..measurements import Channels, read_readings
from ..monitoring import (
    BaselineCheck,
    ClassifierJudge,
    Detector,
    LikelihoodJudge,
    Monitor,
    Noise,
    Settings,
    States,
    Verdict,
    Windower,
    Windows,
    check_baseline,
)
from ..sampling import Response, Tolerances
from .folder import RunFolder, as_arrays, from_arrays
from .stored import save_sealed

CALIBRATION = "calibration.npz"
_EARLIER = "earlier-calibrations"
_BASELINE_WINDOW = 20
_MOST_BASELINE_WINDOWS = 5000
_RECALIBRATE = "Calibrate again, or go back with `strainwise calibrate --restore`."


@dataclass(frozen=True, eq=False)
class StoredMonitor:
    """The monitor in a run folder, with its calibration."""

    folder: RunFolder

    @classmethod
    def open(cls, path: str | Path) -> StoredMonitor:
        return cls(RunFolder.open(path))

    @cached_property
    def facts(self) -> dict[str, Any]:
        return self.folder.read_json("monitor.json")

    @property
    def gauges(self) -> tuple[str, ...]:
        return tuple(self.facts["gauges"])

    @property
    def settings(self) -> Settings:
        values = self.facts["settings"]
        return Settings(
            **values
            | {"noise": Noise(**values["noise"]), "tolerances": Tolerances(**values["tolerances"])}
        )

    @cached_property
    def uncalibrated(self) -> Detector:
        if not self.folder.has("signatures"):
            raise InputError(
                f"The run in {self.folder.path} has only the classifier. Run its study with "
                '[monitor] detector = "likelihood".'
            )
        if len(self.gauges) < 2:
            raise InputError("One gauge cannot tell damage from load. Add gauges to the study.")
        return Detector(
            self.folder.read("response.npz", Response),
            self.folder.read("signatures.npz", Library),
            self.settings,
        )

    @cached_property
    def detector(self) -> Detector:
        """The likelihood detector, calibrated if the folder has a calibration."""
        if not (self.folder.path / CALIBRATION).exists():
            return self.uncalibrated
        arrays = self.folder.read_arrays(CALIBRATION, _RECALIBRATE)
        if arrays.pop("layout") != self.facts["layout"]:
            raise InputError(
                f"{self.folder.path / CALIBRATION} is for another model, or other gauges, loads or "
                f"tolerances than the run's. {_RECALIBRATE}"
            )
        bounds, measured = arrays.pop("bounds"), float(arrays.pop("noise"))
        return calibrated(self.uncalibrated, Windows(from_arrays(States, arrays), bounds), measured)

    @cached_property
    def network(self) -> Network:
        if not self.folder.has("classifier"):
            raise InputError(
                f"The run in {self.folder.path} has no classifier. Add a [classifier] table "
                "to its study and run it again."
            )
        return Network.from_arrays(self.folder.read_arrays("classifier.npz"))

    def start(self, detector: str | None = None) -> Monitor:
        """A monitor for one new record, with the study's detector or the named one."""
        kind = (detector or self.facts["detector"]).lower()
        if kind not in ("likelihood", "classifier"):
            raise InputError(f"There is no detector '{detector}'. Choose likelihood or classifier.")
        judge = (
            LikelihoodJudge(self.detector)
            if kind == "likelihood"
            else ClassifierJudge(self.network, self.gauges)
        )
        return Monitor(self.gauges, self.facts["typical"], self.settings, judge)

    def chunks(
        self, source: str | Path, unit: str | None = None, follow: bool = False
    ) -> Iterator[tuple[Floats, Floats | None]]:
        """The readings and times of a file, read as the study's [readings] table says."""
        channels = Channels.model_validate(
            self.facts["readings"] | ({"unit": unit} if unit else {})
        )
        for chunk in read_readings(source, self.gauges, channels, follow=follow):
            yield chunk.strains, chunk.times


def calibrated(detector: Detector, baseline: Windows, measured_noise: float) -> Detector:
    """The detector after a baseline. Noise that is larger than stated replaces the stated."""
    noise = detector.settings.noise
    if measured_noise > 1.15 * noise.noise:
        detector = replace(
            detector,
            settings=replace(detector.settings, noise=replace(noise, noise=measured_noise)),
        )
    return replace(detector, baseline=baseline)


def load_monitor(folder: str | Path, detector: str | None = None) -> Monitor:
    """The monitor of a run, ready to be fed arrays of readings."""
    return StoredMonitor.open(folder).start(detector)


def monitor(
    folder: str | Path,
    readings: str | Path,
    *,
    detector: str | None = None,
    unit: str | None = None,
    follow: bool = False,
) -> Iterator[Verdict]:
    """A verdict for each window of a file of readings, or of standard input for "-"."""
    stored = StoredMonitor.open(folder)
    return stored.start(detector).watch(stored.chunks(readings, unit, follow))


def calibrate(folder: str | Path, *readings: str | Path, unit: str | None = None) -> BaselineCheck:
    """Adapt a run's monitor to healthy readings of the real part, at loads that need not be known.

    They replace any earlier calibration, which `restore_calibration` brings back.
    """
    stored = StoredMonitor.open(folder)
    detector, baseline = stored.uncalibrated, _baseline(stored, readings, unit)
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
        save_sealed(temporary, as_arrays(baseline.states) | extras)
        if path.exists():
            earlier = path.with_name(_EARLIER)
            with replacing(earlier / f"{len(_earlier(stored.folder)) + 1:04}.npz") as copy:
                copy.write_bytes(path.read_bytes())
    return check


def _baseline(stored: StoredMonitor, files: Sequence[str | Path], unit: str | None) -> Windows:
    """The windows of all files. Of very many, an even sample is kept."""
    if not files:
        raise InputError("Give at least one file of healthy readings.")
    settings, parts, stride, seen = stored.settings, [], 1, 0
    for file in files:
        windower = Windower(
            len(stored.gauges),
            _BASELINE_WINDOW,
            settings.noise.noise,
            stored.facts["typical"],
            settings.duration,
        )
        for windows in windower.cut(stored.chunks(file, unit)):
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
