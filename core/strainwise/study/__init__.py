"""The study file: which model, gauges, loads and damage a run is about."""

from .reading import load_study
from .schema import Study
from .template import study_template

__all__ = ["Study", "load_study", "study_template"]
