"""Telling whether a table has a row for each series (wide) or for each reading (long)."""

import re
from collections.abc import Sequence
from dataclasses import replace

import pandas as pd

from nbwlabel.data.cells import as_text
from nbwlabel.data.options import Options, listed
from nbwlabel.data.signals import Signals
from nbwlabel.data.tables.long import numeric_columns, read_long
from nbwlabel.data.tables.names import dates_an_event
from nbwlabel.data.tables.table import Table, abridged, patient_column
from nbwlabel.data.tables.timing import time_columns
from nbwlabel.data.tables.wide import chosen_runs, read_wide
from nbwlabel.errors import InputError

_SUMMARY = r"(?i)(?:grand )?(?:totals?|sum|summe|mean|average|median|std|sd):?"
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
    if layout is None and _is_plain(table):
        table = replace(table, options=replace(table.options, layout="wide"))
    signals = table_signals(table)
    return replace(signals, channels=wanted) if wanted else signals


def _is_plain(table: Table) -> bool:
    """Whether a DataFrame is rows of numbers under any names, with no run, time or repeated id to go by."""
    if table.runs or table.given("id") or time_columns(table):
        return False
    columns = numeric_columns(table)
    if len(columns) < 3 or any(not table.frame[name].is_unique for name in table.with_role("id", "key")):
        return False
    repeats = any(not table.frame[name].is_unique for name in table.with_role("patient"))
    few = len(columns) < 5 or len(table.frame) > 100 * len(columns)
    if (table.options.rate and few) or (repeats and len(columns) <= 12):
        raise InputError(
            f"The columns {abridged(columns, 4)} are ambiguous. If they are channels, with a row for each "
            "reading, list them in channels=. If each row is a series, use read(frame, layout='wide')."
        )
    return True


def _layout(table: Table) -> str:
    options = table.options
    if options.time is not None:
        return "long"
    if not table.has_header:
        return "long" if len(table.names) == 1 else "wide"
    if options.channels is not None:
        return "wide" if chosen_runs(table) else "long"
    timed = bool(time_columns(table))
    ids = [table.column(name) for name in table.given("id")] or table.with_role("id", "key", "patient")
    row_per_id = any(table.frame[name].is_unique for name in ids)
    if table.runs:
        return _layout_with_run(table, row_per_id or _has_named_rows(table))
    one_column = len(table.names) - len(table.with_role("index")) == 1
    if not (timed or one_column or ((options.rate or ids) and not row_per_id)):
        raise InputError(
            f"Cannot tell the signal among the columns {abridged(table.names)}: there is no time column and "
            "no numbered run such as t0, t1, t2. For a row per reading, give read() time= or rate=. For a "
            "row per series, pass layout='wide' and the columns in channels=. For reports, pass text=."
        )
    return "long"


def _has_named_rows(table: Table) -> bool:
    """Whether each row has a name of its own, in a column such as "mrn" or in a DataFrame's index."""
    named = table.index is not None and table.index.inferred_type == "string" and table.index.is_unique
    return not table.with_role("id", "key") and (
        named or any(table.frame[name].is_unique for name in table.with_role("source"))
    )


def _layout_with_run(table: Table, row_per_id: bool) -> str:
    run, timing = table.runs[0], time_columns(table)
    # Beside a run of points, an "alarm_time" or a "date" is a fact about the row.
    timed = bool(timing) and (run.is_short or not all(map(dates_an_event, timing)))
    points = run.is_time or run.is_lengthy
    in_runs = sum(len(other.columns) for other in table.runs if other.marks == run.marks)
    if run.is_channels or (timed and not points and not row_per_id):
        return "long"
    if (run.is_time and run.is_lengthy) or (row_per_id and (points or not table.with_role("time"))):
        return "wide"
    others = len(numeric_columns(table)) - in_runs
    if not timed and (points or others <= 1 or in_runs > 3 * others):
        return "wide"
    raise InputError(
        f"The columns {abridged(run.columns, 4)} are ambiguous: they may be the points of a series in each "
        "row, or channels read at one time. Give read() layout='wide' for the first or layout='long' for "
        "the second."
    )


def _without_footer(table: Table) -> Table:
    """Leave out closing rows such as "Total" and a lone "Collection Halted"."""
    footer = 0
    for count in range(1, min(8, len(table.frame))):
        first, *others = as_text(table.frame.iloc[-count].astype(object)).str.strip()
        alone = others and not any(others)
        # A word that other rows begin with too is an id or a fact: the patient SD, the median nerve.
        summary = (
            re.fullmatch(_SUMMARY, first)
            and (as_text(table.frame.iloc[:, 0]).str.strip() == first).sum() == 1
        )
        if summary or (alone and re.fullmatch(_SENTENCE, first)):
            footer = count
        elif first.lower() not in ("min", "max", "count"):  # these may be names, unless a summary is above
            break
    return table.keep(slice(-footer), f"footer rows left out: {footer}") if footer else table
