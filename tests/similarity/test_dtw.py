import threading
import time

import numpy as np
import pytest
from dtaidistance import dtw_ndim

from nbwlabel import InputError, TimeSeries, dtw_matrix
from nbwlabel.similarity import dtw
from nbwlabel.similarity.dtw import DtwPool, channel_scales, warping_path
from nbwlabel.similarity.dtw_kernel import path_costs


def reference(a, b=None, radius=None):
    def column(series):
        return np.array(series, float).reshape(len(series), -1)

    window = None if radius is None else radius + 1
    return np.array(
        [
            [
                dtw_ndim.distance_fast(column(s), column(t), window=window, use_pruning=False)
                for t in (a if b is None else b)
            ]
            for s in a
        ]
    )


def walks(rng, count, shortest, longest, channels=1):
    lengths = rng.integers(shortest, longest + 1, count)
    return [rng.normal(size=(length, channels)).cumsum(axis=0) for length in lengths]


def assert_agrees(a, b=None, radius=None):
    np.testing.assert_allclose(dtw_matrix(a, b, radius=radius), reference(a, b, radius), rtol=1e-4, atol=0)


@pytest.mark.parametrize("seed", range(40))
def test_any_lengths_channels_and_band_agree_with_dtaidistance(seed):
    rng = np.random.default_rng(seed)
    longest, channels = rng.integers(1, 40), rng.choice([1, 1, 2, 5])
    shortest, radius = rng.choice([1, longest]), rng.choice([None, 0, 1, 3, 10, 10**30])
    a, b = (walks(rng, rng.integers(1, 40), shortest, longest, channels) for _ in range(2))
    expected_radius = None if radius == 10**30 else radius
    for other in (None, b):
        expected = reference(a, other, expected_radius)
        np.testing.assert_allclose(dtw_matrix(a, other, radius=radius), expected, rtol=1e-4, atol=0)


@pytest.mark.parametrize("radius", [None, 0, 25])
@pytest.mark.parametrize(("channels", "shortest", "longest"), [(12, 300, 420), (1, 2040, 2100)])
def test_series_longer_than_a_panel(channels, shortest, longest, radius):
    assert_agrees(walks(np.random.default_rng(0), 3, shortest, longest, channels), radius=radius)


@pytest.mark.parametrize(("offset", "scale"), [(1e9, 1), (-1e4, 1e-3), (0, 1e-100), (0, 1e100), (1e30, 1e25)])
def test_offset_and_scale_cost_no_precision(offset, scale):
    assert_agrees(offset + scale * np.random.default_rng(0).normal(size=(20, 30)))


def test_near_copies_far_groups_and_a_wild_series_keep_their_precision():
    rng = np.random.default_rng(0)
    noise = rng.normal(size=(6, 50))
    groups = [noise, noise[0] + 1e-9 * noise, 1e7 + noise, 1e-40 * noise, 1e40 * noise[:1], noise[:2]]
    assert_agrees(np.concatenate(groups))
    assert_agrees(np.zeros((2, 50)), np.concatenate(groups))


def test_a_very_long_sum_does_not_drift():
    assert_agrees(np.full((2, 60_000), [[0.0], [0.3]]), radius=1)


@pytest.mark.parametrize("dtype", [np.int16, np.uint8, np.float32, bool])
def test_any_real_dtype(dtype):
    assert_agrees(
        np.asfortranarray(np.random.default_rng(0).integers(0, 200, (9, 12)) % 3 * 90).astype(dtype)
    )


def test_padding_is_dropped_and_gaps_are_bridged():
    found = dtw_matrix([[0, np.nan, 4, np.nan], [1, 1, 1, 1]])
    np.testing.assert_allclose(found, reference([[0, 2, 4], [1, 1, 1, 1]]), rtol=1e-6)


@pytest.mark.parametrize("radius", [None, 2])
def test_a_distance_is_the_same_in_any_block_and_either_direction(radius, monkeypatch):
    data = TimeSeries(walks(np.random.default_rng(0), 90, 5, 30))
    pool = DtwPool.of(data.bridged(), data.lengths, radius=radius)
    whole = pool.distances()
    monkeypatch.setattr(dtw, "_MOST_WORK", 50_000)
    rows = np.array([70, 3, 3, 41])
    assert np.array_equal(whole, whole.T)
    assert np.array_equal(pool.distances(), whole)
    assert np.array_equal(pool.take(rows).distances(pool), whole[rows])
    assert np.array_equal(pool.distances(pool.take(rows)), whole[:, rows])


def test_other_threads_run_while_the_kernel_does():
    series, lengths = np.zeros((16, 4000, 1), np.float32), np.full(16, 4000)
    path_costs(series[:1], lengths[:1], series, lengths, 0)
    worker = threading.Thread(target=path_costs, args=(series, lengths, series, lengths, 4000))
    turns = 0
    worker.start()
    while worker.is_alive():
        time.sleep(0.001)
        turns += 1
    assert turns > 5


@pytest.mark.parametrize("radius", [-1, 0.1, True, "3"])
def test_a_bad_radius_is_refused(radius):
    with pytest.raises(InputError, match="radius must be a whole number"):
        dtw_matrix([[1, 2], [3, 4]], radius=radius)


def test_unlike_channels_are_refused():
    with pytest.raises(InputError, match="3 channels cannot be compared with series with 2"):
        dtw_matrix(np.zeros((2, 5, 2)), np.zeros((2, 5, 3)))


def test_series_too_long_to_warp_freely_are_refused():
    with pytest.raises(InputError, match="Give a smaller radius"):
        dtw_matrix(np.zeros((2, 60_000)))


def test_a_matrix_past_the_limit_is_refused():
    with pytest.raises(InputError, match="60,000 by 60,000"):
        dtw_matrix(np.zeros((60_000, 2)))


@pytest.mark.parametrize("radius", [None, 0, 2])
@pytest.mark.parametrize("units", [[5], [1, 1000]])
def test_the_warping_path_costs_the_distance_between_scaled_channels(units, radius):
    series = walks(np.random.default_rng(0), 8, 1, 20, len(units))
    data = TimeSeries([walk * units for walk in [*series, series[0][:1], series[1] + 1]])
    for i, j in np.ndindex(len(data), len(data)):
        first, second = data[i] / channel_scales(data), data[j] / channel_scales(data)
        cost = sum(np.sum((first[s] - second[t]) ** 2) for s, t in warping_path(data, i, j, radius=radius))
        assert np.sqrt(cost) == pytest.approx(reference([first], [second], radius)[0, 0])
