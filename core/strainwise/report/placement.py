"""The technician's drawing of a gauge layout, with what each gauge gains."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np
from matplotlib.collections import LineCollection, PolyCollection
from matplotlib.ticker import LogLocator

from ..arrays import Floats, Ints, across, groups, length
from ..damage import gauged_faces
from ..gauges import MountedGauges
from ..model import Model
from ..model.geometry import surface_model
from ..placement import Rules
from .page import BLUE, GREY, RED, Picture, Section, panels, picture, render
from .views import View

if TYPE_CHECKING:
    from ..workflow.placing import Layout
    from ..workflow.setup import Setup

_MOST_DIMENSIONS = 40
_CORNERS = np.array([[-1, -1], [1, -1], [1, 1], [-1, 1]]) / 2
_FIGURES = {
    "damage": "Diameter found nine times in ten",
    "load": "Error of the loads, as a share of their spread",
}


def gain_rows(layout: Layout) -> list[tuple[str, ...]]:
    """For each new gauge: its name, the figure with it, and how much smaller it makes that."""
    steps = zip(layout.gauges[layout.kept :], layout.figures, layout.figures[1:], strict=False)
    return [
        (
            gauge.name,
            layout.in_words(new),
            f"{1 - new / old:.0%}" * (layout.in_words(old) != "none"),
        )
        for gauge, old, new in steps
    ]


def gain_header(layout: Layout) -> tuple[str, ...]:
    return "With gauge", _FIGURES[layout.aim], "Gain"


def comparisons(layout: Layout) -> list[str]:
    """The layout after the loss of a gauge, and the study's own, in sentences."""
    figures = {
        "Without its most needed gauge": layout.worst,
        "With the study's gauges": layout.before,
    }
    return [f"{case}: {layout.in_words(v)}." for case, v in figures.items() if v is not None]


def placement_report(setup: Setup, layout: Layout, rules: Rules) -> str:
    unit, sections = layout.length_unit, []
    views = _views(layout.mounted, unit)
    for number, (view, members) in enumerate(views, 1):
        title = "Drawing" + f" {number}" * (len(views) > 1)
        sections.append(_drawing(title, setup, layout, view, members))
    if layout.figures:
        text = (
            f"New gauges are at least {rules.least_spacing:.3g} {unit} apart, and their grids "
            f"{rules.edge_distance:.3g} {unit} from edges. The figures are quick estimates for a "
            "calibrated monitor; a run with these gauges gives the final ones."
        )
        sections.append(
            Section(
                "Gain per gauge",
                " ".join([text, *comparisons(layout)]),
                gain_rows(layout),
                [_gains(layout, views[0][0])],
                gain_header(layout),
            )
        )
    return render(f"Gauge layout for {setup.model.name}", sections)


def _views(mounted: MountedGauges, unit: str) -> list[tuple[View, Ints]]:
    """A view along each of the model's axes that some gauges face."""
    normals = mounted.axes[:, 2]
    axis = np.abs(normals).argmax(axis=1)
    signs = np.sign(normals[np.arange(len(axis)), axis])
    return [
        (View.facing(signs[members[:1], None] * np.eye(3)[axis[members[:1]]], unit), members)
        for members in groups(2 * axis + (signs < 0))
    ]


def _outline(model: Model, mounted: MountedGauges) -> Floats:
    """The edges (n, 2, 3) of the smooth faces that carry the gauges."""
    surface = surface_model(model, gauged_faces(model, mounted))
    edges = surface.facets(surface.rim(np.arange(surface.element_count)))
    return model.coordinates[
        np.concatenate([np.empty((0, 2), int), *(e.nodes[:, :2] for e in edges)])
    ]


