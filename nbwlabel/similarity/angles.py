"""Each kind of data described from several angles, as tables with a row per sample."""

from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from nbwlabel.data.alignment import Positions
from nbwlabel.data.images import Images
from nbwlabel.data.packing import check_size
from nbwlabel.data.samples import Samples
from nbwlabel.data.series import TimeSeries
from nbwlabel.errors import InputError
from nbwlabel.similarity.embedding import Encoder, embed
from nbwlabel.similarity.neighbours import Floats
from nbwlabel.similarity.quantiles import interval_quantiles, rank_steps, ranks
from nbwlabel.similarity.rocket import Rocket

Rows = Any
"""An array with a sample along its first axis, or what gives such arrays when indexed."""

_FAR = 1e6
_MOST_TERMS = 20_000
_EXAMPLE_VALUES = 4_000_000


class Angle(NamedTuple):
    """One description of the samples, and how to read it."""

    table: Any
    """A dense or sparse array with a row per sample."""
    standardise: bool = False
    """Whether its columns have unrelated scales."""
    whiten: float = 0.5
    """How far its principal directions are evened out, from 0 (not at all) to 1 (fully)."""
    main: bool = True
    """Whether it says enough, alone, to tell which samples are neighbours. Main angles are listed first."""


Describe = Callable[[Rows], list[Angle]]


class Source(Hashable, Protocol):
    """A way to describe one kind of data."""

    def rows(self, data: Any) -> Rows:
        """The raw input."""

    def fit(self, rows: Rows, some: Positions, rng: np.random.Generator) -> Describe:
        """A function, suited to some of the rows, that describes any rows and can be sent to a cluster."""


def source_for(data: Samples, encoders: Sequence[Encoder]) -> Source:
    """The user's own features if there are any, or else what suits the kind of data."""
    if data.features is not None:
        return OwnFeatures(data.features.shape[1])
    if isinstance(data, TimeSeries):
        return Waveforms(len(data.channels), data.rate)
    return Embeddings(tuple(encoders)) if isinstance(data, Images) else Words()


@dataclass(frozen=True)
class OwnFeatures:
    """The user's embeddings, both as they are and with each column standardised."""

    width: int

    def rows(self, data: Samples) -> Rows:
        if data.features is None or data.features.shape[1] != self.width:
            found = "none" if data.features is None else data.features.shape[1]
            raise InputError(
                f"The session's data has {self.width} features, and the new data has {found}. "
                "Give it features= from the same model."
            )
        return data.features

    def fit(self, rows: Rows, some: Positions, rng: np.random.Generator) -> Describe:
        centre, spreads = _centre_and_spread(rows[some])

        def describe(rows: Rows) -> list[Angle]:
            given, even = _scaled(rows, centre, spreads.max()), np.arcsinh(_scaled(rows, centre, spreads))
            return [Angle(given, whiten=0.25), Angle(even, whiten=0.25)]

        return describe


@dataclass(frozen=True)
class Embeddings:
    """What pretrained encoders see in images."""

    encoders: tuple[Encoder, ...]

    def rows(self, data: Images) -> Rows:
        vectors = embed(data, self.encoders)
        rows = np.empty(len(data), [("", np.float32, each.shape[1:]) for each in vectors])
        for name, each in zip(rows.dtype.names or (), vectors, strict=True):
            rows[name] = each
        return rows

    def fit(self, rows: Rows, some: Positions, rng: np.random.Generator) -> Describe:
        return lambda rows: [Angle(rows[name]) for name in rows.dtype.names or ()]


@dataclass(frozen=True)
class Words:
    """The words and phrases of texts, weighted by how rare they are."""

    def rows(self, data: Samples) -> Rows:
        return np.array(list(data), dtype=object)

    def fit(self, rows: Rows, some: Positions, rng: np.random.Generator) -> Describe:
        from sklearn.feature_extraction.text import TfidfVectorizer

        vectorisers = [
            TfidfVectorizer(
                token_pattern=r"\w+|\S",
                ngram_range=span,
                sublinear_tf=True,
                max_features=_MOST_TERMS,
                dtype=np.float32,
            ).fit(rows[some])
            for span in [(1, 1), (1, 3)]
        ]
        return lambda rows: [
            Angle(sparse.csr_array(each.transform(rows)), whiten=0.25) for each in vectorisers
        ]


