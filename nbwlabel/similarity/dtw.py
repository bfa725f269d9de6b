"""Dynamic time warping as dtaidistance defines it: the root of the least sum of squared differences."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import product
from math import ceil, isqrt, prod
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
MAX_CELLS = 2_500_000_000
"""The most cells times channels for one pair, which Ctrl-C has to wait for: 50,000 points with no band."""

_TOLERANCE = 5e-5  # The share of a distance that rounding its series to float32 may move it by.
_LONGEST_FLOAT32_SUM = 12_000  # The two lengths together. A longer sum can drift by more than the tolerance.
_LEAST_WORK, _MOST_WORK = 2**26, 2**33  # Cells times channels in a chunk: about 5 ms to a second.
_FEWEST_BLOCKS, _BLOCKS = 3, 64  # A job of fewer than three is over before joblib would have started.
_BLOCK_VALUES = 2**20
_STRIPS = 32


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
    from dtaidistance import dtw, dtw_ndim

    first, second = (data.bridged(np.array([k]))[0] / channel_scales(data) for k in (i, j))
    window = None if radius is None else radius + 1
    if len(data.channels) == 1:
        path = dtw.warping_path(first[:, 0], second[:, 0], window=window, use_c=True)
    else:
        path = dtw_ndim.warping_path(first, second, window=window, use_c=True)
    return [(int(s), int(t)) for s, t in path]


def channel_scales(data: TimeSeries) -> NDArray[np.float64]:
    """What each channel is divided by, so that no unit drowns the others: its spread over the whole pool."""
    if len(data.channels) == 1:
        return np.ones(1)

    def measure() -> NDArray[np.float64]:
        values = data.bridged(_some(len(data), int(data.lengths.max()) * len(data.channels))).astype(float)
        spreads = np.nanstd(values - values[0, 0], axis=(0, 1))  # Exactly 0 for a constant channel.
        return np.where(spreads > 0, spreads, 1)

    return data.memo("channel scales", measure)


@dataclass(frozen=True, repr=False)
class _Scaling:
    """Brings values to the middle of float32's range, where their squares neither overflow nor vanish."""

    scales: NDArray[np.float64]
    centre: NDArray[np.float64]
    gain: float

    @classmethod
    def suiting(cls, values: Floats, scales: ArrayLike) -> Self:
        scales = np.broadcast_to(np.asarray(scales, float), values.shape[2])
        some = values[_some(len(values), values[0].size)]
        # A centre that is itself a value keeps whole numbers whole, and so exact in float32.
        centre = np.sort(some[:, 0], axis=0)[len(some) // 2].astype(float)
        _, exponent = np.frexp(np.nanmax(np.abs(some - centre) / scales))
        return cls(scales, centre, 2.0 ** (20 - max(int(exponent), -900)))

    def coarse(self, values: Floats) -> tuple[NDArray[np.float32], NDArray[np.float64]]:
        """The values in float32, and for each series the most that any of them is off by."""
        coarse, rounding = np.empty(values.shape, np.float32), np.empty(len(values))
        step = ceil(_BLOCK_VALUES / prod(values.shape[1:]))
        for start in range(0, len(values), step):
            part = slice(start, start + step)
            exact = (values[part] - self.centre) / self.scales * self.gain
            coarse[part] = np.where(np.abs(exact) > 2.0**-35, exact.clip(-(2.0**48), 2.0**48), 0)
            rounding[part] = np.nanmax(np.abs(coarse[part] - exact), axis=(1, 2))
        return coarse, rounding

    def exact(self, values: Floats) -> NDArray[np.float64]:
        return np.ascontiguousarray(values / self.scales)


@dataclass(frozen=True, repr=False)
class DtwPool:
    """Series made ready for the kernel.

    The kernel works on a coarse copy in float32. The few pairs that are too close for that are done again
    in float64, pair by pair, so a distance never depends on which others were computed with it.
    """

    values: Floats
    lengths: Lengths
    radius: int | None
    scaling: _Scaling
    coarse: NDArray[np.float32]
    rounding: NDArray[np.float64]

    @classmethod
    def of(
        cls,
        values: Floats,
        lengths: ArrayLike | None = None,
        *,
        radius: int | None = None,
        scales: ArrayLike = 1.0,
    ) -> Self:
        """Prepare series of shape (n, longest, channels), whose channels are to be divided by ``scales``."""
        radius = None if radius is None else check_count("radius", radius, least=0)
        return cls._scaled(values, lengths, radius, _Scaling.suiting(values, scales))

    def like(self, values: Floats, lengths: ArrayLike | None = None) -> Self:
        """Other series, prepared so that they can be compared with these."""
        if values.shape[2] != self.values.shape[2]:
            raise InputError(
                f"Series with {values.shape[2]} channels cannot be compared with series with "
                f"{self.values.shape[2]}. Give both the same channels, in the same order."
            )
        return self._scaled(values, lengths, self.radius, self.scaling)

    @classmethod
    def _scaled(cls, values: Floats, lengths: Any, radius: int | None, scaling: _Scaling) -> Self:
        lengths = np.full(len(values), values.shape[1]) if lengths is None else lengths
        return cls(values, np.array(lengths, np.intp), radius, scaling, *scaling.coarse(values))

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
        count = len(self)
        pairs = self._pairs_per_block(self, count**2 // 2)
        # Each strip of columns is filled down to its end of the diagonal, so narrow ones waste least.
        width = count if pairs > count**2 // 2 else min(isqrt(pairs), ceil(count / _STRIPS))
        order = np.argsort(self.lengths, kind="stable")
        blocks = [
            (rows, order[strip])
            for strip in _split(np.arange(count), _whole_tiles(width))
            for rows in _split(order[: strip[-1] + 1], pairs // len(strip))
        ]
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
        order = np.argsort(others.lengths[columns], kind="stable")
        places = list(
            product(_split(np.arange(len(rows)), height), _split(order, _whole_tiles(pairs // height)))
        )
        blocks = [(rows[down], columns[across]) for down, across in places]
        matrix = np.empty((len(rows), len(columns)))
        for place, block in zip(places, self._compute(blocks, others, description), strict=True):
            matrix[np.ix_(*place)] = block
        return matrix

    def _pairs_per_block(self, others: Self, pairs: int) -> int:
        """A share of the job that is worth sending to a worker, yet leaves Ctrl-C prompt."""
        work = self._work(others)
        least = _LEAST_WORK // work
        share = _FEWEST_BLOCKS * least if pairs < _FEWEST_BLOCKS * least else max(pairs // _BLOCKS, least)
        return max(min(share, _MOST_WORK // work, _BLOCK_VALUES), 1)

    def _work(self, others: Self) -> int:
        """The most cells times channels that one pair can take."""
        shortest = min(int(pool.lengths.min()) for pool in (self, others))
        height, width = sorted(int(pool.lengths.max()) for pool in (self, others))
        band = width if self.radius is None else min(width, 2 * self.radius + 1 + width - shortest)
        if (work := height * band * self.values.shape[2]) > MAX_CELLS:
            raise InputError(
                f"DTW of series of {height:,} and {width:,} points takes {work:,} steps a pair; the limit "
                f"is {MAX_CELLS:,}. Give a smaller radius=, or cut or downsample the series."
            )
        return work

    def _compute(
        self, blocks: list[tuple[Positions, Positions]], others: Self, description: str | None
    ) -> Iterator[NDArray[np.float64]]:
        pools = ((self.take(rows), others.take(columns)) for rows, columns in blocks)
        return map_chunks(_block, pools, description=description, total=len(blocks))


def _block(pools: tuple[DtwPool, DtwPool]) -> NDArray[np.float64]:
    a, b = pools
    steps = a.lengths[:, None] + b.lengths
    radius = int(steps.max()) if a.radius is None else min(a.radius, int(steps.max()))
    distances = np.sqrt(path_costs(a.coarse, a.lengths, b.coarse, b.lengths, radius), dtype=float)
    # By the triangle inequality along any path, rounding moves a distance by no more than this.
    doubt = np.sqrt(steps * a.values.shape[2]) * (a.rounding[:, None] + b.rounding)
    doubtful = (doubt > _TOLERANCE * distances) | (steps > _LONGEST_FLOAT32_SUM)
    distances /= a.scaling.gain
    for row in np.flatnonzero(doubtful.any(axis=1)):
        columns, query = np.flatnonzero(doubtful[row]), a.values[[row], : a.lengths[row]]
        if len(columns) == 1 and np.array_equal(query, b.values[columns, : b.lengths[columns[0]]]):
            continue  # A series and itself, which would take a whole tile to find 0 again.
        query, series = a.scaling.exact(query), a.scaling.exact(b.values[columns])
        costs = path_costs(query, a.lengths[[row]], series, b.lengths[columns], radius)
        distances[row, columns] = np.sqrt(costs[0])
    return distances


def _split(positions: Positions, size: int) -> list[Positions]:
    size = max(size, 1)
    return [positions[start : start + size] for start in range(0, len(positions), size)]


def _whole_tiles(columns: int) -> int:
    return ceil(columns / LANES) * LANES


def _as_series(values: Any) -> TimeSeries:
    return values if isinstance(values, TimeSeries) else TimeSeries(values)


def _some(count: int, size: int) -> slice:
    """All of so many series of that many values or, of a big pool, enough to measure it by."""
    return slice(None, None, ceil(count * size / (16 * _BLOCK_VALUES)))
