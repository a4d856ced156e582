"""Fit the parameters that the readings determine, and say how well."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from scipy.optimize import lsq_linear, minimize

from ..arrays import Floats
from ..progress import steps
from .parameters import Parameter
from .prediction import Predictor

_DETERMINED = 0.5  # of its range's half width: the widest 95% interval of a fitted parameter
_WEAK = 0.1
_CONFIDENCE = 1.96
_SETTLED = 2e-3  # relative change of every parameter
_SCALES = np.geomspace(1e-3, 100, 61)
_EVALUATIONS = {"least-squares": 20, "nelder-mead": 500}


@dataclass(frozen=True)
class Estimate:
    """A parameter's `value`, with its 95% `interval` if it was fitted."""

    name: str
    initial: float
    value: float
    interval: tuple[float, float] | None
    at_bound: bool


@dataclass(frozen=True, eq=False)
class Fit:
    """The outcome of updating.

    Attributes
    ----------
    factors
        On each parameter's initial value.
    measured, before, after, deviations
        (gauges,) in microstrain; the last is one standard deviation of the difference expected.
    misfit
        The root-mean-square difference after the fit, in those deviations. About one is good.
    history
        The mean squared difference for each trial.
    evaluations
        How many sets of materials were solved.
    """

    estimates: list[Estimate]
    factors: Floats
    measured: Floats
    before: Floats
    after: Floats
    deviations: Floats
    misfit: float
    history: list[float]
    evaluations: int
    converged: bool


@dataclass(frozen=True, eq=False)
class Measured:
    """`strains` (gauges,), NaN where there is none, with standard deviations in microstrain.

    `noise` is certain. `tolerance` is what the gauges and the model may get wrong; how much of it
    they do is estimated from the fit.
    """

    strains: Floats
    noise: Floats
    tolerance: Floats


def fit(
    predictor: Predictor, measured: Measured, method: str = "least-squares", most: int | None = None
) -> Fit:
    """Fit the predictor's parameters, in `most` trials at the most.

    "least-squares" weights each gauge by its errors. "nelder-mead" minimises the paper's plain mean
    squared error, over all parameters that would be determined if noise were the only error.
    """
    problem = _Problem(predictor, measured)
    before = predictor.readings(np.ones(len(predictor.parameters)))
    search = _gauss_newton if method == "least-squares" else _nelder_mead
    logs, converged = search(problem, most or _EVALUATIONS[method])
    residuals, jacobian = problem.residuals(logs), problem.jacobian(logs)
    deviations = problem.deviations(problem.error_scale(logs, residuals, jacobian))
    weights = 1 / deviations if method == "least-squares" else np.ones(len(deviations))
    spread = _spread(problem, jacobian, residuals, weights, deviations)
    freedom = max(len(residuals) - problem.free.sum(), 1)
    return Fit(
        list(map(_estimate, predictor.parameters, logs, spread)),
        np.exp(logs),
        measured.strains,
        before,
        predictor.readings(np.exp(logs)),
        np.hypot(measured.noise, measured.tolerance),
        float(np.linalg.norm(residuals / problem.deviations(1.0)) / np.sqrt(freedom)),
        problem.history,
        predictor.evaluations,
        converged,
    )


class _Problem:
    """Residuals in microstrain, as functions of the logarithms of the factors."""

    def __init__(self, predictor: Predictor, measured: Measured) -> None:
        self._predictor, self._measured = predictor, measured
        self._used = ~np.isnan(measured.strains)
        limits = np.array([parameter.limits for parameter in predictor.parameters])
        self.low, self.high = np.log(limits).T
        self.halves = np.ptp(limits, axis=1) / 2
        self.free = np.zeros(len(limits), dtype=bool)
        self.history: list[float] = []
        self._linearised: tuple[Floats, Floats] | None = None

    def residuals(self, logs: Floats) -> Floats:
        if not self._predictor.is_stable(np.exp(logs)):
            return np.full(self._used.sum(), np.inf)
        return (self._predictor.readings(np.exp(logs)) - self._measured.strains)[self._used]

    def trial(self, logs: Floats) -> Floats:
        residuals = self.residuals(logs)
        self.history.append(float(np.mean(residuals**2)))
        return residuals

    def jacobian(self, logs: Floats) -> Floats:
        if self._linearised is None or self._linearised[0] is not logs:
            self._linearised = logs, self._predictor.derivatives(np.exp(logs))[self._used]
        return self._linearised[1]

    def deviations(self, scale: float) -> Floats:
        return np.hypot(self._measured.noise, scale * self._measured.tolerance)[self._used]

    def error_scale(self, logs: Floats, residuals: Floats, jacobian: Floats) -> float:
        """How many times the tolerances the errors are, by what no parameters can explain.

        It is the likeliest scale; but below one, the largest that the readings leave plausible.
        """
        effects, offsets = jacobian * self.halves / np.sqrt(3), residuals - jacobian @ logs

        def cost(scale: float) -> float:
            deviations = self.deviations(scale)
            left, sizes, _ = np.linalg.svd(effects / deviations[:, None], full_matrices=False)
            along = left.T @ (offsets / deviations)
            across = offsets / deviations - left @ along
            fitted = np.sum(along**2 / (1 + sizes**2) + np.log1p(sizes**2))
            return float(across @ across + fitted + 2 * np.log(deviations).sum())

        costs = np.array(list(map(cost, _SCALES)))
        plausible = _SCALES[costs < costs.min() + _CONFIDENCE**2].max()
        return float(min(plausible, max(_SCALES[costs.argmin()], 1)))

    def release(self, jacobian: Floats, deviations: Floats) -> None:
        """Free the best-determined parameter in turn, while all free ones stay determined.

        None may owe that to a far weaker one being exactly as given.
        """
        scaled = jacobian * self.halves / deviations[:, None]
        strengths = np.linalg.norm(scaled, axis=0)

        def spreads(index: int) -> Floats:
            columns = scaled[:, [*np.flatnonzero(self.free), index]]
            weak = scaled[:, ~self.free & (strengths < _WEAK * strengths[index])] / np.sqrt(3)
            links = weak.T @ columns
            blurred = links.T @ np.linalg.solve(np.eye(len(links)) + weak.T @ weak, links)
            information = columns.T @ columns - blurred
            ridge = (1e-12 * np.trace(information) + 1e-12) * np.eye(len(information))
            return np.sqrt(np.abs(np.diag(np.linalg.inv(information + ridge))))

        while True:
            trials = {index: spreads(index) for index in np.flatnonzero(~self.free).tolist()}
            fitting = [i for i, each in trials.items() if _CONFIDENCE * each.max() < _DETERMINED]
            if not fitting:
                return
            self.free[min(fitting, key=lambda index: trials[index][-1])] = True


