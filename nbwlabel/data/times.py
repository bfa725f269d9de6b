"""Times as people write them: numbers, clock times and timestamps."""

import warnings
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from typing import Literal

import numpy as np
import pandas as pd
import pyarrow as pa
from numpy.typing import NDArray
from pandas.tseries.api import guess_datetime_format

from nbwlabel.data.cells import as_text, cell_error, looks_numeric, numbers
from nbwlabel.errors import InputError

DAY = 86_400
SECONDS_IN = {"ns": 1e-9, "us": 1e-6, "ms": 1e-3, "s": 1, "min": 60, "h": 3600, "d": DAY}
CLOCK = r"(\d{1,4}):([0-5]\d)(?::([0-5]\d))?([.,]\d+)? ?(?:([apAP])\.?[mM]\.?)?"

_DAY_AND_MONTH = r"^(?:[^\W\d]+,? )?(\d{1,2})([/.-])(\d{1,2})[/.-]\d{2}"
_ZONE = r"(?i):\d\d(?:[.,]\d+)?\s*(?:[ap]m\s*)?(?:z|utc|gmt|[+-]\d\d(?::?\d\d)?)$"
_UNIX_SECONDS = (3e8, 4e9)  # 1979 to 2096
_SERIAL_DAYS = (29_000, 73_000)  # the same years, as spreadsheets count
_SERIAL_1970 = 25_569
_EXPECTED = "a time such as 2024-03-01 14:05:09, 14:05:09 or 12.5"

Kind = Literal["number", "seconds", "clock", "local", "utc"]


@dataclass(frozen=True)
class Times:
    """Seconds since a zero that depends on the kind.

    A ``"number"`` came with no unit and is taken as ``"seconds"``. ``"clock"`` counts from midnight.
    Timestamps count from 1970: ``"utc"`` if they had a zone, and ``"local"`` if not.
    """

    seconds: NDArray[np.float64]
    kind: Kind


def parse_times(
    column: pd.Series, *, unit: str | None = None, dayfirst: bool | None = None, decimal: str | None = None
) -> Times:
    """Read a column in which every cell is a time. ``unit`` applies if they are plain numbers."""
    if unit is not None and unit not in SECONDS_IN:
        raise InputError(f"time_unit must be one of {list(SECONDS_IN)}, not {unit!r}.")
    if column.dtype.kind == "M":
        times = _from_timestamps(column)
    elif column.dtype.kind == "m":
        times = Times(column.dt.total_seconds().to_numpy(), "seconds")
    elif looks_numeric(column):
        times = _from_numbers(column, numbers(column, decimal), unit)
    else:
        times = _from_text(as_text(column), dayfirst)
    if not (known := np.isfinite(times.seconds)).all():
        raise cell_error(column, known.argmin(), _EXPECTED)
    return times


def _from_timestamps(stamps: pd.Series) -> Times:
    zoned = stamps.dt.tz is not None
    instants = (stamps.dt.tz_convert(None) if zoned else stamps).to_numpy()
    seconds = instants.view(np.int64) / (np.timedelta64(1, "s") / np.timedelta64(1, stamps.dt.unit))
    seconds[np.isnat(instants)] = np.nan
    return Times(seconds, "utc" if zoned else "local")


def _from_numbers(column: pd.Series, values: NDArray[np.float64], unit: str | None) -> Times:
    low, high = values.min(), values.max()
    if _SERIAL_DAYS[0] < low and high < _SERIAL_DAYS[1]:
        if unit == "d":
            return Times(((values - _SERIAL_1970) * DAY).round(3), "local")
        if unit is None and np.abs(values - values.round(3)).max() > 1e-7:
            raise InputError(
                f"{column.name!r} is ambiguous: {values[0]} may be a spreadsheet's date or seconds. "
                "Pass time_unit='d' for the first or time_unit='s' for the second."
            )
    for scale in [SECONDS_IN[unit]] if unit else [1, 1e-3, 1e-6, 1e-9]:
        if _UNIX_SECONDS[0] < low * scale and high * scale < _UNIX_SECONDS[1]:
            return Times(values * scale, "utc")
    return Times(values * SECONDS_IN[unit], "seconds") if unit else Times(values, "number")


