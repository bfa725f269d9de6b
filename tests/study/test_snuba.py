import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.neighbors import KNeighborsClassifier
from sklearn.tree import DecisionTreeClassifier

import nbwlabel as nbw
from nbwlabel.baselines import snuba
from nbwlabel.study.heuristics import FAMILIES

REFERENCES = {
    "tree": lambda size: DecisionTreeClassifier(max_depth=size, random_state=0),
    "logistic": lambda size: LogisticRegression(tol=1e-10, max_iter=1000),
    "neighbours": lambda size: KNeighborsClassifier(),
}


def pool(features):
    return nbw.TimeSeries(np.zeros((len(features), 2)), features=features)


def planted(separation, seed=0):
    rng = np.random.default_rng(seed)
    positive = rng.random(600) < 0.5
    features = rng.normal(size=(600, 30))
    features[:, 17] += separation * (positive - 0.5)
    return pool(features), pd.Series(np.where(positive, "sick", "healthy"))


@pytest.mark.parametrize("size", [1, 2])
@pytest.mark.parametrize("family", FAMILIES)
def test_families_equal_scikit_learns_models(family, size):
    rng = np.random.default_rng(size)
    positive = rng.random(300) < 0.4
    examples = rng.normal(size=(6, 300, size)) + 0.7 * positive[:, None] + 50
    samples = rng.normal(size=(6, 40, size)) + 50
    ours = FAMILIES[family](examples, positive, samples)
    for known, asked, probabilities in zip(examples, samples, ours, strict=True):
        reference = REFERENCES[family](size).fit(known, positive).predict_proba(asked)[:, 1]
        np.testing.assert_allclose(probabilities, reference, atol=1e-4)


@pytest.mark.parametrize("family", FAMILIES)
def test_a_constant_feature_gives_no_opinion(family):
    probabilities = FAMILIES[family](np.ones((1, 4, 2)), np.arange(4) < 2, np.full((1, 3, 2), 7.0))
    np.testing.assert_allclose(probabilities, 0.5)


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("family", FAMILIES)
def test_it_finds_a_planted_feature_among_noise(family, seed):
    data, truth = planted(4, seed)
    result = snuba(data, truth[:80], family=family)
    assert result.heuristics["features"][0] == (17,)
    first = result.votes[80:, 0]
    assert np.mean(np.array(result.classes)[first[first >= 0]] == truth[80:][first >= 0]) > 0.93
    assert result.labels[:80].equals(truth[:80])


@pytest.mark.parametrize("family", ["logistic", "neighbours"])
def test_it_abstains_where_the_classes_overlap(family):
    x = np.random.default_rng(0).permutation(np.linspace(-3, 3, 600))
    coin = np.empty(600, dtype=bool)
    coin[x.argsort()] = np.arange(600) % 2
    truth = pd.Series(np.where(np.abs(x) < 1, coin, x > 0).astype(int))
    result = snuba(pool(x[:, None]), truth[:300], family=family, max_heuristics=1)
    unlabelled, x = result.labels[300:].isna(), x[300:]
    assert unlabelled[np.abs(x) < 0.5].mean() > 0.55
    assert not unlabelled[np.abs(x) > 1.5].any()


def test_pairs_of_features_find_what_single_ones_cannot():
    features = np.random.default_rng(0).normal(size=(500, 5))
    truth = pd.Series((features[:, 1] + features[:, 3] > 0).astype(int))
    assert snuba(pool(features), truth[:100], family="logistic", subset_size=2).heuristics["features"][0] == (
        1,
        3,
    )


def test_it_stops_once_nothing_is_in_doubt_or_at_its_limit():
    truth = pd.Series(np.arange(100) % 2)
    assert len(snuba(pool(np.tile(truth.to_numpy()[:, None], 4)), truth[:20]).heuristics) == 3
    data, truth = planted(0)
    assert len(snuba(data, truth[:80], family="logistic", max_heuristics=5).heuristics) == 5


def test_answers_of_one_class_spread_nowhere():
    data, truth = planted(4)
    result = snuba(data, truth[truth == "sick"][:10], classes=["healthy", "sick"])
    assert result.heuristics.empty
    assert result.labels.count() == 10


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"classes": ["healthy", "sick", "other"]}, "two classes"),
        ({"family": "forest"}, "family must be"),
        ({"subset_size": 7}, "too large"),
    ],
)
def test_bad_settings_are_refused(options, message):
    data, truth = planted(1)
    with pytest.raises(nbw.InputError, match=message):
        snuba(data, truth[:20], **options)


def test_series_need_features():
    with pytest.raises(nbw.InputError, match="features="):
        snuba(nbw.TimeSeries(np.eye(3)), {0: "a", 1: "b"})
