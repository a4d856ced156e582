"""Change a study file, keeping its comments, and only if the result is valid."""

import re
import tomllib
from collections.abc import Callable, Iterator, MutableMapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import tomlkit
from tomlkit.exceptions import TOMLKitError
from tomlkit.items import AoT, InlineTable, Table

from strainwise.errors import InputError
from strainwise.files import replacing
from strainwise.study import load_study

Values = MutableMapping[str, Any]

_HEADER = re.compile(r"^(?:[ \t]*#.*\n)*[ \t]*\[\[?[ \t]*([A-Za-z_]+)(\.\w+)?", re.MULTILINE)


class Document:
    """A study file's text. Keys match in any letter case, as they do when it is read."""

    def __init__(self, path: Path, text: str | None = None) -> None:
        self.path = path
        if text is None and not path.is_file():
            raise InputError(f"{path} does not exist yet. Choose its model first.")
        try:
            self._root = tomlkit.parse(_gathered(text or path.read_text(encoding="utf-8-sig")))
        except (TOMLKitError, tomllib.TOMLDecodeError, UnicodeDecodeError) as error:
            raise InputError(f"{path} is not valid TOML in UTF-8: {error}. Correct it.") from None

    def get(self, *keys: str) -> Any:
        """The value below the `keys`, or None."""
        value: Any = self._root
        for key in keys:
            value = value.get(_spelled(value, key)) if isinstance(value, dict) else None
        return value

    def update(self, table: str, **values: object) -> None:
        """Set keys of a table. None removes a key."""
        with self._table(table) as target:
            for key, value in values.items():
                if value is None:
                    target.pop(_spelled(target, key), None)
                elif target.get(_spelled(target, key)) != value:
                    target[_spelled(target, key)] = value

    def append(self, table: str | None, key: str, entry: dict[str, object]) -> None:
        """Add an entry to an array of tables, in a `table` or at the top level."""
        with self._table(table) as target:
            entry = {name: value for name, value in entry.items() if value is not None}
            if not (entries := target.get(_spelled(target, key))):
                target[_spelled(target, key)] = [entry]
            elif isinstance(entries, AoT):
                with _before_comments(entries[-1], entries):
                    entries.append(entry)
            else:
                entries.append(entry)

    def remove(self, table: str | None, key: str, index: int) -> None:
        """Remove an entry of an array of tables."""
        with self._table(table) as target:
            entries = target[_spelled(target, key)]
            comments = _closing_comments(entries[index])
            del entries[index]
            if isinstance(entries, AoT) and index and comments:
                _last_body(entries[index - 1]).extend(comments)
            if not entries:
                del target[_spelled(target, key)]

    @contextmanager
    def _table(self, name: str | None) -> Iterator[Values]:
        if name is not None and self.get(name) is None:
            self._root[name] = tomlkit.table()
        target = self._root if name is None else self.get(name)
        dotted = any(
            key and key.key.lower() == name and key.is_dotted() for key, _ in self._root.body
        )
        if name and (dotted or not isinstance(target, Table | InlineTable)):
            raise InputError(
                f"{self.path}: the plug-in edits {name} only as one table. Write its keys under "
                f"[{name}]."
            )
        with _before_comments(target, target):
            yield target

    def save(self, check: Callable[[Path], object] = load_study) -> None:
        """Replace the file if `check` accepts the new one."""
        with replacing(self.path) as temporary:
            temporary.write_text(tomlkit.dumps(self._root), encoding="utf-8")
            try:
                check(temporary)
            except InputError as error:
                raise InputError(str(error).replace(temporary.name, self.path.name)) from None


def _gathered(text: str) -> str:
    """The text with each table's parts together, since tomlkit loses edits to scattered ones."""
    values, headers = tomllib.loads(text), list(_HEADER.finditer(text))
    starts = [*(header.start() for header in headers), len(text)]
    names = [header.groups("") for header in headers]
    tables = [table for table, _ in names]
    order = sorted(
        range(len(names)),
        key=lambda i: (tables.index(tables[i]), bool(names[i][1]), names.index(names[i])),
    )
    parts = [text[starts[i] : starts[i + 1]].removesuffix("\n") + "\n" for i in order]
    gathered = text[: starts[0]] + "".join(parts)
    return gathered if tomllib.loads(gathered) == values else text


def _spelled(table: Values, key: str) -> str:
    return next((own for own in table if own.lower() == key), key)


@contextmanager
def _before_comments(old: object, new: object) -> Iterator[None]:
    """The comments that close a table announce the next one, so additions go before them."""
    comments = _closing_comments(old)
    yield
    if comments:
        _last_body(new).extend(comments)


def _closing_comments(item: object) -> list[Any]:
    """Take the comments and empty lines off the end of a table."""
    body, taken = _last_body(item) if isinstance(item, Table) else [], []
    while body and body[-1][0] is None:
        taken.append(body.pop())
    return taken[::-1]


def _last_body(item: Any) -> list[Any]:
    """The entries of the table whose text ends that of `item`."""
    if isinstance(item, AoT):
        return _last_body(item[-1])
    last = next((value for key, value in reversed(item.value.body) if key), None)
    return _last_body(last) if isinstance(last, Table | AoT) else item.value.body
