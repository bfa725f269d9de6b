"""A wide table reduced to its principal directions, on a common scale."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float32]

DIMENSIONS = 128
_SPARE_DIMENSIONS = 16
_POWER_STEPS = 2


@dataclass(frozen=True, repr=False)
class Projection:
    """A linear map under which the median squared distance between two samples is 1."""

    axes: Floats
    offset: Floats

    @classmethod
    def fit(cls, table: Any, rng: np.random.Generator, *, standardise: bool, whiten: float) -> Self:
        """Find the directions by randomised SVD, which never makes a sparse table dense."""
        scale = np.ones(table.shape[1], np.float32)
        if standardise:
            spread = table.std(axis=0)
            scale /= np.maximum(spread, 0.05 * spread.mean() or 1)
            table = table * scale
        mean = np.asarray(table.mean(axis=0), np.float32).ravel()
        width = min(DIMENSIONS + _SPARE_DIMENSIONS, *table.shape)
        axes = rng.standard_normal((table.shape[1], width), np.float32)
        for _ in range(_POWER_STEPS + 1):
            basis = np.linalg.qr(table @ axes - mean @ axes)[0]
            axes = table.T @ basis - np.outer(mean, basis.sum(axis=0))
            axes /= np.abs(axes).max() or 1
        axes, strengths, _ = np.linalg.svd(axes, full_matrices=False)
        evening = (strengths**2 + (1e-4 * strengths[0] ** 2 or 1)) ** (-whiten / 2)
        axes = (axes * evening)[:, :DIMENSIONS]
        axes /= typical_distance(table @ axes, rng)
        return cls(axes * scale[:, None], mean @ axes)

    def __call__(self, table: Any) -> Floats:
        return table @ self.axes - self.offset


def typical_distance(points: Floats, rng: np.random.Generator) -> float:
    """The median distance between points that differ, or 1 if none do."""
    first, second = points[rng.integers(len(points), size=(2, 4096))]
    distances = np.linalg.norm(first - second, axis=1)
    apart = distances[distances > 1e-4 * np.linalg.norm(first, axis=1).mean()]
    return float(np.median(apart)) if len(apart) else 1.0
