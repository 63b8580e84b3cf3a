"""Excel workbooks (.xlsx)."""

import io
import warnings
import zipfile
from datetime import datetime
from pathlib import Path
from typing import Any

import pandas as pd

from svmbench.data.readers.document import Document, csv_cell
from svmbench.data.readers.numerals import ZERO_PADDED
from svmbench.data.readers.options import ReadOptions
from svmbench.data.readers.text import check_size, listing, quote
from svmbench.errors import InputError


def read_workbook(path: Path, stored: bytes, options: ReadOptions) -> Document:
    name, sheet = _only_table(path, _sheets(path, stored, options.sheet))
    sheet = sheet.loc[:, (sheet != "").any()]
    cells = sheet.to_numpy()
    texts = [{cell for cell in column if isinstance(cell, str)} for column in cells.T]
    codes = {at: () for at, column in enumerate(texts) if any(map(ZERO_PADDED.fullmatch, column))}
    literal = {"NA"} if any("NA" in column for column in texts) else set()
    mark = options.decimal or "."
    content = "".join(",".join(csv_cell(_spelt(cell, mark)) for cell in row) + "\n" for row in cells).encode()
    check_size(path, len(content))
    # With no stored fraction, the mark is left to any numbers that were typed as text.
    settled = {"decimal": mark} if any(isinstance(cell, float) for cell in cells.flat) else {}
    return Document(path, content, f"workbook, sheet {quote(name)}", settled, codes, literal=literal)


def _sheets(path: Path, stored: bytes, wanted: str | None) -> dict[str, pd.DataFrame]:
    """The sheet that is wanted, or else all that are visible."""
    try:
        check_size(path, sum(member.file_size for member in zipfile.ZipFile(io.BytesIO(stored)).infolist()))
        # openpyxl warns of the styles and extensions that it ignores.
        with warnings.catch_warnings(action="ignore"), pd.ExcelFile(io.BytesIO(stored), "openpyxl") as file:
            names = [sheet.title for sheet in file.book.worksheets if sheet.sheet_state == "visible"]
            if wanted is not None:
                names = [_find_sheet(path, file.sheet_names, wanted)]
            return pd.read_excel(file, names, header=None, dtype=object, na_filter=False)
    except (InputError, MemoryError):
        raise
    except Exception as error:  # zipfile, the XML parser and openpyxl each fail in several ways of their own
        raise InputError(f"{path}: not an .xlsx workbook, or a damaged one ({error})") from None


def _find_sheet(path: Path, names: list[str], wanted: str) -> str:
    known = {str(at): name for at, name in enumerate(names, 1)} | {name.casefold(): name for name in names}
    if wanted.casefold() not in known:
        raise InputError(
            f"{path}: `sheet`: there is no sheet {quote(wanted)}. The sheets are {listing(names)}"
        )
    return known[wanted.casefold()]


def _only_table(path: Path, sheets: dict[str, pd.DataFrame]) -> tuple[str, pd.DataFrame]:
    """Sheets that are empty, or hold only lines of notes, do not count."""
    filled = {name: (sheet != "").sum(axis=1) for name, sheet in sheets.items() if not sheet.empty}
    names = [name for name, cells in filled.items() if (cells > 1).sum() > 1] or list(filled)
    if not names:
        raise InputError(f"{path}: there are no cells in sheet {listing(list(sheets))}")
    if len(names) > 1:
        raise InputError(f"{path}: the table could be in any of the sheets {listing(names)}. Set `sheet`")
    return names[0], sheets[names[0]]


def _spelt(cell: Any, mark: str) -> str:
    if isinstance(cell, float):  # an error, such as #DIV/0!, comes as NaN
        return "" if pd.isna(cell) else repr(cell).replace(".", mark)
    return str(cell).removesuffix(" 00:00:00") if isinstance(cell, datetime) else str(cell)
