"""The damage detector's tables in C, and what keeps a run's detector from a device."""

import numpy as np
from scipy.special import chdtri

from ..arrays import Floats, length
from ..channels import Windower
from ..channels.health import predictor
from ..detection import Detector, Pipeline
from ..detection.search import deviations
from ..errors import InputError
from ..gauges.pooling import MOST_UNPOOLED
from ..tuning import TUNING, details
from .causes import Cause, Causes, Fault, Kind
from .detector_vectors import add_vectors
from .device import AREAS, COARSE_ERROR, COARSE_LEFT_OVER, PLAIN_MISFIT, TIE, Device
from .source import Bundle, Header

MOST_BYTES = 8 * 1024**2  # of constants and working memory together
_LEAST_NEW_LOAD_BENDS = 5  # gauges that must bend together to rule out a spike at once
_CARRIED_TERMS = {"curvature", "hysteresis", "extrapolation"}
_PARTS = ("algebra", "baseline", "spikes", "evidence", "statistic", "search", "causes", "verdict")
_AGAIN = "run it into another folder, calibrate that, and export it."


class NotCarriedError(InputError):
    """The C cannot judge as this run's monitor does."""


def add_detector(bundle: Bundle, pipeline: Pipeline) -> None:
    """Add the likelihood detector of a `pipeline`, or leave the `bundle` as it is and raise."""
    detector = pipeline.judge
    assert isinstance(detector, Detector)
    _check_carried(pipeline, detector)
    device, tables = Device(detector), Header()
    _windows(tables, pipeline.windower)
    _baseline(tables, detector)
    _health(tables, detector)
    _spikes(tables, detector)
    _evidence(tables, device)
    _statistic(tables, detector)
    _search(tables, device)
    _causes(tables, device.causes)
    _verdicts(tables, detector)
    working = _working_bytes(detector)
    if tables.size + working > MOST_BYTES:
        raise NotCarriedError(
            f"The C detector would need {(tables.size + working) / 1024**2:.1f} MiB for "
            f"{detector.gauges} gauges, {detector.basis.shape[0]} load components and windows of "
            f"{detector.settings.window}, and its limit is {MOST_BYTES / 1024**2:g} MiB. Give a "
            f"copy of the study fewer gauges or loads, or a shorter `window`, {_AGAIN}"
        )
    bundle.public.define(
        SW_WINDOW=detector.settings.window,
        SW_STRONG=detector.basis.shape[0],
        SW_PAIRS=len(detector.search.slopes),
        SW_TERMS=len(detector.baseline.terms),
        SW_DIRECTIONS=len(_to_directions(detector)),
        SW_PROBES=len(detector.search.probes),
        SW_THRESHOLD=detector.threshold(detector.basis.shape[0]),
    )
    bundle.add("detector", tables, working, *(f"detector_{part}.h" for part in _PARTS))
    add_vectors(bundle.vectors, pipeline, device)


def _check_carried(pipeline: Pipeline, detector: Detector) -> None:
    front_end = pipeline.front_end
    if front_end.points:
        raise NotCarriedError(
            f"The C detector takes 2 to {MOST_UNPOOLED} gauges, and does not pool this run's "
            f"{len(front_end.gauges)}. Give a copy of the study fewer gauges, {_AGAIN}"
        )
    lacking, remove = [], []
    if front_end.loads:
        lacking.append(f"the measured loads {', '.join(front_end.loads)}")
        remove.append("each load's `channel`")
    if others := sorted(set(detector.baseline.terms.kinds) - _CARRIED_TERMS):
        lacking.append(
            f"the calibration's terms for {' and '.join(others)} "
            f"({', '.join(front_end.thermometers)})"
        )
    if others or (lacking and front_end.thermometers):
        remove.append("`temperatures` in [readings]")
    if lacking:
        raise NotCarriedError(
            f"The C detector reads the gauges alone, and cannot carry {' or '.join(lacking)}. "
            f"Remove {' and '.join(remove)} from a copy of the study, {_AGAIN}"
        )


def _working_bytes(detector: Detector) -> int:
    """The size of ``sw_detector``, member by member."""
    size, gauges = detector.settings.window, detector.gauges
    loads, residuals = detector.basis.shape
    columns, values = gauges + len(detector.baseline.terms), (loads + 1) * residuals
    stream = 14 * gauges + 9
    window = size * (2 * gauges + 2 * loads + len(_to_directions(detector)) + 4) + 3
    evidence = columns * (size + 1) + 7
    readings = (loads + 1) * (columns + 2) + residuals + 3
    scratch = size * gauges + size * (size + 1) // 2 + values * (values + 2)
    cells = (size + 7) // 8 * gauges
    return 8 * (
        stream + window + evidence + readings + scratch + cells + len(detector.search.probes)
    )


