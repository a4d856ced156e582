"""Split APDL text into commands, each with its block of fixed-width data."""

from __future__ import annotations

import math
import re
from collections.abc import Iterator
from dataclasses import dataclass, field

import numpy as np

from strainwise.arrays import Floats
from strainwise.errors import InputError
from strainwise.model import Unsupported

from .parameters import Parameters
from .vocabulary import FREE_TEXT, spelled_out

_FIELD = re.compile(r"(?:'[^']*'|\([^()]*\)|[^,])*")
_CODE = re.compile(r"(?:'[^']*'|[^!])*")
_ASSIGNMENT = re.compile(r"([A-Za-z_]\w*\s*(?:\([^=]*\))?)\s*=(.*)")
_EDIT = re.compile(r"(\d*)\(?(?:\d*p)?[iegfad](\d+)", re.IGNORECASE)
_BLOCK_END = re.compile(r"\s*(-1\s*$|(N|EN|SFE|BF|BFE|D|F)\s*,.*,\s*-1\s*,?\s*$)", re.IGNORECASE)
_DATA_START = frozenset("0123456789+-.(")
_WIDEST = 2000


class LackingError(Exception):
    """A valid command in a form that is not interpreted here. Its text names the form."""


@dataclass(slots=True, eq=False)
class Command:
    """One command under its full name. `fields` follow the name; `data` are its further lines."""

    name: str
    fields: list[str]
    line: str
    file: str
    number: int
    parameters: Parameters
    data: list[str] = field(default_factory=list)
    ends_file: bool = False

    @property
    def text(self) -> str:
        return "\n".join([self.line, *self.data])

    @property
    def place(self) -> str:
        return f"{self.file}, line {self.number}"

    def error(self, problem: str) -> InputError:
        return InputError(f"{self.place}, {self.name}: {problem}")

    def unsupported(self, detail: str = "") -> Unsupported:
        return Unsupported(f"{self.name} {detail}".strip(), self.place)

    def word(self, index: int, default: str = "") -> str:
        return self.fields[index].upper() or default if index < len(self.fields) else default

    def real(self, index: int, default: float = 0.0) -> float:
        if not (text := self.word(index)):
            return default
        if math.isfinite(value := self.parameters.evaluate(text)):
            return value
        if any(name in self.parameters.scalars for name in re.findall(r"[A-Z_]\w*", text)):
            raise LackingError(f"with the computed value {text}")
        raise self.error(f"'{text}' is neither a number nor a known parameter. Correct it.")

    def integer(self, index: int, default: int = 0) -> int:
        if abs(value := round(self.real(index, default))) >= 2**31:
            raise self.error(f"{self.word(index)} is too large for a label or count. Correct it.")
        return value

    def reals(self, start: int, count: int) -> list[float]:
        return [self.real(index) for index in range(start, start + count)]

    def given(self, start: int) -> dict[int, float]:
        """The fields from `start` on that are not blank, by their distance from it."""
        return {i - start: self.real(i) for i in range(start, len(self.fields)) if self.fields[i]}

    @property
    def is_archived(self) -> bool:
        """Whether it has the special form that CDWRITE uses."""
        return self.word(0) == "UNBL" or self.word(0).startswith("R5.")

    def check_complete(self, count: int) -> None:
        """A block of `count` entries that runs to the file's end must have as many as it states."""
        if self.ends_file and count != self.integer(3):
            raise self.error(
                f"the block breaks off after {count} entries, without its closing -1. "
                "The file is cut short or damaged: write it again."
            )

    def rows(self) -> list[str]:
        """The lines of numbers, without formats and end mark."""
        return [row for row in self.data if row.strip()[0] != "(" and not _BLOCK_END.match(row)]

    def table(self, rows: list[str] | None = None, layout: int = 0) -> Floats:
        """The numbers (rows, columns) by a Fortran format line. Blanks are NaN."""
        formats = [row for row in self.data if row.strip()[0] == "("]
        edits = _EDIT.findall(formats[layout]) if layout < len(formats) else []
        if sum(float(count or 1) * max(float(width), 1) for count, width in edits) > _WIDEST:
            raise self.error(f"its format is over {_WIDEST:,} columns wide. Write the file again.")
        widths = [int(width) for count, width in edits for _ in range(int(count or 1))]
        if not widths or not all(widths):
            raise self.error("a format such as (19i9) must follow. Write the file again.")
        rows, total = self.rows() if rows is None else rows, sum(widths)
        text = "".join(row[:total].ljust(total) for row in rows).upper().replace("D", "E")
        cells = np.frombuffer(text.encode("ascii", "replace"), [("", f"S{w}") for w in widths])
        columns = [np.char.strip(cells[name]) for name in cells.dtype.names or ()]
        try:
            return np.column_stack([np.where(c == b"", b"nan", c).astype(float) for c in columns])
        except ValueError as error:
            raise self.error(
                f"its numbers do not fit the format {formats[layout].strip()} ({error}). "
                "Write the file again, and keep its spacing."
            ) from None


def read_commands(text: str, file: str, parameters: Parameters) -> Iterator[Command]:
    """The commands in `text`, whose expressions are evaluated on demand with `parameters`."""
    lines, index = text.replace("\r\n", "\n").split("\n"), 0
    while index < len(lines):
        line, index = lines[index], index + 1
        for statement in _statements(line):
            name, fields = _split(statement)
            command = Command(name, fields, statement, file, index, parameters)
            if name.endswith("BLOCK"):
                command.line = line.strip()
                index = _take_block(command, lines, index)
            elif name in ("*VWRITE", "*VREAD", "*MSG", "*MWRITE"):
                command.data, index = lines[index : index + 1], index + 1
            yield command


def _statements(line: str) -> list[str]:
    line = line.strip()
    if line[:4].upper() in FREE_TEXT:
        return [line]
    if "!" in line:
        line = _CODE.match(line)[0].strip()  # type: ignore[index]
    parts = line.split("$") if "'" not in line else [line]
    return [part.strip() for part in parts if part.strip()]


def _split(statement: str) -> tuple[str, list[str]]:
    if free := FREE_TEXT.get(statement[:4].upper()):
        return free, [statement.partition(",")[2].strip()]
    if "=" in statement and (assignment := _ASSIGNMENT.fullmatch(statement)):
        return "*SET", [part.strip() for part in assignment.groups()]
    if "(" in statement or "'" in statement:
        parts, start = [], 0
        while start <= len(statement) and (found := _FIELD.match(statement, start)):
            parts.append(found[0])
            start = found.end() + 1
    else:
        parts = statement.split(",")
    return spelled_out(parts[0].strip().upper()), [part.strip() for part in parts[1:]]


def _take_block(command: Command, lines: list[str], index: int) -> int:
    """Blocks end by their content, since the counts in their headers may be wrong."""
    while index < len(lines):
        line = lines[index]
        if command.name != "CMBLOCK" and _BLOCK_END.match(line):
            command.data.append(line)
            return index + 1
        if start := line.lstrip()[:1]:
            if start not in _DATA_START:
                break
            command.data.append(line)
        index += 1
    command.ends_file = index == len(lines)
    return index
