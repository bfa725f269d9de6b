"""Distances between rows of coordinates, and nearest neighbours."""

import numba
import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float32]

_CACHED_ROWS = 1024


def squared_distances(points: Floats, others: Floats) -> Floats:
    """From each point to each of the others."""
    # Two more columns make the product add the squared lengths, which saves two passes over it.
    left = np.column_stack([-2 * points, np.vecdot(points, points), np.ones(len(points), points.dtype)])
    right = np.column_stack([others, np.ones(len(others), others.dtype), np.vecdot(others, others)])
    squares = left @ right.T
    return np.maximum(squares, 0, out=squares)


def closest(points: Floats, rows: NDArray[np.intp], targets: Floats) -> NDArray[np.intp]:
    """For the points in these rows, the row of the nearest target."""
    halves = np.vecdot(targets, targets) / 2
    chunks = np.array_split(rows, len(rows) // _CACHED_ROWS + 1)
    return np.concatenate([(halves - points[chunk] @ targets.T).argmin(axis=1) for chunk in chunks])


def nearest(squares: Floats, count: int) -> tuple[NDArray[np.intp], Floats]:
    """The columns of the smallest values in each row, and those values, smallest first."""
    columns = np.zeros((len(squares), min(count, squares.shape[1])), np.intp)
    smallest = np.full(columns.shape, np.inf, np.float32)
    _keep_smallest(squares, columns, smallest)
    return columns, smallest


@numba.njit(cache=True, nogil=True)
def _keep_smallest(table: Floats, columns: NDArray[np.intp], smallest: Floats) -> None:
    for row in range(len(table)):
        worst = smallest[row, -1]
        for column in range(table.shape[1]):
            value = table[row, column]
            if value < worst:
                place = smallest.shape[1] - 1
                while place and value < smallest[row, place - 1]:
                    smallest[row, place] = smallest[row, place - 1]
                    columns[row, place] = columns[row, place - 1]
                    place -= 1
                smallest[row, place], columns[row, place] = value, column
                worst = smallest[row, -1]
