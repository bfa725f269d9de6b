"""Time each feature through each interface, cold and warm, from a tenth of the paper's size to 100 times it.

    python benchmarks/grid.py [JOB ...] [--through call notebook widget] [--scales 0.1 1 10 100]

Each cell is "cold / warm" in seconds. Cold is a new process or kernel with an empty cache; warm is the same
steps again in it, on newly read data and a new answer file. Inputs are simulated. Past the paper's size,
images are tiny and their vectors are put in the cache beforehand, as embedding them would take hours.
"""

import argparse
import json
import shutil
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

import images
import numpy as np
import pandas as pd
import scale

import nbwlabel as nbw

sys.path.append(str(Path(__file__).parents[1]))
from tests.widget import harness

SERIES, IMAGES = 3265, 6293
PRESSES, LOOK_MS = 16, 500

PREAMBLE = """
import os, uuid, numpy as np, pandas as pd, nbwlabel as nbw
os.environ["NBWLABEL_CACHE"] = os.path.abspath("cache")
truth, path = np.load("truth.npy"), f"{uuid.uuid4()}.sqlite"
classes = np.unique(truth).tolist()
def answer(session):
    while ids := session.pending():
        session.answer(ids[0], truth[data.position(ids[0])].item())
"""
SESSION_STEPS = {
    "100 answers": "answer(session)",
    "Labels": "result = session.result()",
    "Save as CSV": "result.save('labels.csv')",
    "Audit of 30": "session.audit(30); answer(session); session.estimate()",
    "Report, with plot": "session.report('report.html')",
    "Predict a tenth": "session.predict(data.take(np.arange(0, len(data), 10)))",
    "Packet": "session.export_packet('packet.html', annotator='second')",
}
CROSSMODAL_STEPS = {
    "Read": "data = nbw.read('reports.csv'); scans = nbw.read('series.parquet')",
    "Rules": """
from nbwlabel import crossmodal
rules = [
    crossmodal.keywords("ectopy", 1, negated=0),
    crossmodal.pattern("abnormal study|urgent", 1),
    crossmodal.keywords("normal study", 0),
]
labeler = crossmodal.ReportLabeler(data, classes, rules, dev=dict(enumerate(truth[:100].tolist())))
labeler.summary()""",
    "Snorkel": "labeler.result('GM')",
    "LSTM": "result = labeler.result('DM-GM')",
    "Train on signals": "model = crossmodal.train(scans, result)",
    "Predict": "model.predict(scans)",
}
CLICKS = {  # what is clicked, and what then appears
    "Guess": ("button:text-is('Guess')", ".facts .chip"),
    "Summary": ("[role=tab]:has-text('Results')", ".counts"),
    "Gallery": ("[role=tab]:has-text('Gallery')", ".gallery .tile"),
    "Correct a label": (".gallery .corrections button", ".gallery .caption .chip"),
    "Why this label": (".gallery .tile + .tile .opener", ".why .tile"),
    "Map": ("[role=tab]:has-text('Map')", ".atlas canvas"),
    "When to stop": ("[role=tab]:has-text('Quality')", "img.figure"),
}


def write_series(folder, count):
    data, truth = scale.beats(count)
    pd.DataFrame(data.bridged()[:, :, 0]).add_prefix("t").to_parquet(folder / "series.parquet")
    return truth


def write_reports(folder, count):
    truth = write_series(folder, count) > 0
    pd.DataFrame({"text": list(nbw.datasets.reports(truth, "ectopy"))}).to_csv(
        folder / "reports.csv", index=False
    )
    return truth.astype(int)


def write_images(folder, count):
    images.write_photos(folder / "photos", count, (224, 224) if count <= IMAGES else (32, 32))
    if count > IMAGES:
        images.seconds(images.fill_cache, folder / "photos", folder / "filled")
    return np.array(images.CLASSES)[np.random.default_rng(0).integers(2, size=count)]


def session_steps(source, strategy="None"):
    opening = f"session = nbw.LabelSession(data, classes, strategy={strategy}, path=path)"
    return {"Read": f"data = nbw.read({source!r})", "First question": opening} | SESSION_STEPS


class Job(NamedTuple):
    size: int
    write: Callable
    steps: dict[str, str]


