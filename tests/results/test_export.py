import csv
import os
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pytest

import nbwlabel as nbw

RISKY = ["=1+1", "{=1+1}", "+SUM(A1)", "-2+3", "@x", " =1", "a;=1+1", "007", "http://a.b", "-5", "+"]


def result_of(ids, classes=("no", "yes")):
    probabilities = np.eye(2)[np.arange(len(ids)) % 2]
    probabilities[-1] = np.nan
    data = nbw.Texts(["text"] * len(ids), ids=ids, groups=ids)
    return nbw.Result(data, classes, probabilities, method="model")


@pytest.mark.parametrize("classes", [("no", "jå"), (3, 5)])
@pytest.mark.parametrize(
    ("name", "read"), [("a.csv", pd.read_csv), ("a.parquet", pd.read_parquet), ("a.XLSX", pd.read_excel)]
)
def test_exports_read_back(name, read, classes):
    result_of(["p", "q", "r"], classes).save(name)
    table = read(name)
    assert table["id"].tolist() == table["group"].tolist() == ["p", "q", "r"]
    assert table["label"].dropna().tolist() == list(classes)
    assert table[f"p_{classes[1]}"].dropna().tolist() == [0, 1]


def test_excel_keeps_text_as_text():
    result_of(RISKY, ["=1+1", "007"]).save("labels.xlsx")
    sheet = openpyxl.load_workbook("labels.xlsx").active
    assert [cell.value for cell in sheet["A"][1:]] == RISKY
    assert [cell.value for cell in sheet["C"][1:3]] == ["=1+1", "007"]
    assert {cell.data_type for row in sheet for cell in row} == {"s", "n"}


@pytest.mark.parametrize(
    "ids",
    [
        [12345678901234567, 1],
        [12345678901234567, "a"],
        pd.Categorical([12345678901234567, 1]),
        pd.date_range("2020-01-01", periods=2, tz="Europe/Paris"),
        pd.date_range("2020-01-01 00:00:00.002777", periods=2),
        pd.to_timedelta([90, 120], "s"),
    ],
)
def test_excel_keeps_long_numbers_and_times_whole(ids):
    result_of(ids).save("labels.xlsx")
    assert openpyxl.load_workbook("labels.xlsx").active["A2"].value == str(ids[0])


def test_csv_runs_no_formula_and_changes_nothing_else():
    result_of(RISKY).save("labels.csv")
    ids = [row["id"] for row in csv.DictReader(Path("labels.csv").read_text().splitlines())]
    assert ids == ["'=1+1", "{=1+1}", "'+SUM(A1)", "'-2+3", "'@x", "' =1", "a;'=1+1", *RISKY[-4:]]


def test_csv_runs_no_formula_from_a_path():
    result_of([Path("=1+1.png"), Path("b.png")]).save("labels.csv")
    assert pd.read_csv("labels.csv")["id"].tolist() == ["'=1+1.png", "b.png"]


def test_an_interrupted_save_leaves_the_old_file(monkeypatch):
    result_of(["a", "b"]).save("labels.csv")
    old = Path("labels.csv").read_bytes()

    def interrupt(_):
        raise KeyboardInterrupt

    monkeypatch.setattr(os, "fsync", interrupt)
    with pytest.raises(KeyboardInterrupt):
        result_of(["c", "d"]).save("labels.csv")
    assert [path.read_bytes() for path in Path().iterdir()] == [old]
    assert Path("labels.csv").stat().st_mode & 0o077 == 0


@pytest.mark.parametrize(("name", "cause"), [("a.xls", "Use one of"), ("no/a.csv", "folder that exists")])
def test_a_bad_path_is_named(name, cause):
    with pytest.raises(nbw.InputError, match=cause):
        result_of(["a", "b"]).save(name)
