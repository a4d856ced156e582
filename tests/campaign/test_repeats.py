"""Which rows of a file are new, however the files overlap and however they are read."""

import io

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from strainwise.channels import repeats
from strainwise.channels.repeats import JudgedRows, RepeatFilter, fingerprints
from strainwise.measurements import Chunk
from strainwise.workflow.new_rows import new_rows

LOG = np.random.default_rng(0).normal(0, 300, (300, 3)).round(1)


class Record:
    """Takes files as a monitor does, and keeps the rows that it would judge."""

    def __init__(self, chunk=1000):
        self.chunk, self.judged, self.file, self.rows = chunk, JudgedRows(), io.BytesIO(), []

    def take(self, rows):
        """The numbers of the new rows."""
        starts, taken = range(0, len(rows), self.chunk), []
        chunks = (Chunk(rows[start : start + self.chunk], None) for start in starts)
        for new in new_rows("", chunks, RepeatFilter(self.judged, self.file)):
            self.judged = self.judged.add(self.file, new.prints, new.stretch)
            self.rows[len(self.rows) - new.stretch.amends :] = new.chunk.strains.tolist()
            taken += range(new.stretch.start, new.stretch.end)
        return taken


@settings(max_examples=150)
@given(
    st.lists(st.tuples(st.integers(0, 29), st.integers(1, 30)), min_size=1, max_size=8),
    st.sampled_from([1, 2, 10]),
    st.sampled_from([1, 2, 7, 1000]),
)
def test_any_cuts_from_a_log_count_each_of_its_rows_once(cuts, step, chunk):
    record, seen = Record(chunk), set()
    for start, length in cuts:
        numbers = range(len(LOG))[step * start : step * (start + length)]
        taken = record.take(LOG[numbers])
        assert [numbers[row] for row in taken] == [n for n in numbers if n not in seen]
        seen.update(numbers)


@settings(max_examples=200)
@given(st.lists(st.tuples(st.integers(2, 60), st.booleans()), max_size=8), st.integers(1, 50))
def test_a_log_that_grows_from_half_written_numbers(cuts, chunk):
    record = Record(chunk)
    for end, cut_off in sorted(dict(cuts).items()):
        rows = LOG[:end].copy()
        rows[-1, -1] += 0.01 * cut_off
        record.take(rows)
    record.take(LOG)
    assert record.rows == LOG.tolist()


@given(st.integers(0, 10_000), st.integers(5, 400))
def test_a_coarse_logger_repeats_rows_but_not_files(seed, chunk):
    """Three gauges in a hold, in whole microstrain: most rows have been seen before."""
    files = np.random.default_rng(seed).normal(100, 1, (4, 300, 3)).round()
    record = Record(chunk)
    for rows in files:
        assert len(record.take(rows)) == len(rows)
    assert record.take(files[1]) == record.take(files[2][57:200]) == []


@pytest.mark.parametrize("value", [0.0, np.nan, 32767.0])
@pytest.mark.parametrize("chunk", [7, 1000])
def test_rows_of_a_dead_logger_are_not_taken_for_earlier_ones(value, chunk):
    record, dead = Record(chunk), np.full((100, 3), value)
    files = [[dead, LOG[:50], dead], [dead[:80], LOG[50:100], dead], [dead[:60]]]
    for rows in map(np.vstack, files[:2]):
        assert len(record.take(rows)) == len(rows)
    assert len(record.take(np.vstack(files[2]))) == 60
    assert record.take(np.vstack(files[1])) == []


def test_an_edited_row_alone_is_new():
    record, edited = Record(), LOG.copy()
    edited[100, 1] = np.nan
    record.take(LOG)
    assert record.take(edited) == [100]


def test_a_repeat_is_found_across_the_blocks_of_the_file(monkeypatch):
    monkeypatch.setattr(repeats, "_BLOCK", 16)
    (record := Record()).take(LOG)
    assert all(record.take(LOG[start : start + 20]) == [] for start in range(40))


def test_fingerprints_tell_signs_and_columns_apart():
    values = np.arange(-6.0, 7)
    rows = np.stack(np.meshgrid(values, values, values, values), axis=-1).reshape(-1, 4)
    assert len(np.unique(fingerprints(rows))) == len(rows)
