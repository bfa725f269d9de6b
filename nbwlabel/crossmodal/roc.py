"""ROC curves: their area, DeLong's test of two on the same samples, and their plot."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray
from scipy.special import ndtr

from nbwlabel.errors import InputError
from nbwlabel.labeling.classes import ABSTAIN, Codes, Label
from nbwlabel.results.result import Result

if TYPE_CHECKING:
    from matplotlib.figure import Figure


@dataclass(frozen=True)
class DeLong:
    """Two areas under the ROC curve, the z score of a's lead over b, and its two-tailed p-value."""

    auc_a: float
    auc_b: float
    z: float
    p: float


def delong(
    truth: ArrayLike, scores_a: ArrayLike, scores_b: ArrayLike, *, positive: Label | None = None
) -> DeLong:
    """Test whether two models' ROC-AUCs on the same samples differ, in O(n log n).

    The test takes the samples to be independent. Several from one patient make p too small.

    Parameters
    ----------
    truth
        The true class of each sample. If it is a Series, scores that are Series pair with it by id.
    scores_a, scores_b
        Each model's score for each sample; higher means more likely positive.
    positive
        The class that the scores are for. Not needed if ``truth`` is booleans, 0 and 1, or -1 and 1.

    Examples
    --------
    >>> test = delong([0, 0, 1, 1], [1, 2, 3, 4], [1, 3, 2, 4])
    >>> test.auc_a, test.auc_b, round(test.p, 2)
    (1.0, 0.75, 0.48)
    """
    is_positive = _positives(truth, positive)
    positives_a, negatives_a = _placements(is_positive, _scores("scores_a", scores_a, truth))
    positives_b, negatives_b = _placements(is_positive, _scores("scores_b", scores_b, truth))
    gaps = positives_a - positives_b, negatives_a - negatives_b
    error = np.sqrt(sum(gap.var(ddof=1) / len(gap) for gap in gaps))
    auc_a, auc_b = positives_a.mean(), positives_b.mean()
    with np.errstate(divide="ignore"):
        z = 0.0 if auc_a == auc_b else (auc_a - auc_b) / error
    return DeLong(float(auc_a), float(auc_b), float(z), float(2 * ndtr(-abs(z))))


def roc_auc(truth: Codes, result: Result, positive: Label | None) -> float:
    """The area for the positive class, or its mean over the classes in ``truth``, each against the rest.

    A sample with no label scores as even odds. One whose truth is unknown is left out.
    """
    known = truth != ABSTAIN
    scores = result.probabilities.fillna(1 / len(result.classes)).to_numpy()[known]
    codes = np.unique(truth[known]) if positive is None else [result.classes.index(positive)]
    return float(np.mean([_placements(truth[known] == code, scores[:, code])[0].mean() for code in codes]))


def roc_plot(is_positive: NDArray[np.bool_], scores: Mapping[str, ArrayLike]) -> "Figure":
    """Draw a curve for each named model."""
    from sklearn.metrics import auc, roc_curve

    from nbwlabel.results.plots import new_figure

    figure, (panel,) = new_figure(size=(4.4, 4.2))
    panel.plot([0, 1], [0, 1], color="0.8", linewidth=0.8)
    for name, own in scores.items():
        false, true, _ = roc_curve(is_positive, own)
        panel.plot(false, true, label=f"{name} ({auc(false, true):.3f})")
    panel.set(xlabel="False positive rate", ylabel="True positive rate", aspect="equal")
    panel.legend(title="ROC-AUC", loc="lower right", frameon=False)
    return figure


def _placements(is_positive: NDArray[np.bool_], scores: NDArray) -> tuple[NDArray, NDArray]:
    """For each positive and each negative, the share of the other class that it is rightly ranked against."""
    levels, level = np.unique(scores, return_inverse=True)

    def share_below(members: NDArray[np.bool_]) -> NDArray:
        counts = np.bincount(level[members], minlength=len(levels))
        return (counts.cumsum() - counts / 2) / counts.sum()

    return share_below(~is_positive)[level[is_positive]], 1 - share_below(is_positive)[level[~is_positive]]


def _positives(truth: ArrayLike, positive: Label | None) -> NDArray[np.bool_]:
    if np.ndim(truth) != 1:
        raise InputError(f"truth must hold one class per sample, but its shape is {np.shape(truth)}.")
    labels = pd.Series(truth)
    if labels.hasnans:
        raise InputError(f"truth is missing for {labels.isna().sum()} samples. Leave those samples out.")
    found = set(labels.unique())
    if positive is None and not (found <= {0, 1} or found <= {-1, 1}):
        raise InputError("truth is not 0 and 1, so name the class that the scores are for with positive=.")
    is_positive = (labels == (1 if positive is None else positive)).to_numpy(dtype=bool)
    if min(is_positive.sum(), (~is_positive).sum()) < 2:
        raise InputError(
            f"DeLong's test needs 2 positives and 2 negatives, but {is_positive.sum()} of the "
            f"{len(labels)} samples are positive. Check truth and positive=."
        )
    return is_positive


def _scores(name: str, scores: ArrayLike, truth: ArrayLike) -> NDArray:
    if (
        isinstance(truth, pd.Series)
        and isinstance(scores, pd.Series)
        and not scores.index.equals(truth.index)
    ):
        if not scores.index.is_unique:
            raise InputError(
                f"{name} repeats an id, so it cannot pair with truth. Give each sample one score."
            )
        scores = scores.reindex(truth.index)
    try:
        values = np.asarray(scores, dtype=float)
    except (TypeError, ValueError) as error:
        raise InputError(f"{name} must be numbers, such as result.probabilities[positive].") from error
    if values.shape != np.shape(truth):
        raise InputError(
            f"{name} has shape {values.shape}; expected one score per sample, {np.shape(truth)}."
        )
    if missing := np.isnan(values).sum():
        raise InputError(f"{name} has no score for {missing} samples of truth. Score them or leave them out.")
    return values
