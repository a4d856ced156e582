"""The damage detector's tables and test vectors in C."""

from collections.abc import Iterator

import numpy as np
from scipy.special import chdtri

from ..arrays import Floats
from ..monitoring import Monitor, Verdict, Windower, Windows, evidence, windows
from ..monitoring import detector as rules
from ..monitoring.search import _LEAST_BORDERLINE, _deviations, in_steps
from ..monitoring.verdict import LOAD_TOO_LOW, OUTSIDE_ENVELOPE, TOO_FEW_GAUGES, UNEXPLAINED
from . import device
from .device import DeviceDetector
from .source import Bundle, Header

STATES = ("healthy", "damaged", "undecided")
REASONS = (None, LOAD_TOO_LOW, OUTSIDE_ENVELOPE, TOO_FEW_GAUGES, UNEXPLAINED)


def add_detector(bundle: Bundle, detector: DeviceDetector, typical: float) -> None:
    """`typical` is the root-mean-square reading, by which load states are told apart."""
    tables, gauges, strong = Header(), len(bundle.gauges), detector.frame.strong
    size, pairs, probes = (
        detector.settings.window,
        len(detector.belief.mean),
        len(detector.search.probes),
    )
    bundle.public.define(SW_WINDOW=size, SW_STRONG=strong, SW_PAIRS=pairs, SW_PROBES=probes)
    bundle.public.define(SW_THRESHOLD=detector.window_alarm.threshold)
    _windows(tables, detector, typical)
    _evidence(tables, detector)
    _search(tables, detector)
    _verdicts(tables, detector)
    doubles = size * (gauges + 2 * strong + 2 * size + 5) + pairs * (2 * pairs + 1)
    doubles += gauges * (strong**2 + 2 * strong + 7) + strong**2 + 5 + (probes + 1) // 2
    bundle.add("detector", tables, 8 * doubles, "detector_evidence.h", "detector_verdict.h")
    readings = np.concatenate(list(_test_record(detector))).round(3)
    times = np.arange(len(readings)) * detector.settings.duration / (4 * size)
    expected = [
        as_numbers(detector, v)
        for v in device_monitor(detector, typical).watch([(readings, times)])
    ]
    bundle.vectors.define(DETECTOR_ROWS=len(readings), VERDICTS=len(expected))
    bundle.vectors.tables(
        "double", detector_readings=readings, detector_times=times, detector_expected=expected
    )


def device_monitor(detector: DeviceDetector, typical: float) -> Monitor:
    """What the C gives for readings of which none is missing."""

    def judge(own: Windows) -> list[Verdict]:
        return detector.judge(detector.gather(own), detector.outside(own), detector.window_alarm)

    return Monitor(detector.response.names, typical, detector.settings, judge)


def as_numbers(detector: DeviceDetector, verdict: Verdict) -> Floats:
    """The members of the C structure, in order."""
    faulty = [detector.response.names.index(name) for name in verdict.faulty_gauges] or [-1]
    codes = STATES.index(verdict.state), REASONS.index(verdict.reason), faulty[0]
    figures = verdict.evidence, verdict.smallest_detectable, verdict.diameter
    location = verdict.location or [None] * 3
    return np.array([verdict.row, verdict.load_states, *codes, *figures, *location], dtype=float)


def _windows(tables: Header, detector: DeviceDetector, typical: float) -> None:
    settings = detector.settings
    cutter = Windower(
        len(detector.response.names),
        settings.window,
        settings.noise.noise,
        typical,
        settings.duration,
    )
    tables.define(
        JUMP=cutter._jump,
        STRIDE=cutter._stride,
        DURATION=settings.duration,
        LONGEST=windows._LONGEST,
    )


