import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import norm
from sklearn.metrics import roc_auc_score

import nbwlabel as nbw
from nbwlabel.crossmodal import delong
from nbwlabel.crossmodal.roc import roc_auc


def by_definition(truth, a, b):
    """DeLong, DeLong and Clarke-Pearson (1988), over every pair of a positive and a negative."""
    wins = np.array([(np.sign(s[truth][:, None] - s[~truth]) + 1) / 2 for s in (a, b)])
    covariance = np.cov(wins.mean(axis=2)) / truth.sum() + np.cov(wins.mean(axis=1)) / (~truth).sum()
    contrast = np.array([1, -1])
    return wins.mean(axis=(1, 2)), contrast @ covariance @ contrast


@given(seed=st.integers(0, 10_000), n=st.integers(12, 200), levels=st.sampled_from([2, 3, 10, 10**9]))
def test_it_matches_the_definition_with_and_without_ties(seed, n, levels):
    rng = np.random.default_rng(seed)
    truth = rng.permutation(n) < rng.integers(2, n - 1)
    a, b = rng.integers(levels, size=(2, n)) + truth * (levels // 2)
    (auc_a, auc_b), variance = by_definition(truth, a, b)
    test = delong(truth, a, b)
    assert (test.auc_a, test.auc_b) == pytest.approx((auc_a, auc_b))
    assert test.z == pytest.approx((auc_a - auc_b) / np.sqrt(variance), abs=1e-9)
    assert test.p == pytest.approx(2 * norm.sf(abs(test.z)))


def test_equal_rankings_give_p_of_one():
    scores = np.array([0.1, 0.4, 0.4, 0.8, 0.3])
    for other in (scores, 3 * scores + 1):
        test = delong([0, 0, 1, 1, 0], scores, other)
        assert (test.z, test.p) == (0, 1)


def test_a_certain_difference_gives_p_of_zero():
    test = delong([0, 0, 1, 1], [4, 3, 2, 1], [1, 2, 3, 4])
    assert (test.auc_a, test.auc_b, test.z, test.p) == (0, 1, -np.inf, 0)


def test_a_size_whose_pairs_would_not_fit_in_memory():
    rng = np.random.default_rng(0)
    truth = rng.random(400_000) < 0.5
    a, b = rng.normal(truth, 1), rng.normal(truth, 2)
    assert delong(truth, a, b).auc_b == pytest.approx(roc_auc_score(truth, b))


def test_series_pair_by_id_and_classes_may_be_named():
    truth = pd.Series(["ill", "ill", "well", "well"], index=list("abcd"))
    scores = pd.Series([0, 1, 2, 3, 9], index=list("dcbaz"))
    assert delong(truth, scores, [0, 1, 2, 3], positive="ill").auc_a == 1
    assert delong(truth, scores, [0, 1, 2, 3], positive="well").auc_b == 1


@pytest.mark.parametrize(
    ("truth", "scores", "message"),
    [
        (["a", "a", "b", "b"], [1, 2, 3, 4], "positive="),
        ([0, 0, 0, 1], [1, 2, 3, 4], "2 positives"),
        ([0, 0, 1, None], [1, 2, 3, 4], "missing for 1"),
        ([0, 0, 1, 1], [1, 2, 3], "one score per sample"),
        ([0, 0, 1, 1], [1, 2, 3, np.nan], "no score for 1"),
        ([0, 0, 1, 1], list("abcd"), "must be numbers"),
        ([[0, 0, 1, 1]], [1, 2, 3, 4], "one class per sample"),
    ],
)
def test_bad_input_is_refused(truth, scores, message):
    with pytest.raises(nbw.InputError, match=message):
        delong(truth, [1, 2, 3, 4], scores)


def test_roc_auc_is_scikit_learns_with_even_odds_for_no_label():
    rng = np.random.default_rng(0)
    truth, scores = rng.integers(3, size=60), rng.dirichlet([1, 1, 1], 60)
    scores[:9] = 1 / 3
    given = np.where(scores == 1 / 3, np.nan, scores)
    result = nbw.Result(nbw.Texts(["text"] * 60), list("abc"), given, method="MV")
    assert roc_auc(truth, result, None) == pytest.approx(roc_auc_score(truth, scores, multi_class="ovr"))
    assert roc_auc(truth, result, "b") == pytest.approx(roc_auc_score(truth == 1, scores[:, 1]))
