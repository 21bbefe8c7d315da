"""Which rows of cells does this file hold, whatever saved it?

A workbook offers one `Sheet` for each of its own, and a text file one for each separator that it
might use. The reader takes the one in which it finds the header.
"""

import csv
import json
import re
from collections import deque
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial

import charset_normalizer
import numpy as np
import pyarrow as pa
import pyarrow.csv

from ..errors import InputError
from .workbooks import WORKBOOK_SIGNATURES, visible_grids

Row = tuple[int, list[str]]
"""A line number as an editor or a spreadsheet shows it, and the cells that start on it."""

TOP_ROWS = 100
_SEPARATORS = "\t;|,"  # Rarest in ordinary text first: the first wins a tie.
# A table has too few words to tell more code pages apart: Søren would become Sřren.
_ENCODINGS = ["utf_8", "utf_16", "cp1252"]
_LINE = re.compile(r".*\n|.+")
_WORD = re.compile(r'"((?:[^"]|"")*)"(?!\S)|(\S+)')
_QUOTED = re.compile(r'\s*"(?:[^"]|"")*"\s*')

csv.field_size_limit(2**31 - 1)  # jsPsych keeps whole pages and recordings in one cell.


@dataclass(frozen=True)
class Sheet:
    top: list[Row]
    rows_under: Callable[[Row], Iterator[Row]]
    """Gives every row below the header that it is called with."""
    title: str | None = None
    split_on_spaces: bool = False
    columns_under: Callable[[Row], list[pa.Array] | None] = lambda header: None
    """The same cells far sooner, if each line below the header is one whole row."""


def sheets_in(content: bytes, name: str) -> list[Sheet]:
    if content.startswith(WORKBOOK_SIGNATURES):
        grids = visible_grids(content, name)
        return [_listed(list(enumerate(grid, 1)), title) for title, grid in grids]
    text = decode_text(content, name)
    if re.match(r'\s*(\[\s*[\[{\]]|\{\s*")', text):
        return [_listed(_json_rows(text, name))]
    return [*(_separated(text, separator, name) for separator in _SEPARATORS), _spaced(text)]


def decode_text(content: bytes, name: str) -> str:
    """Text in which every line ends in a line feed alone."""
    # The first encoding that fits is wanted. Judged by how much a long sample looks like prose,
    # valid UTF-8 that is full of symbols would lose to Windows-1252.
    matches = charset_normalizer.from_bytes(content, steps=1, chunk_size=1, cp_isolation=_ENCODINGS)
    match = matches.best()
    if match is None:
        raise InputError(
            f"{name} is not text in UTF-8, UTF-16 or Windows-1252: "
            'save it as "CSV UTF-8" or as an Excel workbook.'
        )
    text = str(match).lstrip("\ufeff")
    return text.replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text


def _top_lines(text: str) -> Iterator[tuple[int, str]]:
    return zip(range(1, TOP_ROWS + 1), (line[0] for line in _LINE.finditer(text)), strict=False)


def _body(text: str, header: Row) -> str:
    return "".join(text.split("\n", header[0])[header[0] :])


def _listed(rows: list[Row], title: str | None = None) -> Sheet:
    return Sheet(rows[:TOP_ROWS], lambda header: (r for r in rows if r[0] > header[0]), title)


def _separated(text: str, separator: str, name: str) -> Sheet:
    # Line by line, so that a quotation mark in a title cannot swallow the header.
    top = [
        (number, next(csv.reader([line], delimiter=separator, skipinitialspace=True)))
        for number, line in _top_lines(text)
    ]
    rows_under = partial(_separated_rows, text, separator, name)
    return Sheet(top, rows_under, columns_under=partial(_regular_columns, text, separator))


def _regular_columns(text: str, separator: str, header: Row) -> list[pa.Array] | None:
    body, names = _body(text, header).rstrip("\n"), list(map(str, range(len(header[1]))))
    if '"' in body and not _is_simply_quoted(body, separator):
        return None
    try:
        table = pyarrow.csv.read_csv(
            pa.BufferReader(body.encode()),
            pyarrow.csv.ReadOptions(column_names=names, use_threads=False),
            pyarrow.csv.ParseOptions(delimiter=separator, newlines_in_values=True),
            pyarrow.csv.ConvertOptions(column_types=dict.fromkeys(names, pa.large_string())),
        )
    except pa.ArrowInvalid:
        return None
    one_row_a_line = len(table) == body.count("\n") + 1
    return [column.combine_chunks() for column in table.columns] if one_row_a_line else None


