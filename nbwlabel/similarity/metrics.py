"""The ways to measure how far a sample is from a memory.

Each distance depends on its two samples alone, to the last bit. Otherwise ties would fall one way or the
other with what happened to be cached.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from math import isfinite
from numbers import Real
from typing import Any, ClassVar, Protocol

import numpy as np
from numba import njit
from numpy.typing import NDArray

from nbwlabel.data.alignment import Positions
from nbwlabel.data.images import Images
from nbwlabel.data.samples import Samples
from nbwlabel.data.series import TimeSeries
from nbwlabel.errors import InputError
from nbwlabel.similarity.chunks import map_chunks
from nbwlabel.similarity.dtw import DtwPool, channel_scales
from nbwlabel.similarity.embedding import embed
from nbwlabel.similarity.encoders import Clip, class_probabilities

Distances = NDArray[np.float64]

MAX_PIXEL_VALUES = 2**30
ROUNDING = 1e-6
"""How far below zero a user's own distance may be, as one minus a cosine often is."""

_BLOCK_WORK = 2**27  # Differences in a chunk.
_BLOCK_VALUES = 2**22


class Metric(Protocol):
    """A distance from samples to memories."""

    symmetric: ClassVar[bool]

    def points(self, data: Any, pool: Any) -> Any:
        """The samples of ``data``, in the form that is compared with those of ``pool``."""

    def between(self, pool: Any, memories: Positions, points: Any, samples: Positions) -> Distances:
        """A row for each of the pool's points at ``memories``, and a column for each of ``samples``."""


@dataclass(frozen=True)
class Dtw:
    """Dynamic time warping on raw values. Several channels get one scale each for the whole pool."""

    symmetric: ClassVar[bool] = True

    radius: int | None = None

    def points(self, data: TimeSeries, pool: TimeSeries) -> DtwPool:
        def prepare() -> DtwPool:
            return DtwPool.of(pool.bridged(), pool.lengths, radius=self.radius, scales=channel_scales(pool))

        prepared = pool.memo(self, prepare)
        return prepared if data is pool else prepared.like(data.bridged(), data.lengths)

    def between(self, pool: DtwPool, memories: Positions, points: DtwPool, samples: Positions) -> Distances:
        return pool.between(memories, points, samples)


@dataclass(frozen=True)
class Euclidean:
    """Between the user's features if the pool has them, or else between raw values."""

    symmetric: ClassVar[bool] = True

    def points(self, data: Samples, pool: Samples) -> NDArray[Any]:
        if pool.features is None:
            return _raw_values(data, pool)
        if data.features is None or data.features.shape[1] != pool.features.shape[1]:
            raise InputError(
                f"The new data needs features= of {pool.features.shape[1]} columns, as the pool has."
            )
        return data.features

    def between(self, pool: Any, memories: Positions, points: Any, samples: Positions) -> Distances:
        targets = pool[memories].astype(float)
        step = max(min(_BLOCK_WORK // targets.size, _BLOCK_VALUES // pool.shape[1]), 1)
        starts = range(0, len(samples), step)
        chunks = ((targets, points[samples[start : start + step]]) for start in starts)
        return np.hstack(list(map_chunks(_euclidean_block, chunks, description=None, total=len(starts))))


@dataclass(frozen=True)
class ClipEuclidean(Euclidean):
    """Between CLIP's unit embeddings."""

    clip: Clip

    def points(self, data: Samples, pool: Samples) -> NDArray[Any]:
        return embed(data, [self.clip])[0]


@dataclass(frozen=True)
class ClipDivergence:
    """KL(sample || memory), in nats, between CLIP's probabilities of the prompts."""

    symmetric: ClassVar[bool] = False

    clip: Clip
    prompts: Sequence[str]

    def points(self, data: Samples, pool: Samples) -> NDArray[np.float64]:
        return np.log(class_probabilities(data, self.prompts, self.clip))

    def between(self, pool: Any, memories: Positions, points: Any, samples: Positions) -> Distances:
        logs = points[samples]
        probabilities = np.exp(logs)
        return np.array([(probabilities * (logs - memory)).sum(axis=1) for memory in pool[memories]]).clip(0)


@dataclass(frozen=True, eq=False)
class Function:
    """The user's ``function(sample, memory)``. It need not be thread-safe, so it runs in the caller's."""

    symmetric: ClassVar[bool] = False

    function: Callable[[Any, Any], Any]

    def points(self, data: Samples, pool: Samples) -> Samples:
        return data

    def between(self, pool: Samples, memories: Positions, points: Samples, samples: Positions) -> Distances:
        targets = [pool[memory] for memory in memories]
        loaded = (points[sample] for sample in samples)
        return np.array([[self._call(sample, memory) for memory in targets] for sample in loaded]).T

    def _call(self, sample: Any, memory: Any) -> float:
        distance = self.function(sample, memory)
        if getattr(distance, "shape", None) in ((), (1,)):
            distance = distance.item()
        if not isinstance(distance, Real) or not isfinite(distance) or distance < -ROUNDING:
            got = distance if isinstance(distance, Real) else f"a {type(distance).__name__}"
            raise InputError(
                f"The distance function returned {got}. It must return one finite number, 0 or more."
            )
        return max(float(distance), 0.0)


def _raw_values(data: Samples, pool: Samples) -> NDArray[Any]:
    """A row for each sample, all of which must have the shape of the pool's first."""
    if not isinstance(pool, TimeSeries | Images):
        raise InputError("Texts have no raw values to compare. Pass embeddings as Texts(..., features=).")
    shape = np.asarray(pool[0]).shape
    if isinstance(data, TimeSeries) and isinstance(pool, TimeSeries):
        if (data.lengths != shape[0]).any() or len(data.channels) != shape[1]:
            raise InputError(f"distance='euclidean' needs series that all have the shape {shape}. Use 'dtw'.")
        return (data.bridged() / channel_scales(pool)).reshape(len(data), -1)
    if len(data) * np.prod(shape) > MAX_PIXEL_VALUES:
        raise InputError(
            f"These images hold over {MAX_PIXEL_VALUES:,} values to compare. Use distance='clip'."
        )
    pixels = np.empty((len(data), *shape), np.uint8)
    for position, image in enumerate(map(np.asarray, data)):
        if image.shape != shape:
            raise InputError("distance='euclidean' needs images of one size. Use 'clip', or give features=.")
        pixels[position] = image
    return pixels.reshape(len(data), -1)


def _euclidean_block(pair: tuple[NDArray[Any], NDArray[Any]]) -> Distances:
    return _euclidean(*map(np.ascontiguousarray, pair))


@njit(nogil=True, cache=True, fastmath={"reassoc", "contract"})
def _euclidean(targets: NDArray[np.float64], points: NDArray[Any]) -> Distances:
    distances = np.empty((len(targets), len(points)))
    for j in range(len(points)):
        for i in range(len(targets)):
            total = 0.0
            for k in range(points.shape[1]):
                total += (targets[i, k] - points[j, k]) ** 2
            distances[i, j] = np.sqrt(total)
    return distances
