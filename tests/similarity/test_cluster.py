import os
from contextlib import contextmanager

import numpy as np
import pytest
from distributed import Client, LocalCluster, WorkerPlugin, get_task_stream
from joblib import parallel_config

import nbwlabel as nbw
from nbwlabel.selection import learner
from nbwlabel.similarity import dtw


@pytest.fixture(scope="module")
def client(tmp_path_factory):
    with (
        LocalCluster(
            n_workers=2,
            threads_per_worker=1,
            host="127.0.0.1",
            dashboard_address="127.0.0.1:0",
            local_directory=str(tmp_path_factory.mktemp("dask")),
        ) as cluster,
        Client(cluster) as client,
    ):
        yield client


@pytest.fixture(autouse=True)
def _small_chunks(monkeypatch):
    monkeypatch.setattr(dtw, "_LEAST_WORK", 2**22)


@contextmanager
def on_cluster(client):
    """Yields a list that ends up with the worker of each finished task."""
    workers = []
    client.wait_for_workers(2, timeout=120)
    with get_task_stream(client) as stream, parallel_config(backend="dask"):
        yield workers
    workers.extend(task["worker"] for task in stream.data)


def labels(strategy):
    data, truth = nbw.datasets.alarms(300)  # Made afresh, so that no distance is cached.
    return nbw.simulate(data, truth, strategy=strategy, budget=24).to_frame()


def test_both_workers_compute_the_same_matrix_as_this_machine(client):
    series = np.random.default_rng(0).normal(size=(120, 140))
    with on_cluster(client) as workers:
        matrix = nbw.dtw_matrix(series)
    assert len(set(workers)) == 2
    assert np.array_equal(matrix, nbw.dtw_matrix(series))


@pytest.mark.parametrize(
    ("strategy", "fewest_workers"),
    [(nbw.Adaptive(), 1), (nbw.Memories(local_steps=10), 2)],
    ids=["rounds", "seeds"],
)
def test_labels_are_the_same_as_on_this_machine_when_a_worker_is_killed_midway(
    strategy, fewest_workers, client, tmp_path
):
    killed = tmp_path / "killed"

    class DieOnSecondTask(WorkerPlugin):
        tasks = 0

        def transition(self, key, start, finish, **_):
            self.tasks += finish == "executing"
            if self.tasks == 2 and not killed.exists():
                killed.touch(exist_ok=False)
                os._exit(1)

    client.register_plugin(DieOnSecondTask())
    with on_cluster(client) as workers:
        found = labels(strategy)
    assert killed.exists()
    assert len(set(workers)) >= fewest_workers
    assert found.equals(labels(strategy))


def test_answers_never_go_to_the_cluster(client, monkeypatch):
    monkeypatch.setattr(learner, "_CHUNK_SAMPLES", 20)
    session = nbw.LabelSession(nbw.datasets.alarms(80)[0], ["a", "b"], path=":memory:")
    session.answer(0, "a")
    with on_cluster(client) as workers:
        assert (session.result().labels == "a").all()
    assert not workers
