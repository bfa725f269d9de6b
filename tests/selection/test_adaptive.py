from dataclasses import replace
from itertools import chain

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import nbwlabel as nbw
from nbwlabel.selection import adaptive
from nbwlabel.selection.adaptive import FIRST_ROUND, LATER_ROUNDS
from nbwlabel.selection.strategy import Answers


def as_data(points):
    return nbw.TimeSeries(points, features=points)


def blobs(sizes, spread=0.6, seed=0):
    truth = np.repeat(np.arange(len(sizes)), sizes)
    return np.eye(8)[truth] * 3 + np.random.default_rng(seed).normal(0, spread, (len(truth), 8)), truth


POINTS, TRUTH = blobs([100, 60, 40], spread=1.2)
DATA = as_data(POINTS)


def plan_for(data=DATA, budget=30, random_state=0, classes=3):
    return nbw.Adaptive().plan(data, list(range(classes)), budget=budget, random_state=random_state)


def pending(plan, answers):
    return [position for position in chain(*plan.rounds(answers)) if position not in answers.asked]


def with_answer(answers, position, code):
    return replace(answers, labels={**answers.labels, position: code}, asked=[*answers.asked, position])


def answered(plan, truth=TRUTH, answers=None, stop=None):
    """A negative truth makes the expert unsure."""
    answers = answers or Answers()
    while len(answers.asked) != stop and (waiting := pending(plan, answers)):
        if truth[waiting[0]] < 0:
            answers = replace(answers, unsure=answers.unsure | {waiting[0]})
        else:
            answers = with_answer(answers, waiting[0], int(truth[waiting[0]]))
    return answers


def test_spends_the_budget_on_distinct_samples_in_rounds():
    plan = plan_for(budget=23)
    rounds = plan.rounds(answered(plan))
    assert [len(each) for each in rounds] == [FIRST_ROUND, LATER_ROUNDS, LATER_ROUNDS, 3]
    assert len(set(chain(*rounds))) == plan.budget == 23


def test_a_raised_budget_continues_the_same_questions():
    short = answered(plan_for(budget=17))
    continued = answered(plan_for(budget=17).extended(13), answers=short)
    assert continued == answered(plan_for(budget=30))


def test_a_fresh_plan_resumes_where_another_stopped():
    plan = plan_for()
    answers = answered(plan, stop=17)
    assert plan_for(as_data(POINTS)).rounds(answers) == plan.rounds(answers)


def test_later_rounds_follow_from_the_answers():
    right, wrong = answered(plan_for()), answered(plan_for(), np.arange(len(TRUTH)) % 3)
    assert right.asked[:FIRST_ROUND] == wrong.asked[:FIRST_ROUND]
    assert right.asked[FIRST_ROUND:] != wrong.asked[FIRST_ROUND:]


def test_random_state_varies_the_start():
    data = as_data(blobs([400, 400])[0])
    starts = [plan_for(data, random_state=state).rounds(Answers()) for state in (0, 1, 0)]
    assert starts[0] == starts[2] != starts[1]


@given(st.permutations(range(LATER_ROUNDS)), st.lists(st.integers(0, 2), min_size=5, max_size=5))
def test_a_round_holds_still_whatever_is_answered_in_it(order, codes):
    plan = plan_for()
    answers = answered(plan, stop=FIRST_ROUND)
    before = plan.rounds(answers)
    for place in order[:-1]:
        answers = with_answer(answers, before[-1][place], codes[place])
        assert plan.rounds(answers) == before


def test_an_unsure_sample_is_replaced_and_the_rest_stay():
    plan = plan_for()
    answers = answered(plan, stop=FIRST_ROUND)
    first, *rest = pending(plan, answers)
    after = pending(plan, replace(answers, unsure=frozenset([first])))
    assert after[:-1] == rest
    assert after[-1] != first


def test_stops_asking_about_a_cluster_that_the_expert_cannot_read():
    points, truth = blobs([150, 150, 150])
    answers = answered(plan_for(as_data(points), budget=40), np.where(truth == 2, -1, truth))
    assert len(answers.asked) == 40
    assert len(answers.unsure) <= 4


def test_fills_the_budget_although_most_samples_are_unsure():
    answers = answered(plan_for(budget=20), np.where(np.arange(len(TRUTH)) % 4, -1, TRUTH))
    assert len(answers.asked) == 20


