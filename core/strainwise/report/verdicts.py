"""The page of a monitored record."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from matplotlib.patches import Circle

from ..arrays import length
from ..detection import Verdict
from ..files import write_text
from ..tracking.history import Peaks
from ..workflow.folder import check_page
from ..workflow.stored_monitor import StoredMonitor
from .page import BLUE, GREEN, GREY, RED, Picture, Section, panels, picture, render
from .views import View
from .wording import place_words

_COLOURS = {"healthy": GREEN, "damaged": RED, "undecided": GREY}
_WAITING = 2000  # windows that are thinned together
_HEADROOM = 1.3  # times the largest diameter, which leaves room for the legend
_FACING = 0.3  # the cosine below which a wall is seen too obliquely to show a place on it


class _History:
    """A few thousand windows of each state: of each stretch, the one with the most evidence."""

    def __init__(self) -> None:
        self._peaks = [Peaks(4) for _ in _COLOURS]
        self._waiting: list[tuple[float, ...]] = []

    def add(self, verdict: Verdict, row: int) -> None:
        """`row` counts through all files."""
        margin = np.nan if verdict.evidence is None else verdict.evidence - (verdict.threshold or 0)
        sizes = verdict.diameter or np.nan, verdict.smallest_detectable or np.nan
        self._waiting.append((row, margin, list(_COLOURS).index(verdict.state), *sizes))
        if len(self._waiting) >= _WAITING:
            self.table()

    def table(self) -> np.ndarray:
        """The row, margin, state, diameter and smallest detectable one of the windows kept."""
        new, self._waiting = np.reshape(self._waiting, (-1, 5)), []
        for state, peaks in enumerate(self._peaks):
            if len(own := new[new[:, 2] == state]):
                peaks.feed(own[:, 0], own[:, 1:])
        return np.vstack([peaks.table[:, 1:] for peaks in self._peaks])


class RecordPage:
    """Collects the verdicts on some `sources`, in little memory, for the HTML file `path`."""

    def __init__(self, path: Path, folder: str | Path, sources: Sequence[str | Path]) -> None:
        check_page(path, *sources)
        self._path, self._folder, self._sources = path, folder, sources
        self._history, self._rows = _History(), 0
        self._counts, self._faults = Counter[str](), Counter[str]()

    def add(self, verdict: Verdict) -> None:
        self._history.add(verdict, self._rows)
        self._rows += verdict.rows
        self._counts[_with_reason(verdict)] += 1
        self._faults.update(verdict.faulty_gauges)

    def write(self, record: Verdict | None, error: str | None = None) -> None:
        """With the verdict on the whole `record`, and the `error` that stopped it."""
        stored, sources = StoredMonitor.open(self._folder), self._sources
        sections = [Section("Stopped by an error", error)] if error else []
        if record:
            sections.append(Section("The record", _headline(record)))
        if record and record.findings:
            sections.append(_damage(stored, record))
        sections.append(self._windows(stored.facts["length_unit"]))
        names = Path(sources[0]).name + f" to {Path(sources[-1]).name}" * (len(sources) > 1)
        write_text(self._path, render(f"Strainwise verdicts on {names}", sections))

    def _windows(self, unit: str) -> Section:
        if not self._rows:
            return Section("Verdicts", "No new rows were judged.")
        faults = ((f"{name} faulty", count) for name, count in self._faults.items())
        return Section(
            "Verdicts",
            "These windows were new in these files. A resumed record has earlier ones as well.",
            rows=[*self._counts.items(), *faults],
            pictures=[_timeline(self._history.table(), unit)],
            header=["", "Windows"],
        )


def _with_reason(verdict: Verdict) -> str:
    return verdict.state + (f": {verdict.reason}" if verdict.reason else "")


def _headline(record: Verdict) -> str:
    text = f"The whole record is {_with_reason(record)}"
    if since := record.since:
        text += f", since row {since.row} of {since.file}"
        text += f" ({since.timestamp})" if since.timestamp else ""
    faulty = ", ".join(record.faulty_gauges)
    return text + (f". These gauges are faulty: {faulty}." if faulty else ".")


def _timeline(history: np.ndarray, unit: str) -> Picture:
    figure, (upper, lower) = panels(rows=2, height=5)
    rows, margins, states, diameters, smallest = history.T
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
    largest = np.nan_to_num(history[:, 3:], posinf=0).max() or 1.0
    lower.set(xlabel="row", ylabel=f"diameter [{unit}]", ylim=(0, _HEADROOM * largest))
    lower.legend(frameon=False, ncols=2, loc="upper center")
    return picture(
        figure,
        "Each window's verdict and evidence, and the diameters, along the record. A long record "
        "shows the window with the most evidence in each stretch.",
    )


def _damage(stored: StoredMonitor, record: Verdict) -> Section:
    finding, unit = record.findings[0], stored.facts["length_unit"]
    rows = [(f"Centre [{unit}]", f"{place_words(finding)}, within {finding.location_radius:.3g}")]
    if finding.size_interval:
        low, high = finding.size_interval
        size = f"{finding.size:.3g}, from {low:.3g} to {high:.3g} (90%)"
        rows += [(f"Diameter [{unit}]", size + "; beyond the study's range" * finding.beyond_sizes)]
    rows += [
        (f"{name} departs by [µε]", f"{value:+.0f}") for name, value in record.residuals.items()
    ]
    pictures = [_map(stored, record)]
    if finding.size:
        return Section(f"The {finding.kind}", rows=rows, pictures=pictures)
    text = "The part has changed, but no damage of the study's kind fits the readings."
    return Section("A change of an unknown kind", text, rows, pictures)


def _map(stored: StoredMonitor, record: Verdict) -> Picture:
    finding, library = record.findings[0], stored.uncalibrated.library
    geometry, unit = stored.folder.read_arrays("geometry.npz"), stored.facts["length_unit"]
    view = View.facing(geometry["axes"][:, 2], unit)
    normal = library.normals[length(library.sites - finding.location).argmin()]
    if normal @ view.axes[2] < _FACING:
        view = View.facing(normal[None], unit)
    figure, (axes,) = panels(height=5.4)
    cells = geometry["cells"][geometry["region"]]
    view.cells(axes, cells, facecolors="#f2f3f5", edgecolors="#d5dae1", linewidths=0.3)
    caption = "The circle is the area in which the change most likely lies."
    if (chances := record.probabilities) is not None and len(chances) == len(library.sites):
        relative = np.log10(np.maximum(chances / chances.max(), 1e-6))
        figure.colorbar(
            view.sites(axes, library.sites, library.areas, relative, cmap="YlOrBr", clim=(-6, 0)),
            label="log₁₀ likelihood, relative to the best",
        )
        caption = "The likelihood of the damage's centre on the part. The circle is the 90% region."
    centre = tuple(view.flat(np.array(finding.location)))
    axes.add_patch(Circle(centre, finding.location_radius, fill=False, color=BLUE, zorder=6))
    view.gauges(axes, geometry)
    view.frame(axes)
    return picture(figure, caption)
