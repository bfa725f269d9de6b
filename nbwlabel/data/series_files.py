"""Time series from one file, or from a folder with a file for each."""

import re
from collections import Counter
from dataclasses import replace
from itertools import compress
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from nbwlabel.data.arrays import array_signals, load_arrays, read_ts
from nbwlabel.data.cells import looks_numeric, numbers, sample_of
from nbwlabel.data.folders import read_each, relative_ids
from nbwlabel.data.options import Options
from nbwlabel.data.packing import pack
from nbwlabel.data.recordings import read_edf, read_wfdb
from nbwlabel.data.samples import Unreadable
from nbwlabel.data.signals import Signals, hold
from nbwlabel.data.tables import files as table_files
from nbwlabel.data.tables.layout import table_signals
from nbwlabel.data.tables.table import Table, abridged, patient_column
from nbwlabel.data.tables.wide import stands_apart
from nbwlabel.data.times import Times
from nbwlabel.errors import InputError

RECORDINGS = {".hea": read_wfdb, ".edf": read_edf, ".bdf": read_edf}
SUFFIXES = (*RECORDINGS, ".ts", ".npy", ".npz", *table_files.SUFFIXES)
OPTIONS = ("channels", "missing", "rate", "units")
"""The options that apply to series in every format."""


def read_series_file(file: Path, options: Options) -> Signals:
    suffix = file.suffix.lower()
    if suffix in RECORDINGS:
        options.allow_only("a WFDB or EDF recording", *OPTIONS, "layout")
        return replace(RECORDINGS[suffix](file, options), ids=[file.stem])
    if suffix == ".ts":
        options.allow_only("a .ts file", *OPTIONS, "layout", "encoding")
        return read_ts(file, options)
    if suffix in (".npy", ".npz"):
        options.allow_only("a NumPy file", *OPTIONS, "layout")
        return array_signals(*load_arrays(file), options)
    return file_table_signals(table_files.load_table(file, options), file)


def file_table_signals(table: Table, file: Path) -> Signals:
    return table_signals(table if table.has_header else _with_first_column(table, file))


def read_series_folder(files: list[Path], folder: Path, options: Options) -> Signals:
    """Files whose channels or units differ from those of most are skipped."""
    options = replace(options, layout=options.layout or "long")
    found = read_each(lambda file: _one_series(file, options), files)
    shapes = Counter(_shape(item) for item in found if isinstance(item, Signals))
    if not shapes:
        return Signals(pack(found), ids=relative_ids(files, folder))
    model = next(
        item for item in found if isinstance(item, Signals) and _shape(item) == shapes.most_common()[0][0]
    )
    found = [item if isinstance(item, Unreadable) else _matching(item, model) for item in found]
    read = {row: item for row, item in enumerate(found) if isinstance(item, Signals)}
    rate = max(item.rate or 0 for item in read.values()) or None
    slower = sum(item.rate != rate for item in read.values())
    facts = {row: item.metadata.iloc[0].to_dict() for row, item in read.items() if item.metadata is not None}
    marks = [item.annotations.assign(row=row) for row, item in read.items() if item.annotations is not None]
    metadata = pd.DataFrame([facts.get(row, {}) for row in range(len(files))], index=range(len(files)))
    series = [_values(item, model, rate) for item in found]
    tables = all(file.suffix.lower() in table_files.SUFFIXES for file in files)
    if tables and len(read) > 1 and options.channels is None:
        model, series, constants = _without_constants(model, series)
        metadata = metadata.assign(**constants)
    return replace(
        model,
        packed=pack(series, trim=False),
        ids=relative_ids(files, folder),
        metadata=metadata,
        groups=patient_column(metadata),
        rate=rate,
        starts=_starts(read, len(files)),
        annotations=pd.concat(marks, ignore_index=True) if marks else None,
        notes=[*model.notes[:1], *([f"slower files held to that rate: {slower:,}"] if slower else [])],
    )


