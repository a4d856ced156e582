"""Replace the spikes and the empty cells of a window by what its other readings imply (Eq. 3)."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..arrays import Bools, Floats, groups
from ..channels import States
from ..tuning import TUNING, details
from .basis import PrincipalBasis


@dataclass(frozen=True, eq=False)
class Mended:
    """A table of windows without spikes or gaps.

    Attributes
    ----------
    readings
        (windows, states, channels).
    used
        (windows, states): false for a state that is empty, or wrong in many channels.
    spiked
        (windows, states, channels): where a spike was found.
    """

    readings: Floats
    used: Bools
    spiked: Bools


@dataclass(frozen=True, eq=False)
class Mender:
    """Compares each working channel with what the others predict.

    A lasting change follows the load through the window, and stays. A spike does not.
    """

    basis: PrincipalBasis

    @cached_property
    def _precision(self) -> Floats:
        """(channels, channels): the inverse covariance of healthy readings; zero for the others."""
        baseline, working = self.basis.baseline, np.ix_(self.basis.working, self.basis.working)
        precision = np.zeros_like(baseline.noise)
        precision[working] = np.linalg.inv(
            (baseline.modes @ baseline.modes.T + baseline.noise)[working]
        )
        return precision

    def mend(self, table: States, filled: Bools) -> Mended:
        """Mend a `table` of windows, whose places (windows, states) are `filled` or not."""
        working, absent = self.basis.working, np.isnan(table.readings)
        unknown = absent & working
        used = filled & (2 * unknown.sum(axis=2) < working.sum())
        few = used.sum(axis=1, keepdims=True) < TUNING.least_spike_states
        lasting = table.counts.max(axis=1, keepdims=True) > details.FAR_LONGER * details.BRIEF_ROWS
        used &= ~(few & lasting & (table.counts <= details.BRIEF_ROWS))
        unknown &= used[..., None]
        readings = np.where(absent, 0, table.readings)
        self._shift(readings, unknown, readings @ self._precision)
        departures = self._departures(readings, table)
        scaled = (departures - _mean(departures, used)) * self._scales * used[..., None]
        doubtful = unknown.any(axis=(1, 2)) | (np.abs(scaled).max(axis=(1, 2)) > TUNING.spike - 1)
        spiked = np.zeros_like(unknown)
        if len(which := np.flatnonzero(doubtful & used.any(axis=1))):
            readings[which], used[which], spiked[which] = self._robustly(
                readings[which], table[which], unknown[which], used[which]
            )
        if (absent := absent & ~working).any():
            readings = np.where(absent, self.predicted(readings, table), readings)
        return Mended(readings, used, spiked)

    def predicted(self, readings: Floats, table: States) -> Floats:
        """What all channels of a healthy part read under the loads that the working ones show."""
        basis = self.basis
        beyond = self._beyond(readings, table)
        return (readings - beyond) @ basis.to_loads.T @ basis.load_readings.T + beyond

    @cached_property
    def _scales(self) -> Floats:
        """From departures to their standard deviations."""
        return self.basis.working / np.sqrt(np.diag(self._precision) + 1e-300)

    def _beyond(self, readings: Floats, table: States) -> Floats:
        terms = self.basis.terms(readings, table.travel, table.temperatures)
        return terms @ self.basis.baseline.coefficients.T

    def _departures(self, readings: Floats, table: States) -> Floats:
        return (readings - self._beyond(readings, table)) @ self._precision

    def _robustly(
        self, readings: Floats, table: States, unknown: Bools, used: Bools
    ) -> tuple[Floats, Bools, Bools]:
        """Fit each channel's departure to the main load, and replace the worst cell of a state."""
        spikes, departures = np.zeros_like(unknown), self._departures(readings, table)
        sizes = np.abs(departures - _median(departures, used)) * self._scales
        weights = _weights(_scores(sizes, used), used)
        enough = used.sum(axis=1) >= TUNING.least_spike_states
        most = max(details.LEAST_SPIKES, self.basis.working.sum() // details.GAUGES_PER_SPIKE)
        active = np.arange(len(readings))
        for turn in range(details.MENDING_ROUNDS):
            own, kept, seeking = readings[active], used[active], turn >= details.FITTING_ROUNDS
            departures = self._departures(own, table[active])
            misses = departures - _line(own @ self.basis.to_loads[0], departures, weights[active])
            sizes = np.abs(misses) * self._scales * kept[..., None]
            scores = _scores(sizes, kept)
            replaced = unknown[active] | spikes[active]
            weights[active] = _weights(scores, kept)
            wrong = (scores > TUNING.spike) & ~replaced & enough[active, None, None] & seeking
            wrong &= sizes == np.max(sizes * wrong, axis=2, keepdims=True)
            spikes[active] |= wrong
            self._shift(own, replaced | wrong, misses)
            readings[active] = own
            used[active] &= spikes[active].sum(axis=2) <= most
            moving = wrong.any(axis=(1, 2)) | (
                np.max(sizes * replaced, axis=(1, 2)) > details.SETTLED
            )
            if seeking and not len(active := active[moving]):
                break
        left = np.zeros_like(used)
        left[active] = wrong[moving].any(axis=2)
        return readings, used & ~left, spikes

    def _shift(self, readings: Floats, cells: Bools, misses: Floats) -> None:
        """Move the `cells` of `readings`, in place, so that their `misses` vanish."""
        windows, states = np.nonzero(cells.any(axis=2))
        for alike in groups(cells[windows, states].sum(axis=1)):
            window, state = windows[alike, None], states[alike, None]
            channels = np.nonzero(cells[window[:, 0], state[:, 0]])[1].reshape(len(alike), -1)
            blocks = self._precision[channels[:, :, None], channels[:, None]]
            steps = np.linalg.solve(blocks, misses[window, state, channels][..., None])
            readings[window, state, channels] -= steps[..., 0]


def _scores(sizes: Floats, used: Bools) -> Floats:
    """The `sizes` (windows, states, channels) over each channel's usual one, or the noise."""
    return sizes / np.maximum(details.MEDIAN_TO_DEVIATION * _median(sizes, used), 1)


def _weights(scores: Floats, used: Bools) -> Floats:
    """A state counts half where its worst channel is half way to a spike."""
    return used / (1 + (2 * scores.max(axis=2) / TUNING.spike) ** 4)


def _mean(values: Floats, weights: Floats) -> Floats:
    """(windows, 1, columns) of `values` (windows, states, columns)."""
    return weights[:, None] @ values / np.maximum(weights.sum(axis=1), 1e-300)[:, None, None]


def _line(load: Floats, values: Floats, weights: Floats) -> Floats:
    """The weighted straight-line fit of `values` to the `load` (windows, states)."""
    load = load[..., None] - _mean(load[..., None], weights)
    least = (TUNING.hold / 2) ** 2  # a hold has no slope
    slopes = _mean(load * values, weights) / np.maximum(_mean(load * load, weights), least)
    return _mean(values, weights) + load * slopes


def _median(values: Floats, used: Bools) -> Floats:
    ordered = np.sort(np.where(used[..., None], values, 1e300), axis=1)
    return np.take_along_axis(ordered, ((used.sum(axis=1) - 1) // 2)[:, None, None], axis=1)
