"""Damage signatures against really meshed damage: their error, and the time per case.

    python benchmarks/signatures.py STUDY [KIND] [CASES]

A case is one place and diameter, at least one diameter clear of every gauge. The error is the
norm, over the gauges and the envelope's loads, of the difference relative to the meshed result.
"""

import sys
import time
from dataclasses import replace

import numpy as np

import strainwise
from strainwise.damage import damage_library
from strainwise.sampling import EnvelopeSource, load_modes
from strainwise.workflow.specimens import Specimen, random_centre

DIAMETERS = (4, 6, 8, 12.5, 19)


def main(study, kind="hole", cases=10):
    setup, rng = strainwise.prepare(study), np.random.default_rng(0)
    damage = setup.study.damage.model_copy(update={"kind": kind})
    setup = replace(setup, study=setup.study.model_copy(update={"damage": damage}))
    modes = load_modes(EnvelopeSource(setup.part, setup.envelope), rng)
    start = time.perf_counter()
    library = damage_library(
        setup.part, setup.gauges, modes.local, setup.search, setup.damage, setup.diameters
    )
    ours = (time.perf_counter() - start) / library.possible.sum()
    nominal, errors, times = Specimen(setup, np.ones(len(setup.gauges))), [], []
    for diameter in np.resize(DIAMETERS, int(cases)):
        centre = random_centre(library, 1.5 * diameter, rng)
        start = time.perf_counter()
        meshed = (modes.states @ nominal.change(centre, diameter)).T
        times.append(time.perf_counter() - start)
        errors.append(
            np.linalg.norm(library.at(centre[None], diameter[None])[0] - meshed)
            / np.linalg.norm(meshed)
        )
        print(
            f"{diameter:5g} at {centre.round(1)}: {np.linalg.norm(meshed):7.2f} µε, error "
            f"{errors[-1]:.1%}",
            flush=True,
        )
    print(f"{kind}: median error {np.median(errors):.1%}, largest {max(errors):.1%}")
    print(
        f"{1e3 * ours:.2f} ms a case, set-up included, against {np.mean(times):.1f} s: "
        f"{np.mean(times) / ours:,.0f} times as fast"
    )


if __name__ == "__main__":
    main(*sys.argv[1:])
