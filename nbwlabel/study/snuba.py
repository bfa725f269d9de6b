"""Snuba (Varma and Ré, 2018), which writes labelling functions from a few labelled samples.

Votes in this file are Snuba's own: +1 for the second class, -1 for the first and 0 to abstain.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations
from math import comb
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.special import expit, logit

from nbwlabel.data.images import Images
from nbwlabel.data.samples import Samples, check_samples
from nbwlabel.errors import InputError, check_count
from nbwlabel.labeling.classes import ABSTAIN, Codes, Label, check_classes, classes_of, encode
from nbwlabel.results.result import Result
from nbwlabel.similarity.embedding import embed
from nbwlabel.similarity.encoders import Clip
from nbwlabel.study.heuristics import FAMILIES, Family, Floats, Mask

MAX_SUBSETS = 1_000_000
MAX_SUBSET_SIZE = 8

_BETAS = np.linspace(0.25, 0.45, 10)
_FIRST_ROUND = 3
_WEIGHT_STEPS, _WEIGHT_RATE, _MAX_LOG_ODDS = 1000, 0.001, 10
_CELLS_AT_ONCE = 2**20


class SnubaResult(Result):
    """A `Result` whose ``votes`` have a column for each heuristic.

    Attributes
    ----------
    heuristics : DataFrame
        A row for each, in the order found: the columns it reads (``features``), how far from one half its
        probability must be for it to vote (``beta``), its ``weight`` and its ``coverage``.
    """

    heuristics: pd.DataFrame


def snuba(
    data: Samples,
    answers: Any,
    *,
    classes: Sequence[Label] | None = None,
    family: str = "tree",
    subset_size: int = 1,
    max_heuristics: int = 25,
) -> SnubaResult:
    """Label two classes by Snuba. A sample on which its heuristics abstain or cancel gets no label.

    It reads ``data.features`` or, for images without them, CLIP's embeddings.

    Parameters
    ----------
    answers : Series or dict by id
        The few known labels.
    classes : list of two, optional
        By default those in ``answers``, sorted.
    family : {"tree", "logistic", "neighbours"}
        The kind of model that each heuristic is.
    subset_size : int
        The most features that one heuristic reads.
    max_heuristics : int
        It stops sooner when no labelled sample is left in doubt.

    Examples
    --------
    >>> result = nbw.baselines.snuba(data, truth.sample(54, random_state=0))
    >>> result.heuristics
    """
    known = check_samples(data).align(answers, "answers")
    classes = classes_of(known) if classes is None else check_classes(classes)
    if len(classes) != 2:
        raise InputError(f"Snuba labels two classes, not {len(classes)}. Set one class against the rest.")
    codes = encode(known, classes, name="answers")
    fit, limit = find_family(family), check_count("max_heuristics", max_heuristics)
    return fit_snuba(data, _features(data), codes, classes, fit, subset_size, limit)


def find_family(name: str) -> Family:
    if name not in FAMILIES:
        raise InputError(f"Snuba's family must be one of {list(FAMILIES)}, not {name!r}.")
    return FAMILIES[name]


def fit_snuba(
    data: Samples,
    features: NDArray[np.floating],
    codes: Codes,
    classes: Sequence[Label],
    family: Family,
    subset_size: int = 1,
    max_heuristics: int = 25,
) -> SnubaResult:
    """Synthesise, prune and verify in turn, while the labelled samples in doubt are of both classes."""
    labelled = codes != ABSTAIN
    synthesiser = _Synthesiser(features, codes, family, _subsets(features.shape[1], subset_size))
    kept: list[_Heuristic] = []
    votes, weights = np.zeros((len(codes), 0)), np.zeros(0)
    working = labelled
    while len(kept) < max_heuristics and len(np.unique(codes[working])) == 2:
        count = 1 if kept else min(_FIRST_ROUND, max_heuristics)
        kept += synthesiser.best(count, working, np.abs(votes).sum(axis=1))
        votes = np.stack([heuristic.votes for heuristic in kept], axis=1)
        weights = _weights(votes[~labelled])
        doubt = max(0.5 - len(kept) ** -1.5, 0)
        working = labelled & (np.abs(expit(votes @ weights) - 0.5) <= doubt)

    odds = np.where(votes.any(axis=1), (votes @ weights).round(12), np.nan)
    result = SnubaResult(
        data,
        classes,
        expit(np.stack([-odds, odds], axis=1)),
        method="snuba",
        answered={position: codes[position] for position in np.flatnonzero(labelled).tolist()},
        votes=np.where(votes == 0, ABSTAIN, votes > 0),
    )
    result.heuristics = pd.DataFrame(
        {
            "features": [heuristic.features for heuristic in kept],
            "beta": [heuristic.beta for heuristic in kept],
            "weight": weights,
            "coverage": np.abs(votes).mean(axis=0),
        }
    )
    return result


class _Heuristic(NamedTuple):
    features: tuple[int, ...]
    beta: float
    votes: Floats


@dataclass(frozen=True)
class _Synthesiser:
    features: NDArray[np.floating]
    codes: Codes
    family: Family
    subsets: list[NDArray[np.intp]]
    """For each size, an array with a row of feature numbers per subset."""

    def best(self, count: int, working: Mask, voters: Floats) -> list[_Heuristic]:
        """The candidates that are most often right and most often vote where few ``voters`` do."""
        best: list[tuple[float, _Heuristic]] = []
        for subsets in self.subsets:
            step = max(_CELLS_AT_ONCE // (len(self.codes) * subsets.shape[1]), 1)
            for part in np.split(subsets, range(step, len(subsets), step)):
                betas, votes = self._candidates(part, working)
                scores = self._scores(votes, voters)
                for row in np.argsort(-scores, kind="stable")[:count]:
                    best.append(
                        (scores[row], _Heuristic(tuple(part[row].tolist()), betas[row], votes[row].copy()))
                    )
                best = sorted(best, key=lambda scored: -scored[0])[:count]
        return [heuristic for _, heuristic in best]

    def _candidates(self, subsets: NDArray[np.intp], working: Mask) -> tuple[Floats, Floats]:
        """Fit on the working set; each then abstains by the margin that is best on all labelled samples."""
        samples = self.features.T[subsets].mT.astype(float)
        lean = self.family(samples[:, working], self.codes[working] == 1, samples) - 0.5
        labelled = self.codes != ABSTAIN
        trials = _cast(lean[:, labelled], _BETAS[:, None, None])
        betas = _BETAS[_weighted_f1(trials, 2 * self.codes[labelled] - 1).argmax(axis=0)]
        return betas, _cast(lean, betas[:, None])

    def _scores(self, votes: Floats, voters: Floats) -> Floats:
        labelled = self.codes != ABSTAIN
        right = (votes[:, labelled] == 2 * self.codes[labelled] - 1).mean(axis=1)
        cast, voters = np.abs(votes[:, ~labelled]), voters[~labelled]
        shared = cast @ (voters > 0)
        novelty = 1 - shared / np.maximum(cast.sum(axis=1) + voters.sum() - shared, 1)
        return (right + novelty) / 2


def _cast(lean: Floats, beta: Floats) -> Floats:
    return np.sign(lean) * (np.abs(lean) >= beta)


def _weighted_f1(votes: Floats, truth: Codes) -> Floats:
    """Along the last axis, with an abstention as a miss."""
    total = np.zeros(votes.shape[:-1])
    for side in (-1, 1):
        given, true = votes == side, truth == side
        total += true.mean() * 2 * (given & true).sum(axis=-1) / (given.sum(axis=-1) + true.sum())
    return total


def _weights(votes: Floats) -> Floats:
    """Move each weight from 1 towards the log-odds that its heuristic agrees with the weighted vote."""
    weights = np.ones(votes.shape[1])
    cast = np.abs(votes).sum(axis=0)
    patterns, counts = np.unique(votes, axis=0, return_counts=True)
    averaging = patterns.T * counts / np.maximum(cast, 1)[:, None]
    rates = _WEIGHT_RATE * cast / max(cast.sum(), 1)
    bounds = expit([-_MAX_LOG_ODDS, _MAX_LOG_ODDS])
    for _ in range(_WEIGHT_STEPS):
        accuracy = 0.5 + averaging @ (expit(patterns @ weights) - 0.5)
        weights += rates * (logit(accuracy.clip(*bounds)) - weights)
    return weights


def _subsets(n_features: int, largest: int) -> list[NDArray[np.intp]]:
    sizes = range(1, min(check_count("subset_size", largest), n_features) + 1)
    if len(sizes) > MAX_SUBSET_SIZE or sum(comb(n_features, size) for size in sizes) > MAX_SUBSETS:
        raise InputError(
            f"subset_size={largest} is too large for {n_features:,} features: the limits are {MAX_SUBSETS:,} "
            f"subsets of up to {MAX_SUBSET_SIZE}. Lower it, or give fewer features."
        )
    return [np.array(list(combinations(range(n_features), size))) for size in sizes]


def _features(data: Samples) -> NDArray[np.floating]:
    if data.features is not None:
        return data.features
    if isinstance(data, Images):
        return embed(data, [Clip(int8=False)])[0]
    kind = type(data).__name__
    raise InputError(f"Snuba needs numbers for each sample. Give them as {kind}(..., features=array).")