def _gauss_newton(problem: _Problem, most: int) -> tuple[Floats, bool]:
    """Bounded steps, halved where they do not help. Strain is nearly linear in the logarithms."""
    logs, step, free = np.zeros(len(problem.free)), None, problem.free
    residuals = problem.trial(logs)
    for _ in steps("Least squares", range(most - 1)):
        if step is None:
            jacobian, step = problem.jacobian(logs), np.zeros(len(logs))
            scale = problem.error_scale(logs, residuals, jacobian)
            # Far from the solution, curvature passes for error; a poor fit must not stop the fit.
            problem.release(jacobian, problem.deviations(min(scale, 1.0)))
            if free.any():
                deviations = problem.deviations(scale)
                room = (problem.low - logs)[free], (problem.high - logs)[free]
                system = jacobian[:, free] / deviations[:, None], -residuals / deviations
                step[free] = lsq_linear(*system, room, "bvls").x
        if np.abs(step).max() < _SETTLED:
            return logs, True
        reached = problem.trial(logs + step)
        if np.linalg.norm(reached / deviations) < np.linalg.norm(residuals / deviations):
            logs, residuals, step = logs + step, reached, None
        else:
            step = step / 2
    return logs, False


def _nelder_mead(problem: _Problem, most: int) -> tuple[Floats, bool]:
    start, free = np.zeros(len(problem.free)), problem.free
    problem.release(problem.jacobian(start), problem.deviations(0.0))
    if not free.any():
        return start, True

    def logs_of(factors: Floats) -> Floats:
        logs = np.zeros(len(free))
        logs[free] = np.log(factors)
        return logs

    def error(factors: Floats) -> float:
        next(progress, None)
        problem.trial(logs_of(factors))
        return problem.history[-1]

    progress = steps("Nelder-Mead", range(most))
    bounds = np.exp([problem.low, problem.high]).T[free]
    options = {"maxfev": most, "xatol": _SETTLED, "fatol": np.inf}
    result = minimize(
        error, np.ones(free.sum()), method="Nelder-Mead", bounds=bounds, options=options
    )
    return logs_of(result.x), bool(result.success)


def _spread(
    problem: _Problem, jacobian: Floats, residuals: Floats, weights: Floats, deviations: Floats
) -> Floats:
    """The standard deviation of each fitted logarithm; NaN for the others.

    It includes what the others cause, if each may lie anywhere within its bounds, and the way
    that a fit had still to go when it stopped or met a bound.
    """
    free = problem.free
    gain = np.linalg.pinv(weights[:, None] * jacobian[:, free]) * weights
    unknown = jacobian[:, ~free] * problem.halves[~free] / np.sqrt(3)
    spread = np.full(len(free), np.nan)
    errors = np.column_stack([gain * deviations, gain @ unknown, gain @ residuals])
    spread[free] = np.linalg.norm(errors, axis=1)
    return spread


def _estimate(parameter: Parameter, log: float, spread: float) -> Estimate:
    initial, value = parameter.initial, parameter.initial * float(np.exp(log))
    if np.isnan(spread):
        return Estimate(parameter.name, initial, initial, None, False)
    low, high = sorted((value * np.exp(np.array([-1, 1]) * min(_CONFIDENCE * spread, 20))).tolist())
    at_bound = bool(np.abs(np.log(parameter.limits) - log).min() < _SETTLED)
    return Estimate(parameter.name, initial, value, (low, high), at_bound)
