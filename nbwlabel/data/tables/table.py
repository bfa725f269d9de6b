"""A table with named columns, from a file or a DataFrame."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, reduce
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from nbwlabel.data.alignment import shown
from nbwlabel.data.cells import cell_error, numbers, typed, typed_ids
from nbwlabel.data.options import Column, Options, listed
from nbwlabel.data.tables.names import Run, find_runs, role, split_unit, words
from nbwlabel.errors import InputError


@dataclass(frozen=True)
class Table:
    """Cells under distinct names. The frame's index holds the row numbers that errors cite."""

    frame: pd.DataFrame
    options: Options
    repeated: frozenset[str] = frozenset()
    """Names that the source had more than once."""
    index: pd.Index | None = None
    """A DataFrame's own index. None for a file of cells, whose types are yet to be settled."""
    decimal: str | None = None
    has_header: bool = True
    notes: tuple[str, ...] = ()

    @classmethod
    def of(cls, cells: pd.DataFrame, names: Sequence[str], options: Options, **facts: Any) -> Self:
        if not cells.size:
            raise InputError("The table is empty. Expected at least one row of data.")
        seen: Counter[str] = Counter()
        distinct = []
        for name in names:
            distinct.append(name + "'" * seen[name])
            seen[name] += 1
        repeated = frozenset(name for name, count in seen.items() if count > 1)
        table = cls(cells.set_axis(distinct, axis=1), options, repeated, **facts)
        if len(table.given("id")) < 2:
            return table
        parts = [table.column(name) for name in table.given("id")]
        key = "/".join(parts)
        joined = reduce(
            lambda left, right: left + "/" + right, (table.ids(name).astype("str") for name in parts)
        )
        return replace(table, frame=table.frame.assign(**{key: joined}), options=replace(options, id=key))

    @classmethod
    def from_frame(cls, frame: pd.DataFrame, options: Options) -> Self:
        """A named or timed index also becomes columns, as it would in a file."""
        index = frame.index
        if index.dtype.kind in "mM" and index.name is None:
            frame = frame.rename_axis("time")
        levels = [name for name in frame.index.names if name is not None and name not in frame.columns]
        keys = [
            name for name in levels if role(str(name)) in (None, "id", "key", "patient", "source", "fact")
        ]
        keys = [name for name in keys if frame.index.get_level_values(name).dtype.kind not in "mM"]
        frame = frame.reset_index(levels).reset_index(drop=True)
        if options.id is None and keys and frame.duplicated(keys).any():  # such as (alarm, time)
            options = replace(options, id=keys)
        names = [_name_of(label) for label in frame.columns]
        return cls.of(frame, names, options, index=index, decimal=options.decimal)

    @cached_property
    def names(self) -> list[str]:
        return self.frame.columns.tolist()

    @cached_property
    def runs(self) -> list[Run]:
        """The numbered or timed runs among the columns that no option or name gives another job."""
        claimed = {self.column(name) for option in ("id", "time", "label") for name in self.given(option)}
        free = [name for name in self.names if name not in claimed and role(name) != "index"]
        return [run for run in find_runs(free) if role(run.stem) not in ("label", "id", "key", "index")]

    def given(self, option: str) -> list[Column]:
        value = getattr(self.options, option)
        return [] if value is False else listed(value)

    def column(self, wanted: Column) -> str:
        """The column that a user means: by name, in any case and without its unit, or else by position."""
        name = _name_of(wanted)
        if name in self.frame:
            return self.distinct([name])[0]
        if isinstance(wanted, int) and -len(self.names) <= wanted < len(self.names):
            return self.names[wanted]
        alike = [own for own in self.names if words(name) in (words(own), words(split_unit(own)[0]))]
        if len(alike) != 1:
            raise InputError(f"No column is named {shown(wanted)}. The table has {abridged(self.names)}.")
        return alike[0]

    def with_role(self, *roles: str) -> list[str]:
        """The columns whose names give them one of these roles, in the order of the roles."""
        in_run = set(self.runs[0].columns) if self.runs else set()
        found = [(role(name), name) for name in self.names if name not in in_run]
        return [name for wanted in roles for own, name in found if own == wanted]

    def distinct(self, names: list[str]) -> list[str]:
        if twice := self.repeated.intersection(names):
            raise InputError(f"Several columns are named {min(twice)!r}. Rename or remove all but one.")
        return names

    def signal(self, names: list[str]) -> NDArray[np.float64]:
        """These columns as numbers, with NaN for each gap."""
        values = np.empty((len(self.frame), len(names)), order="F" if len(names) > 16 else "C")
        for place, name in enumerate(self.distinct(names)):
            column = self.frame[name]
            if column.dtype == np.float32:  # once widened, its -99.9 would no longer equal the sentinel
                values[:, place] = self.options.blank_missing(column.to_numpy())
            else:
                values[:, place] = numbers(column, self.decimal, listed(self.options.missing))
        values = self.options.blank_missing(values)
        if np.isinf(values).any():
            row, place = np.argwhere(np.isinf(values))[0]
            advice = "Empty that cell, or pass missing=float('inf'), to make the infinite value a gap."
            raise cell_error(self.frame[names[place]], row, "a finite number", advice)
        return values

    def ids(self, name: str, rows: Any = slice(None)) -> pd.Index:
        column = self.frame[self.distinct([name])[0]].iloc[rows]
        ids = pd.Index(typed_ids(column) if self.index is None else column)
        if ids.hasnans:
            raise cell_error(column, ids.isna().argmax(), "an id", "Give every row its id.")
        return ids.rename(None) if role(name) == "index" or not self.has_header else ids

    def row_ids(self) -> tuple[pd.Index | None, list[str]]:
        """The ids of a table with a row for each sample, and the column that holds nothing else, if any."""
        if self.options.id is False:
            return None, []
        if named := [self.column(name) for name in self.given("id")] or self.with_role("id"):
            return self.ids(named[0]), named[:1]
        if self.index is not None and not self.index.equals(pd.RangeIndex(len(self.index))):
            return self.index, []
        for name in self.with_role("key", "index", "patient"):
            if self.frame[name].is_unique and self.frame[name].replace("", None).notna().all():
                return self.ids(name), [name] if role(name) == "index" else []
        return self.index, []

    def facts(self, names: Iterable[str], rows: Any = slice(None)) -> pd.DataFrame:
        """These columns as metadata, with the labels under ``label``."""
        facts = self.frame[list(names)].iloc[rows]
        if self.index is None:
            facts = pd.DataFrame(
                {name: typed(cells, self.decimal) for name, cells in facts.items()}, facts.index
            )
        named = [self.column(name) for name in self.given("label")]
        label = named or [name for name in facts if words(name) in ("label", "labels")]
        if label and label[0] in facts and label[0] != "label":
            facts = facts.rename(columns={"label": "label'", label[0]: "label"})
        return facts

    def keep(self, rows: slice, note: str) -> Self:
        index = None if self.index is None else self.index[rows]
        return replace(self, frame=self.frame.iloc[rows], index=index, notes=(*self.notes, note))


def patient_column(facts: pd.DataFrame | None) -> str | None:
    """The column that plainly groups the samples by patient, if there is one."""
    if facts is None:
        return None
    named = (name for name in facts if role(name) == "patient")
    return next((name for name in named if not facts[name].hasnans and facts[name].nunique() > 1), None)


def abridged(names: Sequence[str], most: int = 12) -> str:
    """Column names for a message."""
    return ", ".join(names if len(names) <= most else [*names[: most - 2], "...", names[-1]])


def _name_of(label: object) -> str:
    if isinstance(label, tuple):
        return "_".join(filter(None, map(_name_of, label)))
    return f"{label.total_seconds()}s" if isinstance(label, pd.Timedelta) else str(label).strip()
