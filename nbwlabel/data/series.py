"""Time series: several channels, unequal lengths and gaps."""

import hashlib
from collections.abc import Sequence
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from nbwlabel.data.alignment import shown
from nbwlabel.data.packing import bridge, pack
from nbwlabel.data.samples import Samples, as_numbers
from nbwlabel.errors import InputError


class TimeSeries(Samples):
    """A pool of time series. ``data[i]`` is a float array of shape (time, channels).

    Parameters
    ----------
    values : array, list of arrays or DataFrame
        Of shape (n, time) or (n, time, channels); or arrays of unequal length; or a table, which is
        understood as `read` understands a file. Trailing NaN is padding, and any other NaN is a gap.
        A memory-mapped array stays on disk.
    ids : sequence, optional
        A distinct id for each series. By default its position, or the table's index.
    metadata : DataFrame or dict of columns, optional
        Facts about each series, never used as signal.
    features : array of shape (n, dimensions), optional
        Your own embeddings.
    groups : sequence, Series or str, optional
        The patient of each series, or the metadata column that holds it.
    rate : float, optional
        Points per second.
    channels, units : str or sequence of str, optional
        The name and the unit of each channel.
    events : array of shape (n, 2), optional
        The start and end, in points, of the event in each series that the expert is to judge.
    """

    def __init__(
        self,
        values: Any,
        *,
        ids: Any = None,
        metadata: Any = None,
        features: ArrayLike | None = None,
        groups: Any = None,
        rate: float | None = None,
        channels: str | Sequence[str] | None = None,
        units: str | Sequence[str] | None = None,
        events: ArrayLike | None = None,
    ) -> None:
        if isinstance(values, pd.DataFrame):
            ids = values.index if ids is None else ids
        self._packed = packed = pack(values)
        count, width = len(packed.lengths), packed.points.shape[1]
        super().__init__(
            count, packed.unreadable, ids=ids, metadata=metadata, features=features, groups=groups
        )
        self.rate = check_rate(rate)
        self.channels = _per_channel(channels, width, "channels") or [
            f"channel {c + 1}" for c in range(width)
        ]
        self.units = _per_channel(units, width, "units") or [""] * width
        self._events = None if events is None else _check_events(events, count)
        self._check_values()

    @property
    def lengths(self) -> NDArray[np.intp]:
        """The number of points in each series."""
        return self._packed.lengths[self._rows]

    def __getitem__(self, position: int) -> NDArray[np.float64]:
        return self._packed.series(self._row(position)).astype(np.float64)

    def event(self, position: int) -> tuple[float, float] | None:
        """The start and end, in points, of the event that a series was cut around, if any."""
        if self._events is None:
            return None
        start, end = self._events[self._row(position)].tolist()
        return start, end

    def bridged(self) -> NDArray[np.floating]:
        """All values for computing distances, of shape (n, longest, channels). It may be read-only.

        A straight line bridges each gap, and a gap at an edge holds the nearest value. A channel that a
        series lacks altogether takes its mean over the pool. NaN pads the shorter series.
        """
        values = self._packed.padded(self._rows)
        gappy = np.flatnonzero(self._packed.gappy[self._rows])
        return bridge(values, self.lengths, gappy) if len(gappy) else values

    def content_hash(self, position: int) -> str:
        """Of ``series:<channels>:`` and the little-endian float64 values, up to the last point with one."""
        values = self[position] + 0.0  # -0.0 becomes 0.0
        if self._packed.gappy[self._row(position)]:
            gaps = np.isnan(values)
            values[gaps] = np.nan  # NaN has many bit patterns
            values = values[: np.flatnonzero(~gaps.all(axis=1))[-1] + 1]
        return hashlib.sha256(b"series:%d:" % values.shape[1] + values.astype("<f8").tobytes()).hexdigest()

    def _check_values(self) -> None:
        if (infinite := self._packed.infinite[self._rows]).any():
            raise InputError(
                f"The series in {self._name(infinite.argmax())} holds an infinite value. "
                "Replace it with NaN, which marks a gap."
            )
        if not self.lengths.all():
            raise InputError(f"The series in {self._name(self.lengths.argmin())} is empty. Leave it out.")

    def _contents(self) -> str:
        shortest, longest = self.lengths.min(), self.lengths.max()
        points = f"{longest:,}" if shortest == longest else f"{shortest:,} to {longest:,}"
        rate = f" at {self.rate:g} Hz" if self.rate else ""
        return f"{len(self):,} series of {points} points{rate}; channels: {', '.join(self.channels)}"


def check_rate(rate: object) -> float | None:
    if rate is None:
        return None
    if isinstance(rate, bool) or not isinstance(rate, Real) or not 0 < float(rate) < np.inf:
        raise InputError(f"rate must be a positive number of points per second, not {shown(rate)}.")
    return float(rate)


def _per_channel(names: str | Sequence[str] | None, width: int, option: str) -> list[str]:
    if names is None:
        return []
    if isinstance(names, str):
        names = [names] * (width if option == "units" else 1)
    if len(names) != width:
        raise InputError(
            f"Got {len(names)} {option} for series with {width} channels. Give one for each channel, "
            "and check that the values have the shape (n, time, channels)."
        )
    return [str(name) for name in names]


def _check_events(events: ArrayLike, count: int) -> NDArray[Any]:
    spans = as_numbers(events, "events")
    if spans.shape != (count, 2) or not (spans[:, 0] <= spans[:, 1]).all():
        raise InputError(f"events must hold a start and a later end for each of the {count:,} series.")
    return spans.copy()
