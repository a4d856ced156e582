"""Read a simulated record of nine gauges at 1 kHz, beside a bare parse of the same file.

Usage: readings.py [MINUTES]
"""

import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import polars as pl

from strainwise import read_readings

GAUGES = [f"SG{number}" for number in range(1, 10)]


def main(minutes):
    rng = np.random.default_rng(0)
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "record.csv"
        with path.open("wb") as file:
            for minute in range(minutes):
                table = {"Time [s]": 60 * minute + np.arange(60_000) / 1000}
                table |= {f"{name} [µm/m]": rng.normal(500, 200, 60_000) for name in GAUGES}
                pl.DataFrame(table).write_csv(file, include_header=not minute, float_precision=3)
        readers = {
            "read_readings": lambda: sum(len(c.strains) for c in read_readings(path, GAUGES)),
            "polars.read_csv, whole": lambda: len(pl.read_csv(path)),
        }
        for name, read in readers.items():
            start, busy = time.perf_counter(), time.process_time()
            rows = read()
            seconds, processor = time.perf_counter() - start, time.process_time() - busy
            print(f"{name}: {rows:,} rows in {seconds:.1f} s ({processor:.1f} s of processor time)")


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 60)
