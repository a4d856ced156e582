"""Carry out a deck's commands, and keep a record of them and of what is not understood."""

import math
import operator
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path, PureWindowsPath

from strainwise.errors import InputError
from strainwise.model import Unsupported

from . import loads, mesh, properties, selection
from .commands import Command, LackingError, read_commands
from .database import Database, Loading
from .parameters import Table
from .vocabulary import HARMLESS, PROCESSORS, SESSION

STEP_NAME = "Step: "  # a /COM that starts so names the load step
_HANDLERS = {**mesh.HANDLERS, **properties.HANDLERS, **selection.HANDLERS, **loads.HANDLERS}
_CLOSERS = {"*DO": "*ENDDO", "*DOWHILE": "*ENDDO", "*CREATE": "*END", "*IF": "*ENDIF"}
_TESTS = {name.upper(): getattr(operator, name) for name in ("eq", "ne", "lt", "gt", "le", "ge")}
_SUPPORTING = {"D", "DDELE", "DSYM", "DSCALE", "DCUM", "DBLOCK", "DJ", "NROTAT", "NMODIF"}
_SUPPORTING |= selection.HANDLERS.keys()
_DEEPEST = 20  # MAPDL's limit on nested input files, and on nested blocks
_MOST_FILES = 10_000


@dataclass(frozen=True)
class Step:
    """The loads at a SOLVE or LSWRITE, and how many commands of the record precede it."""

    loading: Loading
    position: int


