"""The detection protocol: remeshed holes in simulated specimens, for four methods.

    python benchmarks/detection.py spoiler|curved [SPECIMENS] [FOLDER]

Each specimen has its own as-built errors and baseline. The rival methods get their thresholds from
that specimen's own healthy windows, so they sit at exactly 1% false alarms; ours keeps the
threshold that it ships with. The specimens are kept in FOLDER, so a second call only judges them.
"""

import pickle
import sys
import tempfile
from dataclasses import replace
from pathlib import Path

import numpy as np
from scipy import stats

import strainwise
from curved_panel import write_curved_panel
from strainwise.damage import force_response, remesh
from strainwise.files import write_text
from strainwise.study.schema import RegionTable
from strainwise.workflow.specimens import Specimen, random_centre
from strainwise.workflow.stored_monitor import StoredMonitor
from strainwise.workflow.validation import (
    Campaign,
    Trial,
    calibrated_judge,
    figures,
    stored_networks,
)

DIAMETERS = (4, 6, 8, 12.5, 19)
PAPERS_HOLE = np.array([185, 355, 15.5])
LOADS, BASELINE, HEALTHY = 250, 200, 10_000


def runs(name, folder):
    """The study, run once for each reading of the paper's Eq. 19."""
    own = write_curved_panel(folder) if name == "curved" else strainwise.write_example(name, folder)
    study = folder / "all-gauges.toml"
    write_text(study, own.read_text() + "[classifier]\n")
    other = folder / "one-gauge.toml"
    text = study.read_text().replace("[monitor]", '[monitor]\ndetector = "classifier"')
    write_text(other, text + '\n[training]\nshifted = "one"\n')
    strainwise.run(study, folder / "all")
    strainwise.run(other, folder / "one")
    return study, StoredMonitor.open(folder / "all"), StoredMonitor.open(folder / "one")


def specimen(setup, library, number, fixed):
    """Holes inside the gauges' outline or within 10 mm of it, and at the `fixed` place if any.

    One intact fine mesh serves for all of a specimen's holes: two such meshes agree to 0.001 µε.
    """
    rng = np.random.default_rng([2027, number])
    gauges = setup.part.gauges.positions
    near = np.all(
        (library.sites >= gauges.min(axis=0) - 10) & (library.sites <= gauges.max(axis=0) + 10),
        axis=1,
    )
    part = Specimen.as_built(setup, rng)
    built, forces = part.setup, part.envelope.unit_forces(setup.model.node_count)
    holes = [(random_centre(library, size, rng, near), size) for size in DIAMETERS]
    holes += [(fixed, size) for size in DIAMETERS if fixed is not None]
    trials, intact = [], None
    for at, size in holes:
        meshes = remesh(built.part, built.search, built.damage, at, size)
        intact = force_response(built.part, built.gauges, meshes[0]) if intact is None else intact
        change = forces @ (force_response(built.part, built.gauges, meshes[1]) - intact)
        trials.append(Trial(at, size, part.record(part.healthy + part.gains * change, LOADS, rng)))
    return Campaign(
        part.record(part.healthy, BASELINE, rng), part.record(part.healthy, HEALTHY, rng), trials
    )


def cached(path, make):
    if not path.exists():
        path.write_bytes(pickle.dumps(make()))
    return pickle.loads(path.read_bytes())


