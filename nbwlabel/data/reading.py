"""One door for every file and folder."""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import fields
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from nbwlabel.data import series_files
from nbwlabel.data.arrays import array_facts, array_signals, load_arrays
from nbwlabel.data.folders import absolute, list_files, read_each, relative_ids
from nbwlabel.data.image_files import is_image
from nbwlabel.data.images import Images
from nbwlabel.data.options import Options
from nbwlabel.data.series import TimeSeries
from nbwlabel.data.tables import files as table_files
from nbwlabel.data.tables.layout import table_signals
from nbwlabel.data.tables.reports import Reports, holds_reports, table_reports
from nbwlabel.data.tables.table import Table
from nbwlabel.data.texts import Texts
from nbwlabel.errors import InputError

_KINDS = ("images", "series", "texts")
_TEXT_OPTIONS = ("id", "label", "text", "decimal", "separator", "header", "sheet", "encoding")
_PAPERWORK = r"(?i)(readme|licen[cs]e|changelog|sha\d*sums|md5sums|records|annotators)\b.*"


def read(
    path: str | os.PathLike[str] | pd.DataFrame,
    *,
    kind: str | None = None,
    ids: Any = None,
    metadata: Any = None,
    features: Any = None,
    groups: Any = None,
    **options: Any,
) -> TimeSeries | Images | Texts:
    """Read a file, a folder or a DataFrame. The result's repr says what was taken as signal.

    Most input needs no option. Where it is ambiguous, an `InputError` names the option that settles it.

    Parameters
    ----------
    path : path or DataFrame
        A table (CSV, TSV, Excel, Parquet), NumPy or UCR file, WFDB record, EDF file or image; or a folder
        of images, of ``.txt`` reports, or with a file for each series.
    kind : {"series", "images", "texts"}, optional
        What to read, where it could be either.
    ids, metadata, features, groups : optional
        As for `TimeSeries`. ``groups`` may name a column.
    id, time, label, text : str or int, optional
        Columns whose names are not obvious. ``id`` and ``text`` may list columns to join, and ``time`` a date
        and a clock column. ``id=False`` and ``time=False`` ignore such a column.
    channels : str or list, optional
        The signal: columns, the stems of numbered runs of columns, or a recording's channels.
    layout : {"wide", "long"}, optional
        A row for each series, or for each reading.
    missing : number, str or list, optional
        Values that mean "no reading", such as an oximeter's 0. They become gaps.
    rate : float, optional
        Points per second. With a time column, the rate of the grid that readings are laid on.
    units : str or list, optional
        The unit of each channel.
    time_unit : {"ns", "us", "ms", "s", "min", "h", "d"}, optional
        Of times that are plain numbers. By default what the column's name says, or else seconds.
    dayfirst : bool, optional
        Whether 01/02/2024 is the first of February.
    decimal, separator, encoding, sheet : str, optional
        How a table was saved. Text is UTF-8 unless stated.
    header : int or False, optional
        The header's row, counting from 1, or False if there is none.
    tags : str or list, optional
        DICOM keywords to copy to ``.metadata``. By default none is.

    Examples
    --------
    >>> read("monitor.csv", time="Time", channels=["SpO2", "Pulse"], missing=0)  # doctest: +SKIP
    """
    if unknown := options.keys() - {field.name for field in fields(Options)}:
        raise InputError(f"read has no option {min(unknown)}=. help(nbwlabel.read) lists the options.")
    if kind not in (None, *_KINDS):
        raise InputError(f"kind must be one of {_KINDS}, not {kind!r}.")
    settings = Options(**options)
    beside = {"ids": ids, "metadata": metadata, "features": features, "groups": groups}
    if isinstance(path, pd.DataFrame):
        return _from_table(Table.from_frame(path, settings), None, kind, beside)
    source = _locate(path)
    with _naming(source):
        return (_from_folder if source.is_dir() else _from_file)(source, kind, settings, beside)


def _locate(path: object) -> Path:
    if not isinstance(path, str | os.PathLike):
        raise InputError(
            f"read takes a path or a DataFrame, not {type(path).__name__}. "
            "For values in memory, use TimeSeries, Images or Texts."
        )
    source = absolute(path)
    # A WFDB record goes by its bare name, or by any of its files.
    if not source.exists() and (header := Path(f"{source}.hea")).exists():
        return header
    if source.suffix.lower() in (".dat", ".mat", ".atr") and source.with_suffix(".hea").exists():
        return source.with_suffix(".hea")
    if not source.exists():
        raise InputError(f"There is no file or folder {source}. Check the path; nothing is downloaded.")
    return source


