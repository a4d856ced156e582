"""Draw a part, and values on it, as seen from the side that its gauges face."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from matplotlib.collections import EllipseCollection, PolyCollection

from ..arrays import Floats, across, length, unit
from .page import BLUE, GREEN, GREY, RED

_MOST_CELLS = 40_000
_MOST_LABELS = 30


@dataclass(frozen=True, eq=False)
class View:
    """A parallel projection. The rows of `axes` point right, up, and at the viewer."""

    axes: Floats
    length_unit: str

    @classmethod
    def facing(cls, normals: Floats, length_unit: str) -> View:
        """Along the mean of the gauges' `normals`, or the first where they cancel."""
        mean = normals.mean(axis=0)
        towards = unit(mean if length(mean) > 0.3 else normals[0])
        if np.abs(towards).max() > 0.9:
            towards = np.round(towards) * (np.abs(towards) > 0.9)
        right = unit(across(np.eye(3)[int(abs(towards[0]) > 0.7)], towards))
        return cls(np.array([right, np.cross(towards, right), towards]), length_unit)

    def flat(self, points: Floats) -> Floats:
        return points @ self.axes[:2].T

    def frame(self, axes: Any, title: str = "") -> None:
        names = [
            ("-" * int(a.sum() < 0) + "xyz"[np.abs(a).argmax()]) if np.abs(a).max() > 0.999 else ""
            for a in self.axes[:2]
        ]
        axes.set(
            aspect="equal",
            xlabel=f"{names[0]} [{self.length_unit}]",
            ylabel=f"{names[1]} [{self.length_unit}]",
        )
        axes.set_title(title, fontsize=10)
        axes.autoscale_view()

    def cells(
        self,
        axes: Any,
        cells: Floats,
        values: Floats | None = None,
        colours: Any = None,
        **style: Any,
    ) -> Any:
        """Draw facets (n, 4, 3) back to front, coloured by `values` or `colours`."""
        depth = cells.mean(axis=1) @ self.axes[2]
        order = np.argsort(np.round(depth / (1e-4 * np.ptp(cells))), kind="stable")
        if values is not None:
            style |= {"array": values[order], "edgecolors": "face"}
        if colours is not None:
            style["facecolors"] = colours[order]
        outlines: Any = self.flat(cells[order])  # one array is drawn far faster than a list
        return axes.add_collection(PolyCollection(outlines, **style))

    def sites(self, axes: Any, points: Floats, areas: Floats, values: Floats, **style: Any) -> Any:
        """Draw points that each stand for an area, as discs that just cover it."""
        order = np.argsort(points @ self.axes[2], kind="stable")
        sizes = 1.45 * np.sqrt(areas[order])
        discs = EllipseCollection(
            sizes,
            sizes,
            0,
            units="xy",
            offsets=self.flat(points[order]),
            offset_transform=axes.transData,
            array=values[order],
            linewidths=0,
            antialiaseds=False,
            **style,
        )
        axes.update_datalim(self.flat(points))
        return axes.add_collection(discs)

    def gauges(self, axes: Any, geometry: Mapping[str, Any], labels: bool = True) -> None:
        centres, along = self.flat(geometry["positions"]), self.flat(geometry["axes"][:, 0])
        axes.quiver(
            *centres.T,
            *along.T,
            pivot="middle",
            headaxislength=0,
            headlength=0,
            headwidth=1,
            color=RED,
            units="inches",
            scale=6,
            width=0.035,
            zorder=4,
        )
        shown: dict[tuple[float, ...], str] = {}
        for name, centre in zip(geometry["names"], centres.tolist(), strict=True):
            shown.setdefault(tuple(centre), name)  # a rosette gets one label
        for centre, name in shown.items() if labels and len(shown) <= _MOST_LABELS else ():
            axes.annotate(
                name,
                centre,
                xytext=(5, 2),
                textcoords="offset points",
                fontsize=8,
                parse_math=False,
                zorder=5,
            )

    def model(self, axes: Any, geometry: Mapping[str, Any]) -> None:
        """The mesh with its region, search area, supports, loaded nodes and gauges."""
        cells = geometry["cells"]
        colours = np.where(
            geometry["search"], "#fbe3bd", np.where(geometry["region"], "#cfe2f3", "#f2f3f5")
        )
        seen = (
            np.abs(np.cross(cells[:, 2] - cells[:, 0], cells[:, 3] - cells[:, 1]) @ self.axes[2])
            > 0
        )
        seen &= (cells.mean(axis=1) @ self.axes[2]).argsort().argsort() >= len(
            cells
        ) - 4 * _MOST_CELLS
        seen = np.flatnonzero(seen)[np.argsort(geometry["search"][seen], kind="stable")]
        self.cells(
            axes,
            cells[seen],
            colours=colours[seen],
            edgecolors="#b9c0c9",
            linewidths=0.3 * (len(seen) < _MOST_CELLS),
        )
        for key, label, colour, marker in (
            ("masters", "master nodes", BLUE, "."),
            ("supports", "supports", GREY, "^"),
            ("loads", "loaded nodes", GREEN, "."),
        ):
            if len(geometry[key]):
                axes.scatter(
                    *self.flat(geometry[key]).T,
                    s=9,
                    c=colour,
                    marker=marker,
                    linewidths=0,
                    label=label,
                    zorder=3,
                )
        for label, colour, marker in (
            ("region", "#cfe2f3", "s"),
            ("search area", "#fbe3bd", "s"),
            ("gauges", RED, "|"),
        ):
            axes.scatter([], [], c=colour, marker=marker, s=60, label=label)
        self.gauges(axes, geometry)
        axes.legend(loc="upper left", bbox_to_anchor=(1.01, 1), frameon=False)
        self.frame(axes)
