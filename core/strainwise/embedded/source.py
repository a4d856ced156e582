"""Numbers, arrays and names as C source, and the files of an export."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from importlib.resources import files
from textwrap import fill

import numpy as np
from numpy.typing import ArrayLike

from .. import __version__
from ..channels.points import ABSURD

_TYPES = {
    "double": "f8",
    "float": "f4",
    "int": "i4",
    "int16_t": "i2",
    "uint16_t": "u2",
    "int8_t": "i1",
}


def _number(value: float | np.generic) -> str:
    if not np.isfinite(value):
        return "NAN" if np.isnan(value) else "-" * bool(value < 0) + "INFINITY"  # type: ignore[operator]
    return str(value) + "f" * isinstance(value, np.float32)


def _braces(values: np.ndarray) -> str:
    if values.ndim == 1:
        return "{" + fill(", ".join(map(_number, values)), 96, break_on_hyphens=False) + "}"
    return "{\n" + ",\n".join(map(_braces, values)) + "}"


def _string(text: str) -> str:
    """A literal in which nothing can end the string, or be a trigraph."""
    plain = (
        chr(b) if b < 128 and (chr(b).isalnum() or b in b" _-.,()") else f"\\{b:03o}"
        for b in text.encode()
    )
    return f'"{"".join(plain)}"'


@dataclass
class Header:
    """Definitions and constant tables. `size` counts the tables' bytes."""

    lines: list[str] = field(default_factory=list)
    size: int = 0

    def define(self, **values: float | str) -> None:
        """Text is taken for one of our own C names."""
        for name, value in values.items():
            self.lines.append(
                f"#define {name} ({value if isinstance(value, str) else _number(value)})"
            )

    def names(self, macro: str, names: Iterable[str]) -> None:
        self.lines.append(f"#define {macro} {{{', '.join(map(_string, names))}}}")

    def tables(self, kind: str, **arrays: ArrayLike) -> None:
        """C has no empty arrays, so one without values holds a zero."""
        for name, array in arrays.items():
            values = np.asarray(array if np.size(array) else [0]).astype(_TYPES[kind])
            shape = "".join(f"[{count}]" for count in values.shape)
            self.lines.append(f"static const {kind} {name}{shape} = {_braces(values)};")
            self.size += values.nbytes

    def text(self, name: str) -> str:
        guard = name.upper().replace(".", "_")
        head = [
            f"/* Written by strainwise {__version__}. */",
            f"#ifndef {guard}",
            f"#define {guard}",
        ]
        return "\n".join(
            [*head, "#include <math.h>", "#include <stdint.h>", *self.lines, "#endif\n"]
        )


@dataclass
class Bundle:
    """An export as it is put together: its `public` header, test `vectors`, and other files."""

    gauges: Sequence[str]
    public: Header = field(default_factory=Header)
    vectors: Header = field(default_factory=Header)
    texts: dict[str, str] = field(default_factory=dict)
    memory: dict[str, tuple[int, int]] = field(default_factory=dict)

    def __post_init__(self) -> None:
        self.public.define(SW_GAUGES=len(self.gauges), SW_ABSURD=ABSURD)
        self.public.names("SW_GAUGE_NAMES", self.gauges)
        self._copy("selftest.c")

    def _copy(self, *names: str) -> None:
        for name in names:
            self.texts[name] = (files(__package__) / "c" / name).read_text(encoding="utf-8")

    def add(self, part: str, tables: Header, working: int, *parts: str) -> None:
        """Add a part with its `tables`, its `working` bytes, and the files that it includes."""
        self._copy(f"strainwise_{part}.h", f"strainwise_{part}.c", *parts)
        self.texts[f"{part}_tables.h"] = tables.text(f"{part}_tables.h")
        self.memory[part], name = (tables.size, working), part.upper()
        self.public.define(
            **{
                f"SW_HAS_{name}": 1,
                f"SW_{name}_CONSTANT_BYTES": tables.size,
                f"SW_{name}_WORKING_BYTES": working,
            }
        )

    def files(self) -> dict[str, str]:
        headers = {"strainwise.h": self.public, "selftest_vectors.h": self.vectors}
        return self.texts | {name: header.text(name) for name, header in headers.items()}