JOBS = {
    "series": Job(SERIES, write_series, session_steps("series.parquet")),
    "memories": Job(SERIES, write_series, session_steps("series.parquet", "nbw.Memories()")),
    "images": Job(IMAGES, write_images, session_steps("photos")),
    "reports": Job(SERIES, write_reports, session_steps("reports.csv")),
    "crossmodal": Job(SERIES, write_reports, CROSSMODAL_STEPS),
}


def seconds(function, *arguments):
    start = time.perf_counter()
    function(*arguments)
    return time.perf_counter() - start


def lap(steps, run):
    run(PREAMBLE)
    return {name: seconds(run, code) for name, code in steps.items()}


def by_call(steps, folder):
    program = f"""
import json, time
def timed(code):
    start = time.perf_counter()
    exec(code, globals())
    return time.perf_counter() - start
steps = { ({"": PREAMBLE} | steps)!r}
print(json.dumps([{{name: timed(code) for name, code in steps.items()}} for _ in range(2)]))"""
    done = subprocess.run([sys.executable, "-c", program], cwd=folder, check=True, stdout=subprocess.PIPE)
    return [{name: times[name] for name in steps} for times in json.loads(done.stdout.splitlines()[-1])]


def in_jupyterlab(laps):
    def measure(steps, folder):
        with (
            harness.jupyterlab(folder) as server,
            harness.chromium() as browser,
            harness.new_page(browser) as page,
        ):
            notebook = harness.Notebook(page, server, folder)
            return [laps(steps, notebook) for _ in range(2)]

    return measure


def cell_lap(steps, notebook):
    return lap(steps, notebook.python)


def widget_lap(steps, notebook):
    """From each click or key until what it asks for is on the page."""
    notebook.python(PREAMBLE)
    keys = notebook.python("", "(np.searchsorted(classes, truth) + (classes[0] != 0)).tolist()")
    page, widget, shown = notebook.page, notebook.widget(), ".desk[data-sample]:not([data-phase=loading])"

    def until(selector, action, *arguments):
        start = time.perf_counter()
        action(*arguments)
        page.wait_for_function("selector => document.querySelector(selector)", arg=selector)  # every frame
        return time.perf_counter() - start

    def press():
        page.wait_for_timeout(LOOK_MS)
        sample = widget.sample()
        return until(f"{shown}:not([data-sample='{sample}'])", page.keyboard.press, str(keys[sample]))

    cell = "\n".join([steps["Read"], steps["First question"], "session"])
    times = {"Cell to first sample": until(shown, notebook.run, cell)}
    widget.focus()
    times["Slowest key press"] = max(press() for _ in range(PRESSES))
    for name, (target, outcome) in CLICKS.items():
        times[name] = until(outcome, widget.root.locator(target).first.click)
    return times


INTERFACES = {"call": by_call, "notebook": in_jupyterlab(cell_lap), "widget": in_jupyterlab(widget_lap)}


def measure(job, count, interfaces):
    with TemporaryDirectory() as temporary:
        folder = Path(temporary)
        np.save(folder / "truth.npy", job.write(folder, count))
        (folder / "filled").mkdir(exist_ok=True)
        for interface in interfaces:
            shutil.rmtree(folder / "cache", ignore_errors=True)
            shutil.copytree(folder / "filled", folder / "cache")
            cold, warm = INTERFACES[interface](job.steps, folder)
            yield interface, {name: f"{cold[name]:.2f} / {warm[name]:.2f}" for name in cold}


def main(options):
    for name in options.jobs or JOBS:
        job, tables = JOBS[name], {}
        shown = [each for each in options.through if each != "widget" or "First question" in job.steps]
        for count in (round(job.size * factor) for factor in options.scales):
            for interface, column in measure(job, count, shown):
                tables.setdefault(interface, {})[f"{count:,}"] = column
        for interface, columns in tables.items():
            table = pd.DataFrame(columns)
            print(f"\n| {name}, {interface} | {' | '.join(table)} |\n|{' --- |' * (1 + len(columns))}")
            print("\n".join(f"| {step} | {' | '.join(row)} |" for step, row in table.iterrows()), flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("jobs", nargs="*", metavar="JOB", help=", ".join(JOBS))
    parser.add_argument("--through", nargs="+", choices=INTERFACES, default=list(INTERFACES))
    parser.add_argument("--scales", nargs="+", type=float, default=[0.1, 1, 10, 100])
    main(parser.parse_args())
