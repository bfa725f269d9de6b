import tracemalloc
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pytest
from scipy.spatial.distance import cdist
from scipy.stats import entropy

from nbwlabel import Images, InputError, Memories, Texts, TimeSeries, dtw_matrix
from nbwlabel.similarity import distances, metrics
from nbwlabel.similarity.encoders import Clip

RNG = np.random.default_rng


def choose(data, distance, radius=None, prompts=()):
    return distances.choose_distance(data, distance, radius=radius, prompts=prompts, clip=Clip())


def whole(distance, memories=None):
    """As [sample, memory]."""
    return distance.between(np.arange(memories or len(distance))).T


@pytest.fixture
def dtw_pairs(monkeypatch):
    """The pairs computed by each call."""
    pairs, between = [], metrics.Dtw.between

    def counted(self, pool, memories, points, samples):
        pairs.append(len(memories) * len(samples))
        return between(self, pool, memories, points, samples)

    monkeypatch.setattr(metrics.Dtw, "between", counted)
    return pairs


@pytest.mark.parametrize("radius", [None, 1])
def test_dtw_of_one_channel_is_raw(radius):
    values = 90 + RNG(0).normal(size=(30, 10))
    assert np.array_equal(whole(choose(TimeSeries(values), "dtw", radius)), dtw_matrix(values, radius=radius))


def test_each_channel_gets_one_scale_from_the_pool_which_new_data_keeps():
    values, new = RNG(0).normal(size=(20, 8, 3)) * [1, 1000, 0], 5 * RNG(1).normal(size=(4, 11, 3))
    scales = [*values.std(axis=(0, 1))[:2], 1]
    distance = choose(TimeSeries(values), "dtw")
    np.testing.assert_allclose(whole(distance), dtw_matrix(values / scales), rtol=1e-5)
    expected = dtw_matrix(new / scales, values / scales)
    np.testing.assert_allclose(whole(distance.of(TimeSeries(new)), 20), expected, rtol=1e-5)


def test_a_channel_that_is_constant_but_for_rounding_is_not_blown_up():
    values = np.stack([RNG(0).normal(size=(20, 9)), np.full((20, 9), 36.6)], axis=2)
    warmer = TimeSeries(values[:1] + np.array([0, 0.1]))
    assert choose(TimeSeries(values), "dtw").of(warmer).between(np.array([0]))[0, 0] == pytest.approx(0.3)


def test_euclidean_prefers_features_to_raw_values(monkeypatch):
    monkeypatch.setattr(metrics, "_BLOCK_WORK", 1000)
    pixels, features = RNG(0).integers(0, 256, (12, 4, 4, 3), np.uint8), RNG(0).normal(size=(12, 5))
    flat = pixels.reshape(12, -1)
    for data, points in [
        (TimeSeries(flat), flat),
        (Images(pixels), flat),
        (Images(pixels, features=features), features),
        (Texts(list("abcdefghijkl"), features=features), features),
    ]:
        np.testing.assert_allclose(whole(choose(data, "euclidean")), cdist(points, points))


def test_clip_distances_are_euclidean_and_kl_of_the_sample_from_the_memory(monkeypatch):
    probabilities = RNG(0).dirichlet([1, 1, 1], 6)
    monkeypatch.setattr(metrics, "class_probabilities", lambda *_: probabilities)
    monkeypatch.setattr(metrics, "embed", lambda *_: [probabilities.astype(np.float32)])
    data = Images(np.zeros((6, 4, 4, 3), np.uint8))
    expected = [[entropy(sample, memory) for memory in probabilities] for sample in probabilities]
    np.testing.assert_allclose(whole(choose(data, "clip-kl")), expected)
    np.testing.assert_allclose(whole(choose(data, "clip")), cdist(probabilities, probabilities), rtol=1e-5)


def test_a_function_and_a_matrix_take_the_sample_first():
    data = TimeSeries([[1.0], [2.0], [4.0]], ids=list("xyz"))
    expected = np.array([[0, 0.5, 0.25], [2, 0, 0.5], [4, 2, 0]])
    shuffled = pd.DataFrame(expected, index=data.ids, columns=data.ids).iloc[::-1, [1, 2, 0]]
    for distance in (lambda sample, memory: sample[0] / memory[0], expected, expected.tolist(), shuffled):
        assert np.array_equal(whole(choose(data, distance)), expected)


@pytest.mark.parametrize(
    ("distance", "message"),
    [
        ("clip", "is for Images, not TimeSeries"),
        ("euclidean", "all have the shape"),
        (np.zeros(3), r"shape \(3,\); expected \(3, 3\)"),
        (np.triu(np.full((3, 3), np.inf), 1), "must be finite"),
        (np.full((3, 3), np.nan), "must be finite"),
        (np.eye(3) - 1, "0 or more"),
        (np.eye(3), "similarities"),
        (pd.DataFrame(np.zeros((3, 3)), columns=list("abc")), "the data's ids"),
        (lambda a, b: np.nan, "returned nan"),
        (lambda a, b: -1, "returned -1"),
        (lambda a, b: a, "returned a ndarray"),
        (lambda a, b: None, "returned a NoneType"),
    ],
)
def test_a_distance_that_cannot_be_used_is_refused(distance, message):
    with pytest.raises(InputError, match=message):
        whole(choose(TimeSeries([[1, 2], [3, 4], [5, 6, 7]]), distance))


def test_new_data_that_cannot_be_compared_is_refused():
    data, new = TimeSeries(np.eye(3), features=np.eye(3)), TimeSeries(np.eye(3))
    with pytest.raises(InputError, match="features= of 3 columns"):
        choose(data, "euclidean").of(new)
    with pytest.raises(InputError, match="says nothing of new samples"):
        choose(data, 1 - np.eye(3)).of(new)


def test_runs_on_the_same_data_share_distances_and_their_mirror_images(dtw_pairs):
    data = TimeSeries(RNG(0).normal(size=(200, 6)))
    for memory in range(200):
        choose(data, "dtw").between(np.array([memory]))
    Memories().plan(data, [0, 1], budget=40)
    assert sum(dtw_pairs) == 200 * 199 / 2


def test_a_big_pool_needs_few_of_its_distances_and_little_memory(dtw_pairs, monkeypatch):
    monkeypatch.setattr(distances, "CACHE_BYTES", 2**24)
    dtw_matrix([[0.0], [1.0]])  # Loading the kernel is not what is measured.
    data = TimeSeries(RNG(0).normal(size=(20_000, 4)))
    tracemalloc.start()
    Memories(4, seeds=1, global_steps=2).plan(data, [0, 1])
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert sum(dtw_pairs) < 150 * len(data)
    assert peak < 2**26


def test_threads_that_share_a_small_cache_all_get_the_right_distances(monkeypatch):
    monkeypatch.setattr(distances, "CACHE_BYTES", 5 * 8 * 30)
    data = TimeSeries(RNG(0).normal(size=(30, 5)))
    distance, expected = choose(data, "dtw"), dtw_matrix(data)

    def agrees(seed):
        memories, samples = (RNG([seed, k]).integers(0, 30, 1 + seed % 9) for k in range(2))
        return np.array_equal(distance.between(memories, samples), expected[np.ix_(memories, samples)])

    with ThreadPoolExecutor(4) as threads:
        assert all(threads.map(agrees, range(400)))
