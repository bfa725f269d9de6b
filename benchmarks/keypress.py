"""Time from a key press to the next sample on screen, in JupyterLab and Chromium.

    python benchmarks/keypress.py

Each answer is synced to a file on disk. The simulated expert looks at each sample for half a second.
"""

import argparse
import sys
import tempfile
from io import BytesIO
from pathlib import Path

import numpy as np
from PIL import Image

sys.path.append(str(Path(__file__).parents[1]))
from tests.widget import harness

TARGET_MS = 100
LOOK_MS = 500
PHOTOS = 100

ALARMS = "data, truth = nbw.datasets.alarms()\ntruth = (truth == 'keep').astype(int)"
PHOTOGRAPHS = f"""
features = np.random.default_rng(0).normal(size=({PHOTOS}, 8))
data, truth = nbw.Images("photos", features=features), (features[:, 0] > 0).astype(int)"""
LEADS = """
values = np.random.default_rng(0).normal(size=(200, 5000, 12)).cumsum(axis=1)
data, truth = nbw.TimeSeries(values, features=values[:, -1], rate=500), (values[:, -1, 0] > 0).astype(int)"""
SESSION = """import numpy as np, nbwlabel as nbw
{data}
session = nbw.LabelSession(data, [0, 1], budget=600, path="{name}.sqlite")
for _ in range({earlier}):
    id = session.pending()[0]
    session.answer(id, truth[data.position(id)])
session"""

# Resolves in the task after the first frame that holds the next sample, which is when it has been painted.
STOPWATCH = """root => {
    const desk = root.querySelector(".desk"), shown = desk.dataset.sample;
    window.lap = new Promise(resolve => root.addEventListener("keydown", press => {
        const observer = new MutationObserver(() => {
            if (desk.dataset.sample === shown || desk.dataset.phase === "loading") return;
            observer.disconnect();
            setTimeout(() => resolve(performance.now() - press.timeStamp));
        });
        observer.observe(desk, {attributes: true});
    }, {once: true}));
}"""


def write_photos(folder):
    """12-megapixel JPEGs of about 4 MB, as from a phone. They differ only in a comment."""
    folder.mkdir()
    rng = np.random.default_rng(0)
    scene = Image.fromarray(rng.integers(30, 220, (30, 40, 3), np.uint8)).resize((4000, 3000))
    grainy = np.asarray(scene) + rng.integers(20, size=(3000, 4000, 1), dtype=np.uint8)
    Image.fromarray(grainy).save(photo := BytesIO(), "jpeg", quality=90, comment="photo 000")
    for number in range(PHOTOS):
        (folder / f"{number}.jpg").write_bytes(photo.getvalue().replace(b"photo 000", b"photo %03d" % number))


def time_presses(notebook, cell, presses):
    widget = notebook.run(cell).focus()
    truth, laps = notebook.python("", "truth.tolist()"), []
    for _ in range(presses):
        notebook.page.wait_for_timeout(LOOK_MS)
        key = widget.sample()
        widget.root.evaluate(STOPWATCH)
        notebook.page.keyboard.press(str(truth[key]))
        laps.append(notebook.page.evaluate("window.lap"))
    return laps


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--presses", type=int, default=50)
    presses = parser.parse_args().presses
    cases = [
        ("3,265 alarms", ALARMS, 0),
        ("3,265 alarms", ALARMS, 500),
        ("12-megapixel photos", PHOTOGRAPHS, 0),
        ("12 leads of 5,000 points", LEADS, 0),
    ]
    print(f"| Samples | Answers | Median, ms | 95th percentile, ms | Against {TARGET_MS} ms |")
    print("| --- | --- | --- | --- | --- |")
    with (
        tempfile.TemporaryDirectory() as folder,
        harness.jupyterlab(folder) as server,
        harness.chromium() as browser,
        harness.new_page(browser) as page,
    ):
        write_photos(Path(folder) / "photos")
        notebook = harness.Notebook(page, server, folder)
        for number, (name, data, earlier) in enumerate(cases):
            laps = time_presses(notebook, SESSION.format(data=data, name=number, earlier=earlier), presses)
            median, slow = np.percentile(laps, [50, 95])
            answers = f"{earlier + 1} to {earlier + presses}"
            print(f"| {name} | {answers} | {median:.0f} | {slow:.0f} | {slow / TARGET_MS:.2f} |", flush=True)


if __name__ == "__main__":
    main()
