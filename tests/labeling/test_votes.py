import logging
import random
from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from nbwlabel import InputError
from nbwlabel.labeling.votes import majority, snorkel_probabilities, vote_shares


def noisy_votes(truth, accuracies, n_classes, rng):
    guesses = rng.integers(n_classes, size=(len(truth), len(accuracies)))
    return np.where(rng.random(guesses.shape) < accuracies, truth[:, None], guesses)


@given(arrays(np.intp, (12, 5), elements=st.integers(-1, 3)), st.integers(0, 99))
def test_majority_matches_counting_by_hand(votes, seed):
    distances = np.random.default_rng(seed).random(votes.shape)
    for row, near, winner in zip(votes, distances, majority(votes, 4, distances), strict=True):
        counts = Counter(row[row >= 0])
        leaders = [
            (d, vote)
            for vote, d in zip(row, near, strict=True)
            if counts[vote] == max(counts.values(), default=9)
        ]
        assert winner == min(leaders, default=(0, -1))[1]


def test_a_tie_without_distances_abstains():
    assert majority(np.array([[0, 1, -1], [1, 1, 0], [-1, -1, -1]]), 2).tolist() == [-1, 1, -1]


def test_shares_are_of_the_votes_cast():
    np.testing.assert_allclose(
        vote_shares(np.array([[0, 0, 1, -1], [-1] * 4]), 2), [[2 / 3, 1 / 3], [np.nan] * 2]
    )


def test_snorkel_needs_three_voters():
    with pytest.raises(InputError, match="at least 3"):
        snorkel_probabilities(np.zeros((5, 2), int), 2)


def test_snorkel_learns_whom_to_trust():
    rng = np.random.default_rng(0)
    truth = rng.integers(2, size=3000)
    votes = noisy_votes(truth, [0.9, 0.85, 0.2, 0.2, 0.2], 2, rng)
    by_snorkel = np.mean(snorkel_probabilities(votes, 2).argmax(axis=1) == truth)
    assert by_snorkel > np.mean(majority(votes, 2) == truth) + 0.03


def test_snorkel_survives_imbalance_many_voters_and_an_unvoted_class():
    rng = np.random.default_rng(1)
    truth = rng.choice(4, size=1500, p=[0.85, 0.05, 0.05, 0.05])
    shared = noisy_votes(truth, [0.9], 4, rng)[:, 0]
    votes = noisy_votes(shared, [0.9] * 45, 4, rng)
    assert np.mean(snorkel_probabilities(votes, 5).argmax(axis=1) == truth) > 0.9


def test_copies_of_a_weak_voter_do_not_outvote_good_ones():
    rng = np.random.default_rng(2)
    truth = rng.integers(2, size=2000)
    votes = noisy_votes(truth, [0.7, 0.7, 0.7, 0.2], 2, rng)[:, [0, 1, 2, 3, 3, 3, 3]]
    assert np.mean(snorkel_probabilities(votes, 2).argmax(axis=1) == truth) > 0.9


def test_snorkel_repeats_masks_silence_and_leaves_no_trace():
    import torch

    def global_state():
        numpy_state = np.random.get_state()  # noqa: NPY002
        root = logging.getLogger()
        return random.getstate(), numpy_state[1].tobytes(), torch.get_rng_state().tolist(), root.level

    rng = np.random.default_rng(3)
    votes = noisy_votes(rng.integers(3, size=200), [0.8] * 3, 3, rng)
    votes[:5] = -1
    before = global_state()
    with torch.no_grad():
        first, second = (snorkel_probabilities(votes, 3, random_state=7) for _ in range(2))
    assert global_state() == before
    np.testing.assert_array_equal(first, second)
    assert np.isnan(first).all(axis=1).tolist() == [True] * 5 + [False] * 195
