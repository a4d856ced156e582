"""Simulated readings of a healthy part."""

import numpy as np
import polars

_ROWS_AT_ONCE = 360_000


def write_record(path, run, rows):
    """CSV at 1 kHz, with a new load of the run's envelope in every row."""
    response, rng = np.load(run / "response.npz"), np.random.default_rng(0)
    exact = response["amplitudes"] @ response["modes"].T
    with path.open("wb") as file:
        for start in range(0, rows, _ROWS_AT_ONCE):
            times = np.arange(start, min(start + _ROWS_AT_ONCE, rows)) / 1000
            values = rng.choice(exact, len(times)) + rng.normal(0, 2, (len(times), exact.shape[1]))
            columns = dict(zip((f"{n} [um/m]" for n in response["names"]), values.T, strict=True))
            polars.DataFrame({"Time [s]": times, **columns}).write_csv(
                file, include_header=not start, float_precision=3
            )
