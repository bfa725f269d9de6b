"""Matching what users give beside their data (truth, groups, features, metadata) to the samples."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from nbwlabel.errors import InputError

Positions = NDArray[np.intp]


@dataclass(frozen=True)
class Roster:
    """The ids of the samples, and where each stood in an input that may have held more."""

    ids: pd.Index
    input_ids: pd.Index
    input_rows: Positions

    def take(self, positions: Positions) -> Self:
        ids = check_ids(self.ids[positions], len(positions))
        return type(self)(ids, self.input_ids, self.input_rows[positions])

    def align(self, values: Any, name: str) -> Any:
        """A Series or DataFrame by id, from one that is by id already or from a sequence."""
        if isinstance(values, Mapping):
            values = pd.Series(dict(values))
        elif not isinstance(values, pd.Series | pd.DataFrame):
            return self._by_order(_as_series(values, name), name)
        values = values.set_axis(_flatten(values.index))
        return (
            self._by_order(values, name) if self._merely_counts(values.index) else self._by_id(values, name)
        )

    def id_column(self, table: pd.DataFrame) -> Any:
        """The column that holds the ids, in a table that was read without making it the index."""
        if not table.index.equals(pd.RangeIndex(len(table))) or self.ids.equals(pd.RangeIndex(len(self.ids))):
            return None
        for name, column in table.items():
            # Numbers may match the ids by chance, so they also need the name.
            likely = self.ids.inferred_type == "string" or str(name).lower() in (
                "id",
                str(self.ids.name).lower(),
            )
            if likely and column.dtype.kind != "f" and self.ids.isin(column).all() and column.is_unique:
                return name
        return None

    def rows(self, count: int, name: str) -> Positions | slice:
        """Which of ``count`` values, in the data's order or the input's, belong to the samples."""
        if count == len(self.ids):
            return slice(None)
        if count == len(self.input_ids):
            return self.input_rows
        raise InputError(
            f"{name} has {count:,} rows, but the data has {len(self.ids):,} samples. "
            "Give one for each sample, in order, or index them by id."
        )

    def _merely_counts(self, index: pd.Index) -> bool:
        """Whether this is pandas' default index, as on ``table["label"]``, and cannot be our ids."""
        if index.name is not None or not index.equals(pd.RangeIndex(len(index))):
            return False
        known = index.isin(self.input_ids)
        return not known.all() and (not known.any() or len(index) in (len(self.ids), len(self.input_ids)))

    def _by_order(self, values: Any, name: str) -> Any:
        return values.iloc[self.rows(len(values), name)].set_axis(self.ids)

    def _by_id(self, values: Any, name: str) -> Any:
        index = values.index
        if index.has_duplicates:
            raise InputError(f"{name} lists the id {shown(index[index.duplicated()][0])} twice. Keep one.")
        unknown = index[~index.isin(self.input_ids)]
        # Spare ids are harmless, unless samples go without: then ids are probably spelled in two ways.
        if len(unknown) and not self.ids.isin(index).all():
            raise InputError(
                f"{name} has {len(unknown):,} ids that the data lacks, such as {shown(unknown[0])}; the "
                f"data's ids look like {shown(self.ids[0])}. Index it by data.ids, or give a list in the "
                "data's order."
            )
        return values.reindex(self.ids)


def check_ids(ids: Any, count: int) -> pd.Index:
    """One distinct id for each of ``count`` samples: their positions, unless given."""
    if ids is None:
        return pd.RangeIndex(count)
    index = _flatten(ids if isinstance(ids, pd.Index) else pd.Index(_as_series(ids, "ids")))
    if len(index) != count:
        raise InputError(f"Got {len(index):,} ids for {count:,} samples. Give one id for each sample.")
    if index.hasnans:
        raise InputError(f"Row {index.isna().argmax()} has no id. Give each sample an id of its own.")
    if index.has_duplicates:
        repeated = index[index.duplicated()][0]
        first, second = np.flatnonzero(index == repeated)[:2]
        raise InputError(
            f"Duplicate id {shown(repeated)} in rows {first} and {second}. Give each sample an id of its "
            "own; a patient with several samples belongs in groups=."
        )
    return index


def shown(value: object) -> str:
    """A value as an error message quotes it."""
    text = repr(value.item() if isinstance(value, np.generic) else value)
    return text if len(text) <= 80 else f"{text[:77]}..."


def _flatten(index: pd.Index) -> pd.Index:
    if isinstance(index, pd.MultiIndex):
        return pd.Index(["/".join(map(str, levels)) for levels in index])
    return index


def _as_series(values: Any, name: str) -> pd.Series:
    if isinstance(values, set | frozenset) or not pd.api.types.is_list_like(values):
        raise InputError(f"{name} must be a sequence in the data's order, not {shown(values)}.")
    if getattr(values, "ndim", 1) != 1:
        raise InputError(f"{name} must have one value for each sample, not the shape {values.shape}.")
    return pd.Series(values)
