from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.stats import binomtest
from sklearn.metrics import cohen_kappa_score

import nbwlabel as nbw
from benchmarks.audit import audit_trials
from nbwlabel.study.simulation import answer_pending


@pytest.fixture
def session(open_session, strategy, truth):
    session = open_session(strategy=strategy)
    answer_pending(session, truth)
    return session


def test_there_is_no_estimate_without_an_audit(session):
    session.audit(5)
    assert not session.audited
    with pytest.raises(nbw.InputError, match="audit"):
        session.estimate()


def test_the_audit_scores_labels_made_without_it(session, truth):
    before = session.result()
    drawn = session.audit(40)
    assert session.pending() == drawn
    assert len(set(drawn) - set(before.asked)) == 40
    answer_pending(session, truth)

    right = before.labels[drawn] == truth[drawn]
    exact = binomtest(right.sum(), 40).proportion_ci()
    unasked = 1 - len(before.asked) / len(truth)
    expected = [1 - (1 - right.mean()) * unasked, exact.low, 1 - (1 - exact.high) * unasked, 40]
    table = session.estimate()
    assert table.loc["accuracy"].tolist() == pytest.approx(expected)
    assert table.loc["precision: mid", "estimate"] == right[before.labels[drawn] == "mid"].mean()
    assert table.loc["recall: mid", "estimate"] == right[truth[drawn] == "mid"].mean()

    after = session.result()
    pd.testing.assert_series_equal(after.labels.drop(drawn), before.labels.drop(drawn))
    assert after.labels[drawn].tolist() == truth[drawn].tolist()
    assert set(after.to_frame().loc[drawn, "source"]) == {"expert"}


def test_an_unsure_audit_answer_widens_the_interval_and_is_not_replaced(session, truth):
    drawn = session.audit(30)
    answer_pending(session, truth)
    narrow = session.estimate().loc["accuracy"]
    for id in drawn[:4]:
        session.unsure(id)
    wide = session.estimate().loc["accuracy"]
    assert session.pending() == []
    assert wide["high"] - wide["low"] > narrow["high"] - narrow["low"] + 0.05


def test_samples_that_were_too_hard_before_count_as_unknown(session, truth):
    for id in truth.index.drop(session.result().asked)[:80]:
        session.unsure(id)
    assert session.audit(30) == session.pending()
    assert not session.audited
    answer_pending(session, truth)
    table = session.estimate()
    assert table.loc["accuracy", "samples"] == 30
    assert table.loc["accuracy", "low"] < 0.55


def test_skipping_hard_audit_samples_does_not_flatter(session, truth):
    labels = session.result().labels
    for id in session.audit(80):
        if labels[id] == truth[id]:
            session.answer(id, truth[id])
    assert session.estimate().loc["accuracy", "low"] < session.result().score(truth)["accuracy"]


def test_audit_samples_stay_out_of_later_rounds(session, truth):
    drawn = session.audit(120)
    answer_pending(session, truth)
    session.extend(20)
    assert session.pending()
    answer_pending(session, truth)
    assert session.answers.query("role == 'audit'")["id"].tolist() == drawn
    assert {id for ids in session.rounds for id in ids}.isdisjoint(drawn)


def test_an_audit_for_one_class_informs_only_its_precision(session, truth):
    session.add_class("unseen")
    drawn = session.audit(12, label="high")
    assert set(session.result().labels[drawn]) == {"high"}
    answer_pending(session, truth)
    table = session.estimate()
    assert table["samples"][lambda samples: samples > 0].to_dict() == {"precision: high": 12}
    assert len(session.audit(60)) == len(session.pending()) == 60
    answer_pending(session, truth)
    assert session.estimate().loc["recall: unseen", ["low", "high"]].tolist() == [0, 1]


def test_an_audit_follows_a_reordered_pool_but_not_a_changed_one(open_session, session, data, truth):
    drawn = session.audit(10)
    assert open_session(data.take(np.arange(240)[::-1])).audit_ids == drawn
    assert open_session(data.take(np.arange(200))).audit_ids == []
    with pytest.raises(nbw.InputError, match="are left to draw"):
        session.audit(len(truth))


def test_intervals_cover_the_true_accuracy(data, truth):
    trials = audit_trials(data, truth, sizes=[30], held=120, sessions=15, budget=20, more=10)
    assert trials.groupby(["when", "interval"])["covered"].mean().min() >= 0.9
    assert trials.query("interval == 'accuracy'")["width"].mean() < 0.4


def test_progress_ends_at_the_estimate(session, truth):
    assert list(session.progress()) == ["answers", "changed"]
    session.audit(30)
    answer_pending(session, truth)
    last = session.progress().iloc[-1]
    assert last["answers"] == session.budget
    assert last["estimate"] == session.estimate().loc["accuracy", "estimate"]
    assert len(session.plot_progress().axes) == 2