def _triangle(matrix: Floats) -> Floats:
    return matrix[np.tril_indices(len(matrix))]


def _tuned(tables: Header, *names: str) -> None:
    tables.define(**{name.upper(): getattr(TUNING, name) for name in names})


def _details(tables: Header, *names: str) -> None:
    tables.define(**{name: getattr(details, name) for name in names})


def _windows(tables: Header, windower: Windower) -> None:
    _details(tables, "BEND_SHARE", "LONE_BEND")
    tables.define(
        JUMP=windower.jump,
        BEND_JUMP=details.BEND_JUMPS * windower.jump,
        SPIKE_BEND=TUNING.spike * windower.noise * details.BEND_NOISE,
        MOST_BENDS=windower.most_bends,
        NEW_LOAD_BENDS=max(windower.gauges - windower.most_bends, _LEAST_NEW_LOAD_BENDS),
        STRIDE=windower.stride,
        DURATION=windower.duration,
        PAUSE=TUNING.pause * windower.duration,
        LONGEST=TUNING.longest_window,
    )


def _to_directions(detector: Detector) -> Floats:
    """(directions, gauges): from readings to the loads of the baseline's terms. At least one."""
    basis = detector.basis
    mapping = (basis.to_loads.T @ basis.to_regressors @ detector.baseline.terms.directions).T
    return mapping if len(mapping) else np.zeros((1, detector.gauges))


def _baseline(tables: Header, detector: Detector) -> None:
    baseline, basis, bounds = detector.baseline, detector.basis, detector.bounds
    _tuned(tables, "envelope_deviations")
    _details(tables, "SHARP")
    tables.define(BASELINE_LOADS=baseline.loads.shape[1])
    tables.tables("int8_t", kept_terms=np.flatnonzero(baseline.terms.kept))
    tables.tables(
        "double",
        to_components=np.vstack([basis.to_loads, basis.to_residuals]),
        to_regressors=basis.to_regressors.T,
        to_directions=_to_directions(detector),
        sizes=basis.sizes,
        weak_loads=basis.weak_loads,
        weak_growth=basis.weak_growth,
        baseline_limits=baseline.terms.limits,
        coefficients=baseline.coefficients.T.ravel(),
        load_limits=bounds.sizes,
        ratio_limits=bounds.ratios,
        load_noise=bounds.noise,
    )


def _health(tables: Header, detector: Detector) -> None:
    noise = detector.settings.noise.noise
    predict, span = predictor(detector.baseline.modes, noise).T, details.NOISE_SPAN * noise
    _details(tables, "STILL_SHARE", "MOST_STILL_SHARE", "CLEAR_SPAN")
    _details(tables, "LEAST_CLIPPED", "CLIPPED_SHARE")
    tables.define(
        IMPOSSIBLE=details.BEYOND_ALL * np.abs(detector.baseline.modes).max(),
        NOISE_SPAN=span,
        CLEAR_CHANGE=TUNING.clear_change * noise,
        MODEL_DOUBT=TUNING.worst_model * (not detector.baseline.states),
    )
    tables.tables("double", predictor=predict, noise_spans=span * length(predict))


