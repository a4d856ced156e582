"""Judge readings with a finished run, which needs neither the model nor a solver."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

from ..arrays import Floats
from ..damage import Library
from ..errors import InputError
from ..learning import Network
from ..measurements import Channels, Chunk, read_readings
from ..monitoring import (
    ClassifierJudge,
    Detector,
    LikelihoodJudge,
    Monitor,
    Noise,
    Points,
    PooledMonitor,
    Settings,
    States,
    Verdict,
    Windows,
)
from ..sampling import Response, Tolerances
from ..threads import meanwhile
from .folder import RunFolder, from_arrays

CALIBRATION = "calibration.npz"
POINTS = "points.npz"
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
    def points(self) -> Points | None:
        """How the gauges are pooled, if they are, before any calibration."""
        pooled = POINTS in self.folder.manifest["stages"]["monitor"]["files"]
        return self.folder.read(POINTS, Points) if pooled else None

    @property
    def detector(self) -> Detector:
        """The likelihood detector, calibrated if the folder has a calibration."""
        return self._calibrated[0]

    @cached_property
    def _calibrated(self) -> tuple[Detector, Points | None]:
        if not (self.folder.path / CALIBRATION).exists():
            return self.uncalibrated, self.points
        arrays = self.folder.read_arrays(CALIBRATION, _RECALIBRATE)
        if arrays.pop("layout") != self.facts["layout"]:
            raise InputError(
                f"{self.folder.path / CALIBRATION} is for another model, or other gauges, loads or "
                f"tolerances than the run's. {_RECALIBRATE}"
            )
        bounds, measured = arrays.pop("bounds"), float(arrays.pop("noise"))
        own = {key[7:]: arrays.pop(key) for key in list(arrays) if key.startswith("points/")}
        baseline = Windows(from_arrays(States, arrays), bounds)
        points = from_arrays(Points, own) if own else None
        return calibrated(self.uncalibrated, baseline, measured), points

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
        if kind == "likelihood" and self.points:
            own, points = self._calibrated
            assert points
            return PooledMonitor(points, own.response.typical, self.settings, LikelihoodJudge(own))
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
        chunks = read_readings(source, self.gauges, channels, follow=follow)
        for chunk in _read_ahead(chunks) if Path(source).is_file() and not follow else chunks:
            yield chunk.strains, chunk.times


def _read_ahead(chunks: Iterator[Chunk]) -> Iterator[Chunk]:
    """Each chunk is read while the one before it is used."""
    chunk = next(chunks, None)
    while chunk:
        with meanwhile(lambda: next(chunks, None)) as coming:
            yield chunk
            chunk = coming()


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
