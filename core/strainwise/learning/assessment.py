"""The paper's views of a classifier: learning curve, ROC, and the sweep over the shifting
factor."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from sklearn.base import clone

from ..arrays import Floats
from ..progress import steps
from ..sampling import SPLITS, Sampler, Samples
from .classifier import DamageClassifier
from .network import Network


def trained(classifier: DamageClassifier, samples: Samples) -> DamageClassifier:
    """A copy fitted to the training split, stopped early on the validation split."""
    return clone(classifier).fit(*samples.part("training"), validation=samples.part("validation"))


def accuracies(classifier: DamageClassifier, samples: Samples) -> list[float]:
    """On the training, validation and test split."""
    return [float(classifier.score(*samples.part(name))) for name in SPLITS]


def learning_curve(
    classifier: DamageClassifier, samples: Samples, shares: Sequence[float]
) -> Floats:
    """Rows of the number of samples and the `accuracies`, for leading `shares` of the samples."""
    rows = []
    for share in steps("Learning curve", sorted(shares)):
        count = max(int(share * len(samples.split)), 40)
        part = Samples(samples.readings[:count], samples.damaged[:count], samples.split[:count])
        rows.append([count, *accuracies(trained(classifier, part), part)])
    return np.array(rows).reshape(-1, 4)


def shift_sweep(
    classifier: DamageClassifier, sampler: Sampler, count: int, shifts: Sequence[float]
) -> list[Network]:
    """A network for each shifting factor."""
    samplers = [replace(sampler, damage=replace(sampler.damage, shift=shift)) for shift in shifts]
    return [
        trained(classifier, each.samples(count)).network_
        for each in steps("Shifting factors", samplers)
    ]
