"""Whole sessions, clicked through in JupyterLab."""

import pandas as pd
import pytest
from playwright.sync_api import expect

from tests.widget import harness

pytestmark = pytest.mark.browser

ALARMS = "data, truth = nbw.datasets.alarms(200)\n"


def alarm_cell(settings, answered=False):
    answer = "while ids := session.pending(): session.answer(ids[0], truth[ids[0]])\n"
    opening = f"session = nbw.LabelSession(data, ['suppress', 'keep'], {settings})\n"
    return ALARMS + opening + answer * answered + "session"


def click_through(notebook, widget):
    truth = notebook.python("", "truth.tolist()")
    widget.answer_all(lambda key: widget.click(truth[key]))
    answers = notebook.python("", "dict(session.answers[['id', 'label']].values.tolist())")
    assert answers == {key: truth[key] for key in answers}
    assert notebook.python("", "session.pending()") == []


def assert_shown_scores(notebook, widget, rows):
    expect(widget.root.locator(".scores tbody th")).to_have_text(list(rows))
    scores = notebook.python("", "session.scores()[['accuracy', 'macro_f1']].values.tolist()")
    for shown, (accuracy, f1) in zip(widget.table(".scores").values(), scores, strict=True):
        assert float(shown[0].rstrip("%")) == pytest.approx(100 * accuracy, abs=0.051)
        assert float(shown[1]) == pytest.approx(f1, abs=0.00051)


def test_series_are_labelled_seed_by_seed_and_scored(notebook):
    widget = notebook.run(alarm_cell("budget=18, strategy=nbw.Memories(), truth=truth"))
    expect(widget.root.locator(".queues [role=tab]")).to_contain_text(["Seed 1", "Seed 2", "Seed 3"])
    expect(widget.root.locator(".tile .aside").last).to_contain_text("×")  # noqa: RUF001
    assert sum(int(text[1:]) for text in widget.root.locator(".tile .aside").all_inner_texts()) == 200
    expect(widget.root.locator(".tile .trace").first).to_be_visible()

    click_through(notebook, widget)
    widget.click("See the results")
    assert_shown_scores(notebook, widget, ["Seed 1", "Seed 2", "Seed 3", "Majority vote", "Snorkel", "Model"])
    counts = [int(cell.replace("·", "0")) for row in widget.table(".confusion").values() for cell in row]
    accuracy = notebook.python("", "session.result().score(truth)['accuracy']")
    assert (sum(counts), counts[0] + counts[3]) == (200, round(200 * accuracy))
    expect(widget.root.locator(".levels")).to_contain_text("3 of 3 seeds")
    expect(widget.root.get_by_alt_text("Ablation")).to_be_visible()


@pytest.mark.weights
def test_images_are_labelled_through_clip_and_scored(notebook):
    widget = notebook.run(
        "data, truth = nbw.datasets.digits(100)\n"
        "data, truth = data.take(truth < 3), truth[truth < 3].reset_index(drop=True)\n"
        "data = nbw.Images(list(data))\n"
        "strategy = nbw.Memories(seeds=2)\n"
        "session = nbw.LabelSession(data, [0, 1, 2], budget=10, strategy=strategy, truth=truth)\n"
        "session"
    )
    expect(widget.root.locator(".stage img")).to_be_visible()
    click_through(notebook, widget)
    widget.click("See the results")
    assert_shown_scores(notebook, widget, ["Seed 1", "Seed 2", "Majority vote", "Model"])


def test_rounds_follow_the_answers_and_the_finish_screen_offers_more(notebook):
    widget = notebook.run(alarm_cell("budget=12")).focus()
    unsure = widget.press("u")
    widget.answer_all(lambda _: widget.page.keyboard.press("1"))
    rounds = notebook.python("", "session.rounds")
    assert widget.root.locator(".queues [role=tab]").count() == len(rounds) > 1
    expect(widget.finish).to_contain_text("No answer yet for “keep”")

    saved = pd.read_csv(widget.download("Download the answers"))
    assert saved["id"].tolist() == [*(id for ids in rounds for id in ids), unsure]
    assert saved["role"].tolist() == ["question"] * 12 + ["unsure"]

    widget.click("Ask 20 more")
    assert widget.sample() == notebook.python("", "session.pending()[0]")
    expect(widget.root.locator(".tally")).to_contain_text("12 of 32")


def test_names_guesses_and_neighbours_appear_only_on_request(notebook):
    widget = notebook.run(
        ALARMS
        + "data = nbw.TimeSeries(list(data), ids=[f'<img src=x onerror=alert(1)>{i}' for i in range(200)])\n"
        "session = nbw.LabelSession(data, ['suppress', 'keep'], strategy=nbw.Memories(), budget=12)\n"
        "session"
    ).focus()
    key, facts = widget.sample(), widget.root.locator(".facts")
    assert "onerror" not in widget.root.inner_html()
    expect(facts).to_be_empty()
    widget.click("Name")
    expect(facts).to_have_text(f"Name: <img src=x onerror=alert(1)>{key}")
    widget.click("Guess")
    expect(facts).to_contain_text("none yet")
    widget.page.keyboard.press("s")
    expect(facts).to_contain_text("Farthest")
    shown = facts.locator(".tile").evaluate_all("tiles => tiles.map(tile => +tile.dataset.sample)")
    members = notebook.python("", f"session.plan.partition({key}, session.explainer.answers, 0).tolist()")
    assert shown == members[1:5] + members[-4:]


