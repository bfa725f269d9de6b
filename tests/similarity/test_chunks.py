import threading
import time

import pytest
from joblib import parallel_config

from nbwlabel import progress
from nbwlabel.similarity.chunks import map_chunks


def thread(_):
    return threading.get_ident()


def test_chunks_run_side_by_side_and_come_back_in_order():
    second_done = threading.Event()

    def work(chunk):
        if chunk == 1:
            second_done.set()
        return chunk, second_done.wait(10)

    with parallel_config(n_jobs=2):
        assert list(map_chunks(work, iter(range(3)), description="Work")) == [(0, True), (1, True), (2, True)]


def test_the_user_can_limit_it_to_one_core():
    with parallel_config(n_jobs=1):
        assert set(map_chunks(thread, range(5), description=None)) == {thread(None)}


def test_chunks_within_a_chunk_stay_on_its_thread():
    def outer(_):
        return set(map_chunks(thread, range(4), description=None)) == {thread(None)}

    with parallel_config(n_jobs=2):
        assert all(map_chunks(outer, range(3), description=None))


def test_an_interruption_drops_the_chunks_that_have_not_started():
    started = []

    def work(chunk):
        started.append(chunk)
        time.sleep(0.005)
        if chunk == 3:
            raise KeyboardInterrupt

    with parallel_config(n_jobs=2), pytest.raises(KeyboardInterrupt):
        list(map_chunks(work, range(2000), description=None))
    assert len(started) < 2000


def test_a_bar_appears_only_for_slow_work(capsys, monkeypatch):
    monkeypatch.setattr(progress, "QUIET_SECONDS", 60)
    list(map_chunks(time.sleep, [0, 0], description="Quick"))
    assert capsys.readouterr().err == ""
    monkeypatch.setattr(progress, "QUIET_SECONDS", 0.01)
    list(map_chunks(time.sleep, [0.15, 0.15], description="Slow"))
    assert "Slow" in capsys.readouterr().err
