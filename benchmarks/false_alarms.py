"""False alarms of windows and of whole records, on simulated healthy parts.

    python benchmarks/false_alarms.py STUDY [--imperfection all] [--history NAME] [--specimens 100]

Each specimen has its own as-built errors, rig and baseline, and ten records. Of a hundred
specimens' records, four have a million rows.
"""

import argparse
import tempfile
from collections import Counter

import numpy as np
from scipy.stats import binomtest

import strainwise
from strainwise.detection import Monitor
from strainwise.measurements import Chunk
from strainwise.workflow.calibrating import learn_calibration
from strainwise.workflow.specimens import Specimen
from strainwise.workflow.stored_monitor import StoredMonitor

RECORDS = 10
BASELINE_ROWS = {"varied": 400, "constant": 400, "sine": 4000, "holds": 20_000}


def lengths(specimen):
    longest = 1_000_000 if specimen % 25 == 24 else 100_000 if specimen % 3 == 0 else 20_000
    return [2000] * (RECORDS - 2) + [20_000, longest]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("study")
    parser.add_argument("--imperfection", action="append", default=[])
    parser.add_argument("--history", action="append")
    parser.add_argument("--baseline", help="Its history; by default that of the records.")
    parser.add_argument("--specimens", type=int, default=100)
    parser.add_argument("--folder", default=tempfile.mkdtemp())
    given = parser.parse_args()
    strainwise.run(given.study, given.folder)
    setup, stored = strainwise.prepare(given.study), StoredMonitor.open(given.folder)
    for history in given.history or ["varied", "constant", "holds"]:
        windows, records, taught = Counter(), Counter(), given.baseline or history
        for number in range(given.specimens):
            rng = np.random.default_rng([7, number])
            part = Specimen.as_built(setup, rng)
            rig = part.rig(given.imperfection, rng)
            first = part.measure(rig, part.healthy, BASELINE_ROWS[taught], rng, taught)
            readers = [lambda first=first: [Chunk(first.strains, first.times)]]
            try:
                pipeline = stored.pipeline(learn_calibration(stored, readers, "Baseline")[0])
            except strainwise.InputError as error:
                print(f"Specimen {number}: {error}")
                continue
            for rows in lengths(number):
                record = part.measure(rig, part.healthy, rows, rng, history)
                verdicts = list(Monitor(pipeline).watch([(record.strains, record.times)]))
                windows.update(verdict.state for verdict in verdicts)
                last = verdicts[-1].record
                records[
                    last.reason or last.state + ", a gauge named" * bool(last.faulty_gauges)
                ] += 1
        alarms = binomtest(records["damaged"] + records["damaged, a gauge named"], records.total())
        low, high = alarms.proportion_ci()
        print(
            f"{history}: {windows['damaged'] / windows.total():.2%} of {windows.total():,} windows "
            f"damaged, {windows['undecided'] / windows.total():.2%} undecided; "
            f"{alarms.statistic:.1%} ({low:.1%} to {high:.1%}) of records: {dict(records)}",
            flush=True,
        )


if __name__ == "__main__":
    main()