def test_classes_are_added_and_renamed_midway(notebook):
    widget = notebook.run(alarm_cell("budget=12")).focus()
    widget.press("1")
    widget.click("Edit classes")
    widget.root.get_by_label("Name of class 1").fill("artefact")
    widget.root.get_by_label("Add a class").focus()
    expect(widget.root.locator(".saved")).to_contain_text("artefact")
    widget.page.keyboard.type("probe 2 off\n1")
    expect(widget.root.get_by_label("Name of class 3")).to_have_value("probe 2 off")
    widget.root.get_by_label("Add a class").fill("keep")
    widget.page.keyboard.press("Enter")
    expect(widget.alert).to_contain_text("own name")
    widget.click("Done editing")
    widget.press("3")
    widget.expect_done(2)
    assert notebook.python("", "session.answers['label'].tolist()") == ["artefact", "probe 2 off"]


def test_a_slip_is_listed_for_a_second_look(notebook):
    widget = notebook.run(
        "values = np.random.default_rng(0).normal(size=(100, 20)) + np.repeat([0, 9], 50)[:, None]\n"
        "session = nbw.LabelSession(nbw.TimeSeries(values, features=values), ['low', 'high'])\n"
        "for id in range(0, 100, 3): session.answer(id, 'high' if id >= 50 or id == 9 else 'low')\n"
        "session"
    )
    widget.open("Review", "Second look")
    assert widget.sample() == 9
    expect(widget.root.locator(".remarks")).to_contain_text("low")


def test_gallery_and_map_correct_and_explain_but_hide_the_audit(notebook):
    widget = notebook.run(alarm_cell("budget=15", answered=True))
    audited = notebook.python("", "session.audit(30)")
    confidence = notebook.python("", "session.result().confidence.tolist()")
    widget.open("Results", "Gallery")
    tiles = widget.root.locator(".gallery .tile")
    expect(tiles).to_have_count(24)
    keys = tiles.evaluate_all("tiles => tiles.map(tile => +tile.dataset.sample)")
    assert keys == sorted(keys, key=confidence.__getitem__)
    assert not set(keys) & set(audited)

    tiles.first.get_by_label("Label as keep").click()
    expect(tiles.first.locator(".caption")).to_contain_text("keep")
    assert notebook.python("", f"session.result().labels[{keys[0]}]") == "keep"

    tiles.nth(1).locator(".opener").click()
    assert widget.sample() == keys[1]
    expect(widget.root.locator(".why .tile")).to_have_count(4)
    expect(widget.root.locator(".alignment .link-line")).to_have_count(70)

    widget.open("Map")
    expect(widget.root.locator(".atlas")).to_contain_text("170 of 200 samples")


def test_accuracy_is_shown_only_after_an_audit(notebook):
    widget = notebook.run(alarm_cell("budget=15", answered=True))
    widget.open("Results")
    expect(widget.root.locator(".counts")).to_be_visible()
    expect(widget.root.locator(".accuracy")).to_have_count(0)
    widget.click("Audit 30 samples")
    key = widget.sample()
    assert key == notebook.python("", "session.audit_ids[0]")
    widget.click("Guess")
    expect(widget.root.locator(".facts")).to_contain_text("blind")

    notebook.python("for id in session.pending(): session.answer(id, truth[id])")
    widget.click("See the results")
    widget.open("Quality")
    row = notebook.python("", "session.estimate().loc['accuracy'].tolist()")
    expect(widget.root.locator(".results")).to_contain_text(f"interval {row[1]:.0%} to {row[2]:.0%}")
    assert len(widget.table(".estimate")) == 2
    expect(widget.root.get_by_alt_text("When to stop")).to_be_visible()


def test_a_second_reader_is_blind_and_then_settles_disagreements(notebook):
    notebook.python(alarm_cell("budget=6", answered=True))
    widget = notebook.run(alarm_cell("budget=6, annotator='second'"))
    widget.open("Results")
    expect(widget.root.locator(".page")).to_contain_text("stay hidden")
    widget.open("Label")
    assert not widget.root.locator(".tile .chip").count()

    truth, disputed = notebook.python("", "truth.tolist()"), widget.sample()
    widget.answer_all(
        lambda key: widget.click("keep" if (truth[key] == "keep") ^ (key == disputed) else "suppress")
    )
    widget.click("See the results")
    widget.open("Quality")
    expect(widget.root.locator(".readers")).to_contain_text("83%")
    kappa = notebook.python("", "session.agreement()['kappa'].item()")
    assert widget.table(".readers")["expert and second"][2] == f"{kappa:.2f}"

    widget.click("Settle 1 disagreement")
    assert widget.sample() == disputed
    expect(widget.root.locator(".remarks")).to_contain_text("second:")
    widget.click(truth[disputed])
    expect(widget.finish).to_be_visible()
    assert notebook.python("", f"session.result().labels[{disputed}]") == truth[disputed]


def test_the_widget_works_under_voila(page, tmp_path):
    harness.write_notebook(tmp_path / "app.ipynb", "import nbwlabel as nbw\n" + alarm_cell("budget=6"))
    with harness.serving("voila", tmp_path, "--Voila.ip=127.0.0.1", "app.ipynb") as (address, token):
        page.goto(f"{address}/?token={token}")
        widget = harness.Widget(page.locator(".nbw")).focus()
        first = widget.press("1")
        widget.expect_done(1)
        assert widget.sample() != first
        expect(widget.root.locator(".stage .trace")).to_be_visible()
