"""Finding the header in a file of cells: below a title, or not there at all."""

import re
from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from nbwlabel.data.cells import NUMBER, cell_error, evident_decimal, is_filled
from nbwlabel.data.options import Options
from nbwlabel.data.tables.names import role, words
from nbwlabel.data.tables.table import Table
from nbwlabel.errors import InputError, check_count

Rows = dict[int, list[str]]
"""The first rows that are not blank, by number, without the empty cells that end them."""


@dataclass(frozen=True)
class Header:
    """What the top of a file says about the rest."""

    first_data_row: int
    names: list[str] | None
    decimal: str | None

    @classmethod
    def find(cls, head: list[list[str]], options: Options, *, european: bool = False) -> Self:
        rows = {number: row for number, row in enumerate(map(_trimmed, head), 1) if row}
        if not rows:
            raise InputError("The file is empty. Expected a table with at least one row of data.")
        first, named = _find_start(rows, options.header)
        names = rows[first]
        # Unnamed columns cast doubt on the names, unless the user picks some.
        if options.channels is not None:
            names = names + [""] * (len(head[first - 1]) - len(names))
        cells = pd.Series(
            [cell for number, row in rows.items() if number >= first for cell in row], dtype="str"
        )
        decimal = options.decimal or evident_decimal(cells) or ("?" if european else None)
        return cls(first + named, names if named else None, decimal)

    def table(self, body: pd.DataFrame, options: Options) -> Table:
        """Name the columns of the rows below, which are indexed by their numbers."""
        names = self.names or [str(place) for place in range(_width(body))]
        body = body.reindex(columns=range(max(len(names), body.shape[1])), fill_value="")
        _check_nothing_beyond(body, len(names))
        blank = _blank_rows(body)
        if len(names) == 1:  # here a blank row is an empty cell, unless only blank rows follow
            blank = np.logical_and.accumulate(blank[::-1])[::-1]
        used = [place for place, name in enumerate(names) if name or is_filled(body[place]).any()]
        return Table.of(
            body.loc[~blank, used] if blank.any() else body[used],
            [names[place] or _unnamed(place, names) for place in used],
            options,
            decimal=self.decimal,
            has_header=self.names is not None,
        )


def _unnamed(place: int, names: list[str]) -> str:
    """A table that pandas has saved twice already has an "Unnamed: 0"."""
    name = f"Unnamed: {place}"
    return f"{name}.{len(names)}" if name in names else name


def _find_start(rows: Rows, header: int | None) -> tuple[int, bool]:
    """The number of the table's first row, and whether that is a header."""
    if header is False:
        return next(number for number, row in rows.items() if not row[0].startswith("#")), False
    if header is not None:
        number = min(rows) if header is True else check_count("header (a row number, or False)", header)
        if number not in rows:
            raise InputError(f"header={number}, but that row is empty or too far down. Rows count from 1.")
        return number, True
    first = _first_full_row(rows)
    if _is_header(rows[first], first):
        return first, True
    above = [number for number in rows if number < first and not rows[number][0].startswith("#")]
    if above and 3 * len(rows[above[-1]]) >= len(rows[first]):  # too wide for a title
        raise InputError(
            f"Row {first} holds data in {len(rows[first])} cells, but row {above[-1]} above it has only "
            f"{len(rows[above[-1]])}, so it is no header for them. Check the separator= and the decimal "
            "mark; or name every column, or remove the rows above the data."
        )
    return first, False


def _first_full_row(rows: Rows) -> int:
    usual = np.quantile([len(row) for row in rows.values()][len(rows) // 2 :], 0.5, method="lower")
    full = [n for n, row in rows.items() if len(row) >= 0.75 * usual or 2 * len(_numbers(row)) > len(row)]
    if usual > 4:
        return full[0]
    # In a narrow table, details such as "Device, X100" are as wide as the header.
    return next((n for n in full if "time" in map(role, rows[n]) and not _numbers(rows[n])), full[0])


def _is_header(row: list[str], number: int) -> bool:
    """Names are words, or numbers that count up evenly."""
    values, steps = _numbers(row), np.diff(_numbers(row))
    times = sum(bool(re.match(r"\d+:\d\d|\d{1,4}[-/.]\d\d?[-/.]\d", cell)) for cell in row)
    known = any(role(cell) for cell in row if cell[:1].isalpha() and len(cell) > 1)
    if not values:
        return known or times != 1
    if (steps <= 0).any():  # words such as "patient" or "target" may be a row's label, but these are not
        return any(words(cell).rpartition(" ")[2] in ("id", "label") for cell in row)
    if known or (not row[0] and (len(values) > 1 or values == [0])):
        return True
    if len(values) < 3 or times:
        return values == [0, 1] and not times
    even = np.allclose(steps, steps[0])
    rounded = len(values) > 8 and np.ptp(steps) <= steps.mean() / 2
    if (even and values[0] <= steps[0]) or (rounded and values[0] == 0):
        return True
    if (even or values[0] == 0) and len(values) > 4:
        raise InputError(
            f"Row {number} is ambiguous: its rising numbers may be a header or data. "
            f"Pass header={number} or header=False."
        )
    return False


def _numbers(row: list[str]) -> list[float]:
    return [float(cell.replace(",", ".")) for cell in row if re.fullmatch(NUMBER, cell)]


def _trimmed(row: list[str]) -> list[str]:
    cells = [cell.strip().strip("'") for cell in row]
    while cells and not cells[-1]:
        cells.pop()
    return cells


def _blank_rows(body: pd.DataFrame) -> NDArray[np.bool_]:
    blank = np.ones(len(body), bool)
    for place in sorted(body, key=lambda place: body[place].dtype.kind != "f"):  # numbers are quickest
        blank &= ~is_filled(body[place])
        if not blank.any():
            break
    return blank


def _width(body: pd.DataFrame) -> int:
    return next(place + 1 for place in reversed(body.columns) if is_filled(body[place]).any())


def _check_nothing_beyond(body: pd.DataFrame, width: int) -> None:
    for place in body.columns[width:]:
        if (filled := is_filled(body[place])).any():
            raise cell_error(
                body[place].rename(f"column {place + 1}"),
                filled.argmax(),
                f"nothing, as the header names {width} columns",
                "Look for a separator in a cell that lacks quotes, or choose the signal with channels=.",
            )
