import random
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pytest

import nbwlabel as nbw
from nbwlabel.session.interview import Answer
from nbwlabel.study.simulation import answer_pending


def test_a_session_asks_its_budget_and_labels_everything(open_session, strategy, truth):
    session = open_session(strategy=strategy)
    answer_pending(session, truth)
    result = session.result()
    assert 15 <= len(session.answers) == session.budget <= 30
    assert set(result.asked) == {id for ids in session.rounds for id in ids}
    assert result.method == strategy.method
    assert result.score(truth)["coverage"] == 1
    assert result.score(truth)["accuracy"] > 0.65


def test_with_no_answers_nothing_is_labelled(open_session, strategy):
    session = open_session(strategy=strategy)
    assert session.result().labels.isna().all()
    assert session.answers.empty
    assert session.undo() is None
    assert session.missing_classes == session.classes


def test_undo_walks_back_through_changes_and_rounds(open_session, strategy, truth):
    session = open_session(strategy=strategy)
    trail = []
    for _ in range(20):
        trail.append(session.pending())
        session.answer(trail[-1][0], truth[trail[-1][0]])
    first = trail[0][0]
    session.answer(first, "mid" if truth[first] == "low" else "low")
    assert session.undo() == first
    assert session.answers.set_index("id")["label"][first] == truth[first]
    for pending in reversed(trail):
        assert session.undo() == pending[0]
        assert session.pending() == pending


def test_unsure_is_replaced_and_costs_no_budget(open_session, strategy, truth):
    session = open_session(strategy=strategy)
    size, doubtful = len(session.rounds[0]), session.pending()[0]
    session.unsure(doubtful)
    answer_pending(session, truth)
    assert session.unsure_ids == [doubtful]
    assert doubtful not in session.result().asked
    assert len(set(session.rounds[0]) & set(session.answers["id"])) == size


def test_a_correction_is_extra_and_no_method_overrides_it(open_session, truth):
    session = open_session(strategy=nbw.Memories())
    answer_pending(session, truth)
    odd = session.result().to_frame().query("source == 'spread' and label == 'low'")["id"].iloc[0]
    session.answer(odd, "high")
    assert session.answers["role"].iloc[-1] == "extra"
    assert [session.result(method).labels[odd] for method in session.labeler.methods] == ["high"] * 3
    assert odd in session.second_look()["id"].tolist()


def test_unanswered_partitions_abstain_and_confidence_is_agreement(open_session, truth):
    session = open_session(strategy=nbw.Memories())
    session.answer(first := session.pending()[0], truth[first])
    assert 0 < session.result().score(truth)["coverage"] < 1
    answer_pending(session, truth)
    result = session.result()
    spread = ~truth.index.isin(result.asked)
    agreement = (result.votes == result.codes[:, None]).mean(axis=1)
    np.testing.assert_allclose(result.confidence[spread], agreement[spread])


def test_a_vote_is_never_shown_as_snorkel(open_session):
    session = open_session(strategy=nbw.Memories(seeds=2))
    assert session.labeler.methods == ["majority", "model"]
    with pytest.raises(nbw.InputError, match="at least 3 seeds"):
        session.result("snorkel")
    with pytest.raises(nbw.InputError, match="combines seeds"):
        open_session().result("majority")


def test_truth_only_scores(open_session, strategy, truth):
    honest = open_session(strategy=strategy, path=":memory:", truth=truth)
    misled = open_session(strategy=strategy, path=":memory:", truth=["low"] * len(truth))
    for session in (honest, misled):
        answer_pending(session, truth)
    assert honest.rounds == misled.rounds
    pd.testing.assert_frame_equal(honest.result().to_frame(), misled.result().to_frame())
    assert honest.scores().loc[strategy.method].to_dict() == honest.result().score(truth)


def test_each_spread_label_names_an_answer_with_that_label(data, truth, strategy):
    frame = nbw.simulate(data, truth, budget=30, strategy=strategy).to_frame()
    spread = frame[frame["source"] == "spread"]
    sources = frame.loc[spread["nearest_answer"]]
    assert set(sources["source"]) == {"expert"}
    assert sources["label"].tolist() == spread["label"].tolist()


