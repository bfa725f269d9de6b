"""Views of a pool: spaces of a few dimensions in which near means alike."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from nbwlabel.data.samples import Samples
from nbwlabel.similarity.angles import Angle, Describe, Rows, Source
from nbwlabel.similarity.chunks import map_chunks
from nbwlabel.similarity.neighbours import NEIGHBOURS, average, links, nearest, smoothed, squared_distances
from nbwlabel.similarity.projection import Projection

Floats = NDArray[np.float32]
Positions = NDArray[np.intp]

FITTED_SAMPLES = 2048
LANDMARKS = 8192
_SMOOTH_DIMENSIONS = 64
_CHUNK_SAMPLES = 256
_CHUNK_BYTES = 4 << 20


@dataclass(frozen=True, repr=False)
class Views:
    """Where samples lie. Each array has a row per sample."""

    joint: Floats
    """The main angles on the data, side by side."""
    spaces: Sequence[Floats]
    """Each angle; then each main angle, and the joint view, with their clusters drawn together."""
    strangeness: Floats
    """How far a sample is from its neighbours in the pool. Of the pool itself, about 95% are under 1."""


class Atlas:
    """The views of one pool, and the means to place other samples in them.

    Directions are fitted to a sample of the pool, and neighbours are sought among a fixed number of
    landmarks, so time and memory grow in proportion to the pool.
    """

    def __init__(self, data: Samples, source: Source) -> None:
        rng = np.random.default_rng(0)  # every session on this data shares the views
        rows, order = source.rows(data), rng.permutation(len(data))
        fitted, rest = order[:FITTED_SAMPLES], np.sort(order[FITTED_SAMPLES:])
        describe = source.fit(rows[fitted], rng)
        angles = [_stack(parts) for parts in zip(*_each(describe, rows, fitted), strict=True)]
        projections = [
            Projection.fit(a.table, rng, standardise=a.standardise, whiten=a.whiten, sphere=a.main)
            for a in angles
        ]
        self._source, self._locate = source, partial(_locate, describe, projections)

        parts = [project(angle.table) for project, angle in zip(projections, angles, strict=True)]
        ends = np.cumsum([0, *(part.shape[1] for part in parts)])
        self._columns = [slice(*span) for span in pairwise(ends)]
        self._main = [columns for columns, angle in zip(self._columns, angles, strict=True) if angle.main]
        table = np.empty((len(data), ends[-1]), np.float32)
        table[fitted] = np.hstack(parts)
        _fill([table], self._locate, rows, rest)

        self._landmarks = Landmarks(table[order[:LANDMARKS]], self._columns, self._main, rng)
        self.views = self._views(table)

    def place(self, data: Samples) -> Views:
        """The views of other samples."""
        table = np.empty((len(data), self._columns[-1].stop), np.float32)
        _fill([table], self._locate, self._source.rows(data), np.arange(len(data)))
        return self._views(table)

    def _views(self, table: Floats) -> Views:
        outputs = [np.empty((len(table), *each.shape[1:]), np.float32) for each in self._landmarks(table[:1])]
        _fill(outputs, self._landmarks, table, np.arange(len(table)))
        *smooth, strangeness = outputs
        plain = [table[:, columns] for columns in self._columns]
        return Views(table[:, : self._main[-1].stop], plain + smooth, strangeness)


class Landmarks:
    """Samples that stand for the pool. Any sample follows its nearest landmarks into the smooth views."""

    def __init__(
        self, table: Floats, columns: Sequence[slice], main: Sequence[slice], rng: np.random.Generator
    ) -> None:
        self._table, self._columns, self._main = table, columns, main
        chunks = list(_each(self._neighbours, table, np.arange(len(table))))
        self._smooth = []
        for span, parts in zip(
            [*main, slice(main[-1].stop)], zip(*(c[0] for c in chunks), strict=True), strict=True
        ):
            drawn = smoothed(table[:, span], sparse.vstack(parts, "csr"))
            self._smooth.append(
                Projection.fit(drawn[:FITTED_SAMPLES], rng, dimensions=_SMOOTH_DIMENSIONS)(drawn)
            )
        self._usual_gaps = np.quantile(np.vstack([gaps for _, gaps in chunks]), 0.95, axis=0) + self._floors()

    def __call__(self, table: Floats) -> list[Floats]:
        """The smooth views of these rows, then their strangeness."""
        graphs, gaps = self._neighbours(table)
        smooth = [average(graph, drawn) for graph, drawn in zip(graphs, self._smooth, strict=True)]
        return [*smooth, (gaps / self._usual_gaps).max(axis=1)]

    def _floors(self) -> Floats:
        """Gaps that are never strange, however densely the pool fills a view."""
        return np.array([0.05 if columns in self._main else 1 for columns in self._columns], np.float32)

    def _neighbours(self, table: Floats) -> tuple[list[sparse.csr_array], Floats]:
        """Links in each main angle and in the joint view, and each angle's squared gap to a neighbour."""
        squares = [squared_distances(table[:, columns], self._table[:, columns]) for columns in self._columns]
        found = [nearest(each, NEIGHBOURS + 1) for each in squares]
        # The second nearest, because a landmark's nearest is itself.
        gaps = np.column_stack([smallest[:, :2].max(axis=1) for _, smallest in found])
        found = [*found[: len(self._main)], nearest(sum(squares[: len(self._main)]), NEIGHBOURS + 1)]
        return [links(*each, len(self._table)) for each in found], gaps


def _locate(describe: Describe, projections: Sequence[Projection], rows: Rows) -> list[Floats]:
    return [_project(projections, describe(rows))]


def _project(projections: Sequence[Projection], angles: Sequence[Angle]) -> Floats:
    return np.hstack([project(angle.table) for project, angle in zip(projections, angles, strict=True)])


def _stack(parts: Sequence[Angle]) -> Angle:
    stack = sparse.vstack if sparse.issparse(parts[0].table) else np.vstack
    return parts[0]._replace(table=stack([part.table for part in parts]))


def _each(function: Callable[[Rows], Any], rows: Rows, positions: Positions) -> Iterator[Any]:
    size = int(np.clip(_CHUNK_BYTES // rows[:1].nbytes, 1, _CHUNK_SAMPLES))
    starts = range(0, len(positions), size)
    chunks = (rows[positions[start : start + size]] for start in starts)
    return map_chunks(function, chunks, description="Comparing samples", total=len(starts))


def _fill(
    outputs: Sequence[Floats], function: Callable[[Rows], list[Floats]], rows: Rows, positions: Positions
) -> None:
    """Write what ``function`` makes of these rows into the same rows of the outputs."""
    done = 0
    for blocks in _each(function, rows, positions):
        for output, block in zip(outputs, blocks, strict=True):
            output[positions[done : done + len(block)]] = block
        done += len(blocks[0])
