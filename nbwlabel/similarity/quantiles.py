"""Which values a series takes in each stretch of time, after QUANT (Dempster, Schmidt and Webb, 2024)."""

import numpy as np

from nbwlabel.similarity.neighbours import Floats

_MOST_HALVINGS = 5
_MOST_QUANTILES = 48
_POINTS_PER_QUANTILE = 4
_SLOPE_SPAN = 5
_RANK_STEPS = 32


def interval_quantiles(values: Floats) -> Floats:
    """Quantiles of the values, slopes, bends and spectrum of series of shape (n, channels, time)."""
    edged = np.pad(values, [(0, 0), (0, 0), (_SLOPE_SPAN // 2, _SLOPE_SPAN - _SLOPE_SPAN // 2)], "edge")
    slopes = edged[..., _SLOPE_SPAN:] - edged[..., :-_SLOPE_SPAN]
    traces = [values, slopes, np.diff(values, 2), np.abs(np.fft.rfft(values))]
    # With many channels, each is described more coarsely.
    most = max(_MOST_QUANTILES * 4 // max(values.shape[1], 4), 2)
    halvings = min(_MOST_HALVINGS, int(np.log2(most)))
    parts = [
        _quantiles(_stretches(trace, halving), most >> halving)
        for trace in traces
        for halving in range(min(halvings + 1, trace.shape[-1].bit_length()))
    ]
    return np.hstack([part.reshape(len(values), -1) for part in parts])


def rank_steps(features: Floats) -> Floats:
    """Evenly spaced quantiles of each column, for `ranks`."""
    return np.sort(features, axis=0)[np.linspace(0, len(features) - 1, _RANK_STEPS).round().astype(int)]


def ranks(features: Floats, steps: Floats) -> Floats:
    """Where each value stands among its column's steps, which makes every unit and every tail alike."""
    count = np.zeros(features.shape, np.uint8)
    for step in steps:
        count += features > step
        count += features >= step
    return count.astype(np.float32)


def _stretches(trace: Floats, halving: int) -> Floats:
    """Stretches of a half, a quarter and so on of the trace, each overlapping half of the next."""
    length = trace.shape[-1]
    width = -(-length >> halving)
    starts = np.linspace(0, length - width, 2 ** (halving + 1) - 1).round().astype(int)
    return np.lib.stride_tricks.sliding_window_view(trace, width, axis=-1)[:, :, starts]


def _quantiles(stretches: Floats, most: int) -> Floats:
    width = stretches.shape[-1]
    count = min(-(-width // _POINTS_PER_QUANTILE), max(most, 2))
    places = np.linspace(0, width - 1, count).round().astype(int) if count > 1 else [width // 2]
    quantiles = np.sort(stretches)[..., places]
    # Every other one is taken about the stretch's mean, so that it tells spread and not level.
    quantiles[..., 1::2] -= stretches.mean(axis=-1, keepdims=True)
    return quantiles
