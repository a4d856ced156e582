"""Nine gauges on the spoiler: placed, on the paper's grid, and by the QR of python-sensors.

All three are judged by the likelihood detector on the same simulated specimens, with round holes
really meshed anywhere in the region's top skin. Usage: placement.py [SPECIMENS]
"""

import sys
import tempfile
from dataclasses import replace

import numpy as np
import pysensors
from scipy.spatial.distance import cdist, pdist
from scipy.stats import qmc

from strainwise import prepare, write_example
from strainwise.damage import damage_library, force_response, remesh
from strainwise.gauges import mount
from strainwise.monitoring import Detector, LikelihoodJudge, Noise, Settings, Windows
from strainwise.monitoring.qualification import BASELINE_STATES, hit_miss_fit
from strainwise.sampling import EnvelopeSource, healthy_response, load_modes
from strainwise.workflow.placing import Placing
from strainwise.workflow.specimens import Specimen

COUNT, HOLES, LOADS, WINDOW = 9, 12, 120, 20
REGION = np.array([[20, 187.5], [240, 380]])
DIAMETERS = 4, 20
NEAR = 30


def layouts(setup):
    job = Placing(setup)
    placed = job.layout(COUNT).gauges
    centres = np.array([gauge.position[:2] for gauge in placed])
    edge = np.min([centres - REGION[0], REGION[1] - centres]) - job.rules.radius
    print(f"Placed: least spacing {pdist(centres).min():.1f} mm, edge distance {edge:.1f} mm")
    assert pdist(centres).min() >= job.rules.spacing and edge >= job.rules.edge_distance
    # The same candidates and healthy states, and no rule on spacing.
    first = len(job.known)
    states = job.modes.amplitudes @ job.healthy[first:].T
    basis = pysensors.basis.SVD(n_basis_modes=COUNT, random_state=0)
    picked = pysensors.SSPOR(basis=basis, n_sensors=COUNT).fit(states, seed=0).selected_sensors
    by_qr = [job.gauge(first + int(index), f"Q{index}") for index in picked]
    placed = [replace(gauge, name=f"P{k}") for k, gauge in enumerate(placed)]
    return {"3 x 3 grid": setup.gauges, "python-sensors QR": by_qr, "strainwise place": placed}


def detector(setup, gauges):
    setup = replace(setup, given_gauges=gauges)
    modes = load_modes(EnvelopeSource(setup.part, setup.envelope), np.random.default_rng(0))
    return Detector(
        healthy_response(setup.part, gauges, modes, setup.tolerances),
        damage_library(
            setup.part, gauges, modes.local, setup.search, setup.damage, setup.diameters
        ),
        Settings(Noise(setup.study.gauges.noise, setup.study.gauges.drift), setup.tolerances),
    )


def holes(gauges, count):
    """Evenly spread in place and log size; each lies within the region and cuts no gauge."""
    centres, found = np.array([gauge.position[:2] for gauge in gauges]), []
    for *place, size in qmc.Halton(3, rng=0).random(20 * count):
        diameter = DIAMETERS[0] * (DIAMETERS[1] / DIAMETERS[0]) ** size
        low, high = REGION + np.array([[1], [-1]]) * (diameter / 2 + 2)
        centre = low + (high - low) * place
        if cdist([centre], centres).min() > diameter / 2 + 4:
            found.append((np.append(centre, 15.5), diameter))
    return found[:count]


def change(specimen, centre, diameter):
    """What a meshed hole adds to the unit readings. The mesh is fine at it and at gauges nearby."""
    setup = specimen.setup
    distances = cdist([centre], setup.part.gauges.positions)[0]
    near = [setup.gauges[k] for k in np.flatnonzero(distances <= max(NEAR, distances.min()))]
    part = replace(setup.part, gauges=mount(setup.submodel.model, near))
    meshes = remesh(part, setup.search, setup.damage, centre, diameter)
    intact, holed = (force_response(setup.part, setup.gauges, mesh) for mesh in meshes)
    forces = specimen.envelope.unit_forces(setup.model.node_count)
    return specimen.gains * (forces @ (holed - intact))


def alarms(detector, baseline, records):
    """For each record, whether each of its windows is called damaged."""
    judge = LikelihoodJudge(replace(detector, baseline=Windows.of(baseline, WINDOW)))
    return [[v.state == "damaged" for v in judge(Windows.of(rows, WINDOW))] for rows in records]


def a90(diameters, hits):
    return hit_miss_fit(diameters.repeat(hits.shape[1]), hits.ravel())[1]


def summary(name, diameters, hits, false_alarms):
    """Windows of one hole are not independent, so the bound comes from resampling the holes."""
    hits, count = np.array(hits), len(diameters)
    draws = np.random.default_rng(0).integers(count, size=(100, count))
    bound = np.quantile([a90(diameters[draw], hits[draw]) for draw in draws], 0.95)
    size, bound = (f"{d:.1f}" if d < 100 else "over 100" for d in (a90(diameters, hits), bound))
    return (
        f"  {name:<18} a90 {size} mm, a90/95 {bound} mm, "
        f"found {hits.mean():.0%}, false alarms {np.mean(false_alarms):.1%}"
    )


def main(specimens):
    with tempfile.TemporaryDirectory() as folder:
        study = write_example("spoiler", folder)
        study.write_text(study.read_text().replace('"Search"', '"Top.All"'))
        setup = prepare(study)
        rivals = layouts(setup)
    detectors = {name: detector(setup, gauges) for name, gauges in rivals.items()}
    everyone = [gauge for gauges in rivals.values() for gauge in gauges]
    damages = holes(everyone, specimens * HOLES)
    hits, false_alarms = ({name: [] for name in rivals} for _ in range(2))
    for done, rng in enumerate(np.random.default_rng(0).spawn(specimens), 1):
        specimen = Specimen.as_built(replace(setup, given_gauges=everyone), rng)
        changes = [change(specimen, *hole) for hole in damages[(done - 1) * HOLES : done * HOLES]]
        baseline = specimen.record(specimen.healthy, BASELINE_STATES, rng)
        records = [specimen.record(specimen.healthy, 10 * LOADS, rng)]
        records += [specimen.record(specimen.healthy + each, LOADS, rng) for each in changes]
        diameters = np.array([diameter for _, diameter in damages[: done * HOLES]])
        print(f"{done} specimens, {len(diameters)} holes, {LOADS // WINDOW} windows of each")
        for name, own in zip(rivals, np.arange(len(everyone)).reshape(-1, COUNT), strict=True):
            healthy, *found = alarms(
                detectors[name], baseline[:, own], [r[:, own] for r in records]
            )
            hits[name] += found
            false_alarms[name] += healthy
            print(summary(name, diameters, hits[name], false_alarms[name]), flush=True)


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 5)
