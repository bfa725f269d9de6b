"""What needs no kernel, tested in the packet, which runs the same modules."""

import re

import numpy as np
import pytest
from playwright.sync_api import expect

import nbwlabel as nbw

pytestmark = pytest.mark.browser


def series_session(values, classes=("a", "b"), **options):
    data = nbw.TimeSeries(values, features=np.eye(len(values)), **options)
    return nbw.LabelSession(data, classes)


def test_a_packet_works_offline_survives_a_reload_and_comes_back(page, open_packet, alarm_session):
    requests = []
    page.on("request", lambda request: requests.append(request.url))
    widget = open_packet(alarm_session)
    expect(page.locator("main")).to_contain_text("holds patient data")
    for key in "12u":
        widget.press(key)
    widget.expect_done(3)
    page.reload()
    expect(widget.root).to_contain_text("Found 3 earlier answers")
    widget.answer_all(lambda _: page.keyboard.press("2"))
    file = widget.download("Save the answers file")

    assert file.stat().st_size < 1000
    assert (alarm_session.import_answers(file), alarm_session.import_answers(file)) == (6, 0)
    answers = alarm_session.answers.set_index("id")["label"]
    assert [answers.get(id) for id in widget.ids] == ["suppress", "keep", None, "keep", "keep", "keep"]
    assert alarm_session.unsure_ids == [widget.ids[2]]
    assert all(url.startswith("file:") for url in requests)

    page.once("dialog", lambda dialog: dialog.accept())
    widget.click("Erase from this browser")
    page.reload()
    widget.expect_done(0)


def test_a_browser_that_stores_nothing_says_so(page, open_packet, alarm_session):
    page.add_init_script("Storage.prototype.setItem = () => { throw new Error('full') }")
    widget = open_packet(alarm_session)
    widget.press("1")
    expect(page.get_by_text("not keeping your answers")).to_be_visible()
    assert alarm_session.import_answers(widget.download("Save answers")) == 1


def test_arrows_move_undo_returns_and_review_changes(open_packet, alarm_session):
    widget = open_packet(alarm_session)
    assert [widget.press(key) for key in ("ArrowRight", "ArrowRight", "ArrowLeft", "1", "2")] == [
        0,
        1,
        2,
        1,
        2,
    ]
    assert [widget.press("z"), widget.press("1"), widget.press("1"), widget.press("1")] == [3, 2, 3, 4]
    expect(widget.root.locator(".tally")).to_contain_text("4 of 6 · under a minute left")

    widget.open("Review")
    assert [widget.press("2"), widget.sample()] == [1, 2]
    widget.open("keep")
    assert widget.sample() == 1
    expect(widget.root.get_by_role("button", name="keep", exact=True)).to_have_attribute(
        "aria-pressed", "true"
    )


def test_a_press_as_a_sample_appears_and_a_late_second_click_count_for_nothing(open_packet, alarm_session):
    widget = open_packet(alarm_session)
    widget.sample()
    widget.root.evaluate(
        """async root => {
            for (const key of "12") {
                root.dispatchEvent(new KeyboardEvent("keydown", {key}));
                await new Promise(requestAnimationFrame);
            }
        }"""
    )
    assert widget.sample() == 1
    widget.root.locator(".class").first.dispatch_event("click", {"detail": 2})
    assert widget.sample() == 1
    widget.expect_done(1)


def test_a_key_cannot_label_a_sample_that_is_scrolled_out_of_sight(page, open_packet, alarm_session):
    widget = open_packet(alarm_session)
    widget.sample()
    page.evaluate("document.body.style.height = '5000px'; scrollTo(0, 3000)")
    stage = widget.root.locator(".stage")
    expect(stage).not_to_be_in_viewport()
    page.evaluate("new Promise(done => requestAnimationFrame(() => requestAnimationFrame(done)))")
    page.keyboard.press("1")
    expect(stage).to_be_in_viewport()
    widget.expect_done(0)


@pytest.mark.parametrize("width", [380, 1100])
def test_twenty_long_classes_fit_and_each_has_a_key(page, open_packet, width):
    classes = [f"complete left bundle branch block, type {number}" for number in range(20)]
    page.set_viewport_size({"width": width, "height": 900})
    widget = open_packet(series_session(np.eye(4), classes))
    widget.press("j")
    expect(widget.root.locator(".saved")).to_contain_text("type 19")
    assert len(set(widget.root.locator(".class .swatch").all_inner_texts())) == 20
    spilling = "all => all.filter(each => each.scrollWidth > each.clientWidth + 1).length"
    assert page.locator("html, .nbw, .classes, .class").evaluate_all(spilling) == 0


