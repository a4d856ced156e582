"""Give each channel its time, and bring channels with several clocks onto one."""

import logging
from collections.abc import Iterator, Mapping, Sequence
from datetime import datetime, timedelta

import numpy as np

from ..arrays import Floats
from ..errors import InputError
from .channels import Channels
from .record import Record, find_column
from .text_table import TextTable
from .units import seconds_per

_log = logging.getLogger(__name__)
Timed = tuple[Floats, Floats | None]
Limits = Mapping[int, tuple[float, float]]
_DEAD_CODES = (1e6, 99999.0, 9999.0, 7999.0)  # with either sign
_BEYOND_ANY_RANGE = 1e30


def timed_blocks(
    record: Record,
    indices: Sequence[int],
    channels: Channels,
    loads: int = 0,
    limits: Limits | None = None,
) -> Iterator[Timed]:
    """Values (rows, indices) with NaN for dead codes, and seconds on the first one's clock.

    The last `loads` columns are loads, of which the usual dead codes are good values. `limits`
    gives, by place in `indices`, the range outside which a value is no reading.
    """
    offered, first_load = _time_columns(record, indices), len(indices) - loads
    own = [None if channels.rate else _clock(record, index, offered, channels) for index in indices]
    own[first_load:] = [own[0] if clock is None else clock for clock in own[first_load:]]
    clocks = [] if own[0] is None else [c for c in dict.fromkeys(own) if c is not None]
    factors = [_seconds_per(record, clock, channels) for clock in clocks]
    if clocks and not factors[0]:
        _log.warning(
            "%s: the time '%s' has no unit and is not used. Give time_unit under [readings].",
            record.name,
            record.columns[clocks[0]].label,
        )
    blocks: Iterator[tuple[Floats, Floats]] = (
        (
            _alive(block[:, : len(indices)], channels.dead_codes, first_load, limits or {}),
            block[:, len(indices) :],
        )
        for block in record.blocks([*indices, *clocks])
    )
    if len(clocks) > 1 and None not in own:
        groups = [np.flatnonzero(np.equal(own, clock)) for clock in clocks]  # type: ignore[arg-type]
        scaled = ((values, times * [f or 1.0 for f in factors]) for values, times in blocks)
        blocks = _aligned(scaled, groups, record.name)
        factors = [factors[0] and 1.0]
    row = 0
    for values, times in blocks:
        if channels.rate:
            yield values, np.arange(row, row + len(values)) / channels.rate
        else:
            yield values, times[:, 0] * factors[0] if clocks and factors[0] else None
        row += len(values)


def origin_of(
    record: Record, indices: Sequence[int], channels: Channels, times: Floats | None
) -> datetime | None:
    """The date and time at which the clock of `timed_blocks` reads 0, from its first `times`."""
    if channels.rate:
        start = next((column.start for column in record.columns if column.start), None)
    else:
        clock = _clock(record, indices[0], _time_columns(record, indices), channels)
        start = None if clock is None else record.columns[clock].start
    if start is None or times is None or np.isnan(times[0]):
        return None
    try:
        return start - timedelta(seconds=times[0])
    except OverflowError:
        return None


def _alive(values: Floats, own_codes: list[float], first_load: int, limits: Limits) -> Floats:
    sizes = np.abs(values)
    dead = np.isin(values, own_codes) | (sizes > _BEYOND_ANY_RANGE)
    dead[:, :first_load] |= np.isin(sizes[:, :first_load], _DEAD_CODES)
    for place, (least, greatest) in limits.items():
        dead[:, place] |= (values[:, place] < least) | (values[:, place] > greatest)
    return np.where(dead, np.nan, values)


def _time_columns(record: Record, indices: Sequence[int]) -> list[int]:
    taken = set(indices)
    return [i for i, column in enumerate(record.columns) if i not in taken and column.is_time]


def _clock(record: Record, index: int, offered: Sequence[int], channels: Channels) -> int | None:
    """The time column of a channel: the nearest `offered` to its left, or else to its right."""
    if channels.time:
        return find_column(record, channels.time, "Correct time under [readings].")
    if not isinstance(record, TextTable) or record.columns[index].clock is not None:
        return record.columns[index].clock
    times = sorted(offered, key=lambda i: (i > index, abs(i - index)))
    return next((i for i in times if _seconds_per(record, i, channels)), next(iter(times), None))


def _seconds_per(record: Record, clock: int, channels: Channels) -> float | None:
    column = record.columns[clock]
    return 1.0 if column.stamped else seconds_per(column.unit or channels.time_unit or "")


def _aligned(
    blocks: Iterator[tuple[Floats, Floats]], groups: list[Floats], name: str
) -> Iterator[tuple[Floats, Floats]]:
    """Interpolate the other groups of channels at the times of the first."""
    held = [np.empty((0, 1 + len(group))) for group in groups]  # time, then the values
    for values, times in blocks:
        if not any(map(len, held[:1])) and (times == times[:, :1]).all():
            held = [np.c_[times[-1:, :1], values[-1:, group]] for group in groups]
            held[0] = held[0][:0]
            yield values, times[:, :1]
            continue
        for k, group in enumerate(groups):
            rows = np.c_[times[:, k], values[:, group]]
            held[k] = np.concatenate([held[k], rows[~np.isnan(rows[:, 0])]])
            if (np.diff(held[k][-len(rows) - 1 :, 0]) < 0).any():
                raise InputError(
                    f"{name}: the channels have different time columns, and one runs backwards. "
                    "Split the file there, or give the time column to use under [readings]."
                )
        running = [part[-1, 0] for k, part in enumerate(held) if k and not np.isnan(times[-1, k])]
        yield from _release(held, groups, min(running, default=np.inf))
    yield from _release(held, groups, np.inf)


def _release(
    held: list[Floats], groups: list[Floats], until: float
) -> Iterator[tuple[Floats, Floats]]:
    """The held rows of the first group up to `until`, which then leave `held`."""
    count = int(np.searchsorted(held[0][:, 0], until, side="right"))
    if not count:
        return
    times = held[0][:count, 0]
    values = np.full((count, sum(map(len, groups))), np.nan)
    values[:, groups[0]], held[0] = held[0][:count, 1:], held[0][count:]
    for k, part in enumerate(held):
        if k and len(part):
            # A slow channel's last value holds for one more of its intervals.
            end = part[-1, 0] + (part[-1, 0] - part[-2, 0] if len(part) > 1 else 0)
            for column, series in zip(groups[k], part[:, 1:].T, strict=True):
                inside = np.interp(times, part[:, 0], series, left=np.nan)
                values[:, column] = np.where(times <= end, inside, np.nan)
            held[k] = part[max(np.searchsorted(part[:, 0], times[-1], side="right") - 2, 0) :]
    yield values, times[:, None]
