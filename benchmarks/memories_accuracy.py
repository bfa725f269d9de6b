"""How many labels Memories gets wrong, and how well it fills a budget, with true labels answering.

python benchmarks/memories_accuracy.py DATA [POOL ...]
"""

import sys
from itertools import product

import numpy as np
import pools

import nbwlabel as nbw
from nbwlabel.study.simulation import simulated_session

POOLS = ["mitbih", "mitbih_unequal", "icu_alarms", "clothing"]
BUDGETS = [54, 134]
REPEATS = 5


def measure(data, truth, strategy, budget, random_state):
    session = simulated_session(data, truth, budget=budget, strategy=strategy, random_state=random_state)
    score = session.result().score(truth)
    return session.plan.total, session.budget, 100 * (1 - score["accuracy"]), score["macro_f1"]


def main(folder, *names):
    print("| Pool | Distance | Budget | Memories | Answers | Wrong, % | Macro-F1 |")
    print("| --- | --- | --- | --- | --- | --- | --- |")
    for name in names or POOLS:
        data, truth = pools.load(folder, name)
        distances = ["clip", "clip-kl"] if isinstance(data, nbw.Images) else ["dtw"]
        for distance, budget in product(distances, BUDGETS):
            strategy = nbw.Memories(distance=distance)
            runs = np.array([measure(data, truth, strategy, budget, state) for state in range(REPEATS)])
            total, answers, wrong, f1 = runs.mean(axis=0)
            standard_error = runs[:, 2].std(ddof=1) / np.sqrt(REPEATS)
            print(
                f"| {name} | {distance} | {budget} | {total:.0f} | {answers:.0f} "
                f"| {wrong:.1f} ± {standard_error:.1f} | {f1:.2f} |",
                flush=True,
            )


if __name__ == "__main__":
    main(*sys.argv[1:])
