import numpy as np
import pytest
from scipy.spatial.distance import cdist

import nbwlabel as nbw
from nbwlabel.similarity import layout

STRATEGIES = pytest.mark.parametrize("strategy", [nbw.Memories(), nbw.Adaptive()], ids=["seeds", "rounds"])


def answered_session(strategy, answers=15):
    data, truth = nbw.datasets.alarms(150)
    session = nbw.LabelSession(data, ["suppress", "keep"], budget=24, strategy=strategy)
    for _ in range(answers):
        if ids := session.pending():
            session.answer(ids[0], truth[ids[0]])
    return session


@STRATEGIES
def test_the_first_questions_share_out_the_pool_and_never_list_the_audit(strategy):
    session = answered_session(strategy, 0)
    audited, questions = session.audit(20), session.rounds[0]
    explainer = session.explainer
    assert sum(explainer.reach(questions, 0).values()) == 150
    members = [explainer.members(question, questions, 0) for question in questions]
    assert sorted([*np.concatenate(members), *questions, *audited]) == list(range(150))


def test_an_unsure_memory_speaks_for_nothing_and_its_stand_in_for_all():
    session = answered_session(nbw.Memories(), 0)
    before = session.explainer.reach(session.rounds[0], 0)
    memory = max(before, key=before.get)
    session.unsure(memory)
    after = session.explainer.reach(session.rounds[0], 0)
    (stand_in,) = after.keys() - before.keys()
    assert (memory not in after, after[stand_in]) == (True, before[memory])
    assert not len(session.explainer.members(memory, session.rounds[0], 0))


def test_votes_are_explained_by_their_memories_and_the_nearest_answers_by_dtw():
    session = answered_session(nbw.Memories(), 24)
    explainer, votes = session.explainer, session.result().votes
    distances, labels = nbw.dtw_matrix(session.data), explainer.answers.labels
    for position in range(0, 150, 10):
        assert [labels[voter] for voter in explainer.voters(position).values()] == votes[position].tolist()
        nearest = explainer.nearest_answers(position, "majority")
        assert set(nearest) == labels.keys() - {position}
        assert (np.diff(distances[position, nearest]) > -1e-3).all()


def test_the_foreseen_round_is_the_one_that_comes():
    session = answered_session(nbw.Adaptive(), 0)
    *first, last = session.pending()
    for number, id in enumerate(first):
        session.answer(id, session.classes[number % 2])
    foreseen = [session.explainer.questions_after(last, code) for code in (0, 1)]
    session.answer(last, "keep")
    assert foreseen[1] == session.pending()


@pytest.mark.parametrize("length", [200, 30_000])
def test_the_alignment_matches_the_peaks_of_series_of_any_length(length):
    time = np.linspace(0, 1, length)
    data = nbw.TimeSeries([np.exp(-(((time - peak) / 0.02) ** 2)) for peak in (0.3, 0.7)], features=np.eye(2))
    path = np.array(nbw.LabelSession(data, ["a", "b"]).explainer.alignment(0, 1)) / length
    assert path[np.abs(path[:, 0] - 0.3).argmin(), 1] == pytest.approx(0.7, abs=0.01)


def test_the_map_keeps_clusters_apart_beyond_its_landmarks(monkeypatch):
    monkeypatch.setattr(layout, "LANDMARKS", 120)
    rng = np.random.default_rng(0)
    clusters = rng.integers(4, size=10_000)
    points = (6 * np.eye(16)[clusters] + rng.normal(size=(10_000, 16))).astype(np.float32)
    places = layout.Layout(points).place(points)
    centres = [places[clusters == cluster].mean(axis=0) for cluster in range(4)]
    assert np.mean(cdist(places, centres).argmin(axis=1) == clusters) > 0.99
    assert -1e-6 <= places.min() <= places.max() <= 1 + 1e-6
    np.testing.assert_array_equal(places, layout.Layout(points).place(points))


@pytest.mark.parametrize("points", [np.ones((1, 3)), np.ones((9, 3)), np.eye(4), np.arange(9.0)[:, None]])
def test_any_pool_has_a_map(points):
    points = points.astype(np.float32)
    places = layout.Layout(points).place(points)
    assert places.shape == (len(points), 2)
    assert np.isfinite(places).all()
