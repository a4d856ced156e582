"""Peak files of ENLIGHT: a time, the count of peaks on each channel, then all their wavelengths."""

import logging
import math
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import accumulate, chain
from typing import NamedTuple

import numpy as np
import polars as pl

from ..arrays import Floats
from ..errors import InputError
from .channels import Channels
from .dates import order_shown
from .gratings import LONGEST_JUMP, Fibre
from .layout import HEAD_LINES
from .lines import Line, numbered_lines
from .numbers import Numbers
from .record import Column
from .stamps import Stamps, is_stamp, moment
from .units import WAVELENGTHS, key, lookup

_log = logging.getLogger(__name__)
_NAMES = re.compile(r"^Timestamp\t.*\n?", re.MULTILINE)
_COUNTS = re.compile(r"\t# CH ?(\d+)")
_GRATING = re.compile(r"ch(\d{1,2})\.([1-9]\d{0,2})")
SETTINGS_LINES = 12  # within which the program names itself
_FIRST_ROWS = 20  # which show how many gratings a channel has
_ANCHOR_THEM = (
    "Under [readings], give the unstrained wavelength of every grating, as in "
    'wavelengths = { "CH1.1" = 1530.0, "CH1.2" = 1540.0 }.'
)


class _Row(NamedTuple):
    line: int
    stamp: str
    peaks: dict[int, list[float]]  # by channel; NaN where the file holds a place with a zero


def is_enlight(text: str) -> bool:
    lines = text.split("\n", HEAD_LINES)[:HEAD_LINES]
    return any(line.startswith("ENLIGHT Version") or is_peak_table(line) for line in lines)


def is_peak_table(text: str) -> bool:
    return text.startswith("Timestamp\t# CH")


def past_settings(name: str, texts: Iterator[str]) -> tuple[int, str]:
    """How many lines the settings take, and the rest of that block, from the row of names."""
    skipped = 0
    for text in texts:
        if found := _NAMES.search(text):
            return skipped + text.count("\n", 0, found.start()), text[found.start() :]
        skipped += text.count("\n")
    raise InputError(
        f"{name}: this ENLIGHT file has no row of names that starts with Timestamp and a tab. "
        "Save peaks or sensors from ENLIGHT, and leave the file as it is written."
    )


