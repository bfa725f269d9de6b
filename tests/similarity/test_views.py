import tracemalloc

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from joblib import parallel_config
from scipy import ndimage, sparse
from scipy.spatial.distance import cdist, pdist
from threadpoolctl import ThreadpoolController

from nbwlabel.data.series import TimeSeries
from nbwlabel.similarity import angles, views
from nbwlabel.similarity.angles import Waveforms
from nbwlabel.similarity.blas import one_blas_thread
from nbwlabel.similarity.neighbours import nearest, squared_distances
from nbwlabel.similarity.projection import Projection
from nbwlabel.similarity.quantiles import interval_quantiles, rank_steps, ranks
from nbwlabel.similarity.rocket import Rocket
from nbwlabel.similarity.views import Atlas


def noise(*shape, seed=0):
    return np.random.default_rng(seed).normal(size=shape).astype(np.float32)


def atlas_of(values):
    data = TimeSeries(values)
    return Atlas(data, Waveforms(len(data.channels)))


def test_rocket_matches_plain_dilated_filters():
    values, lengths = noise(3, 2, 60), np.array([60, 41, 3])
    rocket = Rocket.fit(values, lengths, np.random.default_rng(0))
    shares = rocket(values, lengths).reshape(3, *rocket.thresholds.shape)
    for k in range(0, len(rocket.weights), 37):
        taps = np.zeros(8 * rocket.dilations[k] + 1)
        taps[:: rocket.dilations[k]] = rocket.weights[k]
        for row, length in enumerate(lengths):
            trace = values[row, rocket.channels[k], :length].astype(float)
            response = ndimage.correlate1d(trace, taps, mode="nearest")
            expected = (response[:, None] > rocket.thresholds[k]).mean(axis=0)
            np.testing.assert_allclose(shares[row, k], expected, atol=1e-6)


@pytest.mark.parametrize("channels", [2, 3, 12, 400])
def test_rocket_reads_every_channel(channels):
    rocket = Rocket.fit(noise(2, channels, 9), np.array([9, 9]), np.random.default_rng(0))
    assert set(rocket.channels) == set(range(channels))


def test_quantiles_begin_with_those_of_the_whole_series():
    values = noise(4, 1, 17)
    expected = np.quantile(values[:, 0], [0, 0.25, 0.5, 0.75, 1], axis=1).T
    expected[:, 1::2] -= values.mean(axis=2)
    np.testing.assert_allclose(interval_quantiles(values)[:, :5], expected, atol=1e-6)


def test_ranks_keep_the_order_and_ignore_the_unit():
    features = noise(200, 3)
    ranked = ranks(features, rank_steps(features))
    assert (np.diff(ranked[np.argsort(features[:, 0]), 0]) >= 0).all()
    np.testing.assert_array_equal(ranked, ranks(np.exp(features), rank_steps(np.exp(features))))


@given(st.integers(1, 30), st.integers(1, 12), st.integers(0, 100))
def test_nearest_matches_a_full_sort(others, count, seed):
    points, targets = noise(5, 4, seed=seed), noise(others, 4, seed=seed + 1)
    exact = cdist(points, targets, "sqeuclidean")
    columns, smallest = nearest(squared_distances(points, targets), count)
    np.testing.assert_allclose(smallest, np.sort(exact)[:, :count], atol=1e-4)
    np.testing.assert_allclose(smallest, np.take_along_axis(exact, columns, 1), atol=1e-4)


@pytest.mark.parametrize("container", [np.asarray, sparse.csr_array])
def test_a_projection_keeps_distances_and_makes_their_median_one(container):
    table = noise(60, 5) @ noise(5, 300, seed=1)
    points = Projection.fit(container(table), np.random.default_rng(0))(container(table))
    np.testing.assert_allclose(pdist(points), pdist(table) / np.median(pdist(table)), rtol=0.03)


def test_a_projection_keeps_apart_what_its_directions_miss():
    table = np.hstack([noise(50, 2), np.zeros((50, 1), np.float32)])
    project = Projection.fit(table, np.random.default_rng(0), dimensions=2)
    assert cdist(project(np.float32([[0, 0, 9]])), project(table)).min() > 3


def test_samples_land_in_the_same_place_alone_as_in_a_pool_larger_than_the_landmarks(monkeypatch):
    monkeypatch.setattr(views, "FITTED_SAMPLES", 40)
    monkeypatch.setattr(views, "LANDMARKS", 60)
    values = [noise(length, 2, seed=length) for length in range(20, 120)]
    atlas = atlas_of(values)
    for position in (0, 57, 99):
        alone = atlas.place(TimeSeries([values[position]]))
        np.testing.assert_allclose(alone.joint[0], atlas.views.joint[position], atol=0.02)
        # Rounding can change the farthest of a sample's neighbours, and so its smooth views a little.
        for own, placed in zip(atlas.views.spaces, alone.spaces, strict=True):
            np.testing.assert_allclose(placed[0], own[position], atol=0.1)


@pytest.mark.parametrize(("scale", "offset"), [(1e-30, 0), (1e30, 0), (1, 1e9)])
def test_views_do_not_depend_on_a_channels_unit(scale, offset):
    values = noise(40, 30, 2).astype(float)
    usual, other = atlas_of(values), atlas_of(values * [1, scale] + [0, offset])
    np.testing.assert_allclose(pdist(other.views.joint), pdist(usual.views.joint), atol=0.02)


@pytest.mark.parametrize("kind", ["integers", "gaps", "padding"])
def test_a_memory_map_is_never_copied_whole(kind, monkeypatch):
    monkeypatch.setattr(views, "FITTED_SAMPLES", 40)
    monkeypatch.setattr(views, "_CHUNK_SAMPLES", 8)
    monkeypatch.setattr(angles, "_EXAMPLE_VALUES", 1)
    values = (100 * noise(1500, 4000)).astype(np.int16 if kind == "integers" else np.float64)
    if kind != "integers":
        values[::50, 7 if kind == "gaps" else -1] = np.nan
    np.save("big.npy", values)
    expected = atlas_of(values).views.joint
    tracemalloc.start()
    with parallel_config(n_jobs=2):
        found = atlas_of(np.load("big.npy", mmap_mode="r")).views.joint
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < values.size * 8 * 0.75
    np.testing.assert_array_equal(found, expected)


def test_the_users_blas_threads_come_back_even_if_callers_overlap():
    blas = ThreadpoolController().select(user_api="blas")
    with blas.limit(limits=2):
        before = blas.info()
        first, second = one_blas_thread(), one_blas_thread()
        first.__enter__()
        second.__enter__()
        first.__exit__(None, None, None)
        assert blas.info() != before
        second.__exit__(None, None, None)
        assert blas.info() == before
