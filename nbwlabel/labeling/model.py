"""From a few answers to a probability for every sample: a Gaussian process on several views of the data."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from scipy.linalg import cholesky, solve_triangular
from scipy.special import softmax

from nbwlabel.labeling.classes import Codes
from nbwlabel.similarity.neighbours import squared_distances

Floats = NDArray[np.float32]
Points = Sequence[Floats]
"""Samples, as an array in each view."""

NOISE = 0.01
OFFSET = 0.3


class Model:
    """Regression on one-hot answers, whose kernel is a weighted sum of a Gaussian kernel in each view."""

    def __init__(self, points: Points, codes: Codes) -> None:
        self.points = points
        self.classes, self.columns = np.unique(codes, return_inverse=True)
        targets = np.eye(len(self.classes))[self.columns]
        self.weights = np.full(len(points), 1 / len(points), np.float32)
        gram = self.kernel(points, points) + NOISE * np.eye(len(codes))
        root = solve_triangular(cholesky(gram, lower=True), np.eye(len(codes)), lower=True)
        self._root, self._targets = root.astype(np.float32), (root @ targets).astype(np.float32)
        precision = np.square(root).sum(axis=0)
        self.left_out = targets - root.T @ self._targets / precision[:, None]
        self.amplitude = float(np.sqrt(np.square(self._targets).sum() / max(len(codes), 1) + 1e-3))

    def kernel(self, points: Points, others: Points) -> Floats:
        views = zip(self.weights, points, others, strict=True)
        return sum(weight * np.exp(-squared_distances(a, b)) for weight, a, b in views) + np.float32(OFFSET)

    def posterior(self, points: Points) -> tuple[Floats, Floats, Floats]:
        """Each class's score, its variance, and rows whose products are the explained covariance."""
        explained = self.kernel(points, self.points) @ self._root.T
        variance = np.maximum(1 + OFFSET - np.square(explained).sum(axis=1), 1e-6)
        return explained @ self._targets, variance, explained

    def probabilities(self, points: Points) -> Floats:
        scores, variance, _ = self.posterior(points)
        return softmax(3 * scores / (self.amplitude * np.sqrt(variance + NOISE))[:, None], axis=1)
