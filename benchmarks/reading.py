"""Time `read` beside pandas on simulated tables, and weigh opening a folder of photos.

python benchmarks/reading.py [--rows 5000000] [--photos 10000]
"""

import argparse
import io
import multiprocessing
import resource
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.csv
from PIL import Image

from nbwlabel import read

POINTS = 500
PHOTO = (1024, 768)


def tables(rows):
    rng = np.random.default_rng(0)
    ids, steps = np.divmod(np.arange(rows), POINTS)
    long = pd.DataFrame({"id": ids, "time": steps})
    long["spo2"], long["hr"] = rng.normal(95, 2, rows).round(1), rng.integers(50, 120, rows)
    yield "Long, times in seconds", long
    stamps = np.datetime64("2024-03-01T00:00:00") + ids * 600 + steps
    yield "Long, text ids and timestamps", long.assign(id="bed" + long["id"].astype(str), time=stamps)
    yield "Long, rows shuffled", long.sample(frac=1, random_state=0)
    yield "Wide, 140 points", pd.DataFrame(rng.normal(size=(rows // 140, 140))).add_prefix("t")


def best_time(work, clock):
    times = []
    for _ in range(3):
        start = clock()
        work()
        times.append(clock() - start)
    return min(times)


def time_tables(folder, rows, clock):
    print("| CSV file | Rows | pandas.read_csv (s) | read (s) | Ratio |\n| --- | --- | --- | --- | --- |")
    file = folder / "table.csv"
    for name, table in tables(rows):
        unquoted = pyarrow.csv.WriteOptions(quoting_style="none")
        pyarrow.csv.write_csv(pa.Table.from_pandas(table, preserve_index=False), file, unquoted)
        theirs, ours = best_time(lambda: pd.read_csv(file), clock), best_time(lambda: read(file), clock)
        print(f"| {name} | {len(table):,} | {theirs:.2f} | {ours:.2f} | {ours / theirs:.2f} |", flush=True)


def peak_megabytes():
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3)


def open_folder(folder):
    before, start = peak_megabytes(), time.perf_counter()
    count = len(read(folder))
    return count, time.perf_counter() - start, peak_megabytes() - before


def weigh_photos(folder, count):
    photo = io.BytesIO()
    Image.radial_gradient("L").resize(PHOTO).convert("RGB").save(photo, "JPEG")
    for number in range(count):
        (folder / f"{number:05}.jpg").write_bytes(photo.getvalue())
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as fresh:
        opened, seconds, megabytes = fresh.submit(open_folder, folder).result()
    print("| Photos | Their pixels (MB) | Opening (s) | Added peak memory (MB) |\n| --- | --- | --- | --- |")
    print(f"| {opened:,} | {opened * 3 * np.prod(PHOTO) / 1e6:,.0f} | {seconds:.1f} | {megabytes:.0f} |\n")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=5_000_000)
    parser.add_argument("--photos", type=int, default=10_000)
    parser.add_argument("--cpu", action="store_true", help="count CPU time for tables, on a busy machine")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        weigh_photos(Path(scratch), arguments.photos)
        time_tables(Path(scratch), arguments.rows, time.process_time if arguments.cpu else time.perf_counter)
