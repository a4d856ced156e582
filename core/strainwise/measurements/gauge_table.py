"""The table of gauges: a row for each, with its name, position and direction."""

import csv
import io
import re
import unicodedata
from collections.abc import Sequence
from difflib import get_close_matches
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from ..errors import InputError
from ..files import inert, write_text
from ..gauges.gauge import Gauge, rosette
from .channels import Channels
from .formats import open_table
from .record import find_column
from .text_table import TextTable
from .units import key

_POSITION, _DIRECTION = ("x", "y", "z"), ("dx", "dy", "dz")
_NUMBERS = (*_POSITION, *_DIRECTION, "length", "width", "angle")
_OPTIONAL = ("length", "width", "angle", "side", "rosette")
_NAME_LABELS = ("name", "gauge", "gage", "sensor", "label", "id")
_COLUMNS = "A gauge table has name,x,y,z,dx,dy,dz and may have length,width,side,angle,rosette."
_ROSETTES = {"rectangular": "0/45/90", "delta": "0/60/120", "tee": "0/90", "no": "", "-": ""}
_LENGTHS = {"m": 1.0, "cm": 0.01, "mm": 0.001, "in": 0.0254, "inch": 0.0254, "ft": 0.3048}


def read_gauge_table(path: str | Path, length_unit: str | None = None) -> list[Gauge]:
    """Read gauges from CSV, TSV or a workbook.

    The columns are ``name,x,y,z,dx,dy,dz``, and optionally ``length,width,side,angle,rosette``.
    A rosette gives its angles, as in ``0/45/90``, and becomes one gauge for each. Lengths are the
    model's; if `length_unit` ("mm", "m", "in") says which that is, a column labelled with another,
    as in ``x [m]``, is converted.
    """
    table = open_table(path, (*_POSITION, *_DIRECTION), Channels())
    gauges: dict[str, Gauge] = {}
    for line, row in _rows(table, length_unit):
        try:
            for gauge in _gauges(row):
                if gauges.setdefault(key(gauge.name), gauge) is not gauge:
                    raise ValueError(f"the name '{gauge.name}' is used twice. Rename one")
        except ValueError as error:
            raise InputError(f"{table.name}, line {line}: {error}.") from error
    if not gauges:
        raise InputError(f"{table.name}: there is no gauge below the header. {_COLUMNS}")
    return list(gauges.values())


def write_gauge_table(path: str | Path, gauges: Sequence[Gauge]) -> None:
    """Write gauges as CSV, which `read_gauge_table` reads back."""
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    writer.writerow(["name", *_NUMBERS, "side"])
    for gauge in gauges:
        numbers = [*gauge.position, *gauge.direction, gauge.length, gauge.width, gauge.angle]
        cells = (f"{round(number, 12) + 0.0:.10g}" for number in numbers)
        writer.writerow([inert(gauge.name), *cells, gauge.side or ""])
    write_text(Path(path), text.getvalue())


def _rows(table: TextTable, length_unit: str | None) -> list[tuple[int, dict[str, Any]]]:
    """The line of each row, and its cells by the column's proper name."""

    def has(name: str) -> bool:
        return any(key(name) in column.keys for column in table.columns)

    for column in table.columns:
        lacking = [name for name in _OPTIONAL if not has(name)]
        if meant := get_close_matches(key(column.name), lacking, n=1, cutoff=0.8):
            raise InputError(
                f"{table.name}: the column '{column.name}' is unknown. Did you mean '{meant[0]}'? "
                "If not, give it a less similar name."
            )
    optional = filter(has, _OPTIONAL)
    found = {name: find_column(table, name, _COLUMNS) for name in (*_NUMBERS[:6], *optional)}
    found["name"] = find_column(table, next(filter(has, _NAME_LABELS), "name"), _COLUMNS)
    blocks = list(table.cells(list(found.values()), growing=False))
    if not blocks:
        return []
    cells, lines = pl.concat(b[0] for b in blocks), pl.concat(b[1] for b in blocks)
    table.numbers.learn(cells.select(str(found[name]) for name in found if name in _NUMBERS))
    columns: dict[str, Any] = {}
    for name, index in found.items():
        column, texts = table.columns[index], cells[str(index)]
        if name in _NUMBERS:
            scale = _scale(table.name, name, column.unit, length_unit)
            columns[name] = scale * table.numbers.read(texts, lines, column.label, column.unit)
        else:
            columns[name] = texts.fill_null("").str.strip_chars().to_list()
    return [(line, {n: c[k] for n, c in columns.items()}) for k, line in enumerate(lines)]


def _scale(source: str, name: str, unit: str, length_unit: str | None) -> float:
    if name == "angle":
        return float(np.degrees(1)) if key(unit) == "rad" else 1.0
    if name in _DIRECTION or not unit or not length_unit or key(unit) == length_unit:
        return 1.0
    if key(unit) not in _LENGTHS or length_unit not in _LENGTHS:
        raise InputError(
            f"{source}: column '{name}' is in '{unit}'. Give it in the model's {length_unit}."
        )
    return _LENGTHS[key(unit)] / _LENGTHS[length_unit]


def _gauges(row: dict[str, Any]) -> list[Gauge]:
    name = " ".join(unicodedata.normalize("NFC", row["name"]).split())
    name = name[1:] if inert(name[1:]) == name else name
    if not name:
        raise ValueError("the gauge has no name. Give it that of its channel")
    if key(name).rstrip(":") in ("total", "totals", "sum", "summe", "gesamt"):
        raise ValueError(f"'{name}' is a row of totals, not a gauge. Delete it")
    if any(unicodedata.category(c) == "Cc" for c in name):
        raise ValueError(f"the name {name!r} holds control characters. Remove them")
    if lacking := [column for column in _NUMBERS[:6] if np.isnan(row[column])]:
        raise ValueError(f"gauge '{name}' has no number for {', '.join(lacking)}. Fill it in")
    position, direction = (np.array([row[c] for c in part]) for part in (_POSITION, _DIRECTION))
    length, width, angle = (float(np.nan_to_num(row.get(column, 0))) for column in _NUMBERS[6:])
    side: Any = key(row.get("side", "")) or None
    if not direction.any():
        raise ValueError(f"gauge '{name}' has no direction. Give dx, dy and dz along its grid")
    if min(length, width) < 0:
        raise ValueError(f"gauge '{name}' has a negative length or width. Correct it")
    if side not in (None, "top", "bottom"):
        raise ValueError(f"gauge '{name}' has the side '{side}'. Give top, bottom or nothing")
    gauge = Gauge(name, position, direction, length, width, side, angle)
    angles = _ROSETTES.get(key(row.get("rosette", "")), row.get("rosette", ""))
    if not angles:
        return [gauge]
    if not re.fullmatch(r"-?\d+(\.\d+)?°?([/ ;,]+-?\d+(\.\d+)?°?)+", angles):
        raise ValueError(
            f"gauge '{name}' has the rosette '{angles}'. Give its angles, as in 0/45/90, "
            "or rectangular, delta or tee"
        )
    return rosette(gauge, [float(angle) for angle in re.findall(r"-?[\d.]+", angles)])
