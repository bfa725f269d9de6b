"""WFDB and EDF recordings."""

import datetime
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from nbwlabel.data.alignment import shown
from nbwlabel.data.options import Options, listed
from nbwlabel.data.packing import check_size, pack_points
from nbwlabel.data.signals import Signals, hold
from nbwlabel.data.times import Times, parse_times
from nbwlabel.errors import InputError


def read_wfdb(header: Path, options: Options) -> Signals:
    """One record, with the annotations in its ``.atr`` file if it has one."""
    import wfdb

    stated = wfdb.read_header(header)
    check_size((stated.n_frames or 0) * (len(listed(options.channels)) or stated.n_signals), "The record")
    chosen = None
    if options.channels is not None:
        first_frame = wfdb.read_record(header, layout="expanded", stop=1)
        chosen = _choose([signal.name for signal in first_frame.metadata.signals], options)
    record = wfdb.read_record(header, layout="expanded", channels=chosen)
    facts = record.metadata
    annotations = []
    if (file := header.with_suffix(".atr")).exists():
        marks = wfdb.read_annotations(file)
        for sample, symbol, note in zip(marks.sample, marks.symbol, marks.aux_note, strict=True):
            at = sample / (marks.fs or facts.fs)
            annotations.append((at, at, f"{symbol} {note or ''}".strip(" \0")))
    return _recording(
        record.signals.values,
        [facts.fs * count for count in record.signals.samples_per_frame],
        [(signal.name, signal.units) for signal in facts.signals],
        _start(facts.base_date, facts.base_time),
        annotations,
        options,
    )


def read_edf(file: Path, options: Options) -> Signals:
    """One EDF, EDF+ or BDF recording. Its patient fields are left behind."""
    import edfio

    reader: Any = edfio.read_bdf if file.suffix.lower() == ".bdf" else edfio.read_edf
    edf = reader(file, header_encoding="latin-1")  # which reads the µ of µV, and every ASCII header
    if not edf.is_continuous:
        raise InputError("The recording is discontinuous (EDF+D). Save each continuous part as its own file.")
    signals = [edf.signals[place] for place in _choose(edf.labels, options)]
    try:
        date = edf.startdate
    except edfio.AnonymizedDateError:
        date = None
    return _recording(
        [signal.data for signal in signals],
        [signal.sampling_frequency for signal in signals],
        [(signal.label, signal.physical_dimension) for signal in signals],
        _start(date, edf.starttime),
        [(mark.onset, mark.onset + (mark.duration or 0), mark.text) for mark in edf.annotations],
        options,
    )


def _choose(names: Sequence[str | None], options: Options) -> list[int]:
    plain = [(name or "").casefold() for name in names]
    for name in listed(options.channels):
        if plain.count(str(name).casefold()) != 1 and name not in range(len(names)):
            raise InputError(f"No single channel is named {shown(name)}. The recording has {list(names)}.")
    chosen = [
        plain.index(name.casefold()) if isinstance(name, str) else name for name in listed(options.channels)
    ]
    return chosen or list(range(len(names)))


def _start(date: datetime.date | None, time: datetime.time | None) -> Times | None:
    return None if time is None else parse_times(pd.Series([f"{date or ''} {time}".strip()]))


def _recording(
    traces: Sequence[NDArray[Any]],
    rates: list[float],
    labels: list[tuple[str | None, str | None]],
    start: Times | None,
    annotations: list[tuple[float, float, str]],
    options: Options,
) -> Signals:
    if not traces:
        raise InputError("The recording has no signals. Expected at least one channel.")
    rate = max(rates)
    if options.rate not in (None, rate):
        raise InputError(f"rate={options.rate:g}, but the recording states {rate:g} Hz. Leave rate= out.")
    check_size(max(map(len, traces)) * len(traces), "The recording", "Choose fewer channels=.")
    points = np.column_stack([hold(trace, own, rate) for trace, own in zip(traces, rates, strict=True)])
    slower = sum(own < rate for own in rates)
    return Signals(
        pack_points(options.blank_missing(points), np.array([len(points)])),
        rate=rate,
        channels=[name or f"channel {place + 1}" for place, (name, _) in enumerate(labels)],
        units=[unit or "" for _, unit in labels],
        starts=start,
        annotations=pd.DataFrame(annotations, columns=["at", "until", "text"]).assign(row=0),
        notes=[f"slower channels held to that rate: {slower}"] if slower else [],
    )
