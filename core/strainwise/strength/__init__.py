"""How close a model is to failure, ply by ply."""

from .criteria import PAPER_CRITERIA, Criteria
from .footprint import footprints, with_footprints
from .laminate import LaminateConstants, laminate_constants
from .points import Place, Points, Rules
from .survey import Margins, Sums, Survey

__all__ = [
    "PAPER_CRITERIA",
    "Criteria",
    "LaminateConstants",
    "Margins",
    "Place",
    "Points",
    "Rules",
    "Sums",
    "Survey",
    "footprints",
    "laminate_constants",
    "with_footprints",
]
