"""The damage paper's plots: eigenvectors and classifier."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from ..learning.roc import FALSE_ALARM_RATES
from ..sampling import SPLITS
from ..workflow.folder import RunFolder
from ..workflow.training import VOTERS
from .page import BLUE, GREEN, GREY, ORANGE, RED, Picture, Section, panels, picture
from .views import View

_FIELDS = ("ux", "uy", "uz", "ε₁₁", "ε₂₂")


def eigenvector_section(folder: RunFolder, figures: Mapping[str, Any], view: View) -> Section:
    data = folder.read_arrays("eigenvectors.npz")
    text = (
        f"The best {figures['eigenvectors_used']} of {figures['eigenvectors']} eigenvectors "
        "give the objective step's "
        f"readings to {figures['largest_gauge_error']:.2g} µε. Rigid motion is left out of "
        "the ranking."
    )
    return Section(
        "Eigenvectors of the condensed stiffness",
        text,
        pictures=[_ranking(data), _fields(data, view)],
    )


def _ranking(data: Mapping[str, Any]) -> Picture:
    figure, (left, middle, right) = panels(3)
    count, shares = int(data["count"]), data["r_squared"]
    ranks = np.arange(1, len(shares) + 1)
    left.semilogy(ranks[:count], shares[:count], ".", ms=3, color=ORANGE, label="used")
    left.semilogy(ranks[count:], shares[count:], ".", ms=3, color=BLUE, label="left out")
    left.set(xlabel="rank", ylabel="R²", ylim=(max(shares[-1] / 3, 1e-16), 2))
    middle.semilogy(data["gauge_errors"][:-1], color=BLUE)
    middle.set(
        xlabel="eigenvectors",
        ylabel="largest gauge error [µε]",
        ylim=(1e-7 * data["gauge_errors"].max(), None),
    )
    right.semilogy(data["counts"][:-1], data["field_errors"][:-1], label=_FIELDS)
    right.set(xlabel="eigenvectors", ylabel="relative RMS error of the field")
    for axes in (middle, right):
        axes.axvline(count, color=GREY, linestyle=":")
    for axes in (left, middle, right):  # typeset powers of ten would double the page's time
        axes.yaxis.set_major_formatter("{x:g}")
        axes.minorticks_off()
    left.legend(frameon=False)
    right.legend(frameon=False, ncols=2)
    return picture(figure, "R² ranking, and the error against the number of eigenvectors.")


def _fields(data: Mapping[str, Any], view: View) -> Picture:
    figure, grid = panels(3, 3, height=7.6)
    objective, fitted, cells = data["objective"], data["fitted"], data["cells"]
    strain = 3 + int(np.abs(objective[:, 3:]).max(axis=0).argmax())
    pairs = {
        f"deflection [{view.length_unit}]": (
            objective[:, :3] @ view.axes[2],
            fitted[:, :3] @ view.axes[2],
        ),
        f"{_FIELDS[strain]} [µε]": (objective[:, strain], fitted[:, strain]),
    }
    maps = [
        (f"{kind}: {name}" if kind == "objective" else kind, values)
        for name, (a, b) in pairs.items()
        for kind, values in (("objective", a), ("fit", b), ("error", a - b))
    ]
    maps += [
        (f"{name} eigenvector", part @ view.axes[2])
        for name, part in zip(("best", "weakest"), data["extremes"], strict=True)
    ]
    for axes, (title, values) in zip(grid, maps, strict=False):
        style = (
            {"cmap": "RdBu_r", "clim": np.abs(values).max() * np.array([-1, 1])}
            if title == "error"
            else {}
        )
        figure.colorbar(view.cells(axes, cells, values, **style))
        axes.set(aspect="equal", xticks=[], yticks=[])
        axes.set_title(title, fontsize=9)
        axes.autoscale_view()
    grid[-1].remove()
    return picture(
        figure, "Fit and error fields on the gauges' face, caused by the boundary's motion."
    )


def classifier_section(
    folder: RunFolder, figures: Mapping[str, Any], training: Mapping[str, Any]
) -> Section:
    data = folder.read_arrays("classifier-curves.npz")
    figure, (left, middle, right) = panels(3)
    for index, (name, colour) in enumerate(zip(SPLITS, (BLUE, ORANGE, GREEN), strict=True)):
        left.semilogx(
            data["learning"][:, 0],
            100 * data["learning"][:, 1 + index],
            "o-",
            ms=4,
            color=colour,
            label=name,
        )
        middle.plot(FALSE_ALARM_RATES, data["roc"][index], color=colour, label=name)
    left.set(xlabel="samples", ylabel="accuracy [%]", title="Learning curve")
    middle.set(
        xlabel="false-positive rate", ylabel="true-positive rate", title="ROC", ylim=(0, 1.02)
    )
    rates_by_shift(
        right, data["shifts"], data["rates"], ["healthy", f"shifted by {training['shift']:g}"]
    )
    left.legend(frameon=False)
    text = (
        f"Hidden layers {figures['layers']}, {figures['activation']}. It is right on "
        f"{figures['accuracy']['test']:.1%} of its own "
        "synthetic test data, which says little about real damage: `strainwise validate` "
        "tries it on that."
    )
    caption = (
        "Learning curve, ROC, and detection rate against shifting factor and voters, on "
        "synthetic data."
    )
    return Section("The paper's classifier", text, pictures=[picture(figure, caption)])


def rates_by_shift(axes: Any, shifts: Any, rates: Any, states: list[str]) -> None:
    """Plot `rates` (shifts, states, voters)."""
    for state, (name, colour) in enumerate(
        zip(states, [GREEN, RED, ORANGE, BLUE, GREY] * len(states), strict=False)
    ):
        for column, style in enumerate(("-", "--", ":")):
            axes.plot(
                shifts,
                100 * np.asarray(rates)[:, state, column],
                style,
                marker=".",
                color=colour,
                label=name if column == 0 else None,
            )
    for voters, style in zip(VOTERS, ("-", "--", ":"), strict=True):
        axes.plot([], [], style, color="black", label=f"{voters} voter" + "s" * (voters > 1))
    axes.set(
        xlabel="shifting factor of the training data",
        ylabel="called damaged [%]",
        title="Detection rate",
    )
    axes.set_ylim(-3, 103)
    axes.legend(frameon=False, fontsize=8)
