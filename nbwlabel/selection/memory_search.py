"""Algorithm 1 of Park et al. (2024): random covers, improved by swaps, of which each seed keeps the best.

Every uniform pick is the candidate that comes first in a random order of all samples. The orders do not
depend on the threshold, so nearby thresholds pick much the same samples and share their distances.
"""

from dataclasses import dataclass
from functools import cached_property
from itertools import product
from typing import Any, NamedTuple, Self

import numpy as np

from nbwlabel.data.alignment import Positions
from nbwlabel.progress import progress
from nbwlabel.similarity.distances import Distance
from nbwlabel.similarity.metrics import Distances

_COVER, _SWAPS = range(2)
_COVER_STEPS = 30  # What the progress bar takes a cover to cost, in local steps.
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
    distances: Distances
    """From each sample to its own memory."""

    @classmethod
    def around(cls, memories: Positions, distance: Distance) -> Self:
        owners, distances = distance.nearest(memories)
        owners[memories] = np.arange(len(memories))
        return cls(memories, owners, distances)

    @cached_property
    def cost(self) -> float:
        """Equation 1."""
        return float(self.distances.sum())

    def members(self, index: int) -> Positions:
        return np.flatnonzero(self.owners == index)


class Swap(NamedTuple):
    """A local step: a member of a partition, to try in place of its memory."""

    slot: int
    """The index of the memory."""
    members: Positions
    candidate: int

    @classmethod
    def draw(cls, partition: Partition, generator: np.random.Generator) -> Self:
        """A random memory, and another random member of its partition if there is one."""
        order = generator.random(len(partition.owners))
        slot = int(order[partition.memories].argmin())
        order[partition.memories[slot]] = np.inf
        members = partition.members(slot)
        return cls(slot, members, int(members[order[members].argmin()]))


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
        restarts = list(product(seeds, range(self.global_steps)))
        at_once = max(_VALUES_AT_ONCE // len(self.distance), 1)
        best: dict[int, Partition] = {}
        with progress("Choosing memories", len(restarts) * (_COVER_STEPS + self.local_steps)) as bar:
            for start in range(0, len(restarts), at_once):
                group = restarts[start : start + at_once]
                for (seed, _), found in zip(group, self._run_together(threshold, group, bar), strict=True):
                    if seed not in best or found.cost < best[seed].cost:
                        best[seed] = found
        return list(best.values())

    def _run_together(self, threshold: float, restarts: list[tuple[int, int]], bar: Any) -> list[Partition]:
        """Advance in step, so that each step's candidates make a batch that keeps all cores busy."""
        partitions = []
        for restart in restarts:
            partitions.append(Partition.around(self.cover(threshold, *restart).memories, self.distance))
            bar.update(_COVER_STEPS)
        generators = [self._generator(*restart, _SWAPS) for restart in restarts]
        for _ in range(self.local_steps):
            swaps = list(map(Swap.draw, partitions, generators))
            rows = self.distance.between(np.array([swap.candidate for swap in swaps]))
            partitions = list(map(self._swap_if_better, partitions, swaps, rows))
            bar.update(len(restarts))
        return partitions

    def _swap_if_better(self, old: Partition, swap: Swap, to_candidate: Distances) -> Partition:
        if len(swap.members) == 1:
            return old
        memories = old.memories.copy()
        memories[swap.slot] = swap.candidate
        # Only the old memory's members need look at all memories; the rest stay, or move to the candidate.
        distances = np.minimum(old.distances, to_candidate)
        member_owners, distances[swap.members] = self.distance.nearest(memories, swap.members)
        if distances.sum() >= old.cost:
            return old
        moves = (to_candidate < old.distances) | ((to_candidate == old.distances) & (swap.slot < old.owners))
        owners = np.where(moves, swap.slot, old.owners)
        owners[swap.members] = member_owners
        owners[memories] = np.arange(len(memories))
        return Partition(memories, owners, distances)

    def _generator(self, seed: int, restart: int, use: int) -> np.random.Generator:
        return np.random.default_rng(
            np.random.SeedSequence(self.random_state, spawn_key=(seed, restart, use))
        )
