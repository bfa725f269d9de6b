import numpy as np
import pandas as pd
import pytest

import nbwlabel as nbw
from nbwlabel.session.session import Session

CLASSES = ["low", "mid", "high"]


def make_pool(count=240, seed=0, noise=0.45):
    """Series at three overlapping levels."""
    rng = np.random.default_rng(seed)
    codes = rng.integers(3, size=count)
    values = codes[:, None] + rng.normal(0, noise, (count, 1)) + rng.normal(0, 0.1, (count, 24))
    data = nbw.TimeSeries(values, ids=[f"s{seed}-{i}" for i in range(count)])
    return data, pd.Series(np.take(CLASSES, codes), index=data.ids)


@pytest.fixture(name="make_pool")
def _make_pool():
    return make_pool


@pytest.fixture(scope="package")
def pool():
    return make_pool()


@pytest.fixture
def data(pool):
    return pool[0]


@pytest.fixture
def truth(pool):
    return pool[1]


@pytest.fixture(params=[nbw.Adaptive(), nbw.Memories()], ids=["adaptive", "memories"])
def strategy(request):
    return request.param


@pytest.fixture
def open_session(data):
    """Runs the cell: each call opens the same file."""

    def run_cell(data=data, classes=CLASSES, **settings):
        return Session(data, classes, **{"budget": 30} | settings)

    return run_cell
