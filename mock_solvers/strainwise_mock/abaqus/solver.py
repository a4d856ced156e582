"""The Abaqus driver, with the mock as its command."""

import sys
from collections.abc import Sequence

from strainwise_abaqus.solver import AbaqusSolver


class MockAbaqusSolver(AbaqusSolver):
    """Takes the options of `AbaqusSolver`, but ignores its `command` and `version`."""

    name = "mock-abaqus"

    def command(self) -> Sequence[str]:
        return [sys.executable, "-m", "strainwise_mock.abaqus"]
