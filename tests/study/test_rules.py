import numpy as np
import pandas as pd
import pytest
from snorkel.labeling import LFAnalysis, labeling_function
from snorkel.preprocess import preprocessor

import nbwlabel as nbw
from nbwlabel.study.rules import apply_rules

CLASSES = ["low", "high"]


def levels(*values, ids=None):
    return nbw.TimeSeries(np.repeat(np.array(values, float)[:, None], 4, axis=1), ids=ids)


def always(vote):
    return lambda sample: vote


def replaying(matrix):
    """Data and rules whose votes are this matrix."""
    return levels(*range(len(matrix))), [lambda x, own=own: own[int(x[0, 0])] for own in matrix.T]


def given(data, codes, classes=CLASSES, **options):
    return nbw.Result(data, classes, np.eye(len(classes))[codes], method="model", **options)


@pytest.mark.filterwarnings("ignore::FutureWarning")
@pytest.mark.parametrize("seed", range(3))
def test_summary_equals_snorkels(seed):
    rng = np.random.default_rng(seed)
    matrix, truth = rng.choice([-1, -1, 0, 1, 2], (80, 4)), rng.integers(3, size=80)
    ours = apply_rules(*replaying(matrix), [0, 1, 2]).summary(truth)
    theirs = LFAnalysis(matrix).lf_summary(truth).drop(columns="j", errors="ignore")
    assert ours["classes"].tolist() == theirs["Polarity"].tolist()
    np.testing.assert_allclose(ours.iloc[:, 1:], theirs.iloc[:, 1:])


def test_accuracy_counts_only_known_samples():
    votes = apply_rules(levels(1, 2, 3), [always("low"), always(None)], CLASSES)
    table = votes.summary({0: "low", 1: "high"})
    assert table.index.tolist() == ["<lambda>", "<lambda> (2)"]
    np.testing.assert_array_equal(table[["correct", "wrong", "accuracy"]], [[1, 1, 0.5], [0, 0, np.nan]])


@pytest.mark.parametrize(
    ("classes", "vote", "label"),
    [
        (CLASSES, "high", "high"),
        (CLASSES, np.int64(1), "high"),
        (CLASSES, -1, None),
        ([1, 0], 1, 1),
        ([1, 2], 1, 1),
        ([1, 2], -1, None),
        ([-1, 1], -1, -1),
        ([-1, 1], None, None),
    ],
)
def test_what_a_returned_value_means(classes, vote, label):
    assert apply_rules(levels(1), [always(vote)], classes).result().labels.tolist() == [label]


@pytest.mark.parametrize(
    ("classes", "vote"), [(CLASSES, "hgih"), (CLASSES, 2), ([1, 2], 0), ([0, 1], True), ([0, 1], np.ones(2))]
)
def test_a_value_that_is_no_class_is_refused(classes, vote):
    with pytest.raises(nbw.InputError, match="Return one of"):
        apply_rules(levels(1), [always(vote)], classes)


def test_a_failing_rule_names_itself_and_the_sample():
    def fragile(x):
        return "low" if 1 / int(x[0, 0]) else None

    with pytest.raises(nbw.InputError, match=r"id 'b', the rule 'fragile' raised ZeroDivisionError"):
        apply_rules(levels(1, 0, ids=["a", "b"]), [fragile], CLASSES)


def test_snorkels_rules_read_texts_through_their_preprocessors():
    @preprocessor(memoize=True)
    def count(x):
        x.words = len(x.text.split())
        return x

    @labeling_function(pre=[count])
    def wordy(x):
        return 1 if x.words > 1 else -1

    data = nbw.Texts(["clear", "large effusion"])
    votes = apply_rules(data, [wordy], CLASSES)
    assert (votes.names, votes.codes.tolist()) == (["wordy"], [[-1], [1]])
    with pytest.raises(nbw.InputError, match="-1 is a class"):
        apply_rules(data, [wordy], [-1, 1])


def test_a_rule_cannot_change_what_the_next_one_sees():
    def centre(x):
        x -= x.mean()

    votes = apply_rules(levels(5), [centre, lambda x: "high" if x.min() == 5 else "low"], CLASSES)
    assert votes.codes.tolist() == [[-1, 1]]


def test_ties_and_silence_give_no_label():
    result = apply_rules(*replaying(np.array([[0, 1, -1], [-1, -1, -1], [1, 1, 0]])), CLASSES).result()
    assert result.labels.isna().tolist() == [True, True, False]
    assert result.confidence.tolist() == pytest.approx([0, 0, 2 / 3])


def test_snorkel_trusts_the_better_rules():
    rng = np.random.default_rng(0)
    truth = rng.integers(2, size=(1500, 1))
    right = rng.random((1500, 6)) < [0.92, 0.92, 0.92, 0.55, 0.55, 0.55]
    votes = apply_rules(*replaying(np.where(right, truth, 1 - truth)), [0, 1])
    majority, snorkel = (votes.result(m).score(truth[:, 0])["accuracy"] for m in ("majority", "snorkel"))
    assert snorkel > majority + 0.05


def test_seeds_vote_beside_rules_and_answers_stay_final():
    data = levels(1, 2)
    seeds = given(data, [0, 0], ["high", "low"], votes=np.array([[0, -1], [0, 0]]), answered={0: 0})
    votes = apply_rules(data, [seeds, *[always("low")] * 3], CLASSES)
    assert votes.names[:2] == ["seed 1", "seed 2"]
    assert votes.codes[:, :3].tolist() == [[1, -1, 0], [1, 1, 0]]
    assert votes.result().labels.tolist() == ["high", "low"]


def test_experts_who_disagree_leave_a_dispute():
    data = levels(1, 2)
    results = [given(data, [0, 1], answered={0: code}) for code in (0, 1, 0)]
    assert apply_rules(data, results, CLASSES).result().to_frame()["source"].tolist() == [
        "disputed",
        "spread",
    ]


@pytest.mark.parametrize(
    ("rules", "message"),
    [
        ([], "at least one"),
        (always("low"), "must be a list"),
        ([pd.Series(["low"])], "is a Series"),
        ([given(levels(1, 2), [0, 1])], "other samples"),
        ([given(levels(1), [0], ["a", "b"])], "has the classes"),
    ],
)
def test_bad_rules_are_refused(rules, message):
    with pytest.raises(nbw.InputError, match=message):
        apply_rules(levels(1), rules, CLASSES)
