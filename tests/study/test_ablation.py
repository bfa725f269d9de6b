import numpy as np
import pandas as pd
import pytest
from joblib import parallel_config
from sklearn.metrics import accuracy_score, f1_score

import nbwlabel as nbw
from nbwlabel.baselines import RandomPicks
from nbwlabel.results.plots import png
from nbwlabel.session.session import Session

MAJORITY = {"methods": ["majority"]}
QUICK = {"global_steps": 2, "local_steps": 5}


@pytest.fixture(scope="module")
def alarms():
    return nbw.datasets.alarms(200)


@pytest.fixture(scope="module")
def blobs():
    rng = np.random.default_rng(0)
    kind = rng.integers(3, size=150)
    return nbw.TimeSeries(rng.normal(size=(150, 4)) + kind[:, None]), np.array(["a", "b", "c"])[kind]


def test_each_row_is_a_simulated_session_scored_as_scikit_learn_does(alarms):
    data, truth = alarms
    frame = nbw.ablate(data, truth, thresholds=[20, 30], repeats=2, random_state=5).frame
    assert len(frame) == 2 * 2 * 2
    for row in frame.itertuples():
        strategy = nbw.Memories(row.threshold)
        result = nbw.simulate(data, truth, strategy=strategy, method=row.method, random_state=5 + row.repeat)
        assert row.answers == len(result.asked) <= row.memories
        assert row.accuracy == pytest.approx(accuracy_score(truth, result.labels))
        assert row.f1 == pytest.approx(f1_score(truth, result.labels, pos_label="suppress"))
        for average in "macro", "weighted":
            assert getattr(row, f"{average}_f1") == pytest.approx(
                f1_score(truth, result.labels, average=average)
            )


def test_it_picks_thresholds_that_span_small_and_large_sessions(alarms):
    ablation = nbw.ablate(*alarms, repeats=2, **MAJORITY)
    answers = ablation.summary()["answers", "mean"]
    assert ablation.skipped.empty
    assert len(answers) == 6
    assert answers.is_monotonic_increasing
    assert answers.iloc[-1] > 3 * answers.iloc[0]


def test_runs_share_their_distances(blobs):
    pairs = []

    def distance(a, b):
        pairs.append((a.tobytes(), b.tobytes()))
        return np.abs(a - b).sum()

    options = {"thresholds": [5, 6], "strategy": nbw.Memories(distance=distance, **QUICK), "repeats": 2}
    nbw.ablate(*blobs, **options, **MAJORITY)
    computed = len(pairs)
    nbw.ablate(*blobs, **options, **MAJORITY)
    assert 0 < computed == len(pairs)


def test_a_threshold_beyond_the_bounds_is_skipped_unless_all_are(alarms):
    with pytest.warns(UserWarning, match="Skipped 2 runs"):
        ablation = nbw.ablate(*alarms, thresholds=[25, 1e6], repeats=2, **MAJORITY)
    assert set(ablation.frame["threshold"]) == {25}
    assert ablation.skipped["reason"].str.contains("Use threshold=").all()
    with pytest.raises(nbw.InputError, match="Use threshold="):
        nbw.ablate(*alarms, thresholds=[1e6], repeats=1)


def test_answers_do_not_flatter_the_scores_against_partial_truth():
    rng = np.random.default_rng(0)
    noise = nbw.TimeSeries(np.zeros((300, 2)) + np.arange(300)[:, None], features=rng.normal(size=(300, 3)))
    coin = pd.Series(rng.integers(2, size=300)).sample(100, random_state=0)
    with pytest.warns(UserWarning, match="Skipped 3 runs"):
        ablation = nbw.ablate(noise, coin, budgets=[60, 100], strategy=RandomPicks())
    # 60 of the 300 are right, and half of the rest. Of the known 100, four fifths are.
    assert ablation.frame["accuracy"].mean() == pytest.approx(0.6, abs=0.1)
    assert ablation.skipped["reason"].str.contains("none is left").all()


def test_two_seeds_never_report_snorkel(alarms):
    frame = nbw.ablate(*alarms, budgets=[20], strategy=nbw.Memories(seeds=2, **QUICK), repeats=1).frame
    assert frame["method"].tolist() == ["majority"]
    assert frame["answers"].item() <= 20


