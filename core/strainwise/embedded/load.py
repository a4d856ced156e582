"""The load estimator's tables and test vectors in C."""

import numpy as np

from ..tracking import Status, Tracker
from ..tracking import estimator as rules
from .source import Bundle, Header

_VECTORS = 100


def add_load_estimator(bundle: Bundle, tracker: Tracker) -> None:
    own, tables = tracker.estimator, Header()
    gains = own.gains[:, : own.gains.shape[1] - len(tracker.spots)]
    cones, results, components = gains.shape
    tables.define(CONES=cones, RESULTS=results, COMPONENTS=components, LEVELS=len(own.levels))
    tables.define(LOADS=len(own.limits), FORCES=len(own.boxes), REST=own.rest)
    tables.define(ZERO_LEVEL=int(np.searchsorted(own.levels, 0)), OUTSIDE=own.outside)
    shared = (
        "REVERSED",
        "FIRST_NOISE",
        "NOISE_STEPS",
        "NOISE_PRIOR",
        "AMBIGUOUS",
        "RANGE_SLACK",
        "TINY",
    )
    tables.define(**{name: getattr(rules, name) for name in shared})
    plain = ("basis", "whitener", "centres", "axes", "spreads", "levels", "limits")
    tables.tables(
        "float", **{name: getattr(own, name) for name in plain}, signal_variances=own.signal
    )
    tables.tables("float", gains=gains)
    tables.tables("float", box_low=own.boxes[:, 0].ravel(), box_high=own.boxes[:, 1].ravel())
    names = tracker.columns
    bundle.public.define(SW_LOAD_VALUES=len(names))
    bundle.public.names("SW_LOAD_NAMES", names)
    bundle.add("load", tables, 8 * (len(names) + 1))
    _add_vectors(bundle.vectors, tracker)


def _add_vectors(vectors: Header, tracker: Tracker) -> None:
    """Loads of the envelope; small, reversed and excessive ones; nonsense; zero; a missing one."""
    rng, samples = np.random.default_rng(0), tracker.samples
    scales = rng.choice([1, 1, 1, 0.01, -1, 3], (_VECTORS, 1))
    readings = scales * samples.readings[:_VECTORS] + samples.errors[:_VECTORS]
    readings[:10] = rng.permuted(readings[:10], axis=1)
    readings[10] = 0
    estimates = tracker.estimate(readings := readings.round(3))
    expected = np.column_stack([tracker.table(estimates), estimates.status])
    readings[-1, 0], expected[-1], expected[-1, -1] = np.nan, np.nan, Status.TOO_FEW_GAUGES
    vectors.define(LOAD_ROWS=len(readings))
    vectors.tables("double", load_readings=readings, load_expected=expected)
