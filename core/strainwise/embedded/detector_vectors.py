"""A short record that tries each path of the C detector, with the verdicts that it must give."""

from collections.abc import Iterator

import numpy as np

from ..arrays import Floats
from ..channels import Pending, States
from ..detection import Detector, Pipeline, Verdict
from ..detection.verdict import (
    LOAD_TOO_LOW,
    OUTSIDE_ENVELOPE,
    TOO_FEW_GAUGES,
    UNCALIBRATED,
    UNEXPLAINED,
)
from .device import Device
from .source import Header

STATES = ("healthy", "damaged", "undecided")
REASONS = (None, LOAD_TOO_LOW, OUTSIDE_ENVELOPE, TOO_FEW_GAUGES, UNEXPLAINED, UNCALIBRATED)


def add_vectors(vectors: Header, pipeline: Pipeline, device: Device) -> None:
    settings, front_end = device.detector.settings, pipeline.front_end
    readings = np.concatenate(list(_test_record(device.detector))).round(3)
    times = np.arange(len(readings)) * settings.duration / (4 * settings.window)
    rows = front_end.rows(readings, times)
    windows = pipeline.windower.step(Pending.start(rows), rows, last=True)[1]
    verdicts = (device.judge(windows.select(one)) for one in np.arange(len(windows))[:, None])
    expected = [_as_numbers(verdict, front_end.gauges) for verdict in verdicts]
    vectors.define(DETECTOR_ROWS=len(readings), VERDICTS=len(expected))
    vectors.tables(
        "double", detector_readings=readings, detector_times=times, detector_expected=expected
    )


def _as_numbers(verdict: Verdict, gauges: tuple[str, ...]) -> Floats:
    """The members of the C structure, in order."""
    faulty = [gauges.index(name) for name in verdict.faulty_gauges] or [-1]
    codes = STATES.index(verdict.state), REASONS.index(verdict.reason), faulty[0]
    figures = verdict.evidence, verdict.smallest_detectable, verdict.diameter
    location = verdict.location or [None] * 3
    members = [verdict.row, verdict.load_states, *codes, *figures, *location, verdict.threshold]
    return np.array(members, dtype=float)


def _test_record(detector: Detector) -> Iterator[Floats]:
    """Healthy; damaged; an unlisted change; failing gauges; moving zeros; odd loads; a ramp."""
    rng, search, baseline = np.random.default_rng(0), detector.search, detector.baseline
    modes, size, noise = baseline.modes, detector.settings.window, detector.settings.noise.noise
    first, order = np.eye(len(modes))[0], np.arange(size)[:, None]
    strongest = np.argsort(-np.linalg.norm(search.slopes, axis=0))[len(search.sizes) // 20]
    damage = detector.library.signatures[search.sizes[strongest], search.sites[strongest]]

    def measured(strains: Floats) -> Floats:
        states = States.of(strains)
        terms = detector.basis.terms(strains, states.travel, states.temperatures)
        return strains + terms @ baseline.coefficients.T + rng.normal(0, noise, strains.shape)

    def loaded(own: Floats) -> Floats:
        return rng.choice(detector.response.amplitudes, size) @ own.T

    unlisted = modes * rng.normal(1, 0.1, (len(modes), 1))
    failing = [modes * (1 - lost * first[:, None]) for lost in (0.3, 1)]
    for own in (modes, modes, modes + damage, unlisted, *failing, 5 * modes, 0 * modes):
        yield measured(loaded(own))
    spike, gap = order == size // 3, np.where((order == size // 2) * first, np.nan, 0)
    yield measured(loaded(modes)) + 100 * noise * spike * first + gap
    yield measured(loaded(modes)) + 100 * noise * first
    yield measured(loaded(modes)) + rng.normal(0, 20 * noise, len(modes)) * (order >= size // 2)
    ramp = measured(np.outer(np.linspace(0, 1, 3 * size), loaded(modes)[0]))
    ramp[size, 0] += 100 * noise
    yield ramp
