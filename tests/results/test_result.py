import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import accuracy_score, f1_score

import nbwlabel as nbw
from nbwlabel.results.metrics import score


@pytest.fixture
def result():
    data = nbw.Texts(list("vwxyz"), ids=list("abcde"), groups=[1, 1, 2, 2, 3])
    probabilities = np.array([[0.9, 0.1], [0.4, 0.6], [np.nan, np.nan], [0.8, 0.2], [0.7, 0.3]])
    return nbw.Result(data, ["no", "yes"], probabilities, method="model", answered={3: 1}, disputed=[4])


@given(st.lists(st.tuples(st.integers(0, 3), st.integers(-1, 3)), min_size=1, max_size=40))
def test_scores_equal_scikit_learns(pairs):
    truth, codes = np.transpose(pairs)
    present = sorted({*truth, *codes} - {-1})
    assert score(truth, codes, list("abcde"), positive="b") == pytest.approx(
        {
            "accuracy": accuracy_score(truth, codes),
            "macro_f1": f1_score(truth, codes, labels=present, average="macro"),
            "weighted_f1": f1_score(truth, codes, labels=present, average="weighted"),
            "f1": f1_score(truth, codes, labels=[1], average="macro", zero_division=0),
            "coverage": np.mean(codes >= 0),
        }
    )


def test_experts_have_the_last_word(result):
    assert result.labels.dropna().to_dict() == {"a": "no", "b": "yes", "d": "yes"}
    assert result.confidence.tolist() == [0.9, 0.6, 0, 1, 0]
    assert result.probabilities.loc["d"].tolist() == [0, 1]
    assert result.asked == ["d"]


def test_partial_truth_scores_only_what_it_knows(result):
    scores = result.score({"c": "no", "a": "no"})
    assert (scores["accuracy"], scores["coverage"]) == (0.5, 0.5)


def test_an_unknown_positive_class_is_refused(result):
    with pytest.raises(nbw.InputError, match="positive='Yes'"):
        result.score(["no"] * 5, positive="Yes")


def test_min_confidence_drops_only_doubtful_spread_labels(result):
    frame = result.to_frame(min_confidence=0.75)
    assert list(frame) == ["id", "group", "label", "confidence", "source", "p_no", "p_yes"]
    assert frame["source"].tolist() == ["spread", "unlabelled", "unlabelled", "expert", "disputed"]
    assert frame["label"].notna().tolist() == [True, False, False, True, False]
    with pytest.raises(nbw.InputError, match="between 0 and 1"):
        result.to_frame(min_confidence=80)


def test_repr_gives_counts_and_names_a_class_with_no_answer(result):
    assert repr(result) == (
        "<Result: 3 of 5 samples labelled by model ('no': 1, 'yes': 2), 1 of them by the expert>"
    )
    one_sided = nbw.Result(result.data, ["no", "yes"], np.eye(2)[[1] * 5], method="model", answered={3: 1})
    assert repr(one_sided).endswith("; no answer yet for ['no']>")


def test_confusion_plot_takes_any_class_name():
    classes = [r"$\nonsense$", "b"]
    result = nbw.Result(nbw.Texts(list("xyz")), classes, np.eye(2)[[0, 1, 1]], method="model")
    figure = result.plot_confusion([classes[0], classes[0], "b"])
    assert [text.get_text() for text in figure.axes[0].texts] == ["1", "1", "1"]
    assert figure._repr_png_().startswith(b"\x89PNG")
