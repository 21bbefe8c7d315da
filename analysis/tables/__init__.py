"""Tables as people save them, in; tables that are safe to open in a spreadsheet, out."""

from .bad_rows import BadRow, BadRows
from .headers import header_key
from .reading import MOST_ROWS, read_table
from .values import is_missing, parse_numbers, parse_sexes
from .writing import TABLE_FORMATS, format_of, write_table

__all__ = [
    "MOST_ROWS",
    "TABLE_FORMATS",
    "BadRow",
    "BadRows",
    "format_of",
    "header_key",
    "is_missing",
    "parse_numbers",
    "parse_sexes",
    "read_table",
    "write_table",
]
