"""However a table was saved, it gives the same data or a message that names the cause."""

import numpy as np
import openpyxl
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

from nbwlabel import InputError, Texts, TimeSeries, read
from nbwlabel.data.samples import SkippedWarning
from nbwlabel.data.tables import files

WIDE = "id,age,t0,t1,t2,t3,label\n007,61,97.5,,95,94.25,keep\n012,48,88,87.5,86,,suppress\n"
LONG = (
    "id,time,spo2,label\n007,0,97.5,keep\n007,1,,keep\n007,2,95,keep\n007,3,94.25,keep\n"
    "012,0,88,suppress\n012,1,87.5,suppress\n012,2,86,suppress\n"
)
EXPECTED = TimeSeries([[97.5, np.nan, 95, 94.25], [88, 87.5, 86]])


def in_header(change):
    return lambda text: change(text[: text.index("\n")]) + text[text.index("\n") :]


SPELLINGS = {
    "clean": lambda text: text,
    "european": lambda text: text.replace(",", ";").replace(".", ","),
    "tabs": lambda text: text.replace(",", "\t"),
    "pipes": lambda text: text.replace(",", "|"),
    "bom": lambda text: "\ufeff" + text,
    "crlf": lambda text: text.replace("\n", "\r\n"),
    "cr": lambda text: text.replace("\n", "\r"),
    "title": lambda text: "Ward 3, night export\n\n" + text,
    "padded title": lambda text: "Export,,,\nDevice,X100,,\n,,,\n" + text,
    "separator line": lambda text: "sep=;\n" + text.replace(",", ";"),
    "empty rows": lambda text: text.replace("keep\n", "keep\n\n,,,\n  \n") + "\n\n",
    "upper case": in_header(str.upper),
    "spaces": lambda text: text.replace(",", " , "),
    "quotes": lambda text: '"' + text.strip().replace(",", '","').replace("\n", '"\n"') + '"',
    "spaced quotes": lambda text: text.replace(",keep", ', "keep"'),
    "trailing separator": lambda text: text.replace("\n", ",\n"),
    "not available": lambda text: text.replace(",,", ",N/A,"),
    "total": lambda text: text + "Total,1,2,3\n",
    "last words": lambda text: text + "Collection Halted\n",
}


def assert_expected(data):
    assert data.hashes == EXPECTED.hashes
    assert data.metadata["label"].to_dict() == {"007": "keep", "012": "suppress"}


@pytest.mark.parametrize("table", [WIDE, LONG], ids=["wide", "long"])
@pytest.mark.parametrize("spelling", SPELLINGS)
def test_every_spelling_gives_the_same_data(read_text, table, spelling):
    assert_expected(read_text(SPELLINGS[spelling](table)))


@pytest.mark.parametrize("table", [WIDE, LONG], ids=["wide", "long"])
@pytest.mark.parametrize("spelling", SPELLINGS)
def test_a_large_file_reads_like_a_small_one(read_text, table, spelling, monkeypatch):
    monkeypatch.setattr(files, "_LARGE_BYTES", 0)
    assert_expected(read_text(SPELLINGS[spelling](table)))


@pytest.mark.parametrize("table", [WIDE, LONG], ids=["wide", "long"])
def test_every_container_gives_the_same_data(read_text, table):
    read_text(table)
    frame = pd.read_csv("table.csv", dtype={"id": str})
    frame.to_csv("indexed.csv")
    frame.to_excel("table.xlsx", startrow=2, startcol=1, index=False)
    frame.set_index("id").to_parquet("table.parquet")
    for source in (
        "indexed.csv",
        "table.xlsx",
        "table.parquet",
        frame,
        pd.read_csv("indexed.csv", dtype=str),
    ):
        assert_expected(read(source))
    assert_expected(TimeSeries(frame))


def test_every_digit_survives_a_csv_file():
    values = np.random.default_rng(0).normal(size=(30, 20))
    pd.DataFrame(values).to_csv("table.csv")
    np.savetxt("bare.txt", values)
    assert read("table.csv").hashes == read("bare.txt").hashes == TimeSeries(values).hashes


def test_excel_ids_keep_the_zeros_that_excel_shows_and_sheets_are_not_guessed():
    book = openpyxl.Workbook()
    book.active.append(["id", "t0", "t1"])
    book.active.append([7, 1, 2])
    book.active["A2"].number_format = "000"
    book.create_sheet("Notes").append(["hello"])
    book.save("book.xlsx")
    assert read("book.xlsx").ids.tolist() == ["007"]
    book["Notes"].append(["t0", "t1"])
    book.save("book.xlsx")
    assert read("book.xlsx", sheet="Sheet").ids.tolist() == ["007"]
    with pytest.raises(InputError, match="sheet="):
        read("book.xlsx")


