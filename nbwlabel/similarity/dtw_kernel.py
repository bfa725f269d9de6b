"""The compiled core of DTW, in which each SIMD lane fills the table of its own pair of series.

A query runs down the rows of the table and a tile of ``LANES`` series along its columns. The table is
never stored. Four rows, a strip, advance together through a panel of columns that fits in the cache,
and leave behind only their last row and one carried value each.
"""

from typing import Any

import numpy as np
from numba import njit
from numpy.typing import NDArray

from nbwlabel.similarity.lanes import LANES, add, add_squared_difference, load, spread, store, where_less

Floats = NDArray[np.floating]
Lengths = NDArray[np.intp]

_STRIP = 4
_PANEL_VALUES = 2048  # Columns times channels: up to 256 KB of a float32 tile, inside a level-2 cache.

# Counting references to arrays would cost more than the work.
_inlined = njit(forceinline=True, _nrt=False)  # type: ignore[call-overload]


@njit(nogil=True, cache=True)
def path_costs(queries: Floats, heights: Lengths, series: Floats, widths: Lengths, radius: int) -> Floats:
    """The least sum of squared differences along a warping path, for each query and each series.

    Both arrays are C-ordered (n, time, channels) of one dtype, and each series is read up to its length.
    A tile costs as much as its longest series, so ``series`` should be sorted by length.
    """
    count, longest, channels = series.shape
    costs = np.empty((len(queries), count), series.dtype)
    tile = np.zeros((longest * channels, LANES), series.dtype)
    row = np.empty((longest, LANES), series.dtype)
    carry = np.empty((queries.shape[1] + _STRIP, LANES), series.dtype)
    band = np.zeros((queries.shape[1] + longest + _STRIP, LANES), series.dtype)
    for first in range(0, count, LANES):
        tile_widths = widths[first : first + LANES]
        # What is left of earlier tiles lies past the end of each series, where it does no harm.
        for lane, width in enumerate(tile_widths):
            for channel in range(channels):
                for j in range(width):
                    tile[j * channels + channel, lane] = series[first + lane, j, channel]
        for q, height in enumerate(heights):
            if q == 0 or height != heights[q - 1]:
                _mark_band(height, tile_widths, radius, band)
            _fill(queries[q, :height], tile, tile_widths, radius, row, carry, band)
            for lane, width in enumerate(tile_widths):
                costs[q, first + lane] = row[width - 1, lane]
    return costs


@_inlined
def _fill(
    query: Floats, tile: Floats, widths: Lengths, radius: int, row: Floats, carry: Floats, band: Floats
) -> None:
    """Leave the last row of the table in ``row``."""
    height, channels = query.shape
    narrowest = widest = widths[0]
    for width in widths:
        narrowest, widest = min(narrowest, width), max(widest, width)
    # Some lane is inside its band between the outer diagonals, and every lane between the inner ones.
    outer_low, inner_high = _diagonals(height, narrowest, radius)
    inner_low, outer_high = _diagonals(height, widest, radius)

    top = -(-height % _STRIP)  # Rows above the table, which no path reaches, round it up to whole strips.
    infinity = spread(np.inf, tile)
    for j in range(widest):
        store(row, j, infinity)
    for i in range(top, height):
        store(carry, i + _STRIP, infinity if i else spread(0, tile))

    panel = max(_PANEL_VALUES // channels, 1)
    for left in range(0, widest, panel):
        for i in range(top, height, _STRIP):
            # The column before the band is closed, but passes on the cell above it.
            start, stop = max(left, i + outer_low - 1), min(left + panel, widest, i + _STRIP + outer_high)
            open_start = min(max(start, i + _STRIP - 1 + inner_low), stop)
            open_stop = min(max(open_start, i + inner_high + 1), stop)
            # Constant arguments give each case a loop of its own, with no test inside.
            if channels == 1:
                _advance(query, i, tile, start, open_start, row, carry, band, 1, True)
                _advance(query, i, tile, open_start, open_stop, row, carry, band, 1, False)
                _advance(query, i, tile, open_stop, stop, row, carry, band, 1, True)
            else:
                _advance(query, i, tile, start, open_start, row, carry, band, channels, True)
                _advance(query, i, tile, open_start, open_stop, row, carry, band, channels, False)
                _advance(query, i, tile, open_stop, stop, row, carry, band, channels, True)


@_inlined
def _mark_band(height: int, widths: Lengths, radius: int, band: Floats) -> None:
    """Set ``band[height + j - i]`` to 0 for the lanes in whose band that diagonal is, else to infinity."""
    for lane, width in enumerate(widths):
        band[0, lane], band[1, lane] = _diagonals(height, width, radius)
    low, high, closed = load(band, 0), load(band, 1), spread(np.inf, band)
    for k in range(len(band)):
        here = spread(k - height, band)
        store(band, k, where_less(here, low, closed, where_less(high, here, closed, spread(0, band))))


@_inlined
def _diagonals(height: int, width: int, radius: int) -> tuple[int, int]:
    """The least and greatest ``j - i`` in the band, which widens by the difference in length."""
    return min(width - height, 0) - radius, max(width - height, 0) + radius


@_inlined
def _advance(
    query: Floats,
    i: int,
    tile: Floats,
    start: int,
    stop: int,
    row: Floats,
    carry: Floats,
    band: Floats,
    channels: int,
    at_edge: bool,
) -> None:
    """Move the strip whose first row is ``i`` over these columns."""
    if start >= stop:
        return
    # Unsigned, so that indexing has no test for negatives.
    i0, i1, i2, i3 = np.uintp(max(i, 0)), np.uintp(max(i + 1, 0)), np.uintp(max(i + 2, 0)), np.uintp(i + 3)
    k = i + _STRIP
    carry0, carry1, carry2, carry3 = (
        load(carry, k),
        load(carry, k + 1),
        load(carry, k + 2),
        load(carry, k + 3),
    )
    for j in range(start, stop):
        cost0 = cost1 = cost2 = cost3 = spread(0, tile)
        for channel in range(channels):
            points = load(tile, j * channels + channel)
            cost0 = add_squared_difference(cost0, spread(query[i0, channel], tile), points)
            cost1 = add_squared_difference(cost1, spread(query[i1, channel], tile), points)
            cost2 = add_squared_difference(cost2, spread(query[i2, channel], tile), points)
            cost3 = add_squared_difference(cost3, spread(query[i3, channel], tile), points)
        diagonal = len(query) + j - i
        cell, carry0 = _step(load(row, j), carry0, cost0, diagonal, band, at_edge)
        cell, carry1 = _step(cell, carry1, cost1, diagonal - 1, band, at_edge)
        cell, carry2 = _step(cell, carry2, cost2, diagonal - 2, band, at_edge)
        cell, carry3 = _step(cell, carry3, cost3, diagonal - 3, band, at_edge)
        store(row, j, cell)
    store(carry, k, carry0)
    store(carry, k + 1, carry1)
    store(carry, k + 2, carry2)
    store(carry, k + 3, carry3)


@_inlined
def _step(above: Any, carried: Any, cost: Any, diagonal: int, band: Floats, at_edge: bool) -> tuple[Any, Any]:
    """One cell, and what its row carries on: the lesser of the next cell's left and diagonal neighbours."""
    cell = add(where_less(above, carried, above, carried), cost)
    if at_edge:
        floor = load(band, diagonal)
        cell = where_less(floor, cell, cell, floor)
    return cell, where_less(above, cell, above, cell)
