"""Putting the readings of a long table in time."""

from typing import Any

import numpy as np
import pandas as pd

from nbwlabel.data.alignment import Positions, shown
from nbwlabel.data.cells import as_text, looks_numeric, sample_of
from nbwlabel.data.grid import Floats, lay_out, unwrapped
from nbwlabel.data.packing import pack_points
from nbwlabel.data.signals import Signals
from nbwlabel.data.tables.names import role, time_unit, words
from nbwlabel.data.tables.table import Table
from nbwlabel.data.times import Times, parse_times
from nbwlabel.errors import InputError

_MOST_REPEATED_TIMES = 0.05


def time_columns(table: Table) -> list[str]:
    """The column that times each reading, or a date and a clock time that do so together."""
    if table.options.time is not None:
        found = [table.column(name) for name in table.given("time")]
    else:
        others = [name for name in table.with_role("other time") if _holds_times(table.frame[name])]
        named = [name for name in table.with_role("time", "count") if name not in table.given("channels")]
        named.sort(key=lambda name: _doubts(table.frame[name]))
        dates = table.with_role("date")
        found = (named or (others if len(others) == 1 else []) or dates)[:1]
    if len(found) == 1 and sample_of(table.frame[found[0]]).str.match(r"\d\d?:\d\d").all():
        found = [
            *(name for name in table.with_role("date")[:1] if not looks_numeric(table.frame[name])),
            *found,
        ]
    return table.distinct(list(dict.fromkeys(found)))


def arrange(table: Table, timing: list[str], series: Positions, values: Floats) -> Signals:
    """Sort the readings, and lay them on an even grid if they have times."""
    counts = np.bincount(series)
    order: Any = slice(None)
    if (series[1:] < series[:-1]).any():
        order = np.argsort(series.astype(np.min_scalar_type(len(counts))), kind="stable")  # a radix sort
    if not timing:
        return Signals(pack_points(values[order], counts), rate=table.options.rate)
    times = _times(table, timing)
    seconds = unwrapped(Times(times.seconds[order], times.kind), counts)
    if len(disordered := _disordered(seconds, counts)):
        if isinstance(order, slice):
            order, seconds = np.arange(len(series)), seconds.copy()
        for start, end in disordered.tolist():
            by_time = start + np.argsort(seconds[start:end])
            order[start:end], seconds[start:end] = order[by_time], seconds[by_time]
    rate = table.options.rate
    counted = times.kind == "number" and (role(timing[0]) == "count" or bool(rate and _counts_up(seconds)))
    grid = lay_out(seconds, counts, None if counted else rate)
    points, merged = grid.fill(values[order] if isinstance(order, slice) else values.take(order, axis=0))
    _check_repeated_times(table, timing, order, merged[seconds[merged] == seconds[merged + 1]])
    notes = [f"time: {' and '.join(timing)}"]
    if len(merged):
        notes.append(f"points that average several readings: {len(merged):,}")
    starts = None if counted else Times(grid.starts, times.kind)
    return Signals(
        pack_points(points, grid.lengths), rate=rate if counted else grid.rate, starts=starts, notes=notes
    )


def _disordered(seconds: Floats, counts: Positions) -> Positions:
    """The start and end of each series whose times go backwards somewhere."""
    ends = np.cumsum(counts)
    backwards = np.append(seconds[1:] < seconds[:-1], False)
    backwards[ends - 1] = False
    return np.column_stack([ends - counts, ends])[np.logical_or.reduceat(backwards, ends - counts)]


def _counts_up(seconds: Floats) -> bool:
    return bool((np.rint(seconds) == seconds).all() and (np.diff(seconds) == 1).any())


def _times(table: Table, timing: list[str]) -> Times:
    column, options = table.frame[timing[-1]], table.options
    if len(timing) > 1:
        dates = as_text(table.frame[timing[0]]).str.strip().str.replace(r"[ T]00:00:00$", "", regex=True)
        column = (dates + " " + as_text(column).str.strip()).rename(" and ".join(timing))
    unit = options.time_unit or time_unit(timing[-1])
    times = parse_times(column, unit=unit, dayfirst=options.dayfirst, decimal=table.decimal)
    if times.kind != "clock" or not sample_of(column).str.fullmatch(r"\s*\d+:\d\d\s*").all():
        return times
    if options.time_unit == "s":
        return Times(times.seconds / 60, "seconds")
    # A stopwatch starts at zero. A clock that passes zero has usually been through the hour before it.
    if options.time_unit is None and times.seconds.min() == 0 and times.seconds.max() < 23 * 3600:
        raise InputError(
            f"{column.name!r} is ambiguous: its times may be minutes and seconds, or hours and minutes. "
            "Pass time_unit='s' for the first or time_unit='min' for the second."
        )
    return times


def _check_repeated_times(table: Table, timing: list[str], order: Any, clashes: Positions) -> None:
    """Different values at one time usually mean mixed-up series, so averaging even a few takes a rate=."""
    if len(clashes) > (_MOST_REPEATED_TIMES * len(table.frame) if table.options.rate else 0):
        first, second = sorted(table.frame.index[order][clashes[0] :][:2])
        raise InputError(
            f"Rows {first} and {second} have the same time, {shown(table.frame[timing[-1]][first])}, but "
            "different values. If they are different series, pass id=; if different channels, give each a "
            "column. If the times are too coarse, pass time=False and rate= to go by row order. A few "
            "repeats are averaged once rate= is given."
        )


def _doubts(column: pd.Series) -> tuple[bool, bool, bool]:
    """Reasons to prefer another time column: this one counts, stands still, or may be a temperature, T."""
    name = str(column.name)
    return role(name) == "count", column.iloc[:2].nunique() == 1, len(words(name).partition(" ")[0]) == 1


def _holds_times(column: pd.Series) -> bool:
    return column.dtype.kind in "mM" or bool(sample_of(column).str.match(r"[^:]*\d:\d\d|[\d.,]+$").all())
