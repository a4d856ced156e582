"""Write a run's monitor for a device."""

from __future__ import annotations

from dataclasses import dataclass, fields
from pathlib import Path

import numpy as np

from ..embedded.detector import add_detector
from ..embedded.device import DeviceDetector
from ..embedded.load import add_load_estimator
from ..embedded.networks import Layers, add_networks, as_onnx
from ..embedded.source import Bundle
from ..errors import InputError
from ..files import replacing
from ..gauges.pooling import MOST_UNPOOLED
from .stored_monitor import StoredMonitor
from .tracking import load_tracker

_NETWORK_VECTORS = 50


@dataclass(frozen=True)
class Exported:
    """The files written and, for C, each part's bytes of constants and of working memory."""

    files: list[Path]
    memory: dict[str, tuple[int, int]]


def export(folder: str | Path, output: str | Path, format: str = "c") -> Exported:
    """Write the monitor of a run, with its calibration, into the folder `output`.

    The `format` "c" gives all that the run has as C99, and "onnx" its networks. For a run with one
    network, `output` may also name an .onnx file.
    """
    stored, output = StoredMonitor.open(folder), Path(output)
    memory: dict[str, tuple[int, int]] = {}
    if format.lower() == "c":
        bundle = _c_bundle(stored)
        contents, memory = (
            {output / n: text.encode() for n, text in bundle.files().items()},
            bundle.memory,
        )
        _check_ours(output, list(contents))
    elif format.lower() == "onnx":
        contents = _onnx_files(stored, output)
    else:
        raise InputError(f"There is no export format '{format}'. Choose c or onnx.")
    for path, content in contents.items():
        with replacing(path) as temporary:
            temporary.write_bytes(content)
    return Exported(list(contents), memory)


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


def _c_bundle(stored: StoredMonitor) -> Bundle:
    run, bundle, typical = stored.folder, Bundle(stored.gauges), stored.facts["typical"]
    if run.has("margin") and not stored.points:
        add_load_estimator(bundle, load_tracker(run.path))
    if run.has("signatures") and len(stored.gauges) > 1 and not stored.points:
        parts = {
            field.name: getattr(stored.detector, field.name) for field in fields(stored.detector)
        }
        add_detector(bundle, DeviceDetector(**parts), typical)
    if networks := _networks(stored):
        readings = np.random.default_rng(0).normal(
            0, typical, (_NETWORK_VECTORS, len(stored.gauges))
        )
        add_networks(bundle, networks, readings.round(3))
    if not bundle.memory:
        raise InputError(
            f"The run in {run.path} has nothing for a device: the C detector takes 2 to "
            f"{MOST_UNPOOLED} gauges, not {len(stored.gauges)}. Change the study's gauges."
        )
    return bundle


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
