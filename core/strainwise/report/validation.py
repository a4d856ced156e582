"""The page of a numerical validation."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
from matplotlib.patches import Circle

from ..damage import Library
from ..learning.roc import FALSE_ALARM_RATES
from .page import BLUE, Section, panels, picture, render
from .paper import rates_by_shift
from .views import View

if TYPE_CHECKING:
    from ..workflow.stored_monitor import StoredMonitor
    from ..workflow.validation import Campaign

_ERRORS = {
    "median_position_error": "Median position error [{}]",
    "median_size_error": "Median size error",
    "position_coverage": "90% regions that hold the centre",
    "size_coverage": "90% intervals that hold the diameter",
}


def validation_report(
    stored: StoredMonitor, result: Mapping[str, Any], sites: Library, campaigns: list[Campaign]
) -> str:
    geometry, unit = stored.folder.read_arrays("geometry.npz"), stored.facts["length_unit"]
    view = View.facing(geometry["axes"][:, 2], unit)
    figure, (axes,) = panels(height=4.2)
    view.sites(axes, sites.sites, sites.areas, 0 * sites.areas, cmap="Oranges", clim=(-1, 6))
    for trial in (trial for each in campaigns for trial in each.trials):
        axes.add_patch(
            Circle(tuple(view.flat(trial.centre)), trial.diameter / 2, fill=False, color=BLUE)
        )
    view.gauges(axes, geometry)
    view.frame(axes)
    text = (
        f"Simulated specimens: {result['specimens']}, with as-built errors, noise and drift. "
        "Each damage was meshed on its own and solved "
        f"with {result['solver']}, under {result['loads']} Latin-hypercube loads, in "
        f"windows of {stored.settings.window}. {_rig(result['imperfections'])}"
    )
    sections = [
        Section(
            "Specimens",
            text,
            pictures=[picture(figure, "The search area, the gauges and every damage tried.")],
        )
    ]
    sections += [_detector(name, figures, unit) for name, figures in result["detectors"].items()]
    return render("Strainwise validation on meshed damage", sections)


def _rig(imperfections: Sequence[str]) -> str:
    if not imperfections:
        return "No imperfection of a real rig was simulated; --imperfection adds them."
    return f"These imperfections of a real rig were simulated: {', '.join(imperfections)}."


def _detector(name: str, figures: Mapping[str, Any], unit: str) -> Section:
    rows = [
        ("False alarms", f"{figures['false_alarm_rate']:.1%}"),
        ("Healthy windows undecided", f"{figures['undecided_rate']:.1%}"),
    ]
    rows += [
        (f"Found at {size} {unit}", f"{rate:.1%}")
        for size, rate in figures["detection_rates"].items()
    ]
    rows += [
        (label.format(unit), format(figures[key], ".2g" if "{" in label else ".1%"))
        for key, label in _ERRORS.items()
        if key in figures
    ]
    figure, axes = panels(1 + ("shifts" in figures))
    for size, rates in figures["roc"].items():
        axes[0].semilogx(FALSE_ALARM_RATES[1:], np.array(rates[1:]), label=f"{size} {unit}")
    axes[0].set(
        xlabel="false-positive rate",
        ylabel="true-positive rate",
        title="ROC of windows",
        ylim=(0, 1.02),
    )
    axes[0].legend(frameon=False)
    if "shifts" in figures:
        rates_by_shift(
            axes[1],
            figures["shifts"],
            figures["rates_by_shift"],
            ["healthy", *(f"{size} {unit}" for size in figures["roc"])],
        )
    title = {
        "likelihood": "The likelihood detector, calibrated on each specimen",
        "classifier": "The paper's classifier",
    }[name]
    return Section(title, rows=rows, pictures=[picture(figure, "Detection of the meshed damage.")])
