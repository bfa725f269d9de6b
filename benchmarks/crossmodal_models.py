"""Weak against full supervision, on real images and signals paired with simulated reports.

python benchmarks/crossmodal_models.py DATA [--draws 3] [--only POOL ...]

Each draw has its own reports, test groups and seed. The pool head_ct is simulated, and scores attention.
"""

import argparse

import pandas as pd
import pools

import nbwlabel as nbw
from nbwlabel import crossmodal

CLASSES = ["absent", "present"]
RULES = [
    crossmodal.keywords("lesion", "present", negated="absent"),
    crossmodal.keywords(["abnormal study", "focal abnormality", "urgent"], "present"),
    crossmodal.keywords(["normal study", "as expected", "nothing of concern"], "absent"),
]
WRONG = 0.15

# Each pool's commonest class against the rest, then two rare findings.
TASKS = [
    ("ham10000", "melanocytic nevus"),
    ("blood_cells", "neutrophil"),
    ("apnea_hr", "normal"),
    ("mitbih", "normal"),
    ("electric_devices", "class_5"),
    ("ham10000", "melanoma"),
    ("blood_cells", "immature granulocyte"),
]


def labeler_for(present, draw):
    """Rules over simulated reports, and the true labels. Nothing is tuned, so all reports are scored."""
    truth = present.map(dict(enumerate(CLASSES)).get)
    reports = nbw.datasets.reports(present, "lesion", wrong=WRONG, random_state=draw)
    return crossmodal.ReportLabeler(reports, CLASSES, RULES, dev=truth), truth


def supervision(scans, present, draw):
    labeler, truth = labeler_for(present, draw)
    table = crossmodal.evaluate(labeler, scans, truth, methods=["GM"], seeds=1, random_state=draw).table
    scores, areas = labeler.result("GM").score(truth), table["test_roc_auc"]
    return {
        "prevalence": present.mean(),
        "wrong": 1 - scores["accuracy"] / scores["coverage"],
        "coverage": scores["coverage"],
        **areas,
        "gap": areas["FS"] - areas["GM"],
    }


def attention(draws):
    """How often attention peaks on the bleed, in scans that the model has not seen."""
    scans, truth = nbw.datasets.head_ct(240)
    training, test = scans.take(range(160)), scans.take(range(160, 240))
    bleeds = test.metadata["bleed_slice"].dropna()
    for draw in range(draws):
        labeler, _ = labeler_for(truth == "hemorrhage", draw)
        model = crossmodal.train(training, labeler.result("GM"), random_state=draw)
        peaks = model.attention(test).idxmax(axis=1)[bleeds.index]
        print(f"head_ct, draw {draw}: the peak is on the bleed in {(peaks == bleeds).sum()} of {len(bleeds)}")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data")
    parser.add_argument("--draws", type=int, default=3)
    parser.add_argument("--only", nargs="+", default=[*dict(TASKS), "head_ct"])
    options = parser.parse_args()
    for name, finding in TASKS:
        if name in options.only:
            scans, labels = pools.load(options.data, name)
            runs = pd.DataFrame(supervision(scans, labels == finding, draw) for draw in range(options.draws))
            print(
                name,
                finding,
                runs.mean().round(3).to_dict(),
                "gaps",
                runs["gap"].round(3).tolist(),
                flush=True,
            )
    if "head_ct" in options.only:
        attention(2 * options.draws)


if __name__ == "__main__":
    main()
