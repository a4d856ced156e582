"""Find what .ci/setup-abaqus installs."""

import os
import sys
from pathlib import Path

from conftest import unavailable

VERSIONS = ["2.7", "3.10"]


def _tool(*parts):
    root = os.environ.get("STRAINWISE_ABAQUS_TOOLS") or Path(sys.prefix, "abaqus-tools")
    path = Path(root, *parts)
    return path if path.exists() else unavailable(f"{path} is missing: run .ci/setup-abaqus")


def abaqus_python(version):
    """The interpreter of one of `VERSIONS`, with NumPy and pytest."""
    return _tool(version, "bin", "python")


def abqpy_stubs():
    """The folder that holds the source of the abqpy stubs."""
    return _tool("abqpy")
