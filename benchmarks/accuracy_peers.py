"""The peers of ``accuracy.py``. Each takes (data, truth, budget, seed) and returns a Result.

Margin sampling and MaxHerding need ``pip install scikit-activeml aeon``.
"""

import numpy as np

import nbwlabel as nbw
from nbwlabel.labeling.classes import classes_of, encode
from nbwlabel.similarity.embedding import embed
from nbwlabel.similarity.encoders import Clip
from nbwlabel.similarity.neighbours import squared_distances


def commonest(data, truth, budget, seed):
    codes = encode(truth, classes_of(truth))
    return _result(data, truth, np.full(len(data), np.bincount(codes).argmax()), [])


def random(data, truth, budget, seed):
    """Random picks, then the nearest answer by DTW or CLIP."""
    picks = np.random.default_rng(seed).choice(len(data), budget, replace=False)
    if isinstance(data, nbw.TimeSeries):
        distances = nbw.dtw_matrix(data, data.take(picks))
    else:
        distances = squared_distances(_features(data), _features(data)[picks])
    return _result(data, truth, encode(truth, classes_of(truth))[picks[distances.argmin(axis=1)]], picks)


def memories(data, truth, budget, seed):
    return nbw.simulate(data, truth, budget=budget, strategy=nbw.Memories(), random_state=seed)


def margin(data, truth, budget, seed):
    """14 TypiClust picks, then five at a time by margin."""
    from skactiveml.classifier import SklearnClassifier
    from skactiveml.pool import TypiClust, UncertaintySampling

    features, codes = _features(data), encode(truth, classes_of(truth))
    known = np.full(len(data), np.nan)
    model = SklearnClassifier(_regression(), classes=np.unique(codes), random_state=seed)
    first = TypiClust(random_state=seed, cluster_algo_dict={"random_state": seed})
    picks = list(first.query(features, known, batch_size=14))
    later = UncertaintySampling("margin_sampling", random_state=seed)
    while len(picks) < budget:
        known[picks] = codes[picks]
        picks += list(later.query(features, known, model, batch_size=min(5, budget - len(picks))))
    return _regress(data, truth, picks)


def maxherding(data, truth, budget, seed):
    from skactiveml.pool import MaxHerding

    features = _features(data)
    unit = features / np.linalg.norm(features, axis=1, keepdims=True)
    gamma = 4 / float(np.median(squared_distances(unit, unit)))
    herding = MaxHerding(metric_dict={"gamma": gamma}, random_state=seed)
    return _regress(data, truth, herding.query(features, np.full(len(data), np.nan), batch_size=budget))


def _features(data):
    """Centred, and about one long on average."""

    def build():
        features = embed(data, [Clip()])[0] if isinstance(data, nbw.Images) else _minirocket(data)
        features = features - features.mean(axis=0)
        return (features / np.linalg.norm(features, axis=1).mean()).astype(np.float32)

    return data.memo("peers", build)


def _minirocket(data):
    """200 principal components of 2,520 standardised MiniRocket features."""
    from aeon.transformations.collection.convolution_based import MiniRocket
    from sklearn.decomposition import PCA
    from sklearn.preprocessing import scale

    values = np.nan_to_num(data.bridged()).transpose(0, 2, 1).copy()
    patterns = MiniRocket(n_kernels=2520, random_state=0).fit_transform(values)
    return PCA(200, random_state=0).fit_transform(scale(patterns.astype(float)))


def _regression():
    from sklearn.linear_model import LogisticRegression

    return LogisticRegression(C=100, max_iter=1000)


def _regress(data, truth, picks):
    features, codes = _features(data), encode(truth, classes_of(truth))
    return _result(data, truth, _regression().fit(features[picks], codes[picks]).predict(features), picks)


def _result(data, truth, predicted, picks):
    classes = classes_of(truth)
    answered = dict(zip(picks, encode(truth, classes)[picks], strict=True))
    return nbw.Result(data, classes, np.eye(len(classes))[predicted], method="peer", answered=answered)
