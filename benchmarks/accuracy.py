"""Wrong labels per answer: Adaptive beside its peers, with the true labels answering.

python benchmarks/accuracy.py DATA [--methods adaptive,margin] [--pools mitbih] [--seeds 5] [--log runs.csv]

Runs that are in the log are not repeated. The ratios are taken against the table of scores in DATA/README.md.
"""

import argparse
import re
from itertools import product
from pathlib import Path

import accuracy_peers as peers
import numpy as np
import pandas as pd
import pools

import nbwlabel as nbw
from nbwlabel.labeling.classes import classes_of, encode
from nbwlabel.session.interview import Answer
from nbwlabel.session.session import Session

BUDGETS = [54, 134]
KEYS = ["method", "pool", "answers", "seed"]
NOT_PEERS = ["sketch"]


def adaptive(data, truth, budget, seed):
    return nbw.simulate(data, truth, budget=budget, random_state=seed)


def slips(data, truth, budget, seed):
    """One answer in ten is another class, at random."""
    rng, classes = np.random.default_rng(seed), classes_of(truth)
    shifts = (rng.random(len(data)) < 0.1) * rng.integers(1, len(classes), len(data))
    said = np.array(classes, dtype=object)[(encode(truth, classes) + shifts) % len(classes)]
    return nbw.simulate(data, said, classes=classes, budget=budget, random_state=seed)


def at_once(data, truth, budget, seed):
    """Every question is chosen before the first answer, as for an offline packet."""
    session = Session(data, classes_of(truth), budget=budget, path=":memory:", random_state=seed)
    session.record(Answer(id, truth[id]) for id in session.questions_at_once())
    return session.result()


METHODS = {
    method.__name__: method
    for method in [
        adaptive,
        slips,
        at_once,
        peers.margin,
        peers.maxherding,
        peers.memories,
        peers.random,
        peers.commonest,
    ]
}


def measure(result, truth):
    score, right = result.score(truth), result.labels == truth
    spread = ~right.index.isin(result.asked)
    confidence = result.confidence[spread]
    gaps = (confidence - right[spread]).groupby((10 * confidence).astype(int).clip(upper=9)).sum()
    return {
        "error": 100 * (1 - score["accuracy"]),
        "macro_f1": score["macro_f1"],
        "rarest_recall": right[truth == truth.value_counts().idxmin()].mean(),
        "calibration_error": gaps.abs().sum() / spread.sum(),
        "ranking_auc": ranking_auc(confidence, right[spread]),
    }


def ranking_auc(confidence, right):
    """The chance that a wrong label has lower confidence than a right one."""
    if right.all() or not right.any():
        return np.nan
    return (confidence.rank()[right].mean() - (right.sum() + 1) / 2) / (~right).sum()


def run(folder, methods, names, seeds, log):
    rows = pd.read_csv(log).to_dict("records") if log and log.exists() else []
    done = {tuple(row[key] for key in KEYS) for row in rows}
    for name in names:
        data, truth = pools.load(folder, name)
        for key in product(methods, [name], BUDGETS, range(seeds)):
            if key not in done:
                result = METHODS[key[0]](data, truth, *key[2:])
                rows.append(dict(zip(KEYS, key, strict=True)) | measure(result, truth))
                if log:
                    pd.DataFrame(rows).to_csv(log, index=False)
    return pd.DataFrame(rows).groupby(KEYS[:3], sort=False).mean().drop(columns="seed")


def published(folder):
    """The error and the macro-F1 of each peer in the data folder's table, by pool and answers."""
    text = (Path(folder) / "README.md").read_text().split("## Scores")[1]
    header, _, *lines = [line.strip("|").split("|") for line in text.splitlines() if line.startswith("|")]
    rows = [
        (line[0].strip(), int(line[1]), peer.strip(), *map(float, re.findall(r"[\d.]+", cell)))
        for line in lines
        for peer, cell in zip(header[2:], line[2:], strict=True)
        if cell.strip() and peer.strip() not in NOT_PEERS
    ]
    return pd.DataFrame(rows, columns=["pool", "answers", "peer", "error", "macro_f1"]).set_index(KEYS[1:3])


def ratio(ours, theirs):
    return np.exp(np.log((ours + 0.5) / (theirs + 0.5)).mean())


def summary(scores, table):
    ours = scores.loc["adaptive"]
    rows = ours.index.intersection(table.index.unique())
    ours, best = ours.loc[rows], table.groupby(KEYS[1:3]).agg({"error": "min", "macro_f1": "max"}).loc[rows]
    paper = table[table.peer.str.startswith("paper")].groupby(KEYS[1:3]).error.min().loc[rows]
    figures = {
        "Ratio to the paper's better variant": ratio(ours.error, paper),
        "Ratio to the best peer of each row": ratio(ours.error, best.error),
        "Most points behind the best peer": (ours.error - best.error).max(),
        "Mean macro-F1": ours.macro_f1.mean(),
        "Mean macro-F1 of the best peers": best.macro_f1.mean(),
        "Mean recall of the rarest class": ours.rarest_recall.mean(),
        "Mean calibration error": ours.calibration_error.mean(),
    }
    errors = scores.error.unstack("method").loc[rows]
    for method in errors.columns.drop(["adaptive", "slips", "at_once"], errors="ignore"):
        figures[f"Ratio to {method}, as run here"] = ratio(ours.error, errors[method])
    if "at_once" in errors:
        figures["All at once: ratio to rounds"] = ratio(errors.at_once, ours.error)
    if "slips" in errors:
        figures["With slips: ratio to the paper with none"] = ratio(errors.slips, paper)
        figures["With slips: most points behind the paper"] = (errors.slips - paper).max()
    return pd.Series(figures)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder")
    parser.add_argument("--methods", default=",".join(METHODS))
    parser.add_argument("--pools", default=",".join(pools.SCORED + pools.UNSCORED))
    parser.add_argument("--seeds", type=int, default=5)
    parser.add_argument("--log", type=Path)
    given = parser.parse_args()
    scores = run(given.folder, given.methods.split(","), given.pools.split(","), given.seeds, given.log)
    print("Wrong labels, %", scores.error.unstack("method", sort=False).round(2).to_string(), sep="\n")
    if "adaptive" in scores.index:
        print("\nAdaptive", scores.loc["adaptive"].round(3).to_string(), sep="\n")
        print("", summary(scores, published(given.folder)).round(3).to_string(), sep="\n")


if __name__ == "__main__":
    main()
