"""Finding the header in a file of cells: below a title, or not there at all."""

import re

import numpy as np
import pandas as pd

from nbwlabel.data.cells import NUMBER, cell_error, evident_decimal
from nbwlabel.data.options import Options
from nbwlabel.data.tables.names import role
from nbwlabel.data.tables.table import Table
from nbwlabel.errors import InputError, check_count

_HEAD_ROWS = 120
_HEAD_CELLS = 200_000

Rows = dict[int, list[str]]


def table_from_cells(cells: pd.DataFrame, options: Options, *, european: bool = False) -> Table:
    """Name the columns of text cells. Their index holds row numbers, and NaN pads short rows."""
    padded, cells = cells, cells.fillna("")
    blank = _blank_rows(cells)
    if blank.all():
        raise InputError("The file is empty. Expected a table with at least one row of data.")
    head = cells[~blank].iloc[: max(10, min(_HEAD_ROWS, _HEAD_CELLS // cells.shape[1]))]
    rows = {number: _trimmed(row) for number, row in zip(head.index, head.to_numpy().tolist(), strict=True)}
    first, has_header = _find_start(rows, options.header)
    names = rows[first] if has_header else [str(place) for place in range(_width(cells))]
    if options.channels is not None:  # unnamed columns cast doubt on the names, unless the user picks by name
        names += [""] * (padded.loc[first].count() - len(names))
    # In a table of one column, a blank row is an empty cell.
    kept = ~blank if len(names) > 1 else cells.index <= cells.index[~blank][-1]
    body = cells[kept & (cells.index >= first + has_header)]
    _check_nothing_beyond(body, len(names))
    used = [place for place, name in enumerate(names) if name or (body[place].str.strip() != "").any()]
    sample = pd.Series([cell for number, row in rows.items() if number >= first for cell in row], dtype="str")
    return Table.of(
        body[used],
        [names[place] or f"Unnamed: {place}" for place in used],
        options,
        decimal=options.decimal or evident_decimal(sample) or ("?" if european else None),
        has_header=has_header,
    )


def _find_start(rows: Rows, header: int | None) -> tuple[int, bool]:
    """The number of the table's first row, and whether that is a header."""
    if header is False:
        return next(number for number, row in rows.items() if not row[0].startswith("#")), False
    if header is not None:
        number = min(rows) if header is True else check_count("header (a row number, or False)", header)
        if number not in rows:
            raise InputError(f"header={number}, but that row is empty or too far down. Rows count from 1.")
        return number, True
    usual = np.quantile([len(row) for row in rows.values()][len(rows) // 2 :], 0.5, method="lower")
    starts = [
        number
        for number, row in rows.items()
        if len(row) >= 0.75 * usual or 2 * len(_numbers(row)) > len(row)
    ]
    # In a narrow table, details such as "Device, X100" are as wide as the header.
    timed = [
        number for number in starts if "time" in map(role, rows[number]) and not _numbers(rows[number]).size
    ]
    first = timed[0] if timed and usual <= 4 else starts[0]
    if _is_header(rows[first], first):
        return first, True
    if above := [number for number in rows if number < first and not rows[number][0].startswith("#")]:
        raise InputError(
            f"Row {first} holds data in {len(rows[first])} cells, but row {above[-1]} above it has only "
            f"{len(rows[above[-1]])}, so it is no header for them. Check the separator= and the decimal mark; "
            "or name every column, or remove the rows above the data."
        )
    return first, False


def _is_header(row: list[str], number: int) -> bool:
    values = _numbers(row)
    timed = [cell for cell in row if re.match(r"\d+:\d\d|\d{1,4}[-/.]\d\d?[-/.]\d", cell)]
    if not len(values):
        return len(timed) != 1 or any(map(role, row))
    if not row[0] and len(values) == 1:
        return values[0] == 0
    named = not row[0] or any(role(cell) for cell in row if cell[:1].isalpha() and len(cell) > 1)
    if named and (np.diff(values) > 0).all():
        return True
    if len(values) < 3 or timed:
        return values.tolist() == [0, 1] and not timed
    steps = np.diff(values)
    if steps.min() <= 0 or np.ptp(steps) > 0.5 * steps.mean():
        return False
    even = np.allclose(steps, steps[0])
    if (even and values[0] <= steps[0]) or (values[0] == 0 and len(values) > 8):
        return True
    if even and len(values) > 4:
        raise InputError(
            f"Row {number} is ambiguous: its evenly spaced numbers may be a header or data. "
            f"Pass header={number} or header=False."
        )
    return False


def _numbers(row: list[str]) -> np.ndarray:
    return np.array([float(cell.replace(",", ".")) for cell in row if re.fullmatch(NUMBER, cell)])


def _trimmed(row: list[str]) -> list[str]:
    cells = [cell.strip().strip("'") for cell in row]
    while len(cells) > 1 and not cells[-1]:
        cells.pop()
    return cells


def _blank_rows(cells: pd.DataFrame) -> np.ndarray:
    candidates = np.arange(len(cells))
    for place in cells:
        if len(candidates):
            column = cells[place] if len(candidates) == len(cells) else cells[place].iloc[candidates]
            candidates = candidates[(column.str.strip() == "").to_numpy()]
    blank = np.zeros(len(cells), bool)
    blank[candidates] = True
    return blank


def _width(cells: pd.DataFrame) -> int:
    return next(place + 1 for place in reversed(cells.columns) if (cells[place].str.strip() != "").any())


def _check_nothing_beyond(body: pd.DataFrame, width: int) -> None:
    for place in body.columns[width:]:
        if (filled := (body[place].str.strip() != "").to_numpy()).any():
            raise cell_error(
                body[place].rename(f"column {place + 1}"),
                filled.argmax(),
                f"nothing, as the header names {width} columns",
                "Look for a separator in a cell that lacks quotes, or choose the signal with channels=.",
            )
