"""A dozen rules for the simulated alarms, from bedside lore. No number in them was fitted to the labels.

Each gets SpO2 in percent at 1 Hz, of shape (time, 1), with the alarm in the middle.
"""

import numpy as np
from numpy.typing import NDArray

Trace = NDArray[np.float64]
Vote = str | None


def severe(spo2: Trace) -> Vote:
    return "keep" if (spo2 < 80).sum() >= 10 else None


def sustained(spo2: Trace) -> Vote:
    return "keep" if (spo2 < 90).sum() >= 30 else None


def gradual_fall(spo2: Trace) -> Vote:
    return "keep" if np.ptp(spo2) >= 10 and _changes(spo2).min() >= -2 else None


def slow_to_recover(spo2: Trace) -> Vote:
    return "keep" if spo2[-20:].mean() < 92 else None


def already_low(spo2: Trace) -> Vote:
    return "keep" if spo2[:20].mean() < 92 else None


def recurrent(spo2: Trace) -> Vote:
    low_spells = np.array([block.mean() < 90 for block in np.array_split(spo2, len(spo2) // 10)])
    return "keep" if (np.diff(low_spells, prepend=0) == 1).sum() >= 2 else None


def brief(spo2: Trace) -> Vote:
    return "suppress" if (spo2 < 90).sum() < 15 else None


def shallow(spo2: Trace) -> Vote:
    return "suppress" if spo2.min() >= 87 else None


def sudden_drop(spo2: Trace) -> Vote:
    return "suppress" if _changes(spo2).min() <= -5 else None


def sudden_recovery(spo2: Trace) -> Vote:
    return "suppress" if _changes(spo2).max() >= 5 else None


def jagged(spo2: Trace) -> Vote:
    changes = _changes(spo2)
    return "suppress" if (np.diff(np.sign(changes[np.abs(changes) >= 2])) != 0).sum() >= 4 else None


def well_on_average(spo2: Trace) -> Vote:
    return "suppress" if spo2.mean() >= 95 else None


def _changes(spo2: Trace) -> Trace:
    return np.diff(spo2[:, 0])


ALARM_RULES = (
    *(severe, sustained, gradual_fall, slow_to_recover, already_low, recurrent),
    *(brief, shallow, sudden_drop, sudden_recovery, jagged, well_on_average),
)
