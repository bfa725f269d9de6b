"""Telling whether a table has a row for each series (wide) or for each reading (long)."""

import re
from collections.abc import Sequence
from dataclasses import replace

import pandas as pd

from nbwlabel.data.cells import as_text
from nbwlabel.data.options import Options, listed
from nbwlabel.data.signals import Signals
from nbwlabel.data.tables.long import numeric_columns, read_long
from nbwlabel.data.tables.table import Table, abridged, patient_column
from nbwlabel.data.tables.timing import time_columns
from nbwlabel.data.tables.wide import chosen_runs, read_wide
from nbwlabel.errors import InputError

_MOST_NUMBERED_CHANNELS = 12
_SUMMARY = r"(?i)(?:grand )?(?:totals?|sum|summe|mean|average|median|min|max|std|sd|count):?"
_SENTENCE = r"(?:[^\W\d]+\W+)+[^\W\d]+\W*|(?i:end|eof)|#.*"


def table_signals(table: Table) -> Signals:
    table = _without_footer(table)
    signals = read_wide(table) if (table.options.layout or _layout(table)) == "wide" else read_long(table)
    return replace(signals, groups=patient_column(signals.metadata))


def frame_signals(frame: pd.DataFrame, channels: str | Sequence[str] | None, rate: float | None) -> Signals:
    """For `TimeSeries`, whose ``channels`` choose columns that the table has, or else name the signal."""
    layout = "wide" if isinstance(frame.columns, pd.RangeIndex) and frame.shape[1] > 1 else None
    table = Table.from_frame(frame, Options(rate=rate, layout=layout))
    wanted = listed(channels)
    choosing = replace(table, options=replace(table.options, channels=wanted))
    if wanted and (set(wanted) <= set(table.names) or chosen_runs(choosing)):
        return table_signals(choosing)
    signals = table_signals(table)
    return replace(signals, channels=wanted) if wanted else signals


def _layout(table: Table) -> str:
    options = table.options
    if options.time is not None:
        return "long"
    if not table.has_header:
        return "long" if len(table.names) == 1 else "wide"
    timed = bool(time_columns(table))
    if options.channels is not None:
        return "wide" if chosen_runs(table) else "long"
    ids = [table.column(name) for name in table.given("id")] or table.with_role("id", "key", "patient")
    row_per_id = any(table.frame[name].is_unique for name in ids)
    if not table.runs:
        if (
            timed
            or (options.rate and not row_per_id)
            or (ids and not row_per_id)
            or len(table.names) - len(table.with_role("index")) == 1
        ):
            return "long"
        raise InputError(
            f"Cannot tell the signal among the columns {abridged(table.names)}: there is no time column and "
            "no numbered run such as t0, t1, t2. For a row per reading, give read() time= or rate=. For a "
            "row per series, pass layout='wide' and the columns in channels=. For reports, pass text=."
        )
    run = table.runs[0]
    lengthy = len(run.columns) > _MOST_NUMBERED_CHANNELS
    in_runs = sum(len(other.columns) for other in table.runs if other.marks == run.marks)
    if run.is_channels:
        return "long"
    if row_per_id or (run.is_time and lengthy):
        return "wide"
    if timed and not (run.is_time or lengthy):
        return "long"
    if not timed and (run.is_time or lengthy or in_runs >= len(numeric_columns(table)) - 1):
        return "wide"
    raise InputError(
        f"The columns {abridged(run.columns, 4)} are ambiguous: they may be the points of a series in each "
        "row, or channels read at one time. Give read() layout='wide' for the first or layout='long' for "
        "the second."
    )


def _without_footer(table: Table) -> Table:
    """Leave out closing rows such as "Total" and a lone "Collection Halted"."""
    footer = 0
    while footer < min(5, len(table.frame) - 1):
        first, *others = as_text(table.frame.iloc[-1 - footer].astype(object)).str.strip()
        if not (
            re.fullmatch(_SUMMARY, first) or (others and not any(others) and re.fullmatch(_SENTENCE, first))
        ):
            break
        footer += 1
    return table.keep(slice(-footer), f"footer rows left out: {footer}") if footer else table