def _drawing(title: str, setup: Setup, layout: Layout, view: View, members: Ints) -> Section:
    """Dimensions count from a corner of the part, since the region's rim cannot be seen on it."""
    mounted, unit = layout.mounted, layout.length_unit
    gauges = [layout.gauges[index] for index in members]
    edges = view.flat(_outline(setup.model, mounted))
    centres, along = view.flat(mounted.positions[members]), view.flat(mounted.axes[members, 0])
    datum = np.vstack([edges.reshape(-1, 2), centres]).min(axis=0)
    edges, centres = edges - datum, centres - datum
    angles = np.round(np.degrees(np.arctan2(along[:, 1], along[:, 0])), 1) % 180
    digits = max(round(1 - np.log10(setup.study.model.millimetre)), 0)
    figure, (axes,) = panels(height=8)
    axes.add_collection(LineCollection(list(edges), colors="black", linewidths=1.2))
    sizes = np.array([[gauge.length, gauge.width] for gauge in gauges])
    grids = (
        mounted.positions[members, None] + (_CORNERS * sizes[:, None]) @ mounted.axes[members, :2]
    )
    axes.add_collection(PolyCollection(list(view.flat(grids) - datum), color=RED, zorder=3))
    # Of the gauges on one fibre, only the first and the last are marked.
    stems = np.array(["", *(gauge.name.partition("@")[0] for gauge in gauges), ""])
    ends = (stems[1:-1] != stems[:-2]) | (stems[1:-1] != stems[2:])
    shown = np.flatnonzero(ends)[:_MOST_DIMENSIONS]
    marks = {
        "positions": mounted.positions[members[shown]] - datum @ view.axes[:2],
        "axes": mounted.axes[members[shown]],
        "names": [f"   {gauges[k].name}, {angles[k]:g}°" for k in shown],
    }
    view.gauges(axes, marks)
    view.frame(axes)
    _dimension(axes, centres[shown], digits)
    rows = [
        (
            gauge.name,
            *(f"{value:.{digits}f}" for value in centre),
            f"{angle:g}°",
            f"{gauge.length:g} × {gauge.width:g}",
            ", ".join(f"{value:z.{digits}f}" for value in mounted.positions[index]),
            "kept" if index < layout.kept else "new",
        )
        for gauge, index, centre, angle in zip(gauges, members, centres, angles, strict=True)
    ]
    seen_from = "+-"[int(view.axes[2].sum() < 0)] + "xyz"[np.abs(view.axes[2]).argmax()]
    text = (
        f"Seen from {seen_from}, in {unit}. Distances run from the leftmost and lowest point of "
        "the outline to the grid's centre, and angles anticlockwise from the horizontal."
    )
    if length(across(mounted.axes[members, 2], view.axes[2])).max() > 0.05:
        text += " The surface is inclined or curved; these are projections, not along it."
    header = "Gauge", "From left", "From bottom", "Angle", "Grid", "Model x, y, z", ""
    return Section(title, text, rows, [picture(figure, "Not to a fixed scale.")], header)


def _dimension(axes: Any, centres: Floats, digits: int) -> None:
    """Ordinate dimensions: a leader from each gauge to its distance, beside the part."""
    spans = np.array([axes.get_xlim()[1], axes.get_ylim()[1]])
    gap = spans.max() / 45
    for axis in range(2):
        order = [0, 1] if axis == 0 else [1, 0]
        values = np.round(centres[:, axis], digits)
        distinct = np.unique(np.append(values, 0))
        # Labels are pushed apart until they do not touch.
        room = gap * np.arange(len(distinct))
        places = np.maximum.accumulate(distinct - room) + room
        for value, place in zip(distinct, places, strict=True):
            reach = centres[values == value, 1 - axis].max(initial=0)
            leader = np.array([[value, reach], [value, -gap], [place, -2.5 * gap]])[:, order]
            axes.plot(*leader.T, color=GREY, linewidth=0.5, zorder=1)
            align = {"ha": "right", "va": "center", "rotation_mode": "anchor"}
            axes.text(*leader[-1], f"{value:.{digits}f} ", rotation=90 * (1 - axis), **align)
    axes.set(xlim=(-7 * gap, None), ylim=(-7 * gap, None))
    axes.set_axis_off()


def _gains(layout: Layout, view: View) -> Picture:
    figure, (curve, *maps) = panels(2 if layout.sites else 1, height=3.8)
    counts = layout.kept + np.arange(len(layout.figures))
    some = [layout.in_words(value) != "none" for value in layout.figures]
    figures = np.array(layout.figures)[some] * (100 if layout.aim == "load" else 1)
    curve.semilogy(counts[some], figures, "o-", color=BLUE)
    label = "error [%]" if layout.aim == "load" else f"diameter [{layout.length_unit}]"
    curve.set(xlabel="gauges", ylabel=label)
    curve.yaxis.set_major_formatter("{x:g}")
    curve.yaxis.set_major_locator(LogLocator(subs=(1, 2, 3, 5)))
    curve.yaxis.set_minor_formatter("")
    curve.set_title(_FIGURES[layout.aim], fontsize=10)
    curve.xaxis.get_major_locator().set_params(integer=True)
    if layout.sites:
        limits = 0, 1.5 * layout.figures[-1]
        discs = view.sites(maps[0], *layout.sites, cmap="viridis", clim=limits)
        mounted = layout.mounted
        marks = {"positions": mounted.positions, "axes": mounted.axes, "names": mounted.names}
        view.gauges(maps[0], marks, labels=False)
        view.frame(maps[0], "The same at each place")
        figure.colorbar(discs, label=label, extend="max")
    return picture(figure, "The gauges are in the order of their use.")
