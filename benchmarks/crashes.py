"""Kill processes that are writing answers to one file, and count the acknowledged answers that are lost.

python benchmarks/crashes.py [KILLS]
"""

import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

import nbwlabel as nbw
from nbwlabel.session.session import Session

SAMPLES, SHARE = 10_000, 200


def open_session(path):
    data = nbw.TimeSeries(np.random.default_rng(0).normal(size=(SAMPLES, 2)))
    strategy = nbw.Memories(1.5, seeds=1, distance="euclidean", global_steps=1, local_steps=1)
    return Session(data, [0, 1], strategy=strategy, path=path)


def write(path, writer):
    """Answer this writer's share of the samples, saying so after each, and then go round again."""
    session = open_session(path)
    while True:
        for id in range(writer * SHARE, (writer + 1) * SHARE):
            session.answer(id, id % 2)
            print(id, flush=True)


def start_writer(path, writer):
    return subprocess.Popen([sys.executable, __file__, "write", path, str(writer)], stdout=subprocess.PIPE)


def lost_answers(path, writers, seed):
    """Kill each writer at a random moment; return how many answers were acknowledged, and how many lost."""
    rng = np.random.default_rng(seed)
    acknowledged = {int(writer.stdout.readline()) for writer in writers}
    for writer in writers:
        time.sleep(rng.uniform(0, 0.15))
        writer.kill()
        acknowledged.update(map(int, writer.communicate()[0].split()))
    stored = open_session(path).answers.set_index("id")["label"]
    return len(acknowledged), sum(stored.get(id) != id % 2 for id in acknowledged)


def main(kills=50):
    counts = []
    with tempfile.TemporaryDirectory() as folder:
        for kill in range(0, kills, 2):
            path = Path(folder, f"{kill // 10}.sqlite")
            counts.append(lost_answers(path, [start_writer(path, (kill + i) % 10) for i in (0, 1)], kill))
    acknowledged, lost = np.sum(counts, axis=0)
    print(f"{2 * len(counts)} kills, two writers at a time: {acknowledged} answers acknowledged, {lost} lost")


if __name__ == "__main__":
    if sys.argv[1:2] == ["write"]:
        write(sys.argv[2], int(sys.argv[3]))
    else:
        main(*map(int, sys.argv[1:]))
