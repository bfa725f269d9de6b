"""A fixed number of samples that stand for the pool, and the graphs of their neighbours."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy import sparse

from nbwlabel.similarity.chunks import map_chunks
from nbwlabel.similarity.neighbours import Floats, nearest, squared_distances
from nbwlabel.similarity.projection import Projection

NEIGHBOURS = 10
SMOOTHING_STEPS = 5
_SMOOTH_DIMENSIONS = 64
_FITTED_LANDMARKS = 2048
_CHUNK_SAMPLES = 256
_USUAL_SHARE = 0.95


class _Links(NamedTuple):
    graphs: list[sparse.csr_array]
    """Weights on the nearest landmarks, in each main angle and then in all of them together."""
    gaps: Floats
    """The squared distance to a neighbour, with a column for each angle."""


class Landmarks:
    """Makes the smooth views, in which each cluster is drawn together while the gaps between them stay.

    The landmarks move, several times over, to the mean of their neighbours. Any sample then goes to the mean
    of where its nearest landmarks went.

    Parameters
    ----------
    table
        A row for each landmark.
    columns
        Where each angle stands in the table.
    main
        How many of the angles, from the first, are main ones.
    """

    def __init__(self, table: Floats, columns: Sequence[slice], main: int, rng: np.random.Generator) -> None:
        self._table, self._columns, self._main = table, columns, main
        self._heights = [span.stop - 1 for span in columns[:main]]
        self._usual_heights = np.median(table[:, self._heights], axis=0)
        chunks = np.split(table, range(_CHUNK_SAMPLES, len(table), _CHUNK_SAMPLES))
        graph_parts, gap_parts = zip(*map_chunks(self._links, chunks, description="Linking"), strict=True)
        links = _Links(
            [sparse.vstack(parts, "csr") for parts in zip(*graph_parts, strict=True)], np.vstack(gap_parts)
        )
        spans = [*columns[:main], slice(columns[main - 1].stop)]
        self._moved = [
            _smooth(table[:, span], graph, rng) for span, graph in zip(spans, links.graphs, strict=True)
        ]
        # Some gaps are never strange, however densely the pool fills an angle. A minor one is easily filled.
        allowance = np.where(np.arange(len(columns)) < main, 0.05, 1).astype(np.float32)
        self._usual_gaps = np.quantile(links.gaps, _USUAL_SHARE, axis=0) + allowance
        self.own = self._follow(links)
        """What a call gives for the landmarks themselves."""

    def __call__(self, table: Floats) -> list[Floats]:
        """The smooth views of these rows, then their strangeness."""
        return self._follow(self._links(table))

    def _links(self, table: Floats) -> _Links:
        squares = [squared_distances(table[:, span], self._table[:, span]) for span in self._columns]
        found = [nearest(each, NEIGHBOURS + 1) for each in squares]
        # To the second nearest, because a landmark's nearest is itself.
        gaps = np.column_stack([smallest[:, :2].max(axis=1) for _, smallest in found])
        # A main angle lies on a sphere, which hides how far out a sample is. Its last coordinate undoes that.
        gaps[:, : self._main] *= np.square(self._usual_heights / table[:, self._heights].clip(1e-6))
        for each in squares[1 : self._main]:
            squares[0] += each
        found = [*found[: self._main], nearest(squares[0], NEIGHBOURS + 1)]
        return _Links([self._graph(*each) for each in found], gaps)

    def _graph(self, columns: np.ndarray, squares: Floats) -> sparse.csr_array:
        weights = np.exp(-2 * squares / (squares[:, -1:] + 1e-4))
        starts = np.arange(0, columns.size + 1, columns.shape[1])
        return sparse.csr_array((weights.ravel(), columns.ravel(), starts), (len(columns), len(self._table)))

    def _follow(self, links: _Links) -> list[Floats]:
        smooth = [_average(graph, moved) for graph, moved in zip(links.graphs, self._moved, strict=True)]
        return [*smooth, (links.gaps / self._usual_gaps).max(axis=1)]


def _smooth(points: Floats, graph: sparse.csr_array, rng: np.random.Generator) -> Floats:
    graph = graph + graph.T
    # Hubs, which are near to everything, would pull all clusters together.
    graph = (graph * graph.sum(axis=0) ** -0.5).tocsr()
    for _ in range(SMOOTHING_STEPS):
        points = _average(graph, points)
    return Projection.fit(points[:_FITTED_LANDMARKS], rng, dimensions=_SMOOTH_DIMENSIONS)(points)


def _average(weights: sparse.csr_array, values: Floats) -> Floats:
    return weights @ values / weights.sum(axis=1)[:, None]
