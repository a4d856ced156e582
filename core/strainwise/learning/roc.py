"""Receiver operating characteristics."""

import numpy as np

from ..arrays import Floats

FALSE_ALARM_RATES = np.concatenate([[0], np.geomspace(1e-3, 1, 61)])


def detection_rates(healthy: Floats, damaged: Floats, rates: Floats = FALSE_ALARM_RATES) -> Floats:
    """The share of `damaged` scores above the levels that `healthy` ones pass at the `rates`."""
    levels = np.quantile(healthy, 1 - np.asarray(rates), method="higher")
    return np.where(np.asarray(rates) < 1, np.mean(damaged > levels[:, None], axis=1), 1.0)
