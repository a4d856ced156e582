"""2,000 gauges against a study's own few, on the same specimens with really meshed holes.

    python benchmarks/fibre.py STUDY fibre|grid|rosettes [SPECIMENS] [FOLDER]

The study's gauges must lie in a plane of constant z; the many cover their outline and 15 mm more.
Every second specimen has errors and drift that are shared along the table of gauges, the others
have independent ones. Of the many gauges' readings 3% drop out. The specimens are kept in FOLDER.
"""

import sys
import tempfile
import time
from dataclasses import replace
from pathlib import Path

import numpy as np
import tomlkit

import strainwise
from detection import cached
from strainwise.gauges import Gauge, rosette
from strainwise.sampling import Noise, disturbed
from strainwise.workflow.specimens import Specimen, random_centre
from strainwise.workflow.stored_monitor import StoredMonitor
from strainwise.workflow.validation import Campaign, Trial, calibrated_judge, figures

COUNT, RUNS, MARGIN = 2000, 8, 15
DIAMETERS = (4, 6, 8, 12.5)
LOADS, BASELINE, HEALTHY, DROPPED = 100, 400, 2000, 0.03
STRETCH = 60  # gauges over which shared errors change


def serpentine(low, high):
    """Straight runs along y, joined by half circles."""
    xs, turn = np.linspace(low[0], high[0], RUNS), np.linspace(0, np.pi, 50)
    radius, path = (xs[1] - xs[0]) / 2, [low]
    for run, x in enumerate(xs[:-1]):
        side, y = (-1, low[1] + radius) if run % 2 else (1, high[1] - radius)
        arc = [x + radius * (1 - np.cos(turn)), y + side * radius * np.sin(turn), 0 * turn + low[2]]
        path += list(np.transpose(arc))
    path = np.array([*path, [high[0], *low[1:]]])
    along = np.append(0, np.cumsum(np.linalg.norm(np.diff(path, axis=0), axis=1)))
    at = np.linspace(0, along[-1], COUNT)
    points = np.transpose([np.interp(at, along, column) for column in path.T])
    return [
        Gauge(f"F@{metres:.5f}", point, direction, at[1])
        for metres, point, direction in zip(
            at / 1000, points, np.gradient(points, axis=0), strict=True
        )
    ]


def grid(low, high, counts=(40, 50)):
    places = np.indices(counts).reshape(2, -1).T / np.subtract(counts, 1)
    return [
        Gauge(f"G{number}", low + np.append(place, 0) * (high - low), np.array([0, 1.0, 0]), 2, 1)
        for number, place in enumerate(places)
    ]


def rosettes(low, high):
    return [leg for gauge in grid(low, high, (23, 29)) for leg in rosette(gauge)]


def write_study(few, layout, folder):
    """A copy of the study with the many gauges."""
    places = few.part.gauges.positions
    margin = np.array([MARGIN, MARGIN, 0])
    lay = {"fibre": serpentine, "grid": grid, "rosettes": rosettes}[layout]
    gauges = lay(places.min(axis=0) - margin, places.max(axis=0) + margin)
    strainwise.write_gauge_table(folder / "many.csv", gauges)
    study = tomlkit.parse(few.path.read_text()).unwrap()
    study.pop("classifier", None)
    for table in ("model", "region"):
        if file := getattr(few.study, table).file:
            study[table]["file"] = str(file.resolve())
    study["gauges"] = few.study.gauges.model_dump(include={"noise", "drift"}) | {"file": "many.csv"}
    (folder / "many.toml").write_text(tomlkit.dumps(study))
    return folder / "many.toml"


def smooth(rng, *shape):
    """Standard normal values (..., gauges) that change over `STRETCH` gauges."""
    rows = np.zeros((shape[-1], int(np.prod(shape[:-1]))))
    return disturbed(rows, Noise(0, 1), rng, STRETCH).T.reshape(shape)


