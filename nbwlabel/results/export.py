"""Writing files that hold patient data: whole or not at all, private, and never a formula."""

import os
import re
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime, timedelta
from numbers import Integral, Number
from pathlib import Path
from typing import IO

import pandas as pd

from nbwlabel.errors import InputError

PathLike = str | os.PathLike[str]

_EXCEL_MAX_ROWS = 1_048_575
_EXCEL_MAX_INTEGER = 10**15
# Where a cell may start, in any locale's reading of a CSV file. A bare sign or number is harmless.
_FORMULA_START = re.compile(r"(?:^|(?<=[;\t\r\n]))(?=\s*[=+\-@])(?![+-][\d.]*\Z)")


@contextmanager
def replacing(path: PathLike) -> Iterator[IO[bytes]]:
    """Open a file, readable by its owner only, that takes the place of ``path`` once it is complete."""
    target = Path(path).expanduser().resolve()
    if target.is_dir() or not target.parent.is_dir():
        raise InputError(f"Cannot write {os.fspath(path)!r}: expected a file name in a folder that exists.")
    handle, draft = tempfile.mkstemp(dir=target.parent, prefix=f".{target.name}.")
    try:
        with os.fdopen(handle, "wb") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        Path(draft).replace(target)
    finally:
        Path(draft).unlink(missing_ok=True)


def save_table(table: pd.DataFrame, path: PathLike) -> None:
    """Write the columns of ``table`` in the format that the file's ending names."""
    writers = {".csv": write_csv, ".parquet": _write_parquet, ".xlsx": _write_excel}
    ending = Path(path).suffix.lower()
    if ending not in writers:
        raise InputError(f"Cannot save a {ending or 'nameless'} file. Use one of {', '.join(writers)}.")
    with replacing(path) as file:
        writers[ending](table, file)


def write_csv(table: pd.DataFrame, file: IO[bytes]) -> None:
    """CSV cannot mark a cell as text, so one that would run as a formula gets a leading apostrophe."""
    safe = table.rename(columns=_defuse)
    for name in safe.select_dtypes(exclude=["number", "bool", "datetime", "datetimetz"]):
        safe[name] = pd.Series(map(_defuse, safe[name]), index=safe.index, dtype=object)
    safe.to_csv(file, index=False, lineterminator="\r\n")


def _defuse(value: object) -> object:
    is_text = not isinstance(value, Number) and not pd.isna(value)
    return _FORMULA_START.sub("'", str(value)) if is_text else value


def _write_parquet(table: pd.DataFrame, file: IO[bytes]) -> None:
    mixed = [name for name in table if pd.api.types.infer_dtype(table[name]).startswith("mixed")]
    table.astype(dict.fromkeys(mixed, "string")).to_parquet(file, index=False)


def _write_excel(table: pd.DataFrame, file: IO[bytes]) -> None:
    if len(table) > _EXCEL_MAX_ROWS:
        raise InputError(
            f"Excel holds {_EXCEL_MAX_ROWS:,} rows, not {len(table):,}. Save as .csv or .parquet."
        )
    exact = table.select_dtypes(exclude="floating")
    as_text = [name for name, column in exact.items() if any(map(_excel_alters, column.dropna()))]
    with pd.ExcelWriter(file, engine="xlsxwriter", engine_kwargs={"options": {"in_memory": True}}) as writer:
        sheet = writer.book.add_worksheet("labels")
        sheet.add_write_handler(str, lambda _, *cell: sheet.write_string(*cell) if cell[2] else None)
        table.astype(dict.fromkeys(as_text, "string")).to_excel(
            writer, sheet_name="labels", index=False, freeze_panes=(1, 0)
        )


def _excel_alters(value: object) -> bool:
    """Excel rounds long integers, such as accession numbers, and has no zones, microseconds or durations."""
    if isinstance(value, datetime):
        return value.tzinfo is not None or value.microsecond % 1000 > 0
    if isinstance(value, Integral):
        return abs(int(value)) >= _EXCEL_MAX_INTEGER
    return isinstance(value, timedelta)
