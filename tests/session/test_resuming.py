import numpy as np
import pytest

import nbwlabel as nbw
from nbwlabel.session.matching import Matcher
from nbwlabel.study.simulation import answer_pending


def given(session):
    return session.answers.set_index("id")["label"].to_dict()


@pytest.fixture
def first(open_session, truth):
    session = open_session()
    answer_pending(session, truth)
    return session


def test_running_the_cell_again_resumes_midway(open_session, strategy, truth):
    session = open_session(strategy=strategy)
    for _ in range(17):
        session.answer(id := session.pending()[0], truth[id])
    session.unsure(session.pending()[0])
    session.note(id, "check lead II")
    again = open_session(strategy=strategy)
    assert (again.rounds, again.pending()) == (session.rounds, session.pending())
    assert again.notes == {id: "check lead II"}
    assert "Found 18 earlier answers" in repr(again)


@pytest.mark.parametrize(
    "change",
    [
        {"budget": 50},
        {"budget": 10},
        {"strategy": nbw.Memories()},
        {"random_state": 5},
        {"classes": ["high", "low", "mid"]},
        {"classes": ["noise", "low", "mid", "high"]},
    ],
)
def test_answers_outlast_new_settings(open_session, first, change):
    assert given(open_session(**change)) == given(first)


def test_a_raised_budget_continues(open_session, first, truth):
    earlier = first.answers["id"].tolist()
    again = open_session(budget=45)
    answer_pending(again, truth)
    assert len(again.answers) == 45
    assert again.answers["id"][:30].tolist() == earlier


@pytest.mark.parametrize(
    "change", [{"task": "other"}, {"classes": ["low", "mid"]}, {"classes": ["low", "mid", "peak"]}]
)
def test_answers_never_cross_into_another_task(open_session, first, change):
    other = open_session(**change)
    assert other.answers.empty
    assert ("kept apart" in repr(other)) == ("classes" in change)
    before = given(first)
    other.answer(next(iter(before)), "mid")
    other.answer(other.pending()[0], "low")
    assert given(open_session()) == before


def test_replacing_a_class_that_the_cell_added_is_another_task(open_session, first):
    classes = first.classes
    open_session(classes=[*classes, "afib"]).answer("s0-0", "afib")
    other = open_session(classes=[*classes, "pvc"])
    assert other.answers.empty
    other.answer("s0-0", "pvc")
    open_session(classes=[*classes, "afib", "pvc"])
    for name in ("afib", "pvc"):
        assert given(open_session(classes=[*classes, name]))["s0-0"] == name


def test_a_list_that_was_only_looked_at_gains_no_answers(open_session):
    open_session(classes=["low", "mid"])
    open_session().answer("s0-0", "high")
    assert open_session(classes=["low", "mid"]).answers.empty


def test_classes_changed_for_one_data_set_do_not_reach_another(open_session, first, make_pool):
    first.rename_class("high", "peak")
    first.add_class("noise")
    other, _ = make_pool(40, seed=1)
    assert open_session(other).classes == ["low", "mid", "high"]
    open_session(other).answer("s1-0", "high")
    assert given(open_session(other)) == {"s1-0": "high"}
    assert given(open_session()) == given(first)


def test_batches_answered_apart_can_be_opened_as_one(open_session, data):
    open_session(data.take(np.arange(40))).answer("s0-0", "low")
    open_session(data.take(np.arange(40, 80))).answer("s0-40", "high")
    assert given(open_session()) == {"s0-0": "low", "s0-40": "high"}


def test_a_renamed_class_resumes_under_either_name(open_session, first, truth):
    expected = {id: "peak" if label == "high" else label for id, label in given(first).items()}
    first.rename_class("high", "peak")
    assert given(first) == expected
    assert given(open_session(classes=["low", "mid", "peak"])) == expected
    unchanged_cell = open_session(truth=truth)
    assert given(unchanged_cell) == expected
    assert unchanged_cell.scores().loc["model", "accuracy"] > 0.65


def test_an_old_name_can_become_a_new_class(open_session, first):
    first.rename_class("high", "peak")
    again = open_session(classes=["low", "mid", "peak", "high"])
    assert again.classes == ["low", "mid", "peak", "high"]
    assert again.missing_classes == ["high"]


def test_a_class_added_midway_stays(open_session, strategy):
    session = open_session(strategy=strategy)
    session.add_class("noise")
    session.answer(id := session.pending()[0], "noise")
    assert open_session(strategy=strategy).result().labels[id] == "noise"
    with pytest.raises(nbw.InputError, match="listed 2 times"):
        session.rename_class("low", "noise")


def test_an_unused_class_can_be_taken_out_of_the_cell(open_session, first):
    open_session(classes=[*first.classes, "typo"])
    assert open_session().classes == ["low", "mid", "high"]


@pytest.mark.parametrize("seed", range(3))
def test_answers_follow_content_when_ids_are_only_positions(open_session, data, truth, make_pool, seed):
    values = np.stack([*data, *make_pool(40, seed=9)[0]])
    session = open_session(nbw.TimeSeries(values[:240]))
    answer_pending(session, truth.reset_index(drop=True))
    rows = np.random.default_rng(seed).permutation(len(values))[:200]
    expected = {place: given(session)[row] for place, row in enumerate(rows) if row in given(session)}
    assert given(open_session(nbw.TimeSeries(values[rows]))) == expected


def test_a_sample_whose_content_changed_loses_its_answer(open_session, first, data):
    values, changed = np.stack(list(data)), first.answers["id"][0]
    values[data.position(changed), 3] += 0.01
    assert set(given(first)) - set(given(open_session(nbw.TimeSeries(values, ids=data.ids)))) == {changed}


def test_identical_samples_keep_their_own_answers(open_session):
    def twins(ids):
        return nbw.Texts(["other text" if id == "z" else "same text" for id in ids], ids=list(ids))

    session = open_session(twins("abz"))
    session.answer("b", "high")
    session.answer("a", "low")
    assert given(open_session(twins("zba"))) == {"a": "low", "b": "high"}
    assert given(open_session(twins("bz"))) == {"b": "high"}


def test_many_identical_samples_are_matched_in_one_pass(monkeypatch):
    data = nbw.Texts(["No acute findings."] * 500, ids=[f"r{i}" for i in range(500)])
    references = [Matcher(data).reference(position) for position in range(499, 299, -1)]
    lookups, look_up = [], type(data.ids).__getitem__
    monkeypatch.setattr(type(data.ids), "__getitem__", lambda *args: lookups.append(0) or look_up(*args))
    matcher = Matcher(data)
    matcher.learn(references)
    assert list(map(matcher.position, references)) == list(range(499, 299, -1))
    assert len(lookups) <= 2 * len(data)
