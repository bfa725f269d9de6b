"""Algorithm 1 of Park et al. (2024): random covers, improved by swaps, of which each seed keeps the best.

Every uniform pick is the candidate that comes first in a random order of all samples. The orders do not
depend on the threshold, so nearby thresholds pick much the same samples and share their distances.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from nbwlabel.data.alignment import Positions
from nbwlabel.similarity.chunks import progress
from nbwlabel.similarity.distances import Distance

_COVER, _SWAPS = range(2)
_VALUES_AT_ONCE = 2**23  # Samples times the restarts that advance together.


@dataclass(frozen=True)
class Cover:
    """Memories such that every sample is within the threshold of one."""

    memories: Positions
    reach: float
    """The least threshold that gives this same cover."""


@dataclass(frozen=True)
class Partition:
    """Memories, and the samples nearest to each."""

    memories: Positions
    owners: Positions
    """For each sample, the index in ``memories`` of its own."""
    distances: NDArray[np.float64]
    """From each sample to its own memory."""

    @classmethod
    def around(cls, memories: Positions, distance: Distance) -> Self:
        owners, distances = distance.nearest(memories)
        owners[memories] = np.arange(len(memories))
        return cls(memories, owners, distances)

    @property
    def cost(self) -> float:
        """Equation 1."""
        return float(self.distances.sum())

    def members(self, index: int) -> Positions:
        return np.flatnonzero(self.owners == index)


@dataclass(frozen=True)
class MemorySearch:
    """Algorithm 1 on one pool, at any threshold and for any seed."""

    distance: Distance
    random_state: int
    global_steps: int
    local_steps: int

    def cover(self, threshold: float, seed: int, restart: int, *, limit: float = np.inf) -> Cover:
        """Pick uncovered samples at random until none is left, or there are more than ``limit``."""
        uncovered = self._generator(seed, restart, _COVER).permutation(len(self.distance))
        memories: list[int] = []
        reach = 0.0
        while len(uncovered) and len(memories) <= limit:
            memories.append(uncovered[0])
            distances = self.distance.between(uncovered[:1], uncovered)[0]
            far = distances > threshold
            reach = distances.max(initial=reach, where=~far)
            uncovered = uncovered[far]
        return Cover(np.array(memories, np.intp), float(reach))

    def run(self, threshold: float, seeds: range) -> list[Partition]:
        """The best partition of each seed."""
        restarts = [(seed, restart) for seed in seeds for restart in range(self.global_steps)]
        at_once = max(_VALUES_AT_ONCE // len(self.distance), 1)
        best: dict[int, Partition] = {}
        with progress("Choosing memories", len(restarts) * 2 * max(self.local_steps, 1)) as bar:
            for start in range(0, len(restarts), at_once):
                group = restarts[start : start + at_once]
                partitions = []
                for seed, restart in group:
                    partitions.append(
                        Partition.around(self.cover(threshold, seed, restart).memories, self.distance)
                    )
                    bar.update(max(self.local_steps, 1))
                generators = [self._generator(seed, restart, _SWAPS) for seed, restart in group]
                for _ in range(self.local_steps):
                    partitions = self._local_step(partitions, generators)
                    bar.update(len(group))
                for (seed, _), partition in zip(group, partitions, strict=True):
                    if seed not in best or partition.cost < best[seed].cost:
                        best[seed] = partition
        return list(best.values())

    def _local_step(
        self, partitions: list[Partition], generators: list[np.random.Generator]
    ) -> list[Partition]:
        """One step of several restarts, whose candidates make a batch that keeps all cores busy."""
        swaps = [_propose(*each) for each in zip(partitions, generators, strict=True)]
        rows = self.distance.between(np.array([candidate for _, candidate in swaps]))
        return [
            self._swap_if_better(partition, index, candidate, row)
            for partition, (index, candidate), row in zip(partitions, swaps, rows, strict=True)
        ]

    def _swap_if_better(
        self, old: Partition, index: int, candidate: int, row: NDArray[np.float64]
    ) -> Partition:
        if candidate == old.memories[index]:
            return old
        memories, members = old.memories.copy(), old.members(index)
        memories[index] = candidate
        # Only the old memory's members need look at all memories; the rest stay, or move to the candidate.
        distances = np.minimum(old.distances, row)
        member_owners, distances[members] = self.distance.nearest(memories, members)
        if distances.sum() >= old.cost:
            return old
        moves = (row < old.distances) | ((row == old.distances) & (index < old.owners))
        owners = np.where(moves, index, old.owners)
        owners[members] = member_owners
        owners[memories] = np.arange(len(memories))
        return Partition(memories, owners, distances)

    def _generator(self, seed: int, restart: int, use: int) -> np.random.Generator:
        return np.random.default_rng(
            np.random.SeedSequence(self.random_state, spawn_key=(seed, restart, use))
        )


def _propose(partition: Partition, generator: np.random.Generator) -> tuple[int, int]:
    """The index of a random memory, and another random member of its partition; itself if it has none."""
    order = generator.random(len(partition.owners))
    index = int(order[partition.memories].argmin())
    order[partition.memories[index]] = np.inf
    members = partition.members(index)
    return index, int(members[order[members].argmin()])
