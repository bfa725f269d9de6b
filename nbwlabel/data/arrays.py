"""NumPy's ``.npy`` and ``.npz`` files, and the ``.ts`` files of the UCR and UEA archives."""

from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from nbwlabel.data.cells import numbers, typed
from nbwlabel.data.options import Options, listed
from nbwlabel.data.packing import pack
from nbwlabel.data.samples import as_numbers
from nbwlabel.data.signals import Signals
from nbwlabel.errors import InputError

# Smaller files are read whole, so that saving over one later cannot change the data.
_MAPPED_BYTES = 1 << 28
_VALUES = ("x", "values", "data", "series", "signals", "images")
_SPELLINGS = {"y": "label", "labels": "label", "ids": "id", "groups": "group", "fs": "rate"}

Arrays = dict[str, NDArray[Any]]


def load_arrays(file: Path) -> tuple[NDArray[Any], Arrays]:
    """The samples in a NumPy file, and its other arrays by name."""
    try:
        loaded = np.load(file, "r" if file.stat().st_size > _MAPPED_BYTES else None, allow_pickle=False)
        if isinstance(loaded, np.ndarray):
            return loaded, {}
        with loaded:
            arrays = dict(loaded)
    except ValueError as error:
        if "pickle" not in str(error) and "Python objects" not in str(error):
            raise
        raise InputError(
            "The file holds pickled objects, which can run code and are never loaded. "
            "Save plain arrays: numbers padded with NaN, and text with dtype=str."
        ) from None
    names = [name for name in arrays if name.lower() in _VALUES]
    names = names or [name for name, array in arrays.items() if array.ndim > 1] or list(arrays)
    if len(names) != 1:
        raise InputError(
            f"Cannot tell which of the arrays {names} holds the samples. Save it under the name X."
        )
    values = arrays.pop(names[0])
    return values, {_SPELLINGS.get(name.lower(), name): array for name, array in arrays.items()}


def array_facts(count: int, others: Arrays) -> tuple[NDArray[Any] | None, pd.DataFrame]:
    """The ids and the metadata: the other arrays that have a value for each sample."""
    columns = {name: array for name, array in others.items() if array.shape == (count,) and name != "classes"}
    return columns.pop("id", None), pd.DataFrame(columns, index=range(count))


def array_signals(values: NDArray[Any], others: Arrays, options: Options) -> Signals:
    values = options.blank_missing(as_numbers(values, "The array"))
    if values.ndim == 1 or (values.ndim == 2 and options.layout == "long"):
        values = values[None]
    elif values.ndim == 2 and options.layout is None and len(values) > 100 * values.shape[1] < 1300:
        raise InputError(
            f"The shape {values.shape} is ambiguous. Pass layout='long' if it is one recording, "
            "or layout='wide' if it has a short series in each row."
        )
    packed = pack(values)
    ids, metadata = array_facts(len(values), others)
    stated = others["rate"].item() if "rate" in others and others["rate"].size == 1 else None
    groups = "group" if "group" in metadata else None
    channels = listed(options.channels) or None
    return Signals(packed, options.rate or stated, channels, ids=ids, metadata=metadata, groups=groups)


def read_ts(file: Path, options: Options) -> Signals:
    """After ``@data``, each line is a series: channels and then the label, with colons between."""
    lines = enumerate((line.strip() for line in file.read_text(options.encoding).splitlines()), 1)
    stated = set()
    for _, line in lines:
        if line.lower() == "@data":
            break
        stated.add(tuple(line.lower().split()[:2]))
    else:
        raise InputError("The file has no @data line, so it is not a .ts file of the UCR or UEA archive.")
    if ("@timestamps", "true") in stated:
        raise InputError(
            "A .ts file with @timeStamps cannot be read. Save it as a table of id, time and values."
        )
    labelled = not stated.isdisjoint({("@classlabel", "true"), ("@targetlabel", "true")})
    rows = {number: line.split(":") for number, line in lines if line and not line.startswith(("#", "%"))}
    labels = pd.Series([parts.pop() for parts in rows.values()] if labelled else [], dtype="str")
    return Signals(
        pack([options.blank_missing(_ts_series(parts, number)) for number, parts in rows.items()]),
        metadata=pd.DataFrame({"label": typed(labels)}) if labelled else None,
        rate=options.rate,
        channels=listed(options.channels) or None,
    )


def _ts_series(parts: list[str], number: int) -> NDArray[np.float64]:
    if not parts:
        raise InputError(f"Line {number} has no colon; expected values, a colon and the label.")
    traces = [part.split(",") for part in parts]
    longest = max(map(len, traces))
    cells = [cell for trace in traces for cell in trace + [""] * (longest - len(trace))]
    return numbers(pd.Series(cells, [number] * len(cells), name="@data"), ".").reshape(len(traces), longest).T
