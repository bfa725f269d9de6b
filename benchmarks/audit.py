"""How often the audit's 95% intervals cover the true value, with a simulated expert.

python benchmarks/audit.py DATA [POOL ...]

After 54 answers, an audit is scored at once, and again after 20 more answers. Continuing is the slow part, so
each session holds back 500 random samples, which make five separate audits of 100 and sixteen of 30.
"""

import sys
from itertools import product

import numpy as np
import pandas as pd

from nbwlabel.labeling.classes import ABSTAIN, classes_of, encode
from nbwlabel.results.estimates import Audit, estimate_table
from nbwlabel.session.interview import Answer
from nbwlabel.session.session import Session
from nbwlabel.study.simulation import simulated_session

STARTS = 5


def audit_trials(data, truth, *, sizes=(30, 100), held=500, sessions=200, budget=54, more=20):
    """A row for each interval of each audit, saying whether it covered the true value."""
    classes = classes_of(truth)
    true = encode(truth, classes)
    starts = [simulated_session(data, truth, budget=budget, random_state=seed) for seed in range(STARTS)]
    rows = []
    for seed in range(sessions):
        session = Session(data, classes, budget=budget, path=":memory:", random_state=seed)
        session.record(Answer(id, truth[id], origin=str(id)) for id in starts[seed % STARTS].answers["id"])
        drawn = data.ids.get_indexer(session.audit(held))
        results = {"at once": session.result()}
        session.extend(more)
        while questions := set(session.pending()).intersection(session.rounds[-1]):
            session.record(Answer(id, truth[id]) for id in session.rounds[-1] if id in questions)
        results["later"] = session.result()
        for (when, result), size in product(results.items(), sizes):
            audits = drawn[: held // size * size].reshape(-1, size)
            rows += [(size, when, *row) for row in check_intervals(result, true, audits, len(data) - budget)]
    return pd.DataFrame(rows, columns=["size", "when", "interval", "covered", "width"])


def check_intervals(result, true, audits, population):
    asked = result.data.ids.get_indexer(result.asked)
    actual = true_values(true, result.codes, asked, len(result.classes))
    for positions in audits:
        random, drawn_for = np.ones(len(positions), bool), np.full(len(positions), ABSTAIN)
        audit = Audit(positions, true[positions], random, drawn_for, len(true), population)
        table = estimate_table(audit, result.codes, len(asked), result.classes)
        for name, low, high, value in zip(table.index, table["low"], table["high"], actual, strict=True):
            if not np.isnan(value):
                yield name.split(":")[0], low <= value <= high, high - low


def true_values(true, codes, asked, n_classes):
    """Accuracy over the pool, then each class's precision and recall over the spread labels."""
    values = [np.mean(true == codes)]
    true, codes = np.delete(true, asked), np.delete(codes, asked)
    for code in range(n_classes):
        values += [
            np.mean((true == codes)[among == code]) if code in among else np.nan for among in (codes, true)
        ]
    return values


def main(folder, *names):
    import pools

    for name in names or pools.SCORED + pools.UNSCORED:
        trials = audit_trials(*pools.load(folder, name))
        covered = trials.pivot_table("covered", "interval", ["size", "when"]).mul(100).round(1)
        widths = trials.query("interval == 'accuracy'").groupby(["size", "when"])["width"].mean()
        print(
            name,
            covered,
            f"mean width of the accuracy interval: {widths.round(2).tolist()}\n",
            sep="\n",
            flush=True,
        )


if __name__ == "__main__":
    main(*sys.argv[1:])
