"""Tables as people save them, in; tables that are safe to open in a spreadsheet, out."""

from typing import TYPE_CHECKING

from ..errors import BadRow, BadRows
from ..lazy import on_first_use
from . import vocabulary
from .files import whole_file
from .headers import header_key
from .options import ReadOptions

if TYPE_CHECKING:
    from .reading import MOST_ROWS, read_table
    from .values import is_missing, parse_booleans, parse_marks, parse_numbers, parse_sexes
    from .writing import TABLE_FORMATS, format_of, write_table
else:  # so that `whole_file` does not wait for pandas
    __getattr__, __dir__ = on_first_use(__name__, "values", "writing", "reading")

__all__ = [
    "MOST_ROWS",
    "TABLE_FORMATS",
    "BadRow",
    "BadRows",
    "ReadOptions",
    "format_of",
    "header_key",
    "is_missing",
    "parse_booleans",
    "parse_marks",
    "parse_numbers",
    "parse_sexes",
    "read_table",
    "vocabulary",
    "whole_file",
    "write_table",
]
