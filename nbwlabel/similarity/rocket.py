"""How often small patterns occur in a series, after MiniRocket (Dempster, Schmidt and Webb, 2021)."""

from dataclasses import dataclass
from itertools import combinations, product
from typing import Self

import numba
import numpy as np
from numpy.typing import NDArray

from nbwlabel.similarity.neighbours import Floats

Integers = NDArray[np.intp]

TAPS = 9
_DILATIONS = 12
_THRESHOLDS = 3
_GOLDEN = (5**0.5 - 1) / 2

# Each of the 84 ways to weigh three taps by 2 and the rest by -1. They sum to zero, so they ignore level.
_PATTERNS = np.array(
    [[2 if tap in high else -1 for tap in range(TAPS)] for high in combinations(range(TAPS), 3)], np.float32
)


@dataclass(frozen=True, repr=False)
class Rocket:
    """Filters, each with the spacing of its taps, the channel that it reads and three thresholds."""

    weights: Floats
    dilations: Integers
    channels: Integers
    thresholds: Floats

    @classmethod
    def fit(cls, values: Floats, lengths: Integers, rng: np.random.Generator) -> Self:
        """Suit the filters to these series, of shape (n, channels, longest)."""
        widest = max((np.median(lengths) - 1) / (TAPS - 1), 1)
        spacings = np.unique(np.geomspace(1, widest, _DILATIONS).astype(np.intp))
        repeats = range(min(values.shape[1], 4 + values.shape[1] // 128))  # enough to read every channel
        dilations, patterns, _ = np.transpose(list(product(spacings, range(len(_PATTERNS)), repeats))).copy()
        channels = np.arange(len(patterns)) % values.shape[1]
        shares = np.arange(1, len(patterns) * _THRESHOLDS + 1).reshape(-1, _THRESHOLDS) * _GOLDEN % 1
        thresholds = np.empty(shares.shape, np.float32)
        for k, row in enumerate(rng.integers(len(values), size=len(patterns))):
            response = _response(
                values[row, channels[k], : lengths[row]], _PATTERNS[patterns[k]], dilations[k]
            )
            thresholds[k] = np.sort(response)[(shares[k] * len(response)).astype(int)]
        # Flat stretches and coarse values give many equal responses. Rounding must not decide their side.
        thresholds += 1e-4 * (np.abs(thresholds) + np.abs(thresholds).mean() + 1e-2)
        return cls(_PATTERNS[patterns], dilations, channels, thresholds)

    def __call__(self, values: Floats, lengths: Integers) -> Floats:
        """For each series, the share of time for which each filter's response exceeds each threshold."""
        shares = np.empty((len(values), *self.thresholds.shape), np.float32)
        reach = int(self.dilations.max()) * (TAPS // 2)
        for series, length, out in zip(values, lengths, shares, strict=True):
            padded = series[:, np.arange(-reach, length + reach).clip(0, length - 1)]
            _count(
                np.ascontiguousarray(padded),
                reach,
                self.weights,
                self.dilations,
                self.channels,
                self.thresholds,
                out,
            )
        return shares.reshape(len(values), -1)


def _response(trace: Floats, weights: Floats, dilation: int) -> Floats:
    taps = np.arange(len(trace))[:, None] + dilation * (np.arange(TAPS) - TAPS // 2)
    return trace[taps.clip(0, len(trace) - 1)] @ weights


@numba.njit(cache=True, nogil=True, fastmath=True)
def _count(
    padded: Floats,
    reach: int,
    weights: Floats,
    dilations: Integers,
    channels: Integers,
    thresholds: Floats,
    out: Floats,
) -> None:
    length = padded.shape[1] - 2 * reach
    for k in range(len(weights)):
        trace = padded[channels[k], reach - dilations[k] * (TAPS // 2) :]
        step = np.uint64(dilations[k])  # unsigned indices need no check for wrapping, so the loop vectorises
        first = second = third = np.float32(0)
        for t in range(length):
            response = np.float32(0)
            for tap in range(TAPS):
                response += weights[k, tap] * trace[np.uint64(t) + np.uint64(tap) * step]
            first += np.float32(response > thresholds[k, 0])
            second += np.float32(response > thresholds[k, 1])
            third += np.float32(response > thresholds[k, 2])
        out[k, 0], out[k, 1], out[k, 2] = first / length, second / length, third / length