def test_classes_named_by_digits_get_those_keys(open_packet):
    widget = open_packet(series_session(np.eye(3), [0, 1, "other"]))
    expect(widget.root.locator(".class .swatch")).to_have_text(["0", "1", "2"])


def test_series_show_axes_channels_gaps_spikes_and_the_event(open_packet):
    values = np.zeros((2, 50_000, 2)) + np.array([[[0.0]], [[0.01]]])
    values[:, 31_111, 0], values[:, 10_000:15_000, 1] = 5, np.nan
    events = [(20_000, 25_000)] * 2
    session = series_session(values, rate=250, channels=["II", "pleth"], units=["mV", ""], events=events)
    widget = open_packet(session)
    widget.sample()
    stage = widget.root.locator(".stage")
    expect(stage.locator(".channel")).to_have_text(["II (mV)", "pleth"])
    expect(stage.locator(".time-mark").last).to_have_text("Time (s)")
    spike, gappy = stage.locator(".trace").all()
    assert spike.bounding_box()["height"] > 100
    assert (spike.get_attribute("d").count("M"), gappy.get_attribute("d").count("M")) == (1, 2)
    width = spike.bounding_box()["width"]
    assert stage.locator(".event").bounding_box()["width"] == pytest.approx(width / 10, abs=2)

    stage.locator(".gap").hover(force=True)
    expect(stage.locator(".reading").last).to_have_text("gap")

    whole = stage.locator(".time-mark").all_text_contents()
    for _ in range(4):
        widget.press("+")
    assert 80 < float(stage.locator(".time-mark").first.text_content()) < 100
    widget.press("Escape")
    expect(stage.locator(".time-mark")).to_have_text(whole)


def test_samples_share_a_scale_unless_fitted(open_packet):
    widget = open_packet(series_session([np.linspace(0, top, 30) for top in (10, 100)]))
    marks = widget.root.locator(".level-mark")
    widget.sample()
    shared = marks.all_text_contents()
    widget.press("ArrowRight")
    assert (widget.sample(), marks.all_text_contents()) == (1, shared)
    widget.root.locator(f".tile[data-sample='{widget.ids.index(0)}']").click()
    widget.click("Fit height")
    expect(marks.last).to_have_text("10")


def test_images_zoom_pan_and_brighten(page, open_packet):
    data = nbw.Images(np.random.default_rng(0).random((2, 80, 120)), features=np.eye(2))
    widget = open_packet(nbw.LabelSession(data, ["a", "b"]))
    widget.sample()
    image, stage = widget.root.locator(".stage img"), widget.root.locator(".stage")
    whole = image.bounding_box()
    stage.dblclick()
    zoomed = image.bounding_box()
    assert zoomed["width"] == pytest.approx(3 * whole["width"], abs=1)
    stage.drag_to(stage, source_position={"x": 200, "y": 100}, target_position={"x": 150, "y": 100})
    assert image.bounding_box()["x"] == pytest.approx(zoomed["x"] - 50, abs=2)

    widget.root.get_by_role("slider", name="Brightness").fill("1")
    widget.press("1")
    assert widget.sample() == 1
    expect(widget.root.locator(".frame")).to_have_css("filter", "brightness(2) contrast(1)")
    assert image.bounding_box() == whole


@pytest.mark.parametrize("scheme", ["light", "dark"])
def test_text_is_legible_and_controls_have_names(page, open_packet, alarm_session, scheme):
    page.emulate_media(color_scheme=scheme)
    widget = open_packet(alarm_session)
    widget.sample()

    def luminance(selector, property):
        colour = page.locator(selector).evaluate(f"element => getComputedStyle(element).{property}")
        return ((np.array(re.findall(r"\d+", colour), float) / 255 + 0.055) / 1.055) ** 2.4 @ [
            0.21,
            0.72,
            0.07,
        ]

    paper, ink = luminance(".nbw", "backgroundColor") + 0.05, luminance(".tally", "color") + 0.05
    assert (ink / paper if scheme == "dark" else paper / ink) > 4.5
    controls = re.findall(
        r"^\s*- '?(?:button|tab|textbox|img|progressbar)\b(.*)", widget.root.aria_snapshot(), re.M
    )
    assert len(controls) > 15
    assert [control for control in controls if not control.startswith(' "')] == []
