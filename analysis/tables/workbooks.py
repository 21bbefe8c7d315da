"""What do the sheets of an Excel or OpenDocument workbook show, as text?"""

import io
from collections.abc import Iterator

from python_calamine import (
    CalamineError,
    CalamineSheet,
    CalamineWorkbook,
    CellError,
    SheetTypeEnum,
    SheetVisibleEnum,
)

from ..errors import InputError

WORKBOOK_SIGNATURES = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
MOST_CELLS = 30_000_000


def visible_grids(content: bytes, name: str) -> Iterator[tuple[str, list[list[str]]]]:
    """Each visible sheet's title and rows, from cell A1."""
    has_merges = b"vnd.oasis.opendocument" not in content[:200]  # Calamine reads Excel's only.
    try:
        workbook = CalamineWorkbook.from_filelike(io.BytesIO(content))
        for listed in workbook.sheets_metadata:
            if (listed.typ, listed.visible) == (SheetTypeEnum.WorkSheet, SheetVisibleEnum.Visible):
                sheet = workbook.get_sheet_by_name(listed.name, load_merged_cells=has_merges)
                grid = _grid(sheet, name)
                if has_merges:
                    _fill_merged_rows(grid, sheet)
                yield listed.name, grid
    except CalamineError as error:
        raise InputError(
            f"{name} cannot be read as a workbook ({error}). If it is a zip archive, unpack it; "
            "otherwise save the table alone as .xlsx or CSV, without a password."
        ) from None


def _grid(sheet: CalamineSheet, name: str) -> list[list[str]]:
    rows, columns = (last + 1 for last in sheet.end or (0, 0))
    if rows * columns > MOST_CELLS:
        raise InputError(
            f"{name} spans {rows:,} rows and {columns:,} columns, and the limit is "
            f"{MOST_CELLS:,} cells: delete stray cells far from the table, or save it as CSV."
        )
    cells = sheet.to_python(skip_empty_area=False, preserve_errors=True)
    return [list(map(_text, row)) for row in cells]


def _text(value: object) -> str:
    if isinstance(value, float):
        return f"{value:.0f}" if value.is_integer() else repr(value)
    return value.value if isinstance(value, CellError) else str(value)


def _fill_merged_rows(grid: list[list[str]], sheet: CalamineSheet) -> None:
    """An age that is merged down a speaker's rows is stored in the first, and meant for all."""
    for (top, left), (bottom, right) in sheet.merged_cell_ranges:
        if left == right:
            for row in grid[top + 1 : bottom + 1]:
                row[left : left + 1] = grid[top][left : left + 1]
