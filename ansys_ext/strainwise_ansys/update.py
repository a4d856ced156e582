"""A copy of a deck in which only elastic constants are changed."""

import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from strainwise.errors import InputError
from strainwise.model import Material

from .apdl import Interpreter
from .apdl.commands import Command
from .cdb.materials import material_commands

_ELASTIC = re.compile(r"E[XYZ]|(PR|NU|G)(XY|YZ|XZ)")


def update_deck(path: Path, materials: Sequence[Material]) -> bytes:
    """The deck with new MP commands for these materials. Their old ones become comments."""
    deck = Interpreter()
    deck.read(path)
    lines = path.read_bytes().splitlines(keepends=True)
    end = b"\r\n" if lines[0].endswith(b"\r\n") else b"\n"
    for material in materials:
        number = int(material.name.removeprefix("MAT"))
        old = [command for command in deck.record if _defines(command, number)]
        data = deck.db.materials[number]
        tabled = any(label in ("ANEL", "ELAS") for label, _ in data.tables) or any(
            len(values) > 1
            for label, values in data.properties.items()
            if _ELASTIC.fullmatch(label)
        )
        if (
            tabled
            or not old
            or any(c.file != path.name or b"$" in lines[c.number - 1] for c in old)
        ):
            raise InputError(
                f"{path}: updating cannot rewrite material {number}. Give its elastic constants in "
                "this file by MP or MPDATA with its number, one to a line and for one temperature."
            )
        for command in old:
            lines[command.number - 1] = b"! " + lines[command.number - 1].rstrip() + end
        bare = replace(material, density=None, expansion=np.zeros(6), strengths=None)
        new = (command.encode() + end for command in material_commands(number, bare))
        lines[old[-1].number - 1] += b"".join(new)
    return b"".join(lines)


def _defines(command: Command, number: int) -> bool:
    if command.name not in ("MP", "MPDATA"):
        return False
    at = 2 * (command.name == "MPDATA" and command.is_archived)
    return bool(_ELASTIC.fullmatch(command.word(at))) and command.integer(at + 1) == number
