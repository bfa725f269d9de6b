"""The tables and figures of Park et al., on simulated alarms and on public data.

python benchmarks/paper.py DATA FIGURES [POOL ...]

Tables are printed as Markdown, and figures are saved in the folder FIGURES.
"""

import sys
from pathlib import Path

import pools
from paper_rules import RULES

import nbwlabel as nbw

POOLS = ["alarms", "mitbih", "icu_alarms", "ham10000", "clothing"]
OTHERS = [nbw.Adaptive(), nbw.baselines.RandomPicks()]


def show(title, table):
    def cell(value):
        if isinstance(value, tuple):
            return ", ".join(str(part) for part in value if part != "")
        return f"{value:.3f}" if isinstance(value, float) else str(value)

    rows = [["", *table.columns], ["---"] * (1 + table.shape[1]), *table.itertuples()]
    print(f"\n### {title}\n", *(f"| {' | '.join(map(cell, row))} |" for row in rows), sep="\n", flush=True)


def series(name, data, truth, rules, figures):
    study = nbw.paper.SeriesStudy(data, truth)
    table = study.table_1(rules).astype(object)
    table.loc["Answers"] = table.loc["Answers"].map("{:.0f}".format)
    show(f"{name}: Table I", table)
    study.figure_4(compare=OTHERS).savefig(figures / f"paper-{name}.png", dpi=110)
    if name == "alarms":
        sweep = nbw.paper.sensitivity(data, truth)
        show(f"{name}: seeds and steps", sweep.summary()[["accuracy"]])
        sweep.plot().savefig(figures / f"paper-{name}-steps.png", dpi=110)


def images(name, data, truth, figures):
    study = nbw.paper.ImageStudy(data, truth)
    tables = study.table_2, study.table_3, study.table_4, study.table_5, study.table_6
    for number, table in zip(["II", "III", "IV", "V", "VI"], tables, strict=True):
        show(f"{name}: Table {number}", table())
    study.figure_3().savefig(figures / f"paper-{name}.png", dpi=100)


def main(folder, figures, *names):
    figures = Path(figures)
    figures.mkdir(parents=True, exist_ok=True)
    for name in names or POOLS:
        data, truth = nbw.datasets.alarms() if name == "alarms" else pools.load(folder, name)
        if isinstance(data, nbw.Images):
            images(name, data, truth, figures)
        else:
            series(
                name, data, truth, nbw.baselines.ALARM_RULES if name == "alarms" else RULES.get(name), figures
            )


if __name__ == "__main__":
    main(*sys.argv[1:])
