"""Nine gauges on the spoiler: placed, on the paper's grid, and by the QR of python-sensors.

All three are judged by the likelihood detector on the same simulated specimens and the same round
holes, really meshed, with centres all over the region's top skin. `--quick` compares layouts on
the holes of the signatures instead, also on the curved panel and on any further studies.
"""

import argparse
import tempfile
from dataclasses import replace
from pathlib import Path

import numpy as np
import pysensors
from scipy.spatial.distance import pdist
from scipy.stats import qmc

from curved_panel import write_curved_panel
from strainwise import prepare, write_example
from strainwise.channels import FrontEnd, Windower, Windows
from strainwise.damage import damage_library, force_response, remesh
from strainwise.detection import Detector, Pipeline, Settings
from strainwise.detection.learning import learn
from strainwise.detection.pod import (
    BASELINE_STATES,
    hit_miss_fit,
    qualify,
    with_ideal_baseline,
)
from strainwise.gauges import mount
from strainwise.sampling import EnvelopeSource, Noise, healthy_response, load_modes
from strainwise.workflow.folder import value_hash
from strainwise.workflow.placing import Placing
from strainwise.workflow.specimens import Specimen

COUNT, HOLES, LOADS, WINDOW = 9, 12, 240, 20
REGION, TOP = np.array([[20, 187.5], [240, 380]]), 15.5
WIDER = "box = [[0, 150, -1], [280, 380, 16]]"  # has room for the holes on the region's rim
NEAR, LIGAMENT = 30, 0.5
SEED = 1


def spoiler(folder):
    """The example with the whole top skin to search, and the same with a wider region."""
    study = write_example("spoiler", folder)
    text = study.read_text().replace('"Search"', '"Top.All"')
    study.write_text(text)
    wider = study.with_stem("wider")
    wider.write_text(text.replace('file = "spoiler-submodel.inp"', WIDER))
    return study, wider


def layouts(job, layout):
    # QR has the same candidates and healthy states, and no rule on spacing.
    first = len(job.known)
    states = job.modes.amplitudes @ job.healthy[first:].T
    count = len(layout.gauges)
    basis = pysensors.basis.SVD(n_basis_modes=count, random_state=0)
    picked = pysensors.SSPOR(basis=basis, n_sensors=count).fit(states, seed=0).selected_sensors
    return {
        "the study's own": job.present,
        "python-sensors QR": [job.gauge(first + int(index), f"Q{index}") for index in picked],
        "strainwise place": [replace(g, name=f"P{k}") for k, g in enumerate(layout.gauges)],
    }


def check_rules(gauges, rules):
    centres = np.array([gauge.position[:2] for gauge in gauges])
    edge = np.min([centres - REGION[0], REGION[1] - centres]) - rules.radius
    print(f"Placed: least spacing {pdist(centres).min():.1f} mm, edge distance {edge:.1f} mm")
    assert pdist(centres).min() >= rules.spacing and edge >= rules.edge_distance
    assert np.allclose([gauge.position[2] for gauge in gauges], TOP)


def detector(setup, gauges):
    search, setup = setup.search, replace(setup, given_gauges=gauges)
    modes = load_modes(EnvelopeSource(setup.part, setup.envelope), np.random.default_rng(0))
    return Detector.of(
        healthy_response(setup.part, gauges, modes, setup.tolerances),
        damage_library(setup.part, gauges, modes.local, search, setup.damage, setup.diameters),
        Settings(Noise(setup.study.gauges.noise, setup.study.gauges.drift), setup.tolerances),
    )


def holes(diameters, count):
    """Centres and diameters, evenly spread over the region and the study's log sizes."""
    shares = qmc.Halton(3, rng=SEED).random(count)
    centres = np.c_[qmc.scale(shares[:, :2], *REGION), np.full(count, TOP)]
    return centres, diameters[0] * (diameters[1] / diameters[0]) ** shares[:, 2]


def change(specimen, centre, diameter):
    """What a meshed hole adds to the unit readings; NaN for a gauge that it cuts.

    The mesh is fine at the hole and at gauges nearby.
    """
    setup = specimen.setup
    model, mounted = setup.submodel.model, setup.part.gauges
    offsets = np.einsum("gai,gi->ga", mounted.axes[:, :2], centre - mounted.positions)
    halves = np.array([[gauge.length, gauge.width] for gauge in setup.gauges]) / 2
    cut = np.hypot(*np.maximum(np.abs(offsets) - halves, 0).T) < diameter / 2 + LIGAMENT
    distances = np.hypot(*offsets.T)
    near = [setup.gauges[k] for k in np.flatnonzero(distances <= max(NEAR, distances.min()))]
    part = replace(setup.part, gauges=mount(model, near))
    meshes = remesh(part, setup.search, setup.damage, centre, diameter)
    # A gauge that is cut cannot be mounted, so the farthest one takes its column.
    gauges = [setup.gauges[k] for k in np.where(cut, distances.argmax(), np.arange(len(cut)))]
    intact, holed = (force_response(setup.part, gauges, mesh) for mesh in meshes)
    forces = specimen.envelope.unit_forces(setup.model.node_count)
    return np.where(cut, np.nan, specimen.gains * (forces @ (holed - intact)))


def unit_readings(specimen, wider, centres, diameters, cache):
    """(1 + holes, unit loads, gauges): intact, and with each hole. They are kept in `cache`."""
    glued = [np.r_[g.position, g.direction, g.angle].round(4) for g in specimen.setup.gauges]
    file = cache / f"{value_hash(np.concatenate([*glued, *centres, diameters]).tolist())}.npy"
    if not file.exists():
        roomy = replace(specimen, setup=replace(specimen.setup, study=wider, local_model=None))
        changes = [change(roomy, *hole) for hole in zip(centres, diameters, strict=True)]
        np.save(file, specimen.healthy + np.array([np.zeros_like(changes[0]), *changes]))
    return np.load(file)


