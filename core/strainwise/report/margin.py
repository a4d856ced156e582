"""The strength margin's sections of the report."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from ..arrays import Floats
from ..tracking import Estimator
from ..workflow.folder import RunFolder
from .page import BLUE, GREEN, ORANGE, Picture, Section, panels, picture

_MOST_LOADS = 6
_ON_A_LINE = 0.15  # of the length of a set of stations: the width below which it is a line


def margin_sections(folder: RunFolder) -> list[Section]:
    if not folder.has("margin"):
        return []
    figures = folder.figures("margin")
    sections = [_margin(folder, figures), _estimators(folder, figures)]
    if figures["laminates"]:
        rows = [
            (
                each["layup"],
                *(f"{each[key]:.5g}" for key in ("ex", "ey", "g_xy")),
                f"{each['nu_xy']:.3f}",
            )
            for each in figures["laminates"]
        ]
        sections.append(Section("Laminates", "", rows, header=["Layup", "Ex", "Ey", "Gxy", "νxy"]))
    return sections


def _margin(folder: RunFolder, figures: Mapping[str, Any]) -> Section:
    worst, length_unit = figures["worst"], folder.read_json("monitor.json")["length_unit"]
    at = [f" at ({', '.join(f'{v:.5g}' for v in place)})" for place in worst["load_positions"]]
    loads = zip(figures["loads"], worst["loads"], at + [""] * len(worst["loads"]), strict=False)
    rows = [
        ("Highest ISF of the envelope", f"{worst['isf']:.3f}"),
        ("Under", "; ".join(f"{name}: {size:.4g}{place}" for name, size, place in loads)),
        ("Critical place", worst["place"]),
        ("Criterion", worst["criterion"]),
        ("Footprint of point forces", f"{figures['footprint']:.3g} {length_unit}"),
        ("Points that can be critical", f"{figures['points_kept']:,} of {figures['points']:,}"),
        *(
            ("Not judged, for want of strengths", name)
            for name in figures["materials_without_strengths"]
        ),
        *(("Fatigue hot spot", name) for name in figures["hot_spots"]),
    ]
    data, limits = (
        folder.read_arrays("load-surface.npz"),
        folder.read("load-estimator.npz", Estimator).limits,
    )
    spans = zip(
        figures["loads"][:_MOST_LOADS], limits, data["starts"], data["starts"][1:], strict=False
    )
    pictures = [
        _surface(
            name,
            np.linspace(own[0], own[1], data["isf"].shape[1]),
            data["positions"][a:b],
            data["isf"][a:b],
            length_unit,
        )
        for name, own, a, b in spans
    ]
    text = "The inverse safety factor (ISF) is the load's share of the load at first failure."
    return Section("Strength margin", text, rows, pictures)


def plan_axes(positions: Floats) -> Floats:
    """The global axes, by how far the `positions` (n, 3) spread along them."""
    return np.argsort(-np.ptp(positions, axis=0), kind="stable")


def _surface(name: str, sizes: Floats, positions: Floats, isf: Floats, length_unit: str) -> Picture:
    caption = f"The ISF under this load alone: {name}."
    if len(positions) < 2 or sizes[0] == sizes[-1]:
        figure, (axes,) = panels(height=2.6)
        axes.plot(sizes, isf.max(axis=0), ".-", color=BLUE)
        axes.set(xlabel="Load", ylabel="ISF", ylim=0)
        return picture(figure, caption)
    first, second, _ = plan_axes(positions)
    labels = [f"{'xyz'[axis]} [{length_unit}]" for axis in (first, second)]
    along, which = np.unique(positions[:, first].astype(np.float32), return_inverse=True)
    highest = np.zeros((len(along), len(sizes)))
    np.maximum.at(highest, which, isf)
    figure, (left, right) = panels(2, height=4)
    left.remove()
    left = figure.add_subplot(1, 2, 1, projection="3d")
    left.plot_surface(
        *np.meshgrid(along, sizes, indexing="ij"),
        highest,
        cmap="viridis",
        rcount=len(along),
        ccount=10,
    )
    left.set(xlabel=labels[0], ylabel="Load", zlabel="ISF")
    left.set_box_aspect(None, zoom=0.9)
    if np.ptp(positions[:, second]) < _ON_A_LINE * np.ptp(along):
        right.plot(along, highest.max(axis=1), ".-", color=BLUE)
        right.set(xlabel=labels[0], ylabel="ISF at the full load", ylim=0)
    else:
        dots = right.scatter(*positions[:, [first, second]].T, c=isf.max(axis=1), s=60)
        right.set(xlabel=labels[0], ylabel=labels[1], aspect="equal")
        figure.colorbar(dots, ax=right, label="ISF at the full load")
    return picture(figure, caption)


def _estimators(folder: RunFolder, figures: Mapping[str, Any]) -> Section:
    own, network, pictures = figures["estimator"], figures["network"], []
    rows = [
        ("Default estimator: RMSE of the ISF", f"{own['rmse']:.2g}"),
        ("Its 95% intervals hold the truth in", f"{own['coverage']:.1%}"),
        ("Loads that the gauges cannot tell from others", f"{own['ambiguous']:.1%}"),
    ]
    if network:
        rows += [
            (
                f"Paper's network, {network['hidden_units']} hidden units: RMSE",
                f"{own['network_rmse']:.2g}",
            ),
            (
                f"The same on its {network['cases']:,} cases without errors",
                f"{network['rmse']:.2g}",
            ),
        ]
        history = folder.read_arrays("load-training.npz")["history"]
        figure, (axes,) = panels(height=2.8)
        for errors, label, colour in zip(
            history.T, ("training", "validation", "test"), (BLUE, GREEN, ORANGE), strict=True
        ):
            axes.semilogy(errors, label=label, color=colour)
        axes.set(xlabel="Epoch", ylabel="Mean squared error")
        axes.legend()
        pictures.append(picture(figure, "Training of the paper's network."))
    text = "On the loads that it was fitted to, with the study's noise, drift and as-built errors."
    return Section("Load estimator", text, rows, pictures)
