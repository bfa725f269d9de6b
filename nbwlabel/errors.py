"""The errors that users meet."""

from numbers import Integral


class InputError(ValueError):
    """Input that cannot be used: the message says what arrived, what was expected and what to do."""


def check_count(name: str, value: object, *, least: int = 1) -> int:
    """Return ``value`` if it is a whole number of at least ``least``."""
    if isinstance(value, bool) or not isinstance(value, Integral) or int(value) < least:
        raise InputError(f"{name} must be a whole number of at least {least}, not {value!r}.")
    return int(value)
