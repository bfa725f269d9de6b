"""Combining votes: a row per sample, a column per voter, and ``ABSTAIN`` where a voter has no say."""

import random
import threading
from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np
from numpy.typing import NDArray

from nbwlabel.errors import InputError
from nbwlabel.labeling.classes import ABSTAIN, Codes

SNORKEL_MIN_VOTERS = 3
_COPY_TOLERANCE = 0.005
_generators_lock = threading.Lock()


def vote_shares(votes: Codes, n_classes: int) -> NDArray[np.float64]:
    """Each class's share of the votes cast on each sample; NaN where all abstain."""
    counts = np.stack([(votes == code).sum(axis=1) for code in range(n_classes)], axis=1)
    with np.errstate(invalid="ignore"):
        return counts / counts.sum(axis=1, keepdims=True)


def majority(votes: Codes, n_classes: int, distances: NDArray[np.floating] | None = None) -> Codes:
    """The class with the most votes. A tie goes to the nearer voter; with no distances it abstains."""
    return winners(vote_shares(votes, n_classes), votes, distances)


def winners(
    probabilities: NDArray[np.floating],
    votes: Codes | None = None,
    distances: NDArray[np.floating] | None = None,
) -> Codes:
    """The most probable class of each row, with ties broken as in `majority`. A row of NaN abstains."""
    best = probabilities == probabilities.max(axis=1, keepdims=True)
    codes = np.where(best.sum(axis=1) == 1, best.argmax(axis=1), ABSTAIN)
    if votes is not None and distances is not None:
        tied = np.flatnonzero(best.sum(axis=1) > 1)
        backs_best = np.take_along_axis(best[tied], votes[tied], axis=1) & (votes[tied] != ABSTAIN)
        nearest = np.lexsort((distances[tied], ~backs_best))[:, 0]
        codes[tied] = np.where(backs_best.any(axis=1), votes[tied, nearest], ABSTAIN)
    return codes


def snorkel_probabilities(
    votes: Codes, n_classes: int, *, random_state: int = 0, apply_to: Codes | None = None
) -> NDArray[np.float64]:
    """Class probabilities from Snorkel's ``LabelModel``; NaN where all abstain.

    The model is fitted on ``votes``, and labels those or the same voters' votes in ``apply_to``.
    They rank classes well but are not calibrated, because the model takes its voters to be independent.
    """
    if votes.shape[1] < SNORKEL_MIN_VOTERS:
        raise InputError(
            f"Snorkel needs at least {SNORKEL_MIN_VOTERS} seeds or rules, got {votes.shape[1]}. "
            "Add some, or use method='majority'."
        )
    apply_to = votes if apply_to is None else apply_to
    if (votes == ABSTAIN).all():
        return np.full((len(apply_to), n_classes), np.nan)
    # Snorkel's default prior is uniform, which ruins imbalanced data, and it refuses a zero.
    balance = np.nansum(vote_shares(votes, n_classes), axis=0) + 1
    voters = _distinct_voters(votes)

    from snorkel.labeling.model import LabelModel

    with _isolated_training():
        model = LabelModel(cardinality=n_classes, verbose=False)
        model.fit(
            votes[:, voters],
            class_balance=balance / balance.sum(),
            lr=min(0.01, 0.1 / len(voters)),  # the default diverges with many correlated voters
            seed=random_state % 2**32,
            progress_bar=False,
        )
    voted = (apply_to != ABSTAIN).any(axis=1, keepdims=True)
    return np.where(voted, model.predict_proba(apply_to[:, voters]), np.nan)


def _distinct_voters(votes: Codes) -> list[int]:
    """Leave out near copies of an earlier voter: Snorkel would take their agreement for accuracy."""
    kept = list(range(votes.shape[1]))
    for voter in reversed(range(1, votes.shape[1])):
        earlier, own = votes[:, :voter], votes[:, [voter]]
        cast = ((earlier != ABSTAIN) | (own != ABSTAIN)).sum(axis=0)
        if len(kept) > SNORKEL_MIN_VOTERS and ((earlier != own).sum(axis=0) <= _COPY_TOLERANCE * cast).any():
            kept.remove(voter)
    return kept


@contextmanager
def _isolated_training() -> Iterator[None]:
    """``LabelModel.fit`` reseeds every global generator, and fails under ``torch.no_grad``."""
    import torch

    devices = range(torch.cuda.device_count())
    with _generators_lock, torch.random.fork_rng(devices), torch.enable_grad():
        python_state, numpy_state = random.getstate(), np.random.get_state()  # noqa: NPY002
        try:
            yield
        finally:
            random.setstate(python_state)
            np.random.set_state(numpy_state)  # noqa: NPY002