def windows(readings, size):
    return readings[: len(readings) // size * size].reshape(-1, size, readings.shape[1])


def centred(readings, size, baseline):
    """Window means removed; a single reading has the baseline's removed."""
    cut = windows(readings, size)
    return cut - (cut.mean(axis=1, keepdims=True) if size > 1 else baseline.mean(axis=0))


def rivals(baseline, size, networks):
    """For each method, a function from readings to window scores for each of its settings."""
    _, spread, axes = np.linalg.svd(
        np.vstack(centred(baseline, size, baseline)), full_matrices=False
    )

    def squares(weights):
        return lambda readings: np.sum(
            (centred(readings, size, baseline) @ axes.T * weights) ** 2, axis=(1, 2)
        )

    def votes(network):
        def score(readings):  # ties between equal numbers of votes go by the mean probability
            chance = windows(network.probability(readings)[:, None], size)[..., 0]
            return np.sum(chance > 0.5, axis=1) + chance.mean(axis=1)

        return score

    return {
        "paper's classifier": [votes(network) for network in networks],
        "PCA residual": [squares(np.arange(len(axes)) >= kept) for kept in range(1, len(axes))],
        "Mahalanobis": [squares(1 / spread)],
    }


def rival_rates(campaigns, size, networks):
    """Detection rates (settings, specimens, trials) of each method."""
    rates = {}
    for each in campaigns:
        for name, settings in rivals(each.baseline, size, networks).items():
            levels = [np.quantile(score(each.healthy), 0.99) for score in settings]
            found = [
                [np.mean(score(t.readings) > level) for t in each.trials]
                for score, level in zip(settings, levels, strict=True)
            ]
            rates.setdefault(name, []).append(found)
    return {name: np.swapaxes(found, 0, 1) for name, found in rates.items()}


def interval(rates):
    """The mean over specimens in percent, with its 95% confidence interval."""
    half = stats.t.ppf(0.975, len(rates) - 1) * stats.sem(rates)
    return f"{100 * rates.mean():5.1f} ±{100 * half:4.1f}"


def report(stored, campaigns, size, networks):
    stored = StoredMonitor(stored.folder)
    stored.facts["settings"]["window"] = size
    ours, alarms, verdicts = [], [], {}
    for each in campaigns:
        judge = calibrated_judge(stored, each.baseline)
        for readings in (each.healthy, *(trial.readings for trial in each.trials)):
            limit = None if size > 1 else 2000 if readings is each.healthy else 50
            verdicts[id(readings)] = [
                replace(v, probabilities=None, record=None) for v in judge(readings[:limit])
            ]
        share = [
            np.mean([v.state == "damaged" for v in verdicts[id(r)]])
            for r in (each.healthy, *(t.readings for t in each.trials))
        ]
        alarms.append(share[0])
        ours.append(share[1:])
    methods = {"strainwise": np.array(ours)[None], **rival_rates(campaigns, size, networks)}
    print(
        f"\nWindows of {size}; our false alarms {interval(np.array(alarms))}%. Found, %, at "
        "each method's best setting:"
    )
    for start, place in zip(
        range(0, len(ours[0]), len(DIAMETERS)), ("random places", "the paper's place"), strict=False
    ):
        print(f"{place:20}", *(f"{d:8g} mm" for d in DIAMETERS))
        for name, rates in methods.items():
            best = [
                rates[rates[:, :, trial].mean(axis=1).argmax(), :, trial]
                for trial in range(start, start + len(DIAMETERS))
            ]
            print(f"{name:20}", *map(interval, best))
    errors = figures(campaigns, lambda _, readings: verdicts[id(readings)])
    print({key: round(value, 3) for key, value in errors.items() if isinstance(value, float)})


def main(name, count=20, folder=None):
    folder = Path(folder or tempfile.mkdtemp())
    study, stored, other = runs(name, folder)
    setup, library = strainwise.prepare(study), stored.uncalibrated.library
    fixed = PAPERS_HOLE if name == "spoiler" else None
    if (
        name == "spoiler"
    ):  # the truth is refined from the global mesh, not from the monitor's submodel
        region = RegionTable(box=((20, 180, -1), (240, 380, 16)))
        setup = replace(
            setup, study=setup.study.model_copy(update={"region": region}), local_model=None
        )
    campaigns = [
        cached(folder / f"specimen-{n}.pickle", lambda n=n: specimen(setup, library, n, fixed))
        for n in range(int(count))
    ]
    networks = [*stored_networks(stored).values(), *stored_networks(other).values()]
    for size in (20, 1):
        report(stored, campaigns, size, networks)


if __name__ == "__main__":
    main(*sys.argv[1:])
