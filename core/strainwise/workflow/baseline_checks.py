"""Refuse a baseline that cannot be a healthy part's, and say what is wrong with it."""

from __future__ import annotations

from dataclasses import replace
from itertools import compress

import numpy as np

from ..arrays import Bools, length
from ..channels import Windows
from ..detection import Detector, Pipeline
from ..detection.comparison import Comparison
from ..detection.decision import Cause, confined_fault, explain
from ..errors import InputError
from ..tuning import TUNING

_MOST_SILENT = 0.2  # of a baseline's windows, in which a channel may be silent
_LEVELS = (0.02, 20)  # of the envelope's readings; a wrong unit is off by more
_HIDDEN = (
    "As a baseline they would hide that. If the part is meant to be as it is now, as after a "
    "repair, give --accept-change."
)


def working_channels(detector: Detector, windows: Windows, needed: Bools) -> Bools:
    """The channels that work in a baseline, among which must be the `needed` ones."""
    if np.isnan(windows.states.readings).all():
        raise InputError("It holds no readings. Give a record of the healthy part under load.")
    _check_load_levels(detector, windows)
    silent = detector.silent(windows).mean(axis=0) > _MOST_SILENT
    if (silent & needed).any():
        raise InputError(
            f"{', '.join(compress(detector.response.names, silent & needed))}: missing, stuck, "
            "saturated or in a wrong unit in the baseline. Repair it, or take it out of the study."
        )
    if not detector.without(np.flatnonzero(silent)).has_enough_gauges:
        raise InputError("Too few gauges work in it. Repair them.")
    return ~silent


def _check_load_levels(detector: Detector, windows: Windows) -> None:
    """A measured load that is far too large would make sound gauges seem stuck."""
    response, loads = detector.response, slice(detector.gauges, None)
    sizes = np.sqrt(np.mean(np.nan_to_num(windows.states.readings[:, loads]) ** 2, axis=0))
    usual = length(response.modes[loads])
    for name, size, expected in zip(response.names[loads], sizes, usual, strict=True):
        if size > _LEVELS[1] * expected > 0:
            raise InputError(
                f"The load {name} is about {size / expected:,.0f} times those of its range. "
                "Correct the scale of that [[loads]] entry."
            )


def check_wiring(comparison: Comparison) -> None:
    """Name channels that are swapped, inverted or in a wrong unit."""
    if (mistake := comparison.mistake) and mistake.wiring:
        raise InputError(
            f"The baseline fits only if {mistake.text}. Correct the wiring, the file or [readings]."
        )
    if not _LEVELS[0] < comparison.level < _LEVELS[1]:
        raise InputError(
            f"The baseline's readings are {comparison.level:.2g} times those of the study's loads. "
            "Check their units, and record it under load."
        )


def check_within_reach(comparison: Comparison, renewed: Bools) -> None:
    """Refuse a part, or one of the `renewed` channels, that is too unlike the model."""
    mistake, names = comparison.mistake, comparison.as_built.response.names
    if mistake and (np.diag(mistake.mixing) != 1)[renewed].any():
        worst = mistake.text
    elif comparison.model_error > TUNING.worst_model and renewed.all():
        worst = names[comparison.suspects[0]]
    else:
        return
    raise InputError(
        f"The baseline lies {comparison.misfit:.1f} tolerances from the model, most of all at "
        f"{worst}. Check that channel's scale and place, and the model and its loads. The part may "
        "also be damaged already. If it really is that far off, give --accept-change."
    )


def check_undamaged(detector: Detector, comparison: Comparison) -> None:
    """Refuse a first baseline in which a listed damage fits far better than a model that is off."""
    figures = detector.figures(comparison.evidence)
    if not figures.factor[0] > np.log(TUNING.mistake_odds):
        return
    explanation = explain(detector, figures)
    lead = explanation.log_odds - explanation.odds[Cause.MODEL]
    if explanation.cause is Cause.DAMAGE and lead > np.log(TUNING.mistake_odds):
        place = ", ".join(f"{value:.6g}" for value in explanation.located.location.round(3))
        fault, rival = confined_fault(detector, figures), ""
        if fault and explanation.gauge_lead(fault) > -1:
            gauges = ", ".join(detector.response.names[channel] for channel in fault.channels)
            rival = f", unless the scale or the place of {gauges} is wrong"
        raise InputError(
            "In these readings the part seems damaged already, with a diameter of "
            f"{explanation.located.diameter:.3g} near ({place}){rival}. {_HIDDEN}"
        )


def check_unchanged(pipeline: Pipeline, windows: Windows, renewed: Bools, accept: bool) -> Bools:
    """Refuse a baseline that the calibration in force calls damaged. Returns the failed channels.

    Where only some channels are `renewed`, the others alone are judged.
    """
    state = pipeline.start()
    if not renewed.all():
        state = replace(state, test=replace(state.test, suspects=renewed.astype(int)))
    state, _ = pipeline.judge_all(state, windows)
    if state.test.damaged and not accept:
        raise InputError(
            "By the calibration in force the part is damaged in these readings, most of all at "
            f"{', '.join(list(state.test.verdict.residuals)[:3])}. {_HIDDEN}"
        )
    return ~renewed & (state.named | (state.test.suspects > 0))
