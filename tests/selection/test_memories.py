import re
from dataclasses import replace

import numpy as np
import pytest

from nbwlabel import InputError, Memories, TimeSeries, datasets, simulate
from nbwlabel.labeling.classes import ABSTAIN
from nbwlabel.selection.strategy import Answers
from nbwlabel.similarity.encoders import Clip

TWO = ["a", "b"]
QUICK = Memories(distance="euclidean", global_steps=3, local_steps=5)


def cloud(count=300, seed=0, scale=1.0):
    return TimeSeries(scale * np.random.default_rng(seed).normal(size=(count, 3)))


def memories(plan):
    return plan.rounds(Answers())


@pytest.fixture
def line():
    """Two groups on a line, whose medoids are at positions 1 and 5."""
    data = TimeSeries([[0.0], [1.0], [3.0], [100.0], [102.0], [101.5]])
    return Memories(10, seeds=2).plan(data, TWO)


def test_the_same_random_state_repeats_and_leaves_numpy_alone():
    before = np.random.get_state()[1].copy()  # noqa: NPY002
    first, again, other = (QUICK.plan(cloud(), TWO, budget=40, random_state=state) for state in (1, 1, 2))
    assert memories(first) == memories(again) != memories(other)
    assert np.array_equal(np.random.get_state()[1], before)  # noqa: NPY002


def test_adding_seeds_leaves_the_earlier_ones_alone():
    plan = QUICK.plan(cloud(), TWO, budget=40)
    wider = replace(QUICK, threshold=plan.threshold, seeds=4).plan(cloud(), TWO)
    assert memories(plan.extended(10)) == memories(wider)
    assert memories(wider)[:3] == memories(plan)


def test_the_model_shares_clip_with_the_distances(monkeypatch):
    used = set()

    def embed(images, encoders):
        used.update(encoders)
        return [np.random.default_rng(0).normal(size=(len(images), 4)).astype(np.float32) for _ in encoders]

    for module in ("similarity.metrics", "similarity.angles", "selection.learner"):
        monkeypatch.setattr(f"nbwlabel.{module}.embed", embed)
    monkeypatch.setattr(Clip, "prompt_vectors", lambda _, prompts: np.eye(len(prompts), 4, dtype=np.float32))
    data, truth = datasets.digits(60)
    simulate(data, truth % 2, strategy=Memories(), budget=20, method="model")
    assert sorted(type(encoder).__name__ for encoder in used) == ["Clip", "Dino"]


def test_a_memory_of_several_seeds_is_asked_once(line):
    assert (line.total, line.budget) == (4, 2)
    assert sorted(line.at_once(Answers(), 10)) == [1, 5]
    assert line.at_once(Answers(labels={1: 0}, asked=[1]), 10) == [5]


def test_an_unanswered_partition_abstains(line):
    votes, distances = line.votes(Answers(labels={1: 7, 3: 0}))
    assert votes.T.tolist() == [[7, 7, 7, ABSTAIN, ABSTAIN, ABSTAIN]] * 2
    assert distances[:, 0].tolist() == [1, 0, 2, np.inf, np.inf, np.inf]


def test_the_next_most_central_member_stands_in_for_an_unsure_memory(line):
    unsure = Answers(unsure=frozenset({5}))
    assert [p for p in line.rounds(unsure)[0] if p >= 3] == [5, 4]
    assert sorted(line.at_once(unsure, 10)) == [1, 4]
    assert line.votes(replace(unsure, labels={4: 1}))[0][3:, 0].tolist() == [1, 1, 1]
    assert line.partition(4, unsure).tolist() == [4, 5, 3]
    assert line.votes(Answers(labels={0: 1}, unsure=frozenset({3, 4, 5})))[0].max() == ABSTAIN


def test_a_reserved_sample_is_never_asked(line):
    assert sorted(line.rounds(Answers(reserved=frozenset({5, 4})))[0]) == [1, 3]
    held = Answers(labels={1: 0}, reserved=frozenset({3, 4, 5}))
    assert line.rounds(held) == [[1], [1]]
    assert line.votes(held)[0][:, 0].tolist() == [0, 0, 0, ABSTAIN, ABSTAIN, ABSTAIN]


def test_partitions_and_neighbours_come_nearest_first(line):
    assert line.partition(1, Answers(), seed=1).tolist() == [1, 0, 2]
    assert line.partition(0, Answers()).tolist() == []
    assert line.neighbours(3, [0, 4, 2, 5]).tolist() == [5, 4, 2, 0]
    assert line.nearest([4, 2]).tolist() == [2, 2, 2, 4, 4, 4]


def test_new_samples_get_the_vote_of_their_nearest_memory(line):
    new = TimeSeries([[90.0], [2.0]])
    votes, distances = line.votes(Answers(labels={1: 0, 5: 1}), new)
    assert votes.tolist() == [[1, 1], [0, 0]]
    assert distances[:, 0].tolist() == [11.5, 1]
    assert line.nearest([0, 3], new).tolist() == [3, 0]


