"""Write training data, and train the paper's classifier."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np

from ..arrays import Floats
from ..damage import Library
from ..errors import InputError
from ..files import inert, partial_path
from ..learning import majority
from ..learning.roc import detection_rates
from ..sampling import SPLITS, Response, Sampler
from ..study.schema import ClassifierTable
from .folder import RunFolder

VOTERS = (1, 3, 5)
MAX_IN_MEMORY = 200_000_000  # values of a table that is written as one array
_ROWS_AT_ONCE = 100_000

Chunk = Mapping[str, Floats]


def save_table(path: Path, gauges: tuple[str, ...], chunks: Iterable[Chunk]) -> None:
    """Write chunks of "readings" (rows, gauges) and other columns as .npz, .csv or .parquet."""
    if path.suffix == ".npz":
        parts = list(chunks)
        arrays: dict[str, Any] = {
            name: np.concatenate([part[name] for part in parts]) for name in parts[0]
        }
        np.savez(path, format=1, gauges=np.array(gauges), **arrays)
        return
    import polars

    names = [inert(name) if path.suffix == ".csv" else name for name in gauges]
    with (
        _system_errors(),
        TemporaryDirectory(None, partial_path(path).name, path.parent) as scratch,
    ):
        files: list[Path] = []
        for chunk in chunks:
            columns = dict(zip(names, chunk["readings"].T, strict=True))
            if clash := columns.keys() & chunk.keys():
                raise InputError(
                    f"The gauge name '{clash.pop()}' is also a column of the training "
                    "data. Rename it."
                )
            files.append(Path(scratch) / f"{len(files)}.parquet")
            polars.DataFrame(
                columns | {n: c for n, c in chunk.items() if n != "readings"}
            ).write_parquet(files[-1])
        table = polars.scan_parquet(files, glob=False)
        table.sink_csv(path) if path.suffix == ".csv" else table.sink_parquet(path)


@contextmanager
def _system_errors() -> Iterator[None]:
    """Polars takes a full disk for a faulty Parquet file."""
    from polars.exceptions import ComputeError

    try:
        yield
    except ComputeError as error:
        if found := re.search(r"\(os error (\d+)\)", str(error)):
            raise OSError(int(found[1]), os.strerror(int(found[1]))) from error
        raise


def synthetic_chunks(sampler: Sampler, count: int) -> Iterator[Chunk]:
    """The paper's training data: readings, whether each is damaged, and its split."""
    for part in sampler.chunks(count, _ROWS_AT_ONCE):
        yield {
            "readings": part.readings,
            "damaged": part.damaged,
            "split": np.array(SPLITS)[part.split],
        }


def damage_chunks(response: Response, library: Library, count: int, seed: int) -> Iterator[Chunk]:
    """Readings free of noise under physical damage, with its kind, centre and diameter."""
    rng = np.random.default_rng([seed, 3])
    for start in range(0, count, _ROWS_AT_ONCE // 10):
        size = min(_ROWS_AT_ONCE // 10, count - start)
        hypotheses = np.argwhere(library.possible)
        weights = library.areas[hypotheses[:, 1]]
        level, site = hypotheses[rng.choice(len(hypotheses), size, p=weights / weights.sum())].T
        diameters = library.diameters[level] * (
            library.diameters[np.maximum(level - 1, 0)] / library.diameters[level]
        ) ** rng.random(size)
        amplitudes = response.amplitudes[rng.integers(len(response.amplitudes), size=size)]
        modes = response.modes + library.at(library.sites[site], diameters)
        yield {
            "readings": (modes @ amplitudes[..., None])[..., 0],
            "kind": np.full(size, library.kind),
            **dict(zip("xyz", library.sites[site].T, strict=True)),
            "diameter": diameters,
        }


def train_classifier(
    folder: RunFolder, sampler: Sampler, count: int, options: ClassifierTable
) -> dict[str, Any]:
    """Store the network, one for each other shifting factor, and the curves of the report."""
    from ..learning.assessment import assess
    from ..learning.classifier import DamageClassifier, grid_search

    samples = sampler.samples(count)
    template = DamageClassifier(
        options.layers, options.activation, options.penalty, random_state=sampler.seed
    )
    if options.grid_search:
        template.set_params(**grid_search(template, samples, gather=partial(folder.gather, "grid")))
    shares, shifts = options.learning_curve, options.shifts
    found = assess(template, sampler, samples, shares, shifts, partial(folder.gather, "networks"))
    networks, network = found.networks, found.networks[sampler.damage.shift]
    folder.write_arrays("classifier.npz", network.as_arrays())
    folder.write_arrays(
        "classifier-sweep.npz",
        {
            f"{shift!r}/{name}": array
            for shift, net in networks.items()
            for name, array in net.as_arrays().items()
        },
    )
    scores = {
        name: _by_label(network.probability(samples.part(name)[0]), samples.part(name)[1])
        for name in SPLITS
    }
    tests = _by_label(*samples.part("test"))
    rates = [
        [
            [majority(net.probability(part) > 0.5, voters).mean() for voters in VOTERS]
            for part in tests
        ]
        for net in networks.values()
    ]
    folder.write_arrays(
        "classifier-curves.npz",
        {
            "learning": found.curve,
            "roc": np.array([detection_rates(*scores[name]) for name in SPLITS]),
            "shifts": np.array(list(networks)),
            "rates": np.array(rates),
        },
    )
    chosen = {name: template.get_params()[name] for name in ("layers", "activation", "penalty")}
    return {
        **chosen,
        "layers": list(chosen["layers"]),
        "accuracy": dict(zip(SPLITS, found.curve[-1, 1:].tolist(), strict=True)),
    }


def _by_label(values: Floats, damaged: Floats) -> tuple[Floats, Floats]:
    return values[damaged == 0], values[damaged == 1]
