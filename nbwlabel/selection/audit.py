"""Drawing the audit: samples picked by chance alone, so that they speak for the rest."""

from collections.abc import Collection

import numpy as np
from numpy.typing import NDArray

from nbwlabel.errors import InputError


def draw(
    candidates: NDArray[np.intp], count: int, *, free: Collection[int], rng: np.random.Generator
) -> list[int]:
    """A simple random sample of ``candidates``, drawn until it holds ``count`` that are not ``free``.

    The free ones cost no question: the expert was unsure of them, or an audit of another kind holds them. To
    leave them out would bias this one.
    """
    shuffled = rng.permutation(candidates)
    new = np.flatnonzero(~np.isin(shuffled, list(free)))
    if len(new) < count:
        raise InputError(f"Cannot audit {count:,} samples: only {len(new):,} are left to draw from.")
    return shuffled[: new[count - 1] + 1].tolist()
