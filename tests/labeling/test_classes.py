import numpy as np
import pandas as pd
import pytest

from nbwlabel import InputError
from nbwlabel.labeling.classes import check_classes, classes_of, decode, encode


@pytest.mark.parametrize(
    ("classes", "cause"),
    [
        ("ab", "must be a list"),
        ({"a", "b"}, "must be a list"),
        (["a"], "got 1"),
        (range(201), "got 201"),
        (["a", "a"], "listed 2 times"),
        ([1, "1"], "listed 2 times"),
        (["a", " "], "not blank"),
        ([0.5, 1], "0.5"),
        (["a", None], "None"),
    ],
)
def test_unusable_classes_are_refused(classes, cause):
    with pytest.raises(InputError, match=cause):
        check_classes(classes)


def test_numpy_classes_become_plain():
    assert [type(name) for name in check_classes([np.int64(3), np.str_("a")])] == [int, str]


def test_integer_labels_with_holes_come_back_as_integers():
    truth = pd.Series([7, None, -1])
    classes = classes_of(truth)
    assert classes == [-1, 7]
    assert decode(encode(truth, classes), classes, truth.index).tolist() == [7, None, -1]


def test_an_unknown_label_is_named_with_its_row():
    with pytest.raises(InputError, match=r"'Keep' in row 1 \(id 'y'\)"):
        encode(pd.Series(["keep", "Keep"], index=["x", "y"]), ["keep", "suppress"])
