"""The user's classes, and the integer codes that stand for them in arrays."""

from collections import Counter
from collections.abc import Iterable, Sequence

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from nbwlabel.errors import InputError

Label = str | int
Codes = NDArray[np.intp]

ABSTAIN = -1
"""The code for no label, as in Snorkel. Any other code is a position in the list of classes."""

MAX_CLASSES = 200


def check_classes(classes: Iterable[Label]) -> list[Label]:
    """Return the classes as a list of plain strings or integers."""
    if isinstance(classes, str | set | frozenset) or not isinstance(classes, Iterable):
        raise InputError(f"classes must be a list such as ['normal', 'abnormal'], not {classes!r}.")
    names = [_plain(name) for name in classes]
    if not 2 <= len(names) <= MAX_CLASSES:
        raise InputError(f"Expected 2 to {MAX_CLASSES} classes, got {len(names)}.")
    for name in names:
        if isinstance(name, bool) or not isinstance(name, str | int) or not str(name).strip():
            raise InputError(f"A class must be an integer or a string that is not blank, not {name!r}.")
    name, count = Counter(map(str, names)).most_common(1)[0]
    if count > 1:
        raise InputError(f"The class {name!r} is listed {count} times. Give each class its own name.")
    return names


def classes_of(truth: pd.Series) -> list[Label]:
    """The classes that occur in ``truth``, sorted."""
    found = [_plain(name) for name in truth.dropna().unique()]
    return check_classes(sorted(found, key=lambda name: (isinstance(name, str), name)))


def encode(labels: pd.Series, classes: Sequence[Label], *, name: str = "truth") -> Codes:
    """The code of each label, and ``ABSTAIN`` where it is missing."""
    codes = pd.Index(classes, dtype=object).get_indexer(pd.Index(labels, dtype=object))
    unknown = np.flatnonzero((codes == ABSTAIN) & labels.notna().to_numpy())
    if len(unknown):
        raise InputError(
            f"{name} has {_plain(labels.iloc[unknown[0]])!r} in row {unknown[0]} "
            f"(id {_plain(labels.index[unknown[0]])!r}), which is not among the classes {list(classes)}. "
            "Add that class or correct the label."
        )
    return codes


def decode(codes: Codes, classes: Sequence[Label], ids: pd.Index) -> pd.Series:
    """The user's own label for each code, missing where it abstains."""
    labels = pd.Series(np.array([*classes, None], dtype=object)[codes], ids, object, "label")
    typed = labels.infer_objects()
    return labels if typed.dtype.kind == "f" else typed  # a missing label must not turn integers into floats


def _plain(name: object) -> Label:
    name = name.item() if isinstance(name, np.generic) else name
    # pandas turns a column of integers into floats as soon as one is missing.
    return int(name) if isinstance(name, float) and name.is_integer() else name  # type: ignore[return-value]
