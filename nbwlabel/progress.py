"""Progress bars, for work that proves slow."""

import sys
from contextvars import ContextVar
from typing import Any

QUIET_SECONDS = 2.0
"""Work that is over sooner than this shows no progress bar."""

inside_chunk: ContextVar[bool] = ContextVar("inside_chunk", default=False)
"""Whether this is one of several pieces of work that run side by side, under one bar."""


def progress(description: str | None, total: int | None) -> Any:
    """A tqdm bar, hidden if there is no description."""
    # The text bar also suits notebooks: a widget bar would leave its state in the saved file.
    from tqdm import tqdm

    return tqdm(
        desc=description,
        total=total,
        bar_format="{l_bar}{bar}| {elapsed}<{remaining}" if total else "{desc}: {elapsed}",
        delay=QUIET_SECONDS,
        leave=False,
        disable=description is None or inside_chunk.get(),
        file=sys.stdout if "ipykernel" in sys.modules else None,  # a notebook paints stderr red
    )
