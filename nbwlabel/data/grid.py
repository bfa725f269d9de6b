"""Laying timed readings on an even grid, so that time with no reading shows as a gap."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from nbwlabel.data.alignment import Positions
from nbwlabel.data.packing import check_size
from nbwlabel.data.times import DAY, Times
from nbwlabel.errors import InputError

Floats = NDArray[np.float64]

_MOST_SHARED = 0.01
"""The share of readings that may fall on one point with another before the grid is made finer."""
_MOST_POINTS_PER_READING = 1000
_FITTED_READINGS = 50_000
_EXACT = 1 - 1e-6


@dataclass(frozen=True)
class Grid:
    """Where each reading falls when the series are laid end to end."""

    slots: Positions | None
    """None if the readings fill the grid as they are."""
    lengths: Positions
    starts: Floats
    rate: float | None

    def fill(self, values: Floats) -> tuple[Floats, Positions]:
        """The points, and the readings that differ from another on their point, which holds their mean."""
        if self.slots is None:
            return values, np.empty(0, np.intp)
        total, width = int(self.lengths.sum()), values.shape[1]
        check_size(total * width, "Laying the readings on an even grid", "Look for a mistyped time.")
        points, firsts = np.full((total, width), np.nan), np.flatnonzero(np.diff(self.slots, prepend=-1))
        if len(firsts) == len(values):
            points[self.slots] = values
            return points, np.empty(0, np.intp)
        low, high = np.fmin.reduceat(values, firsts), np.fmax.reduceat(values, firsts)
        counts = np.add.reduceat(~np.isnan(values), firsts, dtype=np.intp)
        means = np.add.reduceat(np.where(np.isnan(values), 0, values), firsts) / np.maximum(counts, 1)
        points[self.slots[firsts]] = np.where(low < high, means, low)
        return points, firsts[(low < high).any(axis=1)]


def lay_out(seconds: Floats, counts: Positions, rate: float | None) -> Grid:
    """The grid for readings sorted by series and time, ``counts`` to a series.

    Unless given, its rate is the usual one between readings, doubled while that keeps readings apart.
    """
    firsts = np.cumsum(counts) - counts
    steps = np.diff(seconds)
    steps[firsts[1:] - 1] = np.nan
    moves = steps > 0
    if not moves.any():
        return Grid(np.repeat(np.arange(len(counts)), counts), np.ones_like(counts), seconds[firsts], rate)
    rates = [rate] if rate else _usual_rate(seconds, steps[moves], firsts) * 2.0 ** np.arange(5)
    extremes = np.array([np.nanmin(steps), np.nanmax(steps)])
    drift = (seconds[firsts + counts - 1] - seconds[firsts]) * rates[0] - (counts - 1)
    if np.abs(extremes * rates[0] - 1).max() < 0.01 and np.abs(drift).max() < 0.25:
        return Grid(None, counts, seconds[firsts], float(rates[0]))
    elapsed = seconds - np.repeat(seconds[firsts], counts)
    for finest in rates:
        _check_sparseness(elapsed[firsts + counts - 1].sum() * finest, len(seconds))
        slots = _slots(elapsed * finest, firsts, counts)
        if (moves & (np.diff(slots) == 0)).sum() <= _MOST_SHARED * len(slots):
            break
    lengths = slots[firsts + counts - 1] + 1
    return Grid(
        slots + np.repeat(np.cumsum(lengths) - lengths, counts), lengths, seconds[firsts], float(finest)
    )


def unwrapped(times: Times, counts: Positions) -> Floats:
    """Seconds for readings grouped by series, with clock times carried on past midnight."""
    if times.kind != "clock":
        return times.seconds
    firsts = np.cumsum(counts) - counts
    # The shorter way round the clock is right for rows in order, and for any order within twelve hours.
    days = np.cumsum(np.round(np.diff(times.seconds, prepend=0) / -DAY))
    seconds = times.seconds + DAY * (days - np.repeat(days[firsts], counts))
    steps = np.diff(seconds, prepend=0)
    steps[firsts] = 0
    spans = np.maximum.reduceat(seconds, firsts) - np.minimum.reduceat(seconds, firsts)
    if ((spans >= DAY / 2) & (np.minimum.reduceat(steps, firsts) < -3600)).any():
        raise InputError(
            "The clock times are out of order and span over twelve hours, so the day of each is ambiguous. "
            "Sort the rows as they were recorded, or add the date."
        )
    return seconds


def _usual_rate(seconds: Floats, steps: Floats, firsts: Positions) -> float:
    """The roundest rate that the readings keep to, as clocks jitter and files round their times."""
    steps = steps[:: len(steps) // _FITTED_READINGS | 1]
    typical = float(np.quantile(steps, 0.5, method="lower"))
    seconds, firsts = seconds[:_FITTED_READINGS] - seconds[0], firsts[firsts < _FITTED_READINGS]

    def fit(rate: float) -> float:
        return np.abs(_beat(seconds * rate, firsts)).sum() / len(seconds)

    fits = {}
    for rate in _round_rates([typical, float(steps[steps < 1.75 * typical].mean())]):
        fits[rate] = fit(rate)
        if fits[rate] > _EXACT:
            return rate
    # Uneven on purpose, as 0, 5, 15, 30, 60 is: the shortest step divides the others.
    best = max(fits.values())
    finer = _round_rates([steps.min()]) if best < 0.8 and 16 * steps.min() >= typical else []
    exact = [rate for rate in finer if fit(rate) > _EXACT]
    return exact[0] if exact else next(rate for rate in fits if fits[rate] >= 0.9 * best)


def _round_rates(steps: list[float]) -> list[float]:
    """Rates close to one reading in each of these steps, the roundest first."""
    rates = (
        rate
        for digits in (1, 2, 3, 4, 12)
        for step in steps
        for rate in (float(f"{1 / step:.{digits}g}"), 1 / float(f"{step:.{digits}g}"))
        if abs(rate * step - 1) < 0.1
    )
    return list(dict.fromkeys(rates))


def _beat(ticks: Floats, firsts: Positions) -> NDArray[Any]:
    """For each series, how closely (size) and at what phase (angle) its readings follow whole ticks."""
    return np.add.reduceat(np.exp(2j * np.pi * ticks), firsts)


def _slots(ticks: Floats, firsts: Positions, counts: Positions) -> Positions:
    slots = np.rint(ticks)
    if np.abs(ticks - slots).max() > 0.25:  # the first reading may itself be early or late
        slots = np.floor(ticks - np.repeat(np.angle(_beat(ticks, firsts)) / (2 * np.pi), counts) + 0.5 + 1e-6)
        slots -= np.repeat(slots[firsts], counts)
    return slots.astype(np.intp)


def _check_sparseness(points: float, readings: int) -> None:
    if points > max(_MOST_POINTS_PER_READING * readings, 1_000_000):
        raise InputError(
            f"The {readings:,} readings would spread over {points:,.0f} points, nearly all gaps. Look for a "
            "mistyped time; or pass id= to tell recordings apart, time_unit=, or a lower rate=."
        )
