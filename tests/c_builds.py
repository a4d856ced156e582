"""Build and run exported C."""

import io
import shutil
import subprocess

import numpy as np

from conftest import unavailable

FLAGS = ["-std=c99", "-Wall", "-Wextra", "-Werror", "-pedantic", "-O2"]
_FEEDER = r"""
#include <stdio.h>
#include "strainwise_detector.h"
static sw_detector detector;
static void show(const sw_verdict *v)
{
    printf("%lld %d %d %d %.12g %.12g %g %g %g %g\n", v->row, v->state, v->reason, v->faulty_gauge,
           v->evidence, v->threshold, v->diameter, v->location[0], v->location[1], v->location[2]);
}
int main(void)
{
    double time, row[SW_GAUGES];
    sw_verdict verdict;
    sw_detector_start(&detector);
    while (scanf("%lf", &time) == 1) {
        for (int i = 0; i < SW_GAUGES; i++) if (scanf("%lf", row + i) != 1) return 1;
        if (sw_detector_feed(&detector, row, time, &verdict)) show(&verdict);
    }
    while (sw_detector_finish(&detector, &verdict)) show(&verdict);
    return 0;
}
"""
_VERDICT = [
    *((name, int) for name in ("row", "state", "reason", "faulty_gauge")),
    *((name, float) for name in ("evidence", "threshold", "diameter")),
    ("location", float, 3),
]


def call(folder, *command, text=None):
    done = subprocess.run(command, cwd=folder, input=text, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def build(folder):
    """Compile an export, and return what its self-test prints."""
    compiler = shutil.which("cc") or unavailable("no C compiler is installed")
    call(folder, compiler, *FLAGS, "-c", *folder.glob("*.c"))
    call(folder, compiler, *folder.glob("*.o"), "-lm", "-o", "selftest")
    return call(folder, folder / "selftest")


def object_size(path):
    """Bytes of code, constants and variables."""
    return int(call(path.parent, "size", path).splitlines()[1].split()[3])


def feeder(folder):
    """For a built export, a function from rows (time, then gauges) to the detector's verdicts."""
    (folder / "feed.txt").write_text(_FEEDER)
    call(folder, "cc", *FLAGS, "strainwise_detector.o", "-xc", "feed.txt", "-lm", "-o", "feed")

    def feed(rows):
        printed = call(folder, folder / "feed", text=" ".join(map(str, rows.ravel())))
        return np.loadtxt(io.StringIO(printed), dtype=_VERDICT, ndmin=1)

    return feed
