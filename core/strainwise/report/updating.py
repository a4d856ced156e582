"""The page of a model update."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from ..updating import Fit
from .page import BLUE, GREY, ORANGE, Picture, Section, panels, picture, render

if TYPE_CHECKING:
    from ..workflow.updating import Updated

_MOST_LABELS = 60
_POOR = 2.0
PARAMETER_HEADER = ("Parameter", "Initial", "Updated", "Change", "95% interval", "")
GAUGE_HEADER = ("Gauge", "Measured", "Before", "After", "Difference")


def parameter_rows(fit: Fit) -> list[tuple[str, ...]]:
    """The fitted parameters."""
    return [
        (
            estimate.name,
            f"{estimate.initial:.5g}",
            f"{estimate.value:.5g}",
            f"{estimate.value / estimate.initial - 1:+.1%}",
            "{:.5g} to {:.5g}".format(*estimate.interval),
            "at its bound" * estimate.at_bound,
        )
        for estimate in fit.estimates
        if estimate.interval
    ]


def gauge_rows(updated: Updated) -> list[tuple[str, ...]]:
    fit = updated.fit
    table = np.column_stack([fit.measured, fit.before, fit.after, fit.after - fit.measured])
    return [
        (name, *("none" if np.isnan(value) else f"{value:z.1f}" for value in row))
        for name, row in zip(updated.gauges, table, strict=True)
    ]


def findings(fit: Fit) -> list[str]:
    """The outcome in sentences."""
    before, after = (np.sqrt(np.nanmean((v - fit.measured) ** 2)) for v in (fit.before, fit.after))
    sentences = [
        f"The root-mean-square difference went from {before:.3g} to {after:.3g} microstrain, which "
        f"is {fit.misfit:.2g} times what noise and tolerances explain. "
        f"The model was solved {fit.evaluations} times."
    ]
    if left := [estimate.name for estimate in fit.estimates if not estimate.interval]:
        sentences.append(f"Left alone, as the readings do not determine them: {', '.join(left)}.")
    if fit.misfit > _POOR or any(estimate.at_bound for estimate in fit.estimates):
        sentences.append(
            "The parameters do not explain the readings within their bounds. Check the units, the "
            "channels, the load and the supports before you use the new deck."
        )
    if not fit.converged:
        sentences.append("The fit had not settled when it stopped. Raise max_evaluations.")
    return sentences


def updating_report(updated: Updated, model: str, readings: str) -> str:
    fit = updated.fit
    lead = f"Fitted by {updated.method} to {readings}, under the step '{updated.step}'."
    note = (
        "The intervals include what the parameters that were left alone may cause. The new deck "
        "has the new material constants, and its loads as they were."
    )
    return render(
        f"Model update of {model}",
        [
            Section("Outcome", " ".join([lead, *findings(fit)])),
            Section("Parameters", note, parameter_rows(fit), header=PARAMETER_HEADER),
            Section("Fit", pictures=[_strains(updated), *([_history(fit)] if fit.history else [])]),
            Section("Strains in microstrain", rows=gauge_rows(updated), header=GAUGE_HEADER),
        ],
    )


def _strains(updated: Updated) -> Picture:
    fit, (figure, (above, below)) = updated.fit, panels(rows=2, height=6)
    numbers = np.arange(len(updated.gauges))
    above.plot(numbers, fit.measured, "o", color="black", fillstyle="none", label="measured")
    below.bar(numbers, 4 * fit.deviations, bottom=-2 * fit.deviations, color=GREY, alpha=0.25)
    for values, colour, marker, label in (
        (fit.before, ORANGE, "x", "before"),
        (fit.after, BLUE, "+", "after"),
    ):
        above.plot(numbers, values, marker, color=colour, label=label)
        below.plot(numbers, values - fit.measured, marker, color=colour)
    above.set(ylabel="strain [µε]", xticks=[])
    above.legend(frameon=False)
    below.set(ylabel="computed − measured [µε]", xlim=above.get_xlim())
    if len(numbers) <= _MOST_LABELS:
        below.set_xticks(numbers, updated.gauges, rotation=90, fontsize=8, parse_math=False)
    return picture(figure, "Each gauge. Grey: two standard deviations of noise and tolerances.")


def _history(fit: Fit) -> Picture:
    figure, (axes,) = panels(height=2.6)
    trials = np.arange(1, len(fit.history) + 1)
    axes.semilogy(trials, np.maximum(fit.history, 1e-12), ".-", color=BLUE)
    axes.set(xlabel="trial", ylabel="mean squared error [µε²]")
    axes.xaxis.get_major_locator().set_params(integer=True)
    return picture(figure, "The fit's course.")