class Interpreter:
    """Reads a deck.

    Attributes
    ----------
    record
        The commands that bear on the solution, with branches and included files resolved.
    lacks
        The commands of the model that are not understood.
    doubts
        What is not understood and may have placed or turned supports.
    initial
        The loads as they were on first entering the solution processor.
    """

    def __init__(self) -> None:
        self.files: list[Path] = []
        self.depth = 0
        self.ended = False
        self.clear()

    def clear(self) -> None:
        self.db = Database()
        self.processor = "FINISH"
        self.record: list[Command] = []
        self.lacks: dict[Unsupported, Command] = {}
        self.doubts: list[Unsupported] = []
        self.steps: list[Step] = []
        self.initial: Loading | None = None

    def read(self, path: Path) -> None:
        try:
            text = path.read_text(encoding="utf-8-sig", errors="replace")
        except OSError as error:
            raise InputError(f"{path}: {error.strerror}. Check the path.") from None
        self.files.append(path)
        self.depth += 1
        try:
            self.run(read_commands(text, path.name, self.db.parameters))
        finally:
            self.depth -= 1

    def run(self, commands: Iterator[Command]) -> bool:
        """Carry out commands. False if they end their file."""
        for command in commands:
            command.parameters = self.db.parameters
            if self.ended or command.name == "/EOF":
                return False
            if not _opens_block(command):
                self.execute(command)
            elif not self._block(command, _body(command, commands)):
                return False
        return True

    def _block(self, opener: Command, body: list[Command]) -> bool:
        branch = self._branch(opener, body) if opener.name == "*IF" else None
        if branch is not None:
            return self.run(iter(branch))
        idle = {*SESSION, *HARMLESS, *_CLOSERS, *_CLOSERS.values(), "*ELSE", "*GET", "*SET"}
        for command in body:
            if command.name in ("*SET", "*GET"):
                self.db.parameters.assign(command.word(0), "?")
        if not self._reporting and any(command.name not in idle for command in body):
            self.record += [opener, *(command for command in body if command.name not in SESSION)]
            self.lack(opener, "", [command.name for command in body])
        return True

    def _branch(self, opener: Command, body: list[Command]) -> list[Command] | None:
        """The commands of the branch that is taken; None if only MAPDL can tell which."""
        branches: list[tuple[Command, list[Command]]] = [(opener, [])]
        rest = iter(body[:-1])
        for command in rest:
            if command.name in ("*ELSE", "*ELSEIF"):
                branches.append((command, []))
            else:
                branches[-1][1].extend(
                    [command, *(_body(command, rest) if _opens_block(command) else [])]
                )
        for test, commands in branches:
            if test.name == "*ELSE":
                return commands
            left, right = (self.db.parameters.evaluate(test.word(i), undefined=0) for i in (0, 2))
            if math.isnan(left + right) or test.word(1) not in _TESTS or len(test.fields) > 4:
                return None
            if _TESTS[test.word(1)](left, right):
                return commands
        return []

    @property
    def _reporting(self) -> bool:
        return self.processor.startswith(("/POST", "/AUX"))

    def execute(self, command: Command) -> None:
        name = command.name
        if name in PROCESSORS:
            self.enter(command)
        elif name in ("/INPUT", "CDREAD"):
            self.read(self.included(command))
        elif name == "/CLEAR":
            self.clear()
        elif name == "/EXIT":
            self.ended = True
        elif name == "/COM" and command.fields[0].startswith(STEP_NAME):
            self.db.loading.name = command.fields[0].removeprefix(STEP_NAME)
        elif name in ("SOLVE", "LSWRITE"):
            self.end_step(command)
        elif name not in SESSION and not self._reporting:
            if name != "NUMOFF" or self.db.nodes:
                self.record.append(command)
            try:
                self._define(command)
            except LackingError as lacking:
                self.lack(command, str(lacking))

    def _define(self, command: Command) -> None:
        name, parameters = command.name, self.db.parameters
        if handler := _HANDLERS.get(name):
            handler(self.db, command)
            if self.steps and name in {*mesh.HANDLERS, *properties.HANDLERS} - {"CSYS", "LOCAL"}:
                self.lacks[command.unsupported("between load steps")] = command
        elif name == "*SET":
            parameters.assign(command.word(0), command.word(1))
        elif name == "*GET":
            interactive = (command.word(1)[:4], command.word(3)) == ("ACTI", "INT")
            parameters.assign(command.word(0), "0" if interactive else "?")
        elif name == "*DIM":
            parameters.tables.pop(command.word(0), None)
            over_time = command.word(5, "TIME") == "TIME" and command.word(3, "1") == "1"
            if command.word(1)[:3] == "TAB" and over_time:
                parameters.tables[command.word(0)] = Table()
        elif name == "CNCHECK" and command.word(0)[:4] not in ("ADJU", "MORP", "AUTO"):
            pass
        elif name not in HARMLESS and (name != "NUMOFF" or self.db.nodes):
            raise LackingError

    def enter(self, command: Command) -> None:
        self.processor = command.name
        if not self._reporting:
            self.record.append(command)
        if command.name == "/SOLU" and self.initial is None:
            self.initial = self.db.loading.copy()

    def lack(self, command: Command, detail: str, inside: Sequence[str] = ()) -> None:
        """Note a command that is not understood. `inside` names those of its block."""
        lack, names = command.unsupported(detail), {command.name, *inside}
        if names & _SUPPORTING:
            self.doubts.append(lack)
        if self.steps or names & {*loads.HANDLERS, *_SUPPORTING}:
            self.db.loading.lacks.setdefault(command.name, lack)
        if not self.steps and command.name not in loads.HANDLERS:
            self.lacks[lack] = command

    def end_step(self, command: Command) -> None:
        loading = self.db.loading.copy()
        if len(self.db.selection("ELEM")) < len(self.db.elements):
            loading.lacks["SOLVE"] = command.unsupported("with unselected elements")
        self.steps.append(Step(loading, len(self.record)))
        self.db.loading.name = ""

    def included(self, command: Command) -> Path:
        at = int(command.name == "CDREAD")
        name, extension, folder = (
            text.strip("'") for text in [*command.fields, "", "", "", ""][at : at + 3]
        )
        if at and not extension and not Path(name).suffix:
            extension = "cdb"
        name += f".{extension}" if extension else ""
        path = self.home / PureWindowsPath(folder, name).as_posix()
        if len(self.files) >= _MOST_FILES:
            raise command.error(f"more than {_MOST_FILES:,} files are included. Join them.")
        if self.depth >= _DEEPEST:
            raise command.error(
                f"files include each other more than {_DEEPEST} deep. Break the loop."
            )
        if not path.is_file():
            raise command.error(f"there is no file {path}. Put it beside the deck.")
        return path

    @property
    def home(self) -> Path:
        """The folder that the names of included files start from."""
        return self.files[0].parent


def _opens_block(command: Command) -> bool:
    if command.name == "*IF":
        return "THEN" in (command.word(3), command.word(7))
    return command.name in _CLOSERS


def _body(opener: Command, commands: Iterator[Command], depth: int = 1) -> list[Command]:
    """The commands up to and including the one that closes the block."""
    if depth > _DEEPEST:
        raise opener.error(f"blocks are nested more than {_DEEPEST} deep. Close some.")
    body = []
    for command in commands:
        body.append(command)
        if command.name == _CLOSERS[opener.name]:
            return body
        if _opens_block(command):
            body += _body(command, commands, depth + 1)
    raise opener.error(f"its {_CLOSERS[opener.name]} is missing. Add it.")
