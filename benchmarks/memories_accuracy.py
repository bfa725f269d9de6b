"""How many labels Memories gets wrong, and how well it fills a budget, with true labels answering.

python benchmarks/memories_accuracy.py DATA [POOL ...]
"""

import sys

import numpy as np
import pools

import nbwlabel as nbw
from nbwlabel.study.simulation import simulated_session

POOLS = ["mitbih", "mitbih_unequal", "icu_alarms", "clothing"]
BUDGETS = [54, 134]
REPEATS = 5


def measure(data, truth, distance, budget, random_state):
    strategy = nbw.Memories(distance=distance)
    session = simulated_session(data, truth, budget=budget, strategy=strategy, random_state=random_state)
    score = session.result().score(truth)
    return session.plan.total, session.budget, 100 * (1 - score["accuracy"]), score["macro_f1"]


def main(folder, *names):
    print("| Pool | Distance | Budget | Memories | Questions | Wrong, % | Macro-F1 |")
    print("| --- | --- | --- | --- | --- | --- | --- |")
    for name in names or POOLS:
        data, truth = pools.load(folder, name)
        for distance in ["clip", "clip-kl"] if isinstance(data, nbw.Images) else ["dtw"]:
            for budget in BUDGETS:
                runs = np.array([measure(data, truth, distance, budget, state) for state in range(REPEATS)])
                total, questions, wrong, f1 = runs.mean(axis=0)
                standard_error = runs[:, 2].std(ddof=1) / np.sqrt(REPEATS)
                print(
                    f"| {name} | {distance} | {budget} | {total:.0f} | {questions:.0f} "
                    f"| {wrong:.1f} ± {standard_error:.1f} | {f1:.2f} |",
                    flush=True,
                )


if __name__ == "__main__":
    main(*sys.argv[1:])
