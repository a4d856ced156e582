"""The page of a monitored record."""

from __future__ import annotations

from array import array
from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np
from matplotlib.patches import Circle

from ..errors import InputError
from ..files import spare, write_text
from ..monitoring import Verdict
from ..workflow.watching import StoredMonitor
from .page import BLUE, GREEN, GREY, RED, Picture, Section, panels, picture, render
from .views import View

_COLOURS = {"healthy": GREEN, "damaged": RED, "undecided": GREY}


def with_page(
    verdicts: Iterable[Verdict], folder: str | Path, source: str | Path, page: Path
) -> Iterator[Verdict]:
    """Pass verdicts through, and write `page` when they end or the watch is interrupted."""
    if page.suffix.lower() not in (".html", ".htm"):
        raise InputError(f"{page}: the page is written as HTML. End its name in .html.")
    spare(page, source, Path(folder, "report.html"))
    history, counts, faults = array("d"), Counter[str](), Counter[str]()
    strongest = last = None
    try:
        for last in verdicts:
            margin = np.nan if last.evidence is None else last.evidence - (last.threshold or 0)
            history.extend(
                [
                    last.row,
                    list(_COLOURS).index(last.state),
                    margin,
                    last.diameter or np.nan,
                    last.smallest_detectable or np.nan,
                ]
            )
            counts[last.state + (f": {last.reason}" if last.reason else "")] += 1
            faults.update(last.faulty_gauges)
            if last.location and (
                strongest is None or (last.evidence or 0) > (strongest.evidence or 0)
            ):
                strongest = last
            yield last
    finally:
        if last:
            stored = StoredMonitor.open(folder)
            rows = [*counts.items(), *((f"{name} faulty", count) for name, count in faults.items())]
            text = f"The whole record is {last.record.state}." if last.record else ""
            figure = _timeline(np.reshape(history, (-1, 5)), stored.facts["length_unit"])
            sections = [Section("Verdicts", text, rows, [figure], ["", "Windows"])]
            if found := last.record if last.record and last.record.location else strongest:
                sections.append(
                    _damage(
                        stored,
                        found,
                        "whole record" if found is last.record else f"window at row {found.row}",
                    )
                )
            write_text(page, render(f"Strainwise verdicts on {Path(source).name}", sections))


def _timeline(history: np.ndarray, unit: str) -> Picture:
    figure, (upper, lower) = panels(rows=2, height=5)
    rows, states, margins, diameters, smallest = history.T
    for number, (state, colour) in enumerate(_COLOURS.items()):
        upper.plot(
            rows[states == number],
            np.nan_to_num(margins[states == number]),
            ".",
            color=colour,
            label=state,
        )
    upper.axhline(0, color="black", linewidth=0.8)
    upper.set(yscale="symlog", ylabel="evidence above the alarm")
    upper.margins(y=0.15)
    upper.autoscale_view()
    upper.legend(frameon=False, ncols=3, loc="lower center", bbox_to_anchor=(0.5, 1))
    lower.plot(
        rows, np.where(states == 2, np.nan, smallest), ".", color=BLUE, label="smallest detectable"
    )
    lower.plot(rows, diameters, ".", color=RED, label="found")
    lower.sharex(upper)
    lower.margins(y=0.3)
    lower.set(xlabel="row", ylabel=f"diameter [{unit}]", ylim=(0, None))
    lower.legend(frameon=False, ncols=2)
    return picture(
        figure, "Each window's verdict and evidence, and the diameters, along the record."
    )


def _damage(stored: StoredMonitor, verdict: Verdict, basis: str) -> Section:
    assert verdict.location and verdict.diameter_interval and verdict.probabilities is not None
    geometry, library, unit = (
        stored.folder.read_arrays("geometry.npz"),
        stored.uncalibrated.library,
        stored.facts["length_unit"],
    )
    view = View.facing(geometry["axes"][:, 2], unit)
    normal = library.normals[verdict.probabilities.argmax()]
    if normal @ view.axes[2] < 0.3:  # on a side that the gauges' view does not show
        view = View.facing(normal[None], unit)
    figure, (axes,) = panels(height=5.4)
    view.cells(
        axes,
        geometry["cells"][geometry["region"]],
        facecolors="#f2f3f5",
        edgecolors="#d5dae1",
        linewidths=0.3,
    )
    relative = np.log10(np.maximum(verdict.probabilities / verdict.probabilities.max(), 1e-6))
    figure.colorbar(
        view.sites(axes, library.sites, library.areas, relative, cmap="YlOrBr", clim=(-6, 0)),
        label="log₁₀ likelihood, relative to the best",
    )
    axes.add_patch(
        Circle(
            tuple(view.flat(np.array(verdict.location))),
            verdict.location_radius or 0,
            fill=False,
            color=BLUE,
            zorder=6,
        )
    )
    view.gauges(axes, geometry)
    view.frame(axes)
    low, high = verdict.diameter_interval
    rows = [
        (
            f"Centre [{unit}]",
            ", ".join(f"{value:.4g}" for value in verdict.location)
            + f", within {verdict.location_radius:.2g} (90%)",
        ),
        (f"Diameter [{unit}]", f"{verdict.diameter:.3g}, from {low:.3g} to {high:.3g} (90%)"),
    ]
    caption = "The likelihood of the damage's centre on the part. The circle is the 90% region."
    return Section(
        f"The {library.kind}, from the {basis}", rows=rows, pictures=[picture(figure, caption)]
    )