def _with_first_column(table: Table, file: Path) -> Table:
    """With no header, the first column may still plainly be the time, the label or the id."""
    options, first = table.options, table.frame.iloc[:, 0]
    if len(table.names) < 2 or any(
        option is not None for option in (options.id, options.time, options.label)
    ):
        return table
    if not looks_numeric(first):
        timed = sample_of(first).str.contains(r"\d:\d\d").all() and options.layout != "wide"
        job = "time" if timed else "id" if first.is_unique or options.layout == "long" else "label"
    elif options.layout == "long":
        job = "time" if (np.diff(numbers(first, table.decimal)) > 0).all() else ""
    else:
        job = "label" if _is_from_archive(table, file) else ""
    return replace(table, options=replace(options, **{job: 0})) if job else table  # type: ignore[arg-type]


def _is_from_archive(table: Table, file: Path) -> bool:
    """Whether this is a UCR file, with a class number before each series."""
    if re.search("_(TRAIN|TEST)$", file.stem):
        return True
    first = table.frame.iloc[:, 0]
    if file.suffix.lower() != ".tsv" or first.is_unique:
        return False
    values = table.signal(table.names[:4])
    return bool((values[:, 0] % 1 == 0).all()) and stands_apart(values[:, 0], values[:, 1:])


def _one_series(file: Path, options: Options) -> Signals:
    signals = read_series_file(file, options)
    if len(signals.packed.lengths) > 1:
        raise InputError(
            f"The file holds {len(signals.packed.lengths):,} series; expected one. Read it by itself."
        )
    if not signals.packed.lengths[0] or signals.packed.infinite[0]:
        raise InputError("The series is empty, or holds an infinite value.")
    return signals


def _labels(signals: Signals) -> list[tuple[str, str]]:
    width = signals.packed.points.shape[1]
    names = signals.channels or [f"channel {place + 1}" for place in range(width)]
    return list(zip((name.casefold() for name in names), signals.units or [""] * width, strict=True))


def _shape(signals: Signals) -> tuple[Any, ...]:
    return (*sorted(_labels(signals)), signals.rate is None)


def _matching(signals: Signals, model: Signals) -> Signals | Unreadable:
    if (signals.rate is None) != (model.rate is None):
        return Unreadable("Some files state their rate and others do not. Pass rate=.")
    if _shape(signals) != _shape(model):
        own, usual = ([" ".join(label).strip() for label in _labels(item)] for item in (signals, model))
        return Unreadable(f"It has the channels {own}, but most files have {usual}. Choose with channels=.")
    return signals


def _values(item: Signals | Unreadable, model: Signals, rate: float | None) -> Any:
    if isinstance(item, Unreadable):
        return item
    values, own, usual = item.packed.series(0), _labels(item), _labels(model)
    values = values if own == usual else values[:, [own.index(label) for label in usual]]
    return hold(values, item.rate, rate) if item.rate and rate else values


def _without_constants(model: Signals, series: list[Any]) -> tuple[Signals, list[Any], dict[str, Any]]:
    """As in one long table, a number that changes within no series, such as a weight, is metadata."""
    if not model.channels or not model.units:
        return model, series, {}
    blank = np.full((1, len(model.channels)), np.nan)
    arrays = [blank if isinstance(values, Unreadable) else values for values in series]
    low, high = (np.array([end.reduce(values) for values in arrays]) for end in (np.fmin, np.fmax))
    varies = np.count_nonzero(low < high, axis=0) > 0
    if varies.all() or not varies.any():
        return model, series, {}
    constants = {name: low[:, place] for place, name in enumerate(model.channels) if not varies[place]}
    channels, units = list(compress(model.channels, varies)), list(compress(model.units, varies))
    model = replace(model, channels=channels, units=units, notes=[f"signal: columns {abridged(channels)}"])
    return model, [item if isinstance(item, Unreadable) else item[:, varies] for item in series], constants


def _starts(read: dict[int, Signals], count: int) -> Times | None:
    """When each file begins, if all say so in the same way."""
    starts = {row: item.starts for row, item in read.items() if item.starts is not None}
    kinds = {start.kind for start in starts.values()}
    if len(starts) < len(read) or len(kinds) > 1:
        return None
    seconds = np.zeros(count)
    seconds[list(starts)] = [start.seconds[0] for start in starts.values()]
    return Times(seconds, kinds.pop())
