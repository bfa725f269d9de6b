"""A real JupyterLab, a real Chromium, and the widget as a user sees it. The benchmarks use these too."""

import os
import secrets
import shutil
import socket
import subprocess
import sys
import time
from ast import literal_eval
from contextlib import contextmanager, suppress
from pathlib import Path

import nbformat
from playwright.sync_api import expect, sync_playwright

PATIENCE_SECONDS = 120
_OFFLINE_FLAGS = [
    "--disable-quic",
    "--disable-background-networking",
    "--disable-component-update",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
]


def find_chromium():
    found = map(shutil.which, ["chromium", "chromium-browser", "google-chrome"])
    return os.environ.get("NBWLABEL_CHROMIUM") or next(filter(None, found), None)


@contextmanager
def chromium():
    expect.set_options(timeout=PATIENCE_SECONDS * 1000)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=find_chromium(), args=_OFFLINE_FLAGS)


@contextmanager
def new_page(browser, **options):
    """A page in a profile of its own. An error in our own script fails whatever was using it."""
    context = browser.new_context(**{"viewport": {"width": 1280, "height": 1000}} | options)
    context.set_default_timeout(PATIENCE_SECONDS * 1000)
    page, errors = context.new_page(), []
    page.on("pageerror", errors.append)
    try:
        yield page
    finally:
        context.close()
    ours = [error.stack for error in errors if any(url in (error.stack or "") for url in ("blob:", "file:"))]
    assert not ours, ours


@contextmanager
def serving(module, folder, *options):
    """Run JupyterLab or Voila on the loopback, with no user settings, and yield its address and token."""
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    token, address, home = secrets.token_hex(16), f"http://127.0.0.1:{port}", Path(folder) / ".jupyter"
    own = {f"JUPYTER_{kind}_DIR": str(home / kind) for kind in ("CONFIG", "DATA", "RUNTIME")}
    env = os.environ | own | {"IPYTHONDIR": str(home / "ipython"), "JUPYTER_TOKEN": token}
    command = [sys.executable, "-m", module, "--no-browser", f"--port={port}", *options]
    with (Path(folder) / f"{module}.log").open("w") as log:
        server = subprocess.Popen(command, cwd=folder, env=env, stdout=log, stderr=log)
    try:
        _wait_for(port, server)
        yield address, token
    finally:
        server.terminate()
        server.wait()


def _wait_for(port, server):
    deadline = time.monotonic() + PATIENCE_SECONDS
    while server.poll() is None and time.monotonic() < deadline:
        with suppress(ConnectionError):
            return socket.create_connection(("127.0.0.1", port)).close()
        time.sleep(0.2)
    raise RuntimeError(f"The server did not start: {server.args}")


@contextmanager
def jupyterlab(folder):
    settings = Path(folder) / ".jupyter/CONFIG/lab/user-settings/@jupyterlab/apputils-extension"
    settings.mkdir(parents=True, exist_ok=True)
    (settings / "notification.jupyterlab-settings").write_text('{"fetchNews": "false"}')
    options = [
        "--ip=127.0.0.1",
        "--allow-root",
        "--expose-app-in-browser",
        "--LabApp.news_url=None",
        "--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate",
        "--LabApp.extension_manager=readonly",
        "--ServerApp.jpserver_extensions={'jupyter_lsp': False, 'voila.server_extension': False}",
    ]
    with serving("jupyterlab", folder, *options) as (address, token):
        yield address, token


def write_notebook(path, *sources):
    kernel = {"kernelspec": {"name": "python3", "display_name": "Python 3", "language": "python"}}
    cells = [nbformat.v4.new_code_cell(source) for source in sources]
    nbformat.write(nbformat.v4.new_notebook(cells=cells, metadata=kernel), path)


