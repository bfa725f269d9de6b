"""Time a whole ablation against dtaidistance's matrix for the same series.

python benchmarks/sweep.py

The sweep starts cold: its time includes choosing the thresholds, importing Snorkel and every distance.
dtaidistance fills the matrix of the first 700 series, and its time is scaled by the number of pairs.
"""

import time
from math import comb

from dtaidistance import dtw

import nbwlabel as nbw

THRESHOLDS, REPEATS, PEER_SERIES = 10, 5, 700


def timed(work):
    wall, cpu = time.perf_counter(), time.process_time()
    output = work()
    return output, time.perf_counter() - wall, time.process_time() - cpu


def sweep(data, truth):
    thresholds = nbw.Memories().threshold_range(data, truth.unique().tolist(), THRESHOLDS)
    return nbw.ablate(data, truth, thresholds=thresholds, repeats=REPEATS)


def main():
    nbw.simulate(*nbw.datasets.alarms(100), strategy=nbw.Memories(), budget=20)  # compiles, once per install
    data, truth = nbw.datasets.alarms()
    ablation, wall, cpu = timed(lambda: sweep(data, truth))
    assert len(ablation.frame) == THRESHOLDS * REPEATS * 2

    values = data.bridged()[:PEER_SERIES, :, 0].astype(float)
    _, *times = timed(lambda: dtw.distance_matrix_fast(values, compact=True))
    peer_wall, peer_cpu = (seconds * comb(len(data), 2) / comb(PEER_SERIES, 2) for seconds in times)

    print(f"| {len(data):,} series of 140 points | Seconds | CPU seconds |\n| --- | --- | --- |")
    print(f"| {THRESHOLDS} thresholds x {REPEATS} repeats, majority and Snorkel | {wall:.1f} | {cpu:.1f} |")
    print(f"| dtaidistance's matrix, scaled from {PEER_SERIES} series | {peer_wall:.0f} | {peer_cpu:.0f} |")
    print(f"| Ratio | {peer_wall / wall:.1f}x | {peer_cpu / cpu:.1f}x |")


if __name__ == "__main__":
    main()
