"""Each notebook runs as it stands, and on files of the user's own."""

import re
from pathlib import Path

import nbformat
import numpy as np
import pandas as pd
import pytest
import wfdb
from nbclient import NotebookClient

import nbwlabel as nbw

FOLDER = Path(__file__).parents[1] / "notebooks"
NOTEBOOKS = sorted(path.stem for path in FOLDER.glob("*.ipynb"))
WITHOUT_WEIGHTS = {"paper_series", "your_signals"}


def read(name):
    return nbformat.read(FOLDER / f"{name}.ipynb", as_version=4)


def run(name, **variables):
    """The outputs of a notebook, with these variables set where it leaves them None."""
    notebook = read(name)
    for variable, value in variables.items():
        (cell,) = (cell for cell in notebook.cells if cell.source.startswith(f"{variable} = None"))
        cell.source += f"\n{variable} = {value!r}"
    NotebookClient(notebook, timeout=1200).execute()
    return [output for cell in notebook.cells for output in cell.get("outputs", [])]


def text(outputs):
    return "\n".join(output.get("text") or output["data"].get("text/plain", "") for output in outputs)


@pytest.mark.parametrize("name", NOTEBOOKS)
def test_it_is_committed_without_outputs(name):
    notebook = read(name)
    assert not any(cell.get("outputs") for cell in notebook.cells)
    assert "widgets" not in notebook.metadata


@pytest.mark.parametrize(
    "name",
    [pytest.param(name, marks=() if name in WITHOUT_WEIGHTS else pytest.mark.weights) for name in NOTEBOOKS],
)
def test_it_runs_as_it_stands(name):
    outputs = run(name)
    assert any(output["output_type"] == "execute_result" for output in outputs)
    assert not re.search(r"\w+Warning:", text(outputs))
    if name.startswith("paper"):
        assert any("image/png" in output.get("data", {}) for output in outputs)


def test_one_variable_points_at_a_wfdb_recording():
    signal = np.random.default_rng(0).normal(size=(6000, 1))
    wfdb.wrsamp("ward", fs=50, units=["mV"], sig_name=["II"], p_signal=signal, fmt=["16"])
    starts = np.arange(5, 115, 2)
    pd.DataFrame({"start": starts, "end": starts + 1}).to_csv("events.csv", index=False)
    assert "55 series of 50 points at 50 Hz" in text(run("your_signals", RECORDING="ward.hea"))
    assert len(pd.read_csv("event_labels.csv")) == 55


def test_one_variable_points_at_a_table_of_labelled_series():
    data, truth = nbw.datasets.alarms(150)
    table = (
        pd.DataFrame(data.bridged()[..., 0])
        .add_prefix("t")
        .assign(label=truth.map({"keep": "real", "suppress": "artefact"}))
    )
    table.to_csv("mine.csv", index=False)
    assert "artefact" in text(run("paper_series", FILE="mine.csv"))


@pytest.mark.weights
def test_one_variable_points_at_a_folder_for_each_class():
    for number, (picture, digit) in enumerate(zip(*nbw.datasets.digits(200), strict=True)):
        if digit < 3:
            (folder := Path("mine", ["zero", "one", "two"][digit])).mkdir(parents=True, exist_ok=True)
            picture.save(folder / f"{number}.png")
    assert re.search(r"zero +21\s+Total +60", text(run("paper_images", FOLDER="mine")))
