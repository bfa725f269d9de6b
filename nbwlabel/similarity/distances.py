"""Distances from samples to memories: computed when first needed, and kept within a memory bound."""

import threading
from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from numba import njit

from nbwlabel.data.alignment import Positions
from nbwlabel.data.images import Images
from nbwlabel.data.samples import Samples, as_numbers
from nbwlabel.data.series import TimeSeries
from nbwlabel.errors import InputError
from nbwlabel.similarity.encoders import Clip
from nbwlabel.similarity.metrics import (
    ROUNDING,
    ClipDivergence,
    ClipEuclidean,
    Distances,
    Dtw,
    Euclidean,
    Function,
    Metric,
)

NAMES = {"dtw": TimeSeries, "clip": Images, "clip-kl": Images, "euclidean": Samples}
"""The built-in distances, and the data that each suits."""

CACHE_BYTES = 2**31
_USUAL_CACHE_BYTES, _USUAL_ROWS = 2**29, 1024  # Algorithm 1 comes back to about that many memories.
_BATCH_VALUES = 2**22


class Distance(ABC):
    """From each of ``len(distance)`` samples to any memory, which is a position in the pool."""

    @abstractmethod
    def __len__(self) -> int: ...

    @abstractmethod
    def between(self, memories: Positions, samples: Positions | None = None) -> Distances:
        """A new array with a row for each memory, and a column for each of ``samples`` or for all."""

    @abstractmethod
    def of(self, new_data: Samples) -> "Distance":
        """From new samples to the same memories."""

    def nearest(self, memories: Positions, samples: Positions | None = None) -> tuple[Positions, Distances]:
        """For each sample, the index in ``memories`` of the first that is nearest, and the distance to it."""
        step = max(_BATCH_VALUES // len(self if samples is None else samples), 1)
        index, least = _column_minima(self.between(memories[:step], samples))
        for start in range(step, len(memories), step):
            other_index, other = _column_minima(self.between(memories[start : start + step], samples))
            index, least = np.where(other < least, start + other_index, index), np.minimum(least, other)
        return index, least


@njit(nogil=True, cache=True)
def _column_minima(block: Distances) -> tuple[Positions, Distances]:
    """``argmin`` and ``min`` down the columns, which NumPy does slowly, by way of a transposed copy."""
    index, least = np.zeros(block.shape[1], np.intp), block[0].copy()
    for i in range(1, len(block)):
        for j in range(len(least)):
            index[j] = i if block[i, j] < least[j] else index[j]
            least[j] = min(least[j], block[i, j])
    return index, least


def choose_distance(
    data: Samples, distance: Any, *, radius: int | None, prompts: Sequence[str], clip: Clip
) -> Distance:
    """The `Distance` for a name, a function or a matrix. All who ask for it on this data share its cache."""
    if callable(distance):
        return data.memo(("distance", id(distance)), lambda: _Computed(Function(distance), data, data))
    if not isinstance(distance, str):
        return _Matrix(data, distance)
    if not isinstance(data, NAMES[distance]):
        raise InputError(
            f"distance={distance!r} is for {NAMES[distance].__name__}, not {type(data).__name__}. "
            "Leave distance out to get the one that suits them."
        )
    metrics: dict[str, Metric] = {
        "dtw": Dtw(radius),
        "clip": ClipEuclidean(clip),
        "clip-kl": ClipDivergence(clip, tuple(prompts)),
        "euclidean": Euclidean(),
    }
    return data.memo(("distance", metrics[distance]), lambda: _Computed(metrics[distance], data, data))


def default_distance(data: Samples) -> str:
    return next(name for name, kind in NAMES.items() if isinstance(data, kind))


class _Computed(Distance):
    def __init__(self, metric: Metric, pool: Samples, data: Samples, pool_points: Any = None) -> None:
        self._metric, self._pool, self._is_pool = metric, pool, data is pool
        self._points = metric.points(data, pool)
        self._pool_points = self._points if self._is_pool else pool_points
        self._count = len(data)
        self._rows = _RowCache(len(pool), len(data))

    def __len__(self) -> int:
        return self._count

    def of(self, new_data: Samples) -> Distance:
        return new_data.memo(self, lambda: _Computed(self._metric, self._pool, new_data, self._pool_points))

    def between(self, memories: Positions, samples: Positions | None = None) -> Distances:
        found = self._rows.read(memories, samples)
        if (unknown := np.isnan(found)).any():
            rows, columns = np.flatnonzero(unknown.any(axis=1)), np.flatnonzero(unknown.any(axis=0))
            memories, samples = memories[rows], columns if samples is None else samples[columns]
            found[rows[:, None], columns] = fresh = self._compute(memories, samples)
            self._rows.write(memories, samples, fresh)
        return found

    def _compute(self, memories: Positions, samples: Positions) -> Distances:
        """What the cache lacks: read the other way round if it can be, or else measured."""
        if self._is_pool and self._metric.symmetric:
            block = self._rows.read(samples, memories).T
        else:
            block = np.full((len(memories), len(samples)), np.nan)
        selves = (memories[:, None] == samples) & self._is_pool
        if (unknown := (np.isnan(block) & ~selves).any(axis=0)).any():
            block[:, unknown] = self._metric.between(
                self._pool_points, memories, self._points, samples[unknown]
            )
        block[selves] = 0
        if not np.isfinite(block).all():
            raise InputError(
                "Some distances overflow, as the values are too large. Divide them by a constant."
            )
        return block


class _RowCache:
    """A row of distances for each of the memories used most recently, with NaN for those not yet known."""

    def __init__(self, memories: int, samples: int) -> None:
        wanted = max(_USUAL_CACHE_BYTES // (8 * samples), _USUAL_ROWS)
        capacity = min(memories, wanted, max(CACHE_BYTES // (8 * samples), 1))
        # Slot 0 stands for every memory that has none. The others take up memory only once written.
        self._table = np.empty((1 + capacity, samples))
        self._table[0] = np.nan
        self._slot = np.zeros(memories, np.intp)
        self._holder = np.full(1 + capacity, -1)
        self._last_use = np.zeros(1 + capacity, np.int64)
        self._clock = 0
        self._lock = threading.Lock()

    def read(self, memories: Positions, samples: Positions | None) -> Distances:
        with self._lock:
            slots = self._use(memories)
            return self._table[slots] if samples is None else self._table[slots[:, None], samples]

    def write(self, memories: Positions, samples: Positions, distances: Distances) -> None:
        with self._lock:
            for memory, row in zip(memories, distances, strict=True):
                self._table[self._slot[memory] or self._make_room(memory), samples] = row

    def _use(self, memories: Any) -> Positions:
        self._clock += 1
        slots = self._slot[memories]
        self._last_use[slots] = self._clock
        return slots

    def _make_room(self, memory: int) -> int:
        slot = 1 + int(self._last_use[1:].argmin())
        if self._holder[slot] >= 0:
            self._slot[self._holder[slot]] = 0
        self._table[slot] = np.nan
        self._holder[slot], self._slot[memory] = memory, slot
        self._use(memory)
        return slot


class _Matrix(Distance):
    """The user's own distances, as ``matrix[sample, memory]``."""

    def __init__(self, data: Samples, matrix: Any) -> None:
        if isinstance(matrix, pd.DataFrame):
            if not (data.ids.isin(matrix.index).all() and data.ids.isin(matrix.columns).all()):
                raise InputError(
                    "A DataFrame of distances needs the data's ids as both its index and its columns. "
                    "If it is in the data's order, pass its .to_numpy()."
                )
            matrix = matrix.loc[data.ids, data.ids]
        self._matrix = matrix = as_numbers(matrix, "distance")
        if matrix.shape != (len(data), len(data)):
            raise InputError(
                f"The distance matrix has the shape {matrix.shape}; expected {(len(data), len(data))}, "
                "a row and a column for each sample. scipy's squareform expands a condensed one."
            )
        least, most = float(matrix.min()), float(matrix.max())
        if not (np.isfinite(most) and least >= -ROUNDING * most):
            raise InputError(
                f"The distances run from {least:g} to {most:g}. All must be finite, and 0 or more."
            )
        if matrix.diagonal().max() > np.sqrt(ROUNDING) * most:
            raise InputError(
                "The matrix's diagonal must be 0. If it holds similarities, turn them into distances."
            )

    def __len__(self) -> int:
        return len(self._matrix)

    def of(self, new_data: Samples) -> Distance:
        raise InputError(
            "A distance matrix says nothing of new samples. Use method='model', or another distance."
        )

    def between(self, memories: Positions, samples: Positions | None = None) -> Distances:
        samples = np.arange(len(self)) if samples is None else samples
        block = self._matrix[samples, memories[:, None]].astype(float).clip(0)
        block[memories[:, None] == samples] = 0
        return block
