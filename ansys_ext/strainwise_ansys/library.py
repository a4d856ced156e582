"""MAPDL's elements, and how their nodes, faces and key options match strainwise's."""

from functools import cache

import numpy as np

from strainwise.arrays import Ints
from strainwise.model import BOTTOM, TOP, Block, Formulation, LayeredSection
from strainwise.model.shapes import (
    HEX8,
    HEX20,
    QUAD4,
    QUAD8,
    TET4,
    TET10,
    TRI3,
    TRI6,
    WEDGE6,
    WEDGE15,
    Shape,
)

SHELLS = (181, 281)
SOLID_SHELL, SURFACE_LOAD, LINE_LOAD, TARGET, MASS, MESH_ONLY = 190, 154, 156, 170, 21, 200
CONTACTS = (173, 174, 175, 177)

_BRICK = {TET4: [0, 1, 2, 2, 3, 3, 3, 3], WEDGE6: [0, 1, 2, 2, 3, 4, 5, 5], HEX8: [*range(8)]}
# For each element and shape, which of the shape's nodes fills each of MAPDL's slots.
SLOTS: dict[int, dict[Shape, list[int]]] = {
    181: {TRI3: [0, 1, 2, 2], QUAD4: [0, 1, 2, 3]},
    281: {TRI6: [0, 1, 2, 2, 3, 4, 2, 5], QUAD8: [*range(8)]},
    185: _BRICK,
    190: {shape: _BRICK[shape] for shape in (WEDGE6, HEX8)},
    186: {
        TET10: [*_BRICK[TET4], 4, 5, 2, 6, 3, 3, 3, 3, 7, 8, 9, 9],
        WEDGE15: [*_BRICK[WEDGE6], 6, 7, 2, 8, 9, 10, 5, 11, 12, 13, 14, 14],
        HEX20: [*range(20)],
    },
    187: {TET10: [*range(10)]},
}
# KEYOPT(2) of bricks.
FORMULATIONS = {
    185: [
        Formulation.MEAN_DILATATION,
        Formulation.REDUCED,
        Formulation.ENHANCED,
        Formulation.INCOMPATIBLE,
    ],
    186: [Formulation.REDUCED, Formulation.FULL],
}
_BRICK_FACES = [(1, 0, 3, 2), (0, 1, 5, 4), (1, 2, 6, 5), (2, 3, 7, 6), (3, 0, 4, 7), (4, 5, 6, 7)]
_FACES: dict[int, list] = {
    **dict.fromkeys((185, 186, 190), _BRICK_FACES),
    187: [(1, 0, 2), (0, 1, 3), (1, 2, 3), (2, 0, 3)],
}
_FAMILIES = {
    "SHELL": (63, 181, 281),
    "SOLID": (45, 92, 95, 185, 186, 187, 285),
    "SOLSH": (190,),
    "SURF": (153, 154, 156),
    "TARGE": (169, 170),
    "CONTA": (171, 172, 173, 174, 175, 177, 178),
    "BEAM": (4, 188, 189),
    "LINK": (180,),
    "PLANE": (182, 183),
    "PIPE": (288, 289),
    "COMBIN": (14, 39, 40),
    "MPC": (184,),
    "MASS": (21,),
    "MESH": (200,),
}


def type_name(number: int) -> str:
    """Such as SHELL181."""
    return next((n for n, members in _FAMILIES.items() if number in members), "TYPE") + str(number)


def has_rotations(number: int) -> bool:
    return not type_name(number).startswith(("SOL", "LINK", "PLANE", "CONTA", "TARGE"))


def shapes_of(number: int, nodes: Ints) -> list[tuple[Shape, Ints, Ints]]:
    """Sort elements (m, slots) by their repeated nodes: each shape, its rows and their nodes.

    A pyramid stays a brick with a collapsed face.
    """
    found, left = [], np.ones(len(nodes), dtype=bool)
    for shape, slots in SLOTS[number].items():
        own = nodes[:, np.unique(slots, return_index=True)[1]]
        corners = max(slot for slot, node in enumerate(slots[:8]) if node < len(shape.corners))
        corners = 4 if number in SHELLS else corners + 1
        fits = left & np.all(own[:, slots[:corners]] == nodes[:, :corners], axis=1)
        left &= ~fits
        if fits.any():
            found.append((shape, np.flatnonzero(fits), own[fits]))
    return found


def face_corners(number: int, nodes: tuple[int, ...]) -> dict[int, frozenset[int]]:
    """The corner nodes by MAPDL's face number, which is negated for an element without volume."""
    if number in (*SHELLS, SURFACE_LOAD):
        return {-1: frozenset(nodes[:4])}
    sides = _FACES.get(number, []) if len(nodes) >= 8 else []
    faces = {face: frozenset(nodes[at] for at in side) for face, side in enumerate(sides, 1)}
    return {face: corners for face, corners in faces.items() if len(corners) > 2}


@cache
def face_numbers(number: int, shape: Shape) -> dict[int, int]:
    """Our number for each face that MAPDL can put pressure on."""
    if number in SHELLS:
        return {1: BOTTOM, 2: TOP}
    sides = [frozenset(side) for side in shape.sides]
    faces = face_corners(number, tuple(SLOTS[number][shape]))
    return {face: sides.index(corners) for face, corners in faces.items()}


def element_number(block: Block) -> int:
    """The block's own MAPDL element, or the one nearest to it."""
    able = [number for number, shapes in SLOTS.items() if block.shape in shapes]
    for number in able:
        if block.type == type_name(number):
            return number
    if block.shape is TET10 or isinstance(block.section, LayeredSection):
        return able[-1]
    return able[0]


def key_options(block: Block) -> dict[int, int]:
    """The key options that give the block's formulation, and results for every ply."""
    number = element_number(block)
    if number in SHELLS:
        return {3: 2, 8: 2} if number == 181 else {8: 2}
    if isinstance(block.section, LayeredSection):
        return {8: 1} if number == SOLID_SHELL else {3: 1, 8: 1}
    known = FORMULATIONS.get(number, [])
    return {2: known.index(block.formulation)} if block.formulation in known else {}
