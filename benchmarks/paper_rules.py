"""Rules for Table I on two public pools, from textbook criteria. No number in them was fitted to labels."""

import numpy as np
from scipy.signal import find_peaks

# Heartbeats: 0.8 s of ECG at 180 Hz, in mV, with the R peak at 0.36 s.

BEAT_RATE, PEAK = 180, 65


def _part(beat, start, end):
    """From ``start`` to ``end`` seconds after the R peak, relative to the baseline."""
    return beat[PEAK + round(start * BEAT_RATE) : PEAK + round(end * BEAT_RATE), 0] - np.median(beat)


def _qrs_seconds(beat):
    size = np.abs(_part(beat, -0.1, 0.12))
    return np.ptp(np.flatnonzero(size >= size.max() / 4)) / BEAT_RATE


def _extreme(wave):
    return wave[np.abs(wave).argmax()]


def wide_qrs(beat):
    return "ventricular" if _qrs_seconds(beat) >= 0.12 else None


def narrow_qrs(beat):
    return "normal" if _qrs_seconds(beat) < 0.1 else None


def inverted_qrs(beat):
    return "ventricular" if _extreme(_part(beat, -0.1, 0.12)) < 0 else None


def discordant_t_wave(beat):
    t_wave = _extreme(_part(beat, 0.15, 0.4))
    return "ventricular" if abs(t_wave) > 0.4 and t_wave * _extreme(_part(beat, -0.1, 0.12)) < 0 else None


def p_wave(beat):
    peaks, _ = find_peaks(_part(beat, -0.25, -0.07), prominence=0.07)
    return "normal" if len(peaks) else None


def early_and_narrow(beat):
    previous_t_wave = np.ptp(_part(beat, -0.36, -0.25)) > 0.2
    return "supraventricular" if previous_t_wave and narrow_qrs(beat) else None


def wide_after_p_wave(beat):
    return "fusion" if p_wave(beat) and wide_qrs(beat) else None


# ICU alarms: the last 10 s at 125 Hz, of an ECG lead and a pulse wave.

ALARM_RATE = 125


def _intervals(wave):
    peaks, _ = find_peaks(wave, distance=ALARM_RATE // 4, prominence=max(0.3 * np.ptp(wave), 1e-9))
    return np.diff(peaks) / ALARM_RATE


def _per_minute(wave):
    """The rate, or NaN unless the rhythm is regular."""
    intervals = _intervals(wave)
    regular = len(intervals) >= 3 and intervals.std() < 0.15 * intervals.mean()
    return 60 / intervals.mean() if regular else np.nan


def normal_pulse(alarm):
    return "false alarm" if 50 <= _per_minute(alarm[:, 1]) <= 110 else None


def normal_ecg_rate(alarm):
    return "false alarm" if 50 <= _per_minute(alarm[:, 0]) <= 110 else None


def fast_pulse(alarm):
    return "true alarm" if _per_minute(alarm[:, 1]) > 130 else None


def fast_ecg(alarm):
    return "true alarm" if _per_minute(alarm[:, 0]) > 130 else None


def slow_pulse(alarm):
    return "true alarm" if _per_minute(alarm[:, 1]) < 45 else None


def pause_in_both(alarm):
    return "true alarm" if all(_intervals(wave).max(initial=0) > 1.5 for wave in alarm.T) else None


def lead_off(alarm):
    return "false alarm" if np.mean(np.diff(alarm[:, 0]) == 0) > 0.4 else None


def noisy_ecg(alarm):
    return "false alarm" if np.ptp(alarm[:, 0]) > 4 else None


RULES = {
    "mitbih": [
        wide_qrs,
        narrow_qrs,
        inverted_qrs,
        discordant_t_wave,
        p_wave,
        early_and_narrow,
        wide_after_p_wave,
    ],
    "icu_alarms": [
        normal_pulse,
        normal_ecg_rate,
        fast_pulse,
        fast_ecg,
        slow_pulse,
        pause_in_both,
        lead_off,
        noisy_ecg,
    ],
}
