"""Dynamic time warping as dtaidistance defines it: the root of the least sum of squared differences."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import product, starmap
from math import ceil, isqrt
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from nbwlabel.data.alignment import Positions
from nbwlabel.data.series import TimeSeries
from nbwlabel.errors import InputError, check_count
from nbwlabel.similarity.chunks import map_chunks
from nbwlabel.similarity.dtw_kernel import Floats, Lengths, path_costs
from nbwlabel.similarity.lanes import LANES

MAX_PAIRS = 2_500_000_000
"""The most distances that `dtw_matrix` returns: 50,000 by 50,000, or 20 GB."""

_TOLERANCE = 5e-5  # The share of a distance that rounding its series to float32 may move it by.
_LONGEST_FLOAT32_SUM = 12_000  # The two lengths together. A longer sum can drift by more than the tolerance.
_LEAST_WORK, _MOST_WORK = 2**28, 2**33  # Cells times channels in a chunk: about 0.02 to 1 second.
_BLOCKS = 64
_BLOCK_VALUES = 2**20


def dtw_matrix(a: Any, b: Any = None, *, radius: int | None = None) -> NDArray[np.float64]:
    """The DTW distance between every series of ``a`` and every series of ``b``.

    Values are compared as they are, with no scaling. One path serves all channels, and gaps are bridged.

    Parameters
    ----------
    a, b : TimeSeries, or anything that it takes
        Without ``b``, the series of ``a`` are compared with one another.
    radius : int, optional
        Keep the path within this many points of the diagonal (dtaidistance's ``window`` minus one).
        The band widens by the difference in length. By default there is none.

    Returns
    -------
    ndarray of shape (len(a), len(b))

    Examples
    --------
    >>> dtw_matrix([[0, 0, 3], [0, 3, 3], [0, 7]]).round(2)
    array([[0.  , 0.  , 4.  ],
           [0.  , 0.  , 5.  ],
           [4.  , 5.  , 0.  ]])
    """
    first = _as_series(a)
    second = first if b is None else _as_series(b)
    if len(first) * len(second) > MAX_PAIRS:
        raise InputError(
            f"A matrix of {len(first):,} by {len(second):,} is past the limit of {MAX_PAIRS:,} distances. "
            "Compute it in parts, as dtw_matrix(part, whole)."
        )
    pool = DtwPool.of(first.bridged(), first.lengths, radius=radius)
    others = None if b is None else pool.like(second.bridged(), second.lengths)
    return pool.distances(others, description="DTW")


def warping_path(data: TimeSeries, i: int, j: int, *, radius: int | None = None) -> list[tuple[int, int]]:
    """The points of series ``i`` and ``j`` that DTW matches, with channels scaled as for `Memories`."""
    from dtaidistance import dtw_ndim

    pair = data.take([i, j])
    values = pair.bridged() / channel_scales(data)
    first, second = (np.array(series[:n], float) for series, n in zip(values, pair.lengths, strict=True))
    window = None if radius is None else radius + 1
    return [(int(s), int(t)) for s, t in dtw_ndim.warping_path(first, second, window=window, use_c=True)]


def channel_scales(data: TimeSeries) -> NDArray[np.float64]:
    """What each channel is divided by, so that no unit drowns the others: its spread over the whole pool."""
    if len(data.channels) == 1:
        return np.ones(1)

    def measure() -> NDArray[np.float64]:
        values = _some(data.bridged()).astype(float)
        spreads = np.nanstd(values - values[0, 0], axis=(0, 1))  # Exactly 0 for a constant channel.
        return np.where(spreads > 0, spreads, 1)

    return data.memo("channel scales", measure)


@dataclass(frozen=True, repr=False)
class DtwPool:
    """Series made ready for the kernel.

    The kernel works in float32, on values that are centred and scaled to suit it. The few pairs for which
    that is too coarse are done again in float64, so a distance depends on its pair and on nothing else.
    """

    values: Floats
    """As given: (n, longest, channels)."""
    lengths: Lengths
    scales: NDArray[np.float64]
    """What each channel is divided by."""
    radius: int | None
    centre: NDArray[np.float64]
    gain: float
    coarse: NDArray[np.float32]
    """``(values - centre) / scales * gain``."""
    rounding: NDArray[np.float64]
    """The most that any value of each coarse series is off by."""

    @classmethod
    def of(
        cls,
        values: Floats,
        lengths: ArrayLike | None = None,
        *,
        radius: int | None = None,
        scales: ArrayLike = 1.0,
    ) -> Self:
        """Prepare series of shape (n, longest, channels), finite up to their ``lengths`` and then NaN."""
        radius = None if radius is None else check_count("radius", radius, least=0)
        scales = np.broadcast_to(np.asarray(scales, float), values.shape[2])
        some = _some(values)
        # A centre that is itself a value keeps whole numbers whole, and so exact in float32.
        centre = np.sort(some[:, 0], axis=0)[len(some) // 2].astype(float)
        # Mid-range for float32, whose squares then neither overflow nor vanish.
        gain = 2.0 ** (20 - max(np.frexp(np.nanmax(np.abs(some - centre) / scales))[1], -900))
        empty = np.empty(0, np.intp)
        return cls(empty, empty, scales, radius, centre, gain, empty, empty).like(values, lengths)  # type: ignore[arg-type]

    def like(self, values: Floats, lengths: ArrayLike | None = None) -> Self:
        """Other series, prepared so that they can be compared with these."""
        count, longest, channels = values.shape
        if channels != len(self.scales):
            raise InputError(
                f"Series with {channels} channels cannot be compared with series with {len(self.scales)}. "
                "Give both the same channels, in the same order."
            )
        coarse, rounding = np.empty(values.shape, np.float32), np.empty(count)
        step = ceil(_BLOCK_VALUES / (longest * channels))
        for start in range(0, count, step):
            part = slice(start, start + step)
            exact = (values[part] - self.centre) / self.scales * self.gain
            coarse[part] = np.where(np.abs(exact) > 2.0**-35, exact.clip(-(2.0**48), 2.0**48), 0)
            rounding[part] = np.nanmax(np.abs(coarse[part] - exact), axis=(1, 2))
        lengths = np.full(count, longest) if lengths is None else np.asarray(lengths)
        return replace(self, values=values, lengths=lengths.astype(np.intp), coarse=coarse, rounding=rounding)

    def __len__(self) -> int:
        return len(self.lengths)

    def take(self, positions: Positions) -> Self:
        """The series at these positions."""
        lengths = self.lengths[positions]
        part = positions, slice(lengths.max(initial=1))
        return replace(
            self,
            values=self.values[part],
            lengths=lengths,
            coarse=np.ascontiguousarray(self.coarse[part]),
            rounding=self.rounding[positions],
        )

    def distances(self, others: Self | None = None, *, description: str | None = None) -> NDArray[np.float64]:
        """From each of these series to each of ``others``, or to one another. Put the smaller pool first."""
        if others is not None:
            return self.between(np.arange(len(self)), others, np.arange(len(others)), description=description)
        groups = self._groups(np.arange(len(self)), isqrt(self._pairs_per_block(self, len(self) ** 2 // 2)))
        blocks = [(rows, columns) for k, rows in enumerate(groups) for columns in groups[k:]]
        matrix = np.empty((len(self), len(self)))
        for (rows, columns), block in zip(blocks, self._compute(blocks, self, description), strict=True):
            matrix[np.ix_(rows, columns)] = block
            matrix[np.ix_(columns, rows)] = block.T
        return matrix

    def between(
        self, rows: Positions, others: Self, columns: Positions, *, description: str | None = None
    ) -> NDArray[np.float64]:
        """From these series at ``rows`` to those of ``others`` at ``columns``."""
        if len(columns) < min(len(rows), 4 * LANES):  # Only columns fill the lanes.
            return others.between(columns, self, rows, description=description).T
        pairs = self._pairs_per_block(others, len(rows) * len(columns))
        height = max(min(len(rows), isqrt(pairs), pairs // LANES), 1)
        row_groups = [np.arange(len(rows))[start : start + height] for start in range(0, len(rows), height)]
        places = list(product(row_groups, others._groups(columns, pairs // height)))
        blocks = [(rows[down], columns[across]) for down, across in places]
        matrix = np.empty((len(rows), len(columns)))
        for place, block in zip(places, self._compute(blocks, others, description), strict=True):
            matrix[np.ix_(*place)] = block
        return matrix

    def _pairs_per_block(self, others: Self, pairs: int) -> int:
        """A share of the job that is worth sending to a worker, yet leaves Ctrl-C prompt."""
        height, (_, width, channels) = self.coarse.shape[1], others.coarse.shape
        band = width if self.radius is None else min(width, 2 * self.radius + width // 8 + 8)
        work = height * band * channels
        share = min(max(pairs // _BLOCKS, _LEAST_WORK // work), _MOST_WORK // work, _BLOCK_VALUES)
        return max(share, 1)

    def _groups(self, positions: Positions, size: int) -> list[Positions]:
        """Indices into ``positions``, in groups of whole tiles of about equal length."""
        order = np.argsort(self.lengths[positions], kind="stable")
        size = ceil(size / LANES) * LANES
        return [order[start : start + size] for start in range(0, len(order), size)]

    def _compute(
        self, blocks: list[tuple[Positions, Positions]], others: Self, description: str | None
    ) -> Iterator[NDArray[np.float64]]:
        def pools(rows: Positions, columns: Positions) -> tuple[DtwPool, DtwPool]:
            first = self.take(rows)
            return first, first if others is self and columns is rows else others.take(columns)

        return map_chunks(_block, starmap(pools, blocks), description=description, total=len(blocks))


def _block(pools: tuple[DtwPool, DtwPool]) -> NDArray[np.float64]:
    a, b = pools
    steps = a.lengths[:, None] + b.lengths
    radius = int(steps.max()) if a.radius is None else min(a.radius, int(steps.max()))
    costs = path_costs(a.coarse, a.lengths, b.coarse, b.lengths, radius, a is b)
    distances = np.sqrt(np.maximum(costs, costs.T) if a is b else costs, dtype=float)
    # By the triangle inequality along any path, rounding moves a distance by no more than this.
    doubt = np.sqrt(steps * len(a.scales)) * (a.rounding[:, None] + b.rounding)
    doubtful = (doubt > _TOLERANCE * distances) | (steps > _LONGEST_FLOAT32_SUM)
    if a is b:
        np.fill_diagonal(doubtful, False)
    distances /= a.gain
    for row in np.flatnonzero(doubtful.any(axis=1)):
        columns = np.flatnonzero(doubtful[row])
        query, series = map(np.ascontiguousarray, (a.values[[row]] / a.scales, b.values[columns] / a.scales))
        costs = path_costs(query, a.lengths[[row]], series, b.lengths[columns], radius, False)
        distances[row, columns] = np.sqrt(costs[0])
    return distances


def _as_series(values: Any) -> TimeSeries:
    return values if isinstance(values, TimeSeries) else TimeSeries(values)


def _some(values: Floats) -> Floats:
    """All the series, or of a big pool enough to measure it by, evenly spaced."""
    return values[:: ceil(values.size / (16 * _BLOCK_VALUES))]
