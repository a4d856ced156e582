"""What windows of readings say about the part, in a form that adds up (Eq. 4 and 5)."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from scipy.special import chdtri

from ..arrays import Bools, Floats, Ints, dot, unit
from ..channels import States, Windows
from ..sampling import Noise
from ..tuning import TUNING, details
from .basis import PrincipalBasis
from .inverse_cholesky import inverse_cholesky
from .spikes import Mender


@dataclass(frozen=True, eq=False)
class Evidence:
    """Sums over windows, with one leading axis for several such sums.

    They keep every channel, so that they can still be judged without any of them.

    Attributes
    ----------
    products
        (n, columns, columns): those of the changes within each window, which are free of the
        zeros. The columns are the channels, then the baseline's terms.
    changes
        How many independent changes those are.
    mean, mean_noise
        (n, columns) and (n,): the windows' means, and their noise in units of one reading's.
    peak
        (n, channels): the readings at each window's highest load, turned to a positive main load.
    sense
        The sign that this load had.
    load
        The squared load of each state, relative to the envelope's mean square.
    level, coherence
        The same weighted as a regression weighs it; and from 0 to 1, how alike the loads are.
    left_out
        (n, channels): the windows in which a channel did not work, and has its predicted readings.
    spikes, peak_spikes
        The states with a spike, and those among the windows' highest loads.
    spiky
        (n, channels): the spikes of each channel.
    """

    products: Floats
    changes: Floats
    mean: Floats
    mean_noise: Floats
    peak: Floats
    sense: Floats
    load: Floats
    level: Floats
    coherence: Floats
    left_out: Floats
    spikes: Floats
    peak_spikes: Floats
    spiky: Floats
    windows: Floats
    states: Floats

    def __len__(self) -> int:
        return len(self.windows)

    def __getitem__(self, which: Ints | slice) -> Evidence:
        return Evidence(*(array[which] for array in vars(self).values()))

    def __setitem__(self, which: Ints | slice, other: Evidence) -> None:
        for name, array in vars(self).items():
            array[which] = getattr(other, name)

    def total(self) -> Evidence:
        return Evidence(*(array.sum(axis=0, keepdims=True) for array in vars(self).values()))

    def sums(self, starts: Ints) -> Evidence:
        """The sums from each of the `starts` to the next."""
        return Evidence(*(np.add.reduceat(array, starts) for array in vars(self).values()))

    def running(self) -> Evidence:
        """The sums up to each entry."""
        return Evidence(*(array.cumsum(axis=0) for array in vars(self).values()))

    @classmethod
    def join(cls, parts: list[Evidence]) -> Evidence:
        return cls(*map(np.concatenate, zip(*(vars(part).values() for part in parts), strict=True)))


def gather(mender: Mender, windows: Windows, noise: Noise, kept: Bools | None = None) -> Evidence:
    """The evidence of each window, from the channels that work in the basis of `mender`.

    Of the other channels, those that are `kept` hold their own readings, to be judged later.
    """
    basis = mender.basis
    table, filled = windows.table()
    mended = mender.mend(table, filled)
    readings, used = mended.readings, mended.used | ~mended.used.any(axis=1, keepdims=True) & filled
    left_out = ~basis.working if kept is None else ~basis.working & ~kept
    if left_out.any():
        readings = np.where(left_out, mender.predicted(readings, table), readings)
    terms = basis.terms(readings, table.travel, table.temperatures)
    values, loads = np.concatenate([readings, terms], axis=2), readings @ basis.to_loads.T
    whitening, mean_noise = _time_whitening(basis, table, used, windows.sampled, noise)
    constant = whitening @ used[..., None].astype(float)
    changes = whitening @ (values * used[..., None])
    mean = (
        constant.swapaxes(1, 2) @ changes / dot(constant[..., 0], constant[..., 0])[:, None, None]
    )
    changes -= constant * mean
    shares = basis.sizes**2 / np.sum(basis.sizes**2)
    states, squares = used.sum(axis=1), loads**2 @ shares * used
    centre = np.sum(loads * used[..., None], axis=1) / states[:, None]
    varies = squares.sum(axis=1) / states > (1 + TUNING.hold**2) * (centre**2 @ shares)
    changes *= varies[:, None, None]
    freedom = (states - 1.0) * varies
    freedom -= _remove_zero_movements(basis, changes, whitening, used, freedom)
    # A load's weak part grows with the load, and the far loads weigh most in a regression.
    levels = loads**2 @ basis.weak_growth
    leverage = ((loads - centre[:, None]) ** 2 @ basis.weak_growth + 1e-9) * used
    top = np.arange(len(windows)), squares.argmax(axis=1)
    spiked = mended.spiked.any(axis=2) & filled
    sense = np.where(loads[top][:, 0] < 0, -1.0, 1.0)
    return Evidence(
        products=changes.swapaxes(1, 2) @ changes,
        changes=freedom,
        mean=mean[:, 0],
        mean_noise=mean_noise,
        peak=sense[:, None] * readings[top],
        sense=sense,
        load=squares.sum(axis=1),
        level=dot(levels, leverage) / leverage.sum(axis=1),
        coherence=np.where(varies, _coherence(basis, loads, centre, used), 1),
        left_out=np.tile(left_out * 1.0, (len(windows), 1)),
        spikes=np.sum(spiked, axis=1, dtype=float),
        spiky=np.sum(mended.spiked & used[..., None], axis=1, dtype=float),
        peak_spikes=_spiked_at_peak(loads**2 @ shares * filled, spiked, squares[top]),
        windows=np.ones(len(windows)),
        states=states.astype(float),
    )


def _spiked_at_peak(squares: Floats, spiked: Bools, highest_used: Floats) -> Floats:
    """Whether the highest load had a spike, unless the spike is what made it seem so high."""
    top = np.arange(len(squares)), squares.argmax(axis=1)
    return 1.0 * (spiked[top] & (squares[top] < 2 * highest_used))


def _time_whitening(
    basis: PrincipalBasis, table: States, used: Bools, sampled: Bools, noise: Noise
) -> tuple[Floats, Floats]:
    """Matrices (windows, states, states) that make a channel's errors independent in time (Eq. 4),
    and the noise of each window's mean."""
    clock = (table.rows + table.counts / 2) / TUNING.drift_rows
    if noise.drift_time:
        timed = ~np.isnan(table.times).any(axis=1, keepdims=True)
        clock = np.where(timed, table.times / noise.drift_time, clock)
    clock = np.round(clock - clock[:, :1], 9)
    alike = not sampled.any() and used.all() and (clock == clock[0]).all()
    own = slice(1 if alike else None)  # the usual case needs one factorisation for all
    clock, pairs = clock[own], used[own, :, None] & used[own, None]
    drift = (noise.drift / noise.noise) ** 2 * np.exp(-np.abs(clock[..., None] - clock[:, None]))
    scale = TUNING.scan_lag / np.sqrt(np.diag(basis.baseline.noise) * basis.working.sum())
    rates = table.rates[own] * (scale * basis.working) * sampled[own, None, None]
    lag = rates @ rates.swapaxes(1, 2)
    whitening = inverse_cholesky(np.eye(clock.shape[1]) + (drift + lag) * pairs)
    weights = (whitening.swapaxes(1, 2) @ whitening @ used[own, :, None])[..., 0]
    weights /= weights.sum(axis=1, keepdims=True)
    # Noise beyond the stated one is not white, and averages out only from state to state.
    white = np.allclose(np.diag(basis.baseline.noise), noise.noise**2)
    rows = np.minimum(np.sum(table.counts * used if white else used, axis=1), details.MOST_AVERAGED)
    return whitening, 1 / rows + dot(weights, (lag @ weights[..., None])[..., 0])


