"""The run folder: plain JSON and .npz files, written in stages that a rerun resumes from."""

from __future__ import annotations

import json
import logging
import shutil
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import fields
from itertools import count
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
from filelock import FileLock, Timeout

from .. import __version__
from ..cluster import gather
from ..errors import InputError
from ..files import file_hash, remove_litter, replacing, spare, write_text
from ..progress import doing
from .stored import FORMAT, damaged, load_arrays, load_json, save_sealed, sealed_json, value_hash

_log = logging.getLogger(__name__)
_MANIFEST, _SPARE = "run.json", ".run.json"
_KEPT, _UNFINISHED = "kept", ".unfinished"
_PAGES = ("report.html", "validation.html")
_RERUN = "Run the study again to rebuild it."
T = TypeVar("T")
Arrays = dict[str, Any]


class RunFolder:
    """`manifest` says which stages are finished, from which inputs, and which files are ours.

    Its "files" have the hash of each file as we wrote it. One that differs is never read, and never
    deleted.
    """

    def __init__(self, path: Path, manifest: dict[str, Any]) -> None:
        self.path, self.manifest = path, manifest
        self.visited: dict[str, str] = {}
        self._key = ""
        self._written: list[str] = []
        self._tasks: list[Path] = []

    @classmethod
    def open(cls, path: str | Path) -> RunFolder:
        """A finished run."""
        path = Path(path)
        if not (path / _MANIFEST).is_file() and not (path / _SPARE).is_file():
            raise InputError(
                f"{path} is not a run folder. Name the DIR of `strainwise run STUDY -o DIR`."
            )
        manifest = _load_manifest(path / _MANIFEST)
        if not manifest["finished"]:
            raise InputError(
                f"The run in {path} is not finished. Let it end, or start it again to resume."
            )
        return cls(path, manifest)

    @classmethod
    @contextmanager
    def building(cls, path: Path, facts: Mapping[str, Any]) -> Iterator[RunFolder]:
        """Lock a folder, new or not, for a run. `facts` go into its manifest."""
        path.mkdir(parents=True, exist_ok=True)
        folder = cls(path, {"stages": {}, "files": {}})
        with folder.locked():
            folder._resume()
            folder.manifest |= {**facts, "version": __version__, "finished": False}
            folder._save()
            yield folder
            folder._finish()

    def _resume(self) -> None:
        """Take up the earlier manifest or, if that is damaged, its spare copy."""
        for name in (_MANIFEST, _SPARE):
            with suppress(InputError):
                self.manifest = _load_manifest(self.path / name)
                if name == _SPARE and (self.path / _MANIFEST).exists():
                    self._set_aside(_MANIFEST)
                return
        if (self.path / _MANIFEST).exists():
            raise InputError(
                f"{self.path / _MANIFEST} is not of this strainwise, or is damaged. Choose another "
                "folder with -o."
            )

    def _finish(self) -> None:
        """Remove what this run has outdated."""
        stages, basis = self.manifest["stages"], value_hash(self.visited)
        for name in stages.keys() - self.visited.keys():
            if stages[name]["key"] != basis:
                if stages[name].get("added"):
                    _log.warning("The %s in %s was of the earlier run. Repeat it.", name, self.path)
                self._drop(name)
        wanted = {file for stage in stages.values() for file in stage["files"]}
        for file in self.manifest["files"].keys() - wanted:
            self._remove(file)
        if basis != self.manifest.get("basis"):
            shutil.rmtree(self.path / _UNFINISHED, ignore_errors=True)
        self.manifest |= {"basis": basis, "finished": True}
        self._save()

    @property
    def basis(self) -> str:
        """A hash of all that the finished run was built from."""
        return self.manifest["basis"]

    @contextmanager
    def locked(self) -> Iterator[None]:
        try:
            with FileLock(self.path / ".lock", timeout=0):
                remove_litter(self.path)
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
        self._key = self.visited[name] = value_hash(key, __version__)
        earlier = self.manifest["stages"].get(name)
        if earlier and earlier["key"] == self._key and all(map(self._intact, earlier["files"])):
            return earlier["figures"]
        self._drop(name)
        self._written = []
        with doing(title):
            figures = build()
        self._record(name, key=self._key, figures=figures)
        return figures

    @contextmanager
    def adding(self, name: str) -> Iterator[None]:
        """Write files into a finished run. They stay until a rerun changes anything."""
        basis = self.basis
        with self.locked():
            self.manifest = RunFolder.open(self.path).manifest
            if self.basis != basis:
                raise InputError(f"The run in {self.path} has changed meanwhile. Repeat this.")
            self._written = []
            yield
            self._record(name, key=basis, figures={}, added=True)

    def _record(self, stage: str, **entry: object) -> None:
        self.manifest["stages"][stage] = {**entry, "files": self._written}
        self._save()
        while self._tasks:
            self._tasks.pop().unlink(missing_ok=True)
        remove_litter(self.path / _UNFINISHED)
        with suppress(OSError):
            (self.path / _UNFINISHED).rmdir()

    def gather(
        self, name: str, tasks: Iterable[Callable[[], Arrays]], **options: Any
    ) -> list[Arrays]:
        """As `cluster.gather`, but each result is stored until the stage is finished, so that no
        task is done twice."""
        results: list[Arrays] = []
        pending: list[tuple[int, Path]] = []

        def unfinished() -> Iterator[Callable[[], Arrays]]:
            for number, task in enumerate(tasks):
                path = self.path / _UNFINISHED / f"{value_hash(self._key, name, number)[:20]}.npz"
                self._tasks.append(path)
                try:
                    results.append(load_arrays(path, ""))
                except InputError:
                    results.append({})
                    pending.append((number, path))
                    yield task

        def keep(index: int, arrays: Arrays) -> None:
            number, path = pending[index]
            results[number] = arrays
            with replacing(path) as temporary:
                save_sealed(temporary, arrays)

        gather(unfinished(), finished=keep, **options)
        return results

    def has(self, stage: str) -> bool:
        return stage in self.manifest["stages"]

    def figures(self, stage: str) -> dict[str, Any]:
        return self.manifest["stages"][stage]["figures"]

    def _intact(self, file: str) -> bool:
        path = self.path / file
        return path.is_file() and file_hash(path) == self.manifest["files"].get(file)

    def _drop(self, stage: str) -> None:
        if entry := self.manifest["stages"].pop(stage, None):
            for file in self.manifest["files"].keys() & entry["files"]:
                self._remove(file)
            self._save()

    def _remove(self, file: str) -> None:
        """Delete a file of ours, unless somebody has changed it."""
        if self._intact(file):
            (self.path / file).unlink()
        elif (self.path / file).exists():
            self._set_aside(file)
        del self.manifest["files"][file]

    def _set_aside(self, file: str) -> None:
        names = (self.path / _KEPT / f"{number}-{file}" for number in count(1))
        target = next(name for name in names if not name.exists())
        target.parent.mkdir(exist_ok=True)
        (self.path / file).rename(target)
        _log.warning("%s was edited or damaged. It is now %s.", self.path / file, target)

    def _save(self) -> None:
        text = sealed_json(self.manifest, indent=1)
        for name in (_SPARE, _MANIFEST):
            write_text(self.path / name, text)

    @contextmanager
    def writing(self, name: str) -> Iterator[Path]:
        """A temporary path that becomes the file `name`. A file of the user's is never replaced."""
        if name not in self.manifest["files"] and (self.path / name).exists():
            raise InputError(
                f"{self.path / name} is not strainwise's and would be lost. Move it, or "
                "choose another folder."
            )
        with replacing(self.path / name) as temporary:
            yield temporary
            if name in self.manifest["files"]:
                self._remove(name)
            self.manifest["files"][name] = file_hash(temporary)
            self._save()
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

    def read_json(self, name: str, remedy: str = _RERUN) -> dict[str, Any]:
        return load_json(self.path / name, remedy, sealed=not self._vouch(name, remedy))

    def read_arrays(self, name: str, remedy: str = _RERUN) -> Arrays:
        return load_arrays(self.path / name, remedy, sealed=not self._vouch(name, remedy))

    def read(self, name: str, kind: type[T]) -> T:
        """A dataclass that `write_arrays` stored."""
        return from_arrays(kind, self.read_arrays(name))

    def _vouch(self, name: str, remedy: str) -> bool:
        """Check a file against the manifest. False if it is not listed, and needs a checksum."""
        listed = name in self.manifest["files"]
        if listed and not self._intact(name):
            raise damaged(self.path / name, remedy)
        return listed


def check_page(page: Path, *inputs: str | Path) -> None:
    """Refuse to write a page over one of the `inputs`, or over a file of any run folder."""
    if page.suffix.lower() not in (".html", ".htm"):
        raise InputError(f"{page}: the page is written as HTML. End its name in .html.")
    spare(page, *inputs)
    if (page.parent / _MANIFEST).exists():
        spare(page, *(page.parent / name for name in _PAGES))


def _load_manifest(path: Path) -> dict[str, Any]:
    manifest = load_json(path, _RERUN)
    if any(Path(file).name != file for file in manifest["files"]):
        raise damaged(path, _RERUN)
    return manifest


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
