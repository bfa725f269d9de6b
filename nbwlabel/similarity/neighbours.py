"""Nearest neighbours, and averaging over the graph that they form."""

import numba
import numpy as np
from numpy.typing import NDArray
from scipy import sparse

Floats = NDArray[np.float32]

NEIGHBOURS = 10
SMOOTHING_STEPS = 5


def squared_distances(points: Floats, others: Floats) -> Floats:
    """From each point to each of the others."""
    squares = points @ (-2 * others).T
    squares += np.square(points).sum(axis=1)[:, None]
    squares += np.square(others).sum(axis=1)
    return np.maximum(squares, 0, out=squares)


def nearest(squares: Floats, count: int) -> tuple[NDArray[np.intp], Floats]:
    """The columns of the smallest values in each row, and those values, smallest first."""
    columns = np.zeros((len(squares), min(count, squares.shape[1])), np.intp)
    smallest = np.full(columns.shape, np.inf, np.float32)
    _keep_smallest(squares, columns, smallest)
    return columns, smallest


def links(columns: NDArray[np.intp], squares: Floats, width: int) -> sparse.csr_array:
    """A row for each point, with weights on its `nearest` landmarks that fall with their distance."""
    weights = np.exp(-2 * squares / (squares[:, -1:] + 1e-4))
    starts = np.arange(0, columns.size + 1, columns.shape[1])
    return sparse.csr_array((weights.ravel(), columns.ravel(), starts), (len(columns), width))


def average(weights: sparse.csr_array, values: Floats) -> Floats:
    return weights @ values / weights.sum(axis=1)[:, None]


def smoothed(landmarks: Floats, graph: sparse.csr_array) -> Floats:
    """The landmarks after each has moved, several times over, to the mean of those linked with it.

    A cluster shrinks towards a point while the gaps between clusters stay.
    """
    graph = graph + graph.T
    # Hubs, which are near to everything, would pull all clusters together.
    graph = (graph * graph.sum(axis=0) ** -0.5).tocsr()
    for _ in range(SMOOTHING_STEPS):
        landmarks = average(graph, landmarks)
    return landmarks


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
