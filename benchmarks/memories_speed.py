"""How long Memories takes to its first question, given only a budget, on simulated alarms of 140 points.

python benchmarks/memories_speed.py [SIZE ...]

With no sizes: 3,265 series beside dtaidistance's matrix, whose time is scaled up from that of 500 series,
and a sweep of thresholds beside our own matrix. With sizes, such as 10000 100000: time and peak memory.
"""

import resource
import sys
import time

import numpy as np
from dtaidistance import dtw

import nbwlabel as nbw
from nbwlabel.session.session import Session

CLASSES = ["suppress", "keep"]


def seconds(function, *args, **options):
    start = time.perf_counter()
    function(*args, **options)
    return time.perf_counter() - start


def values_of(count):
    return np.array(nbw.datasets.alarms(count)[0].bridged()[:, :, 0], float)


def first_question(values, random_state=0):
    data = nbw.TimeSeries(values)
    return Session(
        data, CLASSES, strategy=nbw.Memories(), path=":memory:", random_state=random_state
    ).pending()[0]


def sweep(values):
    data = nbw.TimeSeries(values)
    for threshold in nbw.Memories().threshold_range(data, CLASSES, 10):
        for random_state in range(5):
            nbw.Memories(threshold).plan(data, CLASSES, random_state=random_state)


def beside_matrices(count=3265, part=500):
    values = values_of(count)
    theirs = seconds(dtw.distance_matrix_fast, values[:part], compact=True)
    theirs *= count * (count - 1) / (part * (part - 1))
    ours = seconds(nbw.dtw_matrix, values)
    first = [seconds(first_question, values, random_state) for random_state in range(5)]
    print("| Job | Time | dtaidistance's matrix takes | Our matrices' worth |\n| --- | --- | --- | --- |")
    for job, took in {
        "dtw_matrix": ours,
        "First question, median of 5 random states": np.median(first),
        "First question, the slowest of them": max(first),
        "Memories at 10 thresholds x 5 repeats": seconds(sweep, values),
    }.items():
        print(f"| {job} | {took:.1f} s | {theirs / took:.0f}x as long | {took / ours:.2f} |")


def by_size(sizes):
    print("| Series | First question | Per 1,000 series | Peak memory |\n| --- | --- | --- | --- |")
    for count in sorted(sizes):
        took = seconds(first_question, values_of(count))
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6  # Linux counts kilobytes.
        print(f"| {count:,} | {took:.1f} s | {1000 * took / count:.2f} s | {peak:.2f} GB |", flush=True)


if __name__ == "__main__":
    first_question(values_of(200))  # Compiles the kernels.
    if sizes := [int(size) for size in sys.argv[1:]]:
        by_size(sizes)
    else:
        beside_matrices()
