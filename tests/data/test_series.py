import pickle
import tracemalloc

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

from nbwlabel import InputError, TimeSeries
from nbwlabel.data import packing

nan = np.nan


@pytest.mark.parametrize("seed", range(20))
def test_padding_and_gaps_are_found_wherever_chunks_end(seed, monkeypatch):
    rng = np.random.default_rng(seed)
    monkeypatch.setattr(packing, "_CHUNK_VALUES", int(rng.integers(2, 40)))
    series = [rng.normal(size=(length, 2)) for length in rng.integers(1, 12, 9)]
    block = np.full((9, 12, 2), nan)
    for row, values in zip(block, series, strict=True):
        values[:-1][rng.random(values[:-1].shape) < 0.3 * (seed % 2)] = nan
        row[: len(values)] = values
    for data in (TimeSeries(block), TimeSeries(series), TimeSeries(list(block))):
        for values, own, bridged in zip(series, data, data.bridged(), strict=True):
            assert_array_equal(own, values)
            assert_array_equal(bridged[: len(own)], pd.DataFrame(values).interpolate(limit_direction="both"))
            assert np.isnan(bridged[len(own) :]).all()


def test_a_channel_that_one_series_lacks_is_bridged_at_the_pool_mean():
    data = TimeSeries([[[1, 90], [1, 100]], [[2, nan], [2, nan]]])
    assert data.bridged()[1, :, 1].tolist() == data.bridged([1])[0, :, 1].tolist() == [95, 95]
    assert np.isnan(data[1][:, 1]).all()


def test_bridging_leaves_the_gaps_of_an_unpickled_pool():
    data = pickle.loads(pickle.dumps(TimeSeries(np.array([[1, nan, 3], [4, 5, 6]])), protocol=4))
    before = data.content_hash(0)
    assert data.bridged()[0, 1, 0] == 2
    assert np.isnan(data[0][1, 0])
    assert data.content_hash(0) == before


def test_edits_do_not_reach_the_data():
    values = np.ones((2, 3))
    data = TimeSeries(values)
    values[:] = data[0][:] = 0
    assert data[0].sum() == 3
    assert not data.bridged().flags.writeable


def test_a_memory_map_stays_on_disk():
    np.save("big.npy", np.ones((50_000, 140), np.float32))
    mapped = np.load("big.npy", mmap_mode="r")
    tracemalloc.start()
    data = TimeSeries(mapped)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < mapped.nbytes / 4
    assert np.shares_memory(data.bridged(), mapped)


@pytest.mark.parametrize(
    ("values", "options", "message"),
    [
        ([], {}, "empty"),
        (np.empty((0, 5)), {}, "empty"),
        (np.empty((2, 0)), {}, "row 0.* is empty"),
        ([[1, 2], [nan, nan]], {"ids": ["a", "b"]}, r"row 1 \(id 'b'\) is empty"),
        ([[1, 2], [3, -np.inf]], {}, "row 1.* infinite"),
        ([[1], [2]], {"ids": ["a", "a"]}, "Duplicate id 'a' in rows 0 and 1"),
        ([[1], [2]], {"ids": ["a", None]}, "Row 1 has no id"),
        ([[1], [2]], {"features": [[1], [nan]]}, "features.* row 1"),
        ([[1], [2]], {"groups": ["a", None]}, "groups is missing for row 1"),
        ([[1], [2]], {"rate": 0}, "rate"),
        ([[1], [2]], {"channels": ["a", "b"]}, "2 channels for series with 1"),
        ([np.ones((4, 2)), np.ones((4, 3))], {}, "Row 1 has 3 channels"),
        (np.ones((5, 2, 140)), {}, "transpose"),
        (np.ones(5), {}, r"pass \[values\]"),
        ([["a", "b"]], {}, "numbers"),
        ([[1j]], {}, "real numbers"),
        ("alarms.csv", {}, "read"),
        (np.broadcast_to(1.0, (20_000_000, 140)), {}, "limit"),
        (np.broadcast_to(1.0, (1, 2_000_000_000)), {}, "limit"),
    ],
)
def test_unusable_input_is_refused(values, options, message):
    with pytest.raises(InputError, match=message):
        TimeSeries(values, **options)