def _is_simply_quoted(body: str, separator: str) -> bool:
    """Are quotation marks paired on every line, with no space before one that opens a cell?"""
    characters = np.frombuffer(f"{body}\n".encode(), dtype=np.uint8)
    in_quotes = np.logical_xor.accumulate(characters == ord('"'))
    if in_quotes[characters == ord("\n")].any():
        return False
    return ' "' not in body or not re.search(f'(?m)(?:^|[{separator}]) +"', body)


def _separated_rows(text: str, separator: str, name: str, header: Row) -> Iterator[Row]:
    header_line, width = header[0], len(header[1])
    body = _LINE.findall(_body(text, header))
    unpaired = [i for i, line in enumerate(body) if '"' in line and line.count('"') % 2]
    # A lone mark on a whole row is plain text: always in TSV, which has no rule for quoting, and
    # otherwise if it cannot be the start of a cell that spans lines.
    whole_rows = all(body[i].count(separator) == width - 1 for i in unpaired)
    if unpaired and whole_rows and (separator == "\t" or not _is_well_quoted(body, separator)):
        for i in unpaired:
            body[i] = separator.join(map(_quote, body[i].rstrip("\n").split(separator)))
    reader = csv.reader(body, delimiter=separator, skipinitialspace=True, strict=bool(unpaired))
    line = header_line + 1
    try:
        for cells in reader:
            yield line, cells
            line = header_line + reader.line_num + 1
    except csv.Error:
        raise InputError(
            f'{name} line {line}: a quotation mark (") opens a cell and does not close it; '
            "remove it, or save the file again from a spreadsheet."
        ) from None


def _is_well_quoted(lines: list[str], separator: str) -> bool:
    try:
        deque(csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True), maxlen=0)
    except csv.Error:
        return False
    return True


def _quote(cell: str) -> str:
    return cell.strip() if _QUOTED.fullmatch(cell) else '"' + cell.replace('"', '""') + '"'


def _spaced(text: str) -> Sheet:
    def rows_under(header: Row) -> Iterator[Row]:
        last = len(header[1]) - 1
        for number, line in enumerate(_body(text, header).split("\n"), header[0] + 1):
            words = _words(line)
            # The last column takes the rest of the line, as "North Yorkshire" needs.
            yield number, [*words[:last], " ".join(words[last:])]

    top = [(number, _words(line)) for number, line in _top_lines(text)]
    return Sheet(top, rows_under, split_on_spaces=True)


def _words(line: str) -> list[str]:
    if '"' not in line:
        return line.split()
    return [bare or quoted.replace('""', '"') for quoted, bare in _WORD.findall(line)]


def _json_rows(text: str, name: str) -> list[Row]:
    """Records, numbered from 1: in a list, under an object's only list, or one on each line."""
    # Numbers keep their spelling, so that an id such as 1.10 stays what it was.
    decoder = json.JSONDecoder(parse_float=str, parse_int=str, parse_constant=str)
    documents, position, next_value = [], 0, re.compile(r"\S")
    try:
        while start := next_value.search(text, position):
            document, position = decoder.raw_decode(text, start.start())
            documents.append(document)
    except (json.JSONDecodeError, RecursionError) as error:
        raise InputError(f"{name} is not valid JSON ({error}): export it again.") from None
    if len(documents) == 1 and isinstance(documents[0], dict):
        lists = [value for value in documents[0].values() if isinstance(value, list)]
        documents = lists if len(lists) == 1 else documents
    records = [r for d in documents for r in (d if isinstance(d, list) else [d])]
    if not all(isinstance(record, dict) for record in records):
        raise InputError(f'{name} must be a list of records, such as [{{"speaker": "a1"}}].')
    keys = list(dict.fromkeys(key for record in records for key in record))
    rows = ([_json_text(record.get(key)) for key in keys] for record in records)
    return list(enumerate([keys, *rows]))


def _json_text(value: object) -> str:
    if isinstance(value, str):
        return value
    return "" if value is None else json.dumps(value, ensure_ascii=False)
