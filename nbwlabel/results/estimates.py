"""How good labels are, judged without ground truth: from an audit, or from a second reader."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.special import betaincinv

from nbwlabel.labeling.classes import ABSTAIN, Codes, Label
from nbwlabel.results.metrics import confusion

_TAIL = 0.025


class Estimate(NamedTuple):
    """A rate, its 95% interval, and the number of samples behind it."""

    estimate: float
    low: float
    high: float
    samples: int


@dataclass(frozen=True)
class Audit:
    """The audited samples, and the pool that they speak for."""

    positions: Codes
    answers: Codes
    """The expert's class for each, or ``ABSTAIN`` where it is unknown."""
    random: NDArray[np.bool_]
    """Whether each is part of the simple random sample."""
    drawn_for: Codes
    """The class whose precision each was drawn for, or ``ABSTAIN``."""
    pool: int
    """How many samples there are in all."""
    population: int
    """How many of them had no answer when the audit began."""


def proportion(hits: int, misses: int, maybe_hits: int = 0, maybe_misses: int = 0) -> Estimate:
    """The Clopper-Pearson interval, with each unknown outcome counted against each end in turn."""
    most_hits, most_misses = hits + maybe_hits, misses + maybe_misses
    return Estimate(
        hits / (hits + misses) if hits + misses else np.nan,
        float(betaincinv(hits, most_misses + 1, _TAIL)) if hits else 0.0,
        float(betaincinv(most_hits + 1, misses, 1 - _TAIL)) if misses else 1.0,
        hits + misses,
    )


def accuracy(audit: Audit, codes: Codes, answered: int) -> Estimate:
    """The share of right labels in the pool, of which ``answered`` are the expert's own."""
    spread = _share_right(audit.answers[audit.random], codes[audit.positions[audit.random]])
    unanswered = audit.pool - answered
    # Later questions seek out wrong labels but may not touch the audit, so each may have mended one unseen.
    mended = max(audit.population - unanswered, 0)
    fewest_wrong = max((1 - spread.high) * min(audit.population, unanswered + mended) - mended, 0)
    # The low end gives the expert's own answers no extra credit: they too can be wrong.
    return spread._replace(
        estimate=1 - (1 - spread.estimate) * unanswered / audit.pool, high=1 - fewest_wrong / audit.pool
    )


def estimate_table(audit: Audit, codes: Codes, answered: int, classes: Sequence[Label]) -> pd.DataFrame:
    """Accuracy, then the precision and recall of the spread labels for each class."""
    rows = {"accuracy": accuracy(audit, codes, answered)}
    given = codes[audit.positions]
    for code, name in enumerate(classes):
        chosen = (given == code) & (audit.random | (audit.drawn_for == code))
        rows[f"precision: {name}"] = _share_right(audit.answers[chosen], given[chosen])
        rows[f"recall: {name}"] = _recall(audit.answers[audit.random], given[audit.random], code)
    return pd.DataFrame(rows.values(), index=list(rows))


def reader_agreement(first: Codes, second: Codes, n_classes: int) -> dict[str, float]:
    """Observed agreement and Cohen's kappa, whose interval is the exact one of the agreement, rescaled."""
    counts = confusion(first, second, n_classes)[:, :-1]
    observed = _share_right(first, second)
    with np.errstate(invalid="ignore", divide="ignore"):
        chance = counts.sum(axis=0) @ counts.sum(axis=1) / counts.sum() ** 2
        kappa, low, high = np.maximum((np.array(observed[:3]) - chance) / (1 - chance), -1)
    return {
        "samples": observed.samples,
        "agreement": observed.estimate,
        "kappa": kappa,
        "low": low,
        "high": high,
    }


def _share_right(answers: Codes, given: Codes) -> Estimate:
    known = answers != ABSTAIN
    hits, unknown = int((answers == given)[known].sum()), int((~known).sum())
    return proportion(hits, int(known.sum()) - hits, unknown, unknown)


def _recall(answers: Codes, given: Codes, code: int) -> Estimate:
    found, true, unknown = given == code, answers == code, answers == ABSTAIN
    return proportion(
        *(int(kind.sum()) for kind in (true & found, true & ~found, unknown & found, unknown & ~found))
    )