@pytest.mark.parametrize("scale", [1e-30, 1, 1e30])
@pytest.mark.parametrize("budget", [None, 30, 250])
def test_a_budget_alone_is_filled_by_a_threshold_that_can_be_typed_again(budget, scale):
    plan = QUICK.plan(cloud(scale=scale), TWO, budget=budget)
    assert 0.9 * (budget or 100) <= plan.budget <= (budget or 100)
    typed = replace(QUICK, threshold=float(f"{plan.threshold:g}"))
    assert memories(typed.plan(cloud(scale=scale), TWO, budget=budget)) == memories(plan)


def test_a_threshold_alone_has_no_cap():
    assert replace(QUICK, threshold=0.5).plan(cloud(), TWO).budget > 100


def test_a_budget_beyond_the_pool_asks_about_each_distinct_sample():
    data = TimeSeries(np.tile(np.arange(5.0)[:, None], (4, 3)))
    plan = Memories().plan(data, TWO, budget=1000)
    assert [sorted(data[p][0, 0] for p in seed) for seed in memories(plan)] == [[0, 1, 2, 3, 4]] * 3


def test_two_samples_are_enough_for_two_classes():
    assert Memories().plan(TimeSeries([[0.0], [1.0]]), TWO).budget == 2


@pytest.mark.parametrize("values", [np.ones((50, 4)), [[1.0, 2.0]]])
@pytest.mark.parametrize("threshold", [None, 0, 1])
def test_a_pool_with_fewer_distinct_samples_than_classes_is_refused(values, threshold):
    with pytest.raises(InputError, match="tells apart only 1"):
        Memories(threshold).plan(TimeSeries(values), TWO)


def remedies(error):
    advice = str(error).split(" Use ")[1].removesuffix(" instead.")
    return [dict(re.findall(r"(\w+)=(\S+)", option)) for option in advice.split(" or ")]


@pytest.mark.parametrize("state", range(2))
@pytest.mark.parametrize(
    ("threshold", "budget", "problem"),
    [
        (50, None, "fewer memories"),
        (50, 40, "fewer memories"),
        (1.5, 40, "more than the budget of 40"),
        (0.01, 40, "even one seed more memories"),
        (None, 11, "at most 2 seeds, not 3"),
        (1.5, 11, "at most 2 seeds, not 3"),
        (50, 3, "at most 0 seeds"),
    ],
)
def test_a_refusal_names_settings_that_work(threshold, budget, problem, state):
    def plan(threshold=threshold, budget=budget):
        strategy = replace(QUICK, threshold=threshold and float(threshold))
        return strategy.plan(cloud(scale=1.0123), range(4), budget=budget and int(budget), random_state=state)

    with pytest.raises(InputError, match=problem) as refusal:
        plan()
    for remedy in remedies(refusal.value):
        mended = plan(**remedy)
        assert min(map(len, memories(mended))) >= 4
        assert mended.budget <= float(remedy.get("budget", budget or "inf"))


def test_a_budget_that_no_threshold_fits_names_one_that_does():
    # Every pair is equally far apart, so a seed has one memory or twenty.
    strategy, data = replace(QUICK, distance=1 - np.eye(20)), cloud(20)
    with pytest.raises(InputError, match="No threshold was found") as refusal:
        strategy.plan(data, TWO, budget=15)
    assert strategy.plan(data, TWO, budget=int(remedies(refusal.value)[0]["budget"])).total == 60


def test_the_question_curve_bounds_the_total_over_a_range_that_any_random_state_accepts():
    data = cloud()
    curve = QUICK.question_curve(data, range(4))
    assert len(curve) == 8
    assert curve.threshold.is_monotonic_increasing
    assert curve.memories.iloc[0] > 250 > 40 > curve.memories.iloc[-1]
    for row in curve.itertuples():
        plan = replace(QUICK, threshold=row.threshold).plan(data, range(4))
        assert row.least <= plan.total <= row.most
        assert row.questions == pytest.approx(plan.budget, rel=0.2, abs=8)
    for state in range(1, 10):
        assert (
            replace(QUICK, threshold=curve.threshold.max()).plan(data, range(4), random_state=state).total
            >= 12
        )


@pytest.mark.parametrize(
    "settings",
    [
        {"threshold": -1},
        {"threshold": float("nan")},
        {"threshold": "90"},
        {"seeds": 0},
        {"seeds": 10**9},
        {"global_steps": 0},
        {"local_steps": 1.5},
        {"radius": -1},
        {"distance": "cosine"},
        {"prompts": "a photo"},
    ],
)
def test_bad_settings_are_refused_by_name(settings):
    with pytest.raises(InputError, match=next(iter(settings))):
        Memories(**settings)


@pytest.mark.parametrize("settings", [{"radius": 3, "distance": "euclidean"}, {"prompts": TWO}])
def test_a_setting_that_the_distance_would_ignore_is_refused(settings):
    with pytest.raises(InputError, match="has no effect"):
        Memories(**settings).plan(cloud(), TWO)


def test_the_repr_lists_settings_but_no_distances_or_paths():
    strategy = Memories(90, distance=np.eye(3), weights="/home/me")
    assert repr(strategy) == (
        "Memories(threshold=90, seeds=3, distance=<ndarray>, global_steps=5, local_steps=30, "
        "weights=<folder>)"
    )
