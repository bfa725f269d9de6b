"""Score the text labels on Open-i's chest X-ray reports.

python benchmarks/crossmodal_reports.py DATA [--split test] [--seeds 3]

The label models are fitted to the votes on all reports, as in real use, and see no true label.
Adaptive asks about training reports only.
"""

import argparse
from pathlib import Path

import pandas as pd
from crossmodal_rules import CLASSES, RULES

import nbwlabel as nbw
from nbwlabel import crossmodal
from nbwlabel.crossmodal.roc import roc_auc
from nbwlabel.labeling.classes import encode
from nbwlabel.study.simulation import simulated_session

ANSWERS = 134


def adaptive_row(reports, table, scored, seeds):
    training, rows = reports.take(table["split"] == "train"), []
    held_out = reports.take(reports.ids.isin(scored.index))
    for seed in range(seeds):
        session = simulated_session(
            training, table["label"], classes=CLASSES, budget=ANSWERS, random_state=seed
        )
        result = session.predict(held_out)
        area = roc_auc(encode(scored, CLASSES), result, "abnormal")
        rows.append(result.score(scored, "abnormal") | {"roc_auc": area})
    runs = pd.DataFrame(rows)[["f1", "roc_auc", "coverage"]]
    return pd.concat([runs.mean(), runs.std().add_suffix("_sd")])


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--split", choices=["dev", "test"], default="test")
    parser.add_argument("--seeds", type=int, default=3)
    options = parser.parse_args()
    table = pd.read_csv(options.data / "reports" / "openi.csv", index_col="id")
    reports, scored = nbw.Texts(table["text"]), table.loc[table["split"] == options.split, "label"]
    labeler = crossmodal.ReportLabeler(reports, CLASSES, RULES, dev=scored)
    scores = crossmodal.evaluate(labeler, seeds=options.seeds).table
    print(scores.round(3), flush=True)
    print(
        f"Adaptive, {ANSWERS} answers:",
        adaptive_row(reports, table, scored, options.seeds).round(3).to_dict(),
    )


if __name__ == "__main__":
    main()
