"""Failures to inject, named in the environment so that they reach the mock's process."""

import os
from dataclasses import dataclass

VARIABLE = "STRAINWISE_MOCK_ANSYS_FAIL"
LICENCE_MESSAGE = " ANSYS LICENSE MANAGER ERROR: Licensed number of users already reached."


@dataclass(frozen=True)
class Failure:
    """``licence`` strikes at the start; ``error``, ``crash`` and ``hang`` strike in a solution.

    As in ``crash:2``, a number lets that many solutions of the process succeed first.
    """

    kind: str = ""
    after: int = 0

    @classmethod
    def from_environment(cls) -> "Failure":
        kind, _, after = os.environ.get(VARIABLE, "").partition(":")
        return cls(kind, int(after or 0))