def test_details_above_a_narrow_table_are_no_header(read_text):
    assert read_text("Device,X100\nWard,North\ntime,spo2\n0,97\n1,96\n")[0][:, 0].tolist() == [97, 96]


def test_a_blank_line_in_a_single_column_is_a_gap(read_text):
    assert_array_equal(read_text("spo2\n97\n\n95\n\n")[0][:, 0], [97, np.nan, 95])


def test_a_doubtful_comma_is_settled_by_the_rest_of_the_file_or_by_an_option(read_text):
    assert read_text("t0;t1\n1,234;0,5\n")[0][0] == 1.234
    assert read_text("t0;t1\n1,234;5\n", decimal=",")[0][0] == 1.234


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "empty"),
        ("id,t0,t1\n", "empty"),
        ("t0;t1\n1,234;5\n", "'1,234', which is ambiguous"),
        ("t0;t1\n1.234;5\n", "'1.234', which is ambiguous"),
        ("t0;t1\n1.234;5,5\n", "Row 2 of 't0'"),
        ("id,t0,t1\na,1,2\n\nb,3,low\nc,5,6\n", "Row 4 of 't1' holds 'low'"),
        ("id,t0,t1\na,1,2\nb,inf,4\n", "Row 3 of 't0'.*infinite"),
        ("id,t0,t1\na,1,2\na,3,4\n", "Duplicate id 'a'"),
        ("id,t0,t1\na,1,2\n,3,4\n", "Row 3 of 'id' is empty"),
        ("id,t0,t1\na,1,2\nb,,\n", "id 'b'.* is empty"),
        ("id,t0,t1,t1\na,1,2,3\n", "Several columns are named 't1'"),
        ("time,hr,hr\n0,1,2\n1,3,4\n", "Several columns are named 'hr'"),
        ("id,t0,t1\na,1,2\nb,3,4,5\nc,5,6\n", "Row 3 of 'column 4'"),
        ("time,hr,pleth\n0,60,1 234\n1,61,2 345\n", "Row 2 of 'pleth'"),
        ("time,hr\n45355.5,60\n45355.50001157,61\n", "time_unit='d'"),
        ("spo2\n97,5\n96,5\n", "Row 2 holds data in 2 cells"),
        ('id,text\n1,"Lungs clear\n2,No change\n', "line 2.*quote"),
        ("id,text\n1,Épanchement pleural\n".encode("cp1252"), "encoding="),
        (WIDE.encode("utf-16"), "encoding="),
    ],
)
def test_what_cannot_be_read_for_certain_is_refused_by_name(read_text, content, message):
    with pytest.raises(InputError, match=f"(?s)table.csv.*{message}"):
        read_text(content)


@pytest.mark.parametrize(
    ("last", "message"), [("0,low,a", "holds 'low'"), ('0,1,"a\n1,1,b', "unmatched quote")]
)
def test_a_fault_deep_in_a_large_file_is_found(read_text, last, message, monkeypatch):
    monkeypatch.setattr(files, "_LARGE_BYTES", 0)
    with pytest.raises(InputError, match=message):
        read_text("t0,t1,note\n" + "1,2,a\n" * 300 + last + "\n")


def test_another_encoding_is_read_when_named(read_text):
    assert_expected(read_text(WIDE.encode("utf-16"), encoding="utf-16"))


def test_reports_are_kept_as_written(read_text):
    content = 'accession,Report,Label\n01,"Clear, ""stable"";\nno effusion",0\n02,,1\n03,None,1\n'
    with pytest.warns(SkippedWarning):
        data = read_text(content)
    assert list(data) == ['Clear, "stable";\nno effusion', "None"]
    assert data.metadata["label"].to_dict() == {"01": 0, "03": 1}


def test_semicolons_in_reports_are_no_separator(read_text):
    assert list(read_text("id,text\n1,Clear; stable\n2,Large; new\n")) == ["Clear; stable", "Large; new"]


def test_several_columns_of_prose_are_not_guessed_between():
    frame = pd.DataFrame({"findings": ["The lungs are clear."], "impression": ["No acute disease seen."]})
    with pytest.raises(InputError, match="text="):
        read(frame)
    assert read(frame, text=list(frame))[0] == "The lungs are clear.\n\nNo acute disease seen."
    assert Texts(frame[["findings"]])[0] == "The lungs are clear."


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"chanels": "a"}, "no option chanels"),
        ({"id": "mrn"}, "No column is named 'mrn'"),
        ({"layout": 1}, "wide"),
    ],
)
def test_mistaken_options_are_refused(read_text, options, message):
    with pytest.raises(InputError, match=message):
        read_text(WIDE, **options)
