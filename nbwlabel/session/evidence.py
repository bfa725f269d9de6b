"""Setting labels against the audit, as answers came in and across thresholds."""

from collections.abc import Iterable
from dataclasses import replace
from itertools import chain, islice

import numpy as np
import pandas as pd

from nbwlabel.labeling.classes import ABSTAIN
from nbwlabel.results.estimates import Audit, Estimate, accuracy
from nbwlabel.selection.memories import MemoryPlan
from nbwlabel.selection.strategy import Answers
from nbwlabel.session.labeler import Labeler
from nbwlabel.session.ledger import Ledger

_PROGRESS_POINTS = 10


def audit_of(ledger: Ledger, pool: int) -> Audit | None:
    """The audit as far as it has been answered; None before its first answer."""
    standing = ledger.standing
    random: set[int] = set()
    drawn_for: dict[int, int] = {}
    for draw in ledger.draws:
        # Any start of a random order is a random sample, but a sample skipped within it stays an unknown.
        since = {record.position for record in ledger.records if record.number > draw.number}
        seen = [place for place, position in enumerate(draw.positions, 1) if position in since]
        reached = draw.positions[: max(seen, default=0)]
        if draw.label is None:
            random.update(reached)
        else:
            drawn_for |= dict.fromkeys(reached, ledger.code(draw.label))
    if not (positions := sorted(random.union(drawn_for))):
        return None
    return Audit(
        positions=np.array(positions),
        answers=np.array([standing.labels.get(position, ABSTAIN) for position in positions]),
        random=np.array([position in random for position in positions]),
        drawn_for=np.array([drawn_for.get(position, ABSTAIN) for position in positions]),
        pool=pool,
        population=ledger.draws[0].population,
    )


def progress(labeler: Labeler, answers: Answers, method: str, audit: Audit | None) -> pd.DataFrame:
    """Spread ever more of the answers, oldest first."""
    step = max(len(answers.labels) // _PROGRESS_POINTS, 1)
    rows, before = [], None
    for count in reversed(range(len(answers.labels), 0, -step)):
        labels = dict(islice(answers.labels.items(), count))
        codes = labeler.spread(replace(answers, labels=labels), method).codes
        changed = np.nan if before is None else np.mean(codes != before)
        rows.append((count, changed, *(accuracy(audit, codes, count) if audit else ())))
        before = codes
    return pd.DataFrame(rows, columns=["answers", "changed", *(Estimate._fields if audit else ())])


def ablation(labelers: Iterable[Labeler], answers: Answers, audit: Audit) -> pd.DataFrame:
    """Score the votes of each plan whose memories have all been answered."""
    rows = []
    for labeler in labelers:
        memories = set(chain.from_iterable(labeler.plan.rounds(answers))) - answers.unsure
        if isinstance(labeler.plan, MemoryPlan) and memories.issubset(answers.labels):
            for method in (method for method in labeler.methods if method != "model"):
                scored = accuracy(audit, labeler.spread(answers, method).codes, len(memories))
                rows.append((labeler.plan.threshold, len(memories), method, *scored))
    return pd.DataFrame(rows, columns=["threshold", "answers", "method", *Estimate._fields])
