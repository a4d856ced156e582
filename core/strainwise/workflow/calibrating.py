"""Adapt a finished run to healthy readings of the real part."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain, compress
from pathlib import Path

import numpy as np

from ..arrays import Bools, Floats
from ..channels import Pending, States, Windows
from ..channels.health import rosette_name
from ..channels.repeats import JudgedRows, RepeatFilter
from ..detection import Pipeline
from ..detection.comparison import Comparison, GaugeComparison
from ..detection.learning import effects, learn, relearn
from ..errors import InputError, suggest
from ..measurements import Chunk
from ..threads import small_products
from .baseline_checks import (
    check_unchanged,
    check_undamaged,
    check_wiring,
    check_within_reach,
    working_channels,
)
from .calibrations import Calibration, write_calibration
from .new_rows import new_rows, temporary_prints
from .record_store import record_is_damaged
from .stored_monitor import StoredMonitor

_BASELINE_WINDOW = 20  # load states, over which the zeros are taken to stand still
_MOST_BASELINE_WINDOWS = 2000  # more would add little, since the part differs from day to day
_MOST_BASELINE_VALUES = 8_000_000  # from which each of many gauges learns its own error

Reader = Callable[[], Iterable[Chunk]]
"""Reads one file of a baseline from its start."""


@dataclass(frozen=True)
class Calibrated:
    """What a baseline showed.

    Attributes
    ----------
    load_states
        How many it was learnt from.
    misfit, model_error
        Its distance from the model: in tolerances, and as the share of the strain beyond those.
    noise
        The typical gauge's, in microstrain.
    gauges
        Each gauge beside the model.
    effects
        What the response was found to hold beyond proportion to the load, such as "hysteresis".
    left_out
        The pooled gauges that were missing or wrong in most rows.
    record_damaged
        Whether the folder's stored record is damaged, which no calibration changes.
    """

    load_states: int
    misfit: float
    model_error: float
    noise: float
    gauges: tuple[GaugeComparison, ...]
    effects: tuple[str, ...]
    left_out: tuple[str, ...]
    record_damaged: bool = False


def calibrate(
    folder: str | Path,
    *readings: str | Path,
    unit: str | None = None,
    only: str | Sequence[str] = (),
    accept_change: bool = False,
) -> Calibrated:
    """Adapt a run's monitor to healthy readings of the real part, at loads that need not be known.

    They replace any earlier calibration, which `restore_calibration` brings back.

    Parameters
    ----------
    only
        Gauges or rosettes to learn anew, while the others keep their calibration.
    accept_change
        Take readings that the calibration in force calls damaged, as after a repair.
    """
    stored = StoredMonitor.open(folder)
    if not readings:
        raise InputError("Give at least one file of healthy readings.")
    if stored.points and "-" in readings:
        raise InputError("The baseline of pooled gauges is read twice. Give a file, not a pipe.")
    chosen = _chosen(stored, [only] if isinstance(only, str) else only)
    readers = [partial(stored.chunks, file, unit, front_end=stored.front_end) for file in readings]
    in_force = stored.calibration if only else None
    with suppress(InputError):  # one that is damaged, or for another study, judges nothing
        in_force = stored.calibration
    if only and not in_force:
        raise InputError(f"{folder} has no calibration to keep. Calibrate without --only first.")
    names = ", ".join(map(str, readings))
    calibration, result = learn_calibration(stored, readers, names, in_force, chosen, accept_change)
    write_calibration(stored.folder, stored.facts["layout"], calibration)
    return replace(result, record_damaged=record_is_damaged(stored.folder.path))


def learn_calibration(
    stored: StoredMonitor,
    readers: Sequence[Reader],
    name: str,
    in_force: Calibration | None = None,
    only: Bools | None = None,
    accept_change: bool = False,
) -> tuple[Calibration, Calibrated]:
    """As `calibrate`, without storing it. `only` (gauges,) chooses those to learn anew."""
    detector, points = stored.uncalibrated, stored.points
    if points:
        points = points.calibrated(_some_rows(readers, len(stored.gauges)))
        if only is not None and in_force and in_force.points:
            points = in_force.points.relearnt(points, only)
    pipeline = stored.pipeline(Calibration(detector.baseline, points))
    windows = _windows(pipeline, readers)
    names = set(stored.gauges if only is None else compress(stored.gauges, only))
    members = pipeline.front_end.members
    renewed = np.array([only is None or not names.isdisjoint(own) for own in members])
    try:
        with small_products():
            comparison = _checked(stored, windows, renewed, in_force, accept_change)
    except InputError as error:
        raise InputError(f"{name}: {error} The calibration is unchanged.") from None
    if only is not None and in_force:
        working = comparison.working
        baseline = relearn(detector.as_built, in_force.baseline, windows, renewed, working)
    else:
        baseline = learn(detector.as_built, windows, comparison.model_error)
    return Calibration(baseline, points), Calibrated(
        load_states=len(windows.states),
        misfit=comparison.misfit,
        model_error=comparison.model_error,
        noise=float(np.sqrt(np.median(np.diag(baseline.noise)[: detector.gauges]))),
        gauges=tuple(compress(comparison.by_gauge(baseline), renewed)),
        effects=effects(baseline),
        left_out=tuple(compress(points.names, points.dead)) if points else (),
    )


def _checked(
    stored: StoredMonitor,
    windows: Windows,
    renewed: Bools,
    in_force: Calibration | None,
    accept_change: bool,
) -> Comparison:
    """The comparison of a baseline with the model, unless the baseline must be refused."""
    detector = stored.uncalibrated
    comparison = Comparison(
        detector.as_built, windows, working_channels(detector, windows, renewed)
    )
    check_wiring(comparison)
    if in_force:
        failed = check_unchanged(stored.pipeline(in_force), windows, renewed, accept_change)
        if failed.any():
            comparison = replace(comparison, working=comparison.working & ~failed)
    if not accept_change:
        check_within_reach(comparison, renewed)
    if not accept_change and not in_force:
        check_undamaged(detector, comparison)
    return comparison


def _chosen(stored: StoredMonitor, names: Sequence[str]) -> Bools | None:
    """The gauges that have these names, or are the legs of rosettes that have."""
    gauges = np.array([gauge.casefold() for gauge in stored.gauges])
    rosettes = np.array([rosette_name(gauge) for gauge in gauges])
    chosen = np.zeros(len(gauges), dtype=bool)
    for name in names:
        exact = gauges == name.casefold()
        if not (own := exact if exact.any() else rosettes == name.casefold()).any():
            raise InputError(f"--only: there is no gauge '{name}'. {suggest(name, stored.gauges)}")
        chosen |= own
    if 2 * chosen.sum() > len(gauges):
        raise InputError("--only needs at least half of the gauges to stay. Calibrate without it.")
    return chosen if names else None


def _some_rows(readers: Sequence[Reader], gauges: int) -> Floats:
    """An even sample of the rows of all files."""
    rows, stride, seen = np.empty((0, gauges)), 1, 0
    for chunk in chain.from_iterable(read() for read in readers):
        rows = np.vstack([rows, chunk.strains[-seen % stride :: stride]])
        seen += len(chunk.strains)
        while rows.size > _MOST_BASELINE_VALUES:
            rows, stride = rows[::2], 2 * stride
    return rows


def _windows(pipeline: Pipeline, readers: Sequence[Reader]) -> Windows:
    """The windows of all files, each row once. Of very many, an even sample is kept."""
    parts, stride, seen = [], 1, 0
    for windows in _regrouped(_states(pipeline, readers)):
        parts.append(windows.select(np.flatnonzero((seen + np.arange(len(windows))) % stride == 0)))
        seen += len(windows)
        if (count := sum(map(len, parts))) > _MOST_BASELINE_WINDOWS:
            parts, stride = [Windows.join(parts).select(np.arange(0, count, 2))], 2 * stride
    return Windows.join(parts)


def _states(pipeline: Pipeline, readers: Sequence[Reader]) -> Iterator[tuple[States, bool]]:
    """The load states as they come, and whether they end a stretch with one zero."""
    front_end, windower = pipeline.front_end, pipeline.windower
    pending, judged = Pending.start(front_end.no_rows), JudgedRows()
    with temporary_prints() as prints:
        for read in readers:
            for new in new_rows("", read(), RepeatFilter(judged, prints)):
                if not new.stretch.continues:
                    yield windower.step(pending, front_end.no_rows, last=True)[1].states, True
                    pending = Pending.start(front_end.no_rows)
                elif new.stretch.amends:
                    pending = replace(pending, rows=pending.rows[:-1])
                pending, windows, _ = windower.step(pending, new.rows(front_end))
                judged = judged.add(prints, new.prints, new.stretch)
                yield windows.states, False
    yield windower.step(pending, front_end.no_rows, last=True)[1].states, True


def _regrouped(stretches: Iterable[tuple[States, bool]]) -> Iterator[Windows]:
    """Full windows however long they last, so that a baseline of holds shows its changes too."""
    held: list[States] = []
    for new, last in stretches:
        states = States.join([*held, new])
        end = len(states) if last else len(states) // _BASELINE_WINDOW * _BASELINE_WINDOW
        held = [states[end:]]
        yield Windows(states[:end], np.append(np.arange(0, end, _BASELINE_WINDOW), end))
