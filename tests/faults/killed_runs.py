"""Repeat a command until it ends by itself. Each attempt finishes one stage, and is killed in the
next as its first file is about to take its name."""

import os
import signal
import sys
from importlib import import_module
from pathlib import Path

from strainwise.cli import main
from strainwise.workflow.folder import RunFolder

for module in ("workflow.running", "learning.classifier", "report.run"):
    import_module(f"strainwise.{module}")  # once for all attempts


def attempt(spared):
    record, replace = RunFolder._record, Path.replace

    def recording(*arguments, **entry):
        nonlocal spared
        spared -= 1
        record(*arguments, **entry)

    def dying(path, target):
        if spared <= 0 and "run.json" not in target.name:
            print("killed", flush=True)
            os.kill(os.getpid(), signal.SIGKILL)
        return replace(path, target)

    RunFolder._record, Path.replace = recording, dying
    try:
        main()
    finally:
        assert "dask" not in sys.modules


for number in range(20):
    if not (child := os.fork()):
        attempt(min(number, 1))
    if (status := os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])) != -signal.SIGKILL:
        sys.exit(status)
