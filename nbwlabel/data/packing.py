"""How time series are stored: end to end in one array, with no Python object for each."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from os import PathLike
from typing import Any

import numpy as np
from numpy.typing import NDArray

from nbwlabel.data.alignment import Positions
from nbwlabel.data.samples import Unreadable, as_numbers, check_sample_count, frozen, unreadable_among
from nbwlabel.errors import InputError

MAX_VALUES = 1_000_000_000
"""Points times channels, in one series or in all that are padded, cut or laid on a time grid together."""

MAX_CHANNELS = 512
_CHUNK_VALUES = 1 << 20


@dataclass(frozen=True)
class Packed:
    """Series ``i`` is ``points[starts[i]:][:lengths[i]]``. A series with no value has length 0."""

    points: NDArray[Any]
    starts: Positions
    lengths: Positions
    gappy: NDArray[np.bool_]
    infinite: NDArray[np.bool_]
    unreadable: Mapping[int, str]

    def series(self, row: int) -> NDArray[Any]:
        start = self.starts[row]
        return self.points[start : start + self.lengths[row]]

    def padded(self, rows: Positions) -> NDArray[np.floating]:
        """The series in these rows as (n, longest, channels), padded with NaN, and not copied if possible."""
        starts, lengths = self.starts[rows], self.lengths[rows]
        longest, width = int(lengths.max()), self.points.shape[1]
        dtype = np.float32 if self.points.dtype == np.float32 else np.float64
        if (lengths == longest).all() and (np.diff(starts) == longest).all():
            block = self.points[starts[0] : starts[-1] + longest]
            return block.reshape(len(rows), longest, width).astype(dtype, copy=False)
        check_size(len(rows) * longest * width, "Padding every series to the longest")
        values = np.full((len(rows), longest, width), np.nan, dtype)
        for target, start, length in zip(values, starts.tolist(), lengths.tolist(), strict=True):
            target[:length] = self.points[start : start + length]
        return values

    def means(self, rows: Positions) -> NDArray[np.float64]:
        """Of each channel over these rows, and 0 for one that has no value."""
        sums, counts = np.zeros((2, self.points.shape[1]))
        for values in map(self.series, rows):
            sums += np.nansum(values, axis=0, dtype=float)
            counts += len(values) - np.isnan(values).sum(axis=0)
        return sums / np.maximum(counts, 1)


def pack(values: Any, *, trim: bool = True) -> Packed:
    """Store what ``TimeSeries`` takes. With ``trim``, trailing NaN is padding; without, it is a gap."""
    if isinstance(values, str | PathLike):
        raise InputError("TimeSeries takes values, not a path. Use nbwlabel.read(path) for a file or folder.")
    if getattr(values, "ndim", 1) > 1:
        check_sample_count(len(values))
        return _pack_block(as_numbers(values, "The series"), trim)
    if isinstance(values, Mapping | set) or not isinstance(values, Iterable):
        raise InputError(f"Expected an array, a list of arrays or a DataFrame, not {type(values).__name__}.")
    return _pack_list(list(values), trim)


def pack_points(points: NDArray[Any], lengths: Positions) -> Packed:
    """Adopt series that a reader has laid end to end. Every NaN is a gap."""
    _check_shape(lengths.max(), points.shape[1])
    points.flags.writeable = False
    return _survey(points, lengths, {}, trim=False)


def check_size(values: float, what: str, advice: str = "Cut long recordings into shorter windows.") -> None:
    if values > MAX_VALUES:
        raise InputError(f"{what} takes {values:,.0f} values; the limit is {MAX_VALUES:,}. {advice}")


def bridge(
    values: NDArray[np.floating], lengths: Positions, gappy: Positions, levels: Callable[[], NDArray[Any]]
) -> NDArray[np.floating]:
    """Fill the gaps in the ``gappy`` rows of padded values. ``levels`` gives what fills a whole channel."""
    values = values if values.flags.owndata else values.copy()  # a view is of the stored points
    for row in gappy:
        for channel, trace in enumerate(values[row, : lengths[row]].T):
            gaps = np.isnan(trace)
            if gaps.all():
                trace[:] = levels()[channel]
            elif gaps.any():
                trace[gaps] = np.interp(np.flatnonzero(gaps), np.flatnonzero(~gaps), trace[~gaps])
    return values


def _pack_block(block: NDArray[Any], trim: bool) -> Packed:
    if block.ndim > 3:
        raise InputError(f"Expected the shape (n, time) or (n, time, channels), not {block.shape}.")
    count, length, width = np.atleast_3d(block).shape
    _check_shape(length, width)
    if width > max(16, 4 * length):
        raise InputError(
            f"The shape {block.shape} means series of {length} points with {width} channels. Expected "
            "(n, time, channels); for (n, channels, time), pass values.transpose(0, 2, 1)."
        )
    points = frozen(block).reshape(count * length, width)
    points.flags.writeable = False
    return _survey(points, np.full(count, length), {}, trim)


def _pack_list(items: list[Any], trim: bool) -> Packed:
    check_sample_count(len(items))
    arrays = {
        row: _one_series(item, row) for row, item in enumerate(items) if not isinstance(item, Unreadable)
    }
    lengths = np.zeros(len(items), np.intp)
    first = next(iter(arrays), 0)
    for row, array in arrays.items():
        lengths[row] = len(array)
        if array.shape[1] != arrays[first].shape[1]:
            raise InputError(
                f"Row {row} has {array.shape[1]} channels, but row {first} has {arrays[first].shape[1]}. "
                "Give every series the shape (time, channels), with the same channels."
            )
    points = np.concatenate(list(arrays.values())) if arrays else np.empty((0, 1))
    points.flags.writeable = False
    return _survey(points, lengths, unreadable_among(items), trim)


def _one_series(item: Any, row: int) -> NDArray[Any]:
    array = as_numbers(item, f"The series in row {row}")
    if array.ndim not in (1, 2):
        raise InputError(
            f"Row {row} has the shape {array.shape}; expected (time,) or (time, channels). "
            "For a single recording, pass [values]."
        )
    array = array[:, None] if array.ndim == 1 else array
    _check_shape(*array.shape)
    return array


def _check_shape(length: int, width: int) -> None:
    if not 1 <= width <= MAX_CHANNELS:
        raise InputError(
            f"Got series of {length:,} points and {width:,} channels; expected 1 to {MAX_CHANNELS} channels. "
            "Time comes before channels: transpose the values if they are the other way round."
        )
    check_size(length * width, "One series")


def _survey(points: NDArray[Any], lengths: Positions, unreadable: Mapping[int, str], trim: bool) -> Packed:
    """Find padding, gaps and infinities, a chunk at a time so that a memory map is never held whole."""
    ends = np.cumsum(lengths)
    starts = ends - lengths
    last_value, first_gap = starts - 1, ends.copy()
    infinite = np.zeros(len(lengths), bool)
    step = _CHUNK_VALUES // points.shape[1]
    for begin in range(0, len(points), step):
        chunk = points[begin : begin + step]
        rows = slice(ends.searchsorted(begin, "right"), starts.searchsorted(begin + len(chunk)))
        if np.isfinite(chunk).all():
            last_value[rows] = np.minimum(ends[rows], begin + len(chunk)) - 1
            continue
        gaps = np.isnan(chunk)
        valued = np.append(-1, begin + np.flatnonzero(~gaps.all(axis=1)))
        holes = np.append(begin + np.flatnonzero(gaps.any(axis=1)), len(points))
        last_value[rows] = np.maximum(last_value[rows], valued[valued.searchsorted(ends[rows]) - 1])
        first_gap[rows] = np.minimum(first_gap[rows], holes[holes.searchsorted(starts[rows])])
        infinite[ends.searchsorted(begin + np.flatnonzero(np.isinf(chunk).any(axis=1)), "right")] = True
    filled = last_value + 1 - starts
    lengths = filled if trim else np.where(filled, lengths, 0)
    return Packed(points, starts, lengths, first_gap < starts + lengths, infinite, unreadable)
