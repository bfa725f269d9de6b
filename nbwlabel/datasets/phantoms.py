"""Simulated head CT."""

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from nbwlabel.data.volumes import Volumes
from nbwlabel.errors import check_count

_SIDE = 64
_AIR, _FLUID, _BRAIN, _CALCIUM, _BONE = -1000, 8, 32, 250, 1000
_ROWS, _COLUMNS = np.ogrid[-1 : 1 : _SIDE * 1j, -1 : 1 : _SIDE * 1j]


def head_ct(n: int = 160, random_state: int = 0) -> tuple[Volumes, pd.Series]:
    """Simulated head CT scans of 29 to 45 slices, two for each patient. About half have a bleed in one slice.

    Returns
    -------
    data : Volumes
        ``metadata["bleed_slice"]`` is the slice with the bleed.
    truth : Series
        ``"normal"`` or ``"hemorrhage"``, by id.
    """
    rng = np.random.default_rng(check_count("random_state", random_state, least=0))
    volumes = [_head(rng) for _ in range(check_count("n", n))]
    bleeds = pd.array([_bleed(volume, rng) if rng.random() < 0.5 else None for volume in volumes], "Int64")
    data = Volumes(
        volumes,
        ids=[f"ct-{number:04}" for number in range(n)],
        metadata={"bleed_slice": bleeds},
        groups=[f"patient-{number // 2:04}" for number in range(n)],
    )
    return data, pd.Series(np.where(bleeds.isna(), "normal", "hemorrhage"), index=data.ids, name="label")


def _head(rng: np.random.Generator) -> NDArray[np.int16]:
    heights = np.linspace(-0.65, 0.65, rng.integers(29, 46))[:, None, None]
    length, width = rng.uniform(0.85, 0.98), rng.uniform(0.72, 0.86)
    radius = np.sqrt((_ROWS / length) ** 2 + (_COLUMNS / width) ** 2 + heights**2)
    ventricles = (_ROWS / 3) ** 2 + (abs(_COLUMNS) - 0.12) ** 2 + (heights / 3) ** 2 < rng.uniform(
        0.004, 0.01
    )
    values = np.select([radius > 1, radius > 0.91, ventricles], [_AIR, _BONE, _FLUID], _BRAIN)
    # Harmless specks, brighter than blood.
    for number in rng.integers(len(values), size=2):
        values[number][_spot(0.04, rng)] = _CALCIUM
    return (values + rng.normal(0, 3, values.shape)).round().astype(np.int16)


def _bleed(volume: NDArray[np.int16], rng: np.random.Generator) -> int:
    number = len(volume) // 2 + int(rng.integers(-12, 13))
    volume[number][_spot(rng.uniform(0.14, 0.24), rng)] += int(rng.integers(35, 50))
    return number


def _spot(radius: float, rng: np.random.Generator) -> NDArray[np.bool_]:
    row, column = rng.uniform(-0.3, 0.3, 2)
    return np.hypot(_ROWS - row, _COLUMNS - column) < radius
