"""Nine gauges on the spoiler: placed, on the paper's grid, and by the QR of python-sensors.

All three are judged by the likelihood detector on the same simulated specimens, with round holes
really meshed anywhere in the region's top skin. Usage: placement.py [SPECIMENS]
"""

import sys
import tempfile
from dataclasses import replace
from itertools import accumulate

import numpy as np
import pysensors
from scipy.spatial.distance import cdist, pdist
from scipy.stats import qmc

from strainwise import prepare, write_example
from strainwise.damage import damage_library
from strainwise.monitoring import Detector, LikelihoodJudge, Noise, Settings, Windows
from strainwise.monitoring.qualification import hit_miss_fit
from strainwise.sampling import EnvelopeSource, healthy_response, load_modes
from strainwise.workflow.placing import Placing
from strainwise.workflow.validation import campaign

COUNT, HOLES, LOADS, WINDOW = 9, 8, 200, 20
REGION = np.array([[20, 187.5], [240, 380]])
DIAMETERS = 3.5, 22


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


def alarms(judge, readings):
    return [verdict.state == "damaged" for verdict in judge(Windows.of(readings, WINDOW))]


def a90(diameters, hits):
    return hit_miss_fit(diameters.repeat(hits.shape[1]), hits.ravel())[1]


def main(specimens):
    with tempfile.TemporaryDirectory() as folder:
        study = write_example("spoiler", folder)
        study.write_text(study.read_text().replace('"Search"', '"Top.All"'))
        setup = prepare(study)
        rivals = layouts(setup)
    everyone = [gauge for gauges in rivals.values() for gauge in gauges]
    damages, both = holes(everyone, specimens * HOLES), replace(setup, given_gauges=everyone)
    campaigns = [
        campaign(both, damages[k::specimens], LOADS, rng)
        for k, rng in enumerate(np.random.default_rng(0).spawn(specimens))
    ]
    diameters = np.array([trial.diameter for each in campaigns for trial in each.trials])
    # Windows of one hole are not independent, so the bound comes from resampling the holes.
    draws = np.random.default_rng(0).integers(len(diameters), size=(200, len(diameters)))
    print(f"{specimens} specimens, {len(diameters)} holes, {LOADS // WINDOW} windows of each")
    print(f"{'layout':<20}{'a90':>8}{'a90/95':>8}{'found':>8}{'false alarms':>14}")
    for (name, gauges), end in zip(rivals.items(), accumulate([COUNT] * 3), strict=True):
        own, untrained, healthy, hits = slice(end - COUNT, end), detector(setup, gauges), [], []
        for each in campaigns:
            baseline = Windows.of(each.baseline[:, own], WINDOW)
            judge = LikelihoodJudge(replace(untrained, baseline=baseline))
            healthy += alarms(judge, each.healthy[:, own])
            hits += [alarms(judge, trial.readings[:, own]) for trial in each.trials]
        hits = np.array(hits)
        bound = np.quantile([a90(diameters[draw], hits[draw]) for draw in draws], 0.95)
        print(
            f"{name:<20}{a90(diameters, hits):8.1f}{bound:8.1f}{hits.mean():8.0%}"
            f"{np.mean(healthy):14.1%}"
        )


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 8)