def test_budgets_alone_ablate_the_default_strategy(alarms):
    frame = nbw.ablate(*alarms, budgets=[25, 10], repeats=1).frame
    assert frame[["strategy", "answers"]].to_numpy().tolist() == [["Adaptive", 10], ["Adaptive", 25]]


def test_other_strategies_get_as_many_answers_and_a_line_each(alarms):
    calls = []
    ablation = nbw.ablate(
        *alarms,
        thresholds=[25, 35],
        repeats=1,
        compare=[nbw.Adaptive(), RandomPicks()],
        on_run=lambda *progress: calls.append(progress),
        **MAJORITY,
    )
    assert len(set(ablation.frame.groupby("strategy")["answers"].agg(tuple))) == 1
    assert calls == [(done, 6) for done in range(1, 7)]
    figure = ablation.plot()
    assert [text.get_text() for text in figure.legends[0].texts] == [
        "Majority vote",
        "Adaptive",
        "Random picks, model",
    ]
    np.testing.assert_allclose(figure.axes[1].lines[0].get_ydata(), ablation.frame["f1"][:2])
    assert [label.get_text() for label in figure.axes[0].child_axes[0].get_xticklabels()] == ["35", "25"]
    assert png(figure).startswith(b"\x89PNG")


@pytest.mark.parametrize("seeds", [2, 3])
def test_one_versus_all_equals_a_session_of_two_classes(blobs, seeds):
    data, truth = blobs
    strategy = nbw.Memories(2.5, seeds=seeds, **QUICK)
    frame = nbw.ablate(data, truth, thresholds=[2.5], strategy=strategy, repeats=1, one_versus_all=True).frame
    assert len(frame) == 3 * (seeds - 1)
    for row in frame.itertuples():
        binary = (truth == row.positive).astype(int)
        scores = nbw.simulate(data, binary, strategy=strategy, method=row.method).score(binary, positive=1)
        assert (row.accuracy, row.f1) == pytest.approx((scores["accuracy"], scores["f1"]))


def test_a_class_with_no_sample_is_not_set_against_the_rest(blobs):
    options = {"classes": list("abcd"), "thresholds": [2], "repeats": 1, "one_versus_all": True}
    assert nbw.ablate(*blobs, **options, **MAJORITY).frame["positive"].tolist() == ["a", "b", "c"]


def test_runs_on_a_dask_cluster_give_the_same_frame(blobs):
    from distributed import Client

    options = {"thresholds": [2, 3], "strategy": nbw.Memories(**QUICK), "repeats": 2, **MAJORITY}
    cluster = Client(host="127.0.0.1", n_workers=2, threads_per_worker=1, dashboard_address=None)
    with cluster, parallel_config(backend="dask"):
        spread = nbw.ablate(*blobs, **options).frame
        assert sum(cluster.run(lambda dask_worker: dask_worker.state.executed_count).values()) >= 2
    pd.testing.assert_frame_equal(spread, nbw.ablate(*blobs, **options).frame)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"thresholds": [20], "budgets": [20]}, "not both"),
        ({"thresholds": 20}, "list of numbers"),
        ({"thresholds": []}, "nothing to run"),
        ({"thresholds": [-1]}, "0 or more"),
        ({"budgets": [2.5]}, "whole number"),
        ({"thresholds": [20], "strategy": RandomPicks()}, "has no threshold"),
        ({"strategy": nbw.Memories}, "Expected a strategy"),
        ({"compare": [nbw.Memories(seeds=5)]}, "share a name"),
        ({"positive": "alarm"}, "not among the classes"),
        ({"methods": "majority"}, "methods must be a list"),
        ({"repeats": 0}, "repeats"),
    ],
)
def test_bad_settings_are_refused(alarms, options, message):
    with pytest.raises(nbw.InputError, match=message):
        nbw.ablate(*alarms, **options)


def test_random_picks_replace_the_unsure_and_extend(alarms):
    session = Session(alarms[0], ["keep", "suppress"], strategy=RandomPicks(), budget=5, path=":memory:")
    assert repr(session.strategy) == "RandomPicks()"
    first = session.pending()
    session.unsure(first[0])
    session.extend(2)
    assert session.pending()[:4] == first[1:]
    assert len(set(session.pending()) - set(first)) == 3
