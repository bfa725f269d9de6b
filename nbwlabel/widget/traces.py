"""Series made ready to draw: one scale for the pool, and thinning that keeps spikes and gaps."""

import base64
import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from nbwlabel.data.series import TimeSeries

Floats = NDArray[np.float64]

_SCALE_SERIES = 2000
_SCALE_VALUES = 20_000_000
_MOST_FLATTENING = 6


def trace(
    data: TimeSeries, position: int, points: int, span: list[float] | None = None, channels: int | None = None
) -> dict[str, Any]:
    """One series, or a span of it, in at most ``points`` values for each of its first ``channels``.

    Value ``i`` belongs at point ``start + i * step``. Values are base64 float32, less the scale's ``low``.
    """
    whole = data[position][:, :channels]
    first, last = (0, len(whole)) if span is None else (max(int(span[0]), 0), math.ceil(span[1]) + 1)
    part = whole[first:last]
    width = 1 if len(part) <= points else math.ceil(2 * len(part) / points)
    values = part if width == 1 else envelope(part, width)
    low, high = shared_scale(data)
    least, most = np.fmin.reduce(whole), np.fmax.reduce(whole)
    return {
        "kind": "series",
        "length": len(whole),
        "rate": data.rate,
        "event": data.event(position),
        "start": first + (width - 1) / 4,
        "step": max(width / 2, 1),
        "channels": [
            {
                "name": data.channels[c],
                "unit": data.units[c],
                "low": float(low[c]),
                "high": float(high[c]),
                "least": None if np.isnan(least[c]) else float(least[c]),
                "most": None if np.isnan(most[c]) else float(most[c]),
                "values": base64.b64encode((values[:, c] - low[c]).astype("<f4").tobytes()).decode(),
                "gaps": (first + gaps(part[:, c], width)).tolist(),
            }
            for c in range(whole.shape[1])
        ],
    }


def envelope(values: Floats, width: int) -> Floats:
    """The lowest and highest of every ``width`` points, in the order that they occur."""
    padded = np.pad(values, ((0, -len(values) % width), (0, 0)), constant_values=np.nan)
    buckets = padded.reshape(-1, width, values.shape[1])
    missing = np.isnan(buckets)
    extremes = np.where(missing, np.inf, buckets).argmin(1), np.where(missing, -np.inf, buckets).argmax(1)
    in_order = np.sort(np.stack(extremes, axis=1), axis=1)
    return np.take_along_axis(buckets, in_order, axis=1).reshape(-1, values.shape[1])


def gaps(channel: Floats, width: int) -> NDArray[np.intp]:
    """The start and end of each stretch with missing points, rounded outwards to ``width`` points."""
    touched = np.logical_or.reduceat(np.isnan(channel), np.arange(0, len(channel), width))
    edges = np.flatnonzero(np.diff(touched, prepend=False, append=False))
    return np.minimum(edges * width, len(channel)).reshape(-1, 2)


def shared_scale(data: TimeSeries) -> tuple[Floats, Floats]:
    """The low and high end of each channel's axis. A few wild series must not flatten all the others."""
    return data.memo("shared scale", lambda: _measure_scale(data))


def _measure_scale(data: TimeSeries) -> tuple[Floats, Floats]:
    affordable = _SCALE_VALUES // (int(data.lengths.mean()) * len(data.channels)) + 1
    chosen = np.linspace(0, len(data) - 1, min(len(data), _SCALE_SERIES, affordable), dtype=int)
    extremes = np.array(
        [(np.fmin.reduce(each), np.fmax.reduce(each)) for each in map(data.__getitem__, chosen)]
    )
    low, high = np.transpose([_axis(*channel) for channel in extremes.T])
    for unit in set(data.units) - {""}:
        # Leads of an ECG are read against one another, so they get one gain unless it would flatten some.
        same = np.array(data.units) == unit
        if high[same].max() - low[same].min() <= _MOST_FLATTENING * (high - low)[same].min():
            low[same], high[same] = low[same].min(), high[same].max()
    return low, high


def _axis(least: Floats, most: Floats) -> tuple[float, float]:
    """The widest range on which a typical series is still legible. Those beyond it widen it when shown."""
    least, most = least[~np.isnan(least)], most[~np.isnan(most)]
    if not len(least):
        return 0, 1

    def without(share: float) -> tuple[float, float]:
        low, high = np.quantile(least, share, method="lower"), np.quantile(most, 1 - share, method="higher")
        room = (high - low) / 2
        low, high = least[least >= low - room].min(), most[most <= high + room].max()
        return (low, high) if low < high else (low - 1, high + 1)

    def is_legible(axis: tuple[float, float]) -> bool:
        shown = np.maximum(most, axis[1]) - np.minimum(least, axis[0])
        return bool(np.median((most - least) / shown) >= 1 / _MOST_FLATTENING)

    axes = [without(share) for share in (0.05, 0.1, 0.25, 0.5)]
    return next(filter(is_legible, axes), axes[0])
