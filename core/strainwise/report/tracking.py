"""The page of a tracked record."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from ..arrays import Floats
from ..tracking.fatigue import BINS
from ..tracking.ledger import remaining_life
from .margin import plan_axes
from .page import BLUE, RED, Picture, Section, panels, picture, render

if TYPE_CHECKING:
    from ..workflow.tracking import Tracked

_MOST_DRAWN = 6


def tracking_page(result: Tracked, name: str, length_unit: str) -> str:
    """The ISF over time, the path of each load, and the cycles at each hot spot."""
    row, time, *values = result.peaks.table.T
    timed = np.isfinite(time).any()
    clock, label = (time - np.nanmin(time), "Time [s]") if timed else (row, "Row")
    rows = [(f"Rows: {status}", f"{n:,}") for status, n in result.statuses.items() if n]
    if peak := result.peak:
        rows += [
            ("Highest ISF", f"{peak['isf']:.3f} in row {peak['row']:,}"),
            ("Critical place", peak["critical"]),
        ]
    text = f"Of each {result.peaks.stride:,} rows, the one with the highest ISF is drawn." * (
        result.peaks.stride > 1
    )
    paths = [
        _path(result, load, clock, label, np.array(values[3:]), length_unit)
        for load in range(len(result.tracker.loads))[:_MOST_DRAWN]
    ]
    sections = [
        Section("Inverse safety factor", text, rows, [_margin(clock, label, *values[:3])]),
        Section("Loads", pictures=paths),
    ]
    return render(
        f"Loads in {name}", [*sections, _fatigue(result)] if result.tracker.spots else sections
    )


def _margin(clock: Floats, label: str, isf: Floats, low: Floats, high: Floats) -> Picture:
    figure, (axes,) = panels()
    axes.fill_between(clock, low, high, color=BLUE, alpha=0.25, linewidth=0)
    axes.plot(clock, isf, color=BLUE, linewidth=0.8, marker="." if len(isf) < 100 else None)
    if np.any(isf > 0.7):
        axes.axhline(1, color=RED, linewidth=1)
    axes.set(xlabel=label, ylabel="ISF", ylim=0)
    return picture(figure, "The ISF with its 95% interval. The first ply fails at 1.")


def _path(
    result: Tracked, load: int, clock: Floats, label: str, values: Floats, length_unit: str
) -> Picture:
    boxes, name, sizes = result.tracker.estimator.boxes, result.tracker.loads[load], values[load]
    roving = load < len(boxes) and np.ptp(boxes[load], axis=0).any()
    figure, (left, *right) = panels(1 + roving, height=3)
    left.plot(clock, sizes, color=BLUE, linewidth=0.8)
    left.set(xlabel=label, ylabel="Load")
    if roving:
        position = values[len(result.tracker.loads) + 3 * load :][:3]
        shown = np.abs(sizes) > 0.1 * np.abs(result.tracker.estimator.limits[load]).max()
        first, second, _ = plan_axes(boxes[load])
        spans, names = np.ptp(boxes[load], axis=0), [f"{axis} [{length_unit}]" for axis in "xyz"]
        across, title = (
            (position[second], names[second])
            if spans[second] > 0.15 * spans[first]
            else (clock, label)
        )
        dots = right[0].scatter(position[first][shown], across[shown], c=sizes[shown], s=6)
        right[0].set(xlabel=names[first], ylabel=title)
        figure.colorbar(dots, ax=right[0], label="Load")
    return picture(
        figure, f"Size{', and position above a tenth of the range' * bool(roving)}: {name}."
    )


def _fatigue(result: Tracked) -> Section:
    totals, spots = result.fatigue, result.tracker.spots
    rows = [
        (
            number,
            each["hot_spot"],
            f"{each['cycles']:,.1f}",
            f"{each['damage']:.3g}",
            remaining_life(each),
        )
        for number, each in enumerate(totals, 1)
    ]
    figure, (axes,) = panels()
    for index in np.argsort([-each["damage"] for each in totals])[:_MOST_DRAWN]:
        counts = result.ledger.tallies[index].total(spots[index]).histogram
        axes.stairs(
            counts, np.linspace(0, spots[index].largest, BINS + 1), label=f"hot spot {index + 1}"
        )
    axes.set_yscale("symlog", linthresh=1)
    axes.set(xlabel="Stress amplitude", ylabel="Cycles", ylim=0)
    axes.legend()
    text = f"Records counted so far: {len(result.ledger.records)}. Open cycles count as halves."
    drawn = picture(figure, "Rainflow cycles. The last bin holds all larger ones too.")
    return Section(
        "Fatigue", text, rows, [drawn], ["", "Hot spot", "Cycles", "Miner's sum", "Remaining life"]
    )
