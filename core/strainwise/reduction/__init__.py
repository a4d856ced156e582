"""Submodels, static condensation, and the eigenvectors that span a boundary's motion."""

from .chain import Chain, Reciprocal
from .condensation import Condensed, condense
from .eigenvectors import Eigenfit, fit_eigenvectors, spectrum
from .separate import attach
from .submodel import Submodel, cut, elements_in_box

__all__ = [
    "Chain",
    "Condensed",
    "Eigenfit",
    "Reciprocal",
    "Submodel",
    "attach",
    "condense",
    "cut",
    "elements_in_box",
    "fit_eigenvectors",
    "spectrum",
]
