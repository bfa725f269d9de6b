"""Which sample to ask about next, given the model."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from nbwlabel.labeling.model import NOISE, Floats, Model, Points

SHORTLIST = 256


def best_first(
    model: Model, points: Points, copies: Floats, allowed: NDArray[np.bool_], rng: np.random.Generator
) -> Iterator[int]:
    """The allowed rows, in the order that best settles the labels in doubt, each given those before it."""
    scores, variance, explained = model.posterior(points)
    doubt = np.ones(len(variance), np.float32)
    promise = rng.random(len(variance))
    if scores.shape[1] > 1:
        second, best = np.sort(scores)[:, -2:].T
        doubt = np.exp(-2 * (best - second) / (model.amplitude * np.sqrt(variance))) + np.float32(1e-12)
        promise = doubt * np.sqrt(variance)
    order = np.argsort(-promise, kind="stable")
    for start in range(0, len(order), SHORTLIST):
        rows = order[start : start + SHORTLIST]
        covariance = model.kernel([view[rows] for view in points], points) - explained[rows] @ explained.T
        is_open = allowed[rows]
        while is_open.any():
            own = covariance[np.arange(len(rows)), rows].clip(0) + NOISE
            gain = np.abs(covariance) @ (doubt * copies) / np.sqrt(own) * doubt[rows]
            pick = np.where(is_open, gain, -1).argmax()
            yield int(rows[pick])
            is_open[pick] = False
            covariance -= np.outer(covariance[:, rows[pick]] / own[pick], covariance[pick])
