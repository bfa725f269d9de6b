"""Scores against known labels. Samples whose truth is unknown are left out; no label counts as wrong."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from nbwlabel.errors import InputError
from nbwlabel.labeling.classes import ABSTAIN, Codes, Label


def confusion(truth: Codes, codes: Codes, n_classes: int) -> NDArray[np.intp]:
    """Counts with a row per true class and a column per label given; the last column is "no label"."""
    known = truth != ABSTAIN
    counts = np.zeros((n_classes, n_classes + 1), dtype=np.intp)
    np.add.at(counts, (truth[known], codes[known]), 1)
    return counts


def class_f1(counts: NDArray[np.intp]) -> NDArray[np.float64]:
    """F1 of each class from `confusion` counts; NaN for one that is neither true of a sample nor given."""
    with np.errstate(invalid="ignore"):
        return 2 * counts.diagonal() / (counts.sum(axis=1) + counts.sum(axis=0)[:-1])


def score(
    truth: Codes, codes: Codes, classes: Sequence[Label], positive: Label | None = None
) -> dict[str, float]:
    """Accuracy, macro and weighted F1, coverage and, for a positive class, its F1."""
    if positive is not None and positive not in classes:
        raise InputError(f"positive={positive!r} is not among the classes {list(classes)}.")
    counts = confusion(truth, codes, len(classes))
    total = counts.sum()
    if not total:
        raise InputError("truth has no label for any of these samples. Check that its index holds their ids.")
    f1 = class_f1(counts)
    scores = {
        "accuracy": counts.trace() / total,
        "macro_f1": np.nanmean(f1),
        "weighted_f1": np.nansum(f1 * counts.sum(axis=1)) / total,
        "coverage": counts[:, :-1].sum() / total,
    }
    if positive is not None:
        scores["f1"] = np.nan_to_num(f1[classes.index(positive)])
    return {name: float(value) for name, value in scores.items()}
