"""A trained multilayer perceptron as plain arrays, and majority voting."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from scipy.special import expit

from ..arrays import Bools, Floats

_ACTIVATIONS = {"tanh": np.tanh, "relu": lambda values: np.maximum(values, 0), "logistic": expit}


@dataclass(frozen=True, eq=False)
class Network:
    """Standardises readings by `mean` and `scale`, then applies layers of `weights` and
    `biases`."""

    mean: Floats
    scale: Floats
    weights: tuple[Floats, ...]
    biases: tuple[Floats, ...]
    activation: str

    def probability(self, readings: Floats) -> Floats:
        """That of damage (n,), for readings (n, gauges) in microstrain."""
        values = (readings - self.mean) / self.scale
        for weight, bias in zip(self.weights[:-1], self.biases, strict=False):
            values = _ACTIVATIONS[self.activation](values @ weight + bias)
        return expit(values @ self.weights[-1] + self.biases[-1])[:, 0]

    def as_arrays(self) -> dict[str, Floats]:
        arrays = {"mean": self.mean, "scale": self.scale, "activation": np.array(self.activation)}
        for layer, pair in enumerate(zip(self.weights, self.biases, strict=True)):
            arrays[f"weights_{layer}"], arrays[f"biases_{layer}"] = pair
        return arrays

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, Floats]) -> Network:
        layers = range(sum(name.startswith("weights_") for name in arrays))
        weights, biases = (
            tuple(arrays[f"{kind}_{layer}"] for layer in layers) for kind in ("weights", "biases")
        )
        return cls(arrays["mean"], arrays["scale"], weights, biases, str(arrays["activation"]))


def majority(votes: Bools, voters: int) -> Bools:
    """For each run of `voters` votes, whether more than half are for damage."""
    return votes[: len(votes) // voters * voters].reshape(-1, voters).mean(axis=1) > 0.5