def test_more_questions_keep_the_old_and_outlast_the_kernel(open_session, strategy, truth):
    session = open_session(strategy=strategy)
    answer_pending(session, truth)
    before = session.rounds
    session.extend(10)
    assert session.rounds[: len(before) - 1] == before[:-1]
    assert open_session(strategy=strategy).pending() == session.pending() != []


def test_a_batch_is_stored_whole_or_not_at_all_and_only_once(open_session):
    session = open_session()
    ids = session.questions_at_once()
    assert len(set(ids)) == 30
    with pytest.raises(nbw.InputError, match="'nope' is not among"):
        session.record([Answer(ids[0], "low"), Answer(ids[1], "nope")])
    assert session.answers.empty
    batch = [Answer(id, "low", origin=f"packet {id}") for id in ids]
    assert session.record(batch) == 30
    session.answer(ids[0], "high")
    assert session.record(batch) == 0
    assert session.result().labels[ids[0]] == "high"
    assert session.pending() == []


def test_threads_may_answer_at_once(open_session, truth):
    session = open_session()
    with ThreadPoolExecutor(4) as threads:
        list(threads.map(session.answer, truth.index[:24], truth[:24]))
    assert session.answers.set_index("id")["label"].to_dict() == truth[:24].to_dict()


def test_simulation_repeats_and_leaves_generators_alone(make_pool, strategy):
    before = random.getstate(), np.random.get_state()[1].tobytes()  # noqa: NPY002
    runs = [nbw.simulate(*make_pool(), budget=24, strategy=strategy, random_state=s) for s in (1, 1, 2)]
    assert (random.getstate(), np.random.get_state()[1].tobytes()) == before  # noqa: NPY002
    assert runs[0].asked == runs[1].asked != runs[2].asked


def test_a_simulated_expert_is_unsure_where_truth_is_missing(data, truth, strategy):
    result = nbw.simulate(data, truth[::2], budget=24, strategy=strategy)
    assert set() < set(result.asked) <= set(truth.index[::2])


def test_a_truth_column_that_is_still_empty_scores_nothing(open_session, data):
    empty = [None] * len(data)
    assert open_session(truth=empty).truth is None
    with pytest.raises(nbw.InputError, match="no label for any"):
        nbw.simulate(data, empty, classes=["low", "high"])


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"data": np.zeros((9, 9))}, "got ndarray"),
        ({"budget": 0}, "budget must be"),
        ({"budget": 2.5}, "budget must be"),
        ({"strategy": nbw.Memories}, "strategy must be"),
        ({"strategy": "memories"}, "strategy must be"),
        ({"annotator": ""}, "annotator must be"),
        ({"truth": ["low"] * 3}, "240"),
        ({"truth": ["Low"] * 240}, "'Low' in row 0"),
        ({"path": None}, "':memory:' to store nothing"),
        ({"path": "no/such.sqlite"}, "folder that exists"),
    ],
)
def test_bad_settings_name_their_cause(open_session, settings, cause):
    with pytest.raises(nbw.InputError, match=cause):
        open_session(**settings)


@pytest.mark.parametrize("label", [None, np.nan, pd.NA, np.int64(9), ["low"]])
def test_an_answer_that_is_no_class_is_refused(open_session, label):
    with pytest.raises(nbw.InputError, match="is not among the classes"):
        open_session().answer("s0-0", label)


def test_series_sessions_never_import_torch():
    program = """
import sys, nbwlabel as nbw
data, truth = nbw.datasets.alarms(150)
for strategy in (nbw.Memories(), nbw.Adaptive()):
    session = nbw.LabelSession(data, ["suppress", "keep"], budget=20, strategy=strategy, path=":memory:")
    for id in session.pending():
        session.answer(id, truth[id])
    session.result().save("labels.csv")
assert "torch" not in sys.modules
"""
    subprocess.run([sys.executable, "-c", program], check=True)