def _spikes(tables: Header, detector: Detector) -> None:
    modes = detector.baseline.modes
    _tuned(tables, "spike", "spiky_share", "least_spike_states", "hold")
    _details(tables, "MENDING_ROUNDS", "FITTING_ROUNDS", "MEDIAN_TO_DEVIATION", "SETTLED")
    tables.define(
        BRIEF_ROWS=details.BRIEF_ROWS,
        LASTING_ROWS=details.FAR_LONGER * details.BRIEF_ROWS,
        MOST_SPIKES=max(details.LEAST_SPIKES, len(modes) // details.GAUGES_PER_SPIKE),
    )
    tables.tables("double", precision=np.linalg.inv(modes @ modes.T + detector.baseline.noise))


def _evidence(tables: Header, device: Device) -> None:
    basis, noise = device.detector.basis, device.detector.settings.noise
    _tuned(tables, "drift_rows", "least_sampled_rows", "least_coherence")
    _details(tables, "MOST_AVERAGED", "ZERO_MOVEMENTS", "ALIKE_POWER")
    _details(tables, "ALONE", "LEAST_ALONE_RESIDUALS")
    tables.define(
        DRIFT_VARIANCE=(noise.drift / noise.noise) ** 2,
        WHITE_NOISE=int(np.allclose(np.diag(basis.baseline.noise), noise.noise**2)),
        DRIFT_TIME=noise.drift_time or 0.0,
        MOVEMENT_LIMIT=chdtri(basis.shape[1], TUNING.zero_movement_rate / details.MOVEMENT_SHAPES),
    )
    clear = np.minimum(basis.sizes / (details.CLEAR_LOAD * TUNING.strong_load), 1)
    tables.tables("double", lag_scales=device.lag_scales, clear_loads=clear)


def _statistic(tables: Header, detector: Detector) -> None:
    basis, residuals = detector.basis, detector.basis.shape[1]
    slopes = basis.sizes / np.sqrt(detector.gauges)
    slopes[1:] *= TUNING.change_of_other_loads
    covariance = basis.covariance.swapaxes(2, 3).reshape(len(basis.covariance) * residuals, -1)
    _tuned(tables, "loud_load", "varied_load", "weak_tails", "zero_jump", "explained_share")
    _details(tables, "UNVARIED")
    tables.define(
        NOISE_WORTH=TUNING.stated_noise_worth, OFFSET_LIMIT=chdtri(residuals, TUNING.offset_rate)
    )
    tables.tables(
        "double",
        offset_slopes=slopes,
        zero_covariance=_triangle(basis.zero),
        baseline_covariance=_triangle(covariance),
    )


def _search(tables: Header, device: Device) -> None:
    detector, search = device.detector, device.detector.search
    rate = detector.settings.false_alarm_rate
    counts, steps = device.slopes
    origin, step, places = device.site_grid
    _tuned(tables, "plain_level")
    _details(tables, "BORDERLINE_STEP")
    tables.define(
        HYPOTHESES=len(search.sizes),
        PROBE_SIZE=int(search.sizes[search.probes[0]]),
        SITE_STEP=step,
        BORDERLINE=float(np.float32(details.BORDERLINE_SHARE * deviations(rate))),
        DETECTABLE=search.detectable(np.ones(1), rate)[0],
        TIE=TIE,
        LEAST_AREA=AREAS[0],
        MOST_AREA=AREAS[1],
    )
    tables.tables("int16_t", slopes=counts.T)
    tables.tables("float", slope_steps=steps)
    tables.tables("int8_t", hypothesis_sizes=search.sizes)
    tables.tables("uint16_t", hypothesis_sites=places)
    thresholds = [detector.threshold(varied) for varied in range(detector.basis.shape[0] + 1)]
    tables.tables(
        "double", site_origin=origin, diameters=detector.library.diameters, thresholds=thresholds
    )


def _causes(tables: Header, causes: Causes) -> None:
    alone, together = causes.zero_covariances
    for prefix, names in (
        ("CAUSE", [kind.name for kind in Kind]),
        ("CAUSE", Cause._fields),
        ("FAULT", Fault._fields),
    ):
        tables.define(**{f"{prefix}_{name.upper()}": place for place, name in enumerate(names)})
    tables.define(
        CAUSE_KINDS=len(Kind),
        CAUSES=len(causes.listed),
        FAULTS=len(causes.faults),
        SUSPECTS=len(causes.suspects),
    )
    tables.tables("int8_t", suspect_gauges=causes.suspects.ravel())
    tables.tables(
        "double",
        causes=causes.listed,
        faults=causes.faults,
        any_fault=causes.any_fault,
        change_covariance=_triangle(causes.change_covariance),
        unlearnt_covariance=_triangle(causes.unlearnt_covariance),
        own_zeros=_triangle(alone),
        common_zero=_triangle(together),
        gauge_loads=causes.detector.basis.load_readings,
        gauge_errors=causes.gauge_errors,
    )


def _verdicts(tables: Header, detector: Detector) -> None:
    loads, residuals = detector.basis.shape
    scatters = np.maximum(residuals * np.arange(detector.settings.window), 1)
    values = np.maximum(residuals * np.arange(loads + 2), 1)
    _tuned(tables, "least_load", "left_over", "slope_over_scatter", "outside_dominance")
    tables.define(
        LARGEST_DIAMETER=detector.library.diameters[-1],
        PLAIN_MISFIT=PLAIN_MISFIT,
        COARSE_ERROR=COARSE_ERROR,
        COARSE_LEFT_OVER=COARSE_LEFT_OVER,
    )
    tables.tables(
        "double",
        scatter_limits=TUNING.noise_margin**2 * chdtri(scatters, details.SCATTER_RATE),
        misfit_limits=chdtri(values, TUNING.misfit_rate),
    )
