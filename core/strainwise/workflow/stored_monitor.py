"""The monitor of a finished run, which needs neither the model nor a solver."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

from ..channels import FrontEnd, Points, Windower
from ..damage import Library
from ..detection import Detector, Monitor, Pipeline, Settings
from ..errors import InputError
from ..learning import Network
from ..measurements import Channels, Chunk, read_readings
from ..sampling import Noise, Response, Tolerances
from ..threads import meanwhile
from .calibrations import Calibration, read_calibration
from .folder import RunFolder
from .measured_loads import MEASURED_LOADS, MeasuredLoads

POINTS = "points.npz"


def _loads(folder: RunFolder) -> MeasuredLoads | None:
    written = folder.manifest["stages"].get("signatures", {}).get("files", ())
    return folder.read(MEASURED_LOADS, MeasuredLoads) if MEASURED_LOADS in written else None


def model_detector(folder: RunFolder, settings: Settings) -> Detector:
    """The detector of a run before any calibration."""
    response = folder.read("response.npz", Response)
    if loads := _loads(folder):
        response = response.with_loads(loads.names, loads.modes, settings.tolerances.gauge_factor)
    return Detector.of(response, folder.read("signatures.npz", Library), settings)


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
        return model_detector(self.folder, self.settings)

    @cached_property
    def points(self) -> Points | None:
        """How the gauges are pooled, if they are, before any calibration."""
        pooled = POINTS in self.folder.manifest["stages"]["monitor"]["files"]
        return self.folder.read(POINTS, Points) if pooled else None

    @cached_property
    def calibration(self) -> Calibration | None:
        """The one in force."""
        return read_calibration(self.folder, self.facts["layout"], self.uncalibrated.as_built)

    @cached_property
    def network(self) -> Network:
        if not self.folder.has("classifier"):
            raise InputError(
                f"The run in {self.folder.path} has no classifier. Add a [classifier] table "
                "to its study and run it again."
            )
        return Network.from_arrays(self.folder.read_arrays("classifier.npz"))

    @cached_property
    def front_end(self) -> FrontEnd:
        """Before any calibration."""
        loads, thermometers = _loads(self.folder), self.facts["readings"].get("temperatures", ())
        names, factors = (loads.names, tuple(loads.factors.tolist())) if loads else ((), ())
        return FrontEnd(self.gauges, names, factors, tuple(thermometers), self.points)

    def pipeline(self, calibration: Calibration | None) -> Pipeline:
        """That of the likelihood detector, with this calibration or with none."""
        detector, front_end = self.uncalibrated, self.front_end
        if calibration:
            detector = detector.calibrated(calibration.baseline)
            front_end = replace(front_end, points=calibration.points)
        typical = detector.response.typical if self.points else self.facts["typical"]
        return Pipeline(front_end, self._windower(front_end, typical), detector)

    def _windower(self, front_end: FrontEnd, typical: float) -> Windower:
        given = self.settings
        return Windower(
            front_end.strain_channels, given.window, given.noise.noise, typical, given.duration
        )

    def start(self, detector: str | None = None) -> Monitor:
        """A monitor for one new record, with the study's detector or the named one."""
        kind = (detector or self.facts["detector"]).lower()
        if kind not in ("likelihood", "classifier"):
            raise InputError(f"There is no detector '{detector}'. Choose likelihood or classifier.")
        if kind == "likelihood":
            return Monitor(self.pipeline(self.calibration))
        front_end = FrontEnd(self.gauges)
        windower = self._windower(front_end, self.facts["typical"])
        return Monitor(Pipeline(front_end, windower, self.network))

    def chunks(
        self,
        source: str | Path,
        unit: str | None = None,
        follow: bool = False,
        front_end: FrontEnd | None = None,
    ) -> Iterator[Chunk]:
        """A file, read as the study's [readings] table says.

        It gives the loads and temperatures that `front_end` takes, and without that none.
        """
        given = {"temperatures": list(front_end.thermometers) if front_end else []}
        channels = Channels.model_validate(
            self.facts["readings"] | given | ({"unit": unit} if unit else {})
        )
        loads = front_end.loads if front_end else ()
        chunks = read_readings(source, self.gauges, channels, follow=follow, loads=loads)
        return _read_ahead(chunks) if Path(source).is_file() and not follow else chunks


def _read_ahead(chunks: Iterator[Chunk]) -> Iterator[Chunk]:
    """Each chunk is read while the one before it is used."""
    chunk = next(chunks, None)
    while chunk:
        with meanwhile(lambda: next(chunks, None)) as coming:
            yield chunk
            chunk = coming()
