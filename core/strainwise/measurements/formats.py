"""Open a file with the reader for its format."""

from collections.abc import Sequence
from pathlib import Path

from ..errors import InputError
from .catman import CatmanFile
from .channels import Channels
from .record import Record
from .streams import text_blocks
from .text_table import TextTable

_WORKBOOKS = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")


def open_record(
    source: str | Path, names: Sequence[str], channels: Channels, follow: bool = False
) -> Record:
    """The file's suffix decides; any that is not a binary format's is a table of text."""
    path = Path(source)
    suffix = path.suffix.lower()
    if suffix in (".bin", ".tdms", *_WORKBOOKS) and follow:
        raise InputError(f"{path}: only a text file can be followed as it grows. Log to text.")
    if suffix == ".bin":
        return CatmanFile(_existing(path))
    if suffix == ".tdms":
        from .tdms import TdmsRecord

        return TdmsRecord(_existing(path))
    return open_table(source, names, channels, follow)


def open_table(
    source: str | Path, names: Sequence[str], channels: Channels, follow: bool = False
) -> TextTable:
    """A workbook, or a table of text."""
    if Path(source).suffix.lower() in _WORKBOOKS:
        from .workbook import open_workbook

        return open_workbook(_existing(Path(source)), names, channels)
    name = "standard input" if str(source) == "-" else str(source)
    return TextTable(name, text_blocks(source, follow), names, channels)


def _existing(path: Path) -> Path:
    if not path.is_file():
        raise InputError(f"{path}: there is no such file. Check the path.")
    return path
