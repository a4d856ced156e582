"""Check that a baseline can be a healthy part's, and name what is wrong with it if not."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import combinations

import numpy as np
from scipy.special import chdtri

from ..arrays import Floats
from ..errors import InputError
from .detector import Detector
from .faults import predictor, silent_gauges
from .windows import States, Windows

_WIDER = 1.5  # times the tolerances: parts that are this far off still pass
_RATE = 1e-4
_SUSPECTS = 12
_UNITS = {1e3: "mm/m", 1e4: "percent", 1e6: "m/m", 1e-3: "nm/m"}


@dataclass(frozen=True)
class BaselineCheck:
    """The complete `windows`, their root-mean-square `misfit` in tolerances, and their `noise`.

    Of pooled gauges, those `left_out` were missing or wrong in most rows.
    """

    windows: Windows
    misfit: float
    noise: float
    left_out: tuple[str, ...] = ()


def check_baseline(detector: Detector, baseline: Windows) -> BaselineCheck:
    """Raise `InputError` unless the windows fit a healthy part within the tolerances."""
    names, noise = detector.response.names, detector.settings.noise
    silent = silent_gauges(baseline, predictor(detector.response, noise), noise).mean(axis=0) > 0.2
    if silent.any():
        listed = ", ".join(name for name, bad in zip(names, silent, strict=True) if bad)
        raise InputError(
            f"{listed}: missing, stuck or saturated in the baseline. Repair it, or take it "
            "out of the study."
        )
    whole = ~np.logical_or.reduceat(
        np.isnan(baseline.states.readings).any(axis=1), baseline.bounds[:-1]
    )
    if not whole.any():
        raise InputError("Every window of the baseline misses readings. Record one without gaps.")
    baseline = baseline.select(np.flatnonzero(whole))
    misfit, limit = _misfit(detector, baseline), _WIDER**2 * chdtri(len(detector.prior.mean), _RATE)
    level = _level(detector, baseline)
    if misfit > limit or not 0.02 < level < 20:
        raise InputError(_diagnosis(detector, baseline, misfit, limit))
    total = detector.gather(baseline).total()
    measured = (
        noise.noise * np.sqrt(total.scatter[0] / total.freedom[0])
        if total.freedom[0]
        else noise.noise
    )
    return BaselineCheck(
        baseline, float(np.sqrt(misfit / len(detector.prior.mean))), float(measured)
    )


def _misfit(detector: Detector, baseline: Windows) -> float:
    return float(detector.prior.whiten(detector.gather(baseline).total()).misfit[0])


def _level(detector: Detector, baseline: Windows) -> float:
    """The size of the readings over that of the envelope's."""
    return float(
        np.sqrt(np.mean(np.sum(baseline.states.readings**2, axis=1)))
        / np.linalg.norm(detector.response.modes)
    )


def _diagnosis(detector: Detector, baseline: Windows, misfit: float, limit: float) -> str:
    baseline = baseline.select(np.arange(len(baseline))[:: max(len(baseline) // 20, 1)])
    trials = [
        (_misfit(detector, _mixed(baseline, mix)), mix, text)
        for text, mix in _mistakes(detector, baseline)
    ]
    fitting = [
        (score, text)
        for score, mix, text in trials
        if score <= limit and 0.02 < _level(detector, _mixed(baseline, mix)) < 20
    ]
    if fitting and misfit > limit:
        return (
            f"The baseline fits only if {min(fitting)[1]}. Correct the wiring, the file "
            "or [readings]."
        )
    if not 0.02 < (level := _level(detector, baseline)) < 20:
        return (
            f"The baseline's readings are {level:.2g} times those of the study's loads. "
            "Check their "
            "units, and record it under load."
        )
    worst = detector.response.names[_suspects(detector, baseline)[0]]
    return (
        f"The baseline lies {np.sqrt(misfit / len(detector.prior.mean)):.1f} tolerances "
        "from the model, "
        f"most of all at {worst}. The part may be damaged already, a gauge misplaced, or "
        "the model or "
        "its loads wrong. Mend that, or widen [tolerances] if the part really is that far off."
    )


def _suspects(detector: Detector, baseline: Windows) -> list[int]:
    """The gauges by how badly the others predict them."""
    readings = baseline.states.readings
    misses = readings - readings @ predictor(detector.response, detector.settings.noise)
    return np.argsort(-np.sum(misses**2, axis=0)).tolist()


def _mistakes(detector: Detector, baseline: Windows) -> Iterator[tuple[str, Floats]]:
    """Common mistakes, each with the matrix that undoes it."""
    names = detector.response.names
    identity, suspects = np.eye(len(names)), sorted(_suspects(detector, baseline)[:_SUSPECTS])
    for gauge in suspects:
        for factor, text in [
            (-1.0, "inverted"),
            *((f, f"in {unit}") for f, unit in _UNITS.items()),
        ]:
            yield (
                f"{names[gauge]} is {text}" + ", a wrong unit" * (factor > 0),
                identity + (factor - 1) * np.diag(identity[gauge]),
            )
    for first, second in combinations(suspects, 2):
        swap = identity.copy()
        swap[[first, second]] = swap[[second, first]]
        yield f"{names[first]} and {names[second]} are swapped", swap
        yield (
            f"{names[first]} and {names[second]} are inverted",
            identity - 2 * np.diag(identity[first] + identity[second]),
        )


def _mixed(baseline: Windows, mix: Floats) -> Windows:
    states: States = replace(baseline.states, readings=baseline.states.readings @ mix)
    return Windows(states, baseline.bounds)
