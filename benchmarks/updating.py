"""Update a perturbed spoiler from nine rosettes, by least squares and by Nelder-Mead.

The readings are simulated: a hold of 200 rows at a known load level. Each specimen's moduli all
differ from the deck's. Usage: updating.py [SPECIMENS [NELDER-MEAD TRIALS]]
"""

import sys
import tempfile
from dataclasses import replace
from pathlib import Path
from unittest.mock import patch

import numpy as np

from strainwise import prepare, write_example
from strainwise.gauges import rosette
from strainwise.measurements import write_gauge_table
from strainwise.model import Forces
from strainwise.sampling import Noise, disturbed
from strainwise.solver.builtin import solver as builtin
from strainwise.updating import constants_of, with_constants
from strainwise.workflow.specimens import Specimen
from strainwise.workflow.updating import update

SCATTER = 0.05  # of every other constant
WATCHED = "Fabric.E2", "load ratio"


def specimen(setup, path, rng, as_built):
    """Write a hold's readings, and return the true values of the watched parameters."""
    stiffer, ratio = 1 + rng.choice([-1, 1], 2) * rng.uniform(0.1, 0.25, 2)
    changes = {}
    for material in setup.model.materials:
        old = constants_of(material)
        changes[material.name] = {k: v * np.exp(SCATTER * rng.normal()) for k, v in old.items()}
    changes["Fabric"]["E2"] = stiffer * 20900

    def changed(material):
        return with_constants(material, changes[material.name])

    built = Specimen(setup, np.ones(len(setup.gauges)))
    if as_built:
        tolerances = setup.study.tolerances.model_copy(update={"modulus": 0})
        study = setup.study.model_copy(update={"tolerances": tolerances})
        built = Specimen.as_built(replace(setup, study=study), rng)
    models = {
        name: getattr(setup, name).with_materials(changed) for name in ("model", "local_model")
    }
    part, step = replace(built.setup, **models).part, setup.objective
    inner = np.isin(step.forces.dofs // 6, setup.model.node_set("Inner-Force"))
    forces = Forces(
        step.forces.dofs, step.forces.values * np.where(inner, ratio, 1) * 2 / (1 + ratio)
    )
    exact = built.gains * part.read(part.solve([replace(step, forces=forces)])[1])
    rows = disturbed(exact.repeat(200, axis=0), Noise(2, 3 * as_built), rng)
    header = ",".join(f"{name} [ue]" for name in part.gauges.names)
    np.savetxt(path, rows, "%.2f", ",", header=header, comments="")
    return np.array([stiffer * 20900, ratio])


def report(title, study, readings, truth, **options):
    with patch.object(builtin, "factorise", wraps=builtin.factorise) as factorise:
        fit = update(study, readings, load_known=True, **options).fit
    words = []
    for name, true in zip(WATCHED, truth, strict=True):
        found = next(estimate for estimate in fit.estimates if estimate.name == name)
        low, high = np.array(found.interval or (np.nan, np.nan)) / true - 1
        words.append(f"{name} {found.value / true - 1:+.1%} ({low:+.1%} to {high:+.1%})")
    fitted = sum(estimate.interval is not None for estimate in fit.estimates)
    print(
        f"{title:<28}{', '.join(words)}; {fitted} fitted, {factorise.call_count} factorisations"
        + ", stopped unsettled" * (not fit.converged),
        flush=True,
    )


def main(specimens=3, trials=80):
    with tempfile.TemporaryDirectory() as folder:
        study, readings = write_example("spoiler", folder), Path(folder) / "hold.csv"
        legs = [leg for gauge in prepare(study).gauges for leg in rosette(gauge)]
        write_gauge_table(Path(folder) / "gauges.csv", legs)
        setup = prepare(study)
        print("Errors of the estimates, with their 95% intervals")
        for as_built in (True, False):
            for seed in reversed(range(specimens)):
                truth = specimen(setup, readings, np.random.default_rng(seed), as_built)
                gauges = "gauges as built" if as_built else "noise only"
                report(f"{seed}, {gauges}", study, readings, truth)
        if trials:
            options = {"method": "nelder-mead", "max_evaluations": trials}
            report("0, noise only, Nelder-Mead", study, readings, truth, **options)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
