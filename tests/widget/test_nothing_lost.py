"""No answer is lost or lands on the wrong sample, whatever the keyboard, the kernel or the disk does."""

import os
import signal
import sqlite3
from contextlib import closing

import pytest
from playwright.sync_api import expect

pytestmark = pytest.mark.browser

SESSION = "session = nbw.LabelSession(nbw.datasets.alarms(80)[0], ['suppress', 'keep'], budget=20)\nsession"
SLOW = "record = session.record; session.record = lambda answers: (time.sleep(0.5), record(answers))[1]"


def answered(notebook, name="session"):
    return notebook.python("", f"{name}.answers['id'].tolist()")


def test_keys_leave_the_notebook_untouched(notebook):
    widget = notebook.run(SESSION, "'another cell'").focus()
    cells, pid = notebook.cells(), notebook.python("", "os.getpid()")
    widget.press("1")
    for key in [*"axdd00mbii", "ArrowDown", "ArrowUp", "Enter", "Escape", "Space"]:
        widget.page.keyboard.press(key)
    widget.expect_done(1)
    expect(widget.root).to_be_focused()
    assert (notebook.cells(), notebook.python("", "os.getpid()")) == (cells, pid)
    expect(widget.page.locator(".jp-Dialog")).to_have_count(0)


def test_typing_in_a_note_or_another_cell_labels_nothing(notebook):
    widget = notebook.run(SESSION, "").focus()
    key = widget.press("n")
    widget.page.keyboard.type("12 x dd 00 uz\n")
    expect(widget.root.get_by_title("Has a note")).to_be_visible()
    widget.page.locator(".jp-Cell .cm-content").nth(1).click()
    widget.page.keyboard.type("121")
    assert notebook.cells()[1] == ["code", "121"]
    assert notebook.python("", "session.notes") == {key: "12 x dd 00 uz"}
    assert answered(notebook) == []


def test_two_widgets_do_not_interfere(notebook):
    other = "other = nbw.LabelSession(nbw.datasets.alarms(60, 1)[0], ['a', 'b'], budget=9)\nother"
    first, second, same = notebook.run(SESSION, other, "session"), notebook.widget(1), notebook.widget(2)
    for widget in first, second, second:
        widget.focus().root.locator(".stage").scroll_into_view_if_needed()
        widget.sample()
        widget.click("keep" if widget is first else "b")
    second.press("1")
    second.expect_done(3)
    same.expect_done(1)
    assert (len(answered(notebook)), len(answered(notebook, "other"))) == (1, 3)
    assert same.sample() == first.sample()


def test_a_held_key_or_double_click_on_a_slow_kernel_labels_one_sample(notebook):
    widget = notebook.run(SESSION).focus()
    notebook.python(SLOW)
    seen = [widget.sample()]
    while widget.root.locator(".desk[data-phase=ready]").get_attribute("data-sample") == str(seen[0]):
        widget.page.keyboard.down("1")
    widget.page.keyboard.down("1")
    widget.page.keyboard.up("1")

    seen.append(widget.sample())
    widget.root.get_by_role("button", name="keep", exact=True).dblclick()
    widget.expect_done(2)

    seen.append(widget.sample())
    widget.root.evaluate(
        "root => [...'1212'].forEach(key => root.dispatchEvent(new KeyboardEvent('keydown', {key})))"
    )
    widget.expect_done(3)
    widget.sample()
    assert answered(notebook) == seen


def test_a_failed_write_shows_and_does_not_advance(notebook):
    widget = notebook.run(SESSION).focus()
    with closing(sqlite3.connect("nbwlabel.sqlite", isolation_level=None)) as file:
        file.execute(
            "CREATE TRIGGER refuse BEFORE INSERT ON events BEGIN SELECT RAISE(ABORT, 'disk full'); END"
        )
        key = widget.press("1")
        expect(widget.alert).to_contain_text("Not saved")
        assert (widget.sample(), answered(notebook)) == (key, [])
        file.execute("DROP TRIGGER refuse")
    widget.press("1")
    widget.expect_done(1)
    expect(widget.alert).to_be_empty()
    assert answered(notebook) == [key]


def test_answers_survive_a_restart_a_killed_kernel_and_a_reload(notebook):
    widget = notebook.run(f"{notebook.setup}\n{SESSION}").focus()
    keys = [widget.press("1")]
    widget.expect_done(1)

    def kill():
        os.kill(notebook.python("", "os.getpid()"), signal.SIGKILL)
        widget.page.locator(".jp-Dialog .jp-mod-accept").click()

    for end_kernel in notebook.restart_kernel, kill:
        unanswered = widget.sample()
        end_kernel()
        widget.focus().press("1")
        expect(widget.alert).to_contain_text("run the cell again")
        expect(widget.root.locator(".desk")).to_have_attribute("data-sample", str(unanswered))
        widget.expect_done(len(keys))

        notebook.wait_until_idle()
        notebook.run(f"{notebook.setup}\n{SESSION}")
        expect(widget.root.locator(".greeting")).to_contain_text(f"Found {len(keys)} earlier answer")
        assert answered(notebook) == keys
        keys.append(widget.focus().press("2"))
        widget.expect_done(len(keys))

    notebook.reload()
    keys.append(widget.focus().press("1"))
    widget.expect_done(4)
    assert answered(notebook) == keys


def test_a_busy_kernel_shows_and_the_answer_is_saved_once_it_is_free(notebook, tmp_path):
    widget = notebook.run(SESSION).focus()
    key = widget.sample()
    notebook.python(
        "record = session.record\n"
        "def once_free(answers):\n"
        "    while not os.path.exists('free'): time.sleep(0.05)\n"
        "    return record(answers)\n"
        "session.record = once_free"
    )
    widget.press("1")
    expect(widget.alert).to_contain_text("not saved yet")
    widget.page.keyboard.press("2")
    widget.expect_done(0)
    (tmp_path / "free").touch()
    expect(widget.alert).to_be_empty()
    assert widget.sample() != key
    assert answered(notebook) == [key]


def test_an_image_that_cannot_be_shown_can_only_be_passed(notebook, marked_photos):
    folder, _ = marked_photos
    notebook.python(
        "paths = [f'photos/{name}' for name in os.listdir('photos') if name.endswith('.png')]\n"
        "session = nbw.LabelSession(nbw.Images(paths, features=np.eye(2)), ['a', 'b'])"
    )
    (folder / (first := notebook.python("", "session.pending()[0]"))).write_text("overwritten")
    widget = notebook.run("session")
    expect(widget.alert).to_contain_text("Cannot read")
    expect(widget.root.locator(".desk")).to_have_attribute("data-phase", "unreadable")
    widget.click("a")
    widget.click("Unsure")
    widget.sample()
    assert (answered(notebook), notebook.python("", "session.unsure_ids")) == ([], [first])