class _Bridged:
    """Series that are bridged and padded a chunk at a time, so that a memory map stays on disk."""

    def __init__(self, data: TimeSeries) -> None:
        self._data, lengths = data, data.lengths
        self.size_each = int(lengths.max()) * len(data.channels)
        self.nbytes = len(data) * self.size_each * self[:1].itemsize
        if lengths.min() < lengths.max():
            check_size(len(data) * self.size_each, "Padding every series to the longest")

    def __len__(self) -> int:
        return len(self._data)

    def __getitem__(self, positions: Positions | slice) -> NDArray[np.floating]:
        return self._data.bridged(positions)


@dataclass(frozen=True)
class Waveforms:
    """Series by the patterns in them, by their values in each stretch of time, and by absolute level."""

    channels: int
    rate: float | None = None

    def rows(self, data: TimeSeries) -> Rows:
        if len(data.channels) != self.channels:
            raise InputError(
                f"The session's series have {self.channels} channels, and the new ones have "
                f"{len(data.channels)}. Give the same channels in the same order."
            )
        if self.rate and data.rate and not np.isclose(self.rate, data.rate, rtol=0.02):
            raise InputError(
                f"The session's series are at {self.rate:g} Hz, and the new ones at {data.rate:g} Hz. "
                "Resample them to the same rate."
            )
        return _Bridged(data)

    def fit(self, rows: Rows, some: Positions, rng: np.random.Generator) -> Describe:
        examples = rows[some[: np.clip(_EXAMPLE_VALUES // rows.size_each, 32, 256)]]
        centre, spread = _centre_and_spread(examples.reshape(-1, self.channels))

        def prepare(rows: Rows) -> tuple[Floats, NDArray[np.intp]]:
            lengths = np.isfinite(rows[:, :, 0]).sum(axis=1)
            return _scaled(rows[:, : lengths.max()], centre, spread).transpose(0, 2, 1).copy(), lengths

        values, lengths = prepare(examples)
        rocket, usual = Rocket.fit(values, lengths, rng), int(np.median(lengths))
        steps = rank_steps(interval_quantiles(_stretched(values, lengths, usual)))

        def describe(rows: Rows) -> list[Angle]:
            values, lengths = prepare(rows)
            even = _stretched(values, lengths, usual)
            return [
                Angle(rocket(values, lengths), standardise=True),
                Angle(ranks(interval_quantiles(even), steps), standardise=True, whiten=0.35),
                Angle(_level(values, lengths), whiten=0, main=False),
            ]

        return describe


def _level(values: Floats, lengths: NDArray[np.intp]) -> Floats:
    """The least, mean and greatest value of each channel, with wild ones reined in, and the length."""
    levels = np.hstack([measure(values, axis=2) for measure in (np.nanmin, np.nanmean, np.nanmax)])
    return np.column_stack([np.arcsinh(levels), 3 * np.log(lengths, dtype=np.float32)])


def _centre_and_spread(table: Rows) -> tuple[Rows, Rows]:
    """The median and deviation of each column, in a way that a few wild values, such as 9999, don't sway."""
    table = table[~np.isnan(table[:, 0])].astype(float)
    low, centre, high = np.quantile(table, [0.05, 0.5, 0.95], axis=0)
    return centre, np.where(high > low, (high - low) / 3.3, (table - centre).std(axis=0))


def _scaled(values: Rows, centre: Any, spread: Any) -> Floats:
    """Values in a range that float32 holds well, whatever their unit and offset."""
    return ((values - centre) / np.where(spread > 0, spread, 1)).clip(-_FAR, _FAR).astype(np.float32)


def _stretched(values: Floats, lengths: NDArray[np.intp], length: int) -> Floats:
    """Each series drawn out or squeezed to one length."""
    if (lengths == length).all():
        return values
    places = np.linspace(0, lengths - 1, length, axis=1)[:, None]
    before, after = (np.take_along_axis(values, side(places).astype(int), 2) for side in (np.floor, np.ceil))
    return before + (after - before) * (places % 1).astype(np.float32)
