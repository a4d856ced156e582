"""One offline HTML page from sections of text, tables and pictures."""

from __future__ import annotations

import base64
import io
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from jinja2 import Environment, PackageLoader
from matplotlib.figure import Figure

from .. import __version__

BLUE, ORANGE, RED, GREEN, GREY = "#1f66a8", "#e08a1e", "#c4342d", "#2f8f5b", "#8a93a0"


@dataclass(frozen=True)
class Picture:
    """A PNG image in base 64."""

    png: str
    caption: str


@dataclass(frozen=True)
class Section:
    """A heading over some text, a table and pictures. All text is escaped."""

    title: str
    text: str = ""
    rows: Sequence[Sequence[object]] = ()
    pictures: Sequence[Picture] = ()
    header: Sequence[str] = ()


def panels(columns: int = 1, rows: int = 1, height: float = 3.4) -> tuple[Figure, Any]:
    """A figure as wide as the page, and its axes as a flat array."""
    figure = Figure(figsize=(9.6, height), layout="constrained")
    return figure, figure.subplots(rows, columns, squeeze=False).ravel()


def picture(figure: Figure, caption: str) -> Picture:
    buffer = io.BytesIO()
    figure.savefig(buffer, format="png", dpi=100, pil_kwargs={"compress_level": 3})
    return Picture(base64.b64encode(buffer.getvalue()).decode(), caption)


def render(title: str, sections: Sequence[Section]) -> str:
    templates = Environment(
        loader=PackageLoader("strainwise.report"), autoescape=True, trim_blocks=True
    )
    return templates.get_template("page.html.j2").render(
        title=title, sections=sections, version=__version__
    )