def test_the_audited_ablation_has_each_threshold_that_was_answered_in_full(open_session, truth):
    sessions = [open_session(strategy=nbw.Memories(), budget=budget) for budget in (15, 30, 90)]
    for session in sessions[:2]:
        answer_pending(session, truth)
    sessions[2].answer(id := sessions[2].pending()[0], truth[id])
    sessions[1].audit(30)
    answer_pending(sessions[1], truth)
    table = sessions[1].audited_ablation().query("method == 'majority'")
    assert table["threshold"].tolist() == [session.plan.threshold for session in sessions[:2]]


def test_a_second_reader_answers_the_same_samples_blind(open_session, session, strategy, truth):
    first = session.answers.set_index("id")["label"]
    second = open_session(strategy=strategy, annotator="second")
    assert set(second.pending()) == set(first.index)
    assert second.blind
    assert second.answers.empty
    opinions = truth.copy()
    disputed = first.index[:3].tolist()
    opinions[disputed] = ["mid" if label == "low" else "low" for label in first[disputed]]
    answer_pending(second, opinions)

    assert (second.blind, session.pending()) == (False, [])
    assert session.agreement()["kappa"].item() == pytest.approx(
        cohen_kappa_score(first, opinions[first.index])
    )
    assert session.disagreements()["second"].to_dict() == opinions[disputed].to_dict()
    assert session.result().labels[disputed].isna().all()
    assert not session.result().to_frame()["nearest_answer"].isin(disputed).any()

    kappa = session.agreement()["kappa"].item()
    session.settle(disputed[0], "high")
    assert second.result().labels[disputed[0]] == "high"
    assert second.disagreements().index.tolist() == disputed[1:]
    assert session.agreement()["kappa"].item() == kappa
    with pytest.raises(nbw.InputError, match="not in dispute"):
        session.settle(disputed[0], "low")


def test_an_audit_leaves_disputes_to_be_settled(open_session, session, strategy, truth):
    second = open_session(strategy=strategy, annotator="second")
    for id, label in session.answers[["id", "label"]].to_numpy()[:12]:
        second.answer(id, "mid" if label == "low" else "low")
    assert session.audit(150) == session.pending() == session.audit_ids


def test_predict_labels_new_samples_and_doubts_strange_ones(session, make_pool, truth):
    new, new_truth = make_pool(seed=1)
    predicted = session.predict(new)
    assert predicted.score(new_truth)["accuracy"] > session.result().score(truth)["accuracy"] - 0.15
    strange = nbw.TimeSeries(np.random.default_rng(0).normal(40, 20, (20, 24)))
    assert session.predict(strange).confidence.max() < min(0.6, predicted.confidence.median())
    with pytest.raises(nbw.InputError, match="not Texts"):
        session.predict(nbw.Texts(["a"]))


@pytest.mark.parametrize("change", [{"channels": ["HR", "SpO2"]}, {"units": ["1", "bpm"]}, {"rate": 2}])
def test_predict_refuses_series_recorded_another_way(open_session, change):
    values = np.random.default_rng(0).normal(size=(40, 16, 2))
    setup = {"channels": ["SpO2", "HR"], "units": ["%", "bpm"], "rate": 1}
    session = open_session(nbw.TimeSeries(values, **setup))
    session.answer(0, "low")
    assert session.predict(nbw.TimeSeries(values[1:])).confidence.max() < 0.9
    with pytest.raises(nbw.InputError, match=f"have the {next(iter(change))}"):
        session.predict(nbw.TimeSeries(values, **setup | change))


def test_predict_keeps_the_experts_answers(session, data):
    answers = session.answers.set_index("id")["label"]
    assert session.predict(data.take(np.arange(240)[::-1])).labels[answers.index].tolist() == answers.tolist()


def test_predict_credits_the_expert_with_no_copy_that_was_answered_both_ways(open_session, data):
    session = open_session(nbw.TimeSeries([data[0], *data]))
    session.answer(0, "low")
    session.answer(1, "high")
    assert session.predict(data).asked == []


def test_the_report_has_the_methods_and_no_sample(open_session, session, strategy, truth):
    session.rename_class("low", "<img onerror=alert(1)>")
    session.note(session.answers["id"][0], "a private note")
    session.report("before.html")
    assert "has not been estimated" in Path("before.html").read_text()
    session.audit(20)
    answer_pending(session, truth)
    answer_pending(open_session(strategy=strategy, annotator="second"), truth)
    session.report("report.html")
    page = Path("report.html").read_text()
    for expected in ("240 samples", type(strategy).__name__, "recall: mid", "kappa", "image/png", "numba"):
        assert expected in page
    for private in ("s0-", "private note", "<img onerror"):
        assert private not in page
