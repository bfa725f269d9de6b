"""What a reader of time series hands to `TimeSeries`."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from nbwlabel.data.packing import Packed, check_size
from nbwlabel.data.samples import Found
from nbwlabel.data.times import Times


@dataclass(frozen=True)
class Signals(Found):
    """Series, and what their source says about them."""

    packed: Packed
    rate: float | None = None
    channels: Sequence[str] | None = None
    units: Sequence[str] | None = None
    starts: Times | None = None
    """When each series begins."""
    annotations: pd.DataFrame | None = None
    """Columns ``row`` (of the series), ``at``, ``until`` and ``text``."""


def hold(values: NDArray[Any], rate: float, faster: float) -> NDArray[Any]:
    """Values at a faster rate, each repeated until the next, so that none is invented or lost."""
    if rate == faster:
        return values
    check_size(values.size * faster / rate, "Bringing everything to the fastest rate", "Choose channels=.")
    steps = np.arange(round(len(values) * faster / rate)) * rate / faster
    return values[(steps + 1e-9).astype(np.intp)]