def states(detector, baseline, records):
    """The state of each window of each record, or "cut" if the record lacks a gauge."""
    names, settings = detector.response.names, detector.settings
    judge = Pipeline(
        FrontEnd(names),
        Windower(len(names), WINDOW, settings.noise.noise, detector.response.typical, np.inf),
        detector.calibrated(learn(detector.as_built, Windows.of(baseline, WINDOW), 0.0)),
    )
    return [
        ["cut"] * (len(rows) // WINDOW)
        if np.isnan(rows).any()
        else [
            verdict.state for verdict in judge.judge_all(judge.start(), Windows.of(rows, WINDOW))[1]
        ]
        for rows in records
    ]


def sizes(diameters, hits):
    """a90 and a90/95. The windows of a hole are not independent, so the holes are resampled."""

    def a90(some):
        return hit_miss_fit(diameters[some].repeat(hits.shape[1]), hits[some].ravel())[1]

    draws = np.random.default_rng(0).integers(len(hits), size=(200, len(hits)))
    resampled = np.array([a90(draw) for draw in draws])
    return a90(slice(None)), np.quantile(resampled, 0.95), resampled


def in_words(a90, bound, largest):
    a90, bound = (f"{d:.1f}" if d <= largest else f"over {largest:g}" for d in (a90, bound))
    return f"a90 {a90} mm, a90/95 {bound} mm"


def summarise(diameters, largest, holed, healthy):
    """A hole that cuts a gauge counts as found by that layout, as in a run's qualification."""
    results = []
    for name in holed:
        verdicts = np.array(holed[name])
        hits, clear = np.isin(verdicts, ["damaged", "cut"]), verdicts[:, 0] != "cut"
        results.append(sizes(diameters, hits))
        print(
            f"{name}: {in_words(*results[-1][:2], largest)}, found {hits.mean():.0%}, "
            f"undecided {np.mean(verdicts[clear] == 'undecided'):.1%}, "
            f"false alarms {np.mean(np.array(healthy[name]) == 'damaged'):.1%}\n"
            f"  without the {np.sum(~clear)} holes that cut a gauge: "
            f"{in_words(*sizes(diameters[clear], hits[clear])[:2], largest)}"
        )
    a90, bound, resampled = (1 - new / old for new, old in zip(results[2], results[0], strict=True))
    low, high = np.quantile(resampled, [0.05, 0.95])
    print(f"Smaller than the grid's: a90/95 {bound:.0%}, a90 {a90:.0%} ({low:.0%} to {high:.0%})")


def on_meshed_holes(study, wider, specimens, cache):
    setup, wider = prepare(study), prepare(wider).study
    job = Placing(setup)
    layout = job.layout(COUNT)
    check_rules(layout.gauges, job.rules)
    rivals = layouts(job, layout)
    detectors = {name: detector(setup, gauges) for name, gauges in rivals.items()}
    everyone = replace(setup, given_gauges=[gauge for own in rivals.values() for gauge in own])
    centres, diameters = holes(setup.diameters, specimens * HOLES)
    holed, healthy = ({name: [] for name in rivals} for _ in range(2))
    for number, rng in enumerate(np.random.default_rng(SEED).spawn(specimens)):
        specimen = Specimen.as_built(everyone, rng)
        some = slice(number * HOLES, (number + 1) * HOLES)
        intact, *damaged = unit_readings(specimen, wider, centres[some], diameters[some], cache)
        baseline = specimen.record(intact, BASELINE_STATES, rng)
        records = [specimen.record(intact, 10 * LOADS, rng)]
        records += [specimen.record(each, LOADS, rng) for each in damaged]
        for name, own in zip(rivals, np.arange(3 * COUNT).reshape(-1, COUNT), strict=True):
            first, *others = states(detectors[name], baseline[:, own], [r[:, own] for r in records])
            healthy[name] += first
            holed[name] += others
        print(f"{some.stop} holes, {LOADS // WINDOW} windows of each", flush=True)
    summarise(diameters, setup.diameters[1], holed, healthy)


def on_signatures(study):
    """What `strainwise run` reports for each layout, beside the estimates of `place`."""
    setup = prepare(study)
    job = Placing(setup)
    layout = job.layout(len(job.present))
    print(
        f"{setup.model.name}: estimates {layout.before:.1f} mm, placed {layout.figures[-1]:.1f} mm"
    )
    for name, gauges in layouts(job, layout).items():
        found = qualify(with_ideal_baseline(detector(setup, gauges)), np.random.default_rng(SEED))
        print(f"  {name}: {in_words(found.a90, found.a90_95, setup.diameters[1])}", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--specimens", type=int, default=20, help=f"with {HOLES} holes each")
    parser.add_argument("--cache", type=Path, help="a folder that keeps the solved specimens")
    parser.add_argument("--quick", nargs="*", metavar="STUDY")
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        folder, cache = Path(name), given.cache or Path(name)
        study, wider = spoiler(folder / "spoiler")
        if given.quick is None:
            cache.mkdir(parents=True, exist_ok=True)
            on_meshed_holes(study, wider, given.specimens, cache)
        else:
            for each in (study, write_curved_panel(folder / "panel"), *given.quick):
                on_signatures(each)


if __name__ == "__main__":
    main()
