"""Open a file with the reader for its format."""

import re
from collections.abc import Iterator, Sequence
from itertools import chain
from pathlib import Path

from ..errors import InputError
from .catman import CatmanFile
from .channels import Channels
from .enlight import SETTINGS_LINES, PeakFile, is_enlight, is_peak_table, past_settings
from .foreign import refuse_by_opening, refuse_by_suffix
from .lvm import LvmFile, is_lvm
from .record import Record
from .streams import text_blocks
from .text_table import TextTable

_WORKBOOKS = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")


def open_record(
    source: str | Path, names: Sequence[str], channels: Channels, follow: bool = False
) -> Record:
    """A binary format is known by its suffix, and one of text by its opening."""
    path = Path(source)
    suffix = path.suffix.lower()
    if suffix in (".bin", ".tdms", *_WORKBOOKS) and follow:
        raise InputError(f"{path}: only a text file can be followed as it grows. Log to text.")
    if suffix == ".bin":
        return CatmanFile(_existing(path))
    if suffix == ".tdms":
        from .tdms import TdmsRecord

        return TdmsRecord(_existing(path))
    if suffix in _WORKBOOKS:
        return open_table(source, names, channels)
    refuse_by_suffix(path)
    return _open_text(_name(source), text_blocks(source, follow), names, channels)


def open_table(source: str | Path, names: Sequence[str], channels: Channels) -> TextTable:
    """A workbook, or a table of text."""
    if Path(source).suffix.lower() in _WORKBOOKS:
        from .workbook import open_workbook

        return open_workbook(_existing(Path(source)), names, channels)
    return TextTable(_name(source), text_blocks(source), names, channels)


def _open_text(name: str, texts: Iterator[str], names: Sequence[str], channels: Channels) -> Record:
    opening = _opening(texts)
    refuse_by_opening(name, opening)
    texts = chain([opening], texts)
    if is_lvm(opening):
        return LvmFile(name, texts, channels)
    if not is_enlight(opening):
        return TextTable(name, texts, names, channels)
    skipped, table = past_settings(name, texts)
    reader = PeakFile if is_peak_table(table) else TextTable
    return reader(name, chain([table], texts), names, channels, skipped)


def _opening(texts: Iterator[str]) -> str:
    """Enough to know the format by. ENLIGHT and UFF both open with a lone whole number."""
    opening = ""
    for text in texts:
        opening += text
        undecided = not opening.strip() or re.match(r"\s*-?\d+\s*\n", opening)
        if not undecided or opening.count("\n") >= SETTINGS_LINES:
            break
    return opening


def _name(source: str | Path) -> str:
    return "standard input" if str(source) == "-" else str(source)


def _existing(path: Path) -> Path:
    if not path.is_file():
        raise InputError(f"{path}: there is no such file. Check the path.")
    return path
