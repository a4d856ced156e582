"""Read any logger's file as gauge strains."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime
from itertools import chain
from pathlib import Path

import numpy as np

from ..arrays import Floats
from ..errors import InputError, suggest
from .channels import Channels
from .clocks import Limits, Timed, origin_of, timed_blocks
from .conditioning import Conditioner, celsius_scale
from .formats import open_record
from .record import Record, find_column
from .units import key, lookup

_MAP_IT = 'Under [readings] in the study, channels = {{ "{}" = "..." }} names a gauge\'s column.'


@dataclass(frozen=True, eq=False)
class Chunk:
    """Consecutive readings.

    Attributes
    ----------
    strains
        (rows, gauges) in microstrain; NaN where a reading is missing or a dead-channel code.
    times
        (rows,) in seconds, or None where the file has no clock.
    loads
        (rows, loads) as the file has them, neither converted nor tared; None if none is asked for.
    temperatures
        (rows, temperatures) in °C; None if the settings name none.
    origin
        The date and time at which `times` is 0: in UTC if the file gives a zone, or else naive.
        None where the file has no dates, or leaves open which is the day and which the month.
    """

    strains: Floats
    times: Floats | None
    loads: Floats | None = None
    temperatures: Floats | None = None
    origin: datetime | None = None


@dataclass(frozen=True, eq=False)
class Signals:
    """Channels of any kind as the file has them: `values` (rows, channels) in `units`."""

    values: Floats
    units: tuple[str, ...]
    times: Floats | None


def read_readings(
    source: str | Path,
    gauges: Sequence[str],
    channels: Channels | None = None,
    *,
    follow: bool = False,
    loads: Sequence[str] = (),
) -> Iterator[Chunk]:
    """Stream the strains of `gauges`, in their order, from a logger's file.

    Parameters
    ----------
    source
        CSV, TSV, a workbook, catman text or binary, TDMS, LVM, ODiSI, ENLIGHT or TOA5; "-" is
        standard input.
    channels
        What the file does not say, and the tare and temperature compensation to apply.
    follow
        At the end of a text file, wait for more lines.
    loads
        The columns of measured loads.
    """
    channels = channels or Channels()
    wired = wired_channels(gauges, channels)
    asked = _asked(wired, channels, loads)
    record = open_record(source, [name for name, _ in asked], channels, follow)
    indices = [find_column(record, name, remedy) for name, remedy in asked]
    _refuse_shared(record, list(wired), indices)
    columns = [record.columns[index] for index in indices]
    conditioned, warm = len(wired) + len(channels.compensation), len(channels.temperatures)
    conditioner = Conditioner(record.name, list(wired), columns[:conditioned], channels)
    scales = np.array(
        [celsius_scale(record.name, c, channels) for c in columns[conditioned:][:warm]]
    )
    blocks = _some(record, indices, channels, len(loads), conditioner.limits)
    first = next(blocks)
    origin = origin_of(record, indices, channels, first[1])
    places = [index for index, gauge in enumerate(gauges) if gauge in wired]
    for values, others, times in conditioner.strains(chain([first], blocks)):
        strains = np.full((len(values), len(gauges)), np.nan)
        strains[:, places] = values
        temperatures = others[:, :warm] * scales[:, 0] + scales[:, 1] if warm else None
        yield Chunk(
            strains, times, others[:, warm:].copy() if loads else None, temperatures, origin
        )


def _asked(
    wired: dict[str, str], channels: Channels, loads: Sequence[str]
) -> list[tuple[str, str]]:
    """The columns to read, in the order of their use, each with the remedy for its absence."""
    return [
        *((name, _MAP_IT.format(gauge)) for gauge, name in wired.items()),
        *((c.channel, "Correct the compensation under [readings].") for c in channels.compensation),
        *((name, "Correct temperatures under [readings].") for name in channels.temperatures),
        *((name, "Correct the channel of that [[loads]] entry in the study.") for name in loads),
    ]


def read_signals(
    source: str | Path, names: Sequence[str], channels: Channels | None = None
) -> Signals:
    """Whole channels of any kind, such as a force or a temperature, without conversion."""
    channels = channels or Channels()
    record = open_record(source, names, channels)
    indices = [find_column(record, name, "Correct the name.") for name in names]
    values, times = zip(*_some(record, indices, channels), strict=True)
    return Signals(
        np.concatenate(values),
        tuple(record.columns[index].unit for index in indices),
        None if times[0] is None else np.concatenate(times),
    )


def wired_channels(gauges: Sequence[str], channels: Channels) -> dict[str, str]:
    """The channel of each gauge that has one."""
    for name in channels.channels:
        if key(name) not in map(key, gauges):
            raise InputError(
                f"[readings] channels names the unknown gauge '{name}'. {suggest(name, gauges)} "
                'Each entry reads gauge = "channel".'
            )
    mapped = {gauge: lookup(channels.channels, gauge) for gauge in gauges}
    wired = {gauge: name or gauge for gauge, name in mapped.items() if name != ""}
    if not wired:
        raise InputError("No gauge has a channel. Correct channels under [readings].")
    return wired


def _refuse_shared(record: Record, gauges: list[str], indices: list[int]) -> None:
    owners: dict[int, str] = {}
    for gauge, index in zip(gauges, indices, strict=False):
        if owners.setdefault(index, gauge) != gauge:
            raise InputError(
                f"{record.name}: the gauges '{owners[index]}' and '{gauge}' both read the column "
                f"'{record.columns[index].label}'. Correct channels under [readings]."
            )


def _some(
    record: Record,
    indices: list[int],
    channels: Channels,
    loads: int = 0,
    limits: Limits | None = None,
) -> Iterator[Timed]:
    """The timed blocks, of which there must be one."""
    blocks = timed_blocks(record, indices, channels, loads, limits)
    if (first := next(blocks, None)) is None:
        raise InputError(f"{record.name}: there are no readings below the header. Export it again.")
    yield first
    yield from blocks
