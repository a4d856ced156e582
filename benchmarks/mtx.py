"""Time the reading of a 5-million-entry .mtx file, against numpy.loadtxt."""

import tempfile
import time
from pathlib import Path

import numpy as np

from strainwise_abaqus.mtx import read_mtx
from strainwise_mock.abaqus.matrices import write_entries

ENTRIES, BAND = 5_000_000, 40


def best_time(read):
    times = []
    for _ in range(3):
        start = time.perf_counter()
        read()
        times.append(time.perf_counter() - start)
    return min(times)


def main():
    columns = np.arange(ENTRIES) // BAND
    rows = columns + np.arange(ENTRIES) % BAND
    rows = np.minimum(rows, columns.max())
    values = 1e5 * np.random.default_rng(0).standard_normal(ENTRIES)
    labels = [rows // 3 + 1, rows % 3 + 1, columns // 3 + 1, columns % 3 + 1]
    forms = {
        "MATRIX INPUT": ("{},{}, {},{}, ", labels, ","),
        "COORDINATE": ("{} {} ", [rows + 1, columns + 1], None),
    }
    print("loadtxt gives only the table; read_mtx also builds the sparse matrix.")
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "job_STIF1.mtx")
        for form, (pattern, integers, delimiter) in forms.items():
            write_entries(path, pattern, integers, values)
            theirs = best_time(lambda delimiter=delimiter: np.loadtxt(path, delimiter=delimiter))
            ours = best_time(lambda: read_mtx(path))
            print(f"{form:13} loadtxt {theirs:.2f} s, read_mtx {ours:.2f} s: {theirs / ours:.1f}x")


if __name__ == "__main__":
    main()
