"""The terms by which a real part's response departs from proportion to the load (Eq. 8)."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from ..arrays import Bools, Floats
from ..tuning import TUNING, details

_WILD = 100.0  # times the baseline's highest load; the powers of more would overflow
_MOST_DIRECTIONS = 3  # of load, whose products are terms


@dataclass(frozen=True, eq=False)
class Terms:
    """Functions of the load, of the way it came, and of the temperature.

    Attributes
    ----------
    directions
        (loads, directions): from load amplitudes to the main load, and the next largest.
    limits
        The least and the greatest main load of the baseline.
    reference
        (thermometers,): the baseline's mean temperatures in °C.
    kept
        Which of all the terms that `catalogue` lists are in use.
    """

    directions: Floats
    limits: Floats
    reference: Floats
    kept: Bools

    def __len__(self) -> int:
        return int(self.kept.sum())

    @classmethod
    def none(cls, loads: int) -> Terms:
        return cls(np.empty((loads, 0)), np.zeros(2), np.empty(0), np.empty(0, dtype=bool))

    @classmethod
    def of(
        cls,
        loads: Floats,
        strains: Floats,
        temperatures: Floats,
        directions: int = _MOST_DIRECTIONS,
    ) -> Terms:
        """All terms for a baseline with these `loads` (states, loads) and `temperatures`.

        `strains` (gauges, loads) are the readings per unit of each load. The main load is the
        baseline's own, and reaches one. The others are the envelope's, since a baseline may hardly
        vary them.
        """
        sizes = np.linalg.qr(strains).R
        main = np.linalg.svd(loads @ sizes.T, full_matrices=False)[2][0]
        along = loads @ sizes.T @ main
        peak = along[np.abs(along).argmax()] or 1.0
        others, spread, _ = np.linalg.svd(sizes - np.outer(main, main @ sizes))
        count = min(len(main), directions) - 1
        # Two loads together bend the response by the geometric mean of what each does alone.
        others = others[:, :count] / np.sqrt(spread[:count] * np.linalg.norm(sizes, 2) + 1e-9)
        terms = cls(
            sizes.T @ np.column_stack([main / peak, others]),
            np.array([(along / peak).min(), 1.0]),
            np.nansum(temperatures, axis=0) / np.maximum(np.isfinite(temperatures).sum(axis=0), 1),
            np.empty(0, dtype=bool),
        )
        return replace(terms, kept=np.ones(len(terms.catalogue), dtype=bool))

    @property
    def catalogue(self) -> list[str]:
        """What each of all the terms stands for, in the order of `values`."""
        if not (count := self.directions.shape[1]):
            return []
        return (
            ["curvature"] * (count * (count + 1) // 2 + 1)
            + ["hysteresis"] * (count + 2)
            + ["extrapolation"] * 2
            + ["apparent strain"] * len(self.reference)
            + ["stiffness with temperature"] * len(self.reference)
        )

    @property
    def kinds(self) -> list[str]:
        """The same for the terms in use."""
        return [kind for kind, kept in zip(self.catalogue, self.kept, strict=True) if kept]

    @property
    def curved(self) -> bool:
        """Whether the response is known to depart from proportion to the load."""
        return bool({"curvature", "hysteresis"} & {*self.kinds})

    def values(self, loads: Floats, travel: Floats, temperatures: Floats) -> Floats:
        """The terms (..., terms) for `loads` and their `travel`, both (..., loads)."""
        if not len(self):
            return np.empty((*loads.shape[:-1], 0))
        load, moved = (np.clip(v @ self.directions, -_WILD, _WILD) for v in (loads, travel))
        main, first = load[..., :1], moved[..., :1]
        rows, columns = np.triu_indices(load.shape[-1])
        warmer = np.zeros((*load.shape[:-1], len(self.reference)))
        if temperatures.shape[-1]:
            warmer = np.nan_to_num(temperatures - self.reference)
        parts = [
            load[..., rows] * load[..., columns],
            main * main * main,
            np.clip(details.SHARP * first, -1, 1),
            moved,
            first * np.abs(first),
            np.minimum(main - self.limits[0], 0),
            np.maximum(main - self.limits[1], 0),
            warmer,
            warmer * main,
        ]
        return np.concatenate(parts, axis=-1)[..., self.kept]

    def deviations(self, strains: Floats) -> Floats:
        """(channels, terms): the prior deviation of each coefficient, in microstrain.

        `strains` (channels,) are the sizes of the readings at the baseline's highest load.
        """
        sizes = {
            "curvature": TUNING.curvature * strains,
            "hysteresis": TUNING.hysteresis * strains,
            "extrapolation": TUNING.extrapolation * strains,
            "apparent strain": TUNING.apparent_strain * (strains > 0),
            "stiffness with temperature": TUNING.stiffness_per_kelvin * strains,
        }
        return np.array([sizes[kind] for kind in self.kinds]).reshape(-1, len(strains)).T

    def keeping(self, which: Bools) -> Terms:
        """With only these of the terms in use."""
        kept = self.kept.copy()
        kept[kept] = which
        return replace(self, kept=kept)