class Notebook:
    """One open notebook. Its kernel outlives the cells that `run` puts in it."""

    def __init__(self, page, server, folder):
        self.page, self.path = page, Path(folder) / f"{secrets.token_hex(4)}.ipynb"
        write_notebook(self.path, "")
        page.goto(f"{server[0]}/doc/tree/{self.path.name}?token={server[1]}")
        self.wait_until_idle()
        self.page.evaluate("jupyterapp.shell.collapseLeft()")

    def run(self, *sources):
        """Replace the cells, run them, and return the first widget."""
        self.page.evaluate(
            """sources => {
                const cells = jupyterapp.shell.currentWidget.model.sharedModel;
                cells.insertCells(0, sources.map(source => ({cell_type: "code", source})));
                cells.deleteCellRange(sources.length, cells.cells.length);
            }""",
            list(sources),
        )
        self.command("notebook:run-all-cells")
        assert not self.page.locator("[data-mime-type$=stderr]:has-text('Traceback')").all_inner_texts()
        return self.widget()

    def python(self, code, value="None"):
        """Run code in the kernel, outside any cell, and return an expression's value as plain data."""
        reply = self.page.evaluate(
            """async ([code, value]) => {
                const {kernel} = jupyterapp.shell.currentWidget.sessionContext.session;
                return (await kernel.requestExecute({code, user_expressions: {value}}).done).content;
            }""",
            [code, f"repr({value})"],
        )
        assert reply["status"] == "ok", reply
        return literal_eval(literal_eval(reply["user_expressions"]["value"]["data"]["text/plain"]))

    def widget(self, index=0):
        return Widget(self.page.locator(".nbw").nth(index))

    def command(self, name, **arguments):
        self.page.evaluate("async a => { await jupyterapp.commands.execute(...a) }", [name, arguments])

    def cells(self):
        script = "jupyterapp.shell.currentWidget.model.toJSON().cells.map(c => [c.cell_type, c.source])"
        return self.page.evaluate(script)

    def reload(self):
        self.command("docmanager:save")
        self.page.reload()
        self.wait_until_idle()

    def restart_kernel(self):
        self.page.evaluate("jupyterapp.shell.currentWidget.sessionContext.restartKernel()")
        self.wait_until_idle()

    def wait_until_idle(self):
        context = "window.jupyterapp?.shell.currentWidget?.sessionContext"
        self.page.wait_for_function(f"{context}?.kernelDisplayStatus === 'idle'")


class Widget:
    """The front end, in a notebook or a packet."""

    def __init__(self, root):
        self.root, self.page = root, root.page
        self.alert, self.finish = root.locator(".alarm"), root.locator(".finish")

    def sample(self):
        """The key of the sample in the focus view, once it can be answered."""
        desk = self.root.locator(":scope[aria-busy=false] .desk[data-phase=ready]")
        return int(desk.get_attribute("data-sample"))

    def focus(self):
        self.root.locator(".tally").click()
        return self

    def press(self, key):
        """Answer by key, and return which sample it was."""
        sample = self.sample()
        self.page.keyboard.press(key)
        return sample

    def click(self, name):
        self.root.get_by_role("button", name=str(name), exact=True).click()

    def open(self, *tabs):
        for name in tabs:
            self.root.get_by_role("tab", name=name).click()

    def answer_all(self, answer):
        """Call ``answer(key)`` on each sample shown, up to the finish screen."""
        settled = self.root.locator(":scope[aria-busy=false] :is(.desk[data-phase=ready], .finish)")
        while (key := settled.get_attribute("data-sample")) is not None:
            answer(int(key))

    def expect_done(self, count):
        expect(self.root.get_by_role("progressbar")).to_have_attribute("aria-valuenow", str(count))

    def table(self, selector):
        rows = self.root.locator(f"{selector} tbody tr")
        cells = rows.evaluate_all("rows => rows.map(row => [...row.cells].map(cell => cell.textContent))")
        return {name: values for name, *values in cells}

    def download(self, name):
        with self.page.expect_download() as started:
            self.click(name)
        return Path(started.value.path())
