"""Tables with a row for each reading."""

from dataclasses import replace

import numpy as np
import pandas as pd

from nbwlabel.data.alignment import Positions, shown
from nbwlabel.data.cells import as_text, looks_numeric, sample_of
from nbwlabel.data.grid import Floats, lay_out, unwrapped
from nbwlabel.data.packing import pack_points
from nbwlabel.data.signals import Signals
from nbwlabel.data.tables.names import role, split_unit, time_unit, words
from nbwlabel.data.tables.table import Table, abridged
from nbwlabel.data.times import Times, parse_times
from nbwlabel.errors import InputError

_MOST_REPEATED_TIMES = 0.05


def read_long(table: Table) -> Signals:
    timing = time_columns(table)
    table, stated_units = _without_units_row(table, timing)
    key, series = _find_series(table)
    firsts = np.flatnonzero(np.diff(np.maximum.accumulate(series), prepend=-1))
    channels = _find_channels(table, series, firsts, [key, *timing])
    others = [name for name in table.names if name not in (key, *timing, *channels) and role(name) != "index"]
    facts = [name for name in others if _is_constant(table.frame[name], series, firsts)]
    signals = _arrange(table, timing, series, table.signal(channels))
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


def time_columns(table: Table) -> list[str]:
    """The column that times each reading, or a date and a clock time that do so together."""
    if table.options.time is not None:
        found = [table.column(name) for name in table.given("time")]
    else:
        others = [name for name in table.with_role("other time") if _holds_times(table.frame[name])]
        named = [name for name in table.with_role("time", "count") if name not in table.given("channels")]
        dates = table.with_role("date")
        found = (named or (others if len(others) == 1 else []) or dates)[:1]
    if len(found) == 1 and sample_of(table.frame[found[0]]).str.match(r"\d\d?:\d\d").all():
        found = [
            *(name for name in table.with_role("date")[:1] if not looks_numeric(table.frame[name])),
            *found,
        ]
    return table.distinct(list(dict.fromkeys(found)))


def numeric_columns(table: Table) -> list[str]:
    """The columns of numbers that no name or option marks as something other than signal."""
    claimed = [table.column(name) for name in table.given("label")]
    if "x" not in map(words, table.names):  # beside an x, y is an axis and not the label
        claimed += [name for name in table.names if words(name) == "y" and table.frame[name].nunique() <= 2]
    free = [name for name in table.names if role(name) is None and name not in claimed]
    return [name for name in free if looks_numeric(table.frame[name]) and table.frame[name].notna().any()]


def _holds_times(column: pd.Series) -> bool:
    return column.dtype.kind in "mM" or bool(sample_of(column).str.match(r"[^:]*\d:\d\d|[\d.,]+$").all())


def _without_units_row(table: Table, timing: list[str]) -> tuple[Table, dict[str, str]]:
    """Some exports put "s, mV, mV" under the header."""
    first = as_text(table.frame.iloc[0].astype(object)).str.strip(" '()[]")
    if not timing or len(table.frame) < 2 or first.str.match(r"[+-]?[\d.]").any() or not first[timing[-1]]:
        return table, {}
    options = replace(table.options, time_unit=table.options.time_unit or time_unit(first[timing[-1]]))
    return replace(table.keep(slice(1, None), "units from the second row"), options=options), first.to_dict()


def _find_series(table: Table) -> tuple[str | None, Positions]:
    """The id column, and each row's series, numbered in order of appearance."""
    named = [table.column(name) for name in table.given("id")]
    candidates = named or ([] if table.options.id is False else table.with_role("id", "key", "patient"))
    numbered = {name: _number(table, name) for name in candidates}
    if not named:  # an id for each row numbers the readings, not the series
        numbered = {name: series for name, series in numbered.items() if series.max() + 1 < len(series)}
    if not numbered:
        return None, np.zeros(len(table.frame), np.intp)
    key = max(numbered, key=lambda name: numbered[name].max())
    key = next((name for name in numbered if role(name) == "id"), key)
    series = numbered[key]
    firsts = np.flatnonzero(np.diff(np.maximum.accumulate(series), prepend=-1))
    for name, other in numbered.items():
        if (other != other[firsts][series]).any() and (role(key) != "id" or role(name) == "patient"):
            raise InputError(
                f"The id is ambiguous: one {key!r} has several values of {name!r}. Name the column that tells "
                "the series apart in id=, or list both."
            )
    return key, series


def _number(table: Table, name: str) -> Positions:
    column = table.frame[name]
    return pd.factorize(column.str.strip() if table.index is None else column, use_na_sentinel=False)[0]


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
        if not ((cells == leading).fillna(False) | cells.isna() | cells.isin([""])).all():
            return False
    return True


def _arrange(table: Table, timing: list[str], series: Positions, values: Floats) -> Signals:
    """Sort the readings, and lay them on an even grid if they have times."""
    counts = np.bincount(series)
    order = np.argsort(series, kind="stable")
    if not timing:
        return Signals(pack_points(values[order], counts), rate=table.options.rate)
    times = _times(table, timing)
    seconds = unwrapped(Times(times.seconds[order], times.kind), counts)
    if ((np.diff(seconds) < 0) & (np.diff(series[order]) == 0)).any():
        by_time = np.lexsort((seconds, series[order]))
        order, seconds = order[by_time], seconds[by_time]
    rate = table.options.rate
    counted = times.kind == "number" and (role(timing[0]) == "count" or bool(rate and _counts_up(seconds)))
    grid = lay_out(seconds, counts, None if counted else rate)
    points, merged = grid.fill(values[order])
    _check_repeated_times(table, timing, order, merged[seconds[merged] == seconds[merged + 1]])
    notes = [f"time: {' and '.join(timing)}"]
    if len(merged):
        notes.append(f"points that average several readings: {len(merged):,}")
    starts = None if counted else Times(grid.starts, times.kind)
    return Signals(
        pack_points(points, grid.lengths), rate=rate if counted else grid.rate, starts=starts, notes=notes
    )


def _counts_up(seconds: Floats) -> bool:
    return bool((seconds % 1 == 0).all() and (np.diff(seconds) == 1).any())


def _times(table: Table, timing: list[str]) -> Times:
    column, options = table.frame[timing[-1]], table.options
    if len(timing) > 1:
        dates = as_text(table.frame[timing[0]]).str.strip().str.replace(r"[ T]00:00:00$", "", regex=True)
        column = (dates + " " + as_text(column).str.strip()).rename(" and ".join(timing))
    unit = options.time_unit or time_unit(timing[-1])
    return parse_times(column, unit=unit, dayfirst=options.dayfirst, decimal=table.decimal)


def _check_repeated_times(table: Table, timing: list[str], order: Positions, clashes: Positions) -> None:
    """Different values at one time usually mean mixed-up series, so only a stated rate lets a few be averaged."""
    if len(clashes) > (_MOST_REPEATED_TIMES * len(order) if table.options.rate else 0):
        first, second = table.frame.index[order[clashes[0] :][:2]]
        raise InputError(
            f"Rows {first} and {second} have the same time, {shown(table.frame[timing[-1]][first])}, but different "
            "values. If they are different series, pass id=; if different channels, give each a column. If the "
            "times are too coarse, pass time=False and rate= to go by row order. A few repeats are averaged "
            "once rate= is given."
        )
