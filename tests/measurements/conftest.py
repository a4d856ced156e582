import numpy as np
import pytest

from strainwise.measurements import Channels, read_readings


@pytest.fixture
def gathered():
    """All strains and times of a file."""

    def gather(path, gauges=("A", "B"), **settings):
        chunks = list(read_readings(path, gauges, Channels(**settings)))
        times = None if chunks[0].times is None else np.concatenate([c.times for c in chunks])
        return np.concatenate([chunk.strains for chunk in chunks]), times

    return gather


@pytest.fixture
def logged(tmp_path, gathered):
    """The same for a text that is saved first."""

    def save_and_gather(text, gauges=("A", "B"), encoding="utf-8", **settings):
        (tmp_path / "log.csv").write_bytes(text.encode(encoding))
        return gathered(tmp_path / "log.csv", gauges, **settings)

    return save_and_gather
