import numpy as np
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st
from scipy.stats import binomtest
from sklearn.metrics import cohen_kappa_score

from nbwlabel.results.estimates import proportion, reader_agreement


@given(st.integers(0, 60), st.integers(0, 60))
def test_intervals_are_scipys_exact_ones(hits, misses):
    assume(hits + misses)
    assert proportion(hits, misses)[1:3] == pytest.approx(binomtest(hits, hits + misses).proportion_ci())


@given(st.integers(0, 20), st.integers(0, 20), st.integers(1, 5))
def test_the_interval_holds_however_unknowns_turn_out(hits, misses, unknown):
    wide = proportion(hits, misses, unknown, unknown)
    for right in range(unknown + 1):
        known = proportion(hits + right, misses + unknown - right)
        assert wide.low <= known.low < known.high <= wide.high


def test_nothing_seen_says_nothing():
    np.testing.assert_array_equal(proportion(0, 0), [np.nan, 0, 1, 0])


@given(st.lists(st.tuples(st.integers(0, 2), st.integers(0, 2)), min_size=2, max_size=40))
def test_kappa_equals_scikit_learns(pairs):
    assume(len(np.unique(pairs)) > 1)
    first, second = np.transpose(pairs)
    found = reader_agreement(first, second, 3)
    assert found["kappa"] == pytest.approx(cohen_kappa_score(first, second))
    assert -1 <= found["low"] <= found["kappa"] <= found["high"] <= 1
    assert found["low"] < 1
