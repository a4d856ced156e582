"""A spreadsheet, read as the table of text that it shows."""

from collections.abc import Sequence
from pathlib import Path

import fastexcel
import polars as pl

from ..errors import InputError, suggest
from .channels import Channels
from .layout import HEAD_LINES, find_layout
from .text_table import TextTable
from .units import key


def open_workbook(path: Path, names: Sequence[str], channels: Channels) -> TextTable:
    """The sheet that is named, or else the one that has the columns `names`."""
    sheet = channels.sheet
    try:
        book = fastexcel.read_excel(path)
        titles = [title for title in book.sheet_names if sheet is None or key(title) == key(sheet)]
        texts = {title: _text(book, title) for title in titles}
    except fastexcel.FastExcelError as error:
        cause = str(error).splitlines()[0]
        raise InputError(f"{path}: not a readable workbook ({cause}). Save it again.") from error
    if not texts:
        offer = suggest(sheet or "", book.sheet_names)
        raise InputError(f"{path}: there is no sheet '{sheet}'. {offer}")
    fitting = [
        title
        for title, text in texts.items()
        if find_layout(text.split("\n", HEAD_LINES)[:HEAD_LINES], names).complete
    ]
    if len(fitting) > 1:
        raise InputError(
            f"{path}: the sheets {', '.join(fitting)} all have the columns needed. Keep one, or "
            f'for readings give sheet = "{fitting[0]}" under [readings].'
        )
    title = fitting[0] if fitting else max(texts, key=lambda title: len(texts[title]))
    return TextTable(f"{path}, sheet '{title}'", iter([texts[title]]), names, channels)


def _text(book: fastexcel.ExcelReader, title: str) -> str:
    cells = book.load_sheet(title, header_row=None, skip_rows=0, dtypes="string").to_polars()
    if cells.is_empty():
        return ""
    # A time of day comes with the date that Excel counts from.
    tidy = pl.all().str.replace_all(r"[\r\n]+", " ").str.replace(r"^1899-12-3[01] ", "")
    return cells.select(tidy).write_csv(separator="\t", include_header=False)