def _remove_zero_movements(
    basis: PrincipalBasis, changes: Floats, whitening: Floats, used: Bools, freedom: Floats
) -> Floats:
    """Take a creep or a step of the zeros out of the `changes`, in place, where that explains most
    of what the main load does not. Returns how many were taken out of each window."""
    loads, residuals = basis.shape
    components = changes @ basis.components[: loads + residuals].T
    removed, limit = (
        np.zeros(len(changes)),
        chdtri(residuals, TUNING.zero_movement_rate / details.MOVEMENT_SHAPES),
    )
    main = unit(components[..., 0])[..., None]
    left = components[..., loads:] / np.sqrt(1 + basis.weak_loads)
    left -= main * (main.swapaxes(1, 2) @ left)
    excess = np.sum(left**2, axis=(1, 2)) - residuals * (freedom - 1)
    active = np.flatnonzero((excess > limit / 2) & (freedom > loads + details.ZERO_MOVEMENTS))
    if not len(active):
        return removed
    order = np.arange(used.shape[1])
    shapes = np.column_stack([order**0, order, order[:, None] >= order[1:]]) * used[active, :, None]
    shapes = np.broadcast_to(whitening, (len(used), *whitening.shape[1:]))[active] @ shapes
    shapes = _across(shapes[..., 1:], unit(shapes[..., 0])[..., None])
    left, excess, beside = left[active], excess[active], _across(shapes, main[active])
    single = unit(basis.to_residuals.T / np.sqrt(1 + basis.weak_loads))
    for _ in range(details.ZERO_MOVEMENTS):
        lengths = np.sum(beside**2, axis=1) + 1e-6 * np.sum(shapes**2, axis=1) + 1e-12
        patterns = beside.swapaxes(1, 2) @ left
        gains = dot(patterns, patterns) / lengths
        best = np.arange(len(active)), slice(None), gains.argmax(axis=1)
        found = gains.max(axis=1) > np.maximum(limit, excess / 2)
        # One gauge that jumps by itself is left in, to be named.
        alone = np.max((unit(patterns[best[0], best[2]]) @ single.T) ** 2, axis=1)
        found &= (alone < details.ALONE) | (residuals < details.LEAST_ALONE_RESIDUALS)
        shape, rest = (unit(each[best] * found[:, None])[..., None] for each in (shapes, beside))
        changes[active], shapes = _across(changes[active], shape), _across(shapes, shape)
        left, beside = _across(left, rest), _across(beside, rest)
        removed[active] += found
        excess -= gains.max(axis=1) * found
    return removed


