"""How is a table saved so that nobody's text runs as a formula in a spreadsheet?

A workbook marks each cell as text or number. CSV cannot, so there text that starts like a formula
gets an apostrophe in front, which `read_table` takes off again.
"""

import io
import math
import re
from pathlib import Path
from typing import IO

import pandas as pd

from ..errors import InputError

TABLE_FORMATS = ("csv", "tsv", "xlsx")
FORMULA_START = r"['\s]*[=+\-@]"
_NEGATIVE_NUMBER = r"-[0-9]+(?:\.[0-9]+)?"
_WORKBOOK_ROWS = 1_048_575
_WORKBOOK_CELL_CHARACTERS = 32_767


def format_of(path: Path | str) -> str:
    """The format that a file's name asks for: CSV unless it ends in .tsv or .xlsx."""
    suffix = Path(path).suffix.lower().lstrip(".")
    if suffix in {"xls", "ods", "json", "parquet"}:
        raise InputError(f"Tables are not written as .{suffix}: use .csv, .tsv or .xlsx.")
    return suffix if suffix in TABLE_FORMATS else "csv"


def write_table(
    frame: pd.DataFrame, target: Path | str | IO[bytes], format: str | None = None
) -> None:
    """Write to a path or a binary buffer, without the index. Missing values are empty cells."""
    format = format or (format_of(target) if isinstance(target, Path | str) else "csv")
    if format not in TABLE_FORMATS:
        raise InputError(f"{format!r} is not a table format: use {', '.join(TABLE_FORMATS)}.")
    content = _workbook(frame) if format == "xlsx" else _text(frame, format)
    if not isinstance(target, Path | str):
        target.write(content)
        return
    try:
        Path(target).write_bytes(content)
    except OSError as error:
        raise InputError(f"{target} cannot be written ({error.strerror}).") from None


def _text(frame: pd.DataFrame, format: str) -> bytes:
    safe = frame.set_axis(_disarmed(pd.Series(frame.columns, dtype="str")), axis=1)
    for i, dtype in enumerate(frame.dtypes):
        if dtype.kind in "OSUT":
            safe.isetitem(i, _disarmed(frame.iloc[:, i].astype("str")).array)
    # With CRLF, a cell that holds either character is quoted.
    text = safe.to_csv(index=False, sep="\t" if format == "tsv" else ",", lineterminator="\r\n")
    # Excel needs the byte-order mark to show accents; scripts are happier without it.
    return text.encode("utf-8" if text.isascii() else "utf-8-sig")


def _disarmed(texts: pd.Series) -> pd.Series:
    risky = texts.str.match(FORMULA_START) & ~texts.str.fullmatch(_NEGATIVE_NUMBER)
    return texts.mask(risky, "'" + texts[risky]) if risky.any() else texts


def _workbook(frame: pd.DataFrame) -> bytes:
    import xlsxwriter

    if len(frame) > _WORKBOOK_ROWS:
        raise InputError(f"Excel holds {_WORKBOOK_ROWS:,} rows, not {len(frame):,}: use CSV.")
    buffer = io.BytesIO()
    with xlsxwriter.Workbook(buffer, {"constant_memory": True}) as workbook:
        sheet, bold = workbook.add_worksheet(), workbook.add_format({"bold": True})
        sheet.freeze_panes(1, 0)
        for column, title in enumerate(map(str, frame.columns)):
            sheet.set_column(column, column, max(10, len(title) + 2))
            sheet.write_string(0, column, title, bold)
        cells = frame.astype(object).where(frame.notna(), None)
        for row, values in enumerate(cells.itertuples(index=False, name=None), 1):
            for column, value in enumerate(values):
                if isinstance(value, bool):
                    sheet.write_boolean(row, column, value)
                elif isinstance(value, int | float) and math.isfinite(value):
                    sheet.write_number(row, column, value)
                elif value is not None:
                    sheet.write_string(row, column, _fitting(str(value)))
    return buffer.getvalue()


def _fitting(text: str) -> str:
    if len(text) > _WORKBOOK_CELL_CHARACTERS:
        raise InputError(f"A cell of {len(text):,} characters is too long for Excel: use CSV.")
    # The reader takes one apostrophe off such text, whatever the format.
    return "'" + text if re.match(f"'{FORMULA_START}", text) else text
