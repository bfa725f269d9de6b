import base64
from io import BytesIO

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from PIL import Image

import nbwlabel as nbw
from nbwlabel.widget.pictures import DETAIL, THUMBNAIL, VIEW, picture
from nbwlabel.widget.traces import envelope, gaps, shared_scale, trace

GAPPY = arrays(float, st.integers(1, 60), elements=st.floats(-9, 9) | st.just(np.nan))


def values_of(channel):
    return np.frombuffer(base64.b64decode(channel["values"]), "<f4").astype(float) + channel["low"]


def image_of(sent):
    return Image.open(BytesIO(base64.b64decode(sent["source"].partition(",")[2])))


@given(GAPPY, st.integers(2, 9))
def test_the_envelope_is_each_buckets_extremes_in_their_order(values, width):
    expected = []
    for start in range(0, len(values), width):
        known = [value for value in values[start : start + width] if not np.isnan(value)]
        expected += sorted([min(known), max(known)], key=known.index) if known else [np.nan] * 2
    np.testing.assert_array_equal(envelope(values[:, None], width)[:, 0], expected)


@given(GAPPY, st.integers(1, 9))
def test_every_missing_point_lies_in_a_gap_that_is_no_wider_than_needed(values, width):
    covered = np.zeros(len(values), bool)
    for start, end in gaps(values, width):
        covered[start:end] = True
    buckets = np.arange(len(values)) // width
    np.testing.assert_array_equal(covered, np.isin(buckets, buckets[np.isnan(values)]))


def test_a_one_point_spike_survives_thinning_and_zooming_finds_it_exactly():
    values = np.full(1_000_000, 1e9)
    values[654_321] += 0.25
    data = nbw.TimeSeries([values])
    for size in THUMBNAIL, VIEW:
        sent = picture(data, 0, size)
        thinned = values_of(sent["channels"][0])
        assert len(thinned) <= size.points
        assert thinned.max() == 1e9 + 0.25
        assert sent["start"] + thinned.argmax() * sent["step"] == pytest.approx(654_321, abs=2 * sent["step"])
    zoomed = trace(data, 0, 2400, [654_000.5, 655_000.5])
    assert (zoomed["step"], zoomed["start"] + values_of(zoomed["channels"][0]).argmax()) == (1, 654_321)


def test_one_wild_series_does_not_flatten_the_shared_scale():
    values = np.tile(np.linspace(80, 100, 20), (100, 1))
    values[3, 3], values[4, 4] = -5000, 75
    data = nbw.TimeSeries(values)
    np.testing.assert_array_equal(shared_scale(data), [[75], [100]])
    assert picture(data, 3, VIEW)["channels"][0]["least"] == -5000


def test_a_minority_of_far_larger_signals_does_not_flatten_the_rest():
    pleth = np.sin(np.arange(50.0))
    low, high = shared_scale(nbw.TimeSeries([pleth] * 70 + [100 + 30 * pleth] * 30))
    assert (low, high) == (pleth.min(), pleth.max())


def test_channels_in_one_unit_share_a_gain_unless_it_would_flatten_one():
    values = np.array([[[-1, -2, 90, 0], [1, 2, 100, 1.0]]])
    low, high = shared_scale(nbw.TimeSeries(values, units=["mV", "mV", "%", "%"]))
    assert (low.tolist(), high.tolist()) == ([-2, -2, 90, 0], [2, 2, 100, 1])


def test_flat_and_absent_channels_can_be_drawn():
    flat, absent = picture(nbw.TimeSeries([[[7, np.nan]] * 5]), 0, VIEW)["channels"]
    assert flat["low"] < 7 < flat["high"]
    assert (absent["least"], absent["gaps"]) == (None, [[0, 5]])


def test_small_images_arrive_exactly_and_large_ones_whole_on_zooming():
    rng = np.random.default_rng(0)
    small, large = (rng.integers(256, size=(*shape, 3), dtype=np.uint8) for shape in [(28, 30), (1500, 2000)])
    data = nbw.Images([small, large])
    np.testing.assert_array_equal(image_of(picture(data, 0, VIEW)), small)
    view, detail = picture(data, 1, VIEW), picture(data, 1, DETAIL)
    assert (image_of(view).size, view["reduced"]) == ((1000, 750), True)
    assert (image_of(detail).size, detail["reduced"]) == ((2000, 1500), False)
