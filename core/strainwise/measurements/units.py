"""Units as loggers and people spell them, and the unit within a column's label."""

import re
import unicodedata
from collections.abc import Mapping
from typing import TypeVar

STRAIN_UNITS = "µε, µm/m, mm/m, m/m or %"
WAVELENGTHS = (400.0, 2500.0)  # nm: the light that a glass or polymer fibre carries
_Value = TypeVar("_Value")

_MICROSTRAIN = {
    spelling: factor
    for factor, spellings in {
        1.0: "ue ueps uepsilon ustrain ustrains ustr um/m uin/in microstrain microstrains ppm "
        "micro-strain mikrostrain",
        1e3: "mm/m me mstrain millistrain ‰",
        1e4: "% %strain percent cm/m",
        1e6: "m/m mm/mm in/in e strain",
    }.items()
    for spelling in spellings.split()
}
_NANOMETRES = {"nm": 1.0, "pm": 1e-3}
_SECONDS = {"us": 1e-6, "ms": 1e-3, "msec": 1e-3, "min": 60.0, "h": 3600.0} | dict.fromkeys(
    ["s", "sec", "secs", "second", "seconds"], 1.0
)
_CELSIUS = (
    dict.fromkeys(["°c", "c", "degc", "celsius"], (1.0, 0.0))
    | dict.fromkeys(["°f", "f", "degf", "fahrenheit"], (5 / 9, -160 / 9))
    | dict.fromkeys(["k", "kelvin"], (1.0, -273.15))
)
_BRACKETED = re.compile(r"(.*?)[\s_]*(?:\[([^\[\]]*)\]|\(([^()]*)\))", re.DOTALL)
# What LabVIEW's Express VIs append to the name of a signal that they have processed.
_PROCESSED = re.compile(
    r"(?<=\S)(?: \((?:Filtered|Trigger|Resampled|Aligned|Collected|Scaled|Extracted|Mean"
    r"|Arith\. Mean|Formula Result)\))+$"
)
_GUARD = re.compile(r"^'(?=[=+@-])")  # as `files.inert` writes it
_TRAILING = re.compile(r"(.+?)(?:\s+in\s+|\s*[,/]\s+|[\s_]+)([^\s_]+)")


def key(name: str) -> str:
    """A name without what people do not tell apart: letter case, spaces and Unicode forms.

    Nor does the apostrophe count that keeps a spreadsheet from taking a name for a formula.
    """
    return _GUARD.sub("", "".join(unicodedata.normalize("NFKC", name).casefold().split()))


def lookup(table: Mapping[str, _Value], *names: str) -> _Value | None:
    """The entry for the first of `names` that the table has, in any letter case."""
    entries = {key(name): value for name, value in table.items()}
    return next((entries[key(name)] for name in names if key(name) in entries), None)


def _spelling(unit: str) -> str:
    return key(unit).strip("[]()").replace("μ", "u").replace("ε", "e").replace("ɛ", "e")


def microstrain_per(unit: str) -> float | None:
    """Microstrain in one `unit`; None if it is no strain."""
    return _MICROSTRAIN.get(_spelling(unit))


def nanometres_per(unit: str) -> float | None:
    """Nanometres in one `unit`; None if it is no wavelength."""
    return _NANOMETRES.get(_spelling(unit))


def seconds_per(unit: str) -> float | None:
    """Seconds in one `unit`; None if it is no time."""
    return _SECONDS.get(_spelling(unit))


def celsius_from(unit: str) -> tuple[float, float] | None:
    """The factor and the offset that give °C; None if `unit` is no temperature."""
    return _CELSIUS.get(_spelling(unit))


def is_unit(text: str) -> bool:
    """Whether `text` is a unit of strain, wavelength, time or temperature."""
    return any(
        _spelling(text) in known for known in (_MICROSTRAIN, _NANOMETRES, _SECONDS, _CELSIUS)
    )


def bare(unit: str) -> str:
    """A unit without brackets; empty where a dash stands for none."""
    return unit.strip("[]() ").strip("-–")


def is_lone_letter(text: str) -> bool:
    """A lone letter more often tells gauges apart, as in "R1_C", than it gives a unit."""
    return len(text) == 1 and text.isascii() and text.isalpha()


def split_label(label: str) -> tuple[str, str]:
    """The name and the unit in a label such as ``SG1 [µm/m]``, ``SG1 (%)`` or ``SG1_ue``."""
    label = _PROCESSED.sub("", label)
    if (found := _BRACKETED.fullmatch(label)) and found[1]:
        return found[1], bare(found[2] or found[3] or "")
    found = _TRAILING.fullmatch(label)
    if found and is_unit(found[2]) and (found[2] == "s" or not is_lone_letter(found[2])):
        return found[1], found[2]
    return label, ""
