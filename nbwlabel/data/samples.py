"""What time series, images and texts have in common."""

import inspect
import operator
import traceback
import warnings
from abc import ABC, abstractmethod
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import takewhile
from typing import Any, Self, TypeVar

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from nbwlabel.data.alignment import Positions, Roster, check_ids, shown
from nbwlabel.errors import InputError

MAX_SAMPLES = 10_000_000

T = TypeVar("T")


class SkippedWarning(UserWarning):
    """Some samples could not be read; ``data.skipped`` says which and why."""


@dataclass(frozen=True)
class Unreadable:
    """Holds the place of a sample that could not be read, so that the others stay aligned."""

    reason: str


@dataclass(frozen=True, kw_only=True)
class Found:
    """What a reader learned about the samples, in the source's order. What the user states comes first."""

    ids: Any = None
    metadata: pd.DataFrame | None = None
    groups: str | None = None
    """The metadata column that names the patient."""
    notes: Sequence[str] = ()
    """What the reader decided, for the repr: counts and column names only."""


class Samples(ABC):
    """An immutable pool of samples, with what is known about each.

    Attributes
    ----------
    metadata : DataFrame
        By id. It is never used as signal.
    features : ndarray of shape (n, dimensions), or None
        The user's own embeddings.
    groups : Series or None
        The patient of each sample, by id.
    skipped : DataFrame
        The ``id`` of each sample that could not be read, and the ``reason``.
    """

    def __init__(
        self,
        count: int,
        unreadable: Mapping[int, str],
        *,
        ids: Any,
        metadata: Any,
        features: Any,
        groups: Any,
        found: Found | None = None,
    ) -> None:
        found = found or Found()
        check_sample_count(count)
        input_ids = check_ids(found.ids if ids is None else ids, count)
        self.skipped = _report_skipped(input_ids, unreadable)
        rows = np.delete(np.arange(count), list(unreadable))
        self._roster = Roster(input_ids[rows] if unreadable else input_ids, input_ids, rows)
        self._memo: dict[Hashable, Any] = {}
        self._notes = found.notes
        self.metadata = self._check_metadata(metadata)
        if found.metadata is not None:
            own = found.metadata.iloc[rows].set_axis(self.ids)
            self.metadata = pd.concat(
                [own.drop(columns=self.metadata.columns, errors="ignore"), self.metadata], axis=1
            )
        self.features = None if features is None else self._check_features(features)
        groups = found.groups if groups is None else groups
        self.groups = None if groups is None else self._check_groups(groups)

    @property
    def ids(self) -> pd.Index:
        """The id of each sample."""
        return self._roster.ids

    @property
    def hashes(self) -> Sequence[str]:
        """The content hash of each sample."""
        return self.memo("hashes", self._hash_all)

    @abstractmethod
    def content_hash(self, position: int) -> str:
        """The SHA-256 of one sample. Answer files hold these, so their definition can never change."""

    @abstractmethod
    def __getitem__(self, position: int) -> Any: ...

    @abstractmethod
    def _contents(self) -> str:
        """What the repr says: counts and column names, never ids or values."""

    def __len__(self) -> int:
        return len(self.ids)

    def __iter__(self) -> Iterator[Any]:
        return (self[position] for position in range(len(self)))

    def __repr__(self) -> str:
        groups = [] if self.groups is None else [f"{self.groups.nunique():,} groups"]
        skipped = [f"{len(self.skipped):,} skipped"] if len(self.skipped) else []
        return f"<{type(self).__name__}: {'; '.join([self._contents(), *groups, *skipped, *self._notes])}>"

    def __getstate__(self) -> dict[str, Any]:
        return self.__dict__ | {"_memo": {}}

    def take(self, positions: ArrayLike) -> Self:
        """The samples at these positions, or where this mask is true. They keep their ids."""
        chosen = np.asarray(positions)
        if chosen.ndim != 1 or (chosen.size and chosen.dtype.kind not in "biu"):
            raise InputError("take needs a list of positions or a mask. data.position(id) finds a position.")
        rows = np.arange(len(self))[chosen] if chosen.size else np.empty(0, np.intp)
        check_sample_count(len(rows))
        part = object.__new__(type(self))
        part.__dict__ = self.__dict__ | {"_memo": {}}
        part._roster = self._roster.take(rows)
        part.metadata = self.metadata.iloc[rows]
        part.features = None if self.features is None else self.features[rows]
        part.groups = None if self.groups is None else self.groups.iloc[rows]
        return part

    def position(self, id: Hashable) -> int:
        """Where the sample with this id stands."""
        position = self.ids.get_indexer([id])[0] if isinstance(id, Hashable) else -1
        if position < 0:
            raise InputError(f"No sample has the id {shown(id)}. Ids look like {shown(self.ids[0])}.")
        return int(position)

    def align(self, values: Any, name: str = "truth") -> pd.Series:
        """One value for each sample, by id, and missing where none was given.

        Parameters
        ----------
        values : sequence, Series or dict
            In the data's order, or the input's (which counts skipped samples); or by id, possibly partial.
        name : str
            What error messages call them.
        """
        if isinstance(values, pd.DataFrame):
            raise InputError(f"{name} must be one column, not a table of {values.shape[1]}. Pick the column.")
        return self._roster.align(values, name)

    def check_comparable(self, new: "Samples") -> None:
        """Refuse new samples that would be misread if they were set beside these."""
        if type(new) is not type(self):
            raise InputError(f"The new data must be {type(self).__name__}, not {type(new).__name__}.")

    def memo(self, key: Hashable, build: Callable[[], T]) -> T:
        """Build something derived from these samples once, and share it from then on."""
        if key not in self._memo:
            self._memo.setdefault(key, build())
        return self._memo[key]

    @property
    def _rows(self) -> Positions:
        """Where each sample stood in the input. Subclasses store the whole input, so ``take`` copies none."""
        return self._roster.input_rows

    def _hash_all(self) -> list[str]:
        return [self.content_hash(position) for position in range(len(self))]

    def _row(self, position: int) -> int:
        return int(self._rows[operator.index(position)])

    def _check_metadata(self, metadata: Any) -> pd.DataFrame:
        if metadata is None:
            return pd.DataFrame(index=self.ids)
        if isinstance(metadata, Mapping):
            columns = {name: self.align(column, f"metadata {name!r}") for name, column in metadata.items()}
            return pd.DataFrame(columns, index=self.ids)
        if isinstance(metadata, pd.DataFrame | pd.Series):
            table = pd.DataFrame(metadata)
            if (key := self._roster.id_column(table)) is not None:
                table = table.set_index(key, drop=False)
            return self._roster.align(table, "metadata")
        raise InputError(f"metadata must be a DataFrame or a dict of columns, not {type(metadata).__name__}.")

    def _check_features(self, features: Any) -> NDArray[np.floating]:
        if isinstance(features, pd.DataFrame):
            key = self._roster.id_column(features)
            features = self._roster.align(features if key is None else features.set_index(key), "features")
        array = as_numbers(features, "features")
        if array.ndim != 2 or not array.shape[1]:
            raise InputError(f"features must have the shape (samples, dimensions), not {array.shape}.")
        array = array[self._roster.rows(len(array), "features")]
        array = array if array.dtype in (np.float32, np.float64) else array.astype(float)
        finite = np.isfinite([array.min(axis=1), array.max(axis=1)]).all(axis=0)  # copies no memory map
        if not finite.all():
            raise InputError(f"features has NaN or infinity in {self._name(finite.argmin())}. Give numbers.")
        return frozen(array)

    def _check_groups(self, groups: Any) -> pd.Series:
        if isinstance(groups, str) and groups == self.ids.name and groups not in self.metadata:
            groups = self.ids
        elif isinstance(groups, str):
            if groups not in self.metadata:
                raise InputError(f"groups={groups!r} is none of the metadata columns {list(self.metadata)}.")
            groups = self.metadata[groups]
        aligned = self.align(groups, "groups").rename("group")
        if aligned.hasnans:
            raise InputError(
                f"groups is missing for {self._name(aligned.isna().argmax())}. Give each a group."
            )
        return aligned

    def _name(self, position: Any) -> str:
        """How an error message points to a sample."""
        return f"row {self._row(position)} (id {shown(self.ids[position])})"