class PeakFile:
    """The table in `texts`, below `skipped` lines. ``CH1.2`` is channel 1's second grating."""

    def __init__(
        self,
        name: str,
        texts: Iterator[str],
        names: Sequence[str],
        channels: Channels,
        skipped: int,
    ) -> None:
        self.name, self._settings = name, channels
        labels, _, rest = next(texts).partition("\n")
        self._channels = list(map(int, _COUNTS.findall(labels)))
        blocks = map(self._rows, numbered_lines(name, chain([rest], texts), "\t", skipped + 1))
        head: list[_Row] = []
        while len(head) < _FIRST_ROWS and (rows := next(blocks, None)) is not None:
            head += rows
        if not head:
            raise InputError(f"{name}: there are no readings below the header. Export it again.")
        self._blocks, self._given = filter(None, chain([head], blocks)), _given(channels)
        order = channels.dates or order_shown(" ".join(row.stamp for row in head))
        stamped, start = is_stamp(head[0].stamp), moment(head[0].stamp, order)
        self.columns = [Column("Timestamp", "Timestamp", stamped=stamped, start=start)]
        self._fibres: dict[int, Fibre] = {}
        self._places: dict[int, tuple[int, int]] = {}  # of each column: its channel and grating
        for channel in self._channels:
            self._add(channel, _usual([row.peaks[channel] for row in head[:_FIRST_ROWS]]))
        self._check(names)

    def _check(self, names: Sequence[str]) -> None:
        """Refuse a grating that is asked for but not known, lest its neighbour be offered."""
        known = {key(column.name) for column in self.columns}
        for name in names:
            found = _GRATING.fullmatch(key(name))
            if found and int(found[1]) in self._channels and key(name) not in known:
                cause = (
                    "other gratings of its channel have a wavelength in the study, but it has none"
                    if int(found[1]) in self._given
                    else "its channel has fewer peaks in the first rows"
                )
                raise InputError(f"{self.name}: '{name}' is not found: {cause}. {_ANCHOR_THEM}")

    def _add(self, channel: int, seen: list[float]) -> None:
        """A channel's columns: the gratings whose wavelength is given, or else all, counted."""
        places = dict(enumerate(range(len(seen)), 1))
        if given := self._given.get(channel):
            seen = sorted([*given.values(), *_others(seen, list(given.values()))])
            places = {
                number: seen.index(wavelength) for number, wavelength in sorted(given.items())
            }
        self._fibres[channel] = Fibre(seen)
        for number, place in places.items():
            self._places[len(self.columns)] = channel, place
            label = f"CH{channel}.{number}"
            self.columns.append(Column(label, label, "nm", clock=0))

    def _rows(self, lines: list[Line]) -> list[_Row]:
        return [self._row(line, cells) for line, cells in lines if cells[0] != "Timestamp"]

    def _row(self, line: int, cells: list[str]) -> _Row:
        first = 1 + len(self._channels)
        try:
            counts = [int(cell) for cell in cells[1:first]]
            values = [float(cell.replace(",", ".")) for cell in cells[first:] if cell.strip()]
        except ValueError:
            counts, values = [], []
        low, high = WAVELENGTHS
        if len(values) == 2 * sum(counts):  # each peak also has its level, in dBm
            values = [value for value in values if value >= low]
        if len(counts) < len(self._channels) or min(counts) < 0 or len(values) != sum(counts):
            raise InputError(
                f"{self.name}, line {line}: this is not a time, {len(self._channels)} counts of "
                "peaks and as many wavelengths as they add up to. Delete the line."
            )
        values = [value if low <= value <= high else math.nan for value in values]
        parts = zip(self._channels, counts, accumulate(counts), strict=True)
        return _Row(line, cells[0].strip(), {c: values[end - n : end] for c, n, end in parts})

    def blocks(self, indices: Sequence[int]) -> Iterator[Floats]:
        places = {index: self._places[index] for index in indices if index}
        highest = dict(sorted(places.values()))
        if counted := [f"CH{channel}" for channel in highest if channel not in self._given]:
            _log.warning(
                "%s: the gratings of %s are counted in the first rows, so one that is dark "
                "throughout would pass its name to the next. %s",
                *(self.name, ", ".join(counted), _ANCHOR_THEM),
            )
        stamps = Stamps(self.name, "Timestamp", self._settings.dates)
        numbers = Numbers(self.name, "\t", self._settings.decimal)
        for rows in self._blocks:
            found = {
                c: np.array([self._assign(row, c, highest[c]) for row in rows]) for c in highest
            }
            values = {index: found[channel][:, place] for index, (channel, place) in places.items()}
            lines, texts = pl.Series([r.line for r in rows]), pl.Series([r.stamp for r in rows])
            if 0 in indices and self.columns[0].stamped:
                values[0] = stamps.read(texts, lines)
            elif 0 in indices:
                numbers.learn(texts.to_frame())
                values[0] = numbers.read(texts, lines, "Timestamp")
            yield np.column_stack([values[index] for index in indices])

    def _assign(self, row: _Row, channel: int, highest: int) -> list[float]:
        """A further peak below the `highest` grating in use puts a mere count in doubt."""
        fibre, peaks = self._fibres[channel], row.peaks[channel]
        if len(peaks) > len(fibre) and channel not in self._given:
            owners = [fibre.owners(peak) for peak in peaks]
            last = next((k for k, own in enumerate(owners) if highest in own), len(peaks))
            if not all(owners[:last]):
                raise InputError(
                    f"{self.name}, line {row.line}: channel {channel} has {len(peaks)} peaks, but "
                    f"most of the first rows have {len(fibre)}, so its gratings cannot be "
                    f"counted. {_ANCHOR_THEM}"
                )
        return fibre.assign(peaks)


def _given(channels: Channels) -> dict[int, dict[int, float]]:
    """The study's wavelengths, which go by gauge or by column, by channel and grating."""
    given: dict[int, dict[int, float]] = {}
    for name, wavelength in channels.wavelengths.items():
        if found := _GRATING.fullmatch(key(lookup(channels.channels, name) or name)):
            given.setdefault(int(found[1]), {})[int(found[2])] = wavelength
    for channel, gratings in given.items():
        if len(set(gratings.values())) < len(gratings):
            raise InputError(
                f"[readings] wavelengths gives two gratings of CH{channel} the same wavelength, "
                "so their peaks cannot be told apart. Correct one."
            )
    return given


def _usual(rows: list[list[float]]) -> list[float]:
    """The first wavelength of each peak, among the rows with the commonest count of peaks."""
    counts = Counter(map(len, rows))
    count = max(counts, key=lambda count: (counts[count], count))
    series = zip(*(row for row in rows if len(row) == count), strict=True)
    return [next((peak for peak in peaks if not math.isnan(peak)), math.nan) for peaks in series]


def _others(seen: list[float], given: list[float]) -> list[float]:
    """The peaks that are left when each given grating has taken the nearest within its reach."""
    left = [peak for peak in seen if not math.isnan(peak)]
    free = list(given)
    for distance, peak, own in sorted((abs(p - g), p, g) for p in left for g in given):
        if distance <= LONGEST_JUMP and peak in left and own in free:
            left.remove(peak)
            free.remove(own)
    return left
