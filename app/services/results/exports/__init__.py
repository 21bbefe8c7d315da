"""Everything that can be taken away from a study, in every format that it comes in.

What an export needs is imported when it is asked for: the report's libraries take longer to load
than a table takes to write.
"""

import io
import json
from collections.abc import Callable
from dataclasses import dataclass

import pandas as pd

from voxage.analysis.errors import InputError
from voxage.analysis.jsonable import records as rows_of

from ....errors import NotFoundError
from ....storage import Store
from ...studies import Study
from ..records import Records, reading_records
from .columns import TABLES
from .tables import WITHOUT_ANSWERS, Source, export_table

_TABLE_FORMATS = ("csv", "tsv", "xlsx", "json")
FORMATS = {
    **dict.fromkeys(TABLES, _TABLE_FORMATS),
    "labels": (*_TABLE_FORMATS, "kaldi", "audformat"),
    "report": ("html",),
    "replication": ("html",),
    "archive": ("zip",),
}
"""By export. The first is the default."""
_ENDINGS = {"kaldi": ".spk2age", "audformat": "-audformat.zip"}


@dataclass(frozen=True)
class Export:
    file_name: str
    content: bytes
    warning: str | None
    """That it comes from a rehearsal or synthetic voices."""
    note: str | None = None
    """What the format could not hold."""


def export(store: Store, study: Study, what: str, format: str | None = None) -> Export:
    format = checked_format(what, format)
    with_answers = what not in WITHOUT_ANSWERS
    try:
        with reading_records(store, study, with_answers=with_answers) as (moment, records):
            return _export(Source(moment, records), what, format)
    finally:
        store.empty_log()


def _export(source: Source, what: str, format: str) -> Export:
    records, warning = source.records, source.records.provenance.warning
    name = _file_name(records, what + _ENDINGS.get(format, f".{format}"))
    if format == "kaldi":
        from .label_formats import noisy_left_out, spk2age

        content = spk2age(export_table(source, "labels"))
        return Export(name, content, warning, noisy_left_out(source.findings))
    return Export(name, _content(source, what, format), warning)


def export_figure(store: Store, study: Study, name: str, format: str) -> Export:
    """A figure as the dashboard shows it: "svg", "png" or "pdf", or its table as "csv"."""
    from ..dashboard import current_snapshot

    snapshot = current_snapshot(store, study)
    if (figure := snapshot.figures.get(name)) is None:
        known = ", ".join(snapshot.figures) or "none yet"
        raise NotFoundError(f"The study {study.name!r} has no figure {name!r}. It has: {known}.")
    table = figure.provenance.mark(figure.table.assign(**snapshot.records.marks))
    writers: dict[str, Callable[[], bytes]] = {
        "svg": lambda: figure.svg().encode(),
        "png": figure.png,
        "pdf": figure.pdf,
        "csv": lambda: _table_bytes(table, "csv"),
    }
    return Export(_file_name(snapshot.records, f"{name}.{format}"), writers[format](), figure.mark)


def _file_name(records: Records, ending: str) -> str:
    marks = [mark.upper() for mark, applies in records.marks.items() if applies]
    return "-".join([records.study.name, *marks, ending])


def checked_format(what: str, format: str | None) -> str:
    if what not in FORMATS:
        raise InputError(f"There is no export {what!r}. Choose from: {', '.join(FORMATS)}.")
    if format and format not in FORMATS[what]:
        raise InputError(
            f"The export {what!r} is not written as {format!r}. "
            f"Choose from: {', '.join(FORMATS[what])}."
        )
    return format or FORMATS[what][0]


def _table_bytes(table: pd.DataFrame, format: str) -> bytes:
    from voxage.analysis.tables.writing import write_table

    if format == "json":
        return json.dumps(rows_of(table), allow_nan=False).encode()
    buffer = io.BytesIO()
    write_table(table, buffer, format)
    return buffer.getvalue()


def _content(source: Source, what: str, format: str) -> bytes:
    match format:
        case "html":
            from .report import report_html

            full = what == "replication"
            return report_html(source.store, source.findings, replication=full).encode()
        case "zip":
            from .archive import archive_zip

            return archive_zip(source)
        case "audformat":
            from .label_formats import audformat_zip

            return audformat_zip(source)
    return _table_bytes(export_table(source, what), format)
