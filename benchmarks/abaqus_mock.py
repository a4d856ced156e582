"""Run the spoiler, and any studies named, through the mock by both routes of the eigenvectors.

Prints the jobs that each run took, and how far its gauge strains are from the built-in solver's.
"""

import sys
import tempfile
from pathlib import Path
from shutil import copyfile

import numpy as np
import tomlkit

from strainwise import run
from strainwise.examples import write_example
from strainwise.workflow.reduction import Reduction
from strainwise.workflow.setup import prepare


def strains(study, solver, jobs):
    """Each eigenvector's share of each gauge's strain, then the objective's strains."""
    setup = prepare(study, solver, jobs)
    shares = Reduction(setup, setup.objective).source.unit_readings
    return shares, shares.sum(axis=0)


def compare(name, study):
    values = tomlkit.parse(study.read_text())
    values.pop("classifier", None)
    for route in ("reciprocity", "decks"):
        study.write_text(tomlkit.dumps({**values, "eigenvectors": {"route": route}}))
        jobs = study.parent / route / "jobs"
        run(study, jobs.parent, "mock-abaqus")
        count = len(list(jobs.iterdir()))
        pairs = zip(
            strains(study, "mock-abaqus", jobs), strains(study, "builtin", None), strict=True
        )
        shares, total = (np.abs(a - b).max() / np.abs(b).max() for a, b in pairs)
        print(f"{name:10}{route:13}{count} jobs; miss {shares:.0e} by share, {total:.0e} in all")


def main():
    with tempfile.TemporaryDirectory() as folder:
        write_example("spoiler", folder)
        compare("spoiler", Path(folder, "study.toml"))
    for study in map(Path, sys.argv[1:]):
        with tempfile.TemporaryDirectory() as folder:
            for file in filter(Path.is_file, study.parent.iterdir()):
                copyfile(file, Path(folder, file.name))
            compare(study.parent.name, Path(folder, study.name))


if __name__ == "__main__":
    main()
