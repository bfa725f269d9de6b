"""Time series: several channels, unequal lengths and gaps."""

import hashlib
from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from nbwlabel.data.alignment import Positions
from nbwlabel.data.options import check_rate, listed
from nbwlabel.data.packing import bridge, pack
from nbwlabel.data.samples import Samples, as_numbers
from nbwlabel.data.signals import Signals
from nbwlabel.data.tables.layout import frame_signals
from nbwlabel.data.times import Times
from nbwlabel.data.windows import cut, event_spans
from nbwlabel.errors import InputError

_ALL = slice(None)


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
        The name and the unit of each channel. Names that a table has choose its columns.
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
        found = _signals(values, channels, check_rate(rate))
        self._packed, self._starts, self._annotations = found.packed, found.starts, found.annotations
        count, width = len(found.packed.lengths), found.packed.points.shape[1]
        super().__init__(
            count,
            found.packed.unreadable,
            ids=ids,
            metadata=metadata,
            features=features,
            groups=groups,
            found=found,
        )
        self.rate = check_rate(rate) or found.rate
        self.channels = _per_channel(found.channels, width, "channels") or _numbered(width)
        self.units = _per_channel(found.units if units is None else units, width, "units") or [""] * width
        self._events = None if events is None else _check_events(events, count)
        self._check_values()

    @property
    def lengths(self) -> NDArray[np.intp]:
        """The number of points in each series."""
        return self._packed.lengths[self._rows]

    @property
    def annotations(self) -> pd.DataFrame:
        """What EDF+ and WFDB files mark: the ``recording``, ``at`` and ``until`` in seconds, and ``text``."""
        if self._annotations is None:
            return pd.DataFrame(columns=["recording", "at", "until", "text"])
        positions = pd.Index(self._rows).get_indexer(self._annotations["row"])
        marks = self._annotations[positions >= 0].assign(recording=self.ids[positions[positions >= 0]])
        return marks[["recording", "at", "until", "text"]].reset_index(drop=True)

    def __getitem__(self, position: int) -> NDArray[np.float64]:
        return self._packed.series(self._row(position)).astype(np.float64)

    def event(self, position: int) -> tuple[float, float] | None:
        """The start and end, in points, of the event that a series was cut around, if any."""
        if self._events is None:
            return None
        start, end = self._events[self._row(position)].tolist()
        return start, end

    def check_comparable(self, new: Samples) -> None:
        super().check_comparable(new)
        assert isinstance(new, TimeSeries)
        unnamed = _numbered(len(self.channels))
        differs = {
            "channels": unnamed not in (self.channels, new.channels) and _differ(self.channels, new.channels),
            "units": all(self.units + new.units) and _differ(self.units, new.units),
            # Rates that were found from jittery times differ a little.
            "rate": self.rate and new.rate and abs(new.rate / self.rate - 1) > 0.05,
        }
        for name in filter(differs.get, differs):
            raise InputError(
                f"The new series have the {name} {getattr(new, name)}, not {getattr(self, name)}. "
                "Read them with the same channels, in the same order, units and rate."
            )

    def windows(
        self,
        at: Any,
        seconds: float | None = None,
        *,
        until: Any = None,
        of: Any = None,
        dayfirst: bool | None = None,
        ids: Any = None,
        metadata: Any = None,
    ) -> "TimeSeries":
        """Cut a window centred on each event. Past the recording's edge, a window has a gap.

        Parameters
        ----------
        at : sequence
            When each event begins: timestamps, clock times, or seconds. Seconds count from the recording's
            start, unless its time column held plain numbers: then they count as that column does.
        seconds : float, optional
            The length of every window. By default that of the longest event.
        until : sequence, optional
            When each event ends.
        of : sequence, optional
            The id of each event's recording, if there are several.
        dayfirst : bool, optional
            Whether 01/02/2024 is the first of February.
        ids, metadata : optional
            For the windows. Ids are by default the index of ``at``, or positions.

        Returns
        -------
        TimeSeries
            With its recording's metadata and group. Several recordings without groups are a group each.
        """
        if self.rate is None:
            raise InputError(
                "The series have no rate, so times cannot be placed. Read them again with rate=."
            )
        sources = self._recordings(of, len(listed(at)))
        rows = self._rows[sources]
        starts = self._starts or Times(np.zeros(len(self._packed.lengths)), "seconds")
        durations = self._packed.lengths[rows] / self.rate
        begins, ends = event_spans(at, until, Times(starts.seconds[rows], starts.kind), durations, dayfirst)
        packed, events = cut(self._packed, rows, begins, ends, seconds, self.rate)
        own_ids = at.index if isinstance(at, pd.Series) and at.index.is_unique else None
        facts = self.metadata.iloc[sources].assign(recording=self.ids[sources], at=listed(at))
        found = Signals(packed, self.rate, self.channels, self.units, ids=own_ids, metadata=facts)
        groups = self.ids if self.groups is None else self.groups.array
        grouped = self.groups is not None or len(np.unique(sources)) > 1
        return TimeSeries(
            found, ids=ids, metadata=metadata, groups=groups[sources] if grouped else None, events=events
        )

    def bridged(self, positions: Positions | slice = _ALL) -> NDArray[np.floating]:
        """The values for computing distances, of shape (n, longest, channels). It may be read-only.

        A straight line bridges each gap, and a gap at an edge holds the nearest value. A channel that a
        series lacks altogether takes its mean over the pool. NaN pads the shorter series.
        """
        packed, rows = self._packed, self._rows[positions]
        values, gappy = packed.padded(rows), np.flatnonzero(packed.gappy[rows])
        means = partial(self.memo, "channel means", partial(packed.means, self._rows))
        return bridge(values, packed.lengths[rows], gappy, means) if len(gappy) else values

    def content_hash(self, position: int) -> str:
        """Of ``series:<channels>:`` and the little-endian float64 values, up to the last point with one."""
        values = self[position] + 0.0  # -0.0 becomes 0.0
        if self._packed.gappy[self._row(position)]:
            gaps = np.isnan(values)
            values[gaps] = np.nan  # NaN has many bit patterns
            values = values[: np.flatnonzero(~gaps.all(axis=1))[-1] + 1]
        return hashlib.sha256(b"series:%d:" % values.shape[1] + values.astype("<f8").tobytes()).hexdigest()

    def _recordings(self, of: Any, count: int) -> Positions:
        """The position of each event's recording."""
        if of is None and len(self) > 1:
            raise InputError(
                f"There are {len(self):,} recordings. Give the id of each event's recording in of=."
            )
        positions = [0] if of is None else [self.position(id) for id in listed(of)]
        if len(positions) not in (1, count):
            raise InputError(
                f"Got {count:,} times in at and {len(positions):,} ids in of. Give one for each."
            )
        return np.resize(positions, count)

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
        channels = f"{len(self.channels)} channels" if len(self.channels) > 1 else "1 channel"
        return f"{len(self):,} series of {points} points{rate}, {channels}"


def _signals(values: Any, channels: str | Sequence[str] | None, rate: float | None) -> Signals:
    if isinstance(values, Signals):
        return values
    if not isinstance(values, pd.DataFrame):
        ids = values.index if isinstance(values, pd.Series) else None
        return Signals(pack(values), channels=None if channels is None else listed(channels), ids=ids)
    return frame_signals(values, channels, rate)


def _differ(names: Sequence[str], others: Sequence[str]) -> bool:
    return [name.casefold() for name in names] != [name.casefold() for name in others]


def _numbered(width: int) -> list[str]:
    return [f"channel {number}" for number in range(1, width + 1)]


def _per_channel(names: str | Sequence[str] | None, width: int, option: str) -> list[str]:
    if names is None:
        return []
    if isinstance(names, str):
        names = [names] * width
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
