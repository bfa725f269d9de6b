"""Loading a table from a CSV, Excel or Parquet file."""

import csv
import datetime
import re
from collections import Counter
from collections.abc import Generator, Iterator
from contextlib import closing, suppress
from itertools import chain, islice, zip_longest
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa
import pyarrow.csv

from nbwlabel.data.cells import EMPTY, NUMBER
from nbwlabel.data.options import Options, listed
from nbwlabel.data.tables.header import Header
from nbwlabel.data.tables.names import role, words
from nbwlabel.data.tables.table import Table
from nbwlabel.errors import InputError

DELIMITED = (".csv", ".tsv", ".tab", ".txt")
SUFFIXES = (*DELIMITED, ".xlsx", ".xlsm", ".parquet", ".pq")

_SEPARATORS = "\t;|,"  # a tie goes to the first, since the others also occur inside cells
_HEAD_ROWS = 200
_HEAD_CHARACTERS = 1 << 18
_BATCH_CELLS = 1 << 20
_LARGE_BYTES = 1 << 17
# Longer whole numbers, and those with a leading zero, may be codes that must stay as written.
_MEASUREMENT = r"(?:-?(?:0|[1-9]\d{0,3}|\d+[.,]\d+)(?:[eE][+-]?\d+)?)?"
_TIMESTAMP = r"\d{4}-\d\d-\d\d[ T][\d:.]+"

Row = list[str]


def load_table(file: Path, options: Options) -> Table:
    suffix = file.suffix.lower()
    if suffix in (".parquet", ".pq"):
        return Table.from_frame(pd.read_parquet(file), options)
    if suffix in DELIMITED:
        return _delimited_table(file, options)
    rows = _excel_rows(file, options.sheet)
    header = Header.find(rows[:_HEAD_ROWS], options)
    return header.table(_text_cells(iter(rows), header.first_data_row), options)


def _delimited_table(file: Path, options: Options) -> Table:
    with file.open(encoding=options.encoding) as stream:
        lines = [*stream.readlines(_HEAD_CHARACTERS), *islice(stream, 5)][:_HEAD_ROWS]
    separator = options.separator or _find_separator("".join(lines))
    with closing(_rows(file, options.encoding, separator)) as rows:
        head = list(islice(rows, len(lines)))
        header = Header.find(head, options, european=separator == ";")
        if file.stat().st_size > _LARGE_BYTES and separator != " " and header.decimal != "?":
            with suppress(pa.ArrowInvalid):
                return header.table(_tidy_cells(file, separator, head, header, options), options)
        return header.table(_text_cells(chain(head, rows), header.first_data_row), options)


def _find_separator(head: str) -> str:
    """The character that most lines have, and have equally often, outside quotes."""
    lines = [line for line in re.sub(r'"[^"]*"', "x", head).split("\n") if line.strip()]

    def score(separator: str) -> int:
        counts = Counter(line.count(separator) for line in lines if separator in line)
        return counts.total() + max(counts.values()) if 2 * counts.total() > len(lines) else 0

    best = max(_SEPARATORS, key=score)
    if lines and re.fullmatch(rf" *{NUMBER}(?: +(?:{NUMBER}|(?i:nan)))+ *".replace(",", ""), lines[-1]):
        return " "
    return best if score(best) else ","


def _rows(file: Path, encoding: str, separator: str) -> Generator[Row, None, None]:
    with file.open(encoding=encoding, newline="") as stream:
        if separator == " ":
            yield from map(str.split, stream)
            return
        # Without strict, an unclosed quote would swallow the rows below it.
        reader, done = csv.reader(stream, delimiter=separator, skipinitialspace=True, strict=True), 0
        try:
            for row in reader:
                done = reader.line_num
                yield row
        except csv.Error as error:
            raise InputError(
                f"The row on line {done + 1} cannot be read ({error}). Look there for an unmatched quote."
            ) from None


