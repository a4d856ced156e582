"""Stored files: JSON and .npz with a format number, and a checksum where no manifest has one."""

from __future__ import annotations

import hashlib
import json
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any
from zipfile import BadZipFile

import numpy as np

from ..errors import InputError

FORMAT = 2
_CHECKSUM = "checksum"


def value_hash(*values: object) -> str:
    """A hash of plain values."""
    return hashlib.sha256(json.dumps(values, sort_keys=True, default=str).encode()).hexdigest()


def sealed_json(values: Mapping[str, Any], indent: int | None = None) -> str:
    """JSON text whose values `load_json` can tell to be unchanged."""
    plain = json.loads(json.dumps({**values, "format": FORMAT}))
    return json.dumps({**plain, _CHECKSUM: value_hash(plain)}, indent=indent) + "\n"


def save_sealed(path: Path, arrays: Mapping[str, Any]) -> None:
    """Write arrays that `load_arrays` can tell to be unchanged."""
    plain: dict[str, Any] = {**arrays, "format": FORMAT}
    plain[_CHECKSUM] = _arrays_hash(plain)
    np.savez(path, **plain)


def load_json(path: Path, remedy: str, sealed: bool = True) -> dict[str, Any]:
    with reading(path, remedy):
        values = json.loads(path.read_text(encoding="utf-8"))
        _check_format(path, values["format"])
        if sealed and values.pop(_CHECKSUM) != value_hash(values):
            raise ValueError
        return values


def load_arrays(path: Path, remedy: str, sealed: bool = True) -> dict[str, Any]:
    with reading(path, remedy), path.open("rb") as file, np.load(file) as archive:
        arrays = dict(archive)
        _check_format(path, int(arrays["format"]))
        if sealed and arrays.pop(_CHECKSUM) != _arrays_hash(arrays):
            raise ValueError
        del arrays["format"]
        return arrays


def damaged(path: Path, remedy: str) -> InputError:
    return InputError(f"{path} is missing or damaged. {remedy}")


def _arrays_hash(arrays: Mapping[str, Any]) -> str:
    digest = hashlib.sha256()
    for name in sorted(arrays):
        array = np.asarray(arrays[name])
        digest.update(f"{name}{array.dtype.str}{array.shape}".encode() + array.tobytes())
    return digest.hexdigest()


@contextmanager
def reading(path: Path, remedy: str) -> Iterator[None]:
    """A flipped bit can make zipfile take a file for encrypted, or seek to before its start."""
    try:
        yield
    except (InputError, PermissionError):
        raise
    except (BadZipFile, EOFError, LookupError, OSError, RuntimeError, TypeError, ValueError):
        raise damaged(path, remedy) from None


def _check_format(path: Path, version: int) -> None:
    if version > FORMAT:
        raise InputError(
            f"{path} has format {version}, from a later strainwise. Upgrade strainwise."
        )
