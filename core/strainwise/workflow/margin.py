"""The strength margin's part in a run."""

from collections.abc import Sequence
from typing import Any

from ..arrays import Floats
from ..model import LoadCase
from .folder import RunFolder
from .setup import Setup


def margin_stage(setup: Setup, folder: RunFolder) -> dict[str, Any] | None:
    """Build the load estimator, if the study has strengths, and return its figures."""
    return None


def step_margins(setup: Setup, steps: Sequence[LoadCase]) -> Floats | None:
    """The inverse safety factor of each step, if the study has strengths."""
    return None
