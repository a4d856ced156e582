"""The layout of a Luna ODiSI export: settings, a line of dashes, names, tare and positions."""

import re
from collections.abc import Sequence

from ..errors import InputError
from .layout import Layout
from .record import Column

_METRES = {"m": 1.0, "cm": 0.01, "mm": 0.001, "in": 0.0254, "ft": 0.3048}
_LEADING = 3  # the time, the kind of row and the quantity


def is_odisi(lines: Sequence[str]) -> bool:
    return any(line.startswith(("Product:\tODiSI", "File Type:\tODiSI")) for line in lines[:12])


def odisi_layout(lines: Sequence[str], name: str) -> Layout:
    """The measurements are relative to the tare already, so its row is passed over."""
    heads = [line.partition("\t")[0].strip().lower() for line in lines]
    if "x-axis" not in heads:
        return Layout("\t", [], 0, len(lines), complete=False)
    axis = heads.index("x-axis")
    rows = {heads[line]: lines[line].rstrip().split("\t") for line in range(axis + 1)}
    unit, length = (rows.get(setting, [""])[-1] for setting in ("units:", "x-axis units:"))
    try:
        places = [float(x.replace(",", ".")) * _METRES[length] for x in rows["x-axis"][_LEADING:]]
    except (KeyError, ValueError) as error:
        raise InputError(
            f"{name}, line {axis + 1}: the positions along the fibre, or their unit '{length}', "
            "cannot be read. Export the file from ODiSI again."
        ) from error
    names = next((row for head, row in rows.items() if head.startswith("gage/segment")), [])
    names = [*names[_LEADING:], *[""] * len(places)]
    columns = [Column("Time", "Time", stamped=True), Column("", ""), Column("", "")]
    for label, place in zip(names, places, strict=False):
        label = label or f"@{place:g}"
        columns.append(Column(label, label, unit, clock=0, position=place))
    zone = _zone(rows.get("timezone:", [""])[-1])
    return Layout("\t", columns, axis, axis + 1, complete=len(lines) > axis + 1, zone=zone)


def _zone(setting: str) -> str:
    """``UTC+2`` as ``+02:00``; empty for any other way to write a zone."""
    if not (found := re.fullmatch(r"UTC(?:([+-]\d\d?)(?::(\d\d))?)?", setting)):
        return ""
    return f"{int(found[1] or 0):+03d}:{found[2] or '00'}"
