import numpy as np
import pandas as pd
import pytest

import nbwlabel as nbw
from nbwlabel import crossmodal


@pytest.fixture(scope="session")
def truth():
    labels = np.random.default_rng(0).choice(["normal", "seizure"], 160)
    return pd.Series(labels, index=[f"eeg-{number}" for number in range(160)])


@pytest.fixture(scope="session")
def reports(truth):
    return nbw.datasets.reports(truth == "seizure", "seizure", wrong=0.02)


@pytest.fixture(scope="session")
def signals(truth):
    """Noise, with a rhythm in a seizure. In another order than the reports, four for each patient."""
    rng = np.random.default_rng(1)
    shuffled = truth.sample(frac=1, random_state=1)
    rhythm = 1.5 * np.sin(np.arange(32) + rng.uniform(0, 7, (160, 1)))
    values = rng.normal(size=(160, 32)) + (shuffled == "seizure").to_numpy()[:, None] * rhythm
    return nbw.TimeSeries(values, ids=shuffled.index, groups=np.arange(160) // 4, rate=100)


@pytest.fixture(scope="session")
def rules():
    return [
        crossmodal.keywords("seizure", "seizure", negated="normal"),
        crossmodal.keywords(["abnormal study", "urgent"], "seizure", name="alarming"),
        crossmodal.keywords(["normal study", "nothing of concern"], "normal", name="calm"),
    ]


@pytest.fixture(scope="session")
def labeler(reports, rules, truth):
    return crossmodal.ReportLabeler(reports, ["normal", "seizure"], rules, dev=truth[:60])
