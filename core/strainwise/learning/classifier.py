"""Train the classifier of the damage paper."""

from __future__ import annotations

from copy import deepcopy
from functools import partial
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin, clone
from sklearn.metrics import log_loss
from sklearn.model_selection import ParameterGrid
from sklearn.neural_network import MLPClassifier
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data
from threadpoolctl import threadpool_limits

from ..arrays import Floats, Ints
from ..cluster import Gather, gather
from ..progress import steps
from ..sampling import Samples
from .network import Network

GRID: dict[str, list[Any]] = {
    "layers": [(20,) * 2, (50,) * 2, (20,) * 5, (50,) * 5],
    "activation": ["tanh", "relu"],
    "penalty": [1e-4, 1e-2],
}
_VALIDATION_SHARE = 15 / 85
_STEPS_PER_CHECK = 60


class DamageClassifier(ClassifierMixin, BaseEstimator):
    """A multilayer perceptron on readings that are standardised by the healthy class, the first.

    Parameters
    ----------
    layers, activation, penalty
        The hidden layers' sizes, their activation, and the L2 penalty.
    patience
        Training stops after this many checks without a gain of `tolerance` in the validation loss,
        and keeps the best weights.

    Attributes
    ----------
    network_
        The result as a `Network`.
    """

    def __init__(
        self,
        layers: tuple[int, ...] = (50,) * 5,
        activation: str = "tanh",
        penalty: float = 1e-4,
        patience: int = 5,
        tolerance: float = 1e-3,
        max_checks: int = 200,
        random_state: int | None = 0,
    ) -> None:
        self.layers = layers
        self.activation = activation
        self.penalty = penalty
        self.patience = patience
        self.tolerance = tolerance
        self.max_checks = max_checks
        self.random_state = random_state

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_class = False
        return tags

    def fit(
        self, X: Floats, y: Ints, validation: tuple[Floats, Ints] | None = None
    ) -> DamageClassifier:
        """Train. Without `validation` readings and labels, a share of these is set aside."""
        X, y = validate_data(self, X, y, dtype=float)
        check_classification_targets(y)
        self.classes_ = np.unique(y)
        if len(self.classes_) != 2:
            raise ValueError(
                f"Only binary classification is supported. Got {len(self.classes_)} class(es)."
            )
        rng = np.random.RandomState(self.random_state)
        healthy = X[y == self.classes_[0]]
        mean, scale = (
            healthy.mean(axis=0),
            np.where(healthy.std(axis=0) > 0, healthy.std(axis=0), 1),
        )
        if validation is None:
            held, used = np.split(
                rng.permutation(len(X)), [max(int(_VALIDATION_SHARE * len(X)), 1)]
            )
            X, y, validation = X[used], y[used], (X[held], y[held])
        sets = [
            (((data - mean) / scale).astype(np.float32), labels == self.classes_[1])
            for data, labels in ((X, y), validation)
        ]
        with threadpool_limits(1):  # the layers are too small to share out
            weights, biases = self._train(sets[0], sets[1], rng)
        self.network_ = Network(mean, scale, tuple(weights), tuple(biases), self.activation)
        return self

    def _train(
        self,
        training: tuple[Floats, Ints],
        validation: tuple[Floats, Ints],
        rng: np.random.RandomState,
    ) -> tuple[list[Floats], list[Floats]]:
        # A small set is gone through several times between checks.
        repeats = int(np.ceil(_STEPS_PER_CHECK * 200 / max(len(training[1]), 200)))
        data, labels = np.tile(training[0], (repeats, 1)), np.tile(training[1], repeats)
        network = MLPClassifier(
            self.layers,
            self.activation,
            alpha=self.penalty,
            learning_rate_init=3e-3,
            random_state=rng,
        )
        least, stale = np.inf, 0
        for _ in range(self.max_checks):
            network.partial_fit(data, labels, classes=[False, True])
            loss = log_loss(
                validation[1], network.predict_proba(validation[0]), labels=[False, True]
            )
            stale = 0 if loss < least - self.tolerance else stale + 1
            if loss < least:
                least, best = loss, deepcopy((network.coefs_, network.intercepts_))
            if stale >= self.patience:
                break
        return best

    def predict_proba(self, X: Floats) -> Floats:
        check_is_fitted(self)
        damaged = self.network_.probability(validate_data(self, X, reset=False, dtype=float))
        return np.column_stack([1 - damaged, damaged])

    def predict(self, X: Floats) -> Ints:
        damaged = self.predict_proba(X)[:, 1] > 0.5
        return self.classes_[damaged.astype(int)]


def grid_search(
    classifier: DamageClassifier,
    samples: Samples,
    grid: dict[str, list[Any]] = GRID,
    gather: Gather[dict[str, Any]] = gather,
) -> dict[str, Any]:
    """The parameters of the `grid` that are most accurate on the validation split."""
    choices = list(ParameterGrid(grid))
    scores = gather(
        partial(_score, clone(classifier).set_params(**choice), samples)
        for choice in steps("Grid search", choices)
    )
    return choices[np.argmax([score["accuracy"] for score in scores])]


def _score(classifier: DamageClassifier, samples: Samples) -> dict[str, Any]:
    fitted = classifier.fit(*samples.part("training"))
    return {"accuracy": fitted.score(*samples.part("validation"))}
