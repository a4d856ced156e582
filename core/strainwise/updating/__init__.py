"""Fit a model's material constants and its load to measured strains."""

from .constants import constants_of, with_constants
from .decks import write_updated_deck
from .fitting import Estimate, Fit, Measured, fit
from .parameters import Parameter, choose_parameters
from .prediction import Predictor, split_load

__all__ = [
    "Estimate",
    "Fit",
    "Measured",
    "Parameter",
    "Predictor",
    "choose_parameters",
    "constants_of",
    "fit",
    "split_load",
    "with_constants",
    "write_updated_deck",
]
