"""Catch studies that are well formed, but surely not what was meant."""

import logging
import re

from ..errors import InputError
from ..study.units import USUAL_UNITS, likely_units
from .setup import Setup

_log = logging.getLogger(__name__)


def check_scale(setup: Setup) -> None:
    """Refuse lengths that are out of all proportion to the model, and warn of unlikely units."""
    table, extent = setup.study.model, setup.model.extent
    likely = likely_units(setup.model)
    usual = _words(table.units) in map(_words, USUAL_UNITS)
    if usual and likely and _words(table.units) not in map(_words, likely):
        _log.warning(
            "%s: [model] units: the moduli suggest %s, not %s.", setup.path, likely[0], table.units
        )
    for key, value, most in (
        ("[damage] diameter", setup.diameters[1], extent),
        ("[tolerances] position", setup.tolerances.position, extent / 20),
    ):
        if value > most:
            raise InputError(
                f"{setup.path}: {key}: {value:g} {table.length_unit} is too large for a model that "
                f"is {extent:.3g} across. Give it in the model's units, and check [model] units."
            )


def warn_of_weakness(setup: Setup) -> None:
    """Say what will leave most verdicts undecided."""
    if not setup.envelope:
        _log.warning(
            "%s: without [[loads]], only large damage shows, and only under loads like the "
            "objective step. List the loads that the part meets.",
            setup.path,
        )


def _words(units: str) -> set[str]:
    return set(re.findall("[a-z]+", units.lower()))
