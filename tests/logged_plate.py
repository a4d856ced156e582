"""The tutorial's plate on a simulated rig, and the files that its logger writes."""

import json
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np

import strainwise
from strainwise.workflow.specimens import Specimen

HOLE = (120.0, 50.0, 2.0)
PULL = 20_000  # newtons of the logger's column, for the whole step
MEASURED = f'channel = "Force"\nscale = {1 / PULL}\n\n[readings]\ntemperatures = ["Air"]\n\n'
FIRST_DAY = np.datetime64("2026-03-01T08:00:00")


def build(folder, measured=False):
    """Run the plate's study in `folder`, with the pull and the air `measured` or not."""
    study = strainwise.write_example("plate", folder)
    text = study.read_text().replace("\n[damage]", MEASURED * measured + "\n[damage]")
    study.write_text(text + "\n[training]\nsamples = 100\n")
    strainwise.run(study, folder / "run")
    return Plate(study)


@dataclass
class Plate:
    study: Path

    @cached_property
    def specimen(self):
        return Specimen.as_built(strainwise.prepare(self.study), np.random.default_rng(0))

    @cached_property
    def gauges(self):
        return [gauge.name for gauge in self.specimen.setup.gauges]

    @cached_property
    def hole(self):
        """What a meshed hole of 8 mm adds to the readings of the unit loads."""
        return self.specimen.change(np.array(HOLE), 8.0)

    def record(self, count, seed, change=0.0, history="varied", imperfections=()):
        part, rng = self.specimen, np.random.default_rng(seed)
        return part.measure(part.rig(imperfections, 0), part.healthy + change, count, rng, history)

    def rows(self, count, seed, **options):
        return self.record(count, seed, **options).strains

    def text(self, rows, day=None, others=None):
        """A logger's file. On a `day`, it has a date for each row, a second apart."""
        columns = {f"{name} [um/m]": rows[:, index] for index, name in enumerate(self.gauges)}
        cells = {
            name: ["" if np.isnan(value) else repr(value) for value in values.round(2).tolist()]
            for name, values in (columns | (others or {})).items()
        }
        if day is not None:
            dates = FIRST_DAY + np.timedelta64(day, "D") + np.arange(len(rows))
            cells = {"Time": list(map(str, dates)), **cells}
        return "".join(
            ",".join(line) + "\n" for line in [cells, *zip(*cells.values(), strict=True)]
        )

    def write(self, name, rows, **options):
        Path(name).write_text(self.text(rows, **options))
        return name


def json_lines(text):
    return [json.loads(line) for line in text.splitlines()]


def logged(run="run"):
    """The verdicts of the stored record."""
    return json_lines(Path(run, "record/verdicts.jsonl").read_text())


def outline(verdicts):
    """What must not depend on how a record is split. Sums differ in their last digits."""
    return [
        (
            *(each[key] for key in ("file", "row", "rows", "state")),
            round(each.get("evidence", 0), 2),
            each["record"]["state"],
            each["record"].get("since"),
        )
        for each in verdicts
    ]
