import numpy as np
import pytest

from nbwlabel import Memories, TimeSeries, dtw_matrix
from nbwlabel.selection import memory_search
from nbwlabel.selection.memory_search import MemorySearch
from nbwlabel.similarity import distances


def algorithm_1(d, threshold, random_state, seed, global_steps, local_steps):
    """Line by line, on the whole matrix d[sample][memory]."""
    samples = range(len(d))

    def generator(restart, use):
        return np.random.default_rng(np.random.SeedSequence(random_state, spawn_key=(seed, restart, use)))

    def cost(memories):
        return np.sum([min(d[x][m] for m in memories) for x in samples])

    def owner(x, memories):
        return x if x in memories else min(memories, key=lambda m: d[x][m])

    best = None
    for restart in range(global_steps):
        memories = []
        for x in generator(restart, 0).permutation(len(d)).tolist():
            if all(d[x][m] > threshold for m in memories):
                memories.append(x)
        swaps = generator(restart, 1)
        for _ in range(local_steps):
            order = swaps.random(len(d)).tolist()
            leaving = min(memories, key=order.__getitem__)
            if members := [x for x in samples if x != leaving and owner(x, memories) == leaving]:
                swapped = [min(members, key=order.__getitem__) if m == leaving else m for m in memories]
                if cost(swapped) < cost(memories):
                    memories = swapped
        if best is None or cost(memories) < cost(best):
            best = memories
    return best, [owner(x, best) for x in samples]


def assert_as_in_the_paper(data, distance, matrix, threshold, random_state):
    strategy = Memories(threshold, seeds=2, distance=distance, global_steps=3, local_steps=25)
    plan = strategy.plan(data, ["a", "b"], random_state=random_state)
    for seed, partition in enumerate(plan.partitions):
        memories, owners = algorithm_1(matrix.tolist(), threshold, random_state, seed, 3, 25)
        assert partition.memories.tolist() == memories
        assert partition.memories[partition.owners].tolist() == owners
        assert np.array_equal(partition.distances, matrix[np.arange(len(data)), owners])


def blank(count):
    return TimeSeries(np.zeros((count, 1)))


@pytest.mark.parametrize("state", range(8))
def test_memories_are_algorithm_1_under_an_asymmetric_distance_full_of_ties(state):
    matrix = np.random.default_rng(state).integers(0, 12, (40, 40)).astype(float)
    np.fill_diagonal(matrix, 0)
    assert_as_in_the_paper(blank(40), matrix, matrix, state % 3, state)


@pytest.mark.parametrize("cramped", [False, True])
@pytest.mark.parametrize("state", range(3))
def test_memories_are_algorithm_1_under_dtw_however_little_is_cached(state, cramped, monkeypatch):
    if cramped:
        monkeypatch.setattr(distances, "CACHE_BYTES", 3 * 8 * 70)
        monkeypatch.setattr(distances, "_BATCH_VALUES", 150)
        monkeypatch.setattr(memory_search, "_VALUES_AT_ONCE", 4 * 70)
    walks = np.random.default_rng(state).normal(size=(60, 12)).cumsum(axis=1)
    data = TimeSeries(np.concatenate([walks, walks[:10]]))
    assert_as_in_the_paper(data, "dtw", dtw_matrix(data), 4.0, state)


def test_a_cover_holds_down_to_its_reach_and_no_further():
    points = np.random.default_rng(0).random((200, 2))
    search = Memories(0.2, distance="euclidean").plan(TimeSeries(points), [0, 1]).search
    cover = search.cover(0.2, 0, 0)
    gaps = np.linalg.norm(points[:, None] - points[cover.memories], axis=2).min(axis=1)
    assert gaps.max() <= cover.reach <= 0.2
    assert np.array_equal(search.cover(cover.reach, 0, 0).memories, cover.memories)
    assert search.cover(np.nextafter(cover.reach, 0), 0, 0).reach < cover.reach


def test_a_swap_draws_its_memory_and_its_member_uniformly():
    owners = np.array([0, 1, 1, 1, 1, 0])
    partition = memory_search.Partition(np.array([0, 1]), owners, np.zeros(6))
    generator = np.random.default_rng(0)
    picks = [memory_search.Swap.draw(partition, generator).candidate for _ in range(3000)]
    np.testing.assert_allclose(np.bincount(picks) / 3000, [0, 0, 1 / 6, 1 / 6, 1 / 6, 1 / 2], atol=0.03)


def test_local_steps_and_restarts_only_lower_the_cost():
    data = TimeSeries(np.random.default_rng(0).random((300, 2)))
    distance = Memories(0.3, distance="euclidean").plan(data, [0, 1]).search.distance
    costs = [
        MemorySearch(distance, 0, *steps).run(0.3, range(1))[0].cost for steps in [(1, 0), (1, 30), (9, 30)]
    ]
    assert costs[0] > costs[1] > costs[2]
