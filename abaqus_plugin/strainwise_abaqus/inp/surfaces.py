"""*SURFACE."""

import re

import numpy as np

from strainwise.arrays import Ints, joined
from strainwise.errors import suggest
from strainwise.model import BOTTOM, FIRST_EDGE, TOP, Faces, Surface

from .context import Context
from .keywords import Keyword, Row, squeeze
from .outline import Scope


class Surfaces:
    """The surfaces of a deck. One of a kind that we lack is unsupported only where it is used."""

    def __init__(self, context: Context, scopes: list[Scope]) -> None:
        self._context = context
        self._defined: dict[str, tuple[Keyword, Surface | None]] = {}
        self.named: dict[str, Surface] = {}
        for scope in scopes:
            for keyword in scope.all("SURFACE"):
                name, surface = scope.qualify(keyword.value("NAME")), self._read(scope, keyword)
                self._defined[name.upper()] = keyword, surface
                if surface:
                    self.named[name] = surface

    def find(self, scope: Scope, name: str, place: Keyword | Row) -> Surface:
        full = scope.qualify(name)
        if full.upper() not in self._defined:
            raise place.error(f"there is no surface '{full}'. {suggest(full, self.named)}")
        keyword, surface = self._defined[full.upper()]
        if surface is None:
            self._context.lacks.append(keyword.unsupported(f"the kind that '{name}' is"))
        return surface or Surface()

    def _read(self, scope: Scope, keyword: Keyword) -> Surface | None:
        rows, kind = list(keyword.rows()), keyword.option("TYPE", "ELEMENT")
        if keyword.option("COMBINE") == "UNION":
            parts = [self.find(scope, name, row) for row in rows for name in row.fields]
            keys, nodes = joined(p.faces.keys for p in parts), joined(p.nodes for p in parts)
            return Surface(Faces.from_keys(np.unique(keys)), np.unique(nodes))
        if "COMBINE" in keyword or "CROP" in keyword or kind not in ("ELEMENT", "NODE"):
            return None
        if kind == "NODE":
            nodes = joined(self._context.nodes.find(scope.name, row.text(0), row) for row in rows)
            return Surface(nodes=np.unique(nodes))
        return Surface(Faces.from_keys(np.unique(joined(self._face_keys(scope, r) for r in rows))))

    def _face_keys(self, scope: Scope, row: Row) -> Ints:
        model, label = self._context.model, squeeze(row.text(1, ""))
        elements = self._context.elements(scope.name, row.text(0), row)
        if not label:
            outer = model.skin(np.flatnonzero(~model.is_shell))
            shells = elements[model.is_shell[elements]]
            return joined(
                [outer[np.isin(outer.elements, elements)].keys, Faces.of(shells, TOP).keys]
            )
        if label == "EDGE":
            return model.rim(elements).keys
        return faces_by_label(self._context, elements, label, row).keys


def faces_by_label(context: Context, elements: Ints, label: str, row: Row) -> Faces:
    """The face S1 to S6 of solids, or SPOS, SNEG or E1 to E4 of shells."""
    match = re.fullmatch(r"S([1-6])|E([1-4])|SPOS|SNEG", label)
    number = TOP if label == "SPOS" else BOTTOM
    if match and (match[1] or match[2]):
        number = int(match[1] or match[2]) - 1 + FIRST_EDGE * bool(match[2])
    for index in np.unique(context.model.block_of(elements)):
        block = context.model.blocks[index]
        if not match or block.is_shell == bool(match[1]) or number >= block.face_count:
            raise row.error(f"a {block.type} element has no face {label}. Correct the label.")
    return Faces.of(elements, number)
