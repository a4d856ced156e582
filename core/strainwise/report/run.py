"""The report of a run."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from matplotlib.colors import LogNorm
from scipy.special import expit

from ..detection.pod import BASELINE_STATES, Qualification
from ..workflow.folder import RunFolder
from .margin import margin_sections
from .page import BLUE, GREY, ORANGE, Picture, Section, panels, picture, render
from .paper import classifier_section, eigenvector_section
from .views import View


def run_report(folder: RunFolder, summary: Mapping[str, Any]) -> str:
    """The page for the finished stages of a run."""
    geometry = folder.read_arrays("geometry.npz")
    view = View.facing(geometry["axes"][:, 2], folder.read_json("monitor.json")["length_unit"])
    sections = [_model(summary, geometry, view)]
    if summary.get("qualification"):
        sections.append(_qualification(folder, summary, geometry, view))
    sections += margin_sections(folder)
    sections.append(_gauges(summary, geometry, view))
    if summary.get("reduction", {}).get("eigenvectors_used"):
        sections.append(eigenvector_section(folder, summary["reduction"], view))
    sections.append(_training(summary))
    if "classifier" in summary:
        sections.append(classifier_section(folder, summary["classifier"], summary["training"]))
    return render(f"Strainwise monitor for {summary['model']['file']}", sections)


def _model(summary: Mapping[str, Any], geometry: Mapping[str, Any], view: View) -> Section:
    model = summary["model"]
    figure, (axes,) = panels(height=5.4)
    view.model(axes, geometry)
    rows = [
        (
            "Model",
            f"{model['nodes']:,} nodes, {model['elements']:,} elements, {summary['units']}; "
            f"solver {summary['solver']}",
        ),
        (
            "Submodel",
            f"{model['submodel_nodes']:,} nodes not counting tied ones, "
            f"{model['submodel_elements']:,} elements",
        ),
        (
            "Masters",
            f"{model['master_nodes']:,} nodes; {model['master_translations']:,} "
            f"translations and {model['master_rotations']:,} rotations",
        ),
        (
            "Detector",
            f"{summary['monitor']['detector']}, on windows of "
            f"{summary['monitor']['window']} load states",
        ),
    ]
    return Section(
        "Model, region and gauges",
        "Everything on this page is simulated.",
        rows,
        [picture(figure, "The model from the gauges' side.")],
    )


def _gauges(summary: Mapping[str, Any], geometry: Mapping[str, Any], view: View) -> Section:
    strains = summary.get("reduction", {}).get("objective_strains", {})
    rows = [
        (
            name,
            _triple(position, ".5g"),
            _triple(np.round(axes[0], 3), "g"),
            *([f"{strains[name]:.1f}"] if strains else []),
        )
        for name, position, axes in zip(
            geometry["names"], geometry["positions"], geometry["axes"], strict=True
        )
    ]
    header = [
        "Gauge",
        f"Position [{view.length_unit}]",
        "Direction",
        *["Objective step [µε]"] * bool(strains),
    ]
    return Section(
        "Gauges", "The first 100 are listed." * (len(rows) > 100), rows[:100], header=header
    )


def _triple(values: Any, style: str) -> str:
    return ", ".join(format(value + 0.0, style) for value in values)


def _training(summary: Mapping[str, Any]) -> Section:
    data = summary["training"]
    source = "the load envelope" if data["healthy"] == "loads" else "varied eigenvectors"
    text = (
        f"{data['file']} holds {data['samples']:,} samples from {source}, split 70/15/15. "
        "Every second one has synthetic damage: "
        f"{data['shift']:g} to {data['shift'] + data['range']:g} standard deviations at "
        f"{data['shifted']} of the gauges."
    )
    hint = (
        " A [classifier] table in the study trains the paper's network on them, and adds "
        "its learning curve, ROC and detection rates here."
    )
    return Section("Training data", text + hint * ("classifier" not in summary))


def _qualification(
    folder: RunFolder, summary: Mapping[str, Any], geometry: Mapping[str, Any], view: View
) -> Section:
    results = {
        name: folder.read(f"qualification-{name}.npz", Qualification)
        for name in summary["qualification"]
    }
    library, unit = folder.read_arrays("signatures.npz"), view.length_unit
    figure, (left, right) = panels(2, height=4.2)
    for (name, result), colour in zip(results.items(), (ORANGE, BLUE), strict=True):
        sizes = np.geomspace(*result.diameters[[0, -1]])
        left.plot(result.diameters, 100 * result.rates, "o", ms=4, color=colour)
        left.plot(
            sizes,
            100 * expit(result.fit[0] + result.fit[1] * np.log(sizes)),
            color=colour,
            label=name,
        )
        left.axvline(result.a90_95, color=colour, linestyle=":")
    left.axhline(90, color=GREY, linewidth=0.8)
    left.set(xlabel=f"diameter [{unit}]", ylabel="probability of detection [%]")
    left.legend(frameon=False)
    smallest = results["calibrated"].smallest
    limits = np.quantile(smallest, [0.02, 0.995]).clip(max=2 * library["diameters"][-1]) * [
        0.99,
        1.01,
    ]
    discs = view.sites(
        right, library["sites"], library["areas"], smallest, cmap="viridis_r", norm=LogNorm(*limits)
    )
    bar = figure.colorbar(
        discs,
        label=f"smallest detectable diameter [{unit}]",
        extend="both",
        ticks=np.geomspace(limits[0], limits[1], 5),
        format="%.2g",
    )
    bar.minorticks_off()
    view.gauges(right, geometry, labels=False)
    view.frame(right)

    def size(value: float | None) -> str:
        return f"{value:.3g}" if value else "beyond the range"

    monitor = summary["monitor"]
    text = (
        f"For one {summary['signatures']['kind']} anywhere in the search area, from one "
        f"window of {monitor['window']} loads, at a false-alarm "
        f"rate of {100 * monitor['false_alarm_rate']:g}%, with noise, drift and as-built "
        f"errors. “Calibrated” assumes a baseline of {BASELINE_STATES} loads. "
        "The figures are model-assisted: the hit/miss analysis of MIL-HDBK-1823A is "
        "applied to simulated trials, so the "
        "confidence bound covers their sampling, not the model's error."
    )
    rows = [
        (name, *map(size, figures.values())) for name, figures in summary["qualification"].items()
    ]
    caption = (
        "Probability of detection against size, with a90/95 dotted; and the calibrated "
        "monitor's blind spots, in dark."
    )
    header = [
        "",
        f"a90 [{unit}]",
        f"a90/95 [{unit}]",
        f"Smallest detectable, median over the area [{unit}]",
    ]
    pictures = [picture(figure, caption), *_sides(library, smallest, discs, unit)]
    return Section("What the monitor detects (model-assisted)", text, rows, pictures, header)


def _sides(library: Mapping[str, Any], smallest: Any, whole: Any, unit: str) -> list[Picture]:
    """The map of a tube or spar side by side, in the colours of the `whole`, which hides some."""
    directions = np.vstack([np.eye(3), -np.eye(3)])
    side = (library["normals"] @ directions.T).argmax(axis=1)
    shown = np.flatnonzero(np.bincount(side, library["areas"]) > 0.05 * library["areas"].sum())
    if len(shown) < 2:
        return []
    rows = (len(shown) + 1) // 2
    figure, grid = panels(2, rows, height=2.4 * rows)
    for axes, number in zip(grid, shown, strict=False):
        view, own = View.facing(directions[[number]], unit), side == number
        sites = library["sites"][own], library["areas"][own], smallest[own]
        view.sites(axes, *sites, cmap=whole.cmap, norm=whole.norm)
        view.frame(axes, f"Facing {'+-'[number // 3]}{'xyz'[number % 3]}")
    for axes in grid[len(shown) :]:
        axes.set_axis_off()
    return [picture(figure, "Each side of the search area, in the same colours.")]
