"""The detector on the sandwich specimen whose readings come from a CalculiX solid model.

python benchmarks/sandwich_specimen.py SPECIMEN_FOLDER [RUN_FOLDER]
"""

import json
import sys
import tempfile
from pathlib import Path

import numpy as np

import strainwise
from strainwise.sampling import Noise, disturbed
from strainwise.workflow.calibrations import CALIBRATION
from strainwise.workflow.stored_monitor import StoredMonitor


def show(title, records):
    """Summarise records of verdicts, each with its true hole or None."""
    pairs = [pair for record in records for pair in record]
    states = [verdict.state for verdict, _ in pairs]
    words = [f"{state} {states.count(state) / len(states):.1%}" for state in sorted(set(states))]
    if found := [(verdict, hole) for verdict, hole in pairs if hole and verdict.diameter]:
        misses = np.array(
            [np.linalg.norm(np.subtract(v.location, h["location"])) for v, h in found]
        )
        sizes = [abs(verdict.diameter / hole["diameter"] - 1) for verdict, hole in found]
        held = np.mean(misses <= [verdict.location_radius for verdict, _ in found])
        words += [f"position {np.median(misses):.1f}, size {np.median(sizes):.1%}, held {held:.0%}"]
    print(f"{title}: {', '.join(words)}")


def main(specimen, folder=None):
    specimen, folder, rng = (
        Path(specimen),
        Path(folder or tempfile.mkdtemp()),
        np.random.default_rng(0),
    )
    truth = json.loads((specimen / "truth.json").read_text())
    strainwise.run(specimen / "study.toml", folder)

    def load(name):
        return np.loadtxt(specimen / "readings" / name, delimiter=",", skiprows=1)[:, 1:]

    def judge(values, hole=None, rate=1):
        return [(v, hole) for v in stored.start().watch([(values, np.arange(len(values)) / rate)])]

    def holes(group, change=lambda values, number: values):
        return [
            judge(change(load(name), n), hole)
            for n, (name, hole) in enumerate(truth[group].items())
        ]

    def failed(gain):
        return lambda y, n: np.where(
            np.arange(9) == n % 9, gain * y + rng.normal(0, 2 * (not gain), y.shape), y
        )

    (folder / CALIBRATION).unlink(missing_ok=True)
    for title in ("uncalibrated", "calibrated"):
        stored = StoredMonitor.open(folder)
        show(f"{title}, healthy", [judge(load("healthy.csv"))])
        show(f"{title}, holes", holes("holes"))
        strainwise.calibrate(folder, specimen / "readings/baseline.csv")
    show("beside a gauge", holes("near_gauge_holes"))
    show("small", small := holes("small_holes"))
    print(
        "small, whole records damaged:",
        sum(pairs[-1][0].record.state == "damaged" for pairs in small),
    )
    for name, hole in (
        ("exact-healthy.csv", None),
        ("exact-hole-02.csv", truth["holes"]["hole-02.csv"]),
    ):
        loads, steps = load(name), np.append(np.linspace(0, 1, 200, endpoint=False), np.ones(300))
        exact = np.concatenate(loads[:-1, None] + np.diff(loads, axis=0)[:, None] * steps[:, None])
        show(f"1 kHz, {name}", [judge(disturbed(exact, Noise(2, 3), rng, 30_000), hole, 1000)])
    for gain in (0, 0.7):
        parts = [
            judge(failed(gain)(part, n))
            for n, part in enumerate(np.split(load("healthy.csv")[:3600], 9))
        ]
        named = np.mean(
            [
                v.faulty_gauges == (stored.gauges[n],)
                for n, part in enumerate(parts)
                for v, _ in part
            ]
        )
        show(f"one gauge at gain {gain}, named in {named:.0%}", parts)
    show("holes with a dead gauge", holes("holes", failed(0)))


if __name__ == "__main__":
    main(*sys.argv[1:])
