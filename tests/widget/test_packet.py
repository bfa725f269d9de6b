import json
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import nbwlabel as nbw
from nbwlabel.widget.packet import write_packet

CLASSES = ["suppress", "keep"]


def export(session, n=None, **options):
    session.export_packet("review.html", n, **options)
    return read_packet()


def read_packet():
    return json.loads(re.search('id="packet">(.*?)</script>', Path("review.html").read_text("utf-8"))[1])


def reply(packet, codes, saved=1, remarks=(), **changes):
    """The file that the packet's page saves."""
    tokens = [sample["token"] for sample in packet["samples"]]
    content = {name: packet[name] for name in ("format", "packet", "task", "reader", "classes")}
    content |= {"saved": saved, "answers": dict(zip(tokens, codes, strict=False))}
    content |= {"notes": dict(zip(tokens, remarks, strict=False))}
    Path(path := f"answers{saved}.json").write_text(json.dumps(content | changes))
    return path


def labels(session):
    return dict(session.answers[["id", "label"]].values.tolist())


def test_a_packet_asks_the_rest_of_the_budget_or_n(alarm_session):
    alarm_session.answer(alarm_session.pending()[0], "keep")
    assert (len(export(alarm_session)["samples"]), len(export(alarm_session, 12)["samples"])) == (5, 12)
    assert Path("review.html").stat().st_mode & 0o077 == 0

    alarm_session.import_answers(reply(export(alarm_session), [0] * 5))
    assert alarm_session.pending() == []
    with pytest.raises(nbw.InputError, match="No question is left"):
        alarm_session.export_packet("review.html")


def test_a_packet_is_refused_if_misnamed_or_too_large(alarm_session, monkeypatch):
    with pytest.raises(nbw.InputError, match=r"must end in \.html"):
        alarm_session.export_packet("nbwlabel.sqlite")
    monkeypatch.setattr("nbwlabel.widget.packet.MAX_BYTES", 7000)
    with pytest.raises(nbw.InputError, match="n=3 or fewer"):
        alarm_session.export_packet("review.html")
    assert [path.name for path in Path().iterdir()] == ["nbwlabel.sqlite"]


def test_answers_find_their_samples_in_reordered_and_extended_data(alarm_session):
    ids, packet = alarm_session.questions_at_once(), export(alarm_session)
    more = [*alarm_session.data, np.arange(9.0)[:, None]]
    reordered = nbw.TimeSeries(more[::-1], ids=[f"new {id}" for id in reversed(range(81))])
    later = nbw.LabelSession(reordered, CLASSES[::-1], path=":memory:")
    assert later.import_answers(reply(packet, [0, 1, 1, 0, 0, 1])) == 6
    assert [labels(later)[f"new {id}"] for id in ids] == [CLASSES[code] for code in (0, 1, 1, 0, 0, 1)]


def test_identical_samples_keep_their_own_answers():
    data = nbw.Texts(["same", "same", "other"], ids=["b", "a", "c"], features=np.eye(3))
    write_packet("review.html", data, [0, 1], CLASSES, "default", None)
    later = nbw.LabelSession(data.take([2, 1, 0]), CLASSES)
    later.import_answers(reply(read_packet(), [0, 1]))
    assert labels(later) == {"b": "suppress", "a": "keep"}


def test_only_newer_changes_are_imported(alarm_session):
    (first, second, *_), packet = alarm_session.questions_at_once(), export(alarm_session)
    files = [
        reply(packet, codes, saved, ["noisy"]) for saved, codes in enumerate([[0, 0], [1, 0], [1, 0], [0, 0]])
    ]
    assert alarm_session.import_answers(files[1]) == 2
    alarm_session.answer(second, "keep")
    assert [alarm_session.import_answers(file) for file in files[:3]] == [0, 0, 0]
    assert labels(alarm_session) == {first: "keep", second: "keep"}

    resumed = nbw.LabelSession(alarm_session.data, CLASSES)
    assert [resumed.import_answers(file) for file in files] == [0, 0, 0, 1]
    assert labels(resumed) == {first: "suppress", second: "keep"}
    assert resumed.notes == {first: "noisy"}


def test_a_second_reader_answers_the_same_samples_through_a_packet(alarm_session):
    while ids := alarm_session.pending():
        alarm_session.answer(ids[0], "keep")
    packet = export(alarm_session, annotator="second")
    assert "answers" not in packet
    file = reply(packet, [1, 1, 1, 1, 0, 0])
    assert alarm_session.import_answers(file) == 6
    assert set(labels(alarm_session).values()) == {"keep"}
    assert alarm_session.agreement()[["second", "samples"]].values.tolist() == [["second", 6]]
    assert len(alarm_session.disagreements()) == 2
    assert alarm_session.import_answers(file, annotator="third") == 6


def test_a_renamed_class_keeps_its_answers(alarm_session):
    packet = export(alarm_session)
    alarm_session.rename_class("keep", "true alarm")
    alarm_session.import_answers(reply(packet, [1]))
    assert list(labels(alarm_session).values()) == ["true alarm"]


def test_answers_about_changed_samples_are_left_out_with_a_warning(alarm_session):
    ids, packet = alarm_session.questions_at_once(), export(alarm_session)
    values = [series + (id == ids[0]) for id, series in enumerate(alarm_session.data)]
    later = nbw.LabelSession(nbw.TimeSeries(values), CLASSES)
    with pytest.warns(UserWarning, match="Left out 1 "):
        later.import_answers(reply(packet, [0, 0, 0]))
    assert set(labels(later)) == set(ids[1:3])


@pytest.mark.parametrize(
    ("seed", "options", "message"),
    [
        (1, {"classes": CLASSES}, "None of these 2 answers"),
        (0, {"classes": CLASSES, "task": "quality"}, "another task"),
        (0, {"classes": ["suppress", "noisy"]}, "not among the classes"),
    ],
)
def test_answers_for_other_data_or_another_task_are_refused(alarm_session, seed, options, message):
    other = nbw.LabelSession(nbw.datasets.alarms(80, seed)[0], **options)
    with pytest.raises(nbw.InputError, match=message):
        other.import_answers(reply(export(alarm_session), [0, 0]))
    assert other.answers.empty


@pytest.mark.parametrize(
    "changes",
    [
        {"format": "other"},
        {"answers": {"t": 2}},
        {"answers": {"t": -1}},
        {"notes": {"t": 1}},
        {"saved": None},
    ],
)
def test_a_damaged_file_is_refused(alarm_session, changes):
    with pytest.raises(nbw.InputError, match="not an answers file"):
        alarm_session.import_answers(reply(export(alarm_session), [0], **changes))


@pytest.mark.parametrize(
    ("path", "message"), [("review.html", "Save answers"), ("absent.json", "Cannot read")]
)
def test_the_wrong_file_is_refused(alarm_session, path, message):
    export(alarm_session)
    with pytest.raises(nbw.InputError, match=message):
        alarm_session.import_answers(path)


def test_a_headless_session_imports_no_widget_library_and_no_torch():
    program = """if True:
        import sys, nbwlabel as nbw
        session = nbw.LabelSession(nbw.datasets.alarms(80)[0], ["a", "b"], strategy=nbw.Memories(), budget=20)
        session.export_packet("review.html"), session.result(), repr(session)
        assert not {"torch", "ipywidgets", "anywidget", "comm"} & set(sys.modules)
        session.widget
        assert "torch" not in sys.modules
    """
    subprocess.run([sys.executable, "-c", program], check=True)
