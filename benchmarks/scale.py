"""How Adaptive's time, memory and error grow with the pool, on distinct simulated series of 140 points.

python benchmarks/scale.py [--alarms] [SIZE ...]

Each size runs in a fresh process, after one that fills numba's cache. Add 1000000 for a million series.
The series are heartbeats whose classes overlap or, with --alarms, the built-in oximeter alarms.
Errors are the mean of five random states.
"""

import multiprocessing
import resource
import sys
import time
from concurrent.futures import ProcessPoolExecutor

import numpy as np
import pandas as pd

import nbwlabel as nbw
from nbwlabel.labeling.classes import classes_of
from nbwlabel.session.interview import Answer
from nbwlabel.session.session import Session

SIZES = [2_000, 3_265, 10_000, 100_000]
POINTS = 140
SHARES = [0.55, 0.25, 0.15, 0.05]
WAVES = np.array([[0.1, 0.5, 0.1], [0.1, -0.3, 0.1], [0.5, 0.5, 0.1], [0.1, 0.5, -0.5]])
SPREAD = 0.13
BLOCK = 10_000
STATES = 5


def beats(count):
    """Noisy beats whose four classes overlap: a spike, and three waves whose heights depend on the class."""
    rng = np.random.default_rng(0)
    truth = rng.choice(len(SHARES), count, p=SHARES)
    values = np.empty((count, POINTS), np.float32)
    for start in range(0, count, BLOCK):
        kinds = truth[start : start + BLOCK]
        shape = len(kinds), 1
        times = np.linspace(-1, 1, POINTS) * rng.uniform(0.85, 1.15, shape) + rng.normal(0, 0.06, shape)
        block = np.exp(-np.square((times + 0.2) / 0.04)) + rng.normal(0, 0.05, times.shape)
        for centre, heights in zip([-0.6, 0.2, 0.6], WAVES[kinds].T, strict=True):
            block += rng.normal(heights[:, None], SPREAD) * np.exp(-np.square((times - centre) / 0.12))
        values[start : start + BLOCK] = block
    return nbw.TimeSeries(values), pd.Series(truth)


def least_error(count=1_000_000):
    """Of the best rule for unasked beats, which knows the simulator and sees each wave's true height."""
    rng = np.random.default_rng(0)
    truth = rng.choice(len(SHARES), count, p=SHARES)
    squares = np.square(rng.normal(WAVES[truth], SPREAD)[:, None] - WAVES).sum(axis=2)
    return 100 * np.mean((np.log(SHARES) - squares / (2 * SPREAD**2)).argmax(axis=1) != truth)


def measure(simulator, count):
    data, truth = simulator(count)
    start = time.perf_counter()
    session = Session(data, classes_of(truth), path=":memory:")
    first, waits = time.perf_counter() - start, []
    pending = session.pending()
    while pending:
        session.record(Answer(id, truth[id]) for id in pending)
        start = time.perf_counter()
        pending = session.pending()
        waits.append(time.perf_counter() - start)
    start = time.perf_counter()
    result = session.result()
    labelled = time.perf_counter() - start
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    results = [result, *(nbw.simulate(data, truth, random_state=seed) for seed in range(1, STATES))]
    return pd.Series(
        {
            "first": first,
            "round": max(waits),
            "labels": labelled,
            "memory": peak / 1e9,
            "error": 100 * np.mean([(each.labels != truth).mean() for each in results]),
            "unasked": 100 * np.mean([(each.labels != truth).drop(each.asked).mean() for each in results]),
        }
    )


def in_fresh_process(simulator, count):
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(measure, simulator, count).result()


def main(simulator, sizes):
    in_fresh_process(simulator, 200)
    print(
        "| Series | First question, s | Slowest round, s | Labels, s | Peak, GB | Wrong, % | Of unasked, % |"
    )
    print("| --- | --- | --- | --- | --- | --- | --- |")
    rows = {}
    for count in sizes:
        rows[count] = in_fresh_process(simulator, count)
        print(f"| {count:,} | " + " | ".join(f"{value:.2f}" for value in rows[count]) + " |", flush=True)
    if {10_000, 100_000} <= rows.keys():
        growth = rows[100_000]["first"] / rows[10_000]["first"]
        print(f"\n100,000 series take {growth:.1f}x as long as 10,000 to the first question.")
    if simulator is beats:
        print(f"The best possible rule gets {least_error():.1f}% of these beats wrong.")


if __name__ == "__main__":
    sizes = [int(word) for word in sys.argv[1:] if word != "--alarms"]
    main(nbw.datasets.alarms if "--alarms" in sys.argv else beats, sizes or SIZES)
