"""Tables with a row for each series."""

import numpy as np
import pandas as pd

from nbwlabel.data.cells import looks_numeric, sample_of
from nbwlabel.data.grid import Floats, lay_out, unwrapped
from nbwlabel.data.packing import pack
from nbwlabel.data.signals import Signals
from nbwlabel.data.tables.long import numeric_columns
from nbwlabel.data.tables.names import Run, time_unit, words
from nbwlabel.data.tables.table import Table, abridged
from nbwlabel.data.times import parse_times
from nbwlabel.errors import InputError


def read_wide(table: Table) -> Signals:
    runs = (
        chosen_runs(table)
        or _listed_run(table)
        or (_own_runs(table) if table.has_header else _bare_run(table))
    )
    blocks, rates = zip(*(_points(table, run) for run in runs), strict=True)
    if len({block.shape for block in blocks}) > 1:
        raise InputError("The runs of columns in channels= differ in length. Choose runs of the same times.")
    ids, used = table.row_ids()
    signal = {name for run in runs for name in run.columns}
    spans = ", ".join(f"{run.columns[0]} to {run.columns[-1]}" for run in runs)
    named = len(runs) > 1 or (len(runs[0].stem) > 1 and not runs[0].is_time)
    return Signals(
        pack(np.stack(blocks, axis=2) if len(blocks) > 1 else blocks[0]),
        ids=ids,
        metadata=table.facts(name for name in table.names if name not in signal and name not in used),
        rate=rates[0],
        channels=[run.stem for run in runs] if named else None,
        notes=[f"signal: columns {spans}", *table.notes],
    )


def chosen_runs(table: Table) -> list[Run]:
    """The runs that ``channels=`` names by their stem, such as "hr" for hr_0, hr_1; or none."""
    by_stem = {words(run.stem): run for run in reversed(table.runs) if run.stem}
    wanted = [words(str(name)) for name in table.given("channels") if name not in table.frame]
    return [by_stem[stem] for stem in wanted] if by_stem.keys() >= set(wanted) else []


def _listed_run(table: Table) -> list[Run]:
    """The columns in ``channels=``; or, where no names are numbered, all those of numbers."""
    columns = [table.column(name) for name in table.given("channels")]
    if not columns and table.has_header and not table.runs:
        columns = numeric_columns(table)
    return [Run(columns, [str(place) for place in range(len(columns))])] if columns else []


def _own_runs(table: Table) -> list[Run]:
    """The longest run, and as more channels those with its numbers. Much shorter ones are metadata."""
    runs = [run for run in table.runs if _holds_numbers(table, run)]
    if not runs:
        raise InputError(
            f"Found no numbered run of columns, such as t0, t1, t2, among {abridged(table.names)}. "
            "List the signal's columns in channels=."
        )
    longest = len(runs[0].columns)
    runs = [run for run in runs if 2 * len(run.columns) > longest or (run.is_time and not run.is_short)]
    if any(sorted(run.marks) != sorted(runs[0].marks) for run in runs):
        raise InputError(
            f"The signal is ambiguous: there are runs of columns named {[run.stem for run in runs]}, of "
            "different lengths. Name the one to use in channels=."
        )
    return runs


def _holds_numbers(table: Table, run: Run) -> bool:
    return any(looks_numeric(table.frame[name]) for name in run.columns)


def _bare_run(table: Table) -> list[Run]:
    """With no header, the signal is all but the text at either end, unless an end looks like no signal."""
    columns = list(table.runs[0].columns) if table.runs else []
    for end in (0, -1):
        while (
            columns
            and len(sample_of(table.frame[columns[end]]))
            and not looks_numeric(table.frame[columns[end]])
        ):
            columns.pop(end)
    if len(columns) < 2:
        raise InputError(
            "The table has no header and under two columns of numbers. Pass time=0, or add a header."
        )
    for outer, inner in ((columns[0], columns[1:4]), (columns[-1], columns[-4:-1])):
        if stands_apart(table.signal([outer])[:, 0], table.signal(inner)):
            raise InputError(
                f"With no header, column {outer} is ambiguous: it is unlike its neighbours, so it "
                f"may not be signal. Pass label={outer}, id={outer} or time={outer}; or, if it is signal, "
                f"channels=range({columns[0]}, {int(columns[-1]) + 1})."
            )
    return [Run(columns, columns)]


def stands_apart(column: Floats, neighbours: Floats) -> bool:
    """Whether a column looks like labels, ids or times beside these columns of signal."""
    others = neighbours[~np.isnan(neighbours)]
    if np.isnan(column).any() or len(np.unique(column)) < 2 or not len(others):
        return False
    rising = len(column) > 7 and (np.diff(column) > 0).all() and not (np.diff(neighbours, axis=0) > 0).all()
    width = np.ptp(others)
    beyond = column.max() < others.min() - width or column.min() > others.max() + width
    return bool(rising or ((column % 1 == 0).all() and (beyond or (others % 1 != 0).mean() > 0.5)))


def _points(table: Table, run: Run) -> tuple[Floats, float | None]:
    """A run's values in order of time, with a gap for each time that has no column; and the rate."""
    options = table.options
    unit = options.time_unit or time_unit(run.after) or (time_unit(run.before) if len(run.stem) > 1 else None)
    marks = pd.Series(run.marks, name="the header")
    decimal = "," if marks.str.contains(",").any() else "."
    times = parse_times(marks, unit=unit, dayfirst=options.dayfirst, decimal=decimal)
    counts = np.array([len(marks)])
    seconds = unwrapped(times, counts)
    order = np.argsort(seconds)
    grid = lay_out(seconds[order], counts, None)
    if grid.slots is not None and not np.diff(grid.slots).all():
        twin = order[np.diff(grid.slots).argmin()]
        raise InputError(
            f"The column {run.columns[twin]!r} has the same time as another. Remove one of them."
        )
    points, _ = grid.fill(table.signal([run.columns[place] for place in order]).T)
    counted = times.kind == "number" and (seconds % 1 == 0).all()
    return points.T, options.rate or (None if counted else grid.rate)
