"""Tables with a report in each row."""

from dataclasses import dataclass
from typing import Any

import pandas as pd

from nbwlabel.data.cells import as_text, looks_numeric, sample_of
from nbwlabel.data.samples import Found
from nbwlabel.data.tables.long import numeric_columns
from nbwlabel.data.tables.names import role
from nbwlabel.data.tables.table import Table, abridged, patient_column
from nbwlabel.errors import InputError

_PROSE_WORDS = 4


@dataclass(frozen=True)
class Reports(Found):
    """What a reader hands to `Texts`."""

    texts: Any


def holds_reports(table: Table) -> bool:
    runs = [run for run in table.runs[:1] if looks_numeric(table.frame[run.columns[0]])]
    if any(run.is_lengthy or (run.is_time and not table.with_role("text")) for run in runs):
        return False
    texts = [name for name in _text_columns(table) if role(name) == "text" or _is_varied(table.frame[name])]
    if texts and runs and not runs[0].is_short and not table.with_role("text"):
        raise _ambiguous("a run of numbers", texts[0])
    if not texts or any(table.frame[name].is_unique for name in table.with_role("id", "key")):
        return bool(texts)
    if table.with_role("time") and numeric_columns(table):
        raise _ambiguous("timed readings", texts[0])
    return True


def table_reports(table: Table) -> Reports:
    columns = [table.column(name) for name in table.given("text")]
    if not columns:
        columns = table.distinct(_text_columns(table) or (table.names if len(table.names) == 1 else []))
        if len(columns) != 1:
            raise InputError(
                f"Cannot tell which column holds the text: {abridged(columns or table.names)}. "
                "Name one in text=, or list several to join them."
            )
    texts = as_text(table.frame[columns[0]])
    for name in columns[1:]:
        texts = (texts + "\n\n" + as_text(table.frame[name])).str.strip("\n")
    ids, used = table.row_ids()
    facts = table.facts(name for name in table.names if name not in (*columns, *used))
    notes = [f"text: column {', '.join(columns)}"]
    return Reports(texts.tolist(), ids=ids, metadata=facts, groups=patient_column(facts), notes=notes)


def _ambiguous(signal: str, text: str) -> InputError:
    return InputError(
        f"The table is ambiguous: it has {signal}, and text in {text!r}. Pass kind='series' or kind='texts'."
    )


def _text_columns(table: Table) -> list[str]:
    if named := table.with_role("text"):
        return named
    in_run = set(table.runs[0].columns) if table.runs else set()
    free = [name for name in table.names if name not in in_run and role(name) is None]
    return [name for name in free if sample_of(table.frame[name]).str.count(r"\S+").mean() >= _PROSE_WORDS]


def _is_varied(column: pd.Series) -> bool:
    """Reports differ from row to row, unlike a monitor's status messages or the odd remark."""
    return 2 * as_text(column.iloc[:1000]).nunique() > min(len(column), 1000)
