"""Views of a pool: spaces of a few dimensions in which near means alike."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import chain, pairwise
from typing import Any

import numpy as np
from scipy import sparse

from nbwlabel.data.alignment import Positions
from nbwlabel.data.samples import Samples
from nbwlabel.similarity.angles import Angle, Describe, Rows, Source
from nbwlabel.similarity.blas import one_blas_thread
from nbwlabel.similarity.chunks import map_chunks
from nbwlabel.similarity.landmarks import Landmarks
from nbwlabel.similarity.neighbours import Floats
from nbwlabel.similarity.projection import Projection

FITTED_SAMPLES = 2048
LANDMARKS = 8192
_CHUNK_SAMPLES = 256
_CHUNK_BYTES = 4 << 20

Step = Callable[[Rows], list[Floats]]
"""Turns some rows into arrays with a row for each."""


@dataclass(frozen=True, repr=False)
class Views:
    """Where samples lie. Each array has a row per sample."""

    joint: Floats
    """The main angles on the data, side by side."""
    spaces: Sequence[Floats]
    """Each angle; then each main angle, and last the joint view, with their clusters drawn together."""
    strangeness: Floats
    """How far a sample is from its neighbours in the pool. Nearly all of the pool itself are under 1."""


class Atlas:
    """The views of one pool, and the means to place other samples in them.

    Directions are fitted to a sample of the pool, and neighbours are sought among a fixed number of
    landmarks, so time and memory grow in proportion to the pool.
    """

    @one_blas_thread()
    def __init__(self, data: Samples, source: Source) -> None:
        rng = np.random.default_rng(0)  # every session on this data shares the views
        rows, order = source.rows(data), rng.permutation(len(data))
        self._source = source
        fitted = np.hstack(self._fit(rows, order[:FITTED_SAMPLES], rng))
        (table,) = _complete(self._locate, rows, order, [fitted])
        self._landmarks = Landmarks(table[order[:LANDMARKS]], self._columns, self._main, rng)
        self.views = self._views(table, _complete(self._landmarks, table, order, self._landmarks.own))

    @one_blas_thread()
    def place(self, data: Samples) -> Views:
        """The views of other samples."""
        rows, order = self._source.rows(data), np.arange(len(data))
        (table,) = _complete(self._locate, rows, order, self._locate(rows[:1]))
        return self._views(table, _complete(self._landmarks, table, order, self._landmarks(table[:1])))

    def _fit(self, rows: Rows, some: Positions, rng: np.random.Generator) -> list[Floats]:
        """Suit the angles and their directions to some rows, and return where those lie in each."""
        describe = self._source.fit(rows, some, rng)
        angles = [_stack(parts) for parts in zip(*_each(describe, rows, some), strict=True)]
        projections = [
            Projection.fit(a.table, rng, standardise=a.standardise, whiten=a.whiten, sphere=a.main)
            for a in angles
        ]
        parts = _project(projections, angles)
        self._locate: Step = partial(_locate, describe, projections)
        self._columns = [slice(*span) for span in pairwise(np.cumsum([0, *(p.shape[1] for p in parts)]))]
        self._main = sum(angle.main for angle in angles)
        return parts

    def _views(self, table: Floats, followed: Sequence[Floats]) -> Views:
        *smooth, strangeness = followed
        plain = [table[:, span] for span in self._columns]
        return Views(table[:, : self._columns[self._main - 1].stop], plain + smooth, strangeness)


def _locate(describe: Describe, projections: Sequence[Projection], rows: Rows) -> list[Floats]:
    return [np.hstack(_project(projections, describe(rows)))]


def _project(projections: Sequence[Projection], angles: Sequence[Angle]) -> list[Floats]:
    return [project(angle.table) for project, angle in zip(projections, angles, strict=True)]


def _stack(parts: Sequence[Angle]) -> Angle:
    stack = sparse.vstack if sparse.issparse(parts[0].table) else np.vstack
    return parts[0]._replace(table=stack([part.table for part in parts]))


def _complete(step: Step, rows: Rows, order: Positions, begun: list[Floats]) -> list[Floats]:
    """The step's outputs for all rows, given those for the first few in this order."""
    done = len(begun[0])
    order = np.concatenate([order[:done], np.sort(order[done:])])  # a memory map is best read in order
    outputs = [np.empty((len(rows), *block.shape[1:]), np.float32) for block in begun]
    for blocks in chain([begun], _each(step, rows, order[done:])):
        positions, order = np.split(order, [len(blocks[0])])
        for output, block in zip(outputs, blocks, strict=True):
            output[positions] = block
    return outputs


def _each(function: Callable[[Rows], Any], rows: Rows, positions: Positions) -> Iterator[Any]:
    size = int(np.clip(_CHUNK_BYTES * len(rows) // rows.nbytes, 1, _CHUNK_SAMPLES))
    starts = range(0, len(positions), size)
    chunks = (rows[positions[start : start + size]] for start in starts)
    return map_chunks(function, chunks, description="Comparing samples", total=len(starts))
