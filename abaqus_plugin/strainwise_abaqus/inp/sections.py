"""Sections, and the blocks that they divide the elements into."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from strainwise.arrays import Ints, groups
from strainwise.errors import suggest
from strainwise.model import (
    Block,
    Formulation,
    Material,
    Orientation,
    Ply,
    Section,
    ShellSection,
    SolidSection,
    Unsupported,
)
from strainwise.model.orientation import GLOBAL
from strainwise.model.shapes import HEX8

from .keywords import Keyword, Row
from .materials import read_materials
from .mesh import Listed, Mesh
from .orientations import Orientations
from .outline import Outline, Scope
from .sets import Sets
from .stacking import Stacker, layer_normals
from .vocabulary import CONTINUUM_SHELLS, ELEMENT_TYPES

_SECTIONS = {"SOLIDSECTION", "SHELLSECTION", "SHELLGENERALSECTION"}
_PARAMETERS = "ELSET MATERIAL ORIENTATION CONTROLS"
_SHELL_PARAMETERS = (
    "COMPOSITE OFFSET SYMMETRIC LAYUP SECTIONINTEGRATION POISSON STACKDIRECTION TEMPERATURE "
    "THICKNESSMODULUS"
)
_OFFSETS = {"SPOS": 0.5, "SNEG": -0.5}


class _LackingError(Exception):
    """Ends the reading of a section that the built-in solver cannot use."""


@dataclass(frozen=True, eq=False)
class _Assigned:
    keyword: Keyword
    section: Section | None
    orientation: Orientation
    enhanced: bool = False


class SectionReader:
    """Builds the blocks, and notes in `lacks` what it cannot represent."""

    def __init__(
        self, outline: Outline, elements: Sets, orientations: Orientations, lacks: list[Unsupported]
    ) -> None:
        self._outline, self._elements, self._orientations = outline, elements, orientations
        self._lacks = lacks
        self._materials = read_materials(outline.materials)
        self._controls = {
            keyword.option("NAME"): keyword
            for scope in outline.scopes
            for keyword in scope.all("SECTIONCONTROLS")
        }

    def blocks(self, mesh: Mesh) -> list[tuple[Block, Ints]]:
        """The blocks, each with its elements' indices in deck order."""
        assigned: list[_Assigned] = []
        owner = np.full(mesh.element_count, -1)
        for scope in self._outline.scopes:
            for keyword, *options in scope.with_options(_SECTIONS, {"TRANSVERSESHEARSTIFFNESS"}):
                members = self._elements.find(scope.name, keyword.value("ELSET"), keyword)
                owner[members] = len(assigned)
                assigned.append(self._assigned(scope, keyword, options))
        result, stacker = [], Stacker(mesh.coordinates, self._lacks)
        for listed in _merged(mesh.listed):
            indices = np.concatenate([entry.indices for entry in listed])
            labels = np.concatenate([entry.labels for entry in listed])
            nodes = np.concatenate([entry.nodes for entry in listed if entry.nodes is not None])
            shape, formulation = ELEMENT_TYPES[listed[0].type]
            whole = Block(
                listed[0].type, shape, nodes, labels, None, listed[0].scope.name, formulation
            )
            for rows in groups(owner[indices]):
                block = whole.take(rows)
                if (number := owner[indices[rows[0]]]) < 0:
                    self._lacks.append(
                        listed[0].keyword.unsupported(f"{block.describe(0)} without a section")
                    )
                    result.append((block, indices[rows]))
                    continue
                block, keyword = (
                    _with_section(block, assigned[number], indices[rows]),
                    assigned[number].keyword,
                )
                for part, within in stacker.stacked(block, keyword):
                    self._check_ply_axes(part, keyword, mesh)
                    result.append((part, indices[rows[within]]))
        return result

    def _check_ply_axes(self, block: Block, keyword: Keyword, mesh: Mesh) -> None:
        """A named ply orientation became an angle, which holds where it turns about the normal."""
        if block.section and "COMPOSITE" in keyword and any(map(_names_axes, keyword.rows())):
            normal = layer_normals(block, mesh.coordinates)
            if np.any(normal @ block.orientation.axes[2] < 0.999):
                self._lacks.append(keyword.unsupported("with a ply's 3-axis off the shell normal"))

    def _assigned(self, scope: Scope, keyword: Keyword, options: list[Keyword]) -> _Assigned:
        orientation = GLOBAL
        try:
            if "ORIENTATION" in keyword:
                orientation = self._orientation(scope, keyword.value("ORIENTATION"), keyword)
            section: Section
            if keyword.name == "SOLIDSECTION" and "COMPOSITE" not in keyword:
                self._require(keyword.unknown_parameters(f"{_PARAMETERS} STACKDIRECTION"))
                section = SolidSection(self._material(keyword.value("MATERIAL"), keyword))
            else:
                section = self._laminate(scope, keyword, options, orientation)
            return _Assigned(keyword, section, orientation, self._enhanced(keyword))
        except _LackingError:
            return _Assigned(keyword, None, orientation)

    def _require(self, lacks: list[Unsupported]) -> None:
        self._lacks += lacks
        if lacks:
            raise _LackingError

    def _orientation(self, scope: Scope, name: str, place: Keyword | Row) -> Orientation:
        found = self._orientations.find(scope, name, place)
        self._require([found] if isinstance(found, Unsupported) else [])
        assert isinstance(found, Orientation)
        return found

    def _material(self, name: str, place: Keyword | Row) -> Material:
        keyword = place if isinstance(place, Keyword) else place.keyword
        if not self._materials:  # a fragment of a deck
            self._require([keyword.unsupported(f"material '{name}' is not defined")])
        if name.upper() not in self._materials:
            raise place.error(f"there is no material '{name}'. {suggest(name, self._materials)}")
        defined = self._materials[name.upper()]
        if defined.plane_stress and keyword.name == "SOLIDSECTION":
            raise place.error(f"'{name}' is a LAMINA. Give solids ENGINEERING CONSTANTS.")
        self._lacks += defined.lacks
        if defined.material is None:
            raise _LackingError
        return defined.material

    def _enhanced(self, keyword: Keyword) -> bool:
        if "CONTROLS" not in keyword:
            return False
        if (controls := self._controls.get(keyword.option("CONTROLS"))) is None:
            raise keyword.error("its *SECTION CONTROLS are not defined. Add them.")
        if any(row.number(i, 1.0) != 1 for row in controls.rows() for i in range(min(len(row), 3))):
            self._lacks.append(controls.unsupported("with scale factors"))
        return controls.option("HOURGLASS") == "ENHANCED"

    def _laminate(
        self, scope: Scope, keyword: Keyword, options: list[Keyword], axes: Orientation
    ) -> ShellSection:
        """The plies of any section. Those of solid elements are stacked afterwards."""
        self._require(keyword.unknown_parameters(f"{_PARAMETERS} {_SHELL_PARAMETERS}"))
        if "COMPOSITE" in keyword:
            keyword.first_row()
            plies = [self._ply(scope, row, axes) for row in keyword.rows()]
        elif "MATERIAL" in keyword or keyword.name == "SHELLSECTION":
            material = self._material(keyword.value("MATERIAL"), keyword)
            plies = [Ply(keyword.first_row().number(0), material)]
        else:
            self._require([keyword.unsupported("given by its stiffness matrix")])
        if min(ply.thickness for ply in plies) <= 0:
            raise keyword.error("a thickness is not positive. Correct it.")
        offset = _OFFSETS.get(keyword.option("OFFSET"))
        if offset is None and keyword.parameters.get("OFFSET", "")[:1].isalpha():
            self._require([keyword.unsupported("with a distribution of offsets")])
        if offset is None:
            offset = keyword.number("OFFSET") if "OFFSET" in keyword else 0.0
        shear = None
        for option in options:
            k11, k22, k12 = option.first_row().numbers(3)
            shear = np.array([[k11 or k22, k12], [k12, k22 or k11]])
            if np.linalg.eigvalsh(shear)[0] <= 0:
                raise option.error("this stiffness is not positive. Correct it.")
        return ShellSection(tuple(plies + plies[::-1] * ("SYMMETRIC" in keyword)), offset, shear)

    def _ply(self, scope: Scope, row: Row, axes: Orientation) -> Ply:
        if row.text(0)[0].isalpha():
            self._require([row.keyword.unsupported("with a distribution of thickness")])
        thickness, material = row.number(0), self._material(row.text(2), row)
        if not _names_axes(row):
            return Ply(thickness, material, row.number(3, 0.0))
        own = self._orientation(scope, row.text(3), row)
        alike = own.normal == axes.normal == 2 and own.axes.shape == axes.axes.shape == (3, 3)
        if not (
            alike and own.origin is axes.origin is None and np.allclose(own.axes[2], axes.axes[2])
        ):
            self._require([row.keyword.unsupported("with a ply on other axes than the section's")])
        turn = np.degrees(np.arctan2(own.axes[0] @ axes.axes[1], own.axes[0] @ axes.axes[0]))
        return Ply(thickness, material, turn + own.angle - axes.angle)


def _names_axes(ply: Row) -> bool:
    return ply.text(3, "0")[0] not in "+-.0123456789"


def _merged(listed: list[Listed]) -> list[list[Listed]]:
    """The keywords of each known element type in each instance."""
    alike: dict[tuple[str, str], list[Listed]] = {}
    for entry in listed:
        if entry.nodes is not None:
            alike.setdefault((entry.scope.name, entry.type), []).append(entry)
    return list(alike.values())


def _with_section(block: Block, assigned: _Assigned, indices: Ints) -> Block:
    takes_shell = block.is_shell or block.type in CONTINUUM_SHELLS
    if takes_shell == (assigned.keyword.name == "SOLIDSECTION"):
        raise assigned.keyword.error(f"it does not fit {block.type} elements. Change one of them.")
    if assigned.enhanced and block.shape is HEX8 and block.formulation is Formulation.REDUCED:
        block = replace(block, formulation=Formulation.ENHANCED)
    return replace(block, section=assigned.section, orientation=assigned.orientation.take(indices))
