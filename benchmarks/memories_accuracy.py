"""How many labels Memories gets wrong, and how well it fills a budget, with true labels answering.

python benchmarks/memories_accuracy.py DATA [POOL ...]

A budget bounds the memories of all seeds together. Seeds share memories, so it buys fewer answers than that.
Each size is therefore run twice: as the budget, and with a budget raised until it takes that many answers.
"""

import sys
from itertools import product

import numpy as np
import pools

import nbwlabel as nbw
from nbwlabel.labeling.classes import classes_of
from nbwlabel.study.simulation import simulated_session

POOLS = ["mitbih", "mitbih_unequal", "icu_alarms", "clothing"]
SIZES = [54, 134]
REPEATS = 5


def budget_asking(answers, data, classes, strategy, random_state):
    """A budget whose distinct questions come to nearly that many answers, and no more."""
    budgets, budget = {}, answers
    for _ in range(5):
        questions = strategy.plan(data, classes, budget=budget, random_state=random_state).budget
        budgets[questions] = budget
        budget = round(budget * 0.98 * answers / questions)
    return budgets[max(questions for questions in budgets if questions <= answers)]


def measure(data, truth, strategy, size, unit, random_state):
    budget = (
        size if unit == "memories" else budget_asking(size, data, classes_of(truth), strategy, random_state)
    )
    session = simulated_session(data, truth, budget=budget, strategy=strategy, random_state=random_state)
    score = session.result().score(truth)
    return session.plan.total, session.budget, 100 * (1 - score["accuracy"]), score["macro_f1"]


def main(folder, *names):
    print("| Pool | Distance | At most | Memories | Answers | Wrong, % | Macro-F1 |")
    print("| --- | --- | --- | --- | --- | --- | --- |")
    for name in names or POOLS:
        data, truth = pools.load(folder, name)
        distances = ["clip", "clip-kl"] if isinstance(data, nbw.Images) else ["dtw"]
        for distance, size, unit in product(distances, SIZES, ["memories", "answers"]):
            strategy = nbw.Memories(distance=distance)
            runs = np.array([measure(data, truth, strategy, size, unit, state) for state in range(REPEATS)])
            total, answers, wrong, f1 = runs.mean(axis=0)
            standard_error = runs[:, 2].std(ddof=1) / np.sqrt(REPEATS)
            print(
                f"| {name} | {distance} | {size} {unit} | {total:.0f} | {answers:.0f} "
                f"| {wrong:.1f} ± {standard_error:.1f} | {f1:.2f} |",
                flush=True,
            )


if __name__ == "__main__":
    main(*sys.argv[1:])
