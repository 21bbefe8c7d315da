import csv
import io
import unicodedata

import numpy as np
import openpyxl
import pandas as pd
import pytest
from hypothesis import example, given
from hypothesis import strategies as st
from python_calamine import CalamineWorkbook

from voxage.analysis.errors import InputError
from voxage.analysis.tables import TABLE_FORMATS, parse_numbers, read_table, write_table

FORMULAS = ["=1+1", "+A1", "-2+3", "@SUM(A1)", "\t=1", " =1"]


def written(frame, format):
    buffer = io.BytesIO()
    write_table(frame, buffer, format)
    return buffer.getvalue()


@pytest.mark.parametrize("dtype", ["str", object, "category"])
def test_csv_holds_no_formula_and_keeps_negative_numbers(dtype):
    frame = pd.DataFrame({"=who": pd.Series(FORMULAS, dtype=dtype), "error": -1.5})
    rows = list(csv.reader(io.StringIO(written(frame, "csv").decode())))
    assert rows == [["'=who", "error"], *([f"'{text}", "-1.5"] for text in FORMULAS)]


def test_a_workbook_keeps_text_as_text_and_numbers_as_numbers():
    frame = pd.DataFrame({"id": ["007", "=1+1"], "error": [-1.5, np.nan], "n": [1, 2], "ok": True})
    sheet = openpyxl.load_workbook(io.BytesIO(written(frame, "xlsx"))).active
    assert list(sheet.values)[1:] == [("007", -1.5, 1, True), ("=1+1", None, 2, True)]
    assert sheet["A3"].data_type == "s"


def test_text_cannot_pose_as_a_workbooks_markup():
    text = "<r><t>x</t></r></is></c><c><f>1+1</f></c><c><is><r></r>"
    sheet = openpyxl.load_workbook(io.BytesIO(written(pd.DataFrame({text: [text]}), "xlsx"))).active
    assert list(sheet.values) == [(text,), (text,)]


def test_a_long_workbook_keeps_its_rows_in_place_and_any_character(monkeypatch):
    monkeypatch.setattr("voxage.analysis.tables.writing._ROWS_AT_ONCE", 2)
    texts = ["a\x01b", "_x0041_", " <&> ", "a\r\nb", None]
    frame = pd.DataFrame({"text": texts, "any": [1, True, "x", None, 1e-20], "n": range(5)})
    content = written(frame, "xlsx")
    book = CalamineWorkbook.from_filelike(io.BytesIO(content))
    rows = book.get_sheet_by_index(0, load_merged_cells=False).to_python()
    assert rows == [list(frame), *frame.astype(object).fillna("").to_numpy().tolist()]
    sheet = openpyxl.load_workbook(io.BytesIO(content), read_only=True).active
    assert (sheet.calculate_dimension(), sheet["C1"].font.b) == ("A1:C6", True)
    assert (sheet["B3"].data_type, sheet["B3"].font.b) == ("b", False)


def test_each_kind_of_column_and_its_missing_value():
    frame = pd.DataFrame({"f": [34.0, None], "i": pd.array([-1, None]), "b": [True, None]})
    frame = frame.assign(t=pd.to_datetime(["2026-03-04 05:06", None]), o=[-1e-5, "a"], none=None)
    rows = b"f,i,b,t,o,none\n34,-1,True,2026-03-04 05:06:00,-1e-05,\n,,,,a,\n"
    assert written(frame, "csv") == rows


def test_only_accents_need_a_byte_order_mark():
    assert written(pd.DataFrame({"id": ["a"]}), "csv").startswith(b"id")
    assert written(pd.DataFrame({"id": ["é"]}), "csv").startswith(b"\xef\xbb\xbfid")


def test_the_name_picks_the_format(tmp_path):
    write_table(pd.DataFrame({"a": [1], "b": [2]}), tmp_path / "out.TSV")
    assert (tmp_path / "out.TSV").read_text("utf-8") == "a\tb\n1\t2\n"
    with pytest.raises(InputError, match=r"use \.csv"):
        write_table(pd.DataFrame(), tmp_path / "out.xls")
    with pytest.raises(InputError, match="cannot be written"):
        write_table(pd.DataFrame(), tmp_path / "absent/out.csv")


TEXTS = st.text("ab07=+-@'\",;|\t\n é佐", max_size=8).map(
    lambda text: unicodedata.normalize("NFC", text.strip())
)


@pytest.mark.parametrize("format", TABLE_FORMATS)
@given(rows=st.lists(st.tuples(TEXTS, st.integers(-(10**6), 10**6), TEXTS), max_size=6))
@example(
    rows=[("007", -8, "NA"), ("'=1", 0, "=1"), ("-3", 1, "'-3"), ("a,b\nc,d,e", 1, "x\ny,z,w")]
)
def test_what_is_written_reads_back(tmp_path_factory, format, rows):
    frame = pd.DataFrame(rows, columns=["speaker", "error", "note"])
    frame["error"] /= 8
    path = tmp_path_factory.getbasetemp() / f"round-trip.{format}"
    write_table(frame, path)
    table = read_table(path, {"speaker": (), "error": ()})
    table["error"] = parse_numbers(table["error"])
    assert table.to_numpy().tolist() == frame.to_numpy().tolist()