def _text_cells(rows: Iterator[Row], first: int) -> pd.DataFrame:
    """The rows from number ``first`` on, whatever their lengths."""
    rows, batches, size = islice(rows, first - 1, None), [], _HEAD_ROWS
    while batch := list(islice(rows, size)):
        batches.append(pd.DataFrame(dict(enumerate(zip_longest(*batch))), range(len(batch)), dtype="str"))
        size = _BATCH_CELLS // (batches[-1].shape[1] + 1) + 1
    cells = pd.concat(batches).astype("str").fillna("") if batches else pd.DataFrame()
    return cells.set_axis(range(first, first + len(cells)))


def _tidy_cells(
    file: Path, separator: str, head: list[Row], header: Header, options: Options
) -> pd.DataFrame:
    """The fast path for a large file that goes on as it begins. Raises ArrowInvalid if it does not."""
    first = header.first_data_row
    columns = list(zip_longest(*head[first - 1 :], fillvalue=""))
    names = dict(enumerate(header.names or []))
    types = {
        str(place): _type_of(names.get(place, ""), cells, options) for place, cells in enumerate(columns)
    }
    encoding = options.encoding.removesuffix("-sig")  # Arrow skips a byte-order mark by itself
    table = pyarrow.csv.read_csv(
        file,
        pyarrow.csv.ReadOptions(column_names=list(types), skip_rows=first - 1, encoding=encoding),
        pyarrow.csv.ParseOptions(delimiter=separator, ignore_empty_lines=False),
        pyarrow.csv.ConvertOptions(
            column_types=types, null_values=EMPTY, decimal_point=header.decimal or "."
        ),
    )
    cells = table.to_pandas(split_blocks=True).set_axis(range(len(types)), axis=1)
    if any(
        _has_quotes_or_line_breaks(column) for column in table.columns if column.type == pa.large_string()
    ):
        raise pa.ArrowInvalid("Only the strict reader can tell whether the quotes match.")
    return cells.set_axis(range(first, first + len(cells)))


def _type_of(name: str, cells: tuple[str, ...], options: Options) -> pa.DataType:
    """Text, unless the first cells are plainly times or measurements."""

    def all_match(pattern: str) -> bool:
        return any(cells) and all(map(re.compile(pattern).fullmatch, cells))

    if role(name) == "time" and all_match(_TIMESTAMP):
        return pa.timestamp("ns")
    if role(name) in ("time", "count") and all_match(NUMBER):
        return pa.float64()
    is_id = words(name) in (words(str(given)) for given in listed(options.id))
    return pa.float64() if not role(name) and not is_id and all_match(_MEASUREMENT) else pa.large_string()


def _has_quotes_or_line_breaks(column: Any) -> bool:
    texts = (chunk.buffers()[2].to_pybytes() for chunk in column.chunks)
    return any(b'"' in text or b"\n" in text for text in texts)


def _excel_rows(file: Path, sheet: str | None) -> list[Row]:
    import openpyxl

    with closing(openpyxl.load_workbook(file, read_only=True, data_only=True)) as book:
        for page in book.worksheets:
            page.reset_dimensions()  # some programs state a size that would cut rows off
        widths = {page.title: _width(page) for page in book.worksheets}
        # A sheet with one column is a note, unless there is nothing else.
        tables = [title for title, width in widths.items() if width >= min(2, max(widths.values()))]
        if sheet not in widths and (sheet is not None or len(tables) > 1):
            raise InputError(f"The workbook has tables in the sheets {tables}. Name one with sheet=.")
        rows = book[sheet or tables[0]].iter_rows()
        return [[_excel_text(cell) for cell in row] for row in rows]


def _width(page: Any) -> int:
    rows = page.iter_rows(max_row=_HEAD_ROWS, values_only=True)
    return max((len(row) - row.count(None) for row in rows), default=0)


def _excel_text(cell: Any) -> str:
    if isinstance(cell.value, int) and re.fullmatch("00+", cell.number_format):
        return str(cell.value).zfill(len(cell.number_format))  # Excel shows 7 as 007
    if isinstance(cell.value, datetime.timedelta):
        return str(cell.value.total_seconds())
    return "" if cell.value is None else str(cell.value)