def with_shared_errors(part, many, rng):
    """The specimen with its many gauges glued anew."""
    given, count = many.tolerances, len(many.gauges)
    x, y, angles, gains = smooth(rng, 4, count)
    glued = [
        replace(g, position=g.position + given.position * np.array([a, b, 0]), angle=g.angle + turn)
        for g, a, b, turn in zip(many.gauges, x, y, given.angle * angles, strict=True)
    ]
    return Specimen(
        replace(part.setup, given_gauges=glued + part.setup.gauges[count:]),
        np.append(1 + given.gauge_factor * gains, part.gains[count:]),
    )


def specimen(few, many, library, number):
    """The unit readings of both layouts: healthy, and with each hole."""
    rng, places = np.random.default_rng([7, number]), few.part.gauges.positions
    near = np.all(
        (library.sites >= places.min(axis=0) - 10) & (library.sites <= places.max(axis=0) + 10), 1
    )
    part = Specimen.as_built(replace(many, given_gauges=many.gauges + few.gauges), rng)
    part = with_shared_errors(part, many, rng) if number % 2 else part
    holes = [(random_centre(library, size, rng, near), size) for size in DIAMETERS]
    return part.healthy, [(*hole, part.healthy + part.change(*hole)) for hole in holes]


def campaigns(few, count, number, healthy, holes):
    """The records of the many gauges, and of the few."""
    rng, table = np.random.default_rng([8, number]), few.study.gauges

    def record(units, rows):
        exact = few.envelope.states(rows, rng, stratified=True) @ units
        values = disturbed(exact, Noise(table.noise, table.drift), rng)
        if number % 2:
            drift = disturbed(np.zeros((rows, count)), Noise(0, table.drift), rng)
            mixing = np.linalg.cholesky(np.exp(-np.abs(steps[:, None] - steps) / STRETCH))
            values[:, :count] = disturbed(exact[:, :count], Noise(table.noise, 0), rng)
            values[:, :count] += drift @ mixing.T
        values[:, :count][rng.random((rows, count)) < DROPPED] = np.nan
        return values

    steps = np.arange(count)
    baseline, later = record(healthy, BASELINE), record(healthy, HEALTHY)
    holed = [(centre, size, record(units, LOADS)) for centre, size, units in holes]
    return [
        Campaign(baseline[:, own], later[:, own], [Trial(*h[:2], h[2][:, own]) for h in holed])
        for own in (slice(count), slice(count, None))
    ]


def show(title, stored, records):
    uncalibrated = lambda _, readings: list(stored.start().watch([(readings, None)]))  # noqa: E731
    judges = {id(each): calibrated_judge(stored, each.baseline) for each in records}
    calibrated = lambda each, readings: judges[id(each)](readings)  # noqa: E731
    for state, judge in (("uncalibrated", uncalibrated), ("calibrated", calibrated)):
        result = figures(records, judge)
        rates = {size: round(rate, 2) for size, rate in result["detection_rates"].items()}
        others = {key: round(value, 3) for key, value in result.items() if isinstance(value, float)}
        print(f"{title}, {state}: found {rates}, {others}", flush=True)


def main(study, layout, count=6, folder=None):
    folder = Path(folder or tempfile.mkdtemp())
    folder.mkdir(exist_ok=True)
    few = strainwise.prepare(study)
    many = strainwise.prepare(write_study(few, layout, folder))
    for name, setup in (("many", many), ("few", few)):
        start = time.process_time()
        strainwise.run(setup.path, folder / name)
        print(f"run with {len(setup.gauges):,} gauges: {time.process_time() - start:.0f} CPU s")
    stored = [StoredMonitor.open(folder / name) for name in ("many", "few")]
    library, records = stored[1].uncalibrated.library, []
    for n in range(int(count)):
        units = cached(folder / f"specimen-{n}.pickle", lambda n=n: specimen(few, many, library, n))
        records.append(campaigns(few, len(many.gauges), n, *units))
    for monitor, own in zip(stored, zip(*records, strict=True), strict=True):
        show(f"{len(monitor.gauges):,} gauges", monitor, list(own))


if __name__ == "__main__":
    main(*sys.argv[1:])
