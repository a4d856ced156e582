"""Decide which face of the part a gauge sits on."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.spatial import KDTree

from ..arrays import Floats, Ints, across, dot, length, mask_of
from ..errors import InputError
from ..mechanics.recovery import Sheet
from ..model import Model, ShellSection
from ..model.elements import sizes
from ..model.geometry import face_geometry
from ..model.locate import Located, locate
from .gauge import Gauge

_OFF_THE_FACE = 0.25  # of an element's size: more than a faceted mesh departs from the part
_OVER_THE_EDGE = 0.05


@dataclass(frozen=True, eq=False)
class Seat:
    """Where a gauge sits: the nearest point of the nodes' surface, the outward normal, and the
    face's height along it. The seat of least `distance` is taken, or its `fault` reported."""

    shell: bool
    position: Floats
    height: float
    normal: Floats
    distance: float
    fault: str = ""


def sheets(model: Model, near: Floats | None = None) -> dict[bool, Sheet]:
    """The sheet of the shells (True) and that of the solids' outer faces (False).

    Around the points `near`, faces that another solid covers, at a tie or where the mesh gets
    finer, are left out.
    """
    faces = model.skin(np.arange(model.element_count))
    shell = model.is_shell[faces.elements]
    outer = faces[~shell]
    if near is not None and len(outer):
        centres, outward, size = face_geometry(model, outer)
        close = np.flatnonzero(KDTree(near).query(centres)[0] < 3 * size)
        lift = 0.02 * size[close].min(initial=model.extent)
        probes, solids = (
            centres[close] + lift * outward[close],
            [b for b in model.blocks if not b.is_shell],
        )
        covered = close[locate(model.coordinates, solids, probes, lift / 2).group >= 0]
        outer = outer[~mask_of(covered, len(outer))]
    return {True: Sheet(model, faces[shell]), False: Sheet(model, outer)}


def seats(surfaces: dict[bool, Sheet], gauges: Sequence[Gauge]) -> list[Seat]:
    """Seat each gauge on the nearest face. A shell wins over the solid face that it covers."""
    points = np.array([gauge.position for gauge in gauges], dtype=float)
    model = surfaces[True].model
    options = []
    for sheet in surfaces.values():
        if sheet.groups:
            found = sheet.locate(points)
            normals = sheet.axes(found)[:, 2]
            options.append([_seat(sheet, found, i, g, normals[i]) for i, g in enumerate(gauges)])
    if not options:
        raise InputError(f"{model.name} has no shell or solid elements to put gauges on.")
    chosen = [min(rivals, key=lambda seat: seat.distance) for rivals in zip(*options, strict=True)]
    bonded = _bonded(model, chosen)
    for index, (gauge, seat) in enumerate(zip(gauges, chosen, strict=True)):
        fault = seat.fault
        if not fault and index in bonded and gauge.side is None:
            fault = f"lies on the face of a shell that is bonded to a solid. {_GIVE_SIDE}"
        if fault:
            place = ", ".join(f"{value:g}" for value in gauge.position)
            raise InputError(f"Gauge '{gauge.name}' at ({place}) {fault}")
    return chosen


_GIVE_SIDE = (
    "Move it to the outer face, or give it a side: top (along the shell's normal) or bottom."
)


def _seat(sheet: Sheet, found: Located, index: int, gauge: Gauge, normal: Floats) -> Seat:
    group, row = sheet.groups[found.group[index]], found.row[index]
    cell, section = sheet.model.coordinates[group.nodes[row]], group.block.section
    size = float(sizes(group.shape, cell[None])[0])
    offset = gauge.position - found.position[index]
    rise, beside = float(offset @ normal), float(length(across(offset, normal)))
    height, outward, above, slack, fault = 0.0, 1.0, abs(rise), 0.0, ""
    if isinstance(section, ShellSection):
        assert group.block.directors is not None
        weights = group.shape.functions(found.natural[index, :2])
        # Between its nodes, a flat element lies below a curved part.
        sag = weights @ dot(cell - found.position[index], group.block.directors[row]) / 2
        from_middle = np.array([rise - sag, rise]) - section.middle
        likelier = from_middle[np.abs(np.abs(from_middle) - section.thickness / 2).argmin()]
        outward = np.sign(likelier) if gauge.side is None else 1.0 - 2 * (gauge.side == "bottom")
        height, slack = section.middle + outward * section.thickness / 2, section.thickness
        outside = min(np.abs(from_middle).min() - section.thickness / 2, abs(rise))
        above = max(outside, 0.0)
        vague = abs(likelier) < slack / 4 or np.abs(from_middle).min() < slack / 20
        if gauge.side is None and vague:
            fault = f"lies inside a shell, so its position decides no face. {_GIVE_SIDE}"
    distance = float(np.hypot(beside, above))
    if above > _OFF_THE_FACE * size or beside > _OVER_THE_EDGE * size + 0.2 * abs(rise):
        nearest = ", ".join(f"{value:.6g}" for value in found.position[index] + height * normal)
        fault = (
            f"is {distance:.4g} away from "
            f"{sheet.model.name if sheet.model.files else 'the region'}, "
            f"whose nearest point is ({nearest}). Correct its position, or check its units."
        )
    rank = distance - slack / 2 - 1e-6 * size * group.block.is_shell
    return Seat(
        group.block.is_shell, found.position[index], outward * height, outward * normal, rank, fault
    )


def _bonded(model: Model, chosen: list[Seat]) -> Ints:
    """The gauges on a face of a shell that a solid covers."""
    solids = [block for block in model.blocks if not block.is_shell]
    lift = 1e-3 * min(abs(seat.height) or model.extent * 1e-3 for seat in chosen)
    probes = np.array([seat.position + (seat.height + lift) * seat.normal for seat in chosen])
    inside = locate(model.coordinates, solids, probes, reach=lift / 2).group >= 0
    return np.flatnonzero(inside & [seat.shell for seat in chosen])
