"""A wide table reduced to its principal directions, on a common scale."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from scipy import sparse

from nbwlabel.similarity.neighbours import Floats

DIMENSIONS = 128
_SPARE_DIMENSIONS = 16
_POWER_STEPS = 2


@dataclass(frozen=True, repr=False)
class Projection:
    """Coordinates in which the median distance between two samples is 1.

    After the principal directions comes the length of what they miss. Without it, a sample unlike anything in
    the table would land near the centre and look ordinary. On a sphere, one more coordinate follows, which
    shrinks in proportion as the sample lies farther out.
    """

    mean: Floats | None
    scale: Floats
    axes: Floats
    weights: Floats
    height: float | None = None
    unit: float = 1

    @classmethod
    def fit(
        cls,
        table: Any,
        rng: np.random.Generator,
        *,
        standardise: bool = False,
        whiten: float = 0,
        sphere: bool = False,
        dimensions: int = DIMENSIONS,
    ) -> Self:
        """Find the directions of a dense or sparse table. `Angle` explains ``standardise`` and ``whiten``."""
        mean = None if sparse.issparse(table) else table.mean(axis=0, dtype=float).astype(np.float32)
        scale = np.ones(table.shape[1], np.float32)
        if standardise:
            spread = table.std(axis=0, dtype=float)
            scale /= np.maximum(spread, 0.05 * spread.mean() or 1)
        axes, strengths = _directions(_centred(table, mean, scale), dimensions, rng)
        weights = (strengths**2 + (1e-4 * strengths[0] ** 2 or 1)) ** (-whiten / 2)
        draft = cls(mean, scale, axes, np.append(weights, np.median(weights)) / weights[0])
        points = draft(table)
        height = _height(points[:, :-1]) if sphere else None
        return replace(draft, height=height, unit=_typical_distance(_on_sphere(points, height), rng))

    def __call__(self, table: Any) -> Floats:
        table = _centred(table, self.mean, self.scale)
        found = table @ self.axes
        # The factor keeps rounding errors from showing under the root.
        missed = 0.99999 * (table * table).sum(axis=1) - np.square(found).sum(axis=1)
        points = np.column_stack([found, np.sqrt(missed.clip(0))]) * self.weights
        return _on_sphere(points, self.height) / self.unit


def _centred(table: Any, mean: Floats | None, scale: Floats) -> Any:
    # A sparse table would turn dense. Its first direction takes up the mean instead.
    return table if mean is None else (table - mean) * scale


def _directions(table: Any, count: int, rng: np.random.Generator) -> tuple[Floats, Floats]:
    """The leading right singular vectors, as columns, and their singular values, by randomised SVD."""
    axes = rng.standard_normal((table.shape[1], min(count + _SPARE_DIMENSIONS, *table.shape)), np.float32)
    for _ in range(_POWER_STEPS + 1):
        axes = table.T @ np.linalg.qr(table @ axes)[0]
    axes, strengths, _ = np.linalg.svd(axes, full_matrices=False)
    return np.ascontiguousarray(axes[:, :count]), strengths[:count]


def _height(points: Floats) -> float:
    """The more dimensions the points fill, the less their distance from the centre says."""
    variances = points.var(axis=0, dtype=float)
    return float(2 * np.sqrt(np.sum(variances**2) / variances.sum())) if variances.any() else 1.0


def _on_sphere(points: Floats, height: float | None) -> Floats:
    """The direction of each point, seen from that far above their centre. Outliers come within reach."""
    if height is None:
        return points
    lifted = np.column_stack([points, np.full(len(points), height, np.float32)])
    return lifted / np.linalg.norm(lifted, axis=1, keepdims=True)


def _typical_distance(points: Floats, rng: np.random.Generator) -> float:
    """The median distance between points that differ, or 1 if none do."""
    first, second = points[rng.integers(len(points), size=(2, 4096))]
    distances = np.linalg.norm(first - second, axis=1)
    # A smaller unit would make coordinates too large to subtract in float32.
    apart = distances[distances > 1e-2 * np.linalg.norm(points, axis=1).max()]
    return float(np.median(apart)) if len(apart) else 1.0
