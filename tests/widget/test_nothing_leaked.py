"""Saved notebooks and packets hold nothing that they should not, and users' text stays text."""

import base64
import json
import re

import nbclient
import nbformat
import numpy as np
import pytest
from playwright.sync_api import expect

import nbwlabel as nbw
from tests.widget import harness

HOSTILE = ["<img src=x onerror='window.ran=1'>", "</script><script>window.ran=1</script>", "<!-- $content"]
PHOTO_CELLS = [
    "import numpy as np, nbwlabel as nbw\ndata = nbw.Images('photos')\n"
    "data = nbw.Images('photos', features=np.eye(len(data)))\ndata",
    "session = nbw.LabelSession(data, ['a', 'b'], budget=4)\nsession",
]


def assert_holds_no_data(notebook, marker):
    text = json.dumps(notebook)
    assert marker not in text
    assert not re.search(r"data:image|image/png|[\w+/]{200}", text)
    models = notebook["metadata"]["widgets"]["application/vnd.jupyter.widget-state+json"]["state"].values()
    ours = [model["state"] for model in models if model["model_name"] == "AnyModel"]
    assert ours
    assert not [name for state in ours for name in state if not re.match("_|layout|tabbable|tooltip", name)]


@pytest.mark.browser
def test_a_notebook_saved_with_widget_state_holds_no_data(notebook, marked_photos):
    _, marker = marked_photos
    widget = notebook.run(*PHOTO_CELLS).focus()
    widget.click("Name")
    expect(widget.root).to_contain_text(marker)
    widget.press("n")
    widget.page.keyboard.type(f"{marker}\n")
    widget.press("1")
    widget.expect_done(1)
    widget.open("Results", "Gallery")
    expect(widget.root.locator(".gallery img").first).to_be_visible()

    switch = "@jupyter-widgets/jupyterlab-manager:saveWidgetState"
    notebook.command(switch)
    widget.page.wait_for_function("name => jupyterapp.commands.isToggled(name)", arg=switch)
    notebook.command("docmanager:save")
    notebook.command(switch)
    assert_holds_no_data(nbformat.read(notebook.path, 4), marker)


def test_a_notebook_run_by_nbclient_holds_no_data(marked_photos, tmp_path):
    _, marker = marked_photos
    answering = "id = session.pending()[0]; session.note(id, id); session.answer(id, 'a'); session.result()"
    harness.write_notebook("run.ipynb", *PHOTO_CELLS, answering, "session.widget")
    notebook = nbclient.execute(nbformat.read("run.ipynb", 4), cwd=tmp_path)
    assert "Skipped 1 of 7" in json.dumps(notebook)
    assert_holds_no_data(notebook, marker)


@pytest.mark.filterwarnings("ignore:Skipped")
def test_a_packet_holds_pixels_and_nothing_else_of_the_files(marked_photos, tmp_path):
    folder, marker = marked_photos
    data = nbw.Images(folder, features=np.eye(7), groups=[marker] * 7)
    session = nbw.LabelSession(data, ["a", "b"], task=marker)
    session.note(data.ids[0], marker)
    assert session.export_packet("review.html") == 6

    page = (tmp_path / "review.html").read_text(encoding="utf-8")
    images = [base64.b64decode(text) for text in re.findall(r"data:image/\w+;base64,([^\"]+)", page)]
    assert len(images) == 12
    assert not [image for image in images if re.search(b"ZEBEDEE|Exif|eXIf|iCCP|tEXt", image)]
    assert not [secret for secret in (marker, *data.hashes) if secret in page]


@pytest.mark.browser
def test_markup_stays_text_in_the_packet(open_packet):
    data = nbw.Texts(HOSTILE, ids=HOSTILE, features=np.eye(3))
    session = nbw.LabelSession(data, HOSTILE, annotator=HOSTILE[1])
    widget = open_packet(session)
    expect(widget.root.locator(".class .name")).to_have_text(HOSTILE)
    expect(widget.root.locator(".stage")).to_have_text(widget.ids[widget.sample()])
    widget.root.locator(".note").fill(HOSTILE[1])
    widget.click(HOSTILE[0])
    widget.page.reload()
    widget.open("Review")
    expect(widget.root.locator(".note")).to_have_value(HOSTILE[1])
    assert (widget.root.locator("img, script").count(), widget.page.evaluate("window.ran")) == (0, None)

    session.import_answers(widget.download("Save answers"))
    assert session.answers[["label", "note"]].values.tolist() == [HOSTILE[:2]]


@pytest.mark.browser
def test_markup_stays_text_in_the_widget(notebook):
    widget = notebook.run(
        f"hostile = {HOSTILE}\n"
        "data = nbw.Texts(hostile, ids=hostile, features=np.eye(3))\n"
        "session = nbw.LabelSession(data, hostile, budget=2, truth=hostile)\n"
        "for id in session.pending(): session.note(id, hostile[1]); session.answer(id, hostile[0])\n"
        "session"
    )
    for tabs, shown in [
        (["Label"], ".finish"),
        (["Review"], ".desk"),
        (["Results"], ".confusion"),
        (["Gallery"], ".gallery"),
        (["Map"], ".legend"),
    ]:
        widget.open(*tabs)
        expect(widget.root.locator(shown)).to_contain_text(HOSTILE[1])
        assert (widget.root.locator("img, script").count(), widget.page.evaluate("window.ran")) == (0, None)
