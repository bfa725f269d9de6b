"""Finding the samples that the log speaks of, in data that may have been reordered, extended or cut."""

import hashlib
from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import chain

from nbwlabel.data.samples import Samples

Reference = Sequence[str]
"""A sample's content hash and its id. The hash decides; the id only tells identical samples apart."""


class Matcher:
    """Pairs references with positions, one to one."""

    def __init__(self, data: Samples) -> None:
        self._data = data
        self._positions: dict[tuple[str, ...], int] = {}
        self._references: dict[int, Reference] = {}

    def reference(self, position: int) -> Reference:
        """How the log names this sample. Once named, it keeps that name even if its id changes."""
        if position not in self._references:
            self._pair((self._data.content_hash(position), str(self._data.ids[position])), position)
        return self._references[position]

    def position(self, reference: Reference) -> int | None:
        """Where a reference given to `learn` points, if the data holds that content."""
        return self._positions.get(tuple(reference))

    def learn(self, references: Iterable[Reference]) -> None:
        new: dict[str, dict[str, None]] = defaultdict(dict)
        for content, name in references:
            if (content, name) not in self._positions:
                new[content][name] = None
        for content, names in new.items():
            twins = positions_by_content(self._data).get(content, ())
            free = {str(self._data.ids[p]): p for p in twins if p not in self._references}
            same_id = {name: free.pop(name) for name in names if name in free}
            renamed = zip((name for name in names if name not in same_id), free.values(), strict=False)
            for name, position in chain(same_id.items(), renamed):
                self._pair((content, name), position)

    def _pair(self, reference: Reference, position: int) -> None:
        self._positions[tuple(reference)] = position
        self._references[position] = reference


def positions_by_content(data: Samples) -> dict[str, list[int]]:
    def build() -> dict[str, list[int]]:
        positions = defaultdict(list)
        for position, content in enumerate(data.hashes):
            positions[content].append(position)
        return dict(positions)

    return data.memo("positions by content", build)


def pool_hash(data: Samples) -> str:
    """How the log names this set of samples, in whatever order."""
    return data.memo("pool hash", lambda: hashlib.sha256("".join(sorted(data.hashes)).encode()).hexdigest())
