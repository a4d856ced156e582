"""Time a call, or a whole process with its peak memory."""

import os
import subprocess
import sys
import time
from dataclasses import dataclass

STRAINWISE = [sys.executable, "-m", "strainwise"]
# A child's peak memory starts at its parent's, so a bare interpreter stands between us and it.
_STARTER = """
import os, subprocess, sys, time
start = time.perf_counter()
child = subprocess.Popen(sys.argv[1:], stdout=open("printed.txt", "w"))
_, status, usage = os.wait4(child.pid, 0)
print(time.perf_counter() - start, usage.ru_maxrss / 2**20)
sys.exit(status != 0)
"""


@dataclass(frozen=True, order=True)
class Usage:
    seconds: float
    gigabytes: float
    printed: str


def best(action, repeats=3):
    """The shortest time of a call, and its result."""
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        result = action()
        times.append(time.perf_counter() - start)
    return min(times), result


def process(command, folder):
    """Run a command on all cores."""
    done = subprocess.run(
        [sys.executable, "-S", "-c", _STARTER, *map(str, command)],
        cwd=folder,
        env=os.environ | {"OMP_NUM_THREADS": str(os.cpu_count())},
        capture_output=True,
        text=True,
    )
    if done.returncode:
        raise RuntimeError(f"{command} failed:\n{done.stderr}")
    printed = folder / "printed.txt"
    with printed.open() as file:
        return Usage(*map(float, done.stdout.split()), file.read(1000))


def python(code, folder):
    return process([sys.executable, "-c", code], folder)


def show(title, ours, name, theirs):
    print(f"{title}: {ours:.3g} s; {name}: {theirs:.3g} s; ratio {theirs / ours:.3g}", flush=True)
