"""Tables with a row for each reading."""

from dataclasses import replace

import numpy as np
import pandas as pd

from nbwlabel.data.alignment import Positions
from nbwlabel.data.cells import as_text, looks_numeric
from nbwlabel.data.signals import Signals
from nbwlabel.data.tables.names import role, split_unit, time_unit, words
from nbwlabel.data.tables.table import Table, abridged
from nbwlabel.data.tables.timing import arrange, time_columns
from nbwlabel.errors import InputError


def read_long(table: Table) -> Signals:
    timing = time_columns(table)
    table, stated_units = _without_units_row(table, timing)
    key, series = _find_series(table)
    firsts = _firsts(series)
    channels = _find_channels(table, series, firsts, [key, *timing])
    others = [name for name in table.names if name not in (key, *timing, *channels) and role(name) != "index"]
    facts = [name for name in others if _is_constant(table.frame[name], series, firsts)]
    if varying := [name for name in map(table.column, table.given("label")) if name not in facts]:
        raise InputError(f"The label {varying[0]!r} changes within a series. Expected one label for each id.")
    signals = arrange(table, timing, series, table.signal(channels))
    names, units = zip(*map(split_unit, channels), strict=True)
    names = names if len(set(names)) == len(names) else tuple(channels)
    left_out = [name for name in others if name not in facts]
    notes = [f"signal: columns {abridged(channels)}", *signals.notes, *table.notes]
    if left_out and not table.given("channels"):
        notes.append(f"columns left out: {abridged(left_out)}")
    return replace(
        signals,
        ids=None if key is None else table.ids(key, firsts),
        metadata=table.facts(facts, firsts),
        channels=names if table.has_header else None,
        units=[stated_units.get(name) or unit for name, unit in zip(channels, units, strict=True)],
        notes=notes,
    )


def numeric_columns(table: Table) -> list[str]:
    """The columns of numbers that no name or option marks as something other than signal."""
    claimed = [table.column(name) for name in table.given("label")]
    if "x" not in map(words, table.names):  # beside an x, y is an axis and not the label
        claimed += [name for name in table.names if words(name) == "y" and table.frame[name].nunique() <= 2]
    free = [name for name in table.names if role(name) is None and name not in claimed]
    return [name for name in free if looks_numeric(table.frame[name]) and table.frame[name].notna().any()]


def _without_units_row(table: Table, timing: list[str]) -> tuple[Table, dict[str, str]]:
    """Some exports put "s, mV, mV" under the header."""
    first = as_text(table.frame.iloc[0].astype(object)).str.strip(" '()[]")
    if not timing or len(table.frame) < 2 or first.str.match(r"[+-]?[\d.]").any():
        return table, {}
    if first[timing[-1]] == "" and not first[numeric_columns(table)].any():
        return table, {}
    options = replace(table.options, time_unit=table.options.time_unit or time_unit(first[timing[-1]]))
    return replace(table.keep(slice(1, None), "units from the second row"), options=options), first.to_dict()


def _find_series(table: Table) -> tuple[str | None, Positions]:
    """The id column, and each row's series, numbered in order of appearance."""
    named = [table.column(name) for name in table.given("id")]
    obvious = table.with_role("id", "key", "patient") or table.with_role("source")
    candidates = named or ([] if table.options.id is False else obvious)
    numbered = {name: _number(table, name) for name in candidates}
    if not named:  # an id for each row numbers the readings, not the series
        numbered = {name: series for name, series in numbered.items() if series.max() + 1 < len(series)}
    if not numbered:
        return None, np.zeros(len(table.frame), np.intp)
    key = max(numbered, key=lambda name: numbered[name].max())
    key = next((name for name in numbered if role(name) == "id"), key)
    series = numbered[key]
    for name, other in numbered.items():
        may_vary = name == key or (role(key) == "id" and role(name) != "patient")
        if not may_vary and (other != other[_firsts(series)][series]).any():
            raise InputError(
                f"The id is ambiguous: one {key!r} has several values of {name!r}. Name the column that "
                "tells the series apart in id=, or list both."
            )
    return key, series


def _number(table: Table, name: str) -> Positions:
    codes, distinct = pd.factorize(table.frame[name], use_na_sentinel=False)
    merged, fewer = pd.factorize(as_text(distinct.to_series()).str.strip())
    return codes if len(fewer) == len(distinct) else merged[codes]


def _firsts(series: Positions) -> Positions:
    """The first row of each series."""
    changes = np.flatnonzero(np.append(True, series[1:] != series[:-1]))
    highest = np.maximum.accumulate(series[changes])
    return changes[highest.searchsorted(np.arange(highest[-1] + 1))]


def _find_channels(table: Table, series: Positions, firsts: Positions, taken: list[str | None]) -> list[str]:
    if named := table.given("channels"):
        return [table.column(name) for name in named]
    numeric = [name for name in numeric_columns(table) if name not in taken]
    if not numeric:
        raise InputError(f"Found no column of numbers among {abridged(table.names)}. Name them in channels=.")
    if len(firsts) == 1:
        return numeric
    # A number that never changes within a series, such as a weight, is a fact about it.
    return [name for name in numeric if not _is_constant(table.frame[name], series, firsts)] or numeric


def _is_constant(column: pd.Series, series: Positions, firsts: Positions) -> bool:
    """Whether each series has one value throughout, or on its first row only."""
    for rows in (slice(1000), slice(None)):  # the first rows usually settle it
        cells = column.iloc[rows].reset_index(drop=True)
        leading = column.iloc[firsts[series[rows]]].reset_index(drop=True)
        unlike = ((cells != leading).fillna(True) & cells.notna()).to_numpy(bool)
        text = as_text(cells[unlike]).str.strip()
        if ((text != "") & (text != as_text(leading[unlike]).str.strip())).any():
            return False
    return True