def _across(columns: Floats, direction: Floats) -> Floats:
    """`columns` (n, states, k) without their part along the unit `direction` (n, states, 1)."""
    return columns - direction * (direction.swapaxes(1, 2) @ columns)


def _coherence(basis: PrincipalBasis, loads: Floats, centre: Floats, used: Bools) -> Floats:
    """The chance that two of a window's loads have one shape, and so the same weak part.

    The shapes are taken from zero and from the window's mean, since a zero may have moved. The
    square keeps what is nearly sure, and removes what unlike loads reach by chance.
    """
    clear = np.minimum(basis.sizes / (details.CLEAR_LOAD * TUNING.strong_load), 1) * used[..., None]
    chances = []
    for shapes in (loads * clear, (loads - centre[:, None]) * clear):
        weights, directions = dot(shapes, shapes), unit(shapes)
        alike = directions @ directions.swapaxes(1, 2)
        for _ in range(details.ALIKE_POWER.bit_length() - 1):
            alike *= alike
        own = dot(weights, weights)
        pairs = dot(weights, (alike @ weights[..., None])[..., 0]) - own
        chances.append(pairs / (weights.sum(axis=1) ** 2 - own * (1 - 1e-12) + 1e-300))
    return np.maximum(np.clip(np.maximum(*chances), 0, 1) ** 2, TUNING.least_coherence)
