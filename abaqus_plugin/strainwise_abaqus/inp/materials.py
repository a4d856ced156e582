"""*MATERIAL and its options."""

from dataclasses import dataclass, replace

import numpy as np

from strainwise.arrays import Floats
from strainwise.model import Material, Strengths, Unsupported
from strainwise.model.strengths import limits

from .keywords import Keyword
from .vocabulary import HARMLESS_MATERIAL_OPTIONS

_CONSTANTS = {
    **dict.fromkeys(["ISO", "ISOTROPIC"], 2),
    **dict.fromkeys(["ORTHO", "ORTHOTROPIC", "ENGINEERINGCONSTANTS"], 9),
    **dict.fromkeys(["ANISO", "ANISOTROPIC"], 21),
    "LAMINA": 6,
}
_EXPANSIONS = {"ISO": 1, "ORTHO": 3, "ANISO": 6}


@dataclass(frozen=True, eq=False)
class Defined:
    """A material as the deck defines it. What it `lacks` counts only if a section uses it."""

    material: Material | None
    lacks: list[Unsupported]
    plane_stress: bool = False


def read_materials(definitions: list[list[Keyword]]) -> dict[str, Defined]:
    """The materials by upper-case name."""
    materials = {}
    for keywords in definitions:
        if (name := keywords[0].value("NAME").upper()) in materials:
            raise keywords[0].error("another material has this name. Remove or rename one.")
        materials[name] = read_material(keywords)
    return materials


def read_material(keywords: list[Keyword]) -> Defined:
    """Read a *MATERIAL keyword with the options after it."""
    name = keywords[0].value("NAME")
    options = {keyword.name: keyword for keyword in keywords[1:]}
    known = HARMLESS_MATERIAL_OPTIONS | {"ELASTIC", "DENSITY", "EXPANSION"}
    if "DAMAGEEVOLUTION" not in options:  # a criterion alone is only an output
        known = known | {"DAMAGEINITIATION"}
    lacks = [keyword.unsupported() for keyword in options.values() if keyword.name not in known]
    if (elastic := options.get("ELASTIC")) is None:
        return Defined(None, lacks or [keywords[0].unsupported(f"'{name}' without *ELASTIC")])
    kind = elastic.option("TYPE", "ISO")
    if kind not in _CONSTANTS:
        return Defined(None, [*lacks, elastic.unsupported(f"TYPE={kind}")])
    material = _elastic(name, elastic, kind, _constants(elastic, _CONSTANTS[kind], lacks))
    if density := options.get("DENSITY"):
        material = replace(material, density=float(_constants(density, 1, lacks)[0]))
    if expansion := options.get("EXPANSION"):
        material = replace(material, expansion=_expansion(expansion, lacks))
    return Defined(replace(material, strengths=_strengths(options)), lacks, kind == "LAMINA")


def _strengths(options: dict[str, Keyword]) -> Strengths | None:
    """The first line of *FAIL STRESS and of *FAIL STRAIN."""
    if not options.keys() & {"FAILSTRESS", "FAILSTRAIN"}:
        return None
    stress, strain = (
        options[name].first_row().numbers(7) if name in options else np.zeros(7)
        for name in ("FAILSTRESS", "FAILSTRAIN")
    )
    coupling, biaxial = stress[5:]
    if biaxial and stress[:4].all():
        tension, compression = np.abs(stress[:4]).reshape(2, 2).T
        linear, square = 1 / tension - 1 / compression, 1 / (tension * compression)
        cross = (1 - linear.sum() * biaxial - square.sum() * biaxial**2) / (2 * biaxial**2)
        coupling = cross / np.sqrt(square.prod())
    bounds = [limits([xt, yt], [xc, yc], [s]) for xt, xc, yt, yc, s, *_ in (stress, strain)]
    return Strengths(bounds[0], bounds[1], (float(coupling), -0.5, -0.5))


def _constants(keyword: Keyword, count: int, lacks: list[Unsupported]) -> Floats:
    """The first `count` numbers, eight to a line. Further lines make a table, which we lack."""
    rows, needed = list(keyword.rows()), -(-count // 8)
    if len(rows) == 1 and len(rows[0]) >= count:  # written on one long line
        return rows[0].numbers(count)
    if len(rows) < needed:
        raise keyword.error(f"it needs {count} constants, eight to a line. Complete it.")
    if len(rows) > needed or keyword.option("DEPENDENCIES", "0") != "0":
        lacks.append(keyword.unsupported("dependent on temperature or field variables"))
    return np.concatenate([row.numbers(8) for row in rows[:needed]])[:count]


def _expansion(keyword: Keyword, lacks: list[Unsupported]) -> Floats:
    lacks += keyword.unknown_parameters("TYPE ZERO")
    count = _EXPANSIONS.get(keyword.option("TYPE", "ISO").removesuffix("TROPIC"))
    if count is None or "USER" in keyword:
        lacks.append(keyword.unsupported("of this type"))
        return np.zeros(6)
    values = np.repeat(_constants(keyword, count, lacks), 3 if count == 1 else 1)
    return np.pad(values, (0, 6 - len(values)))


def _elastic(name: str, keyword: Keyword, kind: str, values: Floats) -> Material:
    with np.errstate(all="ignore"):
        if kind.startswith("ISO"):
            material = Material.from_modulus(name, *values)
        elif kind == "LAMINA":
            e1, e2, poisson, *shear = values
            material = Material.from_constants(name, [e1, e2, e2], [poisson, 0, 0], shear)
        elif kind == "ENGINEERINGCONSTANTS":
            material = Material.from_constants(name, *values.reshape(3, 3))
        else:
            stiffness = np.zeros((6, 6))
            size = 6 if len(values) == 21 else 3
            stiffness[np.tril_indices(size)] = values[: size * (size + 1) // 2]
            stiffness[range(size, 6), range(size, 6)] = values[len(values) - 6 + size :]
            material = Material(name, np.linalg.pinv(stiffness + np.tril(stiffness, -1).T, rcond=0))
    compliance = material.compliance
    if not np.isfinite(compliance).all() or np.linalg.eigvalsh(compliance)[0] <= 0:
        raise keyword.error(
            f"the constants of '{name}' give no stable material. Give every modulus, shear moduli "
            "too, a positive value, and check the Poisson's ratios."
        )
    return material
