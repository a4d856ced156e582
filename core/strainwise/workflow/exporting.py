"""Write a run's monitor for a device."""

from __future__ import annotations

import logging
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from ..embedded.detector import NotCarriedError, add_detector
from ..embedded.load import add_load_estimator
from ..embedded.networks import Layers, add_networks, as_onnx
from ..embedded.source import Bundle
from ..errors import InputError
from ..files import replacing
from .stored_monitor import StoredMonitor
from .tracking import load_tracker

_log = logging.getLogger(__name__)
_NETWORK_VECTORS = 50


@dataclass(frozen=True)
class Exported:
    """The files written and, for C, each part's bytes of constants and of working memory.

    `left_out` says why the run's detector is not among the parts, with the remedy.
    """

    files: list[Path]
    memory: dict[str, tuple[int, int]]
    left_out: str | None = None


def export(folder: str | Path, output: str | Path, format: str = "c") -> Exported:
    """Write the monitor of a run, with its calibration, into the folder `output`.

    The `format` "c" gives all that the run has as C99, and "onnx" its networks. For a run with one
    network, `output` may also name an .onnx file.

    A detector that the C cannot carry is refused. If the run has other parts for a device, those
    are written with a warning instead.
    """
    stored, output = StoredMonitor.open(folder), Path(output)
    memory: dict[str, tuple[int, int]] = {}
    left_out = None
    if format.lower() == "c":
        bundle, left_out = _c_bundle(stored)
        contents = {output / name: text.encode() for name, text in bundle.files().items()}
        memory = bundle.memory
        _check_ours(output, list(contents))
    elif format.lower() == "onnx":
        contents = _onnx_files(stored, output)
    else:
        raise InputError(f"There is no export format '{format}'. Choose c or onnx.")
    for path, content in contents.items():
        with replacing(path) as temporary:
            temporary.write_bytes(content)
    if left_out:
        _log.warning("The export has no damage detector. %s", left_out)
    return Exported(list(contents), memory, left_out)


def _networks(stored: StoredMonitor) -> list[Layers]:
    run, networks = stored.folder, []
    if run.has("margin") and run.figures("margin")["network"]:
        network = load_tracker(run.path, "network").network
        assert network
        networks.append(Layers.of_isf(network))
    if run.has("classifier"):
        networks.append(Layers.of_classifier(stored.network))
    return networks


def _onnx_files(stored: StoredMonitor, output: Path) -> dict[Path, bytes]:
    networks, single = _networks(stored), output.suffix.lower() == ".onnx"
    if not networks:
        raise InputError(
            f"The run in {stored.folder.path} has no network. Add a [strength] or a [classifier] "
            "table to its study and run it again, or use --format c."
        )
    if single and len(networks) > 1:
        raise InputError(
            f"The run in {stored.folder.path} has two networks. Name a folder with -o."
        )
    return {
        output if single else output / f"{n.name}.onnx": as_onnx(n, stored.gauges) for n in networks
    }


def _c_bundle(stored: StoredMonitor) -> tuple[Bundle, str | None]:
    """All parts that the C can carry, and why the detector is not among them."""
    run, bundle, typical = stored.folder, Bundle(stored.gauges), stored.facts["typical"]
    if run.has("margin") and not stored.points:
        add_load_estimator(bundle, load_tracker(run.path))
    left_out = _add_detector(bundle, stored) if run.has("signatures") else None
    if networks := _networks(stored):
        readings = np.random.default_rng(0).normal(
            0, typical, (_NETWORK_VECTORS, len(stored.gauges))
        )
        add_networks(bundle, networks, readings.round(3))
    if not bundle.memory:
        why = left_out or "Add a [strength] or a [classifier] table to its study and run it again."
        raise InputError(f"The run in {run.path} has nothing for a device. {why}")
    return bundle, left_out


def _add_detector(bundle: Bundle, stored: StoredMonitor) -> str | None:
    if len(stored.gauges) < 2:
        return (
            "The C detector needs at least 2 gauges, and the run has one. Add gauges to the study."
        )
    try:
        add_detector(bundle, stored.pipeline(stored.calibration))
    except NotCarriedError as refusal:
        return str(refusal)
    return None


def _check_ours(output: Path, paths: list[Path]) -> None:
    """An earlier export is replaced; other files of the same names are not."""
    if output.is_file():
        raise InputError(f"{output} is a file. Name a folder with -o.")
    taken = [path for path in paths if path.exists()]
    if taken and not (output / "strainwise.h").exists():
        raise InputError(
            f"{taken[0]} is not from strainwise and would be lost. Choose another folder."
        )
    parts = (output / f"strainwise_{part}.c" for part in ("load", "detector", "networks"))
    if stale := next((path for path in parts if path.exists() and path not in paths), None):
        raise InputError(f"{stale} is from another run and would not build. Remove it.")
