"""Load the labelled pools of a data folder, for any benchmark.

The folder holds ``series/NAME.npz`` (``X``, ``y``, ``classes`` and perhaps ``groups``), ``images/NAME/``
beside ``images/NAME.csv`` (``file``, ``label``), and ``reports/NAME.csv`` (``id``, ``split``, ``text``,
``label``).
"""

from pathlib import Path

import numpy as np
import pandas as pd

import nbwlabel as nbw

SERIES = ["mitbih", "ecg5000", "apnea_hr", "faces_ucr", "electric_devices"]
IMAGES = ["clothing", "blood_cells", "ham10000"]
SCORED = SERIES + IMAGES
UNSCORED = ["icu_alarms", "mitbih_unequal"]


def load(folder, name):
    """A pool's data, and its true labels as a Series by id. Of reports, the training split."""
    folder = Path(folder)
    if (path := folder / "series" / f"{name}.npz").exists():
        return _series(path)
    if (path := folder / "reports" / f"{name}.csv").exists():
        reports = pd.read_csv(path, index_col="id").query("split == 'train'")
        return nbw.Texts(reports["text"].tolist(), ids=reports.index), reports["label"]
    data = nbw.Images(folder / "images" / name)
    truth = pd.read_csv(folder / "images" / f"{name}.csv", index_col="file")["label"]
    return data, truth.loc[data.ids]


def _series(path):
    with np.load(path) as arrays:
        data = nbw.TimeSeries(arrays["X"], groups=arrays.get("groups"))
        return data, pd.Series(arrays["classes"][arrays["y"]], index=data.ids, name="label")
