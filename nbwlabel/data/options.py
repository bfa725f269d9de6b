"""What a user can tell the readers. `nbwlabel.read` documents each option."""

from collections.abc import Sequence
from dataclasses import dataclass, fields
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from nbwlabel.data.alignment import shown
from nbwlabel.errors import InputError

Column = str | int

_CHOICES = {"layout": ("wide", "long"), "decimal": (".", ","), "dayfirst": (True, False)}


@dataclass(frozen=True)
class Options:
    """With None the reader works it out. False for ``id``, ``time`` or ``header`` says there is none."""

    id: Column | Sequence[Column] | None = None
    time: Column | Sequence[Column] | None = None
    channels: Column | Sequence[Column] | None = None
    label: Column | None = None
    text: Column | Sequence[Column] | None = None
    layout: str | None = None
    missing: float | str | Sequence[float | str] | None = None
    rate: float | None = None
    units: str | Sequence[str] | None = None
    time_unit: str | None = None
    dayfirst: bool | None = None
    decimal: str | None = None
    separator: str | None = None
    header: int | None = None
    sheet: str | None = None
    encoding: str = "utf-8-sig"
    tags: str | Sequence[str] | None = None

    def __post_init__(self) -> None:
        check_rate(self.rate)
        for name, choices in _CHOICES.items():
            if (value := getattr(self, name)) not in (None, *choices):
                raise InputError(f"{name} must be {choices[0]!r} or {choices[1]!r}, not {shown(value)}.")
        if not all(isinstance(value, str | Real) for value in listed(self.missing)):
            raise InputError(f"missing must be a value or a list of values, not {shown(self.missing)}.")
        if self.separator is not None and len(self.separator.encode()) != 1:
            raise InputError(f"separator must be one ASCII character, not {shown(self.separator)}.")

    def allow_only(self, what: str, *names: str) -> None:
        """Refuse an option that would otherwise be ignored."""
        for field in fields(self):
            if field.name not in names and getattr(self, field.name) is not field.default:
                raise InputError(f"{field.name}= does not apply to {what}. Leave it out.")

    def blank_missing(self, values: NDArray[Any]) -> NDArray[Any]:
        """The values, with NaN in place of each sentinel."""
        sentinels = pd.to_numeric(pd.Series(listed(self.missing), dtype=object), errors="coerce").dropna()
        for sentinel in sentinels.tolist():
            values = np.where(values == sentinel, np.nan, values)
        return values


def listed(value: Any) -> list[Any]:
    """An option that takes one value or several, as a list."""
    if value is None:
        return []
    return list(value) if pd.api.types.is_list_like(value) else [value]


def check_rate(rate: object) -> float | None:
    if rate is None:
        return None
    if isinstance(rate, bool) or not isinstance(rate, Real) or not 0 < float(rate) < np.inf:
        raise InputError(f"rate must be a positive number of points per second, not {shown(rate)}.")
    return float(rate)
