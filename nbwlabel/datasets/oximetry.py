"""Simulated pulse oximeter alarms."""

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from nbwlabel.data.series import TimeSeries
from nbwlabel.errors import InputError, check_count

_LENGTH = 140
_ALARM_LIMIT = 90
_MAX_ALARMS = 1_000_000

Trace = NDArray[np.float64]


def alarms(n: int = 3265, random_state: int = 0) -> tuple[TimeSeries, pd.Series]:
    """Simulated low-SpO2 alarms: 140 seconds at 1 Hz around each, from simulated patients.

    About a quarter are true desaturations, to ``"keep"``. The rest, to ``"suppress"``, come from a moving
    or slipping probe, or are brief, shallow dips. Mild desaturations resemble those dips, and movement can
    hide either, so no method gets them all right.

    Returns
    -------
    data : TimeSeries
        With each alarm as its event, and the patients as groups.
    truth : Series
        The class of each alarm, by id.
    """
    if check_count("n", n) > _MAX_ALARMS:
        raise InputError(f"n is {n:,}, but at most {_MAX_ALARMS:,} alarms can be simulated.")
    rng = np.random.default_rng(random_state)
    n_patients = max(min(n, 8), n // 40)
    baselines = rng.normal(96.3, 1.4, n_patients).clip(92.5, 99.5)
    risks = rng.beta(2.5, 7, n_patients)
    # A few patients raise most of the alarms.
    patients = rng.choice(n_patients, n, p=rng.dirichlet(np.full(n_patients, 1.5)))
    keep = rng.random(n) < risks[patients]
    traces, events = zip(
        *(_alarm(rng, *case) for case in zip(baselines[patients], keep, strict=True)), strict=True
    )
    groups = [f"patient {patient + 1:03}" for patient in patients]
    data = TimeSeries(np.array(traces), groups=groups, rate=1, channels="SpO2", units="%", events=events)
    return data, pd.Series(np.where(keep, "keep", "suppress"), index=data.ids, name="label")


def _alarm(rng: np.random.Generator, baseline: float, keep: bool) -> tuple[Trace, tuple[int, int]]:
    """What an oximeter shows, centred on the stretch below the alarm limit; and that stretch."""
    cause = _desaturation if keep else (_dip, _movement, _slipping_probe)[rng.choice(3, p=[0.4, 0.38, 0.22])]
    seconds = np.arange(2.0 * _LENGTH) - _LENGTH
    level = baseline + _wander(rng, len(seconds), 25) * 0.6 + _wander(rng, len(seconds), 3) * 0.3
    drop = cause(rng, seconds, baseline - _ALARM_LIMIT + 1)
    if rng.random() < 0.15:
        drop += _movement(rng, seconds - rng.uniform(-55, 55), 0) * 0.4
    trace = (level - drop).round().clip(40, 100)
    middle = slice(_LENGTH - 30, _LENGTH + 30)
    lowest = middle.start + int(trace[middle].argmin())
    trace[lowest] = min(trace[lowest], _ALARM_LIMIT - 1)
    quiet = np.flatnonzero(trace >= _ALARM_LIMIT)
    start = max(quiet[quiet < lowest].max(initial=0) + 1, lowest - 40)
    end = min(quiet[quiet > lowest].min(initial=len(trace)), lowest + 40)
    first = (start + end) // 2 - _LENGTH // 2
    return trace[first : first + _LENGTH], (int(start - first), int(end - first))


def _desaturation(rng: np.random.Generator, seconds: Trace, to_limit: float) -> Trace:
    """A slow fall and a quicker recovery, which in a quarter of cases repeat as in sleep apnoea."""
    depth, fall = to_limit + rng.gamma(2.5, 3), rng.uniform(11, 34)
    recovery = fall * rng.uniform(0.4, 0.9)
    drop = depth * _trough(seconds, fall, recovery)
    if rng.random() < 0.25:
        period = 2 * (fall + recovery)
        drop += sum(
            depth * rng.uniform(0.4, 0.8) * _trough(seconds + s, fall, recovery) for s in (-period, period)
        )
    return drop


def _dip(rng: np.random.Generator, seconds: Trace, to_limit: float) -> Trace:
    """A real fall that barely crosses the limit and mends itself."""
    fall = rng.uniform(4, 18)
    return (to_limit + rng.gamma(1.5, 1.3)) * _trough(seconds, fall, fall * rng.uniform(0.5, 1))


def _movement(rng: np.random.Generator, seconds: Trace, to_limit: float) -> Trace:
    """A burst of jagged false readings."""
    jolts = np.abs(_wander(rng, len(seconds), rng.uniform(0.6, 2.5))) + 0.2
    burst = jolts * _trough(seconds, *rng.uniform(3, 18, 2))
    return (to_limit + rng.gamma(2.5, 3.5)) * burst / burst.max()


def _slipping_probe(rng: np.random.Generator, seconds: Trace, to_limit: float) -> Trace:
    """A step down and back, faster than blood can change."""
    half_width, edge = rng.uniform(2, 20), rng.uniform(0.5, 3)
    step = ((half_width - np.abs(seconds)) / edge + 1).clip(0, 1)
    return step * (to_limit + rng.gamma(2.5, 4.5) + _wander(rng, len(seconds), 2))


def _trough(seconds: Trace, fall: float, recovery: float) -> Trace:
    return np.exp(-((seconds / np.where(seconds < 0, fall, recovery)) ** 2))


def _wander(rng: np.random.Generator, length: int, smoothness: float) -> Trace:
    """Smooth noise of unit variance."""
    kernel = _trough(np.arange(-50.0, 51), smoothness, smoothness)
    return np.convolve(rng.normal(size=length + 100), kernel / np.linalg.norm(kernel), "valid")
