"""The run folder: plain JSON and .npz files, written in stages that a rerun resumes from."""

from __future__ import annotations

import hashlib
import json
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import fields
from pathlib import Path
from typing import Any, TypeVar
from zipfile import BadZipFile

import numpy as np
from filelock import FileLock, Timeout

from .. import __version__
from ..errors import InputError
from ..files import replacing, write_text
from ..progress import doing

FORMAT = 1
_MANIFEST = "run.json"
T = TypeVar("T")


def file_hash(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def value_hash(*values: object) -> str:
    """A hash of plain values."""
    return hashlib.sha256(json.dumps(values, sort_keys=True, default=str).encode()).hexdigest()


class RunFolder:
    """`manifest` says which stages are finished, from which inputs, and which files are ours."""

    def __init__(self, path: Path, manifest: dict[str, Any]) -> None:
        self.path, self.manifest = path, manifest
        self._written: list[str] = []
        self._visited: set[str] = set()

    @classmethod
    def open(cls, path: str | Path) -> RunFolder:
        """A finished run."""
        path = Path(path)
        if not (path / _MANIFEST).is_file():
            raise InputError(
                f"{path} is not a run folder. Name the DIR of `strainwise run STUDY -o DIR`."
            )
        folder = cls(path, {})
        folder.manifest = folder.read_json(_MANIFEST)
        if not folder.manifest.get("finished"):
            raise InputError(
                f"The run in {path} is not finished. Let it end, or start it again to resume."
            )
        return folder

    @classmethod
    @contextmanager
    def building(cls, path: Path, facts: Mapping[str, Any]) -> Iterator[RunFolder]:
        """Lock a folder, new or not, for a run. `facts` go into its manifest."""
        path.mkdir(parents=True, exist_ok=True)
        folder = cls(path, {"stages": {}, "files": []})
        with folder.locked():
            if (path / _MANIFEST).exists():
                folder.manifest = folder._earlier_manifest()
            earlier = folder.manifest["stages"]
            folder.manifest |= {**facts, "version": __version__, "finished": False}

            folder._save()
            yield folder
            for name in earlier.keys() - folder._visited:
                folder._drop(name)
            folder.manifest["finished"] = True
            folder._save()

    def _earlier_manifest(self) -> dict[str, Any]:
        manifest = self.read_json(_MANIFEST, remedy="Delete the folder, or choose another with -o.")
        if not isinstance(manifest.get("stages"), dict):
            raise InputError(
                f"{self.path / _MANIFEST} is not strainwise's. Choose another folder with -o."
            )
        return manifest

    @contextmanager
    def locked(self) -> Iterator[None]:
        try:
            with FileLock(self.path / ".lock", timeout=0):
                yield
        except Timeout:
            raise InputError(
                f"Another strainwise command is writing to {self.path}. Wait for it to end."
            ) from None

    def stage(
        self, name: str, title: str, key: str, build: Callable[[], dict[str, Any]]
    ) -> dict[str, Any]:
        """Call `build`, which writes files and returns figures, unless that is done for this
        `key`."""
        self._visited.add(name)
        key, earlier = value_hash(key, __version__), self.manifest["stages"].get(name)
        if (
            earlier
            and earlier["key"] == key
            and all(self._intact(*entry) for entry in earlier["files"].items())
        ):
            return earlier["figures"]
        self._drop(name)
        self._written = []
        with doing(title):
            figures = build()
        files = {file: file_hash(self.path / file) for file in self._written}
        self.manifest["stages"][name] = {"key": key, "files": files, "figures": figures}
        self._save()
        return figures

    def has(self, stage: str) -> bool:
        return stage in self.manifest["stages"]

    def figures(self, stage: str) -> dict[str, Any]:
        return self.manifest["stages"][stage]["figures"]

    def _intact(self, file: str, digest: str) -> bool:
        return (self.path / file).is_file() and file_hash(self.path / file) == digest

    def _drop(self, stage: str) -> None:
        """Forget a stage, and delete those of its files that nobody has changed."""
        for file, digest in self.manifest["stages"].pop(stage, {"files": {}})["files"].items():
            if Path(file).name == file and self._intact(file, digest):
                (self.path / file).unlink()
        self._save()

    def _save(self) -> None:
        write_text(self.path / _MANIFEST, json.dumps({**self.manifest, "format": FORMAT}, indent=1))

    @contextmanager
    def writing(self, name: str) -> Iterator[Path]:
        """A temporary path that becomes the file `name`. A file of the user's is never replaced."""
        if name not in self.manifest["files"]:
            if (self.path / name).exists():
                raise InputError(
                    f"{self.path / name} is not strainwise's and would be lost. Move it, or "
                    "choose another folder."
                )
            self.manifest["files"].append(name)
            self._save()
        with replacing(self.path / name) as temporary:
            yield temporary
        self._written.append(name)

    def write_text(self, name: str, text: str) -> None:
        with self.writing(name) as path:
            path.write_text(text, encoding="utf-8")

    def write_json(self, name: str, values: Mapping[str, Any]) -> None:
        self.write_text(name, json.dumps({"format": FORMAT, **values}, indent=1) + "\n")

    def write_arrays(self, name: str, arrays: Any) -> None:
        """Store a mapping of arrays, or a dataclass of arrays, numbers and strings."""
        with self.writing(name) as path:
            np.savez(
                path,
                format=FORMAT,
                **(arrays if isinstance(arrays, Mapping) else as_arrays(arrays)),
            )

    def read_json(
        self, name: str, remedy: str = "Run the study again to rebuild it."
    ) -> dict[str, Any]:
        with self._reading(name, remedy) as path:
            values = json.loads(path.read_text(encoding="utf-8"))
            self._check_format(name, values["format"])
            return values

    def read_arrays(
        self, name: str, remedy: str = "Run the study again to rebuild it."
    ) -> dict[str, Any]:
        with self._reading(name, remedy) as path, path.open("rb") as file, np.load(file) as archive:
            arrays = dict(archive)
            self._check_format(name, int(arrays.pop("format")))
            return arrays

    def read(self, name: str, kind: type[T]) -> T:
        """A dataclass that `write_arrays` stored."""
        return from_arrays(kind, self.read_arrays(name))

    @contextmanager
    def _reading(self, name: str, remedy: str) -> Iterator[Path]:
        try:
            yield self.path / name
        except InputError:
            raise
        except (FileNotFoundError, BadZipFile, EOFError, ValueError, KeyError, TypeError):
            raise InputError(f"{self.path / name} is missing or damaged. {remedy}") from None

    def _check_format(self, name: str, version: int) -> None:
        if version > FORMAT:
            raise InputError(
                f"{self.path / name} has format {version}, from a later strainwise. "
                "Upgrade strainwise."
            )


def as_arrays(record: Any) -> dict[str, Any]:
    return {field.name: np.asarray(getattr(record, field.name)) for field in fields(record)}


def from_arrays(kind: type[T], arrays: Mapping[str, Any]) -> T:
    """The inverse of `as_arrays`. Single values become Python's, and lists of text tuples."""

    def plain(array: Any) -> Any:
        return (
            array.item()
            if array.ndim == 0
            else tuple(array.tolist())
            if array.dtype.kind == "U"
            else array
        )

    return kind(**{name: plain(array) for name, array in arrays.items()})
