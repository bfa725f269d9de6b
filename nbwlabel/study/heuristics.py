"""Snuba's three families of small models. Each fits one model per feature subset, all subsets at once.

They give what scikit-learn's estimators give, which take a thousand times as many calls.
"""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit

Floats = NDArray[np.float64]
Mask = NDArray[np.bool_]
Family = Callable[[Floats, Mask, Floats], Floats]
"""From examples (subsets, m, size), which of them are positive (m,) and samples (subsets, n, size),
to each sample's probability of being positive (subsets, n)."""

NEIGHBOURS = 5
_NEWTON_STEPS = 50


def tree(examples: Floats, positive: Mask, samples: Floats) -> Floats:
    """A Gini tree as deep as the subset is large."""

    def grow(inside: Mask, depth: int) -> Floats:
        if not depth:
            return ((inside & positive).sum(axis=1) / np.maximum(inside.sum(axis=1), 1))[:, None]
        feature, cut = _best_split(examples, positive, inside)
        left, goes_left = (x[np.arange(len(x)), :, feature] <= cut[:, None] for x in (examples, samples))
        return np.where(goes_left, grow(inside & left, depth - 1), grow(inside & ~left, depth - 1))

    return grow(np.ones(examples.shape[:2], dtype=bool), examples.shape[2])


def logistic(examples: Floats, positive: Mask, samples: Floats) -> Floats:
    """Logistic regression with scikit-learn's default penalty, by Newton's method."""
    centre = examples.mean(axis=1, keepdims=True)
    design = np.insert(examples - centre, 0, 1, axis=2)
    penalty = np.diag([1e-9, *np.ones(examples.shape[2])])  # the intercept is free
    weights = np.zeros((len(design), design.shape[2], 1))
    for _ in range(_NEWTON_STEPS):
        fitted = expit(design @ weights)
        gradient = design.mT @ (fitted - positive[:, None]) + penalty @ weights
        step = np.linalg.solve(design.mT @ (design * fitted * (1 - fitted)) + penalty, gradient)
        weights -= step
        if np.abs(design @ step).max() < 1e-6:
            break
    return expit(weights[:, :1] + (samples - centre) @ weights[:, 1:])[..., 0]


def neighbours(examples: Floats, positive: Mask, samples: Floats) -> Floats:
    """The share of positives among the five nearest examples."""
    from scipy.spatial import KDTree

    ranks = range(1, min(NEIGHBOURS, len(positive)) + 1)
    nearest = (
        KDTree(known).query(asked, list(ranks))[1] for known, asked in zip(examples, samples, strict=True)
    )
    return np.stack([positive[rows].mean(axis=1) for rows in nearest])


FAMILIES: dict[str, Family] = {"tree": tree, "logistic": logistic, "neighbours": neighbours}


def _best_split(examples: Floats, positive: Mask, inside: Mask) -> tuple[NDArray[np.intp], Floats]:
    """For each subset, the feature and the cut that leave a node purest. With no cut to make, all go left."""
    masked = np.where(inside[..., None], examples, np.inf)
    order = masked.argsort(axis=1)
    values = np.take_along_axis(masked, order, axis=1)
    counted = np.isfinite(values)
    counts, positives = counted.cumsum(axis=1), (counted & positive[order]).cumsum(axis=1)
    impurity = _gini(positives, counts) + _gini(positives[:, -1:] - positives, counts[:, -1:] - counts)
    possible = (values[:, :-1] < values[:, 1:]) & counted[:, 1:]
    costs = np.where(possible, impurity[:, :-1], np.inf).reshape(len(examples), -1)
    row, feature = np.divmod(costs.argmin(axis=1), examples.shape[2])
    subset = np.arange(len(examples))
    middle = (values[subset, row, feature] + values[subset, row + 1, feature]) / 2
    return feature, np.where(possible.any(axis=(1, 2)), middle, np.inf)


def _gini(positives: NDArray[np.intp], counts: NDArray[np.intp]) -> Floats:
    return positives * (counts - positives) / np.maximum(counts, 1)
