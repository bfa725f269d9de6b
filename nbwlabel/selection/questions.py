"""Which sample to ask about next: the one whose answer is expected to mend the most labels."""

from collections.abc import Iterator

import numba
import numpy as np
from numpy.typing import NDArray

from nbwlabel.labeling.model import NOISE, Model, Points
from nbwlabel.similarity.neighbours import Floats

SHORTLIST = 256
_REACH = 0.7
"""How far an answer is expected to move a margin, in amplitudes. More explores; less refines boundaries."""


def best_first(model: Model, points: Points, copies: Floats, allowed: NDArray[np.bool_]) -> Iterator[int]:
    """The allowed rows, best first, each chosen as if those before it had been answered.

    ``points`` come in random order, and each stands for that many identical ``copies``.
    """
    scores, variance, explained = model.posterior(points)
    margins = np.zeros(len(points), np.float32)  # with under two classes to tell apart, all are in doubt
    if model.seen.sum() > 1:
        second, best = np.sort(scores)[:, -2:].T
        margins = (best - second) / np.float32(_REACH * model.amplitude)
        margins[~model.seen[scores.argmax(axis=1)]] = 0  # the hints point to a class that has no answer yet
    doubt = np.exp(-0.5 * margins / np.sqrt(variance)) + 1e-12
    order = np.argsort(-doubt * np.sqrt(variance), kind="stable")
    size = min(SHORTLIST, len(order) // 2 + 1)  # never all, so that the first round varies with their order
    for start in range(0, len(order), size):
        rows = order[start : start + size]
        covariance = model.kernel(points[rows], points) - explained[rows] @ explained.T
        is_open = allowed[rows]
        while is_open.any():
            spread = np.sqrt(covariance[np.arange(len(rows)), rows].clip(0) + NOISE)
            gains = _expected_gains(covariance, spread, margins, copies) * doubt[rows]
            pick = np.where(is_open, gains, -1).argmax()
            yield int(rows[pick])
            is_open[pick] = False
            covariance -= np.outer(covariance[:, rows[pick]] / spread[pick] ** 2, covariance[pick])


@numba.njit(cache=True, nogil=True, fastmath=True, error_model="numpy")
def _expected_gains(covariance: Floats, spread: Floats, margins: Floats, copies: Floats) -> Floats:
    """For each candidate, how far its answer is expected to push samples across their class boundaries.

    The answer moves a sample's margin by a normal amount, of deviation ``move``. The mean overshoot is
    ``move * (pdf(z) - z * cdf(-z))`` at ``z = margin / move``, which ``move * (1 - z / 5) ** 8`` follows
    closely, up to a factor, in a loop that vectorises.
    """
    gains = np.empty(len(covariance), np.float32)
    for row in range(len(covariance)):
        total = np.float32(0)
        for column in range(covariance.shape[1]):
            move = abs(covariance[row, column]) / spread[row] + np.float32(1e-9)
            reach = max(np.float32(1) - np.float32(0.2) * margins[column] / move, np.float32(0.1))
            reach *= reach
            reach *= reach
            total += copies[column] * move * reach * reach
        gains[row] = total
    return gains