@contextmanager
def _naming(source: Path) -> Iterator[None]:
    """Whatever goes wrong with a file becomes an InputError that names it."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{source.name}: {error}") from None
    except UnicodeError as error:
        raise InputError(f"{source.name}: {_encoding_advice(error)}") from None
    except (MemoryError, Warning):
        raise
    except Exception as error:  # each format's library has errors of its own
        raise InputError(f"{source.name} cannot be read, and may be damaged: {error}") from error


def _encoding_advice(error: UnicodeError) -> str:
    return (
        f"The text is not {getattr(error, 'encoding', 'UTF-8')}. Pass its encoding=, such as 'cp1252' "
        "(Excel on Windows) or 'utf-16', or save it as UTF-8."
    )


def _from_file(file: Path, kind: str | None, options: Options, beside: dict[str, Any]) -> Any:
    suffix = file.suffix.lower()
    if suffix in table_files.SUFFIXES:
        return _from_table(table_files.load_table(file, options), file, kind, beside)
    if suffix in (".npy", ".npz"):
        return _from_arrays(*load_arrays(file), kind, options, beside)
    if suffix in series_files.SUFFIXES and kind in (None, "series"):
        return TimeSeries(series_files.read_series_file(file, options), units=options.units, **beside)
    if is_image(file) and kind in (None, "images"):
        options.allow_only("images", "tags")
        return Images(file, tags=options.tags, **beside)
    raise InputError(
        f"Cannot read this kind of file as {kind or 'samples'}. Expected an image, or one of "
        f"{', '.join(series_files.SUFFIXES)}. Save it in one of those formats, uncompressed."
    )


def _from_table(table: Table, file: Path | None, kind: str | None, beside: dict[str, Any]) -> Any:
    options = table.options
    if kind == "images":
        raise InputError("A table holds no images. Pass its column of paths to Images.")
    about_series = any(
        value is not None for value in (options.time, options.channels, options.layout, options.rate)
    )
    if (
        kind == "texts"
        or options.text is not None
        or (not kind and not about_series and holds_reports(table))
    ):
        options.allow_only("texts", *_TEXT_OPTIONS)
        return Texts(table_reports(table), **beside)
    signals = table_signals(table) if file is None else series_files.file_table_signals(table, file)
    return TimeSeries(signals, units=options.units, **beside)


def _from_arrays(
    values: NDArray[Any], others: dict[str, Any], kind: str | None, options: Options, beside: dict[str, Any]
) -> Any:
    if (
        kind is None
        and values.ndim == 3
        and values.shape[2] > 12
        and (values.dtype == np.uint8 or values.shape[1] == values.shape[2])
    ):
        raise InputError(f"The shape {values.shape} is ambiguous. Pass kind='images' or kind='series'.")
    if kind == "series" or (kind is None and values.ndim < 4):
        options.allow_only("a NumPy file", *series_files.OPTIONS, "layout")
        return TimeSeries(array_signals(values, others, options), units=options.units, **beside)
    options.allow_only("an array of images or texts")
    ids, facts = array_facts(len(values), others)
    found = {"ids": ids, "metadata": facts.to_dict("list")}
    given = {name: value for name, value in beside.items() if value is not None}
    return (Texts if kind == "texts" else Images)(values, **found | given)


def _from_folder(folder: Path, kind: str | None, options: Options, beside: dict[str, Any]) -> Any:
    found = _sort_out(list_files(folder), options, kind)
    kind = kind or max(_KINDS, key=lambda kind: len(found[kind]))
    if not found[kind]:
        raise InputError(
            "The folder holds no images, series or .txt reports of the kind to read. Check the path."
        )
    if kind == "images":
        options.allow_only("images", "tags")
        return Images(folder, tags=options.tags, **beside)
    if kind == "series":
        return TimeSeries(
            series_files.read_series_folder(found[kind], folder, options), units=options.units, **beside
        )
    options.allow_only("a folder of texts", "encoding")
    texts = read_each(lambda file: _read_text(file, options.encoding), found[kind])
    return Texts(Reports(texts, ids=relative_ids(found[kind], folder)), **beside)


def _sort_out(files: list[Path], options: Options, kind: str | None) -> dict[str, list[Path]]:
    """A folder's files by the kind of sample that they can be."""
    images = [file for file in files if is_image(file)]
    files = [
        file for file in files if not re.fullmatch(_PAPERWORK, file.name) or file.suffix.lower() != ".txt"
    ]
    texts = [file for file in files if file.suffix.lower() == ".txt"]
    series = [file for file in files if file.suffix.lower() in series_files.RECORDINGS]
    if not series:  # tables beside recordings only describe them
        numeric = kind == "series" or (kind is None and bool(texts) and _is_numeric(texts[len(texts) // 2]))
        endings = set(series_files.SUFFIXES) - (set() if numeric else {".txt"})
        series = [file for file in files if file.suffix.lower() in endings]
    return {"images": images, "series": series, "texts": texts}


def _is_numeric(file: Path) -> bool:
    with file.open("rb") as stream:
        start = stream.read(4096)
    return len(re.findall(rb"\d", start)) > 2 * len(re.findall(rb"[A-Za-z\x80-\xff]", start))


def _read_text(file: Path, encoding: str) -> str:
    try:
        return file.read_text(encoding)
    except UnicodeError as error:
        raise InputError(_encoding_advice(error)) from None
