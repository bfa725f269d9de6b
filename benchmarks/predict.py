"""The error of ``predict`` on a held-back half, beside that on the half that the session saw.

python benchmarks/predict.py DATA [POOL ...]

The expert is simulated and gives 100 answers. Figures are percentages, and means of five splits: at random
and, where the pool names them, by patient.
"""

import sys

import numpy as np
import pandas as pd
import pools

from nbwlabel.labeling.classes import classes_of
from nbwlabel.study.simulation import simulated_session


def trial(data, truth, units, seed):
    names = np.random.default_rng(seed).permutation(np.unique(units))
    is_seen = np.isin(units, names[: len(names) // 2])
    seen, held = data.take(is_seen), data.take(~is_seen)
    session = simulated_session(seen, truth[is_seen], classes=classes_of(truth), random_state=seed)
    own, new = session.result(), session.predict(held)
    return {
        "seen error": 1 - own.score(truth[is_seen])["accuracy"],
        "seen, not asked": (own.labels != truth[is_seen]).drop(own.asked).mean(),
        "held-back error": 1 - new.score(truth[~is_seen])["accuracy"],
        "seen confidence": own.confidence.drop(own.asked).mean(),
        "held-back confidence": new.confidence.mean(),
    }


def main(folder, *names):
    rows = {}
    for name in names or pools.SCORED:
        data, truth = pools.load(folder, name)
        for split, units in {"random": np.arange(len(data)), "patient": data.groups}.items():
            if units is not None:
                rows[split, name] = pd.DataFrame(trial(data, truth, units, seed) for seed in range(5)).mean()
    table = pd.DataFrame(rows).T.sort_index(level=0, sort_remaining=False) * 100
    print(table.round(1).to_string(), table.groupby(level=0).mean().round(1).to_string(), sep="\n\n")


if __name__ == "__main__":
    main(*sys.argv[1:])
