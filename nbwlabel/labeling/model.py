"""From a few answers to a probability for every sample: a Gaussian process on several views of the data."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray
from scipy.linalg import cholesky, solve_triangular
from scipy.special import softmax

from nbwlabel.labeling.classes import Codes
from nbwlabel.similarity.neighbours import Floats, squared_distances

Doubles = NDArray[np.float64]

NOISE = 0.1
_WEIGHING_STEPS = 4
_WEIGHED_ANSWERS = 256
_USUAL_SHARPNESS = 3.0
_SLIPS = 0.03
_SUSPECT_ODDS = 9


@dataclass(frozen=True, repr=False)
class Points:
    """Samples as the model sees them. Each array has a row per sample."""

    views: Sequence[Floats]
    hints: Floats
    """How much more or less likely than chance each class seemed before any answer, or all 0."""

    def __len__(self) -> int:
        return len(self.hints)

    def __getitem__(self, rows: NDArray[np.intp] | list[int] | slice) -> Self:
        return type(self)([view[rows] for view in self.views], self.hints[rows])


class Posterior(NamedTuple):
    """What the answers imply for some samples."""

    scores: Floats
    """For each class, about 1 for a sure member and 0 for a sure stranger."""
    variance: Floats
    explained: Floats
    """Rows whose products are the part of the kernel that the answers account for."""


class Model:
    """Regression on one-hot answers, with a weighted sum of one Gaussian kernel per view.

    The answers decide how much each view counts, and how far the hints are believed.
    """

    def __init__(self, answered: Points, codes: Codes) -> None:
        self.answered, self.codes = answered, codes
        count, classes = answered.hints.shape
        self.seen = np.bincount(codes, minlength=classes) > 0
        truths = np.eye(classes)[codes]
        some = np.linspace(0, count - 1, min(count, _WEIGHED_ANSWERS)).astype(int)
        self.weights = _view_weights(answered[some], truths[some])
        gram = self.kernel(answered, answered) + NOISE * np.eye(count)
        root = solve_triangular(cholesky(gram, lower=True), np.eye(count), lower=True)
        hints = root @ answered.hints
        self.belief = float(np.clip(np.sum(hints * (root @ truths)) / (np.sum(hints**2) + 1), 0, 1))
        targets = root @ truths - self.belief * hints
        self.amplitude = float(np.sqrt((np.sum(targets**2) + 1e-3) / max(count, 1)))
        self._root, self._targets = root.astype(np.float32), targets.astype(np.float32)
        # Each answer as the others predict it, in closed form (Rasmussen and Williams, 2006, section 5.4.2).
        self._left_out_variance = 1 / np.square(root).sum(axis=0)
        self.left_out = truths - root.T @ targets * self._left_out_variance[:, None]

    def kernel(self, points: Points, others: Points) -> Floats:
        """How alike each pair is. The constant 1 lets the model learn how common each class is."""
        total = np.ones((len(points), len(others)), np.float32)
        for weight, first, second in zip(self.weights, points.views, others.views, strict=True):
            total += np.float32(weight) * _likeness(first, second)
        return total

    def posterior(self, points: Points) -> Posterior:
        explained = self.kernel(points, self.answered) @ self._root.T
        variance = np.maximum(2 - np.square(explained).sum(axis=1), 1e-6)
        return Posterior(explained @ self._targets + self.belief * points.hints, variance, explained)

    def probabilities(self, points: Points) -> Doubles:
        """Of each class, and 0 for a class with no answer."""
        scores, variance, _ = self.posterior(points)
        return self._calibrate(scores, variance + NOISE, self.sharpness)

    def suspects(self) -> list[tuple[int, int]]:
        """The rows of the answers that the others contradict, worst first, each with their suggestion."""
        variance = self._left_out_variance
        opinions = self._calibrate(self.left_out, variance, self.sharpness)
        odds = opinions.max(axis=1) / opinions[np.arange(len(opinions)), self.codes].clip(1e-300)
        # A class's only answer has none to agree with. It is suspect only if it lies close among others.
        odds[(np.bincount(self.codes)[self.codes] == 1) & (variance > np.quantile(variance, 0.75))] = 1
        rows = np.argsort(-odds)[: np.sum(odds > _SUSPECT_ODDS)]
        return list(zip(rows.tolist(), opinions[rows].argmax(axis=1).tolist(), strict=True))

    @cached_property
    def sharpness(self) -> float:
        """How steeply scores become probabilities: what best predicts each answer from the others."""
        rows, guess = np.arange(len(self.codes)), _SLIPS / self.seen.sum()
        offsets = np.linspace(-3, 3, 31)  # around the usual value, in deviations of a log-normal prior
        candidates = _USUAL_SHARPNESS * np.exp(0.8 * offsets)
        chances = [
            self._calibrate(self.left_out, self._left_out_variance, each)[rows, self.codes]
            for each in candidates
        ]
        evidence = np.log((1 - _SLIPS) * np.array(chances) + guess).sum(axis=1) - offsets**2 / 2
        return float(np.exp(softmax(evidence) @ np.log(candidates)))

    def _calibrate(self, scores: Floats | Doubles, variance: Floats | Doubles, sharpness: float) -> Doubles:
        logits = sharpness * scores.astype(float) / np.sqrt(variance)[:, None]
        return softmax(np.where(self.seen, logits, -np.inf), axis=1)


def _likeness(points: Floats, others: Floats) -> Floats:
    squares = squared_distances(points, others)
    return np.exp(np.negative(squares, out=squares), out=squares)


def _view_weights(answered: Points, truths: Doubles) -> Doubles:
    """A few fixed-point steps from equal weights towards those that make the answers likeliest."""
    count, views = len(truths), len(answered.views)
    weights = np.full(views, 1 / views)
    if not count:
        return weights
    kernels = np.stack([_likeness(view, view) for view in answered.views], dtype=float)
    truths = truths - truths.mean(axis=0)
    for _ in range(_WEIGHING_STEPS):
        precision = np.linalg.inv(np.tensordot(weights, kernels, 1) + 1 + NOISE * np.eye(count))
        dual = precision @ truths
        fit = np.tensordot(kernels, dual @ dual.T) * count / max(np.sum(dual * truths), 1e-9)
        cost = np.tensordot(kernels, precision)
        # The added terms pull towards equal weights, until the answers outweigh them.
        weights = (weights * fit + 1) / (cost + views)
        weights /= weights.sum()
    return weights
