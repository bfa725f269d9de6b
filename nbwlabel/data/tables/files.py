"""Loading a table from a CSV, Excel or Parquet file. Cells stay text until their column's job is known."""

import csv
import datetime
import re
from collections import Counter
from collections.abc import Iterator
from contextlib import closing
from itertools import islice, zip_longest
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.csv

from nbwlabel.data.cells import NUMBER
from nbwlabel.data.options import Options
from nbwlabel.data.tables.header import table_from_cells
from nbwlabel.data.tables.table import Table
from nbwlabel.errors import InputError

DELIMITED = (".csv", ".tsv", ".tab", ".txt")
SUFFIXES = (*DELIMITED, ".xlsx", ".xlsm", ".parquet", ".pq")

_SEPARATORS = "\t;|,"  # a tie goes to the first, since the others also occur inside cells
_HEAD_LINES = 200
_MAX_LINE_BYTES = 1 << 26


def load_table(file: Path, options: Options) -> Table:
    suffix = file.suffix.lower()
    if suffix in (".parquet", ".pq"):
        return Table.from_frame(pd.read_parquet(file), options)
    if suffix not in DELIMITED:
        return table_from_cells(_excel_cells(file, options.sheet), options)
    with file.open(encoding=options.encoding) as stream:
        head = list(islice(stream, _HEAD_LINES))
    if any("\0" in line for line in head):
        raise InputError(
            "The file holds NUL characters, so it is binary or UTF-16. For that, pass encoding=."
        )
    separator = options.separator or _find_separator(head)
    if separator == " ":
        cells = _from_rows([line.split() for line in file.read_text(options.encoding).splitlines()])
    else:
        cells = _delimited_cells(file, options.encoding, separator, head)
    return table_from_cells(cells, options, european=separator == ";")


def _find_separator(head: list[str]) -> str:
    """The character that most lines have, and have equally often, outside quotes."""
    lines = [line for line in re.sub(r'"[^"]*"', "x", "".join(head)).split("\n") if line.strip()]

    def score(separator: str) -> int:
        counts = Counter(line.count(separator) for line in lines if separator in line)
        return counts.total() + max(counts.values()) if 2 * counts.total() > len(lines) else 0

    best = max(_SEPARATORS, key=score)
    if lines and re.fullmatch(rf" *{NUMBER}(?: +(?:{NUMBER}|(?i:nan)))+ *".replace(",", ""), lines[-1]):
        return " "
    return best if score(best) else ","


def _delimited_cells(file: Path, encoding: str, separator: str, head: list[str]) -> pd.DataFrame:
    """Arrow reads the rows of the usual width, and the few others are put back among them."""
    if not "".join(head).strip():
        return pd.DataFrame()
    widths = Counter(re.sub(r'"[^"]*"', "", line).count(separator) + 1 for line in head if line.strip())
    names = [str(place) for place in range(widths.most_common(1)[0][0])]
    odd: dict[int, str] = {}

    def set_aside(row: Any) -> str:
        odd[row.number] = row.text
        return "skip"

    block = min(file.stat().st_size + 16, _MAX_LINE_BYTES)
    cells = pyarrow.csv.read_csv(
        file,
        pyarrow.csv.ReadOptions(column_names=names, encoding=encoding, use_threads=False, block_size=block),
        pyarrow.csv.ParseOptions(
            delimiter=separator,
            newlines_in_values=True,
            ignore_empty_lines=False,
            invalid_row_handler=set_aside,
        ),
        pyarrow.csv.ConvertOptions(column_types=dict.fromkeys(names, pa.large_string())),
    ).to_pandas()
    if any(re.search(f'{re.escape(separator)} +"', line) for line in head) or _spans_lines(cells, odd):
        return _from_rows(list(_strict_rows(file, encoding, separator)))
    cells.index = np.delete(np.arange(1, len(cells) + len(odd) + 1), [number - 1 for number in odd])
    cells.columns = range(len(names))
    if not odd:
        return cells
    others = _from_rows(list(csv.reader(odd.values(), delimiter=separator))).set_axis(list(odd))
    return pd.concat([cells, others]).astype("str").sort_index()


def _spans_lines(cells: pd.DataFrame, odd: dict[int, str]) -> bool:
    """A cell with a line break may be an unclosed quote that swallowed the rows below it."""
    buffers = (chunk.buffers()[2] for column in pa.table(cells).columns for chunk in column.chunks)
    texts = [*(buffer.to_pybytes() for buffer in buffers if buffer), *map(str.encode, odd.values())]
    return any(b"\n" in text or b"\r" in text for text in texts)


def _strict_rows(file: Path, encoding: str, separator: str) -> Iterator[list[str]]:
    with file.open(encoding=encoding, newline="") as stream:
        reader, done = csv.reader(stream, delimiter=separator, skipinitialspace=True, strict=True), 0
        try:
            for row in reader:
                done = reader.line_num
                yield row
        except csv.Error as error:
            raise InputError(
                f"The row on line {done + 1} cannot be read ({error}). Look there for an unmatched quote."
            ) from None


def _from_rows(rows: list[list[str]]) -> pd.DataFrame:
    columns = dict(enumerate(zip_longest(*rows)))
    return pd.DataFrame(columns, index=range(1, len(rows) + 1), dtype="str")


def _excel_cells(file: Path, sheet: str | None) -> pd.DataFrame:
    import openpyxl

    with closing(openpyxl.load_workbook(file, read_only=True, data_only=True)) as book:
        for page in book.worksheets:
            page.reset_dimensions()  # some programs state a size that would cut rows off
        filled = [page.title for page in book.worksheets if any(map(any, page.iter_rows(values_only=True)))]
        if sheet not in filled and (sheet is not None or len(filled) > 1):
            raise InputError(f"The workbook has data in the sheets {filled}. Name one with sheet=.")
        rows = book[sheet or filled[0]].iter_rows() if filled else []
        return _from_rows([[_excel_text(cell) for cell in row] for row in rows])


def _excel_text(cell: Any) -> str:
    if isinstance(cell.value, int) and re.fullmatch("00+", cell.number_format):
        return str(cell.value).zfill(len(cell.number_format))  # Excel shows 7 as 007
    if isinstance(cell.value, datetime.timedelta):
        return str(cell.value.total_seconds())
    return "" if cell.value is None else str(cell.value)