def _from_text(column: pd.Series, dayfirst: bool | None) -> Times:
    zone = "UTC" if column.iloc[:1].str.contains(_ZONE).any() else None
    with suppress(pa.ArrowInvalid):  # ISO 8601, by far the commonest, has a fast path
        return _from_timestamps(pa.array(column).cast(pa.timestamp("ns", zone)).to_pandas())
    text = column.str.replace("[\\s\u00a0\u202f]+", " ", regex=True).str.strip(" '[]")
    if text.iloc[:1].str.match(r"-?\d+ days? ").any():  # as pandas saves a duration
        return Times(pd.to_timedelta(text, errors="coerce").dt.total_seconds().to_numpy(), "seconds")
    if text.iloc[:1].str.fullmatch(CLOCK).any():
        return _each_once(text, _from_clock)
    return _each_once(text, lambda distinct: _from_dates(distinct, dayfirst))


def _each_once(text: pd.Series, parse: Callable[[pd.Series], Times]) -> Times:
    times = parse(text.drop_duplicates())
    return Times(times.seconds[pd.factorize(text)[0]], times.kind)


def _from_clock(text: pd.Series) -> Times:
    parts = text.str.extract(f"^{CLOCK}$")
    first, second, third = (parts[part].astype(float).to_numpy() for part in range(3))
    fraction = parts[3].str.replace(",", ".").astype(float).fillna(0).to_numpy()
    half = parts[4].str.lower()
    # With no seconds field, a fraction or a 25th "hour" shows that the fields are minutes and seconds.
    short = np.isnan(third)
    in_minutes = short & (parts[3].notna().to_numpy() | (first > 24))[short].any()
    hours = np.where(half.notna(), first % 12 + 12 * (half == "p"), first)
    seconds = np.where(in_minutes, first * 60 + second, hours * 3600 + second * 60 + np.nan_to_num(third))
    return Times(seconds + fraction, "seconds" if in_minutes.any() or (seconds > DAY).any() else "clock")


def _from_dates(text: pd.Series, dayfirst: bool | None) -> Times:
    text = text.str.replace(r"(:\d\d),(\d+)", r"\1.\2", regex=True)
    zoned = text.str.contains(_ZONE).to_numpy()
    if (odd := zoned != zoned[0]).any():
        raise cell_error(
            text, odd.argmax(), f"a timestamp {'with' if zoned[0] else 'without'} a zone, as above"
        )
    dayfirst = _day_comes_first(text, dayfirst)
    with warnings.catch_warnings(action="ignore"):  # pandas warns of the guesses that were just settled
        spelling = guess_datetime_format(text.iloc[0], dayfirst=dayfirst) or "mixed"
        stamps = pd.to_datetime(text, format=spelling, dayfirst=dayfirst, utc=True, errors="coerce")
        seconds = _from_timestamps(stamps).seconds
        rest = np.isnan(seconds)
        stamps = pd.to_datetime(text[rest], format="mixed", dayfirst=dayfirst, utc=True, errors="coerce")
    seconds[rest] = _from_timestamps(stamps).seconds
    # The parser would complete a bare clock time or month with today's date.
    seconds[(text.str.fullmatch(CLOCK) | ~text.str.contains(r"\d\D+\d|\d{8}")).to_numpy()] = np.nan
    return Times(seconds, "utc" if zoned[0] else "local")


def _day_comes_first(text: pd.Series, given: bool | None) -> bool:
    parts = text.str.replace(r"[ T,]+\d+:.*", "", regex=True).drop_duplicates()
    fields = parts.str.extract(_DAY_AND_MONTH)
    spelled = fields[0].notna().to_numpy()
    if not spelled.any():
        return False
    if not spelled.all():
        raise cell_error(parts, (spelled != spelled[0]).argmax(), "a date spelled like the ones above it")
    first, second = fields[0].astype(int), fields[2].astype(int)
    dayfirst = given if given is not None else bool((first > 12).any() or (fields[1] == ".").all())
    if (month := (second if dayfirst else first).to_numpy() > 12).any():
        raise cell_error(parts, month.argmax(), f"a date with the {'day' if dayfirst else 'month'} first")
    if given is None and not dayfirst and (second <= 12).all() and (first != second).any():
        raise InputError(
            f"The date {parts[first != second].iloc[0]!r} in {text.name!r} is ambiguous: it may be day/month "
            "or month/day. Pass dayfirst=True or dayfirst=False."
        )
    return dayfirst
