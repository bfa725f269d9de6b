"""dtw_matrix beside dtaidistance, aeon and tsdistances, all on every core.

python benchmarks/dtw.py [--quick]

aeon and tsdistances are timed if they are installed. Peers get the first series of each case, about a
billion cells, and their time is scaled by the number of pairs; dtaidistance gets the first case whole.
"""

import os
import subprocess
import sys
import tempfile
import time
from importlib.util import find_spec

import numpy as np
from dtaidistance import dtw, dtw_ndim
from numba import njit
from scipy.spatial.distance import squareform

import nbwlabel as nbw
from nbwlabel.similarity.dtw_kernel import path_costs
from nbwlabel.similarity.lanes import LANES, add_squared_difference, load, spread, store, where_less

CASES = {  # series, shortest, longest, channels, radius
    "1,000 x 140": (1000, 140, 140, 1, None),
    "1,000 x 70 to 210": (1000, 70, 210, 1, None),
    "1,000 x 140, 3 channels": (1000, 140, 140, 3, None),
    "1,000 x 140, radius 14": (1000, 140, 140, 1, 14),
    "1,000 x 70 to 210, 3 channels, radius 14": (1000, 70, 210, 3, 14),
    "500 x 140, 12 channels": (500, 140, 140, 12, None),
    "32 x 5,000, 12 channels": (32, 5000, 5000, 12, None),
}


def timed(function, *args):
    start = time.perf_counter()
    output = function(*args)
    return time.perf_counter() - start, output


def by_dtaidistance(series, radius):
    window = None if radius is None else radius + 1
    if series[0].shape[1] == 1:
        return dtw.distance_matrix_fast([s[:, 0].copy() for s in series], window=window, compact=True)
    return dtw_ndim.distance_matrix_fast(series, window=window, compact=True)


def by_aeon(series, radius):
    from aeon.distances import dtw_pairwise_distance

    window = None if radius is None else radius / max(map(len, series))
    return dtw_pairwise_distance([s.T.copy() for s in series], window=window, n_jobs=-1)


def by_tsdistances(series, radius):
    from tsdistances import dtw_distance

    band = 1.0 if radius is None else radius / max(map(len, series))
    return dtw_distance(np.array(series)[:, :, 0], band=band, par=True)


def peer_cell(peer, package, series, radius, cells, ours):
    plain = series[0].shape[1] == 1 and len(set(map(len, series))) == 1
    if not find_spec(package) or (package == "tsdistances" and not plain):
        return "-"
    peer([s[:20] for s in series[:3]], radius)
    return f"{scaled(peer, series, radius, cells)[0] / ours:.0f}x"


def scaled(peer, series, radius, cells):
    count = int(np.clip(np.sqrt(2 * cells) / len(series[0]), 2, len(series)))
    seconds, output = timed(peer, series[:count], radius)
    return seconds * len(series) * (len(series) - 1) / (count * (count - 1)), count, output


def compare(name, series, radius, cells, dtaidistance_cells):
    ours, matrix = min(
        (timed(lambda: nbw.dtw_matrix(series, radius=radius)) for _ in range(3)), key=lambda t: t[0]
    )
    theirs, count, expected = scaled(by_dtaidistance, series, radius, dtaidistance_cells)
    error = np.abs(squareform(matrix[:count, :count]) / np.asarray(expected) - 1).max()
    others = [
        peer_cell(peer, package, series, radius, cells, ours)
        for peer, package in [(by_aeon, "aeon"), (by_tsdistances, "tsdistances")]
    ]
    print(
        f"| {name} | {ours:.2f} s | {theirs / ours:.0f}x | {' | '.join(others)} | {error:.0e} |", flush=True
    )


@njit(forceinline=True)
def cell(state, point, bound):
    state = add_squared_difference(where_less(state, bound, state, bound), state, point)
    return where_less(state, point, state, point)


@njit
def arithmetic_alone(values, steps):
    """A cell's subtraction, multiply-add and two minima, with no memory and nothing to wait for."""
    a, b, c, d, e = load(values, 0), load(values, 1), load(values, 2), load(values, 3), load(values, 4)
    x, y = spread(values[5, 0], values), spread(values[5, 1], values)
    for _ in range(steps):
        a, b, c, d, e = cell(a, x, y), cell(b, x, y), cell(c, x, y), cell(d, x, y), cell(e, x, y)
    for row, value in enumerate((a, b, c, d, e)):
        store(values, row, value)


def report_limit(rng):
    values, series = (1 + rng.random(shape, np.float32) for shape in [(6, LANES), (64, 140, 1)])
    lengths, cells = np.full(64, 140), 64**2 * 140**2
    limit, kernel = np.min(
        [
            [
                timed(arithmetic_alone, values, cells // (5 * LANES))[0],
                timed(path_costs, series, lengths, series, lengths, 140)[0],
            ]
            for _ in range(50)
        ],
        axis=0,
    )
    print(
        f"\nOn one core the kernel fills {cells / kernel / 1e9:.1f} billion cells a second: "
        f"{limit / kernel:.0%} of the {cells / limit / 1e9:.1f} billion that its arithmetic alone allows."
    )


def report_compile_time():
    # The second pair is so close that it is done again in float64, which compiles that kernel too.
    call = [sys.executable, "-c", "import nbwlabel as n; n.dtw_matrix([[0, 0.1], [1e-12, 0.1]])"]
    with tempfile.TemporaryDirectory() as cache:
        environment = os.environ | {"NUMBA_CACHE_DIR": cache}
        cold, warm = (timed(lambda: subprocess.run(call, env=environment, check=True))[0] for _ in range(2))
    print(f"The first call after installing takes {cold:.1f} s, and in each later process {warm:.1f} s.")


def main(quick):
    rng, cells = np.random.default_rng(0), 1e7 if quick else 1e9
    print("| Series | nbwlabel | vs dtaidistance | vs aeon | vs tsdistances | Largest relative error |")
    print("| --- | --- | --- | --- | --- | --- |")
    for number, (name, (count, shortest, longest, channels, radius)) in enumerate(CASES.items()):
        lengths = rng.integers(shortest, longest + 1, count // 16 if quick else count)
        series = [rng.normal(size=(length, channels)).cumsum(axis=0) for length in lengths]
        compare(name, series, radius, cells, cells if number or quick else np.inf)
    report_limit(rng)
    report_compile_time()


if __name__ == "__main__":
    main("--quick" in sys.argv)
