"""The trainings behind the paper's views of a classifier: its learning curve, and the sweep over
the shifting factor."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
from sklearn.base import clone

from ..arrays import Floats
from ..cluster import Gather, gather
from ..progress import steps
from ..sampling import SPLITS, Sampler, Samples
from .classifier import DamageClassifier
from .network import Network


@dataclass(frozen=True, eq=False)
class Assessment:
    """The `networks` by ascending shifting factor, and the learning `curve`.

    A row of the curve is a number of samples, then the accuracy on the training, validation and
    test split. The last is for all samples.
    """

    networks: dict[float, Network]
    curve: Floats


def assess(
    classifier: DamageClassifier,
    sampler: Sampler,
    samples: Samples,
    shares: Sequence[float],
    shifts: Sequence[float],
    gather: Gather[dict[str, Any]] = gather,
) -> Assessment:
    """Train on the sampler's `samples`, on leading `shares` of them, and for other `shifts`."""
    count, others = len(samples.split), sorted(set(shifts) - {sampler.damage.shift})
    counts = [max(int(share * count), 40) for share in sorted(shares)]

    def sets() -> Iterator[Samples]:
        yield samples
        for shift in steps("Shifting factors", others):
            yield replace(sampler, damage=replace(sampler.damage, shift=shift)).samples(count)
        for size in steps("Learning curve", counts):
            yield Samples(samples.readings[:size], samples.damaged[:size], samples.split[:size])

    results = gather(partial(_trained, classifier, each) for each in sets())
    by_shift = dict(zip([sampler.damage.shift, *others], results, strict=False))
    accuracies = [result["accuracies"] for result in [*results[len(by_shift) :], results[0]]]
    return Assessment(
        {shift: Network.from_arrays(by_shift[shift]) for shift in sorted(by_shift)},
        np.column_stack([[*counts, count], accuracies]),
    )


def _trained(classifier: DamageClassifier, samples: Samples) -> dict[str, Any]:
    """A network fitted to the training split and stopped early on the validation split."""
    fitted = clone(classifier).fit(*samples.part("training"), validation=samples.part("validation"))
    accuracies = np.array([fitted.score(*samples.part(name)) for name in SPLITS])
    return {**fitted.network_.as_arrays(), "accuracies": accuracies}
