"""Views of a pool: spaces of a few dimensions in which near means alike."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from nbwlabel.data.samples import Samples
from nbwlabel.similarity.angles import Angle, Describe, Rows, Source
from nbwlabel.similarity.chunks import map_chunks
from nbwlabel.similarity.neighbours import average, links, smoothed
from nbwlabel.similarity.projection import Projection, typical_distance

Floats = NDArray[np.float32]

FITTED_SAMPLES = 2048
LANDMARKS = 8192
_CHUNK_SAMPLES = 512
_CHUNK_BYTES = 4 << 20


@dataclass(frozen=True, repr=False)
class Views:
    """Where samples lie."""

    joint: Floats
    """Every angle on the data, side by side."""
    smooth: Floats
    """The same after averaging over neighbours, which draws each cluster together."""

    def spaces(self) -> list[Floats]:
        return [self.joint, self.smooth]


class Atlas:
    """The views of one pool, and the means to place other samples in them.

    Directions are fitted to a sample of the pool, and neighbours are sought among a few landmarks,
    so time and memory grow in proportion to the pool.
    """

    def __init__(self, data: Samples, source: Source) -> None:
        rng = np.random.default_rng(0)  # every session on this data shares the views
        rows, order = source.rows(data), rng.permutation(len(data))
        fitted, rest = order[:FITTED_SAMPLES], np.sort(order[FITTED_SAMPLES:])
        self._source = source
        self._locate, located = _fit(source.fit(rows[fitted], rng), rows, fitted, rng)
        joint = np.empty((len(data), located.shape[1]), np.float32)
        joint[fitted] = located
        _fill(joint, self._locate, rows, rest)
        self._landmarks = joint[order[:LANDMARKS]]
        graph = _each(
            partial(links, landmarks=self._landmarks), self._landmarks, np.arange(len(self._landmarks))
        )
        self._drawn = smoothed(self._landmarks, sparse.vstack(list(graph), "csr"))
        self._drawn /= typical_distance(self._drawn, rng)
        self.views = self._views(joint)

    def place(self, data: Samples) -> Views:
        """The views of other samples."""
        joint = np.empty((len(data), self._landmarks.shape[1]), np.float32)
        _fill(joint, self._locate, self._source.rows(data), np.arange(len(data)))
        return self._views(joint)

    def _views(self, joint: Floats) -> Views:
        smooth = np.empty_like(joint)
        _fill(smooth, partial(_follow, self._landmarks, self._drawn), joint, np.arange(len(joint)))
        return Views(joint, smooth)


def _fit(
    describe: Describe, rows: Rows, fitted: NDArray[np.intp], rng: np.random.Generator
) -> tuple[Callable[[Rows], Floats], Floats]:
    """The function from rows to their joint view, and that view of the fitted rows."""
    angles = [_stack(parts) for parts in zip(*_each(describe, rows, fitted), strict=True)]
    projections = [Projection.fit(a.table, rng, standardise=a.standardise, whiten=a.whiten) for a in angles]
    total = sum(angle.share for angle in angles)

    def join(angles: Sequence[Angle]) -> Floats:
        pairs = zip(projections, angles, strict=True)
        return np.hstack([project(angle.table) * (angle.share / total) ** 0.5 for project, angle in pairs])

    return lambda rows: join(describe(rows)), join(angles)


def _stack(parts: Sequence[Angle]) -> Angle:
    stack = sparse.vstack if sparse.issparse(parts[0].table) else np.vstack
    return parts[0]._replace(table=stack([part.table for part in parts]))


def _follow(landmarks: Floats, drawn: Floats, points: Floats) -> Floats:
    return average(links(points, landmarks), drawn)


def _each(function: Callable[[Rows], Any], rows: Rows, positions: NDArray[np.intp]) -> Iterator[Any]:
    size = int(np.clip(_CHUNK_BYTES // rows[:1].nbytes, 1, _CHUNK_SAMPLES))
    starts = range(0, len(positions), size)
    chunks = (rows[positions[start : start + size]] for start in starts)
    return map_chunks(function, chunks, description="Comparing samples", total=len(starts))


def _fill(out: Floats, function: Callable[[Rows], Floats], rows: Rows, positions: NDArray[np.intp]) -> None:
    done = 0
    for block in _each(function, rows, positions):
        out[positions[done : done + len(block)]] = block
        done += len(block)
