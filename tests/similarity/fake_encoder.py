"""An encoder without torch, in a module of its own so that other processes can import it."""

import os
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from nbwlabel.similarity.embedding import squash


@dataclass(frozen=True)
class Thumbnail:
    """Embeds a picture as a tiny copy of itself, and logs each load and each picture under ``folder``."""

    folder: Path
    side: int = 2

    def identity(self):
        return f"thumbnail-{self.side}"

    def load(self):
        self._log("loads", 1)
        return self._run

    def logged(self, what):
        """The id of the process behind each of the ``"loads"`` or ``"pictures"``."""
        log = self.folder / f"{what}-{self.side}"
        return log.read_text().split() if log.exists() else []

    def vectors(self, pictures):
        rows = squash(pictures, self.side).reshape(len(pictures), -1) + 1.0
        return (rows / np.linalg.norm(rows, axis=1, keepdims=True)).astype(np.float32)

    def _run(self, pictures):
        self._log("pictures", len(pictures))
        return self.vectors(pictures)

    def _log(self, what, count):
        with (self.folder / f"{what}-{self.side}").open("a") as log:
            log.write(f"{os.getpid()}\n" * count)


def noise(count, height=8, width=8, seed=0):
    return np.random.default_rng(seed).integers(0, 256, (count, height, width, 3), dtype=np.uint8)