def test_never_asks_reserved_or_labelled_samples_or_their_copies():
    data, truth = as_data(np.tile(POINTS[:40], (3, 1))), np.arange(120) % 2
    start = Answers(labels={45: 0}, reserved=frozenset(range(90, 100)))
    asked = answered(plan_for(data, budget=100), truth, start).asked
    assert sorted(position % 40 for position in asked) == sorted({*range(40)} - {5, *range(10, 20)})


def test_an_audit_drawn_midway_leaves_the_round_alone():
    plan = plan_for()
    answers = answered(plan, stop=12)
    rounds = plan.rounds(answers)
    reserved = frozenset(range(0, 200, 2)) - set(chain(*rounds))
    assert plan.rounds(replace(answers, reserved=reserved)) == rounds


@pytest.mark.parametrize("count", [3, 12, 40])
def test_continues_from_questions_that_it_did_not_choose(count):
    foreign = list(range(0, 5 * count, 5))
    start = Answers({position: int(TRUTH[position]) for position in foreign[1:]}, foreign)
    answers = answered(plan_for(), answers=start)
    assert len(set(answers.asked)) == len(answers.asked) == max(30, count)
    assert sorted(chain(*plan_for().rounds(answers))) == sorted(answers.asked)


def test_questions_at_once_are_new_and_spread_over_the_pool():
    points, truth = blobs([200, 40, 40, 20, 20], spread=0.3)
    questions = plan_for(as_data(points), classes=5).at_once(Answers({0: 0}, [0]), 12)
    assert len(set(questions) - {0}) == 12
    assert set(truth[questions]) >= {1, 2, 3, 4}


def test_a_pool_wider_than_the_window_is_asked_to_its_end(monkeypatch):
    monkeypatch.setattr(adaptive, "WINDOW", 3)
    assert sorted(answered(plan_for(as_data(POINTS[:25]))).asked) == list(range(25))


def test_finds_a_class_of_one_percent():
    points, truth = blobs([600, 390, 10], spread=0.5)
    for state in range(3):
        answers = answered(plan_for(as_data(points), budget=30, random_state=state), truth)
        assert 2 in answers.labels.values()


def test_beats_random_questions():
    points, truth = blobs([500, 200, 60, 40], spread=1.0)
    data = as_data(points)
    learner = adaptive.Learner(data, range(4))

    def errors(positions):
        return np.sum(learner.probabilities({p: truth[p] for p in positions}).argmax(axis=1) != truth)

    chance = np.mean(
        [errors(np.random.default_rng(seed).choice(800, 50, replace=False)) for seed in range(5)]
    )
    assert errors(answered(plan_for(data, 50, classes=4), truth).asked) < 0.8 * chance


@pytest.mark.parametrize(
    ("data", "questions"),
    [
        (nbw.TimeSeries([[1.0]]), 1),
        (nbw.TimeSeries([[1.0], [2.0]]), 2),
        (nbw.TimeSeries(np.ones((30, 20))), 1),
        (nbw.TimeSeries(np.arange(12.0)[:, None] * np.ones(50)), 12),
        (nbw.TimeSeries([np.arange(float(length)) for length in (1, 2, 3, 400)]), 4),
        (nbw.Texts(["a", "?", "a"]), 2),
        (as_data(np.zeros((5, 1))), 1),
    ],
)
def test_degenerate_pools_get_a_label_each(data, questions):
    result = nbw.simulate(data, ["x"] * len(data), classes=["x", "y"])
    assert len(result.asked) == questions
    assert (result.probabilities["x"] == 1).all()


def test_refuses_prompts_that_could_not_be_used():
    with pytest.raises(nbw.InputError, match="must be a dict"):
        nbw.Adaptive(prompts="a photo")
    with pytest.raises(nbw.InputError, match="no effect"):
        nbw.Adaptive(prompts={0: "a photo"}).plan(DATA, [0, 1], budget=5, random_state=0)


def test_prompts_must_match_the_classes():
    with pytest.raises(nbw.InputError, match="3 prompts for 2 classes"):
        nbw.Adaptive(prompts=["a", "b", "c"]).prompts_for([0, 1])
    with pytest.warns(UserWarning, match="no such class"):
        assert nbw.Adaptive(prompts={"cat": "a", "dgo": "b"}).prompts_for(["cat", "dog"])[0] == "a"


def test_the_repr_lists_what_was_set():
    assert repr(nbw.Adaptive()) == "Adaptive()"
    assert repr(nbw.Adaptive(dino=False)) == "Adaptive(dino=False)"
