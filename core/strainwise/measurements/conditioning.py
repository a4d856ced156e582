"""From a logger's values to mechanical strain: units, Bragg wavelengths, tare and temperature."""

import logging
from collections.abc import Iterator, Sequence
from itertools import chain

import numpy as np
from numpy.polynomial.polynomial import polyval

from ..arrays import Floats
from ..errors import InputError, suggest
from .channels import Channels, Compensation
from .clocks import Timed
from .record import Column
from .units import (
    STRAIN_UNITS,
    WAVELENGTHS,
    celsius_from,
    key,
    lookup,
    microstrain_per,
    nanometres_per,
)

_log = logging.getLogger(__name__)
_LONGEST_TARE = 10_000_000  # rows, which are held until the window ends


def celsius_scale(source: str, column: Column, channels: Channels) -> tuple[float, float]:
    """The factor and the offset that turn a thermometer's column into °C."""
    if not (
        scale := celsius_from(lookup(channels.units, column.name, column.label) or column.unit)
    ):
        raise InputError(
            f"{source}: the temperature column '{column.label}' is not in °C, °F or K. "
            f"Write its unit in the header, as in '{column.name} [°C]', or give "
            f'units = {{ "{column.name}" = "°C" }} under [readings].'
        )
    return scale


class Conditioner:
    """Turns the values of `columns` into microstrain.

    The columns are those of the `gauges`, then one for each compensation of `channels`.
    """

    def __init__(
        self, source: str, gauges: Sequence[str], columns: Sequence[Column], channels: Channels
    ) -> None:
        self._source, self._gauges, self._channels = source, list(gauges), channels
        self._columns = columns
        self._names = [*gauges, *(entry.channel for entry in channels.compensation)]
        thermometers = [False] * len(gauges) + [bool(c.temperature) for c in channels.compensation]
        scales = [
            self._thermometer(column) if thermometer else self._strain(name, column)
            for name, column, thermometer in zip(self._names, columns, thermometers, strict=True)
        ]
        # Each channel is factor * (value - zero); a Bragg grating's factor is per relative change.
        self._factor, self._zero, bragg = np.array(scales).T
        self._bragg, self._thermometers = bragg > 0, np.array(thermometers)

    @property
    def limits(self) -> dict[int, tuple[float, float]]:
        """For each column of wavelengths, the least and the greatest value that can be one."""
        limits = {}
        for index in map(int, np.flatnonzero(self._bragg)):
            nanometres = nanometres_per(self._unit(self._names[index], self._columns[index])) or 1
            limits[index] = WAVELENGTHS[0] / nanometres, WAVELENGTHS[1] / nanometres
        return limits

    def _unit(self, name: str, column: Column) -> str:
        settings = self._channels
        return lookup(settings.units, name, column.name) or column.unit or settings.unit or ""

    def _strain(self, name: str, column: Column) -> tuple[float, float, bool]:
        settings = self._channels
        unit = self._unit(name, column)
        if not unit:
            raise InputError(
                f"{self._source}: column '{column.label}' has no unit. Write it in the header, as "
                f"in '{column.name} [µm/m]', or give unit = \"µm/m\" ({STRAIN_UNITS}) under "
                "[readings] in the study, or as --unit."
            )
        if factor := microstrain_per(unit):
            return factor, 0.0, False
        if not (nanometres := nanometres_per(unit)):
            raise InputError(
                f"{self._source}: column '{column.label}' is in '{unit}', which is not a strain "
                f"({STRAIN_UNITS}) or a wavelength (nm). Export it as strain; or if the unit is "
                f'wrong, give units = {{ "{name}" = "µm/m" }} under [readings] in the study.'
            )
        given = settings.bragg_factor
        bragg = lookup(given, name, column.name) if isinstance(given, dict) else given
        unstrained = lookup(settings.wavelengths, name, column.name)
        if not bragg or not (unstrained or settings.tare or settings.tare_rows):
            raise InputError(
                f"{self._source}: column '{column.label}' is a wavelength. Under [readings] in the "
                "study give its bragg_factor (about 0.78), and either a tare window or its "
                f'unstrained wavelength, as in wavelengths = {{ "{name}" = 1550.0 }}.'
            )
        return 1e6 / bragg, (unstrained or np.nan) / nanometres, True

    def _thermometer(self, column: Column) -> tuple[float, float, bool]:
        scale = celsius_scale(self._source, column, self._channels)
        return scale[0], -scale[1] / scale[0], False

    def strains(self, blocks: Iterator[Timed]) -> Iterator[tuple[Floats, Floats, Floats | None]]:
        """For each block: microstrain (rows, gauges), any further columns as they are, and times.

        The first waits for the tare window's end.
        """
        tare = None
        if self._channels.tare or self._channels.tare_rows:
            tare, blocks = self._tare(blocks)
        zero = self._zero if tare is None else np.where(self._thermometers, self._zero, tare)
        factor = self._factor / np.where(self._bragg, zero, 1.0)
        at_tare = factor * ((zero if tare is None else tare) - zero)
        count, width = len(self._gauges), len(self._names)
        targets = [self._targets(entry) for entry in self._channels.compensation]
        for values, times in blocks:
            scaled = factor * (values[:, :width] - zero)
            strains = scaled[:, :count]
            for k, entry in enumerate(self._channels.compensation):
                level = None if tare is None else at_tare[count + k]
                strains[:, targets[k]] -= _apparent(entry, scaled[:, count + k], level)[:, None]
            yield strains, values[:, width:], times

    def _targets(self, entry: Compensation) -> list[int]:
        known = [key(gauge) for gauge in self._gauges]
        for name in entry.gauges:
            if key(name) not in known:
                raise InputError(
                    f"[readings] compensation names the unknown gauge '{name}'. "
                    + suggest(name, self._gauges)
                )
        return [known.index(key(name)) for name in entry.gauges or self._gauges]

    def _tare(self, blocks: Iterator[Timed]) -> tuple[Floats, Iterator[Timed]]:
        """Each channel's mean in the tare window, and the blocks from their start again."""
        start, end = self._channels.tare or self._channels.tare_rows or (0, 0)
        held, inside, row, origin = [], [], 0, np.nan
        for values, times in blocks:
            held.append((values, times))
            place = np.arange(row, row + len(values), dtype=float)
            if self._channels.tare:
                if times is None:
                    raise InputError(
                        f"{self._source}: the tare window is in seconds, but there is no time "
                        "column with a unit. Give time_unit, rate or tare_rows under [readings]."
                    )
                origin = np.fmin.reduce(times) if np.isnan(origin) else origin
                place = times - origin
            over = np.logical_or.accumulate(place >= end)
            inside.append(values[(place >= start) & ~over, : len(self._names)])
            row += len(values)
            if over.any() or row > _LONGEST_TARE:
                break
        else:
            over = np.array([self._channels.tare_rows is not None and row == end])
        window = np.concatenate(inside) if inside else np.empty(0)
        if not over.any() or not len(window):
            raise InputError(
                f"{self._source}: the tare window from {start:g} to {end:g} holds no row, or does "
                f"not end within the {row} rows read. Correct it under [readings] in the study."
            )
        return self._mean(window), chain(held, blocks)

    def _mean(self, window: Floats) -> Floats:
        counts = (~np.isnan(window)).sum(axis=0)
        for index in np.flatnonzero(counts == 0):
            _log.warning(
                "%s: '%s' has no reading in the tare window, so it counts as dead.",
                self._source,
                self._names[index],
            )
        return np.nansum(window, axis=0) / np.where(counts, counts, np.nan)


def _apparent(entry: Compensation, signal: Floats, at_tare: float | None) -> Floats:
    """The apparent strain for a dummy's microstrain or a thermometer's °C; zero at the tare."""
    if entry.coefficient is None:
        return signal
    terms = np.append(0.0, entry.coefficient)
    reference = at_tare if entry.reference is None else entry.reference
    assert reference is not None
    return polyval(signal - reference, terms) - (
        0.0 if at_tare is None else polyval(at_tare - reference, terms)
    )
