"""Which of the audit's samples count, given those that have been answered."""

import numpy as np

from nbwlabel.labeling.classes import ABSTAIN
from nbwlabel.results.estimates import Audit
from nbwlabel.session.ledger import Ledger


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