def check_samples(data: object) -> Samples:
    if not isinstance(data, Samples):
        raise InputError(
            f"Expected TimeSeries, Images or Texts, got {type(data).__name__}. "
            "Wrap it, as in nbw.TimeSeries(array) or nbw.read(path)."
        )
    return data


def check_sample_count(count: int) -> None:
    if not count:
        raise InputError("The data is empty. Expected at least one sample.")
    if count > MAX_SAMPLES:
        raise InputError(f"Got {count:,} samples; the limit is {MAX_SAMPLES:,}. Label them in parts.")


def unreadable_among(items: Iterable[object]) -> dict[int, str]:
    return {row: item.reason for row, item in enumerate(items) if isinstance(item, Unreadable)}


def as_numbers(values: Any, name: str) -> NDArray[Any]:
    """An array of real numbers, not copied if it is one already. None and masked values become NaN."""
    if isinstance(values, np.ma.MaskedArray):
        values = np.ma.filled(values.astype(float), np.nan)
    try:
        array = values if isinstance(values, np.memmap) else np.asarray(values)
        if array.dtype.kind == "O":
            array = np.where(pd.isna(array), np.nan, array).astype(float)
    except (TypeError, ValueError) as error:
        raise InputError(f"{name} must be an array of numbers: {error}") from None
    if array.dtype.kind not in "biuf":
        raise InputError(f"{name} must be real numbers, not {array.dtype.type.__name__}. Convert them first.")
    return array


def frozen(array: NDArray[Any]) -> NDArray[Any]:
    """A read-only array that the caller's later edits don't reach. A memory map stays on disk."""
    array = array.view(np.ndarray) if isinstance(array, np.memmap) else array.copy()
    array.flags.writeable = False
    return array


def _frames_to_user() -> int:
    """The stack level of the first caller outside this package."""
    modules = (
        frame.f_globals.get("__name__", "") for frame, _ in traceback.walk_stack(inspect.currentframe())
    )
    return sum(1 for _ in takewhile(lambda module: module.startswith("nbwlabel."), modules))


def _report_skipped(ids: pd.Index, unreadable: Mapping[int, str]) -> pd.DataFrame:
    skipped = pd.DataFrame(
        {"id": ids[list(unreadable)], "reason": pd.array(list(unreadable.values()), "str")}
    )
    if len(skipped) == len(ids):
        raise InputError(
            f"None of the {len(ids):,} samples could be read. {shown(skipped.id[0])}: {skipped.reason[0]}"
        )
    if unreadable:
        message = f"Skipped {len(skipped):,} of {len(ids):,} samples. data.skipped says which and why."
        warnings.warn(message, SkippedWarning, stacklevel=_frames_to_user())
    return skipped
