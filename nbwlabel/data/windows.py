"""Cutting recordings around events."""

from collections.abc import Callable
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from nbwlabel.data.alignment import Positions, shown
from nbwlabel.data.cells import cell_error
from nbwlabel.data.grid import Floats
from nbwlabel.data.options import listed
from nbwlabel.data.packing import Packed, check_size, pack
from nbwlabel.data.samples import Unreadable, check_sample_count
from nbwlabel.data.times import DAY, Times, parse_times
from nbwlabel.errors import InputError

_KINDS = {
    "clock": "clock times",
    "local": "timestamps without a zone",
    "utc": "timestamps with a zone",
    "seconds": "seconds",
    "number": "seconds",
}


def event_spans(
    at: Any, until: Any, starts: Times, durations: Floats, dayfirst: bool | None
) -> tuple[Floats, Floats]:
    """The seconds from the start of its recording at which each event begins and ends."""
    at = pd.Series(listed(at), name="at")
    check_sample_count(len(at))
    begins, _ = _since_start(at, starts, durations, dayfirst)
    if until is None:
        return begins, begins
    until = pd.Series(listed(until), name="until")
    if len(until) != len(at):
        raise InputError(f"Got {len(at):,} times in at and {len(until):,} in until. Give each event an end.")
    ends, by_clock = _since_start(until, starts, None, dayfirst)
    if by_clock:
        ends = begins + (ends - begins + DAY / 2) % DAY - DAY / 2
    if (backwards := ends < begins).any():
        raise cell_error(until, backwards.argmax(), "a time no earlier than the event's start")
    return begins, ends


def cut(
    packed: Packed, rows: Positions, begins: Floats, ends: Floats, seconds: float | None, rate: float
) -> tuple[Packed, NDArray[np.intp]]:
    """A window of series ``rows[i]`` centred on each event, and the points that the event covers in it."""
    length = _length(seconds, (ends - begins).max(), rate)
    check_size(len(rows) * length * packed.points.shape[1], "Cutting these windows", "Make them shorter.")
    length = int(length)
    firsts = _nearest((begins + ends) / 2 * rate - length / 2)
    if (outside := (firsts + length <= 0) | (firsts >= packed.lengths[rows])).any():
        row = outside.argmax()
        raise InputError(
            f"The event in row {row} is {begins[row]:,.1f} s from the start of a recording that lasts "
            f"{packed.lengths[rows[row]] / rate:,.1f} s. Check the events' unit, date and zone, or leave it "
            "out."
        )
    windows = [_window(packed.series, row, first, length) for row, first in zip(rows, firsts, strict=True)]
    events = _nearest(np.column_stack([begins, ends]) * rate) - firsts[:, None]
    return pack(windows, trim=False), events.clip(0, length)


def _since_start(
    column: pd.Series, starts: Times, durations: Floats | None, dayfirst: bool | None
) -> tuple[Floats, bool]:
    times = parse_times(column, unit="s", dayfirst=dayfirst)
    given, own = _KINDS[times.kind], _KINDS[starts.kind]
    if given == "seconds":
        return times.seconds - (starts.seconds if own == "seconds" else 0), False
    if {times.kind, starts.kind} in ({"clock"}, {"clock", "local"}):
        if durations is None:
            return (times.seconds - starts.seconds) % DAY, True
        if (durations > DAY).any():
            raise InputError(
                "A recording lasts over a day, so a clock time is ambiguous. Give dates or seconds."
            )
        margin = (DAY - durations) / 2  # a time just before the start is not on the next day
        return (times.seconds - starts.seconds + margin) % DAY - margin, True
    if given != own:
        raise InputError(f"{column.name} holds {given}, but the recording is timed in {own}. Give {own}.")
    return times.seconds - starts.seconds, False


def _length(seconds: float | None, longest: float, rate: float) -> float:
    if seconds is None and not longest:
        raise InputError("The windows have no length. Give seconds=, or the end of each event in until=.")
    if seconds is not None and not (isinstance(seconds, Real) and 0 < seconds < np.inf):
        raise InputError(f"seconds must be a positive number, not {shown(seconds)}.")
    return max(1.0, np.floor((longest if seconds is None else seconds) * rate + 0.5))


def _nearest(points: Floats) -> NDArray[np.intp]:
    # Halves always go up, even when a timestamp's rounding leaves them a hair short.
    return np.floor(points.clip(-1e15, 1e15) + 0.501).astype(np.intp)


def _window(series: Callable[[int], NDArray[Any]], row: int, first: int, length: int) -> Floats | Unreadable:
    values = series(row)[max(first, 0) : first + length]
    if np.isnan(values).all():
        return Unreadable("The recording has no values around this event.")
    window = np.full((length, values.shape[1]), np.nan)
    window[max(-first, 0) :][: len(values)] = values
    return window
