"""All the waiting in a session of 100 answers: Adaptive beside scikit-activeml on MiniRocket features.

    pip install scikit-activeml aeon
    python benchmarks/sessions.py [SIZE ...]

The series are simulated heartbeats. Both sides are compiled beforehand, and end with a label for each.
"""

import sys
import time

import accuracy
import scale

METHODS = ["adaptive", "margin", "maxherding"]
ANSWERS = 100
MOST_FOR_MAXHERDING = 10_000  # It holds a matrix of all pairs.


def seconds(method, count):
    data, truth = scale.beats(count)
    start = time.perf_counter()
    accuracy.METHODS[method](data, truth, ANSWERS, 0)
    return time.perf_counter() - start


def main(sizes):
    for method in METHODS:
        seconds(method, 300)
    print("| Series | Adaptive | Margin sampling | MaxHerding | Against the quicker |\n" + "| --- " * 5 + "|")
    for count in sizes:
        ours, *peers = (seconds(method, count) for method in METHODS[: 2 + (count <= MOST_FOR_MAXHERDING)])
        cells = [f"{taken:.1f} s" for taken in (ours, *peers)] + [""] * (2 - len(peers))
        print(f"| {count:,} | {' | '.join(cells)} | {min(peers) / ours:.1f}x |", flush=True)


if __name__ == "__main__":
    main([int(size) for size in sys.argv[1:]] or [326, 3265, 32_650])