def _evidence(tables: Header, detector: DeviceDetector) -> None:
    frame, belief, noise = detector.frame, detector.belief, detector.settings.noise
    (component, regressor), weak = frame.pairs, len(frame.axes) - frame.strong
    tables.define(NOISE=noise.noise, DRIFT=noise.drift, DRIFT_TIME=noise.drift_time or 0.0)
    tables.define(DRIFT_ROWS=evidence._DRIFT_ROWS, SCATTER_PRIOR=evidence._SCATTER_PRIOR)
    tables.define(
        LEAST_COHERENCE=evidence._LEAST_COHERENCE,
        OFFSET_LIMIT=chdtri(max(weak, 1), evidence._OFFSET_RATE),
    )
    tables.tables("int16_t", pair_component=component, pair_regressor=regressor)
    tables.tables(
        "double",
        axes=frame.axes.T,
        sizes=frame.sizes,
        belief_mean=belief.mean,
        belief_covariance=belief.covariance,
        weak_variances=frame.sizes[component] ** 2 / np.where(regressor == 0, 1, frame.strong),
    )


def _search(tables: Header, detector: DeviceDetector) -> None:
    search, rate, (origin, step, places) = (
        detector.search,
        detector.window_alarm.rate,
        detector.site_grid,
    )
    counts, steps = in_steps(np.hstack([search.slopes, detector.gain_faults]))
    tables.define(
        HYPOTHESES=len(search.sizes), PROBE_SIZE=int(search.sizes[search.probes[0]]), SITE_STEP=step
    )
    tables.define(GAIN_CHANGES=detector.gain_faults.shape[1] // len(detector.response.names))
    tables.define(
        BORDERLINE=0.9 * _deviations(rate), DETECTABLE=search.detectable(np.ones(1), rate)[0]
    )
    tables.define(LEAST_BORDERLINE=_LEAST_BORDERLINE)
    tables.tables("int16_t", slopes=counts.T)
    tables.tables("int8_t", slope_exponents=np.log2(steps).round(), hypothesis_sizes=search.sizes)
    tables.tables("uint16_t", hypothesis_sites=places)
    tables.tables("double", site_origin=origin, diameters=detector.library.diameters)


def _verdicts(tables: Header, detector: DeviceDetector) -> None:
    frame, bounds = detector.frame, detector.bounds
    spare = np.maximum(np.arange(detector.settings.window + 1) - 1 - frame.strong, 0)
    tables.define(
        LEAST_LOAD=rules._LEAST_LOAD, ZERO_JUMP=rules._JUMP, MISFIT_LIMIT=detector._misfit_limit
    )
    tables.define(
        LARGEST_DIAMETER=detector.library.diameters[-1], FAULT_HANDICAP=device.FAULT_HANDICAP
    )
    tables.define(LEFT_OVER=device.LEFT_OVER, LEFT_OVER_OUTSIDE=device.LEFT_OVER_OUTSIDE)
    tables.define(LEAST_AREA=device.AREAS[0], MOST_AREA=device.AREAS[1])
    tables.define(LEAST_GAIN=device.GAINS[0], MOST_GAIN=device.GAINS[1])
    tables.tables(
        "double", load_limits=bounds.sizes, ratio_limits=bounds.ratios, load_slack=bounds.slack
    )
    tables.tables(
        "double", scatter_limits=rules._scatter_limit((len(frame.axes) - frame.strong) * spare)
    )


def _test_record(detector: DeviceDetector) -> Iterator[Floats]:
    """Healthy; damaged; a gain fault; a moved zero; overloaded; unloaded; a ramp."""
    rng, response, search = np.random.default_rng(0), detector.response, detector.search
    modes, size, first = (
        response.modes + detector.belief.built,
        detector.settings.window,
        np.eye(len(response.modes))[0],
    )
    strongest = np.argsort(-np.linalg.norm(search.slopes, axis=0))[len(search.sizes) // 20]
    damage = detector.library.signatures[search.sizes[strongest], search.sites[strongest]]
    noise = detector.settings.noise.noise

    def rows(own: Floats) -> Floats:
        return rng.choice(response.amplitudes, size) @ own.T + rng.normal(
            0, noise, (size, len(own))
        )

    yield from map(rows, [modes, modes, modes + damage, modes * (1 - first[:, None] / 2)])
    yield rows(modes) + 100 * noise * first
    yield from map(rows, [5 * modes, 0 * modes])
    yield rows(0 * modes).repeat(3, axis=0) + np.outer(np.linspace(0, 1, 3 * size), rows(modes)[0])
