"""Python's side of the widget, with a queue in place of the browser."""

import io
import json
import queue
import threading

import numpy as np
import pandas as pd
import pytest

import nbwlabel as nbw
from nbwlabel.data.volumes import Volumes
from nbwlabel.session.labeler import Labeler
from nbwlabel.widget import findings


class View:
    def __init__(self, session):
        self.widget, self.replies = session.widget, queue.Queue()
        self.widget.send = lambda reply: self.replies.put(json.loads(json.dumps(reply, allow_nan=False)))

    def ask(self, name, /, **parameters):
        self.widget._handle_custom_msg({"request": name, "method": name, "parameters": parameters}, [])

    def __call__(self, name, /, **parameters):
        self.ask(name, **parameters)
        reply = self.replies.get(timeout=300)
        assert reply["request"] == name
        return reply.get("result", reply.get("error"))


def answer_all(session, label="keep"):
    while ids := session.pending():
        session.answer(ids[0], label)


def test_an_answer_does_not_wait_for_slow_work(alarm_session, monkeypatch):
    started, finish = threading.Event(), threading.Event()
    monkeypatch.setattr(findings, "Layout", lambda *_: started.set() or finish.wait(300))
    view = View(alarm_session)
    view.ask("map", method="model")
    assert started.wait(300)
    assert view("answer", key=alarm_session.pending()[0], code=0)["state"]["done"] == 1
    finish.set()
    assert view.replies.get(timeout=300)["request"] == "map"


@pytest.mark.parametrize(
    ("name", "parameters"),
    [
        ("summary", {"method": "model"}),
        ("estimate", {"method": "model"}),
        ("scores", {"methods": ["model"]}),
        ("why", {"method": "model", "key": 0}),
        ("progress_plot", {}),
    ],
)
def test_an_answer_does_not_wait_for_labels_to_spread(name, parameters, monkeypatch):
    data, truth = nbw.datasets.alarms(80)
    session = nbw.LabelSession(data, ["suppress", "keep"], budget=4, truth=truth)
    session.audit(2)
    answer_all(session)
    started, finish, spread = threading.Event(), threading.Event(), Labeler.spread
    monkeypatch.setattr(
        Labeler, "spread", lambda *given: started.set() or (finish.wait(30) and spread(*given))
    )
    view = View(session)
    view.ask(name, **parameters)
    assert started.wait(300)
    assert "state" in view("answer", key=1, code=0)
    finish.set()
    assert view.replies.get(timeout=300).keys() == {"request", "result"}


def test_a_blind_reader_is_told_nothing_of_the_first_readers_answers(alarm_session):
    answer_all(alarm_session)
    truth = ["keep"] * 80
    view = View(nbw.LabelSession(alarm_session.data, alarm_session.classes, annotator="second", truth=truth))
    state = view("state")["state"]
    key = state["pending"][0]
    assert (state["answers"], state["missing"], view("guess", key=key), view("suspects")) == (
        [],
        [],
        None,
        [],
    )
    refused = [view(name, method="model") for name in ("summary", "confusion", "estimate", "map")]
    refused += [view("gallery", method="model", code=1), view("why", key=key, method="model")]
    refused += [view("scores", methods=["model"]), view("readers"), view("progress_plot")]
    refused += [view("download", table="labels", method=None)]
    assert all("stay hidden" in reply for reply in refused)


@pytest.mark.parametrize("strategy", [nbw.Memories(), nbw.Adaptive()], ids=["seeds", "rounds"])
def test_progress_counts_neither_unsure_answers_nor_corrections(strategy):
    session = nbw.LabelSession(nbw.datasets.alarms(80)[0], ["suppress", "keep"], budget=20, strategy=strategy)
    view, budget = View(session), session.budget
    first, second = session.pending()[:2]
    view("answer", key=first, code=0)
    state = view("answer", key=first, code=1)["state"]
    assert (state["done"], state["total"]) == (1, budget)
    assert view("answer", key=second, code=-1)["state"]["done"] == 1
    answer_all(session)
    state = view("state")["state"]
    assert state["done"] == state["total"] == len(session.answers)


def test_results_can_be_asked_for_before_any_answer():
    session = nbw.LabelSession(nbw.datasets.alarms(80)[0], ["a", "b"], budget=20, strategy=nbw.Memories())
    view = View(session)
    assert view("summary", method="majority")["unlabelled"] == 80
    assert view("why", key=0, method="majority")["nearest"] == []
    assert view("map", method="majority")["codes"] == [-1] * 80
    assert view("threshold_plot").startswith("data:image/png")


def test_volumes_cannot_be_shown_and_the_view_says_so():
    volumes = Volumes(np.random.default_rng(0).random((3, 30, 8, 8)), features=np.eye(3))
    assert "not Volumes" in View(nbw.LabelSession(volumes, ["a", "b"]))("state")


def test_a_number_typed_among_numbered_classes_is_a_number(alarm_session):
    session = nbw.LabelSession(alarm_session.data, [0, 1])
    for name in " 2 ", "007", "3":
        View(session)("add_class", name=name)
    assert session.classes == [0, 1, 2, "007", "3"]


def test_the_answers_download_keeps_notes_and_runs_no_formula(alarm_session):
    first, second, third = alarm_session.pending()[:3]
    alarm_session.answer(first, "keep")
    alarm_session.unsure(second)
    alarm_session.note(third, "=1+1")
    table = pd.read_csv(io.StringIO(View(alarm_session)("download", table="answers", method=None))).fillna("")
    assert sorted(table[["id", "label", "role", "note"]].values.tolist(), key=lambda row: row[2]) == [
        [third, "", "note", "'=1+1"],
        [first, "keep", "question", ""],
        [second, "", "unsure", ""],
    ]
