"""The load paper's network: one layer of tanh units and a linear output, by Levenberg-Marquardt."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
from scipy.linalg import LinAlgError, cho_factor, cho_solve

from ..arrays import Floats

PAPER_UNITS = 9
SEARCHED_UNITS = range(3, 21)
_EPOCHS, _PATIENCE = 1000, 6
_FIRST_DAMPING, _MOST_DAMPING = 1e-3, 1e10


@dataclass(frozen=True, eq=False)
class Network:
    """``tanh(readings @ weights.T + biases) @ output + offset``, for readings in microstrain."""

    weights: Floats
    biases: Floats
    output: Floats
    offset: float

    def predict(self, readings: Floats) -> Floats:
        """The ISF of `readings` (n, gauges). As in the paper, it may be negative near zero load."""
        return np.tanh(readings @ self.weights.T + self.biases) @ self.output + self.offset


@dataclass(frozen=True, eq=False)
class Training:
    """A network from its best epoch. `history` (epochs, 3) holds the mean squared error of the
    training, validation and test cases, and `rmse` is over all cases."""

    network: Network
    history: Floats
    rmse: float

    @property
    def validation_error(self) -> float:
        return float(self.history[:, 1].min())


def train_network(
    readings: Floats,
    isf: Floats,
    units: Iterable[int] = (PAPER_UNITS,),
    seed: int = 0,
    starts: int = 3,
) -> list[Training]:
    """For each number of hidden `units`, the best by validation error of several random `starts`.

    All use the same random split of the cases into 70% training, 15% validation and 15% test.
    """
    rng = np.random.default_rng(seed)
    parts = np.split(rng.permutation(len(isf)), [round(0.7 * len(isf)), round(0.85 * len(isf))])
    (middle, half), (level, span) = _range(readings), _range(isf)
    inputs, targets = (readings - middle) / half, (isf - level) / span
    sets = [(inputs[part], targets[part]) for part in parts]
    trainings = []
    for count in units:
        tries = [_train(_nguyen_widrow(count, inputs.shape[1], rng), sets) for _ in range(starts)]
        vector, history = min(tries, key=lambda attempt: attempt[1][:, 1].min())
        scaled = _network(vector, inputs.shape[1])
        weights = scaled.weights / half
        biases, offset = scaled.biases - weights @ middle, float(scaled.offset * span + level)
        network = Network(weights, biases, scaled.output * span, offset)
        rmse = float(np.sqrt(np.mean((network.predict(readings) - isf) ** 2)))
        trainings.append(Training(network, history * span**2, rmse))
    return trainings


def _range(values: Floats) -> tuple[Floats, Floats]:
    """The middle and half-width that map each column to -1 to 1."""
    low, high = values.min(axis=0), values.max(axis=0)
    return (low + high) / 2, np.where(high > low, (high - low) / 2, 1)


def _nguyen_widrow(units: int, inputs: int, rng: np.random.Generator) -> Floats:
    """Weights of random direction whose active regions share out the inputs' range."""
    size = 0.7 * units ** (1 / inputs)
    weights = rng.uniform(-1, 1, (units, inputs))
    weights *= size / np.linalg.norm(weights, axis=1, keepdims=True)
    biases = size * np.linspace(-1, 1, units) * np.sign(weights[:, 0])
    return np.concatenate([weights.ravel(), biases, rng.uniform(-0.5, 0.5, units + 1)])


def _network(vector: Floats, inputs: int) -> Network:
    units = (len(vector) - 1) // (inputs + 2)
    weights, biases, output, offset = np.split(vector, units * (inputs + np.arange(3)))
    return Network(weights.reshape(units, inputs), biases, output, offset[0])


def _jacobian(network: Network, inputs: Floats) -> Floats:
    hidden = np.tanh(inputs @ network.weights.T + network.biases)
    slopes = (1 - hidden**2) * network.output
    by_weight = (slopes[:, :, None] * inputs[:, None]).reshape(len(inputs), -1)
    return np.hstack([by_weight, slopes, hidden, np.ones((len(inputs), 1))])


def _error(vector: Floats, inputs: Floats, targets: Floats) -> float:
    return float(np.mean((_network(vector, inputs.shape[1]).predict(inputs) - targets) ** 2))


def _train(vector: Floats, sets: list[tuple[Floats, Floats]]) -> tuple[Floats, Floats]:
    """The parameters of the best epoch, and the errors of all epochs."""
    history, damping = [[_error(vector, *part) for part in sets]], _FIRST_DAMPING
    best, best_epoch, rises = vector, 0, 0
    while len(history) <= _EPOCHS and rises < _PATIENCE and damping < _MOST_DAMPING:
        vector, damping = _step(vector, damping, *sets[0])
        history.append([_error(vector, *part) for part in sets])
        rises += 1
        if history[-1][1] < history[best_epoch][1]:
            best, best_epoch, rises = vector, len(history) - 1, 0
    return best, np.array(history)


def _step(vector: Floats, damping: float, inputs: Floats, targets: Floats) -> tuple[Floats, float]:
    """Raise the damping until a step lowers the training error."""
    network = _network(vector, inputs.shape[1])
    residual, jacobian = targets - network.predict(inputs), _jacobian(network, inputs)
    normal, gradient = jacobian.T @ jacobian, jacobian.T @ residual
    while damping < _MOST_DAMPING:
        try:
            moved = vector + cho_solve(cho_factor(normal + damping * np.eye(len(vector))), gradient)
        except LinAlgError:
            moved = vector
        if _error(moved, inputs, targets) < np.mean(residual**2) and moved is not vector:
            return moved, damping / 10
        damping *= 10
    return vector, damping
