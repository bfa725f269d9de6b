"""Turning a column of cells into numbers, ids or facts. Its index holds the row numbers that errors cite."""

from collections.abc import Iterable
from contextlib import suppress
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
from numpy.typing import NDArray

from nbwlabel.data.alignment import shown
from nbwlabel.errors import InputError

NUMBER = r"[+-]?(?:\d+[.,]?\d*|[.,]\d+)(?:[eE][+-]?\d+)?"

EMPTY = ["", "NaN", "NA", "N/A", "#N/A", "<NA>", "NULL", "None", "?", ".", "-", "--", "---"]

_THOUSANDS = r"[+-]?[1-9]\d{0,2}[.,]\d{3}"
_NO_BREAK_SPACES = "\u00a0\u202f"  # between thousands
_MEANT_AS_NUMBER = rf"(?:{NUMBER}|[+-]?\d{{1,3}}(?:[ {_NO_BREAK_SPACES}.,']\d{{3}})+(?:[.,]\d+)?) ?%?"
_SAMPLE = 1000


def as_text(column: pd.Series) -> pd.Series:
    return column.astype("str").fillna("")


def is_filled(column: pd.Series) -> NDArray[np.bool_]:
    """Which cells of a file's column are not blank."""
    return (column.notna() if column.dtype.kind in "fM" else column.str.strip() != "").to_numpy()


def sample_of(column: pd.Series) -> pd.Series:
    """Some of the filled cells, from all over the column, as text."""
    step = len(column) // 4
    stretches = [column.iloc[part * step :][: _SAMPLE // 4] for part in range(4)]
    text = as_text(pd.concat(stretches) if len(column) > _SAMPLE else column).str.strip()
    filled = text[~_is_empty(text)]
    if len(column) > _SAMPLE and len(filled) < 10:  # a sparse column, such as a cuff's pressure beside an ECG
        text = as_text(column.dropna()).str.strip()
        filled = text[~_is_empty(text)].iloc[:_SAMPLE]
    return filled


def looks_numeric(column: pd.Series) -> bool:
    """Whether the column is meant to hold numbers, even if some cells are spoiled."""
    if column.dtype.kind in "biufmM":
        return column.dtype.kind in "iuf"
    return bool(sample_of(column).str.fullmatch(_MEANT_AS_NUMBER).mean() >= 0.2)


def numbers(column: pd.Series, decimal: str | None, missing: Iterable[object] = ()) -> NDArray[np.float64]:
    """The column as floats, with NaN for empty cells and for the words in ``missing``.

    ``decimal`` is the decimal mark: ``"."``, ``","``, None to go by this column alone, or ``"?"`` to do
    so in a file whose separator suggests that a point may group thousands.
    """
    if column.dtype.kind in "biuf":
        return column.to_numpy(np.float64, na_value=np.nan)
    text = as_text(column)
    if decimal in (".", None):
        with suppress(pa.ArrowInvalid):
            return _cast(text.mask(text == ""))
    text = (
        text.str.strip()
        .str.replace("\N{MINUS SIGN}", "-")
        .str.replace(f"[{_NO_BREAK_SPACES}]", "", regex=True)
    )
    text = text.mask(_is_empty(text) | text.isin([word for word in missing if isinstance(word, str)]))
    if (decimal if decimal in (".", ",") else _decimal_mark(text, doubt_points=decimal == "?")) == ",":
        if (pointed := text.str.contains(".", regex=False).to_numpy()).any():
            raise cell_error(column, pointed.argmax(), "a number with a decimal comma and no thousands mark")
        text = text.str.replace(",", ".")
    try:
        return _cast(text)
    except pa.ArrowInvalid:
        readable = text.isna() | text.str.fullmatch(NUMBER.replace(",", "") + "|(?i:[+-]?inf(?:inity)?)")
        advice = "Correct it, or name it in missing= to make it a gap."
        raise cell_error(column, readable.to_numpy().argmin(), "a plain number", advice) from None


def evident_decimal(text: pd.Series) -> str | None:
    """The decimal mark, if these cells show one and only one that cannot be a thousands mark."""
    telling = text[text.str.fullmatch(NUMBER) & ~text.str.fullmatch(_THOUSANDS)]
    marks = [mark for mark in ".," if telling.str.contains(mark, regex=False).any()]
    return marks[0] if len(marks) == 1 else None


def typed(column: pd.Series, decimal: str | None = None) -> pd.Series:
    """Cells from a file as numbers where that loses nothing (``007`` stays text), and otherwise as text."""
    text = as_text(column).str.strip()
    text = text.mask(text == "")
    decimal = "." if column.dtype.kind == "f" else decimal
    if not text.str.fullmatch(r"[+-]?0\d.*|[+-]?\d{16,}").any():
        with suppress(InputError):
            values = pd.Series(numbers(text, decimal), column.index, name=column.name)
            if values.notna().any():
                return (
                    values.astype(np.int64) if ((values % 1 == 0) & (values.abs() < 1e15)).all() else values
                )
    return text


def typed_ids(column: pd.Series) -> pd.Series:
    """Ids from a file: integers if all are written as plain integers, and otherwise text."""
    text = as_text(column).str.strip()
    if text.str.fullmatch(r"(?:0|-?[1-9]\d{0,17})(?:\.0)?").all():
        return text.str.removesuffix(".0").astype(np.int64)
    return text.mask(text == "")


def cell_error(
    column: pd.Series, position: Any, expected: str, advice: str = "Correct that cell."
) -> InputError:
    cell = column.iloc[position]
    found = "is empty" if pd.isna(cell) is True or cell == "" else f"holds {shown(cell)}"
    return InputError(
        f"Row {column.index[position]} of {column.name!r} {found}; expected {expected}. {advice}"
    )


def _is_empty(text: pd.Series) -> pd.Series:
    return text.str.lower().isin([word.lower() for word in EMPTY])


def _cast(text: pd.Series) -> NDArray[np.float64]:
    # Arrow rounds correctly, so a value hashes the same from a CSV file as from the array that was saved.
    return pa.array(text).cast(pa.float64()).to_numpy(zero_copy_only=False)


def _decimal_mark(text: pd.Series, *, doubt_points: bool) -> str:
    if evident := evident_decimal(text.dropna()):
        return evident
    doubtful = (text.str.fullmatch(_THOUSANDS) & (doubt_points | text.str.contains(","))).to_numpy()
    if doubtful.any():
        raise InputError(
            f"Row {text.index[doubtful.argmax()]} of {text.name!r} holds {text[doubtful].iloc[0]!r}, which "
            "is ambiguous: the mark may be a decimal or a thousands mark. Pass decimal=',' or decimal='.' "
            "if it is the first, and remove it if it is the second."
        )
    return "."
