"""Repeat a command in copies of the folder `run`. Attempt n works in `run-n`, and is killed at
its n-th change to the disk, until one ends by itself."""

import os
import shutil
import signal
import sys
from importlib import import_module
from itertools import count
from pathlib import Path

from strainwise.cli import main
from strainwise.workflow import monitoring
from strainwise.workflow.record_store import RecordStore

for module in ("workflow.calibrating", "cli.watching"):
    import_module(f"strainwise.{module}")  # once for all attempts
monitoring._SECONDS_BETWEEN_SAVES = 0


def attempt(spared):
    def dying(change):
        def call(*arguments):
            nonlocal spared
            if (spared := spared - 1) < 0:
                os.kill(os.getpid(), signal.SIGKILL)
            return change(*arguments)

        return call

    Path.replace, Path.rename = dying(Path.replace), dying(Path.rename)
    RecordStore.write = dying(RecordStore.write)
    main()


for number in count():
    sys.argv[2] = shutil.copytree("run", f"run-{number}")
    if not (child := os.fork()):
        attempt(number)
    if (status := os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])) != -signal.SIGKILL:
        sys.exit(status)
